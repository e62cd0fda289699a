"""What the words of a label say about it: whether it marks speech at all, and whether it is a name or a sentence."""

import re
from collections import Counter
from functools import lru_cache


def vocabulary(words: str) -> frozenset[str]:
    return frozenset(words.split())


_SOUNDS = vocabulary(  # as Praat, inaSpeechSegmenter, NeMo, AVA-Speech, Whisper and people mark them
    "nonspeech nospeech notspeech noenergy noactivity novoice nonvoice blankaudio sil silent silence pause music noise "
    "noises background applause laugh laughs laughing laughter cough coughs breath breathing jingle "
    "musik musique música musica bruit ruido geräusch rauschen stille silencio"
)
_PAUSES = vocabulary("sp pau nsn h# <p:> <p> <nib> <eps> <s> </s>")  # of forced aligners; as names they may be people
_PLAIN_SPEECH = vocabulary("speech sounding voice male female")
_SPOKEN = re.compile(r"(?<!non.)(?<!no.)\bspeech|speak|talk|voice|whisper|shout|chatter|audible|intelligible|distinct")
_BRACKETED = re.compile(r"(?:\[[^\[\]]*\]|\([^()]*\)|<[^<>]*>|\{[^{}]*\}|\*[^*]*\*|[-\s])+")
_NOTES = re.compile(r"[\s#]*[♪♫][\s♪♫#]*")
_TIMED_PAUSE = re.compile(r"\((\.+|-+|\d*\.\d+)\)")  # (.) and (0.5), as conversation analysts write them
_SEPARATORS = re.compile(r"[-_\s\d+/&]+")
_LONGEST_MARK = 80  # characters

_SENTENCE_END = re.compile(r"[.?!…,;。？！，、؟।♪][\"'”’»)\]]*$|^[-–—¿¡♪] ?\w")  # noqa: RUF001
_ABBREVIATION = re.compile(r"(?:\b[A-Z]|\b[JS]r)\.$")  # Ana B. and Ben Jr.
_SMALL_WORDS = vocabulary(
    "i you we he she it they me is are was am not what how this that there hello hi yes thanks thank good"
)
_SENTENCE_WORDS = 3  # that start without a capital; "Ana de la Cruz" has two
_UNSPACED = re.compile("[\u3040-\u309f\u4e00-\u9fff]")  # hiragana and Chinese characters, which have no spaces
_SENTENCE_LETTERS = 7  # of those; names are shorter
_SELDOM = 2  # uses of one label; an unpunctuated phrase that comes more often is a name
_FEW_SPEAKERS, _MOST_SPEAKERS, _TURNS_EACH = 24, 200, 4  # between those two, names must each have so many turns


@lru_cache(256)
def names_a_sound(name: str) -> bool:
    """Whether a label is the name of something that is not speech, in any letter case and with or without brackets."""
    if len(name) > _LONGEST_MARK or name == "Sil":  # who is a person
        return False
    folded = name.casefold()
    if _BRACKETED.fullmatch(folded):
        folded = _SEPARATORS.sub(" ", re.sub(r"\W", " ", folded))
        if not _SPOKEN.search(folded) and not _SOUNDS.isdisjoint(folded.split()):
            return True
    words = _SEPARATORS.sub(" ", folded).split()
    return "".join(words) in _SOUNDS or (bool(words) and _SOUNDS.issuperset(words))


def is_pause(text: str) -> bool:
    """As `is_wordless`, for a tier of single words, where "music" and "noise" are words that were said."""
    folded = text.casefold()
    if folded in _PAUSES or folded == "sil" or _TIMED_PAUSE.fullmatch(text) or _NOTES.fullmatch(text):
        return True
    return text[:1] in "[(<{*" and names_a_sound(text)


def is_wordless(text: str) -> bool:
    """Whether the text of an interval marks a pause or a sound, in place of anything said."""
    return len(text) <= _LONGEST_MARK and (is_pause(text) or names_a_sound(text))


def describes_a_sound(text: str) -> bool:
    """As `is_wordless`, for subtitles, which put any sound in brackets: "[door slams]" but not "[speaks French]"."""
    described = text[:1] in "[(-" and text[-1:] in "])" and _BRACKETED.fullmatch(text)
    return bool(described and not _SPOKEN.search(text.casefold())) or is_wordless(text)


def marks_speech(text: str) -> bool:
    """Whether the text of an interval says only that there is speech."""
    return text.casefold() in _PLAIN_SPEECH


def are_names(labels: Counter[str]) -> bool:
    """Whether these labels, counted, are speakers' names as opposed to what was said."""
    count = labels.total()
    if len(labels) > _MOST_SPEAKERS or (len(labels) > _FEW_SPEAKERS and count < _TURNS_EACH * len(labels)):
        return False
    return 2 * sum(uses for label, uses in labels.items() if _is_sentence(label, uses)) < max(count, 1)


def _is_sentence(label: str, uses: int) -> bool:
    if "\n" in label or (_SENTENCE_END.search(label) and not _ABBREVIATION.search(label)):
        return True
    if uses > _SELDOM:
        return False
    words = label.split()
    return (
        sum(word[0].isalpha() and not word[0].isupper() for word in words) >= _SENTENCE_WORDS
        or (len(words) > 1 and any(re.split("['’,]", word.casefold())[0] in _SMALL_WORDS for word in words[:3]))  # noqa: RUF001
        or len(_UNSPACED.findall(label)) >= _SENTENCE_LETTERS
    )
