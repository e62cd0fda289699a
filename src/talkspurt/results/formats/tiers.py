"""Annotation tiers, as Praat and ELAN have them: which of them are speakers, and how labels become tiers."""

import re
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from talkspurt.labels.segments import SPEECH, Labels, Line, Word
from talkspurt.results.formats import fields, wording
from talkspurt.results.formats.choice import NOT_SPEECH, Choice, listed
from talkspurt.results.formats.fields import Entry
from talkspurt.support.errors import FormatError

Interval = tuple[float, float, str]
NOTES = "notes or codes"
_NOTES = wording.vocabulary(
    "note notes comment comments remark remarks observation observations memo todo misc description translation "
    "translations gloss glosses gesture gestures gaze event events topic topics context situation activity task code "
    "codes coding tone tones breaks pos notiz notizen kommentar kommentare anmerkungen übersetzung commentaire "
    "commentaires remarques traduction nota notas comentario comentarios traducción opmerkingen"
)
_UTTERANCES, _WORDS, _SYLLABLES, _PHONES = range(4)  # how finely a tier divides speech
_LEVELS = {
    word: level
    for level, words in {
        _UTTERANCES: "utterance utterances sentence sentences phrase phrases transcript transcription text",
        _WORDS: "word words wort wörter mots palabras tokens",
        _SYLLABLES: "syllable syllables syll",
        _PHONES: "phone phones phoneme phonemes phon",
    }.items()
    for word in words.split()
}
_MAUS_LEVELS = {"ORT": _WORDS, "ORT-MAU": _WORDS, "KAN": _SYLLABLES, "KAN-MAU": _SYLLABLES, "MAU": _PHONES}
_TURNS = wording.vocabulary("speaker speakers talker talkers turns")  # a tier whose texts may be the speakers
_NAME_WORD = re.compile(r"[^\W\d_][^\W\d_A-Z]+|[^\W_]+")  # "myNotes_2" has three
_SAME_EDGES = 4  # that two speakers' tiers may share by chance


class Tier(NamedTuple):
    """`participant` is who the file says it is about, and `objection` what the format itself has against it.

    `ours` marks a tier that talkspurt wrote for a speaker, whatever its name.
    """

    name: str
    intervals: list[Interval]
    participant: str = ""
    objection: str | None = None
    ours: bool = False


def of_labels(labels: Labels) -> dict[str, list[Interval]]:
    """Each speaker's intervals, none empty and none overlapping. One without text shows the name."""
    fields.check_distinct(labels, fields.one_line)
    found: dict[str, list[Interval]] = {fields.one_line(name): [] for name in labels.speakers or [SPEECH]}
    later: dict[tuple[str, int], list[str]] = {}  # the texts of what was merged into an interval
    for start, end, speaker, text in sorted(fields.with_text(labels)):
        own = found.setdefault(name := fields.one_line(speaker), [])
        if own and start < own[-1][1]:
            own[-1] = own[-1][0], max(own[-1][1], end), own[-1][2]
            later.setdefault((name, len(own) - 1), []).append(text)
        elif end > start:
            own.append((start, end, text))
    for (name, number), texts in later.items():
        start, end, text = found[name][number]
        found[name][number] = start, end, " ".join(filter(None, [text, *texts]))
    return {name: [(start, end, text or name) for start, end, text in own] for name, own in found.items()}


def is_notes(name: str) -> bool:
    return not _NOTES.isdisjoint(_words(name))


def to_labels(tiers: list[Tier], name: str, choice: Choice, duration: float = 0) -> Labels:
    """A tier that the user chose is a speaker as it stands. Otherwise its name and content decide."""
    choice.tiered, by_default = True, choice.wanted is None
    objections = _objections(tiers) if by_default else [None] * len(tiers)
    entries: list[Entry] = []
    speakers, worded = [], []
    for tier, objection in zip(tiers, objections, strict=True):
        if not choice.takes(tier.name, objection):
            continue
        level, owner = _level(tier)
        spoken = _spoken(tier, level) if by_default or not wording.names_a_sound(tier.name) else tier.intervals
        if by_default and level != _UTTERANCES:
            speakers.append(owner or SPEECH)
            lines = _joined(spoken, speakers[-1], level)
            entries += [line[:4] for line in lines]
            worded += lines
        elif _holds_names(tier, spoken):
            entries += [(start, end, fields.plain(text), "") for start, end, text in spoken]
        else:
            speakers += filter(None, [tier.name])
            who, marks = tier.name or SPEECH, _marks(tier, spoken)
            entries += [(start, end, who, "" if text in marks else text) for start, end, text in spoken]
    doubtful = [tier.name for tier, why in zip(tiers, objections, strict=True) if why == NOTES and tier.intervals]
    if doubtful and not entries and not any(tier.ours for tier in tiers):
        raise FormatError(f"has only what looks like {NOTES}, in {listed(doubtful)}; name any speech with --tiers")
    labels = fields.labels(entries, name, speakers, duration)
    words = {line[:4]: line.words for line in worded}
    return replace(labels, lines=[line._replace(words=words.get(line[:4], ())) for line in labels.lines])


