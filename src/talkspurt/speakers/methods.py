"""The methods' names and segment rules, apart from their code, so that the command line need not load it."""

from talkspurt.labels.rules import SegmentRules

NICA_METHODS = ("smm-nica", "smem-nica", "m-nica")
SPEAKER_METHODS = ("network", *NICA_METHODS)
NETWORK_RULES = SegmentRules(hysteresis=0, min_silence=0.15)  # the talker network's output is smooth already
NICA_RULES = SegmentRules(min_silence=0.4)  # only a word's loudest blocks are non-zero, so pauses seem longer
