"""The command line: thin commands over the library."""

import _thread
import logging
import os
import sys
import threading
from typing import Annotated

import typer

from talkspurt import TalkspurtError, __version__
from talkspurt.cli import (
    demo,
    detect,
    editing,
    listen,
    report,
    score,
    speakers,
    terminal,
    timeline,
    tracks,
    train,
    transcribe,
    tune,
)
from talkspurt.support.errors import keeping_ctrl_c

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for _command in (
    detect.detect,
    speakers.speakers,
    listen.listen,
    editing.split,
    tracks.gate,
    tracks.separate,
    timeline.timeline,
    transcribe.transcribe,
    editing.redact,
    report.report,
    report.statistics,
    score.score,
    tune.tune,
    train.train,
    demo.demo,
):
    app.command()(_command)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"talkspurt {__version__}")
        raise typer.Exit


@app.callback()
def _about(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Print the version.")] = False,
) -> None:
    """Find when anyone speaks in noisy audio, and who speaks when from several microphones."""


class _Complaints(logging.Handler):
    """Warnings name the user's files, so they are shown as safely as errors are."""

    def __init__(self) -> None:
        super().__init__()
        self._shown = set[str]()  # a job may open a file twice, to check it and to read it

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) not in self._shown:
            self._shown.add(message)
            (terminal.complain if record.levelno > logging.INFO else terminal.inform)(message)


def _unraisable(lost: "sys.UnraisableHookArgs") -> None:
    """A Ctrl-C that lands where Python cannot raise it, as in a compiled module's start-up, is sent again."""
    if isinstance(lost.exc_value, KeyboardInterrupt):
        threading.Timer(0.01, _thread.interrupt_main).start()
    else:
        sys.__unraisablehook__(lost)


def run() -> None:
    """Run a command. A fault in the input becomes one line on standard error."""
    sys.unraisablehook = _unraisable
    complaints = _Complaints()
    complaints.addFilter(logging.Filter("talkspurt"))  # Dask, for one, warns of what it mends by itself
    logging.basicConfig(handlers=[complaints])
    logging.getLogger("talkspurt").setLevel(logging.INFO)
    try:
        try:
            with keeping_ctrl_c():
                app(prog_name="talkspurt")
        finally:
            sys.stdout.flush()
    except TalkspurtError as error:
        terminal.complain(error)
        sys.exit(1)
    except MemoryError:
        terminal.complain("there is not enough memory")
        sys.exit(1)
    except OSError as error:  # the library reports its own files, which leaves standard output
        if not isinstance(error, BrokenPipeError):
            terminal.complain(f"{error.filename or 'standard output'}: {error.strerror}")
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would try again as it exits
        sys.exit(1)