def _objections(tiers: list[Tier]) -> list[str | None]:
    """Why each tier is no speaker: it is something else, or it repeats the speech of another."""
    objections = [tier.objection or _by_name(tier) for tier in tiers]
    levels = {number: _level(tier) for number, tier in enumerate(tiers) if not objections[number]}
    owners: dict[str, Tier] = {}  # the coarsest tier of each
    extents: dict[tuple[float, float], tuple[Tier, set[float]]] = {}  # the first with each start and end; its edges
    for number in sorted(levels, key=lambda number: levels[number][0]):
        tier, (level, owner) = tiers[number], levels[number]
        if not (spoken := _spoken(tier, _WORDS)):  # as any tier may hold single words
            objections[number] = None if level == _UTTERANCES else "empty"
            continue
        edges, coarser = {time for each in spoken for time in each[:2]}, None
        twin, twin_edges = extents.setdefault((min(edges), max(edges)), (tier, edges))
        if level != _UTTERANCES:
            coarser = owners.get(owner.casefold()) or (None if owner else next(iter(owners.values()), None))
        if twin is not tier and _may_repeat(tier, twin) and len(twin_edges) > _SAME_EDGES and twin_edges <= edges:
            coarser = twin
        if coarser:
            objections[number] = f"the same speech as {coarser.name!r}"
        else:
            owners.setdefault(owner.casefold(), tier)
    return objections


def _by_name(tier: Tier) -> str | None:
    texts = {text for _, _, text in tier.intervals}
    if tier.ours or any(map(wording.marks_speech, texts)):
        return None
    if wording.names_a_sound(tier.name):
        return NOT_SPEECH
    return NOTES if is_notes(tier.name) and texts != {tier.name} else None


def _may_repeat(tier: Tier, other: Tier) -> bool:
    """Whether nothing says that two tiers are different people."""
    if tier.ours or all(text in (tier.name, "") for _, _, text in tier.intervals):
        return False
    return tier.participant in ("", other.participant)


def _words(name: str) -> list[str]:
    return [word.casefold() for word in _NAME_WORD.findall(name)]


def _level(tier: Tier) -> tuple[int, str]:
    """How finely a tier divides speech, and whose it is: "ana - words" has ana's words."""
    level, owner = _UTTERANCES, tier.name
    if tier.name in _MAUS_LEVELS:
        level, owner = _MAUS_LEVELS[tier.name], ""
    elif found := next((word for word in _NAME_WORD.finditer(tier.name) if word[0].casefold() in _LEVELS), None):
        level, owner = _LEVELS[found[0].casefold()], tier.name[: found.start()] + tier.name[found.end() :]
    if level != _UTTERANCES:
        phrases = sum(" " in text or text == tier.name for _, _, text in tier.intervals)
        if tier.ours or (2 * phrases > len(tier.intervals) and tier.name not in _MAUS_LEVELS):
            return _UTTERANCES, tier.name  # a speaker called "phone"
    return level, owner.strip(" -_@.:/()") or tier.participant


def _spoken(tier: Tier, level: int) -> list[Interval]:
    wordless = wording.is_wordless if level == _UTTERANCES else wording.is_pause
    silent = {text for text in {each[2] for each in tier.intervals} if text and wordless(text)}
    if tier.ours or not wording.names_a_sound(tier.name):
        silent.discard(tier.name)
    return [each for each in tier.intervals if each[2] not in silent and each[1] > each[0]]


def _marks(tier: Tier, spoken: list[Interval]) -> set[str]:
    """The texts that only mark speech, and are nothing that was said."""
    texts = Counter(text for _, _, text in spoken)
    if not tier.ours and len(texts) == 1 < len(spoken) and wording.are_names(texts):
        return set(texts)
    return {text for text in texts if wording.marks_speech(text) or fields.plain(text) in (tier.name, tier.participant)}


def _holds_names(tier: Tier, spoken: list[Interval]) -> bool:
    if tier.ours or tier.name.casefold() not in _TURNS:
        return False
    texts = Counter(text for _, _, text in spoken)
    return len(texts) > 1 and "" not in texts and wording.are_names(texts)


def _joined(spoken: list[Interval], speaker: str, level: int) -> list[Line]:
    """Words or phones that follow each other without a pause, as lines. Only words make a text."""
    runs: list[list[Word]] = []
    for word in map(Word._make, sorted(spoken)):
        if runs and word.start == runs[-1][-1].end:
            runs[-1].append(word)
        else:
            runs.append([word])
    if level != _WORDS:
        return [Line(run[0].start, run[-1].end, speaker, "") for run in runs]
    texts = (" ".join(word.text for word in run).strip() for run in runs)
    return [Line(run[0].start, run[-1].end, speaker, text, tuple(run)) for run, text in zip(runs, texts, strict=True)]
