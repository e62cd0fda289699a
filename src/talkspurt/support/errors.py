"""Faults in the input. Callers see only TalkspurtError."""


class TalkspurtError(Exception):
    """A fault in the user's input. The message is one line that names the file and the cause."""


class RefusedError(TalkspurtError):
    """An output would replace a file that must stay. This stops a run on many recordings before it starts."""


class FormatError(ValueError):
    """A fault in a label file's content, on its way to the reader that adds the file's name."""
