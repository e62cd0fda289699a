"""What the commands are timed against: python -m benchmarks.scripts (decode | silero | corpus | whisper) PATH ...

Each imports only what it needs, as a user's script would.
"""

import sys
from pathlib import Path


def decode(*paths: str) -> None:
    """The cost of decoding alone."""
    import av

    for path in paths:
        with av.open(path) as file:
            for frame in file.decode(audio=0):
                frame.to_ndarray()


def _samples(path: str):
    """A compressed file's first channel, or a WAV file's only one."""
    if path.endswith(".wav"):
        import soundfile

        samples, rate = soundfile.read(path, dtype="float32")
    else:
        import av
        import numpy as np

        with av.open(path) as file:
            rate = file.streams.audio[0].rate
            samples = np.concatenate([frame.to_ndarray()[0] for frame in file.decode(audio=0)])
    if rate == 16000:
        return samples
    import soxr

    return soxr.resample(samples, rate, 16000)


def silero(*paths: str) -> None:
    """Batched Silero on whole files."""
    from silero_vad import get_speech_timestamps_sequence, load_silero_vad

    model = load_silero_vad(sequence=True)
    for path in paths:
        print(get_speech_timestamps_sequence(_samples(path), model, return_seconds=True))


def corpus(folder: str, processes: str) -> None:
    """The same loop over a folder, in several processes."""
    from multiprocessing import Pool

    files, count = sorted(map(str, Path(folder).iterdir())), int(processes)
    with Pool(count) as pool:
        pool.starmap(silero, [files[number::count] for number in range(count)])


def whisper(model: str, *paths: str) -> None:
    """faster-whisper behind its own detector, with the times of words that `transcribe` gives too."""
    from faster_whisper import WhisperModel

    loaded = WhisperModel(model, device="cpu", compute_type="auto", cpu_threads=1)
    for path in paths:
        print(list(loaded.transcribe(path, language="en", vad_filter=True, word_timestamps=True)[0]))


if __name__ == "__main__":
    {"decode": decode, "silero": silero, "corpus": corpus, "whisper": whisper}[sys.argv[1]](*sys.argv[2:])
