"""The noise dictionary: from a sample, or from the stretches of a recording that hold no speech."""

from collections.abc import Iterator

import numpy as np

from talkspurt.audio.source import Source
from talkspurt.audio.spectra import BANDS, BARK_BANDS, BARK_FILTERS, FRAME_STEP, MEL_FILTERS, stream_bands
from talkspurt.audio.windows import overlapping
from talkspurt.maths import convolutive
from talkspurt.maths.reservoir import Reservoir
from talkspurt.maths.sliding import local_mean
from talkspurt.speech.cnsc.coding import levelled
from talkspurt.speech.cnsc.model import NOISE_ATOMS, RANGE, Noise, Settings
from talkspurt.speech.network import detector
from talkspurt.speech.network.features import SILENCE
from talkspurt.support.arrays import Floats
from talkspurt.support.errors import TalkspurtError

SHORTEST = 0.5  # seconds of sound in a sample
_PIECE = 16  # frames
_PIECES = 256  # a minute in all; five atoms learn nothing more from more
_FAINTEST_BAND = 1e-4  # of the strongest band's power; whitening lifts no band further
_SWING = 0.15  # the spread of log levels at which noise counts as half unsteady; white noise has 0.07
_NO_VOICE = 0.2  # probability


class NoisePieces:
    """A bounded, even choice of pieces from any amount of noise."""

    def __init__(self) -> None:
        self._chosen: Reservoir[Floats] = Reservoir(_PIECES)

    def add(self, powers: Floats) -> None:
        """Offer (frames, bands) powers. Digital silence is left out."""
        powers = powers[powers.mean(axis=1) > SILENCE]
        for start in range(0, len(powers), _PIECE):
            self._chosen.offer(powers[start : start + _PIECE].copy())

    @property
    def seconds(self) -> float:
        return FRAME_STEP * sum(map(len, self._chosen.items))

    def learn(self, settings: Settings) -> Noise:
        """Convolutive NMF on the pieces. With none, the noise is taken to be white."""
        powers = np.concatenate(self._chosen.items or [np.ones((RANGE, BARK_BANDS), np.float32)])
        weights = np.ones((BARK_BANDS, 1), np.float32)
        if settings.adaptive:
            levels = (powers**settings.exponent).mean(axis=0)[:, None]
            levels += levels.max() * _FAINTEST_BAND**settings.exponent
            weights = levels.min() / levels
        signal = levelled(powers, settings, weights)
        atoms = convolutive.first_atoms(signal, NOISE_ATOMS, RANGE, np.random.default_rng(0))
        swing = float(np.mean([np.log(local_mean(band, 3) + 0.1).std() for band in signal]))
        return Noise(
            convolutive.learn(signal, atoms, 0, passes=10, rounds=8), weights, swing**4 / (swing**4 + _SWING**4)
        )


def sample_pieces(sample: Source) -> NoisePieces:
    """Pieces of a speech-free recording."""
    pieces = NoisePieces()
    for window, _ in overlapping(stream_bands(sample.blocks(), BARK_FILTERS), _PIECES * _PIECE, 0):
        for channel in window:
            pieces.add(channel)
    require_sound(pieces, sample.duration, sample.name)
    return pieces


def require_sound(pieces: NoisePieces, seconds: float, name: str) -> None:
    """Refuse a sample of so many `seconds` if it is too little to learn from."""
    if seconds < SHORTEST:
        raise TalkspurtError(f"{name}: the noise sample is too short: {seconds:.2f} s, of at least {SHORTEST} s")
    if pieces.seconds < SHORTEST / 2:
        raise TalkspurtError(f"{name}: the noise sample is silent")


def pauses(source: Source) -> NoisePieces:
    """Pieces in which the network hears no voice or, if there are too few, the quietest tenth of the frames."""
    voiceless, quietest = NoisePieces(), NoisePieces()
    for powers, voice in _with_voice(source):
        voiceless.add(powers[voice < _NO_VOICE])
        quietest.add(powers[np.sort(powers.sum(axis=1).argsort()[: len(powers) // 10])])
    return voiceless if voiceless.seconds >= SHORTEST else quietest


def _with_voice(source: Source) -> Iterator[tuple[Floats, Floats]]:
    """Stretches of one channel's Bark powers, with each frame's probability of a voice."""
    bands = stream_bands(source.blocks(), np.hstack([MEL_FILTERS, BARK_FILTERS]))
    for window, kept in overlapping(bands, detector.window_size(source.channels), detector.CONTEXT):
        voice = detector.probabilities(np.ascontiguousarray(window[..., :BANDS]), kept, faint=True)
        yield from zip(window[:, kept, BANDS:], voice, strict=True)
