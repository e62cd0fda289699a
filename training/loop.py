"""Seeded, resumable training on examples that worker processes make while the network learns.

Work goes in rounds. Each makes fresh examples, takes a fixed number of steps on batches drawn from the last
few rounds, and saves a checkpoint. Everything is seeded by the round's number, so neither the number of
workers nor an interruption changes what is trained on.
"""

import multiprocessing
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from talkspurt.support.cores import using_cores
from training.corpus import Corpus, load_corpus
from training.export import Shape
from training.gradients import Batch, Gradients, Loss, evaluate

Example = dict[str, np.ndarray]


def adam(network: nn.Module, weight_decay: float) -> torch.optim.Optimizer:
    return torch.optim.AdamW(
        [
            {"params": [weights for weights in network.parameters() if weights.ndim > 1]},
            {"params": [weights for weights in network.parameters() if weights.ndim <= 1], "weight_decay": 0},
        ],
        betas=(0.9, 0.98),
        weight_decay=weight_decay,
        fused=True,
    )


@dataclass(frozen=True)
class Recipe:
    """How one network is trained. Only examples of equal shapes share a batch."""

    network: Callable[[], nn.Module]
    examples: Callable[[Corpus, Generator], list[Example]]  # one job of a worker
    loss: Loss
    inputs: dict[str, dict[str, Shape]]  # by model file; several files are the parts of a ModuleDict
    rounds: int
    jobs: int  # per round
    steps: int  # per round
    remembered: int  # rounds whose examples stay in use
    batch: int  # examples
    learning_rate: float
    weight_decay: float = 0.05
    batch_statistics: float = 0.7  # share of the rounds; fixed statistics need a low learning rate, or units die
    optimiser: Callable[[nn.Module, float], torch.optim.Optimizer] = adam
    schedule: tuple[tuple[float, float], ...] = ((0, 0), (0.02, 1), (0.3, 1), (1, 0))  # (progress, share of the rate)
    finish: Callable[[nn.Module], nn.Module] = lambda network: network  # before the export, after the last stage
    difficulty: Loss | None = None  # of each example in a batch, when it is new; it is drawn in proportion
    teacher: Callable[[nn.Module, Batch], Batch] | None = None  # rewrites new examples; what it runs must not learn


