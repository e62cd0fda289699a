"""The defaults of the editing commands, in seconds unless they say otherwise. They load without NumPy."""

SPLIT_PAD, SPLIT_LONGEST, SPLIT_PAUSE = 0.2, 30.0, 0.5
GATE_PAD, GATE_FADE, GATE_DEPTH_DB = 0.2, 0.02, 40.0
REDACT_PAD = 0.3
REDACT_THRESHOLD = 0.12  # probability
