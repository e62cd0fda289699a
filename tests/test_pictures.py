"""Statistics, plots, the notebook's timeline, and the report in a real browser."""

import json
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
import soundfile
from matplotlib import image

import talkspurt
from talkspurt import Activity, Segment, Statistics, TalkspurtError
from talkspurt.labels.scoring import error_spans
from tests import material
from tests.material import RATE

NASTY = '</script><img src=x onerror="window.hacked=1"> $\\frac$ &'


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


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (program := shutil.which("chromium")):
        pytest.skip("no chromium")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=["--disable-background-networking"])


@pytest.fixture
def show(browser):
    """Opens a report offline. It may raise no error and ask for nothing."""
    page, faults = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on(
        "request", lambda request: request.url.startswith(("file:", "blob:", "data:")) or faults.append(request.url)
    )

    def opened(path):
        page.goto(path.as_uri())
        page.wait_for_function("() => document.getElementById('time').value")
        return page

    yield opened
    page.close()
    assert faults == []


def test_the_report_plays_zooms_and_marks_errors(command, show, tmp_path):
    tracks, truth = material.room("lapels", 2, 2)
    soundfile.write(tmp_path / "<b>.wav", tracks.T, RATE)
    Activity(truth.segments[1:]).write(tmp_path / "true.rttm")
    options = ["--names", f"Ana,{NASTY}", "--reference", "true.rttm", "--statistics", "figures.json"]
    assert command("report", "<b>.wav", "-o", "page.html", *options).returncode == 0
    page, figures = show(tmp_path / "page.html"), json.loads((tmp_path / "figures.json").read_text())
    assert (page.inner_text("h1"), page.evaluate("window.hacked")) == ("<b>", None)
    assert page.locator("#speakers td:first-child").all_text_contents() == ["Ana", NASTY]
    assert page.locator("#speakers td:nth-child(4)").all_inner_texts() == [str(each["turns"]) for each in figures]
    assert float(page.inner_text("#legend").split("false alarm ")[1].split()[0]) > 1.5

    page.wait_for_function("() => audio.duration > 44.9")
    box = page.locator("#lanes").bounding_box()
    page.mouse.click(box["x"] + box["width"] / 3, box["y"] + 40)
    page.wait_for_function("() => !audio.paused && audio.currentTime > 15.2 && audio.currentTime < 20")
    page.keyboard.press("Space")
    assert page.evaluate("audio.paused")
    page.mouse.wheel(0, -600)
    page.wait_for_function("() => view.length < 15")
    assert page.evaluate("view.start + view.length / 3") == pytest.approx(15, abs=0.2)
    page.click("#next-error")
    page.wait_for_function("() => !audio.paused && view.start === 0")
    page.click("#zoom-all")
    assert page.evaluate("view.length") == 45


def test_a_report_of_two_hours_zooms_to_single_segments(show, tmp_path):
    turns = [(start, start + 1.5, "abc"[start % 3]) for start in range(0, 7200, 2)]
    audio = np.broadcast_to(np.int16(0), 7200 * RATE)
    talkspurt.report(audio, tmp_path / "long.html", sample_rate=RATE, labels=activity(*turns), sound=False)
    assert (tmp_path / "long.html").stat().st_size < 1e6
    page = show(tmp_path / "long.html")
    assert "2:00:00" in page.inner_text("#figures")
    assert page.is_disabled("#play")
    colour_at = """(time) => {
        show(7000, 10); drawLanes();
        const canvas = byId("lanes"), lane = lanes.find((each) => each.name === "a");
        return [...canvas.getContext("2d").getImageData((time - 7000) * canvas.width / 10, lane.top + 18, 1, 1).data];
    }"""
    assert page.evaluate(colour_at, 7003) == [0, 0x72, 0xB2, 255] != page.evaluate(colour_at, 7005)
