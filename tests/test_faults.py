"""Every command that writes, under a full disk, Ctrl-C, a kill, damaged input and odd names."""

import csv
import io
import logging
import os
import resource
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import soundfile

import talkspurt
from talkspurt import Activity, TalkspurtError, cli
from talkspurt.audio.encode import Form, encoder
from talkspurt.results.formats import FORMATS
from talkspurt.support.temporary import temporary_file, write_temporary
from tests import interruptions, material, pages
from tests.material import RATE
from tests.projects import film, read_back

pytestmark = pytest.mark.usefixtures("whisper")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has files without a name")

ONE = "in/talk/ana.wav --labels labels/talk.csv"
BOTH = "in/talk/ana.wav in/talk/ben.wav --labels labels/talk.csv --no-align"
FOLDER = "in --labels labels --no-align --jobs 1 -o out"
COMMANDS = [
    f"redact {ONE} -o out.flac",
    f"split {ONE} -o out",
    f"gate {BOTH} -o out",
    f"separate {BOTH} -o out --mix --max-pause 0.5",
    f"timeline {BOTH} -o out.xml",
    f"transcribe {BOTH} -o out.vtt",
    f"report {BOTH} -o out.html",
    *(f"{command} {FOLDER}" for command in ("separate", "timeline", "transcribe", "report")),
]
each_command = pytest.mark.parametrize("line", COMMANDS, ids=lambda line: " ".join(line.split()[:2]))


@pytest.fixture
def talk(here, speech):
    """Three seconds on two microphones, with labels."""
    first, second = speech[2 * RATE : 5 * RATE], speech[7 * RATE : 10 * RATE]
    material.save("in/talk/ana.wav", first + second / 9)
    material.save("in/talk/ben.wav", second + first / 9)
    os.mkdir("labels")
    Activity([(0.2, 1.2, "ana"), (2, 2.8, "ben")]).write("labels/talk.csv")
    return ["in/talk/ana.wav", "in/talk/ben.wav"]


@pytest.fixture
def run(talk, monkeypatch, capsys):
    """Runs a command in this process, which is quicker than in its own. Gives its status and its complaints."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["talkspurt", *arguments])
        monkeypatch.setattr(sys, "unraisablehook", sys.unraisablehook)
        monkeypatch.setattr(logging.root, "handlers", [])
        with pytest.raises((SystemExit, KeyboardInterrupt)) as ended:
            cli.run()
        said = [line for line in capsys.readouterr().err.splitlines() if line.startswith("talkspurt: ")]
        return getattr(ended.value, "code", 130), said

    yield run
    logging.getLogger("talkspurt").setLevel(logging.NOTSET)


def outputs():
    """All files but the inputs and the record of what was written."""
    files = (path for path in Path().rglob("*") if path.is_file())
    return sorted(str(path) for path in files if {"in", "labels", ".talkspurt"}.isdisjoint(path.parts))


@contextmanager
def full_disk(room):
    """No file can grow beyond so many bytes. Python would store the modules that it compiles meanwhile cut short."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, before[1]))
    try:
        with mock.patch.object(sys, "dont_write_bytecode", True):
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@each_command
def test_a_full_disk_is_one_line_and_leaves_nothing(run, line):
    with full_disk(60):
        status, (complaint,) = run(*line.split())
    assert (status, outputs()) == (1, [])
    assert "out" in complaint and complaint.endswith("cannot be written: File too large")


def test_a_full_folder_for_temporary_files_is_named(talk, monkeypatch):
    monkeypatch.setattr("talkspurt.views.report.page._IN_MEMORY", 1)
    with pytest.raises(TalkspurtError, match="temporary files"), full_disk(60):
        talkspurt.report(talk[0], "out.html", labels="labels/talk.csv")
    with pytest.raises(TalkspurtError, match="temporary files"), full_disk(60), temporary_file(1) as file:
        write_temporary(file, bytes(100))  # which stays in the file's buffer


