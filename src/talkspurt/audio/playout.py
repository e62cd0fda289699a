"""An agent's audio, which a framework hands over in its own time, laid beside the microphone's."""

import threading
from time import monotonic

import numpy as np
import soxr

from talkspurt.audio.spectra import RATE
from talkspurt.support.arrays import Floats

_SLACK = 0.2  # seconds by which the microphone may fall behind the clock, before it is taken to have skipped


class Playout:
    """Imitates the queue before a loudspeaker. Audio enters as it is sent, and leaves at the microphone's pace.

    It errs towards early, since an echo may come after its playback but never before it. Any thread may call it.
    """

    def __init__(self) -> None:
        self._rate, self._lock = float(RATE), threading.Lock()  # the microphone's, once that is heard
        self._queue = bytearray()  # of float32 samples; it grows at its end and shrinks at its start without copying
        self._resampler: tuple[float, soxr.ResampleStream] | None = None
        self._ends = 0.0  # when the loudspeaker runs out, by the clock
        self._paused: float | None = None  # since when

    def add(self, pcm: bytes | memoryview, sample_rate: float, channels: int) -> None:
        """Queue interleaved 16-bit samples."""
        samples = np.frombuffer(pcm, np.int16).reshape(-1, channels).mean(axis=1, dtype=np.float32) / 32768
        with self._lock:
            if self._resampler is None or self._resampler[0] != sample_rate:  # better ones would hold samples back
                self._resampler = sample_rate, soxr.ResampleStream(sample_rate, self._rate, 1, quality="QQ")
            self._catch_up()
            self._queue += self._resampler[1].resample_chunk(samples).tobytes()
            self._ends = max(self._ends, self._now()) + len(samples) / sample_rate

    def take(self, samples: int, sample_rate: float) -> Floats | None:
        """What is played during the microphone's next samples, or None for silence."""
        with self._lock:
            if sample_rate != self._rate:  # an agent may greet before any microphone audio has come
                queued = soxr.resample(np.frombuffer(self._queue, np.float32), self._rate, sample_rate)
                self._rate, self._resampler, self._queue = sample_rate, None, bytearray(queued.tobytes())
            if not self._queue or self._paused is not None:
                return None
            self._catch_up(samples)
            taken = self._queue[: 4 * samples]
            del self._queue[: 4 * samples]
        return np.frombuffer(taken.ljust(4 * samples, b"\0"), np.float32)

    def clear(self) -> None:
        with self._lock:
            self._queue.clear()
            self._ends = 0.0

    def pause(self, lost: float) -> None:
        """Stop playing, and drop the next `lost` seconds."""
        with self._lock:
            if self._paused is None:
                self._paused, self._ends = monotonic(), self._ends - lost
                del self._queue[: 4 * round(lost * self._rate)]

    def resume(self) -> None:
        with self._lock:
            self._ends, self._paused = self._ends + monotonic() - self._now(), None

    def _now(self) -> float:
        return monotonic() if self._paused is None else self._paused

    def _catch_up(self, due: int = 0) -> None:
        """Drop what was played while no microphone audio came, but for the samples that are `due`."""
        unplayed = due + round(max(self._ends - self._now(), 0) * self._rate)
        if len(self._queue) > 4 * (unplayed + _SLACK * self._rate):
            del self._queue[: len(self._queue) - 4 * unplayed]
