"""Make the demo recordings and the test audio from Piper voices: python -m tools.make_audio

Needs the `training` extra, piper-tts and huggingface_hub. Piper draws its own random numbers, so each run
gives slightly different speech; the labels are written with it.
"""

from functools import cache
from pathlib import Path

import av
import numpy as np
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperVoice

from talkspurt import Activity, Segment
from talkspurt.audio.spectra import RATE
from talkspurt.cli.demo import RECORDINGS
from talkspurt.speech.mixtures import noise_gain, speech_spans
from training import sounds
from training.rooms import acoustics
from training.rooms.layout import draw_layout
from training.rooms.scene import in_room
from training.rooms.setup import Setup

TEST_AUDIO = Path(__file__).parent.parent / "tests" / "audio"
VOICES = {  # each was trained on public-domain recordings, according to its model card
    "LJ": "en/en_US/ljspeech/medium/en_US-ljspeech-medium",
    "John": "en/en_US/john/medium/en_US-john-medium",
    "Cori": "en/en_GB/cori/high/en_GB-cori-high",
}
SENTENCES = [
    "Yes.",
    "The ferry leaves at seven, so we should pack tonight.",
    "I found your blue umbrella behind the piano.",
    "Nobody expected the river to freeze so early this year.",
    "Could you read the second paragraph again, a little more slowly?",
    "My neighbour grows tomatoes on the roof of his garage.",
    "We measured the room twice and got two different answers.",
    "That sounds reasonable to me.",
    "The recording was fine until somebody switched on the fan.",
    "After lunch they walked along the harbour and counted the boats.",
    "A good map would have saved us about three hours.",
    "Please leave the keys with the baker on the corner.",
]
NOISY = [  # voice, seconds since the last line ended, text
    ("LJ", 2.0, "This voice is synthetic, and so is the noise around it."),
    ("John", 2.5, "Can you still hear me over the machines?"),
    ("LJ", 1.5, "Yes."),
    ("Cori", 3.0, "The level meter cannot tell, but the detector can."),
]
CONVERSATION = [
    ("LJ", 0.6, "Welcome back. Each of us has a microphone today."),
    ("John", 0.4, "And each microphone hears all three of us, I am afraid."),
    ("Cori", 0.5, "So an ordinary detector would say that everybody talks all the time."),
    ("LJ", -1.6, "Yes, exactly."),
    ("John", 1.2, "What happens when two of us speak at once?"),
    ("Cori", -0.9, "Then both of us should be marked, and nobody else."),
    ("LJ", 0.6, "Let us have a look at the timeline, then."),
]


@cache
def _voice(name: str) -> PiperVoice:
    model, config = (hf_hub_download("rhasspy/piper-voices", VOICES[name] + end) for end in (".onnx", ".onnx.json"))
    return PiperVoice.load(model, config)


def perform(script: list[tuple[str, float, str]], after: float) -> tuple[dict[str, np.ndarray], Activity]:
    """Each voice's dry track, and the labels."""
    placed, segments, end = [], [], 0
    for name, pause, text in script:
        chunks = list(_voice(name).synthesize(text))
        sound = soxr.resample(np.concatenate([c.audio_float_array for c in chunks]), chunks[0].sample_rate, RATE)
        sound = np.pad(sounds.normalised(sound), RATE // 5)
        spans = speech_spans(sound)
        start = end + int(pause * RATE) - spans[0, 0]
        placed.append((name, start, sound))
        segments += [Segment(*span, name) for span in ((start + spans) / RATE).tolist()]
        end = start + spans[-1, 1]
    tracks = {name: np.zeros(end + int(after * RATE), np.float32) for name, _, _ in script}
    for name, start, sound in placed:
        tracks[name][start : start + len(sound)] += sound
    return tracks, Activity(sorted(segments), tuple(tracks), end / RATE + after)


def save(path: Path, channels: np.ndarray, labels: Activity, bit_rate: int) -> None:
    layout = {1: "mono", 3: "3.0"}[len(channels)]
    with av.open(path, "w") as file:
        options = {"mapping_family": "255"} if len(channels) > 1 else {}  # no stereo coupling
        stream = file.add_stream("libopus", RATE, options, layout=layout, bit_rate=bit_rate * len(channels))
        scaled = np.ascontiguousarray(channels * (0.7 / np.abs(channels).max()), np.float32)
        frame = av.AudioFrame.from_ndarray(scaled, format="fltp", layout=layout)
        frame.sample_rate, frame.pts = RATE, 0
        file.mux(stream.encode(frame) + stream.encode(None))
    Activity(labels.segments, labels.speakers, labels.duration, name=path.stem).write(path.with_suffix(".rttm"))


def main() -> None:
    rng = np.random.default_rng(0)
    for name in VOICES:
        tracks, labels = perform([(name, 0.8, text) for text in SENTENCES], 0.8)
        save(TEST_AUDIO / f"{name.lower()}.opus", tracks[name][None], labels, 28_000)

    tracks, labels = perform(NOISY, 2.5)
    speech = sum(tracks.values())
    machines = sounds.coloured_noise(len(speech), rng) * sounds.gain(3 * sounds.wander(len(speech), 1, rng))
    noise = machines + 0.6 * sounds.notes(len(speech), rng)
    save(RECORDINGS / "noisy.opus", (speech + noise_gain(speech, noise, 5) * noise)[None], labels, 32_000)

    tracks, labels = perform(CONVERSATION, 0.8)
    setup = Setup("desks", 3, 3, movement=0.04)
    room = draw_layout(setup.layout, 3, 3, setup.t60, 0, rng)
    heard = in_room(setup, room, list(tracks.values()), None, rng, acoustics.responses)
    heard += 0.02 * heard.std() * np.stack([sounds.coloured_noise(heard.shape[1], rng) for _ in heard])
    save(RECORDINGS / "conversation.opus", heard, labels, 32_000)


if __name__ == "__main__":
    main()
