"""A plan as a project for an editor, which refers to the original files.

`assembly` builds a `model.Timeline`, and `formats` writes it. Edges on a timeline are whole frames.
"""

MIN_SHOT = 2.0  # seconds, by default; it is here so that the command's help needs no NumPy
