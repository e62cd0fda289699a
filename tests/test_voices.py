"""People as they really sound: quiet, thin, whispering, shouting, singing and laughing."""

import numpy as np
import pytest
import soundfile
from scipy import signal

import talkspurt
from benchmarks import cases, voices
from benchmarks.rivals import live_events, mask, our_segments
from talkspurt.speech.mixtures import speech_spans
from tests import material
from tests.material import RATE
from training import sounds
from training.speech import music, vocoder


def sentence(name, number=1):
    samples, labels = material.voice(name)
    start, end, _ = labels.segments[number]
    return sounds.normalised(samples[int(start * RATE) : int(end * RATE)])


def styled(style, name):
    return sounds.normalised(style(vocoder.analysed(sentence(name)), np.random.default_rng(0)))


def in_turn(*parts, noise_db):
    """The parts with half a second between them, and each one's span."""
    audio = np.concatenate([np.pad(part, RATE // 4) for part in parts])
    ends = np.cumsum([len(part) + RATE // 2 for part in parts]) / RATE - 0.25
    audio += sounds.coloured_noise(len(audio), np.random.default_rng(0)) * sounds.gain(noise_db)
    return audio / np.abs(audio).max(), [(end - len(part) / RATE, end) for part, end in zip(parts, ends, strict=True)]


def share(found, span):
    return found[mask([span], len(found))].mean()


@pytest.mark.parametrize("name", ["john", "cori"])
def test_an_interviewer_far_below_the_guest(name):
    audio, spans = in_turn(sentence("lj"), sentence(name) * sounds.gain(-33), sentence("lj", 2), noise_db=-48)
    assert share(our_segments(audio), spans[1]) > 0.95


@pytest.mark.parametrize("name", material.VOICES)
def test_a_voice_with_nothing_below_1500_hertz(name):
    thin = signal.sosfilt(signal.butter(8, 1500, "highpass", fs=RATE, output="sos"), sentence(name))
    audio, (span,) = in_turn(sounds.normalised(thin.astype(np.float32)), noise_db=-30)
    assert share(our_segments(audio), span) > 0.85


@pytest.mark.parametrize("name", material.VOICES)
@pytest.mark.parametrize(("style", "level_db"), [(vocoder.whispered, -20), (vocoder.shouted, 10)])
def test_whispers_and_shouts_amid_talk(name, style, level_db):
    audio, spans = in_turn(sentence("lj", 2), styled(style, name) * sounds.gain(level_db), noise_db=-45)
    assert share(our_segments(audio), spans[1]) > 0.85


@pytest.mark.parametrize("name", material.VOICES)
def test_a_word_with_no_silence_around_it(name):
    word = sentence(name, 0)
    assert our_segments(word[slice(*speech_spans(np.pad(word, (0, RATE)))[0])]).mean() > 0.85


def test_a_laugh_does_not_end_talk():
    parts = sentence("john"), styled(vocoder.laughed, "john"), sentence("john", 2)
    audio, _ = in_turn(np.concatenate(parts), noise_db=-35)
    assert len(talkspurt.detect(audio, sample_rate=RATE).segments) == 1


@pytest.mark.parametrize("name", material.VOICES)
def test_redact_takes_song_and_leaves_the_band(name, tmp_path):
    audio, (_, span) = in_turn(np.zeros(6 * RATE, np.float32), styled(vocoder.sung, name), noise_db=-60)
    band = music.electronic(len(audio), np.random.default_rng(1))
    soundfile.write(tmp_path / "song.wav", 0.2 * (audio + band * 0.1), RATE)
    taken = mask(talkspurt.redact(tmp_path / "song.wav", tmp_path / "clean.wav").segments, len(audio) // 160)
    assert share(taken, span) > 0.98
    assert share(taken, (0, 5)) < 0.2


@pytest.mark.parametrize("line", [np.asarray, cases.telephone, voices.through_gsm])
def test_electronic_music_is_not_speech_even_on_hold(line):
    pieces = [music.electronic(10 * RATE, np.random.default_rng(seed)) for seed in range(1, 5)]
    assert np.mean([our_segments(line(0.7 * piece / np.abs(piece).max())) for piece in pieces]) < 0.01


@pytest.mark.parametrize("find", [our_segments, live_events])
def test_the_foreground_leaves_out_a_television_through_a_long_pause(find):
    rng = np.random.default_rng(0)
    hall = rng.standard_normal(RATE // 2, np.float32) * np.exp(-np.arange(RATE // 2) / 1200, dtype=np.float32)
    far = sounds.normalised(sounds.filtered(np.tile(sentence("cori"), 8), 0, rng, hall)) * sounds.gain(-20)
    audio, spans = in_turn(sentence("john"), far, sentence("john", 2), noise_db=-45)
    found = find(audio, foreground=True)
    assert share(found, spans[1]) < 0.1 < 0.7 < share(find(audio), spans[1])
    assert min(share(found, spans[0]), share(found, spans[2])) > 0.9


@pytest.mark.parametrize("find", [our_segments, live_events])
def test_a_bang_does_not_put_the_talker_in_the_background(find):
    bang = np.random.default_rng(0).standard_normal(RATE, np.float32) * np.exp(-np.arange(RATE) / 2000, dtype="f4")
    audio, spans = in_turn(sentence("john"), bang * sounds.gain(30), sentence("john", 2), noise_db=-35)
    assert share(find(audio, foreground=True), spans[2]) > 0.9


def test_foreground_goes_with_neither_faint_nor_another_method(speech):
    for options, cause in [({"faint": True}, "choose one"), ({"method": "sohn"}, "foreground is for the method")]:
        with pytest.raises(talkspurt.TalkspurtError, match=cause):
            talkspurt.detect(speech, sample_rate=RATE, foreground=True, **options)
