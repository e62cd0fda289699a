"""talkspurt tune."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from talkspurt.cli import options, terminal
from talkspurt.labels.rules import SegmentRules


def tune(
    inputs: Annotated[
        list[Path], Argument(help="Recordings or folders; each has a label file of the same stem.", readable=False)
    ],
    labels: Annotated[Path | None, Option(help="A folder with the label files, if they lie elsewhere.")] = None,
    tiers: options.Tiers = None,
    faint: Annotated[bool, Option("--faint", help="Fit the options for detect --faint.")] = False,
    salvage: options.Salvage = False,
    threads: options.Threads = None,
) -> None:
    """Fit the segment options of detect to your corrected labels."""
    from talkspurt.jobs.tune import fit_rules

    with terminal.progress_bar():
        rules, before, after = fit_rules(
            inputs, labels=labels, tiers=options.split_names(tiers), faint=faint, salvage=salvage, threads=threads
        )
    changed = {name: value for name, value in vars(rules).items() if value != getattr(SegmentRules(), name)}
    terminal.say(f"Detection error with the defaults: {before:.1%}")
    terminal.say(f"With fitted options, cross-validated: {after:.1%}")
    flags = ["--faint"] * faint + [f"--{name.replace('_', '-')} {value:g}" for name, value in changed.items()]
    terminal.say(f"Use: {' '.join(flags)}" if changed else "Keep the defaults.")
