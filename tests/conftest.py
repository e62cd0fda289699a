"""Audio for the tests. All voices are synthetic; see audio/README.md."""

import logging
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from talkspurt import Activity, cli
from tests import material
from tests.material import RATE
from tests.recogniser import StandIn


@pytest.fixture(scope="session", autouse=True)
def ctrl_c():
    """A shell's background job ignores Ctrl-C, and the commands that the tests interrupt would inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def speech():
    """Twelve seconds of one voice over faint noise, at 16 kHz."""
    return material.with_noise(material.voice("lj")[0][: 12 * material.RATE], 35)


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """A tiny data folder, laid out like the one that training reads."""
    return material.write_data_folder(tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="session")
def shared():
    """The real data folder, for the tests that run only where it lies beside the checkout."""
    folder = Path(__file__).parent.parent.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("no ../shared/data")
    return folder


@pytest.fixture
def command(tmp_path):
    """Runs `talkspurt` in a process of its own, in an empty folder."""

    def run(*arguments, **options):
        call = [sys.executable, "-m", "talkspurt", *map(str, arguments)]
        return subprocess.run(call, capture_output=True, encoding="utf-8", cwd=tmp_path, check=False, **options)

    return run


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty folder, as the current one."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def whisper(monkeypatch):
    """The stand-in that `transcribe` then uses."""
    stand_in = StandIn()
    monkeypatch.setattr("talkspurt.jobs.transcribe.checked_name", str)
    monkeypatch.setattr("talkspurt.jobs.transcribe.load_whisper", lambda *_: stand_in)
    return stand_in


@pytest.fixture
def two_tracks(here, speech):
    """Three seconds on two microphones, in `in/talk`, with their labels in `labels`."""
    first, second = speech[2 * RATE : 5 * RATE], speech[7 * RATE : 10 * RATE]
    material.save("in/talk/ana.wav", first + second / 9)
    material.save("in/talk/ben.wav", second + first / 9)
    os.mkdir("labels")
    Activity([(0.2, 1.2, "ana"), (2, 2.8, "ben")]).write("labels/talk.csv")
    return ["in/talk/ana.wav", "in/talk/ben.wav"]


@pytest.fixture
def in_process(monkeypatch, capsys):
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
