"""The report as someone uses it, in Chromium. The playhead stands still; test_report_playing.py lets it run."""

import json
import re

import numpy as np
import pytest
from pytest import approx

import talkspurt
from talkspurt import Activity
from talkspurt.labels.segments import Line
from tests import browsers, material
from tests.browsers import click, drawn, load, point, stop_the_clock, until
from tests.material import RATE
from tests.pages import NASTY

LONG = "Dr. Alexandra Featherstonehaugh"
LINES = [
    Line(2, 6, LONG, "Shall we meet at the café?"),
    Line(7, 10, LONG, "It opens (they say) at ten."),
    Line(8, 8.5, NASTY, NASTY),
    Line(9.998, 20, NASTY, "The CAFE is shut."),
    Line(40, 50, LONG, "Then we walk."),
]
TRUTH = [(2, 6, "A"), (7, 10, "A"), (8, 8.5, "B"), (9.998, 20.05, "B"), (30, 31, "A"), (40, 45, "A"), (45, 50, "B")]
TRUTH += [(46, 48, "C")]  # missed, while B is confused
VIEW = "[view.start, view.length]"


@pytest.fixture(scope="module")
def browser():
    with browsers.chromium(has_touch=True) as page:
        yield page


@pytest.fixture
def show(browser):
    """Opens a report. It may raise no error and ask for nothing."""
    yield lambda path: stop_the_clock(load(browser, path))
    assert browser.faults == []


@pytest.fixture(scope="module")
def talk(tmp_path_factory):
    labels, path = Activity(line[:3] for line in LINES), tmp_path_factory.mktemp("talk") / "talk.html"
    labels.lines.extend(LINES)
    talkspurt.report(np.zeros(60 * RATE, np.int16), path, sample_rate=RATE, labels=labels, reference=Activity(TRUTH))
    return path


@pytest.fixture
def page(show, talk):
    return show(talk)


def after(page, keys, expression="playhead()"):
    for key in keys.split():
        page.keyboard.press(key)
    return drawn(page, expression)


def test_the_command_makes_a_page_in_which_text_stays_text(command, show, tmp_path):
    tracks, truth = material.room("lapels", 2, 2)
    material.save(tmp_path / "<b>.wav", tracks)
    Activity(truth.segments[1:]).write(tmp_path / "true.rttm")
    options = ["--names", f"Ana,{NASTY}", "--reference", "true.rttm", "--reference-tiers", "ch1,ch2"]
    assert command("report", "<b>.wav", "-o", "page.html", "--statistics", "figures.json", *options).returncode == 0
    page, figures = show(tmp_path / "page.html"), json.loads((tmp_path / "figures.json").read_text())
    assert (page.inner_text("h1"), page.evaluate("window.hacked")) == ("<b>", None)
    assert page.locator("#speakers td:first-child").all_text_contents() == ["Ana", NASTY]
    assert page.locator("#speakers td:nth-child(4)").all_inner_texts() == [str(each["turns"]) for each in figures]
    assert float(page.inner_text("#legend").split("false alarm ")[1].split()[0]) > 1.5
    assert page.is_hidden("#transcript")


def test_the_transcript_plays_and_is_searched(page):
    assert page.locator(".line p").all_text_contents() == [line.text for line in LINES]
    assert page.locator("#transcript").bounding_box()["x"] > point(page, "byId('lanes')", 1)[0]
    click(page, "lines[2].node")
    until(page, "!audio.paused")
    assert after(page, "Space", "audio.paused")
    page.evaluate("seek(8.2)")
    assert drawn(page, "lines.map(({ node }) => !!node.ariaCurrent)") == [False, True, True, False, False]
    assert after(page, "ArrowDown") == approx(9.998)

    until(page, "search.near.size")
    for typed, marked in (("cafe", ["café", "CAFE"]), ("(they  s", ["(they s"]), ("<img", ["<img"]), (".*", [])):
        page.fill("#search", typed)
        assert page.locator("mark").all_text_contents() == marked
    assert page.inner_text("#count") == "not found"
    page.fill("#search", "CAFÉ")
    assert [after(page, "Enter") for _ in range(3)] == approx([9.998, 2, 9.998])
    assert after(page, "Space n", "[byId('search').value, audio.paused, window.hacked]") == ["CAFÉ n", True, None]


def test_the_keyboard_moves_the_playhead(page):
    assert [after(page, key) for key in "nnnnp"] == approx([2, 9.998, 40, 40, 9.998])  # turns, without the "mm-hm"
    assert [after(page, key) for key in ",,."] == approx([8, 7, 8])
    assert [after(page, key) for key in ("ArrowRight", "ArrowLeft", "End", "Home")] == approx([11, 8, 60, 0])
    assert after(page, "t 0 : 4 2 Enter") == approx(42)
    assert after(page, "t x Enter", "byId('time').value") == "0:42.0"
    page.focus("#zoom-in")  # as by Tab
    assert after(page, "Space", "[view.length, audio.paused]") == [30, True]


def test_a_segments_times_are_shown(page):
    page.mouse.move(*point(page, "lanes[1].strip", 44 / 60))
    assert page.inner_text("#tip") == f"{LONG}  0:40.00 – 0:50.00  (10.00 s)"  # noqa: RUF001
    page.mouse.move(*point(page, "lanes[1].strip", 25 / 60))
    assert page.is_hidden("#tip")
    assert re.match(rf"{LONG}  0:02.00 . 0:06.00  \(4.00 s\)", after(page, "n", "byId('details').textContent"))


