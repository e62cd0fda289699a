"""The manual's examples run, its links lead somewhere, and the layers are as it says."""

import ast
import graphlib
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
    shutil.copytree(material.AUDIO, tmp_path / "corpus", ignore=shutil.ignore_patterns("*.amr"))
    material.save(tmp_path / "night.wav", soxr.resample(speech[: 3 * RATE], RATE, 192_000), 192_000)
    for name, track in zip(("ana", "ben"), tracks, strict=True):
        material.save(tmp_path / f"interviews/first/{name}.wav", track[: 15 * RATE])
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


def imports():
    """Each module of the package with those that it imports, anywhere in its code."""
    package = Path(talkspurt.__file__).parent
    paths = {".".join(path.relative_to(package.parent).with_suffix("").parts): path for path in package.rglob("*.py")}
    modules = {name.removesuffix(".__init__"): path for name, path in paths.items()}
    found = {name: set() for name in modules if name != "talkspurt"}  # which only hands out the public names
    for name, own in found.items():
        for node in ast.walk(ast.parse(modules[name].read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom):
                assert not node.level
                for each in node.names:
                    home = f"talkspurt.{talkspurt._MODULES.get(each.name)}" if node.module == "talkspurt" else ""
                    own.add(next((to for to in (f"{node.module}.{each.name}", home, node.module) if to in modules), ""))
            elif isinstance(node, ast.Import):
                public = [f"talkspurt.{home}" for home in talkspurt._MODULES.values()]
                own.update(to for each in node.names for to in (public if each.name == "talkspurt" else [each.name]))
        own.intersection_update(found)
    return found


def test_imports_run_one_way():
    order = re.findall(r"(?m)^\| `(\w+)(?:/|\.py)` \|", (ROOT / "docs/architecture.md").read_text("utf-8"))
    rank = {name: order.index(name.split(".")[1]) for name in imports()}
    assert [(name, other) for name, own in imports().items() for other in own if rank[other] > rank[name]] == []


def test_no_imports_run_in_a_circle():
    assert len(list(graphlib.TopologicalSorter(imports()).static_order())) > 100


def test_the_top_level_holds_only_the_public_face():
    loose = {path.stem for path in Path(talkspurt.__file__).parent.glob("*.py")}
    assert loose == {"__init__", "__main__", "activity", "livekit", "pipecat"}
