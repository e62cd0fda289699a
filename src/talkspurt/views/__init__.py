"""Plots, the notebook timeline, and the report page."""