def test_the_view_keeps_the_playhead_and_the_pointer(page):
    page.evaluate("seek(45)")
    assert after(page, "+ + +", VIEW) == approx([45 - 0.75 * 7.5, 7.5])
    assert after(page, "p p", "[playhead(), inView(playhead())]") == [approx(9.998), True]
    assert after(page, "Shift+ArrowRight", "byId('away').textContent") == "← 0:10"
    assert after(page, "Space", "!audio.paused && inView(playhead())")
    until(page, "!audio.seeking")
    page.evaluate("view.start = playhead() - 8")  # as if the playhead had run out of it
    assert drawn(page, "shareOfView(playhead())") == approx(0.1)

    page.evaluate("show(0, 60), seek(2)")
    page.mouse.move(*point(page, "lanes[0].strip", 0.9))
    page.keyboard.down("Control")
    for length in (41, 27, 19, 13):
        page.mouse.wheel(0, -100)
        until(page, f"view.length < {length}")  # or two turns of the wheel may come as one
    page.keyboard.up("Control")
    until(page, "performance.now() > view.heldUntil")
    assert drawn(page, "[view.start + 0.9 * view.length, audio.paused]") == [approx(54, abs=0.1), False]
    page.click("#away")
    assert page.evaluate("inView(playhead())")


def test_the_wheel_scrolls_the_page(page):
    page.click("#hint")  # which makes it longer than the window
    page.mouse.move(*point(page, "lanes[0].strip"))
    browsers.awaited(lambda: page.mouse.wheel(0, 100) or drawn(page, "scrollY > 0"), "the page to scroll")
    assert page.evaluate(VIEW) == [0, 60]


def test_every_error_is_marked_and_can_be_stepped_to(page):
    assert "DER" in page.inner_text("#figures")
    assert page.locator(".truth").all_inner_texts() == [f"true A → {LONG}", f"true B → {NASTY}", "true C, unmatched"]
    painted = """lanes.slice(-3).map(({ top }) =>
        byId("lanes").getContext("2d").getImageData(byId("lanes").width * 47 / 60, top + 9, 1, 1).data[3])"""
    assert page.evaluate(painted) == [255, 0, 255]  # missed, false alarm, confused

    stepped = "(stepError({}), audio.pause(), currentError().start)"
    assert [page.evaluate(stepped.format(way)) for way in (1, 1, 1, 1, 1, -1)] == [20, 30, 45, 46, 20, 46]
    page.evaluate("seek(25)")
    page.click("#next-error")
    assert page.evaluate("[chosenError, audio.paused, view.start]") == [{"index": 1, "from": 29}, False, 24]


def test_a_phone_gets_the_whole_width_and_pinches(page):
    page.set_viewport_size({"width": 390, "height": 800})
    try:
        until(page, "innerWidth === 390")
        width = drawn(page, "byId('lanes').clientWidth")
        assert width > 340
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        (x, y), screen = point(page, "lanes[0].strip"), page.context.new_cdp_session(page)
        for kind, apart in (("touchStart", 30), ("touchMove", 60), ("touchMove", 120), ("touchEnd", 0)):
            fingers = [{"x": x + side * apart, "y": y, "id": side + 1} for side in (-1, 1) if apart]
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
        until(page, "view.length < 16 && view.heldUntil < Infinity")
        assert page.evaluate(VIEW) == approx([22.5, 15], abs=0.1)
        assert page.evaluate("audio.paused")
    finally:
        page.set_viewport_size(browsers.SIZE)


def luminance(colour):
    """As WCAG defines it."""
    levels = np.array(re.findall(r"\d+", colour)[:3], float) / 255
    return np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4) @ [0.2126, 0.7152, 0.0722]


def test_all_can_be_read(page):
    cut = "[...document.querySelectorAll('.name, td')].filter((node) => node.scrollWidth > node.clientWidth).length"
    assert page.evaluate(cut) == 0
    assert page.locator("#speakers td:nth-child(7)").all_inner_texts() == ["20.00 s", "0.00 s"]  # not -0.00
    style = "(selector) => getComputedStyle(document.querySelector(selector))"
    page.evaluate("seek(3)")
    until(page, "lines[0].node.ariaCurrent")
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        until(page, f"matchMedia('(prefers-color-scheme: {scheme})').matches")
        for text, ground in (("#play", "#play"), ("#hint", ".card"), ("a", ".card"), ("time", "[aria-current]")):
            pair = page.evaluate(f"[({style})('{text}').color, ({style})('{ground}').backgroundColor]")
            darker, lighter = sorted(map(luminance, pair))
            assert (lighter + 0.05) / (darker + 0.05) > 4.5


def test_silence_is_said_and_a_page_without_sound_has_a_playhead(show, tmp_path):
    options = {"sample_rate": RATE, "reference": Activity([(1, 2, "a")]), "sound": False}
    talkspurt.report(np.zeros(20 * RATE), tmp_path / "a.html", **options)
    page = show(tmp_path / "a.html")
    assert (page.is_visible("#silence"), page.is_visible("table"), page.is_enabled("#play")) == (True, False, False)
    assert "Detection error\n100.0%" in page.inner_text("#figures")
    assert after(page, "Space ArrowRight", "byId('time').value") == "0:01.0"
