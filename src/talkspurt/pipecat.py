"""A voice activity analyzer for pipecat. It needs the `pipecat` extra."""

from pipecat.audio.vad.vad_analyzer import VADAnalyzer, VADParams

from talkspurt.audio.spectra import FRAME_STEP
from talkspurt.speech.live.features import STEP
from talkspurt.speech.live.stream import Stream


class TalkspurtVADAnalyzer(VADAnalyzer):
    """Use it wherever pipecat takes its `SileroVADAnalyzer`. It works at any sample rate."""

    def __init__(self, *, sample_rate: int | None = None, params: VADParams | None = None) -> None:
        super().__init__(sample_rate=sample_rate, params=params)
        self._stream: Stream | None = None

    def set_sample_rate(self, sample_rate: int) -> None:
        super().set_sample_rate(sample_rate)
        self._stream = None

    def num_frames_required(self) -> int:
        return round(STEP * FRAME_STEP * (self.sample_rate or self._init_sample_rate or 0))

    def voice_confidence(self, buffer: bytes) -> float:
        self._stream = self._stream or Stream(self.sample_rate or self._init_sample_rate or 0)
        self._stream.push(buffer)
        return self._stream.probability
