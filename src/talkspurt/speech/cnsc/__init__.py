"""Convolutive non-negative sparse coding with a conditional random field (Teng and Jia, 2013)."""
