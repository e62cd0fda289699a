"""What the detector has learned, and the file that holds it: a NumPy archive of plain numbers."""

import io
import os
from dataclasses import asdict, dataclass, fields
from functools import cache
from typing import NamedTuple

import numpy as np

from talkspurt.audio.spectra import BARK_BANDS
from talkspurt.maths.crf import Crf
from talkspurt.support.arrays import Floats
from talkspurt.support.errors import TalkspurtError
from talkspurt.support.files import read_limited, write_atomically
from talkspurt.support.networks import MODELS

VERSION = 1
MAX_BYTES = 4 << 20  # packed or not; a model takes 35 kB
RANGE = 4  # frames that an atom spans
SPEECH_ATOMS, NOISE_ATOMS = 80, 5
_KIND = "talkspurt_cnsc_version"


@dataclass(frozen=True)
class Settings:
    """The defaults are the better ones of docs/cnsc.md."""

    exponent: float = 0.5  # on the band powers
    sparsity: float = 0.5  # lambda, on bands whose mean level is 1
    reach: int = 256  # frames on each side over which that mean is taken
    adaptive: bool = True  # whether the bands are whitened for the noise, and the field is told how unsteady that is
    compression: float = 10.0  # the field sees log(1 + compression * coefficient); at 0, the coefficient itself
    context: int = 32  # C, frames on each side that a posterior depends on
    rounds: int = 15  # of coding

    @property
    def features(self) -> int:
        """The speech coefficients; if adaptive, also their products with the noise's unsteadiness, and that itself."""
        return 2 * SPEECH_ATOMS + 1 if self.adaptive else SPEECH_ATOMS


PAPER = Settings(exponent=1.0, sparsity=0.01, reach=1920, adaptive=False, compression=0.0, context=8)
_HIGHEST = Settings(exponent=1, sparsity=1e3, reach=4096, adaptive=True, compression=1e4, context=256, rounds=200)


class Noise(NamedTuple):
    """A noise dictionary, the (bands, 1) weights of the bands that it describes, and from 0 to 1 how much they vary."""

    atoms: Floats
    weights: Floats
    unsteadiness: float


@dataclass(frozen=True, eq=False)
class Model:
    """A speech dictionary, a field, and perhaps the dictionary of the noise that it was trained for."""

    settings: Settings
    speech: Floats
    crf: Crf
    noise: Noise | None = None

    def write(self, path: str | os.PathLike[str]) -> None:
        """Save the model, whole or not at all."""
        parts = {_KIND: VERSION, **asdict(self.settings), "speech": self.speech, **self.crf._asdict()}
        if self.noise:
            parts |= {"noise": self.noise.atoms, "band_weights": self.noise.weights}
            parts["unsteadiness"] = self.noise.unsteadiness
        archive = io.BytesIO()
        np.savez(archive, allow_pickle=False, **parts)
        write_atomically(path, archive.getvalue())


@cache
def shipped(method: str) -> Model:
    return read_model(MODELS / f"{method}.npz")


def read_model(path: str | os.PathLike[str]) -> Model:
    """A model that `train` saved."""
    content = read_limited(path, MAX_BYTES, "a talkspurt model")
    try:
        archive = np.lib.npyio.NpzFile(io.BytesIO(content), allow_pickle=False)
        assert archive.zip is not None
        if sum(member.file_size for member in archive.zip.infolist()) > MAX_BYTES:
            raise ValueError("too large")
        if (version := archive[_KIND].item()) != VERSION:
            raise TalkspurtError(f"{path}: model version {version!r} is unknown; this talkspurt reads {VERSION}")
        return _checked(dict(archive))
    except TalkspurtError:
        raise
    except Exception as error:  # zipfile and NumPy have a dozen ways to say so
        raise TalkspurtError(f"{path}: is not a model from `talkspurt train`, or is damaged") from error


def _checked(parts: dict[str, np.ndarray]) -> Model:
    def take(name: str, shape: tuple[int, ...], lowest: float, highest: float) -> np.ndarray:
        values = parts.pop(name)
        if values.shape != shape or not ((lowest <= values) & (values <= highest)).all():
            raise ValueError(name)
        return values.astype(np.float32 if shape and not lowest else float)

    numbers = {each.name: take(each.name, (), 0, getattr(_HIGHEST, each.name)) for each in fields(Settings)}
    settings = Settings(**{name: type(getattr(PAPER, name))(value) for name, value in numbers.items()})
    speech = take("speech", (RANGE, BARK_BANDS, SPEECH_ATOMS), 0, 1.001)
    crf = Crf(take("weights", (settings.features,), -1e6, 1e6), take("transitions", (2, 2), -100, 100))
    noise = None
    if "noise" in parts:
        atoms = take("noise", (RANGE, BARK_BANDS, NOISE_ATOMS), 0, 1.001)
        noise = Noise(atoms, take("band_weights", (BARK_BANDS, 1), 0, 1), float(take("unsteadiness", (), 0, 1)))
    if set(parts) != {_KIND}:
        raise ValueError("unknown parts")
    return Model(settings, speech, crf, noise)
