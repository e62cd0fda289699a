"""The commands, as a user runs them."""

import inspect
import io
import json
import os
import re
import shutil
import subprocess
import sys

import pytest
import soundfile

import talkspurt
from talkspurt import cli
from talkspurt.cli import terminal
from talkspurt.results.formats import FORMATS
from talkspurt.speakers.methods import NETWORK_RULES
from talkspurt.speech.methods import LIVE_DEFAULTS
from talkspurt.support import progress
from tests import material

VOICE = material.AUDIO / "lj.opus"
MANY = "jobs scheduler overwrite"


@pytest.mark.parametrize(
    ("command", "function", "only_command", "only_library"),
    [
        (cli.detect.detect, "detect", "output format plot jobs scheduler overwrite", "sample_rate"),
        (cli.speakers.speakers, "detect_speakers", f"output format plot multitrack statistics {MANY}", "sample_rate"),
        (cli.listen.listen, "Stream", "sample_rate channels names microphone device", "sample_rate"),
        (cli.editing.split, "split", "jobs scheduler", "sample_rate"),
        (cli.tracks.gate, "gate", "multitrack jobs scheduler", "sample_rate"),
        (cli.tracks.separate, "separate", "multitrack jobs scheduler", "sample_rate"),
        (cli.timeline.timeline, "timeline", f"multitrack {MANY}", "sample_rate"),
        (cli.transcribe.transcribe, "transcribe", f"output format each {MANY}", "sample_rate"),
        (cli.editing.redact, "redact", f"removed format suffix {MANY}", "sample_rate"),
        (cli.report.report, "report", f"statistics each {MANY}", "sample_rate"),
        (cli.train.train, "train", "output", ""),
        (cli.tune.tune, "tune", "", ""),
    ],
)
def test_commands_have_the_options_of_the_library(command, function, only_command, only_library):
    ours, theirs = (
        {name: each.default for name, each in inspect.signature(call).parameters.items() if name not in own.split()}
        for call, own in ((command, only_command), (getattr(talkspurt, function), only_library))
    )
    assert ours == theirs


def test_help_loads_nothing_heavy(command):
    run = command("detect", "--help", env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"})
    assert "--noise" in run.stdout
    assert not {"numpy", "rich.console", "av"} & {line.split()[-1] for line in run.stderr.splitlines()}


@pytest.mark.parametrize(
    ("name", "rules"), [("detect", talkspurt.SegmentRules()), ("speakers", NETWORK_RULES), ("listen", LIVE_DEFAULTS)]
)
def test_help_shows_the_commands_own_defaults(command, name, rules):
    shown = re.search(r"(?s)--min-silence.*?default:\s+([\d.]+)", command(name, "--help").stdout)
    assert float(shown[1]) == rules.min_silence


@pytest.mark.parametrize("arguments", [[], ["--format", "json"]])
def test_a_closed_pipe_and_a_full_disk(arguments):
    reader, closed = os.pipe()
    os.close(reader)
    call = [sys.executable, "-m", "talkspurt", "detect", VOICE, *arguments]
    assert subprocess.run(call, stdout=closed, stderr=subprocess.PIPE).stderr == b""
    if os.path.exists("/dev/full"):
        with open("/dev/full", "w") as full:
            run = subprocess.run(call, stdout=full, stderr=subprocess.PIPE)
        assert (run.returncode, run.stderr) == (1, b"talkspurt: standard output: No space left on device\n")


@pytest.mark.parametrize(
    "arguments", [["detect", "-o", "a.csv"], ["detect", "-o", "."], ["split", "-o", "."], ["redact", "-o", "a.wav"]]
)
def test_a_read_only_folder(tmp_path, arguments):
    as_anyone = ["setpriv", "--bounding-set", "-dac_override"] * (os.geteuid() == 0)
    if as_anyone and subprocess.run(" ".join([*as_anyone, "true"]), shell=True).returncode:
        pytest.skip("root can write anywhere")
    tmp_path.chmod(0o555)
    run = subprocess.run(
        [*as_anyone, sys.executable, "-m", "talkspurt", *arguments, VOICE], cwd=tmp_path, capture_output=True
    )
    assert (run.returncode, run.stderr.count(b"\n"), b"cannot be written" in run.stderr) == (1, 1, True)


def test_a_table(command):
    run = command("detect", VOICE)
    assert (run.returncode, run.stderr) == (0, "")
    assert run.stdout.split()[:4] == ["start", "end", "seconds", "speaker"]
    assert f"in {len(talkspurt.detect(VOICE).segments)} segments" in run.stdout


def test_no_telemetry_is_stored(command, tmp_path):
    assert command("detect", VOICE, env={"HOME": str(tmp_path)}).returncode == 0
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize("format", [name for name in FORMATS if name != "text"])  # without lines, .txt is Audacity's
def test_a_format_alone_or_in_a_file(command, tmp_path, format):
    name = "out" + FORMATS[format].suffix.upper()
    assert command("detect", VOICE, "-o", name, "--pad", 0.1).stdout == ""
    assert command("detect", VOICE, "--format", format, "--pad", 0.1).stdout == (tmp_path / name).read_text()
    material.assert_same_segments(talkspurt.read(tmp_path / name), talkspurt.detect(VOICE, pad=0.1), within=1e-3)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["detect", "absent\n\x1b.wav"], r"absent\n\x1b.wav: cannot be read"),
        (["detect", VOICE, "-o", "out.wav"], "names no label format"),
        (["detect", VOICE, "-o", "absent/out.csv"], "folder does not exist"),
        (["detect", VOICE, "--format", "pdf"], "no format 'pdf'"),
        (["detect", "a.wav", "-o", "./a.wav", "--format", "csv"], "will not be overwritten"),
        (["detect", "."], "name a folder for the results"),
        (["speakers", VOICE], "single track"),
        (["score", "absent.rttm", "b.rttm"], "absent.rttm: cannot be read"),
    ],
)
def test_a_fault_is_one_line(command, arguments, cause):
    run = command(*arguments)
    assert (run.returncode, run.stdout, run.stderr.count("\n")) == (1, "", 1)
    assert cause in run.stderr


