"""A voice activity analyzer for pipecat. It needs the `pipecat` extra."""

from pipecat.audio.vad.vad_analyzer import VADAnalyzer, VADParams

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
        self._foreground = foreground
        self._stream: Stream | None = None

    def set_sample_rate(self, sample_rate: int) -> None:
        super().set_sample_rate(sample_rate)
        self._stream = None

    def num_frames_required(self) -> int:
        return round(_INTERVAL * (self.sample_rate or self._init_sample_rate or 0))

    def voice_confidence(self, buffer: bytes) -> float:
        self._stream = self._stream or Stream(
            self.sample_rate or self._init_sample_rate or 0, foreground=self._foreground
        )
        self._stream.push(buffer)
        return self._stream.probability
