"""What recorders, phones and call software do to a track, with random settings."""

import av
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator
from scipy import fft, ndimage, signal

from talkspurt.audio.spectra import BANDS, HANN, HOP, MEL_FILTERS, RATE, WINDOW
from talkspurt.support.arrays import Floats
from training.sounds import gain, log_uniform, pick, stretched

_CONTROL_STEP = RATE // 100  # samples between updates of a gain
_CODECS = [  # name, decoder, options that make it quick, range of bit rates
    ("aac", "aac", {"aac_coder": "fast"}, (16_000, 64_000)),
    ("libopus", "libopus", {"compression_level": "0"}, (10_000, 48_000)),
    ("libmp3lame", "mp3float", {"compression_level": "9"}, (24_000, 64_000)),
]


def _levels(track: Floats) -> np.ndarray:
    steps = np.pad(track, (0, -len(track) % _CONTROL_STEP)).reshape(-1, _CONTROL_STEP)
    return 10 * np.log10(np.einsum("ij,ij->i", steps, steps) + 1e-20)


def _smooth(values: np.ndarray, steps: float) -> np.ndarray:
    """A one-pole low-pass along the first axis, starting from the first value."""
    keep = np.exp(-1 / steps)
    return signal.lfilter([1 - keep], [1, -keep], values - values[0], axis=0) + values[0]


def _apply(track: Floats, gains: np.ndarray) -> Floats:
    return track * stretched(np.r_[gains[0], gains], len(gains) * _CONTROL_STEP)[: len(track)]


def automatic_gain(track: Floats, rng: Generator) -> Floats:
    """Anything from a fast compressor to a slow leveller, which lifts bleed while the owner is silent."""
    levels = _levels(track)
    loud, reach = np.percentile(levels, 97), rng.uniform(6, 24)
    steps = 100 * log_uniform(0.1, 6, rng)
    if rng.random() < 0.5:  # follows peaks at once and lets go slowly
        fall = np.arange(len(levels)) * 10 / steps
        heard = _smooth(np.maximum.accumulate(levels + fall) - fall, rng.uniform(1, 8))
    else:
        heard = 10 * np.log10(np.maximum(_smooth(10 ** (levels / 10), steps), 1e-20))
    return _apply(track, gain(np.clip((loud - heard) * rng.uniform(0.4, 1), -6, reach)))


def gate(track: Floats, rng: Generator) -> Floats:
    """Turns the track down, or off altogether, while it is quiet."""
    levels = _levels(track)
    hold = int(rng.integers(8, 50))
    above = levels > np.percentile(levels, 98) - rng.uniform(14, 35)
    opened = ndimage.maximum_filter1d(above.astype(float), hold, origin=(hold - 1) // 2 - 1)
    closed = 0 if rng.random() < 0.5 else gain(-rng.uniform(10, 40))
    return _apply(track, closed + (1 - closed) * ndimage.uniform_filter1d(opened, 3).round(3))


def suppressor(track: Floats, rng: Generator) -> Floats:
    """Turns down, band by band, whatever looks like steady noise, reverberation or a fainter voice."""
    window = np.sqrt(HANN)
    padded = np.pad(track, (HOP, HOP + -len(track) % HOP))
    spectra = fft.rfft(sliding_window_view(padded, WINDOW)[::HOP] * window)
    merge = pick([1, 2, 4], rng)
    filters = MEL_FILTERS.reshape(-1, BANDS // merge, merge).sum(axis=2)
    powers = np.abs(spectra) ** 2 @ filters + 1e-20
    unwanted = rng.uniform(1, 6) * np.percentile(powers[::4], rng.uniform(10, 35), axis=0)
    if rng.random() < 0.75:
        late = _smooth(powers, rng.uniform(2, 14))
        unwanted = unwanted + rng.uniform(0.1, 1.2) * np.roll(late, rng.integers(2, 6), axis=0)
    if rng.random() < 0.4:
        unwanted = unwanted + np.percentile(powers[::4], 95, axis=0) * 10 ** -rng.uniform(1, 3)
    heard = np.maximum(_smooth(powers, rng.uniform(0.2, 1.5)), 1e-20)
    kept = np.maximum(1 - unwanted / heard, 0) if rng.random() < 0.5 else heard / (heard + unwanted)
    gains = np.maximum(kept ** rng.uniform(0.5, 1.5), gain(-rng.uniform(10, 35))).astype(np.float32)
    spread = filters / (filters.sum(axis=1, keepdims=True) + 1e-9)
    frames = fft.irfft(spectra * (gains @ spread.T)) * window
    return (frames[1:, :HOP] + frames[:-1, HOP:]).ravel()[: len(track)]


def lossy_codec(track: Floats, rng: Generator) -> Floats:
    """The track after AAC, Opus or MP3 at a low bit rate, with the codec's delay taken out."""
    name, decoder_name, options, bit_rates = pick(_CODECS, rng)
    encoder = av.CodecContext.create(name, "w")
    encoder.sample_rate, encoder.layout, encoder.options = RATE, "mono", options
    encoder.format = "flt" if name == "libopus" else "fltp"
    encoder.bit_rate = int(log_uniform(*bit_rates, rng)) // 8000 * 8000
    scale = np.abs(track).max() * 1.5 + 1e-20
    frame = av.AudioFrame.from_ndarray((track / scale)[None], format=encoder.format.name, layout="mono")
    frame.sample_rate, frame.pts = RATE, 0
    packets = encoder.encode(frame) + encoder.encode(None)
    delay = -packets[0].pts

    decoder = av.CodecContext.create(decoder_name, "r")
    decoder.sample_rate, decoder.layout = RATE, "mono"
    if name == "aac":
        decoder.extradata = encoder.extradata
    collected = av.AudioFifo()
    for packet in packets:
        for frame in decoder.decode(av.Packet(bytes(packet))):
            collected.write(frame)
    decoded = collected.read()
    samples = decoded.to_ndarray()[0, :: decoded.sample_rate // RATE].astype(np.float32)
    samples = samples[delay : delay + len(track)] * scale / (32768 if decoded.format.name == "s16" else 1)
    return np.pad(samples, (0, len(track) - len(samples)))
