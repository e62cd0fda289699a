"""The shipped `cnsc` models, which come from `talkspurt train` on the `train` split."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from training.corpus import split_rows


def rebuild(data: Path, models: Path) -> None:
    with TemporaryDirectory() as temporary:
        speech, noise = Path(temporary, "speech"), Path(temporary, "noise")
        for links, table in ((speech, data / "speech" / "speakers.csv"), (noise, data / "noise" / "clips.csv")):
            for row in split_rows(table, "train"):
                (links / row["file"]).parent.mkdir(parents=True, exist_ok=True)
                (links / row["file"]).symlink_to((table.parent / row["file"]).resolve())
        models.mkdir(parents=True, exist_ok=True)
        command = [sys.executable, "-m", "talkspurt", "train", "--speech", speech]
        subprocess.run([*command, "--noise", noise, "--no-keep-noise", "-o", models / "cnsc.npz"], check=True)
        subprocess.run([*command, "--paper", "-o", models / "cnsc-paper.npz"], check=True)
