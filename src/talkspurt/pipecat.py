"""A voice activity analyzer for pipecat. It needs the `pipecat` extra."""

from pipecat.audio.vad.vad_analyzer import VADAnalyzer, VADParams
from pipecat.frames.frames import Frame, OutputAudioRawFrame
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor

from talkspurt.audio.playout import Playout
from talkspurt.speech.live.stream import Stream

_INTERVAL = 0.032  # seconds between two confidences, as with Silero


class TalkspurtVADAnalyzer(VADAnalyzer):
    """Use it wherever pipecat takes its `SileroVADAnalyzer`. It works at any sample rate.

    With `foreground`, only the near talker counts.
    """

    def __init__(
        self, *, sample_rate: int | None = None, params: VADParams | None = None, foreground: bool = False
    ) -> None:
        super().__init__(sample_rate=sample_rate, params=params)
        self._foreground, self._playout = foreground, Playout()
        self._stream: Stream | None = None

    def playback(self) -> FrameProcessor:
        """Put this right after `transport.output()` in the pipeline, and the agent's echo will not count as speech."""
        return _Tap(self._playout)

    def set_sample_rate(self, sample_rate: int) -> None:
        super().set_sample_rate(sample_rate)
        self._stream = None

    def num_frames_required(self) -> int:
        return round(_INTERVAL * self._rate)

    def voice_confidence(self, buffer: bytes) -> float:
        self._stream = self._stream or Stream(self._rate, foreground=self._foreground)
        self._stream.push(buffer, playback=self._playout.take(len(buffer) // 2, self._rate))
        return self._stream.probability

    @property
    def _rate(self) -> int:
        return self.sample_rate or self._init_sample_rate or 0


class _Tap(FrameProcessor):
    """An output transport passes each frame of audio on once it has written it."""

    def __init__(self, playout: Playout) -> None:
        super().__init__()
        self._playout = playout

    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        if isinstance(frame, OutputAudioRawFrame):
            self._playout.add(frame.audio, frame.sample_rate, frame.num_channels)
        await self.push_frame(frame, direction)
