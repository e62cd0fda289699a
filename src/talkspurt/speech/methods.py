"""The methods' names, apart from their code, so that the command line can list them without loading it."""

import logging

from talkspurt.support.errors import TalkspurtError

CNSC_METHODS = ("cnsc", "cnsc-paper")
SPEECH_METHODS = ("network", *CNSC_METHODS, "sohn", "you")
NICA_METHODS = ("smm-nica", "smem-nica", "m-nica")
SPEAKER_METHODS = ("network", *NICA_METHODS)


def chosen_method(method: str | None, noise: object, model: object, viterbi: bool, faint: bool) -> str:
    """The method to run, given the options that belong to one method."""
    noise, model = noise is not None, model is not None
    if method is None:
        method = "cnsc" if noise or model or viterbi else "network"
    if method not in SPEECH_METHODS:
        raise TalkspurtError(f"no method {method!r}; choose from {', '.join(SPEECH_METHODS)}")
    if method not in CNSC_METHODS and (model or viterbi):
        raise TalkspurtError(f"{'model' if model else 'viterbi'} is for the method cnsc, not {method}")
    if method != "network" and faint:
        raise TalkspurtError(f"faint is for the method network, not {method}")
    if method not in CNSC_METHODS and noise:
        logging.getLogger("talkspurt").warning(
            f"the method {method} finds the noise by itself, and does not use the sample"
        )
    return method
