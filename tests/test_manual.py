"""The manual's examples run, its links lead somewhere, and the layers are as it says."""

import ast
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

import talkspurt
from tests import material
from tests.material import RATE
from training import sounds

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


@pytest.fixture
def workplace(tmp_path, speech):
    """The files that the examples name."""
    tracks, truth = material.room("lapels", 2, 2)
    soundfile.write(tmp_path / "ana.wav", tracks[0], RATE)
    soundfile.write(tmp_path / "ben.wav", tracks[1], RATE)
    truth.write(tmp_path / "reference.rttm")
    material.encode(tmp_path / "interview.mp4", speech, codec="aac", video=True)
    material.encode(tmp_path / "field.m4a", speech, codec="aac")
    soundfile.write(tmp_path / "hall.wav", speech, RATE)
    soundfile.write(tmp_path / "machines.wav", 0.1 * sounds.coloured_noise(2 * RATE, np.random.default_rng(0)), RATE)
    (soxr.resample(speech, RATE, 48000) * 20000).astype("<i2").tofile(tmp_path / "call.raw")
    shutil.copytree(material.AUDIO, tmp_path / "corpus")
    (tmp_path / "voices").mkdir()
    shutil.copy(tmp_path / "hall.wav", tmp_path / "voices")
    return tmp_path


@pytest.mark.parametrize("page", ["README.md", "docs/recipes.md"])
@pytest.mark.parametrize("language", ["sh", "python"])
def test_the_examples_run(workplace, page, language):
    blocks = re.findall(rf"(?ms)(?<!-->\n)^```{language}\n(.*?)^```", (ROOT / page).read_text("utf-8"))
    if language == "sh":
        lines = [line for block in blocks for line in block.splitlines() if line.startswith("talkspurt ")]
        call = ["sh", "-ec", "\n".join(f'"{sys.executable}" -m {line}' for line in lines)]
    else:
        call = [sys.executable, "-c", "\n".join(blocks)]
    before = len(os.listdir(workplace))
    run = subprocess.run(call, cwd=workplace, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert run.stdout
    assert len(os.listdir(workplace)) > before


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / (file or page.name)
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_every_public_name_is_documented():
    page = (ROOT / "docs/api.md").read_text("utf-8")
    assert [name for name in talkspurt.__all__ if not (getattr(talkspurt, name) and f"`{name}" in page)] == []


def test_imports_run_one_way():
    rows = re.findall(r"(?m)^\| (`.*?) \|", (ROOT / "docs/architecture.md").read_text("utf-8"))
    order = [name for row in rows for name in re.findall(r"`(\w+)/?`", row)]
    package, wrong = Path(talkspurt.__file__).parent, []
    for path in package.rglob("*.py"):
        layer = path.relative_to(package).parts[0].removesuffix(".py")
        if layer.startswith("__"):
            continue
        tree = ast.parse(path.read_text("utf-8"))
        for node in tree.body if layer == "activity" else ast.walk(tree):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("talkspurt"):
                names = node.module.split(".")[1:2] or [each.name for each in node.names if each.name in order]
                wrong += [(path.name, name) for name in names if order.index(name) > order.index(layer)]
    assert wrong == []
