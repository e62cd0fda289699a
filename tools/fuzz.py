"""Mangle audio, video, label and model files, and list what ends in anything but a result or a TalkspurtError.

python -m tools.fuzz [SECONDS [KIND ...]], where the kinds are audio, cameras, labels, results and models.
It runs under a cap on memory, and a case that takes much CPU time counts as a fault.
Findings are saved in build/fuzz; keep each as a test.
"""

import logging
import re
import resource
import signal
import sys
import time
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import talkspurt
from talkspurt.audio.encode import Form, audio_file
from talkspurt.audio.metadata import Metadata, read_metadata
from talkspurt.audio.source import open_source
from talkspurt.audio.spectra import RATE
from talkspurt.results.formats import FORMATS, Format
from talkspurt.support.networks import MODELS
from tests import material
from tests.files import from_libsndfile
from tests.projects import SUFFIXES, film

FINDINGS = Path(__file__).parent.parent / "build" / "fuzz"
MEMORY, PATIENCE = 4 << 30, 5  # bytes, and seconds for a case
CODECS = {
    "flac": "flac", "mp3": "libmp3lame", "m4a": "aac", "opus": "libopus", "mkv": "libopus", "webm": "libopus",
    "aiff": "pcm_s16be", "ts": "aac", "aac": "aac", "avi": "libmp3lame", "caf": "alac", "w64": "pcm_s24le",
    "wma": "wmav2", "au": "pcm_mulaw",
}  # fmt: skip
LIBSNDFILE = [
    ("WAV", "PCM_16"), ("WAV", "FLOAT"), ("WAVEX", "PCM_24"), ("RF64", "PCM_16"), ("WAV", "PCM_16", "BIG"),
    ("WAV", "GSM610"), ("WAV", "IMA_ADPCM"), ("AIFF", "FLOAT"), ("CAF", "PCM_16"), ("OGG", "VORBIS"),
]  # fmt: skip
WORDS = [b"\0", b"\xff", b"\xff\xff\xff\x7f", b"\0" * 4, b"\xff" * 4, b'"', b"\n", b"-", b"1e99", b"[", b"null", b"NaN"]
# What takes the place of a whole number or word of a text
VALUES = [
    b"", b"0", b"-1", b"0.0004", b"2", b"99", b"999999", b"1e10", b"1e-320", b"9" * 5000, b"null", b"true", b"[]",
    b"{}", b"music", b"speech", b"<v a>", b"-->", b"&#" + b"9" * 5000 + b";", b"\\ud800", b"\\u0000", b": ", b"\t",
]  # fmt: skip
Target = tuple[str, bytes, Callable[[Path], object]]  # a name, a sound file's content, and what reads such a file


def mangled(content: bytes, rng: np.random.Generator, *, text: bool) -> bytes:
    """With a few bytes changed, most often in the header or at the end, and now and then cut short."""
    changed = bytearray(content)
    for _ in range(rng.integers(1, 4)):
        at = int(rng.integers(min(len(changed), rng.choice([48, 600, 1 << 30])) + 1))
        at = len(changed) - at if rng.random() < 0.2 else at
        word = WORDS[rng.integers(len(WORDS))] if rng.random() < 0.6 else rng.bytes(rng.integers(1, 4))
        changed[at : at + (rng.integers(8) if text else len(word))] = word
    return bytes(changed[: rng.integers(len(changed))] if rng.random() < 0.1 else changed)


def edited(content: bytes, rng: np.random.Generator) -> bytes:
    """With a few values replaced, or lines lost or repeated. Such a text often gets past the parser."""
    lines = content.split(b"\n")
    for _ in range(rng.integers(1, 3)):
        line = lines[at := int(rng.integers(len(lines)))]
        if rng.random() < 0.8 and (values := list(re.finditer(rb"-?\d+(\.\d+)?|[A-Za-z]+", line))):
            start, end = values[rng.integers(len(values))].span()
            lines[at] = line[:start] + VALUES[rng.integers(len(VALUES))] + line[end:]
        else:
            lines[at : at + 1] = [line] * rng.choice([0, 2]) or [b""]
    return b"\n".join(lines)


def speech_sample() -> np.ndarray:
    return material.voice("lj")[0][: 2 * RATE]


def audio_targets(folder: Path) -> Iterator[Target]:
    speech = speech_sample()

    def edit(path: Path) -> None:
        salvage(path)
        talkspurt.redact(path, folder / "redacted.wav", threads=1)

    def salvage(path: Path) -> None:
        """Salvage must say the same twice, and whatever metadata is read must be writable."""
        with suppress(talkspurt.TalkspurtError), open_source(path, None, salvage=True) as source:
            readings = [(sum(block.size for block in source.blocks()), source.missing) for _ in range(2)]
            assert readings[0] == readings[1] and all(0 <= start < end for start, end in source.missing)
            for suffix in ("wav", "flac"):
                with audio_file(folder / f"tagged.{suffix}", Form(RATE, 1, "s16"), metadata=read_metadata(source)):
                    pass

    for suffix, codec in CODECS.items():
        path = material.encode(folder / f"a.{suffix}", speech, codec=codec, bit_rate=48000)
        yield path.name, path.read_bytes(), edit
    fragments = {"movflags": "empty_moov", "frag_duration": "300000"}
    yield "a.mp4", material.encode(folder / "a.mp4", speech, codec="aac", options=fragments).read_bytes(), edit
    yield "a.amr", (material.AUDIO / "lj.amr").read_bytes(), edit
    for kind in LIBSNDFILE:
        yield "-".join(kind), from_libsndfile(speech, *kind), edit
    tags = {"GUANO": "GUANO|Version: 1.0", "comment": "Oak", "species": "Myotis"}
    for suffix in ("wav", "flac"):
        with audio_file(path := folder / f"b.{suffix}", Form(RATE, 1, "s16"), metadata=Metadata(60, tags)) as write:
            write(speech[None])
        yield path.name, path.read_bytes(), edit


