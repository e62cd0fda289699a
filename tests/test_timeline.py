"""Projects from real files, read back by other libraries and rendered by melt."""

import io
import os
import re
import shutil
import subprocess
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple
from urllib.parse import unquote, urlparse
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

NTSC = Fraction(30000, 1001)
SUFFIXES = [".otio", ".xml", ".fcpxml", ".rpp"]
TURNS = Activity([Segment(0.5, 3, "ana"), Segment(4, 7.5, "ben")], ("ana", "ben"), 8)


def film(path, sound, *, rate=NTSC, number=0, picture_start=0, options=None):
    """A video. The four quarters of each frame show the camera's `number` and three digits of the frame's."""
    with av.open(str(path), "w") as file:
        file.metadata.update(options or {})
        video = file.add_stream("ffv1" if path.suffix == ".mkv" else "mjpeg", rate, width=32, height=32)
        video.pix_fmt, packets = "yuv420p" if path.suffix == ".mkv" else "yuvj420p", []
        audio = None if sound is None else file.add_stream("pcm_s16le", RATE, layout="mono")
        for count in range(int((len(sound) / RATE - picture_start if audio else 1) * rate)):
            digits = np.reshape([number, count // 100, count // 10 % 10, count % 10], (2, 2))
            frame = av.VideoFrame.from_ndarray(np.kron(digits * 25 + 15, np.ones((16, 16))).astype(np.uint8), "gray")
            frame.pts, frame.time_base = count + int(picture_start * rate), 1 / Fraction(rate)
            packets += video.encode(frame)
        for first in range(0, len(sound) if audio else 0, 800):
            frame = av.AudioFrame.from_ndarray(np.float32(sound[None, first : first + 800]), "flt", "mono")
            frame.sample_rate, frame.pts = RATE, first
            packets += audio.encode(frame)
        file.mux(sorted(packets + video.encode(None), key=lambda packet: packet.dts * packet.time_base))
    return path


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


@pytest.fixture
def pair(tmp_path):
    """Two tracks of noise, which only TURNS can tell apart."""
    for seed, name in enumerate(("ana.wav", "ben.wav")):
        soundfile.write(tmp_path / name, noise(seed), RATE)
    return [tmp_path / "ana.wav", tmp_path / "ben.wav"]


def noise(seed, channels=()):
    return np.random.default_rng(seed).uniform(-0.1, 0.1, (8 * RATE, *channels)).astype(np.float32)


class Item(NamedTuple):
    """A clip as it is read back. Times are seconds, and `source` counts from the file's start at `zero`."""

    name: str
    file: Path
    start: float
    end: float
    source: float
    enabled: bool
    channels: list
    zero: float = 0


def path_of(url):
    assert re.fullmatch(r"file://[!-~]+", url)
    return Path(unquote(urlparse(url).path, errors="surrogateescape"))


def read_back(path):
    """The lanes of pictures from the bottom up, and the lanes of sound."""
    return {".rpp": read_rpp, ".fcpxml": read_fcpxml}.get(path.suffix, read_otio)(path)


def read_otio(path):
    def item(clip):
        place, zero = clip.range_in_parent(), clip.media_reference.available_range.start_time
        assert clip.media_reference.available_range.extended_by(clip.source_range).duration.almost_equal(
            clip.media_reference.available_range.duration, 1e-3
        )
        if fcp := clip.metadata.get("fcp_xml"):
            enabled, channels = fcp["enabled"] == "TRUE", [int(fcp.get("sourcetrack", {}).get("trackindex", 0))]
            channels += [channels[0] + 1] * (fcp.get("@premiereChannelType") == "stereo")
        else:
            told = clip.metadata.get("Resolve_OTIO", {}).get("Channels", [])
            enabled, channels = clip.enabled, [each["Source Channel ID"] + 1 for each in told]
        times = place.start_time, place.end_time_exclusive(), clip.source_range.start_time - zero
        file = path_of(clip.media_reference.target_url)
        return Item(clip.name, file, *(time.to_seconds() for time in times), enabled, channels, zero.to_seconds())

    whole = otio.adapters.read_from_file(str(path))
    return [
        [list(map(item, own.find_clips())) for own in kind] for kind in (whole.video_tracks(), whole.audio_tracks())
    ]


def read_fcpxml(path):
    """By the format's rules, since its adapter takes 30000/1001 for 29 and knows no disabled clips."""
    root, lanes = ElementTree.parse(path), {}
    for clip in root.iterfind(".//spine/gap/clip"):
        asset = root.find(f"resources/asset[@id='{clip[-1].get('ref')}']")
        offset, start, length = (Fraction(clip.get(key)[:-1]) for key in ("offset", "start", "duration"))
        zero, whole = (Fraction(asset.get(key)[:-1]) for key in ("start", "duration"))
        frame = Fraction(root.find("resources/format").get("frameDuration")[:-1])
        assert zero <= start <= zero + whole - length and offset % frame == length % frame == 0
        assert clip[-1].get("offset") == clip[-1].get("start") and start.denominator < 2**32
        earlier = int(clip[-1].get("srcID", 1)) - 1  # the streams of these tests are mono
        channels = [int(each) + earlier for each in clip[-1].get("srcCh", "0").split(",")]
        times, enabled = map(float, (offset, offset + length, start - zero)), clip.get("enabled") == "1"
        item = Item(clip.get("name"), path_of(asset.get("src")), *times, enabled, channels, float(zero))
        lanes.setdefault(int(clip.get("lane")), []).append(item)
    return [[lanes[key] for key in sorted(lanes, key=abs) if key * sign > 0] for sign in (1, -1)]


def read_rpp(path):
    def item(chunk):
        start, length, source, muted, mode = (
            float(chunk.find(key)[1]) for key in ("POSITION", "LENGTH", "SOFFS", "MUTE", "CHANMODE")
        )
        file = Path(chunk.find("SOURCE").find("FILE")[1])
        channels = [mode - 2] if mode else list(range(1, 1 + (file.suffix == ".wav" and soundfile.info(file).channels)))
        return Item(chunk.find("NAME")[1], file, start, start + length, source, not muted, channels)

    tracks = rpp.loads(path.read_text("utf-8", "surrogateescape")).findall("TRACK")
    lanes = [(track.find("VOLPAN")[1], list(map(item, track.findall("ITEM")))) for track in tracks]
    return [[own for gain, own in lanes[::-1] if gain == "0"], [own for gain, own in lanes if gain == "1"]]


def at(lane, time):
    return next(item for item in lane if item.start <= time < item.end)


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


def test_the_fcpxml_adapter_finds_every_lane(pair, tmp_path):
    path = talkspurt.timeline(pair, tmp_path / "a.fcpxml", labels=TURNS, align=False, frame_rate=25, pad=0)
    lanes = otio.adapters.read_from_file(str(path))[0].audio_tracks()
    found = [
        [(each.range_in_parent().start_time.value, each.source_range.start_time.value) for each in lane]
        for lane in lanes
    ]
    assert found == [[(0, 0), (12, 12), (75, 75)], [(0, 0), (100, 100), (188, 188)]]
    assert [path_of(lane[0].media_reference.target_url) for lane in lanes] == pair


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


def test_reaper_undoes_drift_by_the_playback_rate(show, tmp_path):
    soundfile.write(tmp_path / "ben.wav", soxr.resample(soundfile.read(show.tracks[1])[0], RATE, RATE * 1.0002), RATE)
    path = talkspurt.timeline(
        [show.tracks[0], tmp_path / "ben.wav"],
        tmp_path / "a.rpp",
        labels=Activity([Segment(*each) for each in show.speech], ("ana", "ben"), 20),
    )
    rates = [float(track.find("ITEM").find("PLAYRATE")[1]) for track in rpp.loads(path.read_text()).findall("TRACK")]
    assert rates == pytest.approx([1, 1.0002], abs=3e-5)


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


def test_labels_of_a_longer_recording(pair, tmp_path):
    with pytest.raises(TalkspurtError, match=r"ends at 8\.0 s, but a label starts at 60"):
        talkspurt.timeline(
            pair, tmp_path / "a.xml", labels=Activity([Segment(60, 61, "ana")], ("ana",), 61), align=False
        )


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
