"""Segments and lines as plain data, the rules that shape them, scores and turns."""