def train(
    recipe: Recipe, data: Path, checkpoint: Path, *, seed: int, workers: int, start: nn.Module | None = None
) -> nn.Module:
    """The trained network: a new one or `start`, continued from `checkpoint` if that exists."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    torch.manual_seed(seed)
    network = (start or recipe.network()).to(device, memory_format=torch.channels_last)
    optimiser = recipe.optimiser(network, recipe.weight_decay)
    done, chances = 0, deque(maxlen=recipe.remembered)  # for each remembered round, of drawing each example
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=device)
        network.load_state_dict(saved["network"])
        done = saved["rounds"]
        if done >= recipe.rounds:
            return network
        optimiser.load_state_dict(saved["optimiser"])
        chances.extend(saved.get("chances", []))

    gradients = Gradients(recipe.loss, network)
    memory: deque[list[Batch]] = deque(maxlen=recipe.remembered)
    first = max(done - recipe.remembered + 1, 0)
    started, total = time.monotonic(), recipe.rounds * recipe.steps
    for number, examples in enumerate(_rounds(recipe, data, first, seed, workers), first):
        rng = np.random.default_rng([seed, number])
        torch.manual_seed(rng.integers(1 << 32))
        memory.append([{name: torch.from_numpy(v).to(device) for name, v in each.items()} for each in examples])
        if recipe.teacher:
            memory[-1] = _taught(recipe.teacher, network.eval(), memory[-1], recipe.batch)
        if number < done:
            continue
        with torch.no_grad():
            fresh = _batches(memory[-1], recipe.batch, min(recipe.steps, 30), rng)
            unseen = [evaluate(recipe.loss, network.eval(), batch) for batch in fresh]
            if recipe.difficulty:
                chances.append(_difficulties(recipe, network, memory[-1]))
        # Batches differ in shape and kind, so the end of training uses the fixed statistics that users get.
        _set_training(network, batch_statistics=number < recipe.batch_statistics * recipe.rounds)
        losses, began = [], time.monotonic()
        remembered = [example for each in memory for example in each]
        for step, batch in enumerate(_batches(remembered, recipe.batch, recipe.steps, rng, list(chances))):
            progress = (number * recipe.steps + step + 1) / (total + 1)
            for group in optimiser.param_groups:
                group["lr"] = recipe.learning_rate * float(np.interp(progress, *zip(*recipe.schedule, strict=True)))
            losses.append(gradients(batch))
            nn.utils.clip_grad_norm_(network.parameters(), 1)
            optimiser.step()
        state = {"network": network.state_dict(), "optimiser": optimiser.state_dict()}
        state |= {"rounds": number + 1, "chances": list(chances)}
        checkpoint.parent.mkdir(parents=True, exist_ok=True)
        torch.save(state, checkpoint.with_suffix(".part"))
        checkpoint.with_suffix(".part").replace(checkpoint)
        print(
            f"round {number + 1}/{recipe.rounds}: loss {torch.stack(unseen).mean():.4f} on its new examples "
            f"beforehand and {torch.stack(losses).mean():.4f} in training; "
            f"{time.monotonic() - began:.1f} s in steps, {time.monotonic() - started:.0f} s in all",
            flush=True,
        )
    return network


def _set_training(network: nn.Module, *, batch_statistics: bool) -> None:
    for module in network.train().modules():
        if isinstance(module, nn.BatchNorm2d):
            module.train(batch_statistics)


def _by_shape(examples: list[Batch]) -> list[list[int]]:
    """For each example, the indices of all that are shaped like it."""
    alike, groups = defaultdict(list), []
    for index, example in enumerate(examples):
        groups.append(alike[tuple(values.shape for values in example.values())])
        groups[-1].append(index)
    return groups


def _stacked(examples: list[Batch], chosen: Iterable[int]) -> Batch:
    return {name: torch.stack([examples[index][name] for index in chosen]).float() for name in examples[0]}


def _each_once(examples: list[Batch], size: int) -> Iterator[list[int]]:
    """The indices of all examples, in batches of one shape."""
    for index, group in enumerate(_by_shape(examples)):
        if index == group[0]:
            yield from (group[start : start + size] for start in range(0, len(group), size))


def _difficulties(recipe: Recipe, network: nn.Module, examples: list[Batch]) -> Tensor:
    found = torch.empty(len(examples))
    for chosen in _each_once(examples, recipe.batch):
        found[chosen] = evaluate(recipe.difficulty, network, _stacked(examples, chosen)).cpu()
    return found


@torch.no_grad()
def _taught(teacher: Callable, network: nn.Module, examples: list[Batch], size: int) -> list[Batch]:
    taught = list(examples)
    for chosen in _each_once(examples, size):
        batch = {name: values.half() for name, values in evaluate(teacher, network, _stacked(examples, chosen)).items()}
        for row, index in enumerate(chosen):
            taught[index] = {name: values[row] for name, values in batch.items()}
    return taught


def _batches(
    examples: list[Batch], size: int, count: int, rng: Generator, chances: list[Tensor] | None = None
) -> Iterator[Batch]:
    """`count` batches, each drawn afresh: with batch norm, a network learns fixed batches by heart."""
    groups = _by_shape(examples)
    weights = torch.cat(chances).double().numpy() if chances else None
    for index in rng.integers(len(examples), size=count):
        group = np.array(groups[index])
        shares = None if weights is None else weights[group] / weights[group].sum()
        yield _stacked(examples, group[rng.choice(len(group), size, replace=len(group) < size, p=shares)])


def _rounds(recipe: Recipe, data: Path, first: int, seed: int, workers: int) -> Iterator[list[Example]]:
    """Each round's examples; the next round's are made meanwhile."""
    load_corpus(data, "train")  # fills the cache before the workers race to
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:

        def submit(number: int) -> list:
            jobs = range(number * recipe.jobs, min(number + 1, recipe.rounds) * recipe.jobs)
            return [pool.submit(_work, recipe.examples, data, (seed, 1, job)) for job in jobs]

        coming = submit(first)
        for number in range(first, recipe.rounds):
            current, coming = coming, submit(number + 1)
            yield [example for job in current for example in job.result()]


def _work(examples: Callable[[Corpus, Generator], list[Example]], data: Path, seed: tuple) -> list[Example]:
    with using_cores(1):
        return examples(load_corpus(data, "train"), np.random.default_rng(seed))
