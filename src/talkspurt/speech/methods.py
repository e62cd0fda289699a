"""The methods' names and defaults, apart from their code, so that the command line need not load it."""

import logging

from talkspurt.labels.rules import SegmentRules
from talkspurt.support.errors import TalkspurtError

CNSC_METHODS = ("cnsc", "cnsc-paper")
SPEECH_METHODS = ("network", *CNSC_METHODS, "sohn", "you")
LIVE_DEFAULTS = SegmentRules(threshold=0.6, hysteresis=0.05, min_speech=0.048, min_silence=0.2)


def chosen_method(
    method: str | None, noise: object, model: object, viterbi: bool, faint: bool, foreground: bool
) -> str:
    """The method to run, given the options that belong to one method."""
    noise, model = noise is not None, model is not None
    if method is None:
        method = "cnsc" if model or viterbi else "network"
    if method not in SPEECH_METHODS:
        raise TalkspurtError(f"no method {method!r}; choose from {', '.join(SPEECH_METHODS)}")
    if method not in CNSC_METHODS and (model or viterbi):
        raise TalkspurtError(f"{'model' if model else 'viterbi'} is for the method cnsc, not {method}")
    if method != "network" and (faint or foreground):
        raise TalkspurtError(f"{'faint' if faint else 'foreground'} is for the method network, not {method}")
    if faint and foreground:
        raise TalkspurtError("faint adds the voices that foreground leaves out; choose one of them")
    if method not in (*CNSC_METHODS, "network") and noise:
        logging.getLogger("talkspurt").warning(
            f"the method {method} finds the noise by itself, and does not use the sample"
        )
    return method
