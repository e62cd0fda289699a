"""The steps of `transcribe` by themselves, and the readable text."""

import itertools
import logging
import tracemalloc

import numpy as np
import pytest
from scipy import signal

import talkspurt
from talkspurt import Activity, Line, TalkspurtError, Word
from talkspurt.transcripts import owners as owning
from talkspurt.transcripts import reverberation
from talkspurt.transcripts.lines import lines_of
from talkspurt.transcripts.models import checked_name, model_folder
from talkspurt.transcripts.reverberation import dereverberated
from talkspurt.transcripts.utterances import LONGEST, Cutter, Utterance
from talkspurt.transcripts.windows import Window, packed
from tests import material
from tests.material import RATE


def cut(samples, spans, block):
    cutter = Cutter(np.array(spans, float))
    found = [each for at in range(0, len(samples), block) for each in cutter.push(samples[at : at + block])]
    return found + list(cutter.push(samples[:0], last=True))


def spoken(text, start=0.0, each=0.3):
    return [Word(start + k * each, start + (k + 1) * each, f" {word}") for k, word in enumerate(text.split())]


@pytest.mark.parametrize("block", [4001, 7 * RATE, 200 * RATE])
def test_utterances_hold_their_spans_whatever_the_blocks(block):
    samples = np.random.default_rng(0).standard_normal(100 * RATE, np.float32)
    samples[int(40.9 * RATE) : int(41.3 * RATE)] *= 0.01
    found = cut(samples, [(0.1, 1), (1.3, 2), (5, 6), (20, 65), (99, np.inf)], block)
    times = [(each.offset, each.start, each.end, each.offset + len(each.samples) / RATE) for each in found]
    pause = times[2][2]
    assert 41 < pause < 41.2
    expected = [(0, 0.1, 2, 2.2), (4.8, 5, 6, 6.2), (19.8, 20, pause, pause), (pause, pause, 65, 65.2)]
    np.testing.assert_allclose(times, [*expected, (98.8, 99, 100, 100)], atol=1e-4)
    for each in found:
        assert np.array_equal(each.samples, samples[round(each.offset * RATE) :][: len(each.samples)])


def test_digital_silence_and_time_after_the_end_are_no_utterances():
    samples = np.r_[np.zeros(3 * RATE), np.ones(RATE)]
    assert [each.start for each in cut(samples, [(1, 2), (3.2, 3.8), (7, 9)], RATE)] == [3.2]


