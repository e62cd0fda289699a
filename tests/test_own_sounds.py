"""Laughs and soft replies that are not speech: how they are found, and by which ways into `gate` they stay."""

import json
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import talkspurt
from talkspurt import Activity
from talkspurt.audio.spectra import BANDS
from talkspurt.recording.labelled import attach
from talkspurt.recording.recorders import open_sources
from talkspurt.speakers import own_sounds
from talkspurt.speakers.own_sounds import levels
from talkspurt.speakers.own_sounds.evidence import PLANES
from talkspurt.support.networks import run_network
from tests import material
from tests.material import RATE, samples_of, save
from training import sounds
from training.corpus import load_corpus
from training.rooms import acoustics
from training.rooms.layout import draw_layout
from training.rooms.scene import in_room, simulate
from training.rooms.setup import Setup
from training.speech import vocoder

SECONDS = 26  # more than one window
SPEECH = (np.array([[0.5, 9], [18, 25.5]]), np.array([[10, 17]]))
LAUGH, REPLY = (3, 4.5), (22, 22.4)  # Ben's, while Ana speaks


@cache
def dry():
    rng, made = np.random.default_rng(1), np.zeros((2, SECONDS * RATE), np.float32)
    for own, name, turns in zip(made, material.VOICES, SPEECH, strict=False):
        samples, labels = material.voice(name)
        said = sounds.normalised(
            np.concatenate([samples[int(a * RATE) : int(b * RATE)] for a, b, _ in labels.segments])
        )
        during = np.concatenate([np.arange(*span) for span in (turns * RATE).astype(int)])
        own[during] = said[: len(during)]
    laugh = vocoder.laughed(vocoder.analysed(said[: 2 * RATE]), rng)
    for span, sound, level_db in ((LAUGH, laugh, -10), (REPLY, sounds.hum(said[:RATE], rng), -18)):
        sound = sounds.normalised(np.resize(sound, len(part(made[1], span))))
        part(made[1], span)[:] = sound * sounds.gain(level_db)
    return made


@cache
def lapels():
    rng, setup = np.random.default_rng(0), Setup("lapels", 2, 2, movement=0.03)
    tracks = in_room(setup, draw_layout("lapels", 2, 2, setup.t60, 0, rng), list(dry()), None, rng, acoustics.responses)
    return 0.05 * (tracks / tracks.std() + 0.01 * rng.standard_normal(tracks.shape, np.float32))


def part(samples, span):
    return samples[..., int(span[0] * RATE) : int(span[1] * RATE)]


def kept(samples, span):
    """The share of the energy on Ben's track."""
    return np.sum(part(samples, span) ** 2) / np.sum(part(lapels()[1], span) ** 2)


def found_in(tracks, speech=SPEECH):
    with open_sources([tracks], RATE, False) as sources:
        placed = attach(Activity([]).result, sources, multitrack=True).tracks
        return own_sounds.own_sounds(placed, speech, 0.5)


@pytest.fixture(scope="module")
def show(tmp_path_factory):
    """The files, and a stored result whose labels hold the speech and nothing else."""
    folder = tmp_path_factory.mktemp("show")
    files = [save(folder / f"{name}.wav", track) for name, track in zip(("ana", "ben"), lapels(), strict=True)]
    result = talkspurt.detect_speakers(files).result
    labels = Activity((*span, who) for who, own in zip(("ana", "ben"), SPEECH, strict=True) for span in own.tolist())
    result = replace(result, labels=replace(result.labels, segments=labels.segments))
    Activity.of(replace(result, found_seconds=np.diff(np.vstack(SPEECH)).sum())).write(folder / "turns.json")
    return files, folder / "turns.json"


@pytest.mark.parametrize("given", ["audio", "stored", "detected"])
def test_gate_keeps_a_laugh_and_a_soft_reply_under_another_voice(show, tmp_path, given):
    files, stored = show
    if given == "detected":
        talkspurt.detect_speakers(files).write(stored := tmp_path / "detected.json")
    ben = samples_of(talkspurt.gate(files if given == "audio" else stored, tmp_path / "gated")[1])
    assert min(kept(ben, LAUGH), kept(ben, REPLY)) > 0.95
    assert max(kept(ben, (5, 9)), kept(ben, (18, 21.5))) < 0.001


def test_labels_that_the_user_chose_are_all_that_stays(show, tmp_path):
    files, stored = show
    ben = samples_of(talkspurt.gate(files, tmp_path / "labelled", labels=stored)[1])
    assert max(kept(ben, LAUGH), kept(ben, REPLY)) < 0.001
    ben = samples_of(talkspurt.gate(stored, tmp_path / "picked", tiers=["ben"])[1])
    assert max(kept(ben, LAUGH), kept(ben, (5, 9))) < 0.001


