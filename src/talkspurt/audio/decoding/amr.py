"""The silence frames of AMR, which phones write in every pause and FFmpeg's decoders refuse."""

from collections.abc import Iterator
from typing import Any

import av
import numpy as np

_FRAME = 0.02  # seconds
_SIZES = {  # bytes of each type of frame, with its header (RFC 4867, section 5.3); 0 for types that do not exist
    "amr_nb": (13, 14, 16, 18, 20, 21, 27, 32, 6, 7, 6, 6, 0, 0, 0, 1),
    "amr_wb": (18, 24, 33, 37, 41, 47, 51, 59, 61, 6, 0, 0, 0, 0, 1, 1),
}
_LONGEST_SILENCE_FRAME = 7  # bytes
_GOOD, _PADDING = 0x04, 0x83  # bits of a frame's header


def decoded(stream: av.AudioStream, packet: "av.Packet[Any]") -> Iterator[av.AudioFrame]:
    """The packet's frames. Those for a pause, and those that the network marked as lost, are silent."""
    sizes, data, at = _SIZES[stream.codec_context.codec.canonical_name], bytes(packet), 0
    pts = packet.pts
    while at < len(data):
        size = sizes[data[at] >> 3 & 15]
        if not size or not data[at] or data[at] & _PADDING or at + size > len(data):
            raise av.InvalidDataError(0, "no frame of AMR")
        if size > _LONGEST_SILENCE_FRAME and data[at] & _GOOD:
            (frame,) = stream.codec_context.decode(av.Packet(data[at : at + size]))
        else:
            silence = np.zeros((1, round(_FRAME * stream.rate)), np.float32)
            frame = av.AudioFrame.from_ndarray(silence, format="fltp", layout="mono")
            frame.sample_rate = stream.rate
        frame.pts, frame.time_base, pts = pts, packet.time_base, None
        at += size
        yield frame
