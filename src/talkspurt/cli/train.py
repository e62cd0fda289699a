"""talkspurt train."""

from pathlib import Path
from typing import Annotated

from typer import Option

import talkspurt
from talkspurt.cli import options, terminal
from talkspurt.support.files import check_destination


def _folders(text: str) -> object:
    return Option(help=f"A folder or file of {text}. May be repeated.", readable=False)


def train(
    output: Annotated[Path, Option("--output", "-o", help="Save the model here, for detect --model.")],
    speech: Annotated[list[Path] | None, _folders("clean speech")] = None,
    noise: Annotated[list[Path] | None, _folders("noise without speech")] = None,
    labelled: Annotated[list[Path] | None, _folders("recordings, each beside a label file of the same stem")] = None,
    paper: Annotated[bool, Option("--paper", help="Use the paper's settings.")] = False,
    keep_noise: Annotated[bool, Option(help="Store the noise's dictionary, or learn it from each recording.")] = True,
    salvage: options.Salvage = False,
) -> None:
    """Learn a model for the cnsc method from your own audio."""
    from talkspurt.speech.cnsc.material import input_files

    check_destination(output, input_files(speech, noise, labelled))
    with terminal.progress_bar():
        model = talkspurt.train(
            speech=speech, noise=noise, labelled=labelled, paper=paper, keep_noise=keep_noise, salvage=salvage
        )
    model.write(output)
    terminal.inform(f"Model written to {output}")
