"""The recogniser: Whisper, as faster-whisper runs it."""

import logging
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from talkspurt.audio.spectra import RATE
from talkspurt.labels.segments import Word
from talkspurt.support.arrays import Floats
from talkspurt.support.errors import TalkspurtError
from talkspurt.transcripts.models import model_folder

_UNSPACED = ("zh", "ja", "th", "lo", "my", "yue")  # languages in which faster-whisper's words are single letters
_TAIL = 0.5  # seconds at a window's end that hold no further word
_log = logging.getLogger("talkspurt")


class Whisper:
    def __init__(self, name: str, device: str, cores: int) -> None:
        from faster_whisper import WhisperModel

        self.name, folder = name, model_folder(name)
        if not (folder / "tokenizer.json").is_file():
            _log.warning(f"{name}: has no tokenizer.json, so OpenAI's is fetched from the hub")
        try:
            self._model = WhisperModel(str(folder), device=device, compute_type="auto", cpu_threads=cores)
        except Exception as error:  # the tokenizer raises nothing narrower
            cause = str(error).strip().partition("\n")[0]
            raise TalkspurtError(f"{name}: the model cannot be loaded ({cause})") from error

    @property
    def languages(self) -> list[str]:
        """Their codes. faster-whisper lists Cantonese for all models, though only the newest have it."""
        known = self._model.hf_tokenizer.token_to_id
        return [code for code in self._model.supported_languages if code == "en" or known(f"<|{code}|>")]

    def chances(self, samples: Floats) -> dict[str, float]:
        """The probability of each language."""
        return dict(self._model.detect_language(samples)[2])

    def words(self, samples: Floats, language: str) -> list[Word]:
        """The words in up to 30 s at RATE. Each begins with a space, if the language has spaces."""
        segments, _ = self._model.transcribe(
            samples, language=language, word_timestamps=True, condition_on_previous_text=False
        )
        heard: list[Any] = []
        for segment in segments:
            heard += segment.words
            if segment.end > len(samples) / RATE - _TAIL:
                break  # or the rest would get a pass of its own, which costs time and invents "Thank you."
        return _whole_words((Word(float(each.start), float(each.end), each.word) for each in heard), language)


@lru_cache(maxsize=1)
def load_whisper(name: str, device: str, cores: int) -> Whisper:
    """The model stays loaded for the next recording."""
    return Whisper(name, device, cores)


def _whole_words(parts: Iterable[Word], language: str) -> list[Word]:
    """faster-whisper splits "well-known" and "3.5" in two."""
    words: list[Word] = []
    for part in parts:
        if words and not part.text.startswith(" ") and language not in _UNSPACED:
            words[-1] = Word(words[-1].start, part.end, words[-1].text + part.text)
        else:
            words.append(part)
    return [word for word in words if any(map(str.isalnum, word.text))]
