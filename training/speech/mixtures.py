"""Random scenes: talk, noise and what each frame holds.

Waveforms are mixed, never band powers: a network trained on summed powers learns that artefact.
"""

from collections.abc import Callable
from functools import partial
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numpy.random import Generator
from scipy import fft

from talkspurt.audio.spectra import HOP, RATE, bands_of
from talkspurt.support.arrays import Floats
from training import sounds
from training.sounds import gain, log_uniform, normalised, pick
from training.speech import devices, noises
from training.speech.noises import Noise
from training.speech.sources import Sources, imitations
from training.speech.talk import Part, talk

T = TypeVar("T")
_STYLES = {"read": 0.46, "words": 0.1, "acted": 0.12, "unscripted": 0.18, "shout": 0.08, "whisper": 0.06}
_CALM_STYLES = {"read": 0.7, "words": 0.1, "acted": 0.12, "unscripted": 0.08}
_LIVELY_STYLES = {"read": 0.24, "words": 0.14, "acted": 0.14, "unscripted": 0.22, "shout": 0.2, "whisper": 0.06}
_QUIET_STYLES = {"read": 0.5, "acted": 0.1, "unscripted": 0.2, "whisper": 0.2}
_FOLLOWED_DB = (3, 11)  # over the noise; a distant voice is too faint to follow below the first, and speech above
_BACKGROUND_DB = (9, 15)  # under the near talker; a voice is in the foreground up to the first, and behind beyond
_FOLLOWED_AUDIBILITY = (0.42, 0.62)  # the same limits, for a voice that is judged band by band


class Mixture(NamedTuple):
    """Audio, with one or two voices' parts in it.

    `followed` is how far the `other` part counts as speech, and `in_front` as foreground, both from 0 to 1.
    """

    noise: Noise
    audio: Floats
    near: Part | None = None
    other: Part | None = None
    followed: float = 0
    in_front: float = 0
    snr_db: float = np.inf


class _Shelf(Generic[T]):
    """Parts take longer to make than to mix, so each one serves in a few mixtures."""

    def __init__(self, make: Callable[[], T], uses: int, rng: Generator) -> None:
        self._make, self._uses, self._rng = make, uses, rng
        self._stock: list[T] = []

    def take(self) -> T:
        while len(self._stock) < 2 * self._uses:
            self._stock += [self._make()] * self._uses
        return self._stock.pop(self._rng.integers(len(self._stock)))


