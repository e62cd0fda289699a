"""Who speaks when, from several microphones.

`detect` is the way in. The `step` modules are the default method, numbered as in docs/speakers.md.
"""
