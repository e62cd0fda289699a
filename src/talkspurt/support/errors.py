"""Faults in the input. Callers see only TalkspurtError."""


class TalkspurtError(Exception):
    """A fault in the user's input. The message is one line that names the file and the cause."""


class FormatError(ValueError):
    """A fault in a label file's content, on its way to the reader that adds the file's name."""
