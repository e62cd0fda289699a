"""How each wearer's voice differs between their own track and each rival, learned while they speak alone."""

import numpy as np

from talkspurt.speakers.features import Feature
from talkspurt.speakers.live.pairs import Contrast, correlations, likeliest_lead, rivals_of, squeezed
from talkspurt.speakers.live.tracks import COARSE, PHASE_BINS, STEP, Sound
from talkspurt.support.arrays import Floats

_MEMORY = 80  # steps of a wearer's own speech over which their signature is forgotten: 5 s
_ENOUGH = 2  # steps of speech at which a signature counts by half
_FIT_EDGES = (0, 10, 18, 28, 40, 56, 76, 100)  # the first bin of each band in which phases are compared
_FIT_BANDS = np.eye(len(_FIT_EDGES), dtype=np.float32)[np.searchsorted(_FIT_EDGES, range(PHASE_BINS), "right") - 1]
_FIT_MEANS = np.repeat(_FIT_BANDS / _FIT_BANDS.sum(axis=0), 2, axis=0)  # for real and imaginary parts in turn

OWN_FEATURES = (
    Feature("own_loudness", "each frame's loudness against that of the wearer's speech", 1 / 2.5, 0.5, STEP),
    Feature("own_length", "log of the steps behind the wearer's signature", 1 / 2, -1),
)
MATCH_FEATURES = (
    Feature("own_misfit", "level over the rival's, less what the wearer's speech gives", 1 / 2.5, width=COARSE),
    Feature("over_bleed", "the same, less what the speech of the rival's wearer gives", 1 / 2.5, width=COARSE),
    Feature("frames_over_bleed", "that of each frame's loudness", 1 / 2.5, width=STEP),
    Feature("own_fit", "how well the phase differences fit the wearer's", 6, width=len(_FIT_EDGES)),
    Feature("rival_fit", "and those of the rival's wearer", 6, width=len(_FIT_EDGES)),
    Feature("length", "log of the steps behind the wearer's signature", 1 / 2, -1),
    Feature("rival_length", "and behind that of the rival's wearer", 1 / 2, -1),
    Feature("likeness", "how alike their phases are: if much, both have learned one voice", 2),
    Feature("ratio_gap", "the sum of their level ratios, which is below 0 if they are swapped", 1 / 2),
    Feature("lead_gap", "the same of their leads"),
)


class Signatures:
    """Weighted sums over each wearer's speech. A signature fades only as new speech replaces it."""

    def __init__(self, tracks: int) -> None:
        self._rivals = rivals_of(tracks)
        self._mirror = (self._rivals, np.arange(tracks - 1)[::-1])  # the same pair, as the rival sees it
        pairs = self._rivals.shape
        self._sums: dict[str, np.ndarray] = {
            "steps": np.zeros(tracks, np.float32),
            "loudness": np.zeros(tracks, np.float32),
            "heard": np.zeros((tracks, COARSE), np.float32),
            "bands": np.zeros((*pairs, COARSE), np.float32),
            "frames": np.zeros(pairs, np.float32),
            "phases": np.zeros((*pairs, PHASE_BINS), np.complex64),
        }
        self._summarise()

    def match(self, sound: Sound, contrast: Contrast) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
        """The values of OWN_FEATURES and of MATCH_FEATURES. A wearer who has not spoken yet gives zeros."""
        fit = (contrast.phases.view(np.float32) * self._pattern) @ _FIT_MEANS
        misfit = (contrast.bands - self._bands) * self._trust[..., None]
        own = {"own_loudness": (sound.loudness - self._loudness) * self._trust, "own_length": self._length}
        return own, self._between | {
            "own_misfit": misfit,
            "over_bleed": -misfit[:, *self._mirror],
            "frames_over_bleed": (self._frames - contrast.frames)[:, *self._mirror] * self._trust[self._rivals],
            "own_fit": fit,
            "rival_fit": fit[:, *self._mirror],
        }

    def learn(self, sound: Sound, contrast: Contrast, speaking: Floats) -> None:
        """Take some steps, with the (steps, tracks) chances that each wearer speaks in them."""
        alone = speaking * (1 - speaking)[:, self._rivals].prod(axis=2)
        weights = np.square(alone)  # doubtful steps count for little
        terms = {
            "steps": np.ones_like(weights),
            "loudness": sound.loudness.max(axis=2),
            "heard": sound.heard,
            "bands": contrast.bands * sound.heard[:, :, None],
            "frames": contrast.frames.mean(axis=3),
            "phases": contrast.phases,
        }
        kept = np.exp(-weights.sum(axis=0) / _MEMORY)
        for name, values in terms.items():
            sums = self._sums[name].reshape(len(kept), -1)
            sums *= kept[:, None]
            sums += np.vecmat(weights.T, values.reshape(*weights.shape, -1).swapaxes(0, 1))
        self._summarise()

    def _summarise(self) -> None:
        sums, steps = self._sums, self._sums["steps"][:, None] + np.float32(1e-3)
        self._trust, self._length = steps / (steps + _ENOUGH), np.log1p(sums["steps"])
        self._loudness, self._frames = sums["loudness"][:, None] / steps, (sums["frames"] / steps)[..., None]
        # A band that has not been heard takes the ratio of the whole.
        self._bands = (sums["bands"] + 0.1 * self._frames) / (sums["heard"][:, None] + np.float32(0.1))
        size = np.linalg.norm(sums["phases"], axis=2, keepdims=True) / np.float32(PHASE_BINS**0.5)
        pattern = sums["phases"] / (size + np.float32(0.2 * _ENOUGH))
        self._pattern = pattern.view(np.float32)
        ratio, lead = self._bands.mean(axis=2), likeliest_lead(np.abs(correlations(pattern)))
        trust = self._trust * self._trust[self._rivals, 0]
        self._between = {
            "length": self._length[:, None],
            "rival_length": self._length[self._rivals],
            "likeness": (pattern * pattern[self._mirror]).real.mean(axis=2),
            "ratio_gap": (ratio + ratio[self._mirror]) * trust,
            "lead_gap": squeezed(lead + lead[self._mirror]) * trust,
        }
