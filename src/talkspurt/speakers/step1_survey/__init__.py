"""Step 1: a first look at the tracks.

`tracks` measures each one. `rooms` finds which of them hear each other, and `echoes` removes what they hear late.
"""