@pytest.mark.parametrize("form", ["in memory", "version 2", "version 1"])
def test_speech_that_was_deleted_from_a_result_stays_out(show, tmp_path, form):
    edited = talkspurt.detect_speakers(show[0])
    deleted = max((each for each in edited.segments if each.speaker == "ben"), key=lambda each: each.end - each.start)
    edited.segments.remove(deleted)
    edited.write(stored := tmp_path / "edited.json")
    if form == "version 1":
        document = json.loads(stored.read_text())
        old = {name: document[name] for name in ("name", "duration", "speakers", "speaker_tracks", "segments")}
        tracks = [track | {"path": None, "fingerprint": None} for track in document["tracks"]]
        stored.write_text(json.dumps(old | {"version": 1, "tracks": tracks}))
    ben = samples_of(talkspurt.gate(edited if form == "in memory" else stored, tmp_path / "gated")[1])
    assert kept(ben, (deleted.start + 0.4, deleted.end - 0.4)) < 0.001


def test_a_timeline_plays_them_too(show, tmp_path):
    project = json.loads(Path(talkspurt.timeline(show[1], tmp_path / "show.otio")).read_text())
    (ben,) = (lane for lane in project["tracks"]["children"] if lane["name"] == "ben")
    starts = [clip["source_range"]["start_time"] for clip in ben["children"] if clip["enabled"]]
    assert [each["value"] / each["rate"] for each in starts] == pytest.approx([LAUGH[0], 10, REPLY[0]], abs=0.3)


def test_separate_keeps_a_reply_that_is_fainter_than_the_bleed(show, tmp_path):
    def reply_in(track):
        return np.correlate(part(track, (REPLY[0], REPLY[1] + 0.01)), part(dry()[1], REPLY)).max()

    assert reply_in(samples_of(talkspurt.separate(show[1], tmp_path)[1])) > 0.8 * reply_in(lapels()[1])


@pytest.mark.parametrize("scales", [(1, 1), (2.0**-16, 2.0**20)])
def test_each_sound_is_found_on_its_own_track_at_any_gain(scales):
    ana, ben = found_in(lapels() * np.float32(scales)[:, None])
    assert not len(ana)
    np.testing.assert_allclose(ben, [LAUGH, REPLY], atol=0.15)


def test_the_echo_of_a_call_is_no_sound_of_its_track():
    tracks = dry() + 1e-3 * np.random.default_rng(0).standard_normal(dry().shape, np.float32)
    tracks[1, RATE:] += dry()[0, :-RATE] * sounds.gain(-28)
    np.testing.assert_allclose(found_in(0.05 * tracks)[1], [LAUGH, REPLY], atol=0.15)


@pytest.mark.parametrize("length", [3, 700, RATE])
def test_silence_and_steady_noise_hold_none(length):
    for tracks in np.zeros((2, length)), np.random.default_rng(0).normal(0, 0.1, (2, length)):
        assert not any(map(len, found_in(tracks, [np.array([[0, 0.3]]), np.array([[0.4, 0.401]])])))


def test_the_prediction_is_plain_weighted_least_squares():
    rng, frames, band = np.random.default_rng(0), np.arange(3, 17), levels._BAND
    target, *predictors = rng.standard_normal((3, 20, 4 * band), np.float32).view(np.complex64)
    target *= np.exp(rng.normal(size=(20, 1)))
    plain = np.empty_like(target)
    for column in range(2 * band):
        powers = np.mean(np.abs(target[frames, column // band * band :][:, :band]) ** 2, axis=1)
        weights, given = (powers + levels._QUIET * powers.mean()) ** -0.5, np.transpose(predictors)[column]
        rows = given[frames] * weights[:, None]
        ridge = np.diag(np.sqrt(levels._RIDGE) * np.linalg.norm(rows, axis=0))
        factors = np.linalg.lstsq(np.vstack([rows, ridge]), np.r_[target[frames, column] * weights, 0, 0])[0]
        plain[:, column] = given @ factors
    np.testing.assert_allclose(levels.predicted(target, np.array(predictors), frames), plain, atol=1e-4)


def test_the_context_covers_the_reach_of_the_network():
    evidence = np.random.default_rng(0).standard_normal((2, 2 * own_sounds.CONTEXT + 3, len(PLANES), BANDS), "f4")
    evidence[1, 1:-1] = evidence[0, 1:-1]
    first, second = run_network("own_sounds", evidence=evidence)[0]
    assert first[own_sounds.CONTEXT + 1] == second[own_sounds.CONTEXT + 1]
    assert first[1] != second[1]


def test_simulated_outbursts_are_where_the_scene_says(data):
    setup = Setup("remote", 2, 2, seconds=20, outbursts=30)
    scene = simulate(setup, load_corpus(data, "train"), np.random.default_rng(0))
    assert sum(map(len, scene.outbursts)) > 2
    for track, spans, own in zip(scene.tracks, scene.spans, scene.outbursts, strict=True):
        for start, end, _ in own:
            assert not ((spans[:, 0] < end) & (spans[:, 1] > start)).any()
            assert part(track, (start, end)).std() > track.std() / 100