@on_linux
@each_command
def test_ctrl_c_leaves_nothing_and_the_command_can_be_repeated(run, line):
    with interruptions.signalled(signal.SIGINT):
        assert (*run(*line.split()), outputs()) == (130, [], [])
    assert run(*line.split()) == (0, [])
    assert outputs()


@pytest.mark.parametrize("line", COMMANDS[-1:] + COMMANDS[:1])
def test_ctrl_c_is_not_lost_while_a_library_loads(run, monkeypatch, line):
    def load(*_, **__):
        raise ImportError("initialization failed") from KeyboardInterrupt()  # as pybind11 reports it

    monkeypatch.setattr("av.open", load)
    assert run(*line.split()) == (130, [])


def test_ctrl_c_is_not_lost_in_an_encoder():
    class Interrupting(io.BytesIO):
        def write(self, data):
            signal.raise_signal(signal.SIGINT)
            return super().write(data)

    with pytest.raises(KeyboardInterrupt), encoder(Interrupting(), Path("a.wav"), Form(RATE, 1, "s16")) as write:
        write(np.zeros((1, 10 * RATE)))


@on_linux
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGKILL", -9)])
def test_a_process_that_is_stopped_leaves_the_old_files_as_they_were(run, name, status):
    line = f"separate {FOLDER}".split()
    run(*line)
    old = {file: Path(file).read_bytes() for file in outputs()}
    call = [sys.executable, interruptions.__file__, name, "2", *line, "--max-pause", "0.3"]
    stopped = subprocess.run(call, capture_output=True)
    assert (stopped.returncode, stopped.stderr.strip()) == (status, b"")
    assert {file: Path(file).read_bytes() for file in outputs()} == old != {}
    assert run(*line, "--max-pause", "0.3") == (0, [])
    assert outputs() == [*old, "out/talk/times.csv"]


