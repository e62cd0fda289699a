"""The parts of `benchmarks.speed` that time whole commands on one recording, start-up included."""

import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks import media
from benchmarks.tables import print_table
from benchmarks.timing import SCRIPT, TALKSPURT, Cost, command, on_cores

WHISPER = media.FOLDER.parent / "whisper-tiny"  # from tools.convert_whisper
_LONGEST_SEPARATION = 1800  # seconds of all tracks together; benchmarks.separation_speed has the long ones
_ON_TWO_CORES = ("`speakers`", "`gate --mix`", "`separate`")


def _timed(seconds: int, *arguments: object, **options) -> Cost:
    """The best of two runs on short audio, where the first would mostly measure the disk's cache."""
    return command(*arguments, repeats=2 if seconds < 10 else 1, **options)


def _ratio(longer: Cost, shorter: Cost) -> str:
    return f"{longer.seconds / shorter.seconds:.2f}"


def files(data: Path, _: Path) -> None:
    def rows() -> Iterator[list]:
        for seconds, suffix, rate, channels in media.FILES:
            path = media.recording(data, seconds, suffix, rate, channels)
            ours, theirs = _timed(seconds, TALKSPURT, "detect", path), _timed(seconds, *SCRIPT, "silero", path)
            with on_cores(2):
                both = _timed(seconds, TALKSPURT, "detect", path)
            name = f"{media.length(seconds)} {suffix[1:].upper()}, {rate / 1000:g} kHz{', stereo' * (channels > 1)}"
            yield [name, ours, theirs, _ratio(theirs, ours), both, _ratio(ours, both)]

    print_table(["Input", "`detect`", "Silero script", "Ratio", "On two cores", "Gain"], rows())


def commands(data: Path, folder: Path) -> None:
    arguments = {
        "Silero script": [*SCRIPT, "silero"],
        "Decoding alone": [*SCRIPT, "decode"],
        "`detect`": [TALKSPURT, "detect"],
        "`detect --method cnsc`": [TALKSPURT, "detect", "--method", "cnsc"],
        "`detect --plot`": [TALKSPURT, "detect", "--plot", folder / "plot.png"],
        "`split`": [TALKSPURT, "split", "--overwrite", "-o", folder / "clips"],
        "`split --join`": [TALKSPURT, "split", "-o", folder / "joined.wav"],
        "`redact`": [TALKSPURT, "redact", "-o", folder / "redacted.wav"],
        "`report`": [TALKSPURT, "report", "-o", folder / "report.html"],
        "`train --speech`": [TALKSPURT, "train", "-o", folder / "model.npz", "--speech"],
    }

    def costs() -> Iterator[tuple[str, list[Cost]]]:
        for name, call in arguments.items():
            yield name, [_timed(seconds, *call, media.recording(data, seconds)) for seconds in media.LENGTHS]
        labelled = {seconds: media.labelled(data, seconds) for seconds in media.LENGTHS}
        title = f"`tune`, on {media.SHORTEST_LABELLED} s or more"
        yield title, [_timed(seconds, TALKSPURT, "tune", path) for seconds, path in labelled.items()]
        yield "`listen`", [_timed(each, TALKSPURT, "listen", stdin=media.raw(data, each)) for each in media.LENGTHS]

    found = dict(costs())
    print_table(
        ["WAV at 16 kHz", *map(media.length, media.LENGTHS), "Silero's time over it, on the longest"],
        ([name, *own, _ratio(found["Silero script"][-1], own[-1])] for name, own in found.items()),
    )
    starts = {
        "Python alone": [sys.executable, "-c", ""],
        "`import talkspurt`": [sys.executable, "-c", "import talkspurt"],
        "`talkspurt --help`": [TALKSPURT, "--help"],
    }
    print_table(
        ["Start-up", "ms"], ([name, round(1000 * command(*call, repeats=7).seconds)] for name, call in starts.items())
    )


def tracks(data: Path, folder: Path) -> None:
    """The ratio and the gain are those on the last input that a command is timed on."""
    arguments = {
        "Silero on each track": [*SCRIPT, "silero"],
        "Decoding alone": [*SCRIPT, "decode"],
        "`speakers`": [TALKSPURT, "speakers"],
        "`gate --mix`": [TALKSPURT, "gate", "--mix", "--overwrite", "-o", folder / "gated"],
        "`separate`": [TALKSPURT, "separate", "--overwrite", "-o", folder / "clean"],
        "`timeline`": [TALKSPURT, "timeline", "--max-pause", 1, "-o", folder / "show.otio"],
        "`report`": [TALKSPURT, "report", "-o", folder / "report.html"],
    }

    def rows() -> Iterator[list]:
        rival: dict[tuple[int, int], Cost] = {}
        for name, call in arguments.items():
            sizes = [each for each in media.TRACKS if name != "`separate`" or each[0] * each[1] <= _LONGEST_SEPARATION]
            costs = {size: _timed(size[1], *call, *media.tracks(data, *size)) for size in sizes}
            rival, last, gain = rival or costs, sizes[-1], ""
            if name in _ON_TWO_CORES:
                with on_cores(2):
                    both = command(*call, *media.tracks(data, *last))
                gain = f"{_ratio(costs[last], both)}, {both.megabytes:.0f} MB"
            yield [name, *(costs.get(size, "") for size in media.TRACKS), _ratio(rival[last], costs[last]), gain]

    titles = [f"{count} × {media.length(seconds)}" for count, seconds in media.TRACKS]
    print_table(["Tracks, a WAV file each", *titles, "Silero's time over it", "Gain on two cores"], rows())


def transcripts(data: Path, _: Path) -> None:
    def rows() -> Iterator[list]:
        for talkers in media.READERS:
            paths = media.readings(data, talkers)
            ours = command(TALKSPURT, "transcribe", *paths, "--model", WHISPER, "--language", "en")
            theirs = command(*SCRIPT, "whisper", WHISPER, *paths)
            yield [f"{talkers} × {media.seconds_of(paths[0]):.0f} s", ours, theirs, _ratio(theirs, ours)]

    print_table(["Tracks, with Whisper tiny", "`transcribe`", "faster-whisper on each track", "Ratio"], rows())
