"""Playing and seeking in Chromium and Firefox, on a short page and on one of two hours."""

import av
import numpy as np
import pytest

import talkspurt
from tests import browsers, material, pages
from tests.browsers import awaited, click, drawn, load, stop_the_clock, until

STEP = 0.02  # seconds
# Plays on from the playhead for so many seconds, and gives the bytes of a recording of what the player put out.
RECORD = """(async (seconds) => {
  const recorder = new MediaRecorder(audio.captureStream?.() ?? audio.mozCaptureStream()), end = playhead() + seconds;
  const recorded = new Promise((resolve) => (recorder.ondataavailable = resolve));
  recorder.start();
  play();
  while (playhead() < end && !audio.ended) await new Promise((resolve) => setTimeout(resolve, 50));
  recorder.stop();
  audio.pause();
  return [...new Uint8Array(await (await recorded).data.arrayBuffer())];
})"""


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request, tmp_path_factory):
    with (
        browsers.chromium() if request.param == "chromium" else browsers.firefox(tmp_path_factory.mktemp("ff")) as page
    ):
        yield page


@pytest.fixture
def page(browser):
    yield browser
    assert browser.faults == []


@pytest.fixture(scope="module")
def long_page(tmp_path_factory):
    return pages.write_long_page(tmp_path_factory.mktemp("long") / "long.html")


def test_a_short_page_plays_and_seeks(page, tmp_path):
    labels = material.voice("lj")[1]
    talkspurt.report(material.AUDIO / "lj.opus", tmp_path / "a.html", labels=labels)
    load(page, tmp_path / "a.html")
    duration, (start, end, _) = page.evaluate("data.duration"), labels.segments[4]
    assert page.evaluate("audio.duration") == pytest.approx(duration, abs=0.1)

    click(page, "lanes[1].strip", (start + end) / 2 / duration)
    until(page, f"audio.played.length && audio.played.end(0) > {start + 0.3}")
    assert page.evaluate("audio.played.start(0)") == pytest.approx(start, abs=0.05)
    stop_the_clock(page).evaluate(f"play({start})")
    click(page, "byId('zoom-in')")
    page.keyboard.press("Space")
    assert drawn(page, "[audio.paused, view.length, byId('play').textContent]") == [True, duration / 2, "Play"]

    page.keyboard.press("Home")
    for segment in labels.segments[:3]:
        page.keyboard.press("n")
        assert until(page, "!audio.seeking && audio.currentTime") == pytest.approx(segment.start, abs=0.002)
    page.evaluate(f"audio.playbackRate = 1, play({duration - 0.2})")
    until(page, "audio.ended && audio.paused")
    stop_the_clock(page).keyboard.press("Space")
    until(page, "!audio.paused && audio.currentTime < 0.1 && view.start === 0")


def test_a_seek_that_ends_late_leaves_the_view_where_a_hand_has_put_it(page, tmp_path):
    talkspurt.report(np.zeros(20 * 8000), tmp_path / "a.html", sample_rate=8000, labels=talkspurt.Activity([]))
    load(page, tmp_path / "a.html")
    sought = "new Promise((resolve) => {{ audio.onseeked = resolve; {} }}).then(() => view.start)"
    assert page.evaluate(sought.format("seek(15); move(1, 5)")) == 1
    page.evaluate("reveal()")
    assert page.evaluate(sought.format("audio.currentTime = 3")) == 2.5  # as by a media key


def test_a_page_of_two_hours_plays_seeks_and_is_searched(page, long_page):
    load(page, long_page)
    assert page.evaluate("audio.duration") == pytest.approx(pages.HOURS_2, abs=0.2)
    click(page, "lanes[0].strip", 0.5)
    until(page, "!audio.paused && audio.played.length && Math.abs(audio.played.start(0) - 3600) < 60")
    page.keyboard.press("Space")

    page.keyboard.press("/")
    page.keyboard.type("e 3501")
    assert until(page, "document.querySelector('mark')?.textContent === 'e 3501' && byId('count').value") == "1 of 1"
    until(page, "canBeSeen(lines[3501])")
    drawn(page, "0")
    click(page, "lines[3501].node")
    until(page, "!audio.paused && audio.currentTime > 7002.2")
    until(page, "lines.slice(3502).some((line) => line.node.ariaCurrent && canBeSeen(line))")
    page.keyboard.press("Space")

    page.keyboard.press("t")
    page.keyboard.type("10:00.5")
    page.keyboard.press("Enter")
    until(page, "Math.abs(audio.currentTime - 600.5) < 0.01 && lines[300].node.ariaCurrent && canBeSeen(lines[300])")

    colour = "[...byId('lanes').getContext('2d').getImageData({} * byId('lanes').width, lanes[1].top + 18, 1, 1).data]"
    page.evaluate("move(7000, 10)")
    assert drawn(page, colour.format(0.3)) == [0, 0x72, 0xB2, 255] != page.evaluate(colour.format(0.5))

    # A busy machine drops parts of a recording, which another try mends. A wrong place is wrong every time.
    awaited(lambda: sounds_right_from(page, 7100.5), "the sound of 7100.5 s")


def sounds_right_from(page, time):
    """Whether the player puts out half a second of one pitch and then the next, as the sound does at that time."""
    page.evaluate(f"seek({time})")
    until(page, "!audio.seeking && audio.readyState > 2")
    heard = pitches(bytes(page.evaluate(f"{RECORD}(1.2)")))
    first, second = (np.abs(heard - pages.pitch_at(at)) < 60 for at in (time, time + 1))
    return abs(first.sum() * STEP - 0.5) <= 0.2 and first[: second.argmax()].sum() == first.sum()


def pitches(recording):
    """The strongest frequency in each step that is not silent."""
    try:
        samples = pages.decoded(recording)
    except (av.FFmpegError, IndexError, ValueError):  # the recorder got no sound at all
        return np.empty(0)
    steps = np.resize(samples, (len(samples) // (size := round(STEP * 48000)), size))  # Opus has 48 kHz
    return np.abs(np.fft.rfft(steps[steps.std(axis=1) > 0.02])).argmax(axis=1) / STEP