@each_command
def test_a_damaged_track_is_refused_or_salvaged(run, line):
    os.truncate("in/talk/ana.wav", os.path.getsize("in/talk/ana.wav") * 9 // 10)
    status, (complaint,) = run(*line.split())
    assert (status, outputs(), "ana.wav: the file is damaged" in complaint) == (1, [], True)
    status, (complaint,) = run(*line.split(), "--salvage")
    assert (status, "ana.wav: salvaged" in complaint) == (0, True)


def test_no_shot_shows_what_a_damaged_camera_has_lost(talk):
    ana, ben = (film(Path(f"{Path(file).stem}.mkv"), soundfile.read(file)[0]) for file in talk)
    os.truncate(ana, ana.stat().st_size // 2)
    options = {"labels": Activity([(0, 3, "ana")]), "align": False, "min_shot": 1, "salvage": True}
    shots = read_back(talkspurt.timeline([ana, ben], "out.otio", cameras={"ana": ana}, wide=ben, **options))[0][-1]
    assert [(clip.file.name, clip.end) for clip in shots] == [
        ("ana.mkv", pytest.approx(1.4, abs=0.2)),
        ("ben.mkv", pytest.approx(3, abs=0.1)),
    ]


def test_a_full_disk_does_not_make_two_microphones_one_mix(talk, monkeypatch):
    monkeypatch.setattr("talkspurt.recording.analysis._IN_MEMORY", 10)
    tracks = np.stack([soundfile.read(file)[0] for file in talk])
    with pytest.raises(TalkspurtError, match="temporary files"), full_disk(60):
        talkspurt.transcribe(tracks, sample_rate=RATE)


def test_tune_salvages_too(run):
    shutil.copy(material.AUDIO / "lj.rttm", "in/lj.rttm")
    os.truncate(path := material.save("in/lj.wav", material.voice("lj")[0]), os.path.getsize(path) * 95 // 100)
    assert "--salvage reads" in run("tune", "in/lj.wav")[1][0]
    assert run("tune", "in/lj.wav", "--salvage")[0] == 0


def test_a_name_too_long_for_a_label_file(talk):
    with pytest.raises(TalkspurtError, match="needs one label file"):
        talkspurt.tune(shutil.copy(talk[0], "x" * 251 + ".wav"))


ODD = ['"A" <b>&amp;\n= x, y', "it's\r=1+1 \x01" + os.fsdecode(b"\xe9")]


@pytest.fixture
def odd(talk):
    """The tracks under odd names, and a transcript of them."""
    files = [str(Path(file).rename(f"in/{name}.wav")) for file, name in zip(talk, ODD, strict=True)]
    labels = Activity([(0.2, 1.2, ODD[0]), (2, 2.8, ODD[1])])
    return files, talkspurt.transcribe(files, labels=labels, align=False)


def test_odd_names_find_their_tracks_again_from_any_format(odd):
    files, transcript = odd
    for format in FORMATS:
        transcript.write(path := f"{format}{FORMATS[format].suffix}", format=format)
        lanes = read_back(talkspurt.timeline(files, "out.fcpxml", labels=path, align=False))[1]
        assert [[clip.enabled for clip in lane] for lane in lanes] == [[True, False], [False, True]], format
        if FORMATS[format].holds_text:
            assert [line.text for line in talkspurt.read(path).lines] == [line.text for line in transcript.lines] != []


def test_odd_names_stay_text_in_files_pages_and_tables(odd):
    files, transcript = odd
    written = talkspurt.separate(files, "out", labels=transcript, align=False)
    assert [file.name for file in written] == ["_A_ _b_&amp;_= x, y.wav", "it's_=1+1 __.wav"]
    talkspurt.report(files, "out.html", labels=transcript, align=False, sound=False)
    assert [each["name"] for each in pages.data_of("out.html")["speakers"]] == ODD
    talkspurt.statistics(transcript, "out.csv")
    with open("out.csv", newline="") as table:
        assert [row["speaker"] for row in csv.DictReader(table)] == [ODD[0], "it's\n=1+1  %E9"]
    assert "<b>" not in transcript._repr_html_()


def test_the_command_line_takes_names_with_commas_and_equals_signs(run, talk):
    name, sound = ODD[0], soundfile.read(talk[0])[0]
    camera = film(Path(f"{name}.mov"), sound)
    Activity([(0.2, 1.2, name), (2, 2.8, "ben"), (0, 1, "eve")]).write("labels/odd.json")
    names = name.replace(",", "\\,") + ",ben"
    options = ["--labels", "labels/odd.json", "--tiers", names, "--names", names, "--no-align", "-o", "out.otio"]
    assert run("timeline", str(camera), talk[1], f"--camera={name}={camera}", *options)[0] == 0
    (shots,), _ = read_back(Path("out.otio"))
    assert {(clip.name, clip.file.name) for clip in shots} == {('"A" <b>&amp; = x, y', camera.name)}


def test_a_transcript_needs_a_format_with_text(run):
    for line in (f"transcribe {BOTH} -o out.rttm", f"transcribe {FOLDER} --format kaldi"):
        status, (complaint,) = run(*line.split())
        assert (status, "holds no text" in complaint, outputs()) == (1, True, [])


def test_a_folder_of_results_is_transcribed_and_never_replaced(talk):
    os.mkdir("results")
    talkspurt.report(talk, "out.html", labels="labels/talk.csv", align=False, sound=False).write("results/talk.json")
    assert talkspurt.transcribe_files("results", "out").written == [Path("out/talk.json")]
    with pytest.raises(TalkspurtError, match=r"talk\.json: is an input"):
        talkspurt.transcribe_files("in", "results", labels="results", overwrite=True)


def test_a_folder_run_reads_its_labels_once(talk, caplog):
    os.remove("labels/talk.csv")
    Activity([(0.2, 1.2, "ana"), (2, 2.8, "Ana")]).write("labels/talk.TextGrid")
    os.mkdir("out")
    with caplog.at_level(logging.INFO):
        talkspurt.gate_files("in", "out", labels="labels", align=False)
    assert caplog.text.count("read the tiers") == caplog.text.count("'ana', 'Ana' are read as different speakers") == 1
