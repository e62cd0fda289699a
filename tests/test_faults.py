"""Every command that writes, under a full disk, Ctrl-C, a kill and damaged input."""

import io
import logging
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

import talkspurt
from talkspurt import Activity, TalkspurtError
from talkspurt.audio.encode import Form, encoder
from talkspurt.support.temporary import temporary_file, write_temporary
from tests import interruptions, material
from tests.interruptions import full_disk
from tests.material import RATE
from tests.projects import film, read_back

pytestmark = pytest.mark.usefixtures("two_tracks", "whisper")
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


def outputs():
    """All files but the inputs and the record of what was written."""
    files = (path for path in Path().rglob("*") if path.is_file())
    return sorted(str(path) for path in files if {"in", "labels", ".talkspurt"}.isdisjoint(path.parts))


@each_command
def test_a_full_disk_is_one_line_and_leaves_nothing(in_process, line):
    with full_disk(60):
        status, (complaint,) = in_process(*line.split())
    assert (status, outputs()) == (1, [])
    assert "out" in complaint and complaint.endswith("cannot be written: File too large")


def test_a_full_folder_for_temporary_files_is_named(two_tracks, monkeypatch):
    monkeypatch.setattr("talkspurt.views.report.page._IN_MEMORY", 1)
    with pytest.raises(TalkspurtError, match="temporary files"), full_disk(60):
        talkspurt.report(two_tracks[0], "out.html", labels="labels/talk.csv")
    with pytest.raises(TalkspurtError, match="temporary files"), full_disk(60), temporary_file(1) as file:
        write_temporary(file, bytes(100))  # which stays in the file's buffer


@on_linux
@each_command
def test_ctrl_c_leaves_nothing_and_the_command_can_be_repeated(in_process, line):
    with interruptions.signalled(signal.SIGINT):
        assert (*in_process(*line.split()), outputs()) == (130, [], [])
    assert in_process(*line.split()) == (0, [])
    assert outputs()


@pytest.mark.parametrize("line", COMMANDS[-1:] + COMMANDS[:1])
def test_ctrl_c_is_not_lost_while_a_library_loads(in_process, monkeypatch, line):
    def load(*_, **__):
        raise ImportError("initialization failed") from KeyboardInterrupt()  # as pybind11 reports it

    monkeypatch.setattr("av.open", load)
    assert in_process(*line.split()) == (130, [])


def test_ctrl_c_is_not_lost_in_an_encoder():
    class Interrupting(io.BytesIO):
        def write(self, data):
            signal.raise_signal(signal.SIGINT)
            return super().write(data)

    with pytest.raises(KeyboardInterrupt), encoder(Interrupting(), Path("a.wav"), Form(RATE, 1, "s16")) as write:
        write(np.zeros((1, 10 * RATE)))


@on_linux
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGKILL", -9)])
def test_a_process_that_is_stopped_leaves_the_old_files_as_they_were(in_process, name, status):
    line = f"separate {FOLDER}".split()
    in_process(*line)
    old = {file: Path(file).read_bytes() for file in outputs()}
    call = [sys.executable, interruptions.__file__, name, "2", *line, "--max-pause", "0.3"]
    stopped = subprocess.run(call, capture_output=True)
    assert (stopped.returncode, stopped.stderr.strip()) == (status, b"")
    assert {file: Path(file).read_bytes() for file in outputs()} == old != {}
    assert in_process(*line, "--max-pause", "0.3") == (0, [])
    assert outputs() == [*old, "out/talk/times.csv"]


@each_command
def test_a_damaged_track_is_refused_or_salvaged(in_process, line):
    os.truncate("in/talk/ana.wav", os.path.getsize("in/talk/ana.wav") * 9 // 10)
    status, (complaint,) = in_process(*line.split())
    assert (status, outputs(), "ana.wav: the file is damaged" in complaint) == (1, [], True)
    status, (complaint,) = in_process(*line.split(), "--salvage")
    assert (status, "ana.wav: salvaged" in complaint) == (0, True)


def test_no_shot_shows_what_a_damaged_camera_has_lost(two_tracks):
    ana, ben = (film(Path(f"{Path(file).stem}.mkv"), soundfile.read(file)[0]) for file in two_tracks)
    os.truncate(ana, ana.stat().st_size // 2)
    options = {"labels": Activity([(0, 3, "ana")]), "align": False, "min_shot": 1, "salvage": True}
    shots = read_back(talkspurt.timeline([ana, ben], "out.otio", cameras={"ana": ana}, wide=ben, **options))[0][-1]
    assert [(clip.file.name, clip.end) for clip in shots] == [
        ("ana.mkv", pytest.approx(1.4, abs=0.2)),
        ("ben.mkv", pytest.approx(3, abs=0.1)),
    ]


def test_a_full_disk_does_not_make_two_microphones_one_mix(two_tracks, monkeypatch):
    monkeypatch.setattr("talkspurt.recording.analysis._IN_MEMORY", 10)
    tracks = np.stack([soundfile.read(file)[0] for file in two_tracks])
    with pytest.raises(TalkspurtError, match="temporary files"), full_disk(60):
        talkspurt.transcribe(tracks, sample_rate=RATE)


def test_tune_salvages_too(in_process):
    shutil.copy(material.AUDIO / "lj.rttm", "in/lj.rttm")
    os.truncate(path := material.save("in/lj.wav", material.voice("lj")[0]), os.path.getsize(path) * 95 // 100)
    assert "--salvage reads" in in_process("tune", "in/lj.wav")[1][0]
    assert in_process("tune", "in/lj.wav", "--salvage")[0] == 0


def test_a_transcript_needs_a_format_with_text(in_process):
    for line in (f"transcribe {BOTH} -o out.rttm", f"transcribe {FOLDER} --format kaldi"):
        status, (complaint,) = in_process(*line.split())
        assert (status, "holds no text" in complaint, outputs()) == (1, True, [])


def test_a_folder_of_results_is_transcribed_and_never_replaced(two_tracks):
    os.mkdir("results")
    result = talkspurt.report(two_tracks, "out.html", labels="labels/talk.csv", align=False, sound=False)
    result.write("results/talk.json")
    assert talkspurt.transcribe_files("results", "out").written == [Path("out/talk.json")]
    with pytest.raises(TalkspurtError, match=r"talk\.json: is an input"):
        talkspurt.transcribe_files("in", "results", labels="results", overwrite=True)


def test_a_folder_run_reads_its_labels_once(two_tracks, caplog):
    os.remove("labels/talk.csv")
    Activity([(0.2, 1.2, "ana"), (2, 2.8, "Ana")]).write("labels/talk.TextGrid")
    os.mkdir("out")
    with caplog.at_level(logging.INFO):
        talkspurt.gate_files("in", "out", labels="labels", align=False)
    assert caplog.text.count("read the tiers") == caplog.text.count("'ana', 'Ana' are read as different speakers") == 1
