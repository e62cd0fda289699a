"""Shouts, whispers, quiet talkers, song and coughs: python -m benchmarks.real_voices DATA [RIVAL ...]"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import cases, measures, voices
from benchmarks.cases import Case
from benchmarks.rivals import TITLES, grid_frames, live_events, our_segments, remembered
from benchmarks.speech_accuracy import Sets, compare
from training.corpus import Corpus, load_corpus
from training.speech import vocoder


def sentences(corpus: Corpus) -> Sets:
    """Sets in which each recording holds one sentence or call."""
    real = {"Shouts": "shout", "Whispers": "whisper", "Acting": "acted", "Radio": "radio"}
    sets = {title: voices.alone(clip.samples() for clip in voices.clips(corpus, kind)) for title, kind in real.items()}
    return sets | {
        "Vocoded shouts": voices.alone(voices.vocoded(corpus, vocoder.shouted)),
        "Vocoded whispers": voices.alone(voices.vocoded(corpus, vocoder.whispered)),
    }


def hard_frames(corpus: Corpus) -> Sets:
    return {
        "Whispers 20 dB under talk": voices.beside_talk(corpus, corpus.lively["whisper"], 20, 20),
        "A talker 33 dB under another, 15 dB over the noise": voices.beside_talk(corpus, corpus.voices, 33, 15),
        "Nothing below 1.5 kHz": voices.thin(corpus),
        "Words trimmed tight": voices.trimmed_words(corpus),
        "A laugh between two sentences": voices.laughter_in_talk(corpus),
    }


def through(line: Callable, found: list[Case]) -> list[Case]:
    """Resampling may add a sample, and with it a frame."""
    heard = [(line(audio), labels) for audio, labels in found]
    return [Case(audio, np.resize(labels, grid_frames(audio))) for audio, labels in heard]


def without_speech(corpus: Corpus) -> Sets:
    noise, music = cases.speech_free(corpus.noises), cases.speech_free(voices.electronic_music(corpus))
    return {
        "`dev` noise, mu-law telephone": through(cases.telephone, noise),
        "`dev` noise, GSM": through(voices.through_gsm, noise),
        "Electronic music": music,
        "Electronic music, GSM": through(voices.through_gsm, music),
        "Songs, where nobody sings": voices.songs(corpus),
    }


def outbursts(corpus: Corpus) -> Sets:
    coughs, cries = (
        voices.alone(voices.coughs(corpus)),
        voices.alone(c.samples() for c in voices.clips(corpus, "vocal")),
    )
    return {
        "Coughs, sneezes, breaths": coughs,
        "The same by telephone": through(cases.telephone, coughs),
        "Grunts and cries by telephone": through(cases.telephone, cries),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("rivals", nargs="*", default=list(TITLES))
    options = parser.parse_args()
    corpus = load_corpus(options.data, "dev")
    theirs = {TITLES[name]: remembered(name) for name in options.rivals}
    segmenters = {"talkspurt": our_segments, **theirs, "Silero": remembered("silero_segments")}
    spoken, found = sentences(corpus), ("frames found, %", measures.recall, 1)
    print("Sentences:", {title: len(each) for title, each in spoken.items()})
    compare("Sentences", spoken, segmenters, ("lost, %", measures.lost, 1), found)
    compare("Hard voices", hard_frames(corpus), segmenters, found)
    compare("No speech", without_speech(corpus), segmenters, ("marked, %", measures.marked, 2))

    live = {f"Stream, {rate // 1000} kHz": partial(live_events, rate=rate) for rate in (8000, 16000, 48000)}
    live["Silero's frames"] = remembered("silero")
    compare("Live", outbursts(corpus), live, ("start speech, %", measures.triggered, 0))
    compare("Live", {"All `dev` noise": cases.speech_free(corpus.noises)}, live, ("marked, %", measures.marked, 2))
    compare("Live", {title: spoken[title] for title in ("Radio", "Shouts", "Whispers")}, live, found)

    behind = {}
    for pauses in ((2, 8), (20, 40)):
        titles = (
            f"{title}, pauses of {pauses[0]} to {pauses[1]} s" for title in ("The near talker", "Talk 20 dB down")
        )
        behind |= dict(zip(titles, voices.with_background(corpus, pauses), strict=True))
    plain = {"`detect`": our_segments, "`Stream`": live_events}
    near = {f"{name}, foreground": partial(each, foreground=True) for name, each in plain.items()}
    compare("Background", behind, near | plain, found)


if __name__ == "__main__":
    main()
