"""Rebuild the shipped weights: python -m training DATA [NETWORK ...]. Run it again to resume."""

import argparse
import os
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from talkspurt.support.networks import MODELS
from training import cnsc

RECIPES = {  # in order: each network's examples are made with the ones before it
    "speech": "training.speech.recipe",
    "grouping": "training.grouping.recipe",
    "talker": "training.talker.recipe",
    "own_sounds": "training.own_sounds.recipe",
    "live_speakers": "training.live_speakers.recipe",
    "echo": "training.echo.recipe",
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with speech/, noise/, rir/ and turns/")
    parser.add_argument("networks", nargs="*", help=f"some of {', '.join(RECIPES)}, cnsc (default: all)")
    parser.add_argument("--checkpoints", type=Path, default=Path("build/checkpoints"))
    parser.add_argument("--models", type=Path, default=MODELS, help="where the ONNX files go")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--workers", type=int, default=max((os.cpu_count() or 1) - 1, 1))
    sizes = ("rounds", "jobs", "steps", "batch")
    for size in sizes:
        parser.add_argument(f"--{size}", type=int, help="override the recipe, for a trial")
    options = parser.parse_args()
    if unknown := set(options.networks) - {*RECIPES, "cnsc"}:
        parser.error(f"no such network: {', '.join(sorted(unknown))}")

    if "cnsc" in options.networks or not options.networks:
        cnsc.rebuild(options.data, options.models)

    # Imported late: every worker process loads this module again.
    import torch

    from training.export import export_all
    from training.loop import train
    from training.shrink import SHRINKERS

    torch.set_flush_denormal(True)  # the gradients of sure frames are that small, and slow a CPU down
    overrides = {size: getattr(options, size) for size in sizes if getattr(options, size)}
    for name in [name for name in RECIPES if name in (options.networks or RECIPES)]:
        network = None
        for stage, recipe in enumerate(import_module(RECIPES[name]).STAGES):
            checkpoint = options.checkpoints / f"{name}-{stage + 1}.pt"
            network = train(
                replace(recipe, **overrides),
                options.data,
                checkpoint,
                seed=options.seed + stage,
                workers=options.workers,
                start=network,
            )
        export_all(recipe.finish(network), recipe.inputs, options.models)
        if name in SHRINKERS:
            SHRINKERS[name](path := options.models / f"{name}.onnx", path, options.data, recipe.examples)


if __name__ == "__main__":
    main()
