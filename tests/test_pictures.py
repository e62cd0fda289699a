"""Statistics, plots, colours, and the notebook's timeline."""

from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib import image

import talkspurt
from talkspurt import Activity, Segment, Statistics, TalkspurtError
from talkspurt.labels.scoring import error_spans, matched_speakers
from talkspurt.views.style import MAX_LANES, colours
from tests import material
from tests.material import RATE
from tests.pages import NASTY


def activity(*segments):
    return Activity([Segment(*each) for each in segments], tuple(dict.fromkeys(each[2] for each in segments)), 12)


def test_statistics():
    talk = activity((0, 2, "a"), (1, 1.5, "b"), (3, 4, "a"), (4.5, 6, "b"), (5.75, 8, "a"), (9, 10, "b"))
    assert Activity(talk.segments, "abc").statistics() == {
        "a": Statistics(5.25, 2, 2, 0.75, (-0.25,)),
        "b": Statistics(3, 2, 2, 0.75, (0.5, 1)),
        "c": Statistics(0, 0, 0, 0, ()),
    }
    assert talk.statistics()["b"].median_gap == 0.75
    assert activity().statistics() == {}


def test_error_spans():
    truth, found = activity((0, 4, "a"), (4, 8, "b")), activity((1, 5, "x"), (5, 9, "y"))
    assert {kind: spans.tolist() for kind, spans in error_spans(truth.result.labels, found.result.labels).items()} == {
        "missed": [[0, 1]],
        "false alarm": [[8, 9]],
        "confused": [[4, 5]],
    }


def test_speakers_who_never_speak_at_once_are_not_matched():
    truth = Activity([(0, 4, "a"), (4, 8, "b"), (10, 11, "c")], ["silent"])
    found = activity((4, 9, "y"), (1, 5, "x"), (11, 12, "z"))
    assert matched_speakers(truth.result.labels, found.result.labels) == {"a": "x", "b": "y"}


@pytest.mark.parametrize(("count", "apart"), [(12, 50), (MAX_LANES, 15)])
def test_every_speaker_has_a_colour_of_their_own(count, apart):
    shown = colours(Activity([], map(str, range(count))).result.labels).values()
    points = np.array([list(bytes.fromhex(colour[1:])) for colour in shown])
    assert np.linalg.norm(points[:, None] - points, axis=2)[np.triu_indices(count, 1)].min() > apart


def test_plots(command, speech, tmp_path):
    assert command("detect", material.AUDIO / "lj.opus", "--plot", "a.PNG").returncode == 0
    assert image.imread(tmp_path / "a.PNG").std() > 0.1
    found = talkspurt.detect(speech, sample_rate=RATE)
    assert (len(found.plot().axes), len(found.plot(audio=speech, sample_rate=RATE).axes)) == (2, 3)
    lanes = Activity([(1, 2, NASTY), (2, 3, "李")], name=NASTY).plot(tmp_path / "b.svg").axes[0]
    assert [label.get_text() for label in lanes.get_yticklabels()] == [NASTY[:28], "李"]
    assert len(activity().plot().axes) == 1
    with pytest.raises(TalkspurtError, match="no picture format"):
        found.plot(tmp_path / "c.wav")


def test_a_notebook_shows_lanes():
    table = ElementTree.fromstring(activity((3, 6, NASTY), (6, 9, "b"))._repr_html_())
    assert table.find("tr/td").text == NASTY
    assert table.find(".//path").get("d").startswith("M500.0 0h500.0")
