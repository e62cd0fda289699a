"""Who speaks, as it happens, where each person has a microphone.

Arrays have steps on their first axis, then tracks, and for pairs then each track's rivals: all the other tracks.
Levels are natural logs of power. A stream passes one step at a time, and training several.
"""