def camera_targets(folder: Path) -> Iterator[Target]:
    def project(path: Path) -> None:
        tracks, labels = [path, material.save(folder / "ben.wav", speech_sample())], talkspurt.Activity([])
        for suffix in SUFFIXES:
            talkspurt.timeline(tracks, folder / f"a{suffix}", labels=labels, wide=path, align=False, salvage=True)

    for suffix in ("mov", "mkv"):
        path = film(folder / f"camera.{suffix}", speech_sample()[:RATE], options={"timecode": "01:00:00;02"})
        yield path.name, path.read_bytes(), project


def label_targets(folder: Path) -> Iterator[Target]:
    """Every format, with names alone and with text."""

    def written(labels: talkspurt.Activity, known: Format) -> bytes:
        labels.write(path := folder / f"written{known.suffix}", format=known.name)
        return path.read_bytes()

    def convert(path: Path) -> None:
        labels = talkspurt.read(path)
        talkspurt.score(labels, labels), labels.statistics(), labels._repr_html_()
        for known in FORMATS.values():
            written(labels, known)

    result = talkspurt.read(Path(material.__file__).parent / "stored" / "result-version-1.json")
    for kind in ("names", "text"):
        for known in FORMATS.values():
            yield f"{kind}-{known.name}{known.suffix}", written(result, known), convert
        result.lines.extend(talkspurt.Line(*each, "Yes, <i>we</i> & they.") for each in result.segments)


def result_targets(folder: Path) -> Iterator[Target]:
    """A JSON result in place of its audio, whose alignments then decide what is read and written."""
    tracks = [
        material.save(folder / f"{name}.wav", speech_sample() * gain) for name, gain in (("ana", 1), ("ben", 0.5))
    ]
    labels = talkspurt.Activity([(0.2, 1, "ana"), (1.2, 1.8, "ben")])
    labels.lines.append(talkspurt.Line(0.2, 1, "ana", "Yes.", (talkspurt.Word(0.2, 1, "Yes."),)))
    talkspurt.report(tracks, folder / "page.html", labels=labels, align=False).write(path := folder / "result.json")
    for job, output in ((talkspurt.timeline, "a.fcpxml"), (talkspurt.report, "a.html"), (talkspurt.separate, "voices")):
        yield f"{job.__name__}.json", path.read_bytes(), partial(job, output=folder / output, threads=1)


def model_targets(_: Path) -> Iterator[Target]:
    content = (MODELS / "cnsc.npz").read_bytes()
    yield "model.npz", content, lambda path: talkspurt.detect(speech_sample(), sample_rate=RATE, model=path)


KINDS = {
    "audio": audio_targets, "cameras": camera_targets, "labels": label_targets, "results": result_targets,
    "models": model_targets,
}  # fmt: skip
TEXTS = ("labels", "results")


def _too_slow(*_: object) -> None:
    raise SystemExit("too slow")


def main() -> None:
    seconds, seed = float(sys.argv[1]) if sys.argv[1:] else 60, time.time_ns()
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_FSIZE, (MEMORY, MEMORY))
    signal.signal(signal.SIGPROF, _too_slow)
    logging.disable()
    warnings.simplefilter("error", RuntimeWarning)
    rng, seen, count = np.random.default_rng(seed), set(), 0
    with TemporaryDirectory() as temporary:
        cases = [(kind, *target) for kind in sys.argv[2:] or KINDS for target in KINDS[kind](Path(temporary))]
        deadline = time.process_time() + seconds
        while time.process_time() < deadline:
            for kind, name, content, use in cases:
                text = kind in TEXTS
                changed = edited(content, rng) if text and rng.random() < 0.8 else mangled(content, rng, text=text)
                (path := Path(temporary, name)).write_bytes(changed)
                count += 1
                try:
                    signal.setitimer(signal.ITIMER_PROF, PATIENCE)
                    use(path)
                except talkspurt.TalkspurtError:
                    pass
                except (Exception, SystemExit) as error:
                    place = traceback.extract_tb(error.__traceback__)[-1]
                    if (fault := (name if isinstance(error, SystemExit) else place.lineno, type(error))) not in seen:
                        seen.add(fault)
                        FINDINGS.mkdir(parents=True, exist_ok=True)
                        (kept := FINDINGS / f"{len(seen)}-{name}").write_bytes(path.read_bytes())
                        print(f"{kept.name}: {error!r} at {Path(place.filename).name}:{place.lineno}"[:200], flush=True)
                finally:
                    signal.setitimer(signal.ITIMER_PROF, 0)
    print(f"{count} cases, {len(seen)} faults")
    sys.exit(bool(seen))


if __name__ == "__main__":
    main()
