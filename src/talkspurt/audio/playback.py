"""What a loudspeaker was sent, beside the chunks of a live microphone."""

import numpy as np

from talkspurt.audio.encodings import Encoding
from talkspurt.audio.raw import NAME, Chunk, Decoder
from talkspurt.audio.spectra import HOP, RATE, WINDOW, hann
from talkspurt.support.arrays import Complexes, Floats
from talkspurt.support.errors import TalkspurtError


class PairDecoder:
    """Decodes a chunk with the `microphone`'s decoder, and its playback as one channel."""

    def __init__(self, microphone: Decoder, encoding: Encoding) -> None:
        self._microphone, self._playback = microphone, Decoder(encoding)

    def __call__(self, chunk: Chunk, playback: Chunk) -> tuple[Floats, Floats]:
        """If either is refused, neither is taken."""
        rest, played_rest = self._microphone.rest, self._playback.rest
        samples = self._microphone(chunk)
        # Chunks without playback may have begun or ended a sample since the last pair.
        self._playback.rest = played_rest[: len(rest)].ljust(len(rest), b"\0")
        try:
            played = self._playback(playback)
            if played.shape[-1] != samples.shape[-1]:
                raise TalkspurtError(
                    f"it has {played.shape[-1]} samples, and must have the chunk's {samples.shape[-1]}"
                )
        except TalkspurtError as error:
            self._microphone.rest, self._playback.rest = rest, played_rest
            raise TalkspurtError(f"{NAME}: playback: {str(error).removeprefix(f'{NAME}: ')}") from error
        return samples, played.mean(axis=0) if played.ndim == 2 and played.size else played.ravel()


class PlaybackFrames:
    """The playback's newest samples, and their spectra `density` times in each of a step's `frames` frames.

    Places are counted in the microphone's samples. Wherever no playback was given, it is silent.
    """

    def __init__(self, rate: float, frames: int, density: int, bins: slice) -> None:
        size, self._hop, self._bins = round(WINDOW * rate / RATE), HOP * rate / RATE, bins
        self._step, self._window = frames * self._hop, hann(size)
        # How many samples before a step's end each frame should end: first the microphone's, then the playback's.
        due = self._hop * np.r_[np.arange(frames)[::-1], np.arange(frames * density)[::-1] / density]
        early = np.r_[round(self._hop) * np.arange(frames)[::-1], np.rint(due[frames:])]
        self._length = size + int(early[frames])
        self._indices = (early[frames] - early[frames:, None]).astype(np.intp) + np.arange(size)
        self._turns = (2j * np.pi / size * np.arange(bins.start, bins.stop)).astype(np.complex64)  # in one sample
        self._on_time = np.exp((early - due)[:, None] * self._turns).astype(np.complex64)
        self._samples, self._end = np.zeros(self._length, np.float32), 0

    def add(self, samples: Floats, start: int) -> None:
        self._samples, self._end = np.concatenate([self._until(start), samples]), start + len(samples)

    def swing(self, end: int) -> float:
        """From the lowest sample to the highest in the step that ends here. Silence need not be 0: A-law has no 0."""
        if end - self._step >= self._end:
            return 0
        new = self._until(end)[-int(self._step) :]
        return float(new.max() - new.min())

    def spectra(self, heard: Complexes, end: int) -> tuple[Complexes, Complexes]:
        """The bins of the microphone's (channels, frames, all bins) `heard` and of the playback, for that step.

        At rates such as 44.1 kHz frames cannot be evenly spaced, so their phases are turned to what they would be.
        """
        played = np.fft.rfft(self._until(end).take(self._indices) * self._window, norm="forward")[:, self._bins]
        heard = (heard[0] if len(heard) == 1 else heard.mean(axis=0))[:, self._bins]
        both = np.zeros_like(self._on_time)  # the lowest rates lack the highest bins
        both[: len(heard), : heard.shape[1]], both[len(heard) :, : played.shape[1]] = heard, played
        both *= self._on_time
        if early := round(end / self._step) * self._step - end:
            both *= np.exp(early * self._turns)
        return both[: len(heard)], both[len(heard) :]

    def _until(self, end: int) -> Floats:
        """As many samples as a step's frames cover."""
        if end <= self._end:
            stop = len(self._samples) - (self._end - end)
            return self._samples[stop - self._length : stop]
        silent = min(end - self._end, self._length)
        return np.concatenate(
            [self._samples[len(self._samples) - self._length + silent :], np.zeros(silent, np.float32)]
        )
