"""Builds the audio that the tests use from the three synthetic voices."""

from dataclasses import replace
from fractions import Fraction
from functools import cache
from pathlib import Path
from unittest.mock import patch

import av
import numpy as np
import soundfile
import soxr

import talkspurt
from talkspurt import Activity, Segment
from talkspurt.audio.spectra import RATE
from talkspurt.results.sources import Sources
from talkspurt.speech.mixtures import noise_gain
from training import sounds
from training.corpus import load_corpus
from training.rooms import acoustics
from training.rooms.layout import draw_layout
from training.rooms.scene import in_room
from training.rooms.setup import Setup
from training.speech.teachers import TEACHERS, taught

AUDIO = Path(__file__).parent / "audio"
VOICES = ("lj", "john", "cori")


@cache
def voice(name):
    """A voice's samples and labels. Its first segment is the word "yes"."""
    samples, rate = soundfile.read(AUDIO / f"{name}.opus", dtype="float32")
    assert rate == RATE
    return samples, talkspurt.read(AUDIO / f"{name}.rttm")


def with_noise(samples, snr_db, seed=0):
    noise = sounds.coloured_noise(len(samples), np.random.default_rng(seed))
    return samples + np.float32(noise_gain(samples, noise, snr_db)) * noise


def talk(talkers, seconds, seed):
    """Each talker's dry track and the labels of a conversation in which every fourth turn starts early."""
    rng = np.random.default_rng(seed)
    dry, segments, at = np.zeros((talkers, (seconds + 8) * RATE), np.float32), [], RATE // 2
    unsaid = [list(rng.permutation(voice(name)[1].segments[1:])[:, :2].astype(float)) * 9 for name in VOICES]
    for turn in range(1000):
        who = turn % talkers
        samples, speed = voice(VOICES[who % 3])[0], (1, 0.9, 1.1)[who // 3 % 3]
        start, end = (unsaid[who % 3].pop() * RATE).astype(int)
        sentence = sounds.normalised(sounds.at_speed(samples[start:end], speed))
        if at + len(sentence) > seconds * RATE:
            break
        dry[who, at : at + len(sentence)] += sentence
        segments.append(Segment(at / RATE, (at + len(sentence)) / RATE, f"ch{who + 1}"))
        early = talkers > 1 and turn % 4 == 2
        at += len(sentence) + (-min(len(sentence) // 2, RATE) if early else int(rng.uniform(0.4, 1) * RATE))
    return dry[:, : seconds * RATE], Activity(segments, tuple(f"ch{k + 1}" for k in range(talkers)), seconds)


@cache
def room(layout="lapels", talkers=3, microphones=3, seconds=45, seed=0):
    """Read-only tracks of a conversation in a simulated room, and its labels."""
    rng = np.random.default_rng(seed)
    dry, labels = talk(talkers, seconds, seed)
    setup = Setup(layout, talkers, microphones, movement=0.03)
    geometry = draw_layout(layout, talkers, microphones, setup.t60, 0, rng)
    tracks = in_room(setup, geometry, list(dry), None, rng, acoustics.responses)
    tracks += 0.01 * tracks.std() * np.stack([sounds.coloured_noise(tracks.shape[1], rng) for _ in tracks])
    tracks *= 0.7 / np.abs(tracks).max()
    tracks.flags.writeable = False
    return tracks, labels


def encode(path, *streams, codec, rate=RATE, video=False, options=None, bit_rate=None):
    """Write 16 kHz streams. Each is samples, or a list of (start in seconds, samples) with gaps between."""
    with av.open(path, "w", options=options or {}) as file:
        packets, outputs = [], []
        for stream in streams:
            parts = stream if isinstance(stream, list) else [(0, stream)]
            layout = {1: "mono", 2: "stereo", 6: "5.1", 8: "7.1"}[len(np.atleast_2d(parts[0][1]))]
            outputs.append((file.add_stream(codec, rate, layout=layout), parts))
            if bit_rate:
                outputs[-1][0].bit_rate = bit_rate
        if video:
            picture = file.add_stream("mpeg4" if path.suffix != ".webm" else "libvpx", 5, width=32, height=32)
            for _ in range(10):
                packets += picture.encode(av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8)))
            packets += picture.encode(None)
        for output, parts in outputs:
            for start, samples in parts:
                resampled = np.ascontiguousarray(soxr.resample(np.atleast_2d(samples).T, RATE, rate).T, np.float32)
                for first in range(0, resampled.shape[1], 960):
                    block = resampled[:, first : first + 960].copy()
                    frame = av.AudioFrame.from_ndarray(block, format="fltp", layout=output.layout.name)
                    frame.sample_rate, frame.time_base = rate, Fraction(1, rate)
                    frame.pts = round(start * rate) + first
                    packets += output.encode(frame)
            packets += output.encode(None)
        file.mux(sorted(packets, key=lambda packet: (packet.dts or 0) * packet.time_base))
    return path


def by_level(audio):
    """Stands in for a rival detector."""
    return (audio[: len(audio) // 160 * 160].reshape(-1, 160).std(axis=1) > 0.003).astype("float32")


def write_data_folder(folder):
    rng = np.random.default_rng(0)
    for part in ("speech", "talk", "voices", "noise", "rir", "turns"):
        (folder / part).mkdir()
    speakers, utterances = ["file,corpus,split"], ["file,start,end"]
    for number in range(12):
        samples, labels = voice(VOICES[number % 3])
        soundfile.write(folder / "speech" / f"{number}.wav", samples, RATE)
        speakers.append(f"{number}.wav,piper,train")
        utterances += [f"{number}.wav,{start - 0.3},{end + 0.3}" for start, end, _ in labels.segments]
    styles = ["acted", "laughter", "radio", "shout", "singing", "spontaneous", "vocal"]
    for name in [*(f"voices/{style}" for style in styles), "talk/story"]:
        soundfile.write(folder / f"{name}.wav", samples, RATE)
    kinds = ["ambient", "animal", "babble", "domestic", "human", "impact", "machine", "music", "nature", "signal"]
    for kind in kinds:
        soundfile.write(folder / "noise" / f"{kind}-cough.wav", 0.1 * sounds.coloured_noise(3 * RATE, rng), RATE)
    response = np.r_[np.zeros(32), 0.9, 0.05 * rng.standard_normal(4000) * np.exp(-np.arange(4000) / 700)]
    soundfile.write(folder / "rir" / "room.wav", response, RATE)
    tables = {
        "speech/speakers.csv": speakers,
        "speech/utterances.csv": utterances,
        "noise/clips.csv": ["file,category,split", *(f"{kind}-cough.wav,{kind},train" for kind in kinds)],
        "talk/recordings.csv": ["file,language,split", "story.wav,english,train"],
        "voices/voices.csv": ["file,kind,split", *(f"{style}.wav,{style},train" for style in styles)],
        "voices/clips.csv": ["file,start,end", *(f"{style}.wav,1.5,6" for style in styles)],
        "rir/rirs.csv": ["file,source,split", "room.wav,made,train"],
    }
    for name, lines in tables.items():
        (folder / name).write_text("\n".join(lines))
    starts = np.cumsum(rng.uniform(0.5, 4, 150))
    turns = [Segment(start, start + rng.uniform(0.3, 4), "abcd"[rng.integers(4)]) for start in starts]
    Activity(turns, tuple("abcd"), starts[-1] + 4).write(folder / "turns" / "meeting.rttm")
    with patch.dict("benchmarks.adapters.RIVALS", dict.fromkeys(TEACHERS, by_level)):
        taught(load_corpus(folder, "train"))  # which is kept on disk, where the workers of a training run find it
    return folder


def with_sources(activity, *tracks, **speaker_tracks):
    return Activity.of(replace(activity.result, sources=Sources(tracks, speaker_tracks)))


def assert_same_segments(found, expected, *, shift=0.0, within=0.05):
    assert len(found.segments) == len(expected.segments) > 0
    times = [np.array([segment[:2] for segment in each.segments]) for each in (found, expected)]
    np.testing.assert_allclose(times[0], times[1] + shift, atol=within, rtol=0)


def save(path, samples, rate=RATE, subtype=None):
    """Write (samples,) or (channels, samples), and make the folder."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, np.transpose(samples), rate, subtype)
    return Path(path)


def samples_of(path):
    return soundfile.read(path, dtype="float32")[0].T


def listing(folder):
    """The files in and below a folder that a user sees."""
    files = (path.relative_to(folder).as_posix() for path in Path(folder).rglob("*") if path.is_file())
    return sorted(file for file in files if ".talkspurt" not in file)
