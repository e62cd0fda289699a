"""What each format of `timeline` says about tracks, files and names, and what it refuses."""

import os
import shutil
from pathlib import Path

import numpy as np
import opentimelineio as otio
import pytest
import soundfile

import talkspurt
from talkspurt import Activity, Segment, TalkspurtError
from tests import material
from tests.material import RATE
from tests.projects import NTSC, SUFFIXES, at, film, path_of, read_back

TURNS = Activity([Segment(0.5, 3, "ana"), Segment(4, 7.5, "ben")], ("ana", "ben"), 8)


@pytest.fixture
def pair(tmp_path):
    """Two tracks of noise, which only TURNS can tell apart."""
    for seed, name in enumerate(("ana.wav", "ben.wav")):
        soundfile.write(tmp_path / name, noise(seed), RATE)
    return [tmp_path / "ana.wav", tmp_path / "ben.wav"]


def noise(seed, channels=()):
    return np.random.default_rng(seed).uniform(-0.1, 0.1, (8 * RATE, *channels)).astype(np.float32)


def test_the_fcpxml_adapter_finds_every_lane(pair, tmp_path):
    path = talkspurt.timeline(pair, tmp_path / "a.fcpxml", labels=TURNS, align=False, frame_rate=25, pad=0)
    lanes = otio.adapters.read_from_file(str(path))[0].audio_tracks()
    found = [
        [(each.range_in_parent().start_time.value, each.source_range.start_time.value) for each in lane]
        for lane in lanes
    ]
    assert found == [[(0, 0), (12, 12), (75, 75)], [(0, 0), (100, 100), (188, 188)]]
    assert [path_of(lane[0].media_reference.target_url) for lane in lanes] == pair


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_channels_stereo_music_and_a_time_reference(tmp_path, suffix):
    soundfile.write(tmp_path / "field.wav", noise(0, [3]), RATE)
    plain = (tmp_path / "field.wav").read_bytes()
    bext = b"bext" + (602).to_bytes(4, "little") + bytes(338) + (36000 * RATE + 7).to_bytes(8, "little") + bytes(256)
    (tmp_path / "field.wav").write_bytes(
        b"RIFF" + (len(plain) + 602).to_bytes(4, "little") + b"WAVE" + bext + plain[12:]
    )
    soundfile.write(tmp_path / "music.wav", noise(1, [2]), 44100)
    tracks, names = [tmp_path / "field.wav", tmp_path / "music.wav"], ["room", "ben", "ana", "music"]
    path = talkspurt.timeline(tracks, tmp_path / f"a{suffix}", labels=TURNS, names=names, align=False, pad=0.1)

    pictures, sounds = read_back(path)
    assert not pictures
    assert [(lane[0].name, lane[0].channels) for lane in sounds] == list(
        zip(names, [[1], [2], [3], [1, 2]], strict=True)
    )
    heard = [[(round(item.start, 3), round(item.end, 3)) for item in lane if item.enabled] for lane in sounds]
    assert heard == [[(0, 8)], [(3.9, 7.6)], [(0.4, 3.1)], [(0, 2.9)]]
    assert all(item.source == pytest.approx(item.start, abs=1e-4) for lane in sounds for item in lane)
    assert sounds[0][0].zero == pytest.approx(0 if suffix == ".rpp" else 36000, abs=1e-3)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_videos_as_tracks_with_a_timecode_and_a_late_picture(tmp_path, suffix):
    ana = film(tmp_path / "ana.mov", noise(0), options={"timecode": "01:00:00;02"})
    ben = film(tmp_path / "ben.mkv", noise(1), rate=25, picture_start=1)
    cameras = {"ana": ana, "ben": ben}
    path = talkspurt.timeline([ana, ben], tmp_path / f"a{suffix}", cameras=cameras, labels=TURNS, align=False)
    (*_, shots), sounds = read_back(path)
    assert [item.file for item in shots] == [ana, ben]
    for item in (*shots, *sounds[0], *sounds[1]):
        assert item.start - item.source == pytest.approx(int(item.file == ben), abs=0.5 / NTSC)
        assert item.zero == pytest.approx(107894 / NTSC if item.file == ana and suffix != ".rpp" else 0)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_the_streams_of_one_file(tmp_path, suffix):
    file = material.encode(tmp_path / "obs.mkv", noise(0), [(2, noise(1)[: 6 * RATE])], codec="flac")
    options = {"labels": TURNS, "names": ["ana", "ben"]}
    if suffix == ".rpp":
        with pytest.raises(TalkspurtError, match=r"obs\.mkv: has 2 audio streams"):
            talkspurt.timeline(file, tmp_path / "a.rpp", **options)
    else:
        _, sounds = read_back(talkspurt.timeline(file, tmp_path / f"a{suffix}", **options))
        assert [lane[0].channels for lane in sounds] == [[1], [2]]
        assert at(sounds[1], 5).enabled and at(sounds[1], 5).source == pytest.approx(3.8, abs=1e-4)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_names_and_paths_stay_text(tmp_path, suffix):
    odd = '"Zoë" <b> &amp; 100%25 #1? it\'s 語'
    files = [tmp_path / f"{odd}.wav", tmp_path / ("two\nlines.wav" if suffix != ".rpp" else "> `x`.wav")]
    for seed, file in enumerate(files):
        soundfile.write(file, noise(seed), RATE)
    files[1] = files[1].rename(files[1].with_stem(files[1].stem + os.fsdecode(b"\xff") * (suffix != ".rpp")))
    names = [odd, "a\n>\n<TRACK \x01"]
    labels = Activity([Segment(1, 2, names[0]), Segment(3, 4, names[1])], tuple(names), 8)
    path = talkspurt.timeline(files, tmp_path / f"<&'{suffix}", labels=labels, names=names, align=False)
    assert [(lane[0].name, lane[0].file) for lane in read_back(path)[1]] == [(odd, files[0]), ("a > <TRACK", files[1])]