def test_a_warning_cannot_command_the_terminal(command, tmp_path):
    shutil.copy(VOICE, tmp_path / "a\x1b[2J.opus")
    soundfile.write(tmp_path / "dead.wav", [0.0] * 1000, material.RATE)
    run = command("speakers", "a\x1b[2J.opus", "dead.wav")
    assert run.stderr.startswith(r"talkspurt: a\x1b[2J is the single track")
    assert "\x1b" not in run.stdout + run.stderr


def test_a_folder_is_detected_and_scored(command, tmp_path):
    shutil.copytree(material.AUDIO, tmp_path / "in", ignore=shutil.ignore_patterns("*.amr"))
    (tmp_path / "in" / "broken.wav").write_text("?")
    run = command("detect", "in", "-o", "out")
    assert (run.returncode, "broken.wav" in run.stderr) == (1, True)
    assert sorted(path.name for path in tmp_path.glob("out/[!.]*")) == ["cori.json", "john.json", "lj.json"]

    scores = json.loads(command("score", "in", "out", "--format", "json").stdout)
    assert list(scores["recordings"]) == ["cori", "john", "lj"]
    assert 0 < scores["total"]["detection_error"] < 0.07
    (tmp_path / "out" / "lj.json").unlink()
    assert "has nothing for the recordings lj" in command("score", "in", "out").stderr


def test_score_with_collar_and_uem(command, tmp_path):
    line = "SPEAKER {} 1 {} {} <NA> <NA> a <NA> <NA>\n".format
    (tmp_path / "true.rttm").write_text(line("x", 1, 4) + line("y", 0, 2))
    (tmp_path / "found.rttm").write_text(line("y", 0, 2) + line("x", 2, 7))
    (tmp_path / "all.uem").write_text("x 1 0 8\ny 1 0 2\n")
    rows = command("score", "true.rttm", "found.rttm", "--collar", 1, "--uem", "all.uem").stdout.splitlines()
    assert rows[1].split() == ["x", "3.00", "16.67%", "83.33%", "100.00%", "33.33%", "100.00%"]
    assert rows[3].split()[:3] == ["total", "4.00", "12.50%"]


def test_speakers(command, tmp_path):
    tracks, _ = material.room("headsets", 2, 2)
    soundfile.write(tmp_path / "ana.wav", tracks[0], material.RATE)
    soundfile.write(tmp_path / "ben.wav", tracks[1, 8000:], material.RATE)
    assert "ben  starts at +0." in command("speakers", "ana.wav", "ben.wav").stdout
    result = json.loads(command("speakers", "ana.wav", "ben.wav", "--names", "Ana B, Ben", "--format", "json").stdout)
    assert result["speakers"] == ["Ana B", "Ben"]
    assert result["tracks"][1]["offset"] == pytest.approx(0.5, abs=0.015)


@pytest.mark.parametrize("encoding", ["utf-8", "ascii"])
def test_demo(command, encoding):
    run = command("demo", env={**os.environ, "PYTHONIOENCODING": encoding})
    assert (run.returncode, run.stderr) == (0, "")
    for name in ("speech", "LJ", "John", "Cori"):
        (row,) = [line for line in run.stdout.splitlines() if line.strip().startswith(f"{name} |")]
        assert ("█" if encoding == "utf-8" else "#") in row
    assert "3 talkers" in run.stdout
    before, after = map(int, re.search(r"were (\d+) dB .* now (\d+) dB", run.stdout).groups())
    assert after > before + 6


@pytest.mark.parametrize("on_terminal", [True, False])
def test_progress_shows_only_on_a_terminal(monkeypatch, on_terminal):
    screen = io.StringIO()
    screen.isatty = lambda: on_terminal
    monkeypatch.setattr("sys.stderr", screen)
    monkeypatch.setattr(terminal, "_PATIENCE", 0)
    monkeypatch.setenv("TERM", "xterm")
    with terminal.progress_bar():
        progress.report("Reading [b]a.wav", 1, 4)
    assert ("Reading [b]a.wav" in screen.getvalue() and "25%" in screen.getvalue()) == on_terminal