def test_windows_hold_one_voice_and_memory_does_not_grow():
    block, hour = np.ones(10 * RATE, np.float32), 3600
    cutters = [Cutter(np.array([[0, hour]])), Cutter(np.arange(0, hour, 7)[:, None] + [0, 2.0])]
    utterances = (
        (voice, each)
        for step in range(hour // 10)
        for voice, cutter in enumerate(cutters)
        for each in cutter.push(block * (-1) ** voice, last=step == hour // 10 - 1)
    )
    tracemalloc.start()
    seen = [(w.voice, w.seconds, len(w.samples()), (w.samples() * (-1) ** w.voice).min()) for w in packed(utterances)]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    voices, seconds, lengths, lowest = np.transpose(seen)
    assert [seconds[voices == voice].sum() for voice in (0, 1)] == pytest.approx([hour, 2 * 515])
    assert (lengths.max() <= LONGEST * RATE, lowest.min() >= 0, peak < 25e6) == (True, True, True)
    assert (voices == 1).sum() < 515 / 8


def test_words_return_to_their_own_utterances():
    window = Window(0, [Utterance(np.ones(RATE * 24 // 10), at - 0.2, at, at + 2) for at in (10, 500)])
    second = len(window.samples()) / RATE - 2.2
    words = [(0, 1, " a"), (1, 2.4, " b."), (2.1, second + 0.1, " I"), (second + 1, second + 1, " c"), (9, 9, " d")]
    found = window.on_clock([Word(*each) for each in words])
    expected = [(10, 10.8), (10.8, 12), (500, 500.1), (501, 501.04), (501.96, 502)]
    np.testing.assert_allclose([word[:2] for word in found], expected)
    found = window.on_clock([Word(0.2, 1.9, " a"), Word(1.9, second - 0.2, " b"), Word(second, second + 1.7, " c")])
    np.testing.assert_allclose([word[:2] for word in found], [(10, 11.7), (11.7, 12), (500, 502)])
    assert window.on_clock([]) == []


def decibels(wanted, error):
    return 10 * np.log10(np.sum(wanted**2) / np.sum(error**2))


def test_late_reverberation_goes_and_dry_speech_stays():
    dry = material.voice("john")[0][: 25 * RATE]
    tail = np.random.default_rng(0).standard_normal(RATE // 2) * np.exp(-np.arange(RATE // 2) / 1500)
    tail[: RATE // 16] = 0
    wet = dry + signal.fftconvolve(dry, 0.4 * tail / np.linalg.norm(tail))[: len(dry)].astype(np.float32)
    assert decibels(dry, dereverberated(wet) - dry) > decibels(dry, wet - dry) + 2
    for seconds in (0.3, 0.7, 2, 6, 20):
        part = dry[int(0.8 * RATE) :][: int(seconds * RATE)]
        assert decibels(part, dereverberated(part) - part + 1e-9) > 15
    for odd in (np.r_[np.zeros(5 * RATE), 0.5], np.full(5 * RATE, 0.5)):
        assert np.abs(dereverberated(odd.astype(np.float32))).max() < 1


def test_the_prediction_is_weighted_least_squares():
    spectra = np.random.default_rng(0).standard_normal((3, 90, 2), np.float32).view(np.complex64)[..., 0]
    for frames, found in zip(spectra, reverberation._unpredicted(spectra, 4), strict=True):
        earlier, left = np.stack([np.r_[np.zeros(lag), frames[:-lag]] for lag in range(2, 6)], axis=1), frames
        for _ in range(2):
            scale = np.maximum(abs(left) ** 2, 1e-3 * np.mean(abs(left) ** 2)) ** -0.5
            left = frames - earlier @ np.linalg.lstsq(earlier * scale[:, None], frames * scale)[0]
        np.testing.assert_allclose(found, left, atol=5e-3)


def test_owners_are_the_cheapest_path():
    rng = np.random.default_rng(0)
    for _ in range(20):
        words = [Word(time, time, rng.choice(list(".,a"))) for time in np.sort(rng.uniform(0, 3, 5))]
        spans = [np.sort(rng.uniform(0, 3, 4)).reshape(2, 2) for _ in range(3)]

        def cost(path, words=words, spans=spans):
            away = (min(max(a - w.end, w.end - b, 0) for a, b in spans[k]) for w, k in zip(words, path, strict=True))
            moves = zip(map(owning._change_cost, words, words[1:]), path, path[1:], strict=False)
            return sum(away) + sum(change for change, one, other in moves if one != other)

        assert cost(owning.owners(words, spans)) == pytest.approx(min(map(cost, itertools.product(range(3), repeat=5))))


def test_a_murmur_and_a_rough_boundary_take_no_words():
    words = spoken("so we went down to the river. And then")
    spans = [np.array([[0, 1.8]]), np.array([[0.6, 1.2], [1.8, 2.7]])]
    assert owning.owners(words, spans).tolist() == [0] * 7 + [1] * 2


def test_lines_fit_subtitles_and_end_where_sentences_do():
    first = "We measured the room twice and got two different answers."
    second = "Nobody expected the river to freeze so early this year,"
    third = "and so the ferry stayed in the harbour until the spring."
    words = spoken(f"{first} {second} {third}") + spoken("Yes. Good.", 20) + spoken("no " * 100, 30, 0.9)
    lines = lines_of("ana", words)
    assert [line.text for line in lines[:4]] == [first, second, third, "Yes. Good."]
    assert [word for line in lines for word in line.words] == [w._replace(text=w.text.strip()) for w in words]
    assert all(3 < line.end - line.start <= 7 for line in lines[4:])


def test_a_language_without_spaces_gets_none():
    words = [Word(k / 10, (k + 1) / 10, "雨") for k in range(60)]
    assert [line.text for line in lines_of("ana", words)] == ["雨" * 30] * 2


def with_lines(*said):
    lines = [Line(3599.5 + k, 3600.25 + k, *each) for k, each in enumerate(said)]
    talk = Activity(line[:3] for line in lines)
    talk.lines.extend(lines)
    return talk


def test_the_text_reads_back(tmp_path):
    names = ["ana", "speech", "Dr. B: host", '"q"', "music", "[x]", "a:b", "李"]
    texts = ["Hello.", "Note: at 10:30", '"so": he said', "[0:01 - 0:02] no", "Music", "ana:", "é\\"]
    talk = with_lines(*itertools.product(names, texts))
    talk.write(tmp_path / "talk.txt")
    assert talkspurt.read(tmp_path / "talk.txt").lines == talk.lines
    content = (tmp_path / "talk.txt").read_text("utf-8").splitlines()
    assert (content[0], content[7]) == ("[59:59.500 - 1:00:00.250] ana: Hello.", "[1:00:06.500 - 1:00:07.250] Hello.")
    assert talkspurt.read(tmp_path / "talk.txt", tiers=["李"]).speakers == ("李",)


def test_txt_is_audacitys_for_labels_without_text(tmp_path):
    Activity([(1, 2, "ana")]).write(tmp_path / "plain.txt")
    with_lines(("ana", "Hello there.")).write(tmp_path / "asked.txt", format="audacity")
    assert (tmp_path / "plain.txt").read_text() == "1.000000\t2.000000\tana\n"
    assert (tmp_path / "asked.txt").read_text().startswith("3599.500000\t")
    assert talkspurt.read(tmp_path / "asked.txt").lines[0].text == "Hello there."


def test_an_edited_text(tmp_path):
    (path := tmp_path / "talk.txt").write_text("\n [0:01 – \xa00:02,5]  Ana B:\tone\n   two\n\n[3-4] three\n", "utf-16")  # noqa: RUF001
    assert talkspurt.read(path).lines == [Line(1, 2.5, "Ana B", "one two"), Line(3, 4, "speech", "three")]
    for spoilt in ("[0:03 0:04] b: x", "> [0:03 - 0:04] b: x", "[0:04 - 0:03] b: x", "[0:03 - 0:0x] b: x"):
        path.write_text(f"[0:01 - 0:02] a: x\n{spoilt}\n")
        with pytest.raises(TalkspurtError, match=r"talk\.txt: line 2"):
            talkspurt.read(path)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A stand-in for the hub and its cache. It lists the names that it was asked for."""
    asked = []

    def download_model(name, local_files_only=False):
        folder = tmp_path / "cache" / name
        if local_files_only and not folder.exists():
            raise FileNotFoundError(name)
        if not local_files_only:
            asked.append(name)
            if name == "no/such":
                raise RuntimeError("404 Client Error.\n\nMore lines")
            folder.mkdir(parents=True, exist_ok=True)
            for file in ["config.json", "tokenizer.json", "vocabulary.txt"] + ["model.bin"] * ("openai" not in name):
                (folder / file).touch()
        return str(folder)

    monkeypatch.setattr(pytest.importorskip("faster_whisper"), "download_model", download_model)
    return asked


def test_only_the_first_use_asks_the_hub_and_says_so(hub, caplog):
    folder = model_folder(checked_name("small"))
    assert model_folder("small") == model_folder(checked_name(folder)) == folder
    assert hub == ["small"]
    assert [(each.levelno, "downloading the model small" in each.message) for each in caplog.records] == [
        (logging.WARNING, True)
    ]
    (folder / "tokenizer.json").unlink()  # as a download that broke off leaves it
    model_folder("small")
    assert hub == ["small"] * 2


@pytest.mark.parametrize(
    ("model", "cause", "asks"),
    [
        ("no/such", r"cannot be downloaded.*404 Client Error\.\)$", True),
        ("openai/whisper-tiny", "has no model.bin", True),
        ("models", "has no model.bin", False),
        ("models/smal", "is neither", False),
        ("./smal", "is neither", False),
        ("smal", "is neither.* small,", False),
    ],
)
def test_a_model_that_cannot_be_had(hub, here, model, cause, asks):
    (here / "models").mkdir()
    with pytest.raises(TalkspurtError, match=f"^{model}: .*{cause}"):
        model_folder(checked_name(model))
    assert hub == [model] * asks
