"""A file that holds audio, and what state it is in."""

import math

from talkspurt.audio.decoding import integrity
from talkspurt.audio.decoding.chunks import HeaderError, layout_of
from talkspurt.audio.decoding.content import Content
from talkspurt.audio.samples import Span
from talkspurt.support.errors import TalkspurtError


class UnknownFormat(Exception):
    """One library cannot open the file. Another may."""


class MediaFile:
    """`content` is what decoders get: the `stored` bytes without leading tags, and with true sizes in the header."""

    def __init__(self, stored: Content, name: str, salvage: bool) -> None:
        self.stored, self.name, self.salvage = stored, name, salvage
        if not stored.size:
            raise TalkspurtError(f"{name}: the file is empty")
        content = integrity.without_tags(stored)
        try:
            self.layout = layout = layout_of(content)
            self.findings = (
                integrity.Findings(layout.content, cut=layout.size < layout.declared)
                if layout
                else integrity.inspect(content)
            )
        except HeaderError as error:
            raise self.damaged(str(error)) from error
        self.content = self.findings.content

    def damaged(self, cause: str) -> TalkspurtError:
        return TalkspurtError(f"{self.name}: the file is damaged: {cause}")

    def tolerate(self, cause: str) -> None:
        """Raise damage that salvage gets past, unless that was asked for."""
        if not self.salvage:
            raise self.damaged(f"{cause}; --salvage reads what is there")

    def missing_end(self, seconds: float) -> list[Span]:
        """What the file lacks if it is cut short after so many seconds."""
        if not self.findings.cut:
            return []
        layout = self.layout
        return [(seconds, round(seconds * layout.declared / layout.size, 9) if layout else math.inf)]
