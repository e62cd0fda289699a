"""`python -m benchmarks.compare` on a stranger's folder, with stand-ins for the rivals."""

import sys

import numpy as np
import pytest

import talkspurt
from benchmarks import adapters, compare
from benchmarks.rivals import grid_frames, mask
from talkspurt import Activity
from tests import material
from tests.material import RATE


@pytest.fixture
def run(here, capsys):
    """Runs the command on `calls/`, and returns each table row by its first cell, and the messages."""

    def run(*arguments):
        compare.main(["calls", *arguments])
        said = capsys.readouterr()
        rows = [line.strip("| ").split(" | ") for line in said.out.splitlines() if line.startswith("| ")]
        return {row[0]: row[1:] for row in rows}, said.err

    return run


@pytest.fixture
def labels(here, speech):
    """Those of `calls/talk.wav`, not yet written."""
    material.save("calls/talk.wav", speech)
    return Activity([each for each in material.voice("lj")[1].segments if each.start < 12])


@pytest.mark.parametrize("name", ["talk.rttm", "talk.TextGrid", "talk.txt"])
def test_each_detector_is_scored_against_the_labels(run, labels, speech, monkeypatch, name):
    labels.write(f"calls/{name}")
    truth = mask(labels.segments, grid_frames(speech)).astype(float)
    monkeypatch.setitem(adapters.RIVALS, "ten", lambda audio: truth)
    monkeypatch.setitem(adapters.RIVALS, "earshot", lambda audio: truth / 4)  # ranks well, but marks nothing
    rows, _ = run("--rivals", "ten", "earshot")
    assert rows["TEN"][:4] == ["0.0"] * 4
    assert rows["earshot"][:4] == ["0.0", f"{100 * truth.mean():.1f}", "100.0", "0.0"]
    errors = talkspurt.score(labels, talkspurt.detect("calls/talk.wav"), uem=[(0, 12)])
    assert float(rows["talkspurt"][1]) == pytest.approx(100 * (errors.missed + errors.false_alarm) / 12, abs=0.5)


def test_what_cannot_be_compared_is_named_and_the_rest_goes_on(run, labels, speech, here, monkeypatch):
    (here / "labels").mkdir()
    labels.write("labels/talk.csv")
    material.save("calls/unlabelled.wav", speech)
    material.save("calls/click.wav", speech[:50])
    Activity([]).write("labels/click.csv")
    monkeypatch.setitem(sys.modules, "ten_vad", None)
    rows, messages = run("--labels", "labels", "--rivals", "ten")
    assert list(rows) == ["Detector", "talkspurt"]
    assert 'TEN: it is not installed; pip install -e ".[benchmarks]"' in messages
    assert "unlabelled.wav: it has no label file" in messages
    assert "click.wav: it lasts less than" in messages


def test_speakers_on_one_file_and_on_a_folder_of_recorders(run, monkeypatch):
    tracks, truth = material.room("lapels", 2, 2, 20)
    material.save("calls/stereo.wav", tracks)
    material.save("calls/apart/ana.wav", tracks[0])
    material.save("calls/apart/ben.wav", np.r_[tracks[1, : 2 * RATE] / 100, tracks[1]])  # started 2 s earlier
    for name in ("stereo", "apart"):
        truth.write(f"calls/{name}.rttm")
    monkeypatch.setitem(adapters.RIVALS, "silero", material.by_level)
    monkeypatch.delitem(adapters.RIVALS, "silero_segments")
    rows, _ = run("--rivals", "silero")
    own = talkspurt.score(truth, talkspurt.detect_speakers("calls/stereo.wav")).der
    assert rows["stereo"][:3] == ["2", "2", f"{100 * own:.1f}"]
    assert float(rows["apart"][3]) == pytest.approx(float(rows["stereo"][3]), abs=2)  # the rival gets aligned tracks
    assert float(rows["All"][-1]) < 50


def test_a_folder_without_labels_is_refused(run, labels):
    labels.write("calls/other.rttm")
    with pytest.raises(SystemExit, match="calls: holds no recording with labels"):
        run()


def test_labels_of_another_recording_are_refused(run, labels):
    Activity([(100, 101, "speech")]).write("calls/talk.rttm")
    with pytest.raises(SystemExit, match=r"talk.wav: ends at 12.0 s, but a label starts at 100"):
        run()
