"""Labels whose times depend on the audio that they are used with."""

import pytest

import talkspurt
from talkspurt import Activity, Alignment, TalkspurtError, Track
from talkspurt.audio.spectra import RATE
from tests import material

OPEN = {
    "a.segments": "one a 0.5 1\ntwo a 2 -1\n",
    "a.jsonl": '{"audio_filepath": "a.wav", "offset": 0.5, "duration": 0.5}\n'
    '{"audio_filepath": "a.wav", "offset": 2, "duration": null}\n',
}


@pytest.fixture(params=OPEN)
def labels(request, here, speech):
    material.save(here / "a.wav", speech[: 4 * RATE])
    (here / request.param).write_text(OPEN[request.param])
    return request.param


def test_the_audio_ends_an_open_segment(labels, here):
    assert [(clip.start, clip.end) for clip in talkspurt.split("a.wav", "c", labels=labels, pad=0)] == [
        (0.5, 1),
        (2, 4),
    ]
    talkspurt.redact("a.wav", "b.wav", labels=labels)
    assert not material.samples_of(here / "b.wav")[2 * RATE :].any()
    assert talkspurt.report("a.wav", "a.html", labels=labels, sound=False).segments[-1] == (2, 4, "speech")
    talkspurt.gate("a.wav", "gated", labels=labels)
    assert material.samples_of(here / "gated/a.wav")[3 * RATE :] == pytest.approx(
        material.samples_of(here / "a.wav")[3 * RATE :], abs=1e-3
    )


def test_without_audio_an_open_segment_is_refused(labels):
    found = talkspurt.read(labels)
    for job in (
        found.statistics,
        found.clip_timestamps,
        lambda: talkspurt.statistics(labels),
        lambda: talkspurt.score(found, Activity([])),
    ):
        with pytest.raises(TalkspurtError, match="lasts until the end of the audio"):
            job()
    assert talkspurt.report("a.wav", "a.html", reference=labels, sound=False).segments  # which has the audio


def test_each_linked_recording_has_its_own_time_origin(here, speech):
    for name in ("ana.wav", "ben.wav"):
        material.save(here / name, speech[: 4 * RATE])
    tracks = Track("ana", "ana.wav"), Track("ben", "ben.wav", alignment=Alignment(-1.5))
    material.with_sources(Activity([(1, 2, "ben")]), *tracks).write("a.eaf")
    starts = [talkspurt.split(name, "c", labels="a.eaf", pad=0)[0].start for name in ("ana.wav", "ben.wav")]
    assert starts == [1, 2.5]
