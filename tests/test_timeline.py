"""`timeline` on a filmed conversation: in sync, following the talker, and rendered by melt."""

import io
import os
import re
import shutil
import subprocess
from types import SimpleNamespace
from xml.etree import ElementTree

import av
import numpy as np
import opentimelineio as otio
import pytest
import rpp
import soundfile
import soxr

import talkspurt
from talkspurt import Activity, Alignment, Segment, TalkspurtError
from talkspurt.audio.spectra import FRAME_STEP
from talkspurt.editing.timeline.cameras import place_on
from talkspurt.recording.frames import analyse
from talkspurt.recording.spool import Aligned, Spool
from tests import material
from tests.material import RATE
from tests.projects import NTSC, SUFFIXES, at, film, read_back


@pytest.fixture(scope="module")
def show(tmp_path_factory):
    """Two lapels and three cameras. `starts` has the time at which each file starts, on ana's clock."""
    folder, (dry, labels) = tmp_path_factory.mktemp("show"), material.talk(2, 20, 0)
    dry *= 0.3 / np.abs(dry).max()

    def heard(gains, start, end=20):
        sound = np.pad(np.float32(gains) @ dry, (3 * RATE, 0))[round((3 + start) * RATE) : round((3 + end) * RATE)]
        return material.with_noise(sound, 40, seed=round(abs(start) * 10))

    starts = {"ana.wav": 0, "ben.wav": 12 / NTSC, "a.mov": -2.29, "b.mov": 1.21, "w.mov": -0.5}
    soundfile.write(folder / "ana.wav", heard([1, 0.1], 0), RATE)
    soundfile.write(folder / "ben.wav", heard([0.1, 1], starts["ben.wav"]), RATE)
    film(folder / "a.mov", heard([0.6, 0.4], starts["a.mov"]), number=1)
    film(folder / "b.mov", heard([0, 1], starts["b.mov"], 17), number=2, rate=25)  # it hears only ben, as in a call
    film(folder / "w.mov", heard([0.5, 0.5], starts["w.mov"]), number=3)
    tracks, segments = [folder / "ana.wav", folder / "ben.wav"], labels.segments
    return SimpleNamespace(
        folder=folder,
        starts=starts,
        tracks=tracks,
        result=talkspurt.detect_speakers(tracks),
        speech=[(start, end, {"ch1": "ana", "ch2": "ben"}[who]) for start, end, who in segments],
        filmed={"cameras": {"ana": folder / "a.mov", "Ben": folder / "b.mov"}, "wide": folder / "w.mov"},
    )


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_everything_is_in_sync_and_follows_the_talker(show, tmp_path, suffix):
    written = talkspurt.timeline(show.result, tmp_path / f"show{suffix}", **show.filmed)
    (*spares, shots), sounds = read_back(written)
    for item in (item for lane in (*spares, shots, *sounds) for item in lane):
        assert item.start - item.source == pytest.approx(show.starts[item.file.name], abs=0.6 / NTSC)
        assert item.start * NTSC == pytest.approx(round(item.start * NTSC), abs=1e-6)
    for lane in (shots, *sounds, spares[0], spares[2]):  # whatever is not used is still there
        assert [item.start for item in lane[1:]] == pytest.approx([item.end for item in lane[:-1]])
        assert lane[0].start < 0.5 and lane[-1].end > 19.9
    assert not any(item.enabled for lane in spares for item in lane) and all(item.enabled for item in shots)
    assert min(item.end - item.start for item in shots) >= 2

    for time, who in ((start * 0.4 + end * 0.6, who) for start, end, who in show.speech if end - start > 2):
        assert [lane[0].name for lane in sounds if at(lane, time).enabled] == [who]
        assert at(shots, time).file.name == ("a.mov" if who == "ana" else "b.mov" if time < 17 else "w.mov")


