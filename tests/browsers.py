"""The system's Chromium and Firefox, without a network. A test that needs one is skipped if it is missing.

Playwright drives Chromium. It needs a Firefox of its own, so the usual one is driven by WebDriver BiDi.
"""

import json
import re
import shutil
import subprocess
import time
from contextlib import contextmanager
from itertools import count

import pytest

SIZE = {"width": 1280, "height": 720}
PATIENCE = 180  # seconds; only a test that fails waits so long
_CHROMIUM_FLAGS = ["--disable-background-networking", "--disable-gpu", "--disable-quic"]
_FIREFOX_SETTINGS = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "dom.ipc.processPrelaunch.enabled": False,  # each spare process takes a second to start
    "browser.newtab.preload": False,
}
_KEYS = {"Space": " ", "Enter": "\ue007", "Home": "\ue011"}


def _program(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"no {names[0]}")


@contextmanager
def chromium(**options):
    """A Playwright page, whose `faults` lists its errors and whatever it asks the network for."""
    from playwright.sync_api import sync_playwright

    program = _program("chromium")
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=program, args=_CHROMIUM_FLAGS)
        page, faults = browser.new_page(offline=True, viewport=SIZE, **options), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda asked: asked.url.startswith(("file:", "blob:", "data:")) or faults.append(asked.url))
        page.faults = faults
        page.set_default_timeout(1000 * PATIENCE)
        yield page
        browser.close()


@contextmanager
def firefox(profile):
    """A `FirefoxPage`. `profile` is an empty folder."""
    from websockets.sync.client import connect

    settings = (f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in _FIREFOX_SETTINGS.items())
    (profile / "user.js").write_text("\n".join(settings))
    call = [_program("firefox-esr", "firefox"), "--headless", "--no-remote", "--remote-debugging-port=0"]
    with (
        (profile / "log").open("w") as log,
        subprocess.Popen([*call, "--profile", profile], stdout=log, stderr=log) as run,
    ):
        try:
            address = awaited(lambda: re.search(r"ws://\S+(?=\n)", (profile / "log").read_text()), "Firefox")[0]
            with connect(f"{address}/session", proxy=None, open_timeout=PATIENCE, ping_interval=None) as socket:
                page = FirefoxPage(socket)
                yield page
                page.send("browser.close")
                run.wait(PATIENCE)
        finally:
            run.kill()


class FirefoxPage:
    """As much of Playwright's page as the tests of both browsers use."""

    def __init__(self, socket):
        self._socket, self._ids, self.faults = socket, count(), []
        self.mouse = self.keyboard = self
        self.send("session.new", capabilities={})
        self.send("session.subscribe", events=["log.entryAdded"])
        self._tab = self.send("browsingContext.getTree")["contexts"][0]["context"]
        self.send("browsingContext.setViewport", context=self._tab, viewport=SIZE)

    def send(self, method, **params):
        self._socket.send(json.dumps({"id": next(self._ids), "method": method, "params": params}))
        while (message := json.loads(self._socket.recv(PATIENCE)))["type"] == "event":
            self.faults += [message["params"]["text"]] * (message["params"]["level"] == "error")
        assert message["type"] == "success", message
        return message["result"]

    def goto(self, address):
        self.send("browsingContext.navigate", context=self._tab, url=address, wait="complete")

    def evaluate(self, expression):
        script = f"Promise.resolve({expression}).then((value) => JSON.stringify(value ?? null))"
        answer = self.send("script.evaluate", expression=script, target={"context": self._tab}, awaitPromise=True)
        assert answer["type"] == "success", answer["exceptionDetails"]["text"]
        return json.loads(answer["result"]["value"])

    def click(self, x, y):
        buttons = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self._perform("pointer", [{"type": "pointerMove", "x": round(x), "y": round(y)}, *buttons])

    def press(self, key):
        self._perform("key", [{"type": kind, "value": _KEYS.get(key, key)} for kind in ("keyDown", "keyUp")])

    def type(self, text):
        for letter in text:
            self.press(letter)

    def _perform(self, kind, actions):
        self.send("input.performActions", context=self._tab, actions=[{"type": kind, "id": kind, "actions": actions}])


def awaited(condition, what):
    """The first true value that `condition` gives."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.05)
    return value


def until(page, expression):
    return awaited(lambda: page.evaluate(expression), expression)


def drawn(page, expression):
    """The value, once the page has caught up."""
    frame = "new Promise(requestAnimationFrame)"
    return page.evaluate(f"{frame}.then(() => {frame}).then(() => {expression})")


def load(page, path):
    page.goto(path.as_uri())
    until(page, "byId('time').value && (!audio.src || audio.readyState > 0)")
    return page


def stop_the_clock(page):
    """From now on the playhead stands still while it plays, so that it cannot run away from a slow test."""
    page.evaluate("audio.playbackRate = 0")
    return page


def click(page, element, share=0.5):
    """At that share of the width of an element, which is given in JavaScript."""
    page.mouse.click(*point(page, element, share))


def point(page, element, share=0.5):
    box = page.evaluate(f"{element}.getBoundingClientRect().toJSON()")
    return box["x"] + share * box["width"], box["y"] + box["height"] / 2
