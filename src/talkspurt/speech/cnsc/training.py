"""`train`: the dictionaries and the field, from the user's own audio."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from talkspurt.audio.spectra import BARK_FILTERS, FRAME_STEP, RATE, bands_of
from talkspurt.maths import convolutive, crf
from talkspurt.maths.reservoir import Reservoir
from talkspurt.speech.cnsc import material
from talkspurt.speech.cnsc.coding import BLOCK, coefficients, levelled
from talkspurt.speech.cnsc.material import Paths, Stretch, Utterance
from talkspurt.speech.cnsc.model import PAPER, RANGE, SPEECH_ATOMS, Model, Noise, Settings, shipped
from talkspurt.speech.cnsc.noise import NoisePieces, require_sound
from talkspurt.support import progress
from talkspurt.support.arrays import Floats
from talkspurt.support.cores import using_cores
from talkspurt.support.errors import TalkspurtError

_KEPT = 200  # utterances, noises and labelled stretches that the field learns from, of each at most
_FRAMES = 120_000  # half an hour in all
_HEARINGS = 8  # of one utterance, at most
_FEWEST_UPDATES = 200  # of the speech dictionary; with little speech, it is gone over again
_LEAST = 2.0  # seconds of speech, and of other sound
_PAPER_SNR_DB, _SNRS_DB = -5, (-5, 0, 0, 5, 10, 20)
_PENALTY, _PAPER_PENALTY = 10.0, 0.01  # on the field's squared parameters; the latter only keeps them finite


def train(
    *,
    speech: Paths | None = None,
    noise: Paths | None = None,
    labelled: Paths | None = None,
    paper: bool = False,
    keep_noise: bool = True,
    salvage: bool = False,
) -> Model:
    """Learn a model for the `cnsc` method. What the audio given cannot teach is taken from the shipped model.

    Args:
        speech: Folders or files of clean speech.
        noise: Folders or files without speech.
        labelled: Folders or files of recordings, each beside a label file with the same stem.
        paper: Use the settings of Teng and Jia, and train the field in white noise at -5 dB.
        keep_noise: Store the dictionary of `noise` in the model. Otherwise it is learned from each recording.
        salvage: Read what is there of damaged files.

    Raises:
        TalkspurtError: For any fault in the files, and if they hold too little to learn from.
    """
    speech_files, noise_files, recordings = map(material.audio_files, (speech, noise, labelled))
    if not (speech_files or noise_files or recordings):
        raise TalkspurtError("nothing to learn from: give speech, noise or labelled recordings")
    label_files = [material.label_file(file) for file in recordings]
    examples = _TrainingSet(PAPER if paper else Settings(), salvage)
    with using_cores(1):
        learned_noise = examples.read_noise(noise_files) if noise_files else None
        kept_noise = learned_noise if keep_noise else None
        if not (speech_files or recordings):
            base = shipped("cnsc-paper" if paper else "cnsc")
            return Model(base.settings, base.speech, base.crf, kept_noise)
        examples.read_speech(speech_files)
        examples.read_labelled(recordings, label_files, teach_atoms=not speech_files)
        atoms = examples.speech_atoms()
        return Model(examples.settings, atoms, examples.field(atoms), kept_noise)


@dataclass
class _TrainingSet:
    """All that is kept of the audio, which is read once: a bounded choice of it, and the dictionary's totals."""

    settings: Settings
    salvage: bool
    rng: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))
    noises: Reservoir[np.ndarray] = field(default_factory=lambda: Reservoir(_KEPT))
    utterances: Reservoir[Utterance] = field(default_factory=lambda: Reservoir(_KEPT))
    stretches: Reservoir[tuple[Stretch, list[Noise]]] = field(default_factory=lambda: Reservoir(_KEPT))
    taught: Reservoir[Floats] = field(default_factory=lambda: Reservoir(_FEWEST_UPDATES))
    pending: list[Floats] = field(default_factory=list)
    learner: convolutive.OnlineLearner | None = None

    def read_noise(self, files: list[Path]) -> Noise:
        chosen, seconds = NoisePieces(), 0.0
        for source in material.sources(files, "Learning the noise", self.salvage):
            for piece in filter(np.any, material.pieces(source)):
                chosen.add(bands_of(piece, BARK_FILTERS))
                if len(piece) >= RATE // 2:
                    self.noises.offer(material.packed(piece))
            seconds += source.duration
        require_sound(chosen, seconds, str(files[0]) + ", ..." * (len(files) > 1))
        return chosen.learn(self.settings)

    def read_speech(self, files: list[Path]) -> None:
        for source in material.sources(files, "Learning the speech", self.salvage):
            for utterance in material.utterances(source):
                self.utterances.offer(utterance._replace(samples=material.packed(utterance.samples)))
                self._teach(bands_of(utterance.samples, BARK_FILTERS))

    def read_labelled(self, files: list[Path], label_files: list[Path], *, teach_atoms: bool) -> None:
        for source, labels in zip(
            material.sources(files, "Reading the recordings", self.salvage), label_files, strict=True
        ):
            pauses, own_noise = NoisePieces(), list[Noise]()
            for stretch in material.stretches(source, labels):
                self.stretches.offer((stretch, own_noise))
                pauses.add(stretch.powers[~stretch.labels])
                if teach_atoms and stretch.labels.any():
                    self._teach(stretch.powers[stretch.labels])
            own_noise.append(pauses.learn(self.settings))

    def _teach(self, powers: Floats) -> None:
        self.pending.append(levelled(powers, self.settings))
        if sum(each.shape[1] for each in self.pending) >= BLOCK:
            self._update()

    def _update(self) -> None:
        piece, self.pending = np.hstack(self.pending), []
        if self.learner is None:
            atoms = convolutive.first_atoms(piece, SPEECH_ATOMS, RANGE, self.rng)
            self.learner = convolutive.OnlineLearner(atoms, self.settings.sparsity, self.settings.rounds)
        self.learner.add(piece)
        self.taught.offer(piece)

    def speech_atoms(self) -> Floats:
        if self.pending:
            self._update()
        if self.learner is None:
            raise TalkspurtError("the files hold no speech to learn from")
        for piece in islice(cycle(self.taught.items), max(_FEWEST_UPDATES - self.learner.pieces, 0)):
            progress.report("Refining the speech dictionary", self.learner.pieces, _FEWEST_UPDATES)
            self.learner.add(piece)
        return self.learner.dictionary

    def field(self, atoms: Floats) -> crf.Crf:
        features = np.empty((self.settings.features, _FRAMES), np.float32)
        (labels, starts), filled = np.zeros((2, _FRAMES), bool), 0
        for (powers, speaking), noise in self._examples():
            progress.report("Coding", filled, _FRAMES)
            if (stop := filled + len(powers)) > _FRAMES:
                break
            blocks = coefficients(powers, slice(0, len(powers)), atoms, noise, self.settings)
            features[:, filled:stop] = np.hstack(list(blocks))
            labels[filled:stop], starts[filled], filled = speaking, True, stop
        for kind, frames in (("speech", labels.sum()), ("other sound", filled - labels.sum())):
            if FRAME_STEP * frames < _LEAST:
                raise TalkspurtError(f"the files hold under {_LEAST:g} s of {kind}, too little to learn from")
        self.noises.items.clear()  # makes room for the fit
        self.utterances.items.clear()
        progress.report("Training the field", 0, 0)
        penalty = _PAPER_PENALTY if self.settings == PAPER else _PENALTY
        return crf.fit(features[:, :filled], labels[:filled], starts[:filled], penalty)

    def _examples(self) -> Iterator[tuple[Stretch, Noise | None]]:
        """Labelled powers, each with the noise dictionary to code it on. Few utterances come in several noises."""
        yield from ((stretch, own_noise[0]) for stretch, own_noise in self.stretches.items)
        for number, utterance in enumerate(self.utterances.items * _HEARINGS):
            sound = self.rng.standard_normal(4 * RATE, np.float32)
            if self.settings == PAPER:
                yield material.mixed(utterance, sound, _PAPER_SNR_DB, self.rng), None
                continue
            if self.noises.items and number % 3:
                sound = self.noises.items[self.rng.integers(len(self.noises.items))].astype(np.float32)
            # As in use, the dictionary comes from another stretch of the noise.
            sample, rest = np.array_split(sound, 2)
            chosen = NoisePieces()
            chosen.add(bands_of(sample, BARK_FILTERS))
            yield material.mixed(utterance, rest, self.rng.choice(_SNRS_DB), self.rng), chosen.learn(self.settings)