def render(project, video):
    """The adapter knows neither disabled clips nor mixing, so those are added as an editor would."""
    whole = otio.adapters.read_from_file(str(project))
    for clip in [clip for clip in whole.find_clips() if not clip.enabled]:
        clip.parent()[clip.parent().index(clip)] = otio.schema.Gap(duration=clip.duration())
    root = ElementTree.fromstring(otio.adapters.write_to_string(whole, "mlt_xml", width=32, height=32, progressive=1))
    root.find("profile").attrib |= dict.fromkeys(
        [f"{kind}_aspect_{part}" for kind in ("sample", "display") for part in ("num", "den")], "1"
    )
    for number, track in enumerate(root.iterfind("tractor/multitrack/track")):
        if track.get("producer") in [each.name for each in whole.audio_tracks()]:
            mix = {"mlt_service": "mix", "a_track": "0", "b_track": str(number), "always_active": "1", "sum": "1"}
            ElementTree.SubElement(root.find("tractor"), "transition", mix)
        elif number:
            track.set("hide", "audio")
    ElementTree.ElementTree(root).write(video.with_suffix(".mlt"))
    settings = f"vcodec=rawvideo pix_fmt=yuv420p acodec=pcm_s16le ar={RATE} channels=1 real_time=-1".split()
    call = ["melt", "-silent", video.with_suffix(".mlt"), "-consumer", f"avformat:{video}", *settings]
    subprocess.run(call, check=True, capture_output=True)
    with av.open(str(video)) as file:
        assert file.streams.video[0].guessed_rate == NTSC
        digits = [(each.to_ndarray(format="gray")[8::16, 8::16].ravel() - 15.0) / 25 for each in file.decode(video=0)]
    with av.open(str(video)) as file:
        sound = np.frombuffer(b"".join(map(bytes, file.demux(audio=0))), "<i2") / 32768
    return np.rint(digits).astype(int), sound


@pytest.mark.skipif(not shutil.which("melt"), reason="needs melt")
def test_melt_shows_and_plays_the_plan(show, tmp_path):
    options = {"max_pause": 0.2, "pad": 0.05}
    project = talkspurt.timeline(show.result, tmp_path / "show.otio", **show.filmed, **options)
    digits, sound = render(project, tmp_path / "show.nut")
    *gated, table = talkspurt.gate(show.result, tmp_path / "gated", depth=np.inf, **options)
    planned = sum(soundfile.read(file)[0] for file in gated)
    edit, source = np.loadtxt(table, delimiter=",", skiprows=1, usecols=(0, 2), unpack=True)
    assert len(edit) > 2 and abs(len(digits) - len(planned) / RATE * NTSC) < 2 and len(digits) < 19 * NTSC

    times = np.arange(len(digits)) / float(NTSC)
    clock = times + (source - edit)[np.searchsorted(edit, times + 0.5 / NTSC) - 1]
    for number, name, rate in ((1, "a.mov", NTSC), (2, "b.mov", 25)):
        own = digits[:, 0] == number
        shown = show.starts[name] + digits[own, 1:] @ [100, 10, 1] / float(rate)
        assert own.sum() > 100 and np.abs(shown - clock[own]).max() < 1 / NTSC + (rate != NTSC) / rate
    spoken = [
        digits[(clock > start) & (clock < min(end, 17)), 0] == 1 + (who == "ben") for start, end, who in show.speech
    ]
    assert np.concatenate(spoken).mean() > 0.85

    reach, errors = round(RATE / NTSC), []
    for start in range(reach, len(planned) - 2000, 1600):  # each tenth of a second is that of the plan, within a frame
        piece, near = planned[start : start + 800], sound[start - reach : start + 800 + reach]
        if piece.std() > 0.01:
            error = np.convolve(near**2, np.ones(800), "valid") - 2 * np.correlate(near, piece) + piece @ piece
            errors.append(error.min() / (piece @ piece))
        elif not planned[start - reach : start + 800 + reach].any():
            assert not near[2 * reach : -2 * reach].any()
    assert len(errors) > 60 and np.percentile(errors, 75) < 0.01
    assert max(errors) < 0.6  # in crosstalk, where each track is on a frame of its own