class Mixer:
    """Makes mixtures of one length. Each public method is a kind of scene."""

    def __init__(self, sources: Sources, samples: int, rng: Generator) -> None:
        self._sources, self._corpus, self._samples, self._rng = sources, sources.corpus, samples, rng
        self._noises = _Shelf(partial(noises.noise, sources, samples, rng), 3, rng)
        self._talks = _Shelf(lambda: self._placed(*self._talk(drawn(_STYLES, rng))), 2, rng)
        self._lively_talks = _Shelf(lambda: self._placed(*self._talk(drawn(_LIVELY_STYLES, rng))), 2, rng)
        self._calm_talks = _Shelf(lambda: self._placed(*self._talk(drawn(_CALM_STYLES, rng)), whole=True), 2, rng)

    def no_speech(self) -> Mixture:
        noise = self._noise()
        return self._recorded(Mixture(noise, noise.audio))

    def plain(self) -> Mixture:
        """Any style at any SNR."""
        rng, noise, near = self._rng, self._noise(), self._talks.take()
        snr_db = self._audible(near, rng.uniform(-8, 7) if rng.random() < 0.6 else rng.uniform(5, 45))
        return self._in_noise(near, noise, 200 if rng.random() < 0.04 else snr_db)

    def noisy(self) -> Mixture:
        """Calm talk in heavy noise."""
        near = self._calm_talks.take()
        return self._in_noise(near, self._noise(), self._audible(near, self._rng.uniform(-7, 7)))

    def lively(self) -> Mixture:
        """Any style, above the noise."""
        snr_db = 200 if self._rng.random() < 0.08 else log_uniform(4, 45, self._rng)
        return self._in_noise(self._lively_talks.take(), self._noise(), snr_db)

    def far_only(self) -> Mixture:
        """Far from the microphone: plain to hear, or faint under steady noise."""
        rng, (far,) = self._rng, self._talk(pick(["read", "read", "unscripted"], self._rng))
        if rng.random() < 0.5:
            noise, snr_db = self._noise(), rng.uniform(4, 30)
            room = noises.room(self._corpus, rng, rng.uniform(-16, 0))
            heard = normalised(sounds.filtered(far.audio, rng.uniform(0, 6), rng, room))
            return self._recorded(Mixture(noise, heard + noise.audio * gain(-snr_db), far, snr_db=snr_db))
        noise, snr_db = self._room_tone(), rng.uniform(-12, -3)
        heard = normalised(noises.from_afar(far.audio, self._corpus, rng))
        return self._recorded(Mixture(noise, heard + noise.audio * gain(-snr_db), other=far, snr_db=snr_db))

    def murmur(self) -> Mixture:
        """Talk in the next room, of which only the low notes come through, and often a talker in this one."""
        rng, (far,) = self._rng, self._talk(pick(["read", "unscripted"], self._rng))
        heard = noises.from_afar(far.audio, self._corpus, rng)
        heard = normalised(
            devices.band(heard, log_uniform(60, 250, rng), log_uniform(350, 1200, rng), pick([1, 2], rng))
        )
        noise, snr_db = self._room_tone(), rng.uniform(-7, 6)
        audio, near = heard + noise.audio * gain(-snr_db), None
        if rng.random() < 0.5:
            near = self._talks.take()
            audio += near.audio * gain(rng.uniform(18, 35))
        return self._recorded(Mixture(noise, audio, near, far, snr_db=snr_db))

    def whisper(self) -> Mixture:
        """In a quiet room, and at times slow or in a large one, where it is most like a breath."""
        rng = self._rng
        (near,) = (
            self._talk("whisper") if rng.random() < 0.5 else talk(self._sources, ["whisper"], self._samples, rng, 1.2)
        )
        room = noises.room(self._corpus, rng, rng.uniform(-10, 10)) if rng.random() < 0.6 else None
        heard = normalised(sounds.filtered(near.audio, rng.uniform(0, 6), rng, room))
        noise, snr_db = self._room_tone(), rng.uniform(8, 40)
        return self._recorded(Mixture(noise, heard + noise.audio * gain(-snr_db), near, snr_db=snr_db))

    def aside(self) -> Mixture:
        """Whispers between ordinary turns."""
        rng = self._rng
        near, quiet = talk(self._sources, ["read", "whisper"], self._samples, rng, pick([0, 1.2, 2], rng))
        room = noises.room(self._corpus, rng, rng.uniform(-12, 10)) if rng.random() < 0.7 else None
        heard = normalised(sounds.filtered(quiet.audio, rng.uniform(2, 7), rng, room))
        noise, snr_db, under_db = self._room_tone(), rng.uniform(8, 35), rng.uniform(8, 28)
        audio = self._placed(near).audio * gain(under_db) + heard + noise.audio * gain(-snr_db)
        return self._recorded(Mixture(noise, audio, near, quiet, 1, _in_front(under_db), snr_db))

    def laughing(self) -> Mixture:
        (near,) = talk(self._sources, [pick(["read", "acted"], self._rng)], self._samples, self._rng, laughs=0.7)
        return self._in_noise(self._placed(near), self._room_tone(), self._rng.uniform(10, 40))

    def coughing(self) -> Mixture:
        rng, sources = self._rng, self._sources
        sound = noises.outbursts(pick([sources.bodily, sources.bodily, sources.cries], rng), self._samples, rng)
        room = noises.room(self._corpus, rng) if rng.random() < 0.3 else None
        noise = Noise(normalised(sounds.filtered(sound, rng.uniform(0, 8), rng, room)), True, True)
        return self._recorded(Mixture(noise, noise.audio))

    def imitation(self) -> Mixture:
        """Something that sounds like a voice and says nothing."""
        rng, clips = self._rng, imitations(self._corpus.folder, self._corpus.split)
        if rng.random() < 0.5:
            sound = noises.outbursts(clips, self._samples, rng)
        else:
            sound = sounds.recorded_noise(clips, self._samples, rng, speeds=(0.55, 1.4))
        room = noises.room(self._corpus, rng) if rng.random() < 0.4 else None
        sound = normalised(sounds.filtered(sound, rng.uniform(0, 8), rng, room))
        noise = Noise(normalised(sound + self._noise().audio * gain(rng.uniform(-40, 0))), False, False)
        return self._recorded(Mixture(noise, noise.audio))

    def on_hold(self) -> Mixture:
        """A speech codec makes music more like speech."""
        noise = Noise(noises.music(self._sources, self._samples, self._rng), True, False)
        return Mixture(noise, devices.telephone(noise.audio, self._rng))

    def cafe(self) -> Mixture:
        """A crowd alone, from which single voices rise a little."""
        rng = self._rng
        crowd = noises.murmur(self._corpus, self._samples, round(log_uniform(3, 9, rng)), rng)
        noise = Noise(normalised(crowd) + self._room_tone().audio * gain(rng.uniform(-15, 3)), False, False)
        return self._recorded(Mixture(noise, noise.audio))

    def uneven(self) -> Mixture:
        """Two take turns, and one is far quieter."""
        rng = self._rng
        near, quiet = self._talk(drawn(_STYLES, rng), drawn(_QUIET_STYLES, rng))
        under_db = rng.uniform(8, 42)
        if rng.random() < 0.3 and quiet.style != "whisper":
            return self._with_distant(self._placed(near), quiet, under_db)
        noise, snr_db = self._noise() if rng.random() < 0.4 else self._room_tone(), rng.uniform(3, 28)
        audio = self._placed(near).audio * gain(under_db) + self._placed(quiet).audio + noise.audio * gain(-snr_db)
        return self._recorded(Mixture(noise, audio, near, quiet, 1, _in_front(under_db), snr_db))

    def background(self) -> Mixture:
        """A television or a conversation goes on behind the talker."""
        (far,) = self._talk(pick(["read", "read", "acted", "unscripted"], self._rng))
        return self._with_distant(self._talks.take(), far, self._rng.uniform(14, 36))

    def overheard(self) -> Mixture:
        """A voice from afar, often behind a near one. It is speech if enough of its bands clear the noise."""
        rng, style = self._rng, pick(["read", "read", "acted", "unscripted"], self._rng)
        near, far = self._talk(drawn(_STYLES, rng), style) if rng.random() < 0.3 else (None, *self._talk(style))
        near = self._placed(near) if near else self._talks.take() if rng.random() < 0.6 else None
        across_the_room = near is None or rng.random() < 0.7
        heard = (
            normalised(noises.from_afar(far.audio, self._corpus, rng)) if across_the_room else self._placed(far).audio
        )
        noise, audibility = self._noise() if rng.random() < 0.15 else self._room_tone(), rng.uniform(0.18, 1)
        noise_gain = _gain_for_audibility(heard, far.spoken, noise.audio, audibility)
        audio, under_db = heard + noise.audio * noise_gain, rng.uniform(14, 26 if audibility > 0.7 else 38)
        if near:
            audio += near.audio * max(gain(under_db), 3 * noise_gain)
        followed = float(np.interp(audibility, _FOLLOWED_AUDIBILITY, (0, 1)))
        in_front = followed * (_in_front(under_db) if near else 1)
        return self._recorded(Mixture(noise, audio, near, far, followed, in_front, 30 * audibility - 12))

    def song(self) -> Mixture:
        rng, (singer,) = self._rng, self._talk("song")
        noise, snr_db = Noise(noises.music(self._sources, self._samples, rng), True, False), rng.uniform(-6, 12)
        if rng.random() < 0.25:
            noise, snr_db = self._room_tone(), rng.uniform(10, 45)
        audio = self._placed(singer).audio + noise.audio * gain(-snr_db)
        return self._recorded(Mixture(noise, audio, other=singer, snr_db=snr_db))

    def _audible(self, near: Part, snr_db: float) -> float:
        """Lone words and whispers that drown would teach the network to guess."""
        if near.spoken.sum() < min(len(near.spoken) / 4, 2 * RATE / HOP) or near.style == "whisper":
            return max(snr_db, self._rng.uniform(0, 14))
        return snr_db

    def _in_noise(self, near: Part, noise: Noise, snr_db: float) -> Mixture:
        return self._recorded(Mixture(noise, near.audio + noise.audio * gain(-snr_db), near, snr_db=snr_db))

    def _with_distant(self, near: Part, far: Part, under_db: float) -> Mixture:
        rng = self._rng
        noise = self._noise() if rng.random() < 0.3 else self._room_tone()
        snr_db = rng.uniform(-9, 5) if rng.random() < 0.5 else rng.uniform(5, 25)
        snr_db = max(snr_db, 10 - under_db)
        heard = normalised(noises.from_afar(far.audio, self._corpus, rng))
        audio = near.audio * gain(under_db) + heard + noise.audio * gain(-snr_db)
        followed = float(np.interp(snr_db, _FOLLOWED_DB, (0, 1)))
        return self._recorded(Mixture(noise, audio, near, far, followed, _in_front(under_db) * followed, snr_db))

    def _talk(self, *styles: str) -> list[Part]:
        return talk(self._sources, list(styles), self._samples, self._rng)

    def _placed(self, part: Part, *, whole: bool = False) -> Part:
        """At unit power, and often in a room. Unless `whole`, at times as thin as from an earpiece, or dull."""
        rng, draw = self._rng, self._rng.random()
        response = noises.room(self._corpus, rng) if rng.random() < (0.6 if part.style == "song" else 0.35) else None
        if draw < 0.09 and not whole:
            low, high = (log_uniform(500, 2400, rng), 8000) if draw < 0.07 else (40, rng.uniform(700, 2000))
            response = np.roll(fft.irfft(sounds.band_pass(257, low, high, pick([2, 4, 8], rng))), 64)[:128]
            response = response * np.hanning(129)[:128].astype(np.float32)
        return part._replace(audio=normalised(sounds.filtered(part.audio, rng.uniform(0, 6), rng, response)))

    def _noise(self) -> Noise:
        noise = self._noises.take()
        return noise._replace(
            audio=np.roll(noise.audio, self._rng.integers(self._samples) * (self._rng.random() < 0.6))
        )

    def _room_tone(self) -> Noise:
        return Noise(noises.room_tone(self._corpus, self._samples, self._rng), True, False)

    def _recorded(self, mixture: Mixture) -> Mixture:
        if mixture.noise.human and self._rng.random() < 0.25:  # where coughs sound most like words
            return mixture._replace(audio=devices.telephone(mixture.audio, self._rng))
        return mixture._replace(audio=devices.recorded(mixture.audio, self._rng, clear=mixture.snr_db > 3))


def drawn(shares: dict[str, float], rng: Generator) -> str:
    return list(shares)[np.searchsorted(np.cumsum(list(shares.values())), rng.random() * sum(shares.values()))]


def _gain_for_audibility(voice: Floats, spoken: Floats, noise: Floats, audibility: float) -> Floats:
    """As in the speech intelligibility index, a band counts from 0 to 1 as the voice goes from 15 dB under to over."""
    bands = slice(4, 58)  # 200 Hz to 6 kHz
    own = spoken @ bands_of(voice)[:, bands] / (spoken.sum() + 1e-6)
    over_db = 10 * np.log10((own + 1e-12) / (bands_of(noise)[:, bands].mean(axis=0) + 1e-12))
    gains_db = np.arange(30, -61, -1)
    reached = ((over_db - gains_db[:, None] + 15) / 30).clip(0, 1).mean(axis=1)
    return gain(gains_db[min(np.searchsorted(reached, audibility), len(gains_db) - 1)])


def _in_front(under_db: float) -> float:
    return float(np.interp(under_db, _BACKGROUND_DB, (1, 0)))