def test_errors_come_before_the_work(pair, tmp_path, monkeypatch):
    monkeypatch.setattr("talkspurt.jobs.tracks.Planner.planned", None)
    monkeypatch.chdir(tmp_path)
    film(Path("mute.mov"), None), film(Path("a.mov"), noise(2)[:RATE]), os.mkfifo("pipe")
    shutil.copy("ben.wav", "two\nlines.wav"), shutil.copy("a.mov", "a.xml"), os.symlink("ana.wav", "link.otio")
    for options, message in [
        ({"cameras": {"ana": "gone.mp4"}}, "gone.mp4: cannot be read"),
        ({"wide": "mute.mov"}, "mute.mov: has no audio"),
        ({"cameras": {"ana": "ben.wav"}}, "ben.wav: has no picture"),
        ({"cameras": {"anna": "a.mov"}}, "a.mov: .* 'anna', .* choose from ana, ben"),
        ({"cameras": {"ana": "a.mov"}, "names": ["x", "y"]}, "choose from x, y$"),
        ({"cameras": ["a.mov"]}, "cameras must be a dictionary"),
        ({"wide": "pipe"}, "pipe: .* cannot take a pipe"),
        ({"audio": ["-", "ben.wav"]}, "cannot take a pipe"),
        ({"audio": noise(0, [2]).T, "sample_rate": RATE}, "cannot take an array"),
        ({"audio": ["ana.wav", "two\nlines.wav"], "output": "a.rpp"}, "line break"),
        ({"output": "a.edl"}, r"a.edl: .* must end in \.otio, \.xml, \.fcpxml, \.rpp"),
        ({"output": "link.otio"}, "is an input"),
        ({"output": "a.xml", "wide": "a.xml"}, "is an input"),
        ({"output": "no/a.otio"}, "its folder does not exist"),
        ({"min_shot": -1}, "min_shot must be"),
    ]:
        with pytest.raises(TalkspurtError, match=message):
            talkspurt.timeline(**{"audio": pair, "output": "a.otio", **options})


def test_labels_of_a_longer_recording(pair, tmp_path):
    with pytest.raises(TalkspurtError, match=r"ends at 8\.0 s, but a label starts at 60"):
        talkspurt.timeline(
            pair, tmp_path / "a.xml", labels=Activity([Segment(60, 61, "ana")], ("ana",), 61), align=False
        )
