"""The segment rules of `SpeakerStream`, apart from its code, so that the command line need not load it."""

from talkspurt.labels.rules import SegmentRules

LIVE_SPEAKER_RULES = SegmentRules(hysteresis=0, min_speech=0.048, min_silence=0.15)