def test_reaper_undoes_drift_by_the_playback_rate(show, tmp_path):
    soundfile.write(tmp_path / "ben.wav", soxr.resample(soundfile.read(show.tracks[1])[0], RATE, RATE * 1.0002), RATE)
    path = talkspurt.timeline(
        [show.tracks[0], tmp_path / "ben.wav"],
        tmp_path / "a.rpp",
        labels=Activity([Segment(*each) for each in show.speech], ("ana", "ben"), 20),
    )
    rates = [float(track.find("ITEM").find("PLAYRATE")[1]) for track in rpp.loads(path.read_text()).findall("TRACK")]
    assert rates == pytest.approx([1, 1.0002], abs=3e-5)


def test_a_camera_that_matches_nothing(show, tmp_path):
    other = film(tmp_path / "other.mov", material.voice("cori")[0][: 10 * RATE])
    with pytest.raises(TalkspurtError, match=r"other\.mov: its sound matches none of the tracks"):
        talkspurt.timeline(show.result, tmp_path / "a.otio", cameras={"ana": other})
    assert os.listdir(tmp_path) == ["other.mov"]


def test_one_camera_in_two_files_and_a_talker_without_any(show, tmp_path, caplog):
    sound = soundfile.read(show.tracks[0])[0]
    parts = [film(tmp_path / f"{start}.mov", sound[start * RATE :][: 10 * RATE], rate=25) for start in (0, 10)]
    shots = read_back(talkspurt.timeline(show.result, tmp_path / "a.xml", cameras={"ana": parts}))[0][-1]
    assert [at(shots, frame / 25 + 0.02).file for frame in range(1, 499)].count(parts[0]) == pytest.approx(249, abs=1)
    assert "ben has no camera" in caplog.text


def test_a_camera_that_starts_an_hour_in(show):
    sound = soundfile.read(show.tracks[0], dtype="float32")[0][None]
    track, camera = (Spool(analyse([own], 1), 1, io.BytesIO()) for own in (sound, sound[:, 2 * RATE :]))
    place = place_on(Aligned([(track, Alignment(3730))], round(3750 / FRAME_STEP)), camera, "")
    assert place.offset == pytest.approx(3732, abs=0.005)


def test_folders_resume_and_spare_an_edited_project(show, tmp_path):
    for name in ("one", "two"):
        (tmp_path / "in" / name).mkdir(parents=True)
        for track in show.tracks:
            shutil.copy(track, tmp_path / "in" / name)
    (tmp_path / "in/two/ben.wav").write_bytes(b"")
    outcome = talkspurt.timeline_files(tmp_path / "in", tmp_path / "out", format="rpp", jobs=1)
    assert outcome.written == [tmp_path / "out/one.rpp"] and list(outcome.failed) == [tmp_path / "in/two"]
    assert [lane[0].name for lane in read_back(outcome.written[0])[1]] == ["ana", "ben"]
    assert talkspurt.timeline_files(tmp_path / "in", tmp_path / "out", format="rpp", jobs=1).skipped == outcome.written
    outcome.written[0].write_text("edited")
    with pytest.raises(TalkspurtError, match="was changed"):
        talkspurt.timeline_files(tmp_path / "in", tmp_path / "out", format="rpp", pad=1, jobs=1)


def test_the_command_tells_cameras_from_tracks_in_a_folder(show, command, tmp_path):
    cameras = [f"--camera={name}={show.folder / file}" for name, file in (("ana", "a.mov"), ("ben", "b.mov"))]
    run = command("timeline", show.folder, *cameras, "--wide", show.folder / "w.mov", "--frame-rate", 25, "-o", "a.xml")
    assert run.returncode == 0, run.stderr
    assert re.search(r"a\.mov: starts at -2\.2[89]", run.stderr)
    pictures, sounds = read_back(tmp_path / "a.xml")
    assert len(pictures) == 4 and [lane[0].file for lane in sounds] == show.tracks
    assert ElementTree.parse(tmp_path / "a.xml").findtext("sequence/rate/timebase") == "25"
    assert "as in ana=a.mp4" in command("timeline", *show.tracks, "--camera", "a.mov", "-o", "a.xml").stderr
