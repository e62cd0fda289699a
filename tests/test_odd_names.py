"""Names of files, talkers and cameras that hold quotes, markup, commas and line breaks."""

import csv
import os
import shutil
from pathlib import Path

import pytest
import soundfile

import talkspurt
from talkspurt import Activity, TalkspurtError
from talkspurt.results.formats import FORMATS
from tests import pages
from tests.projects import at, film, read_back

pytestmark = pytest.mark.usefixtures("two_tracks", "whisper")


def test_a_name_too_long_for_a_label_file(two_tracks):
    with pytest.raises(TalkspurtError, match="needs one label file"):
        talkspurt.tune(shutil.copy(two_tracks[0], "x" * 251 + ".wav"))


ODD = ['"A" <b>&amp;\n= x, y', "it's\r=1+1 \x01" + os.fsdecode(b"\xe9")]


@pytest.fixture
def odd(two_tracks):
    """The tracks under odd names, and a transcript of them."""
    files = [str(Path(file).rename(f"in/{name}.wav")) for file, name in zip(two_tracks, ODD, strict=True)]
    labels = Activity([(0.2, 1.2, ODD[0]), (2, 2.8, ODD[1])])
    return files, talkspurt.transcribe(files, labels=labels, align=False)


def test_odd_names_find_their_tracks_again_from_any_format(odd):
    files, transcript = odd
    for format in FORMATS:
        transcript.write(path := f"{format}{FORMATS[format].suffix}", format=format)
        lanes = read_back(talkspurt.timeline(files, "out.fcpxml", labels=path, align=False))[1]
        assert [at(lane, time).enabled for lane in lanes for time in (0.7, 2.4)] == [True, False, False, True], format
        if FORMATS[format].holds_text:
            assert [line.text for line in talkspurt.read(path).lines] == [line.text for line in transcript.lines] != []


def test_odd_names_stay_text_in_files_pages_and_tables(odd):
    files, transcript = odd
    written = talkspurt.separate(files, "out", labels=transcript, align=False)
    assert [file.name for file in written] == ["_A_ _b_&amp;_= x, y.wav", "it's_=1+1 __.wav"]
    talkspurt.report(files, "out.html", labels=transcript, align=False, sound=False)
    assert [each["name"] for each in pages.data_of("out.html")["speakers"]] == ODD
    talkspurt.statistics(transcript, "out.csv")
    with open("out.csv", newline="") as table:
        assert [row["speaker"] for row in csv.DictReader(table)] == [ODD[0], "it's\n=1+1  %E9"]
    assert "<b>" not in transcript._repr_html_()


def test_the_command_line_takes_names_with_commas_and_equals_signs(in_process, two_tracks):
    name, sound = ODD[0], soundfile.read(two_tracks[0])[0]
    camera = film(Path(f"{name}.mov"), sound)
    Activity([(0.2, 1.2, name), (2, 2.8, "ben"), (0, 1, "eve")]).write("labels/odd.json")
    names = name.replace(",", "\\,") + ",ben"
    options = ["--labels", "labels/odd.json", "--tiers", names, "--names", names, "--no-align", "-o", "out.otio"]
    assert in_process("timeline", str(camera), two_tracks[1], f"--camera={name}={camera}", *options)[0] == 0
    (shots,), _ = read_back(Path("out.otio"))
    assert {(clip.name, clip.file.name) for clip in shots} == {('"A" <b>&amp; = x, y', camera.name)}
