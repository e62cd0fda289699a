"""The `cnsc` method: code a recording, and decode the field."""

import os
from dataclasses import replace

import numpy as np

from talkspurt.audio.source import Audio, Source, open_source
from talkspurt.audio.spectra import BARK_FILTERS
from talkspurt.audio.windows import scored
from talkspurt.maths import crf
from talkspurt.maths.logistic import sigmoid
from talkspurt.speech.channels import each_channel
from talkspurt.speech.cnsc import coding
from talkspurt.speech.cnsc.model import Model, read_model, shipped
from talkspurt.speech.cnsc.noise import pauses, sample_pieces
from talkspurt.support.arrays import Floats


def prepared(
    method: str, model: str | os.PathLike[str] | Model | None, noise: Audio | None, sample_rate: float | None
) -> Model:
    """The user's model or else the method's own, with the dictionary of the `noise` sample if there is one."""
    if not isinstance(model, Model):
        model = shipped(method) if model is None else read_model(model)
    if noise is None:
        return model
    with open_source(noise, sample_rate, unnamed="noise") as sample:
        return replace(model, noise=sample_pieces(sample).learn(model.settings))


def cnsc_probabilities(source: Source, model: Model, *, viterbi: bool) -> Floats:
    """Each frame's posterior on its likeliest channel; with `viterbi`, 1 on the best path and 0 off it."""
    settings, (weights, transitions) = model.settings, model.crf
    noise, around = model.noise or pauses(replace(source, outline=None)).learn(settings), settings.context

    def score(window: Floats, kept: slice) -> Floats:
        wider = slice(max(kept.start - around, 0), min(kept.stop + around, window.shape[1]))

        def log_odds(powers: Floats) -> Floats:
            features = coding.coefficients(powers, wider, model.speech, noise, settings)
            evidence = np.concatenate([weights.astype(np.float32) @ block for block in features])
            return evidence if viterbi else crf.posteriors(evidence, transitions, around).astype(np.float32)

        rows = each_channel(window, log_odds, wider)[:, kept.start - wider.start : kept.stop - wider.start]
        return rows if viterbi else sigmoid(rows.max(axis=0))

    bands = source.bands(BARK_FILTERS)
    found = scored(bands, 8 * coding.BLOCK, settings.reach + around + coding.MARGIN, score)
    return (
        np.max([crf.viterbi(row, transitions) for row in found], axis=0).astype(np.float32)
        if viterbi and found.size
        else found
    )
