"""Redraws the lecture's figures, and prints its efficiencies.

python -m benchmarks.lecture [--seeds 30] [--data DIR]

With --data it also runs CIFAR 10x10.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from app.core.config import Config
from app.core.machine import Machine
from app.core.samples import Question, Sample
from app.evaluation.xor import LEAST_ERROR, gaussian_xor
from benchmarks import efficiency, figures, suites
from benchmarks.suites import ask, loss_of
from benchmarks.tables import print_markdown

TOYS = {"XOR": {}, "N-XOR": {"flip": True}, "R-XOR": {"angle": 45}}
QUESTIONS = 1_000
SIZES = (10, 25, 50, 100, 300, 750)
CURVE_SEEDS = 10
SYSTEMS = {"L2M": Config(), "Lifelong Forest": Config(system="lifelong")}


class Trial(NamedTuple):
    """XOR learns `first` samples, and then the `toy` learns `second`."""

    first: int
    toy: str
    second: int
    direction: str

    def __str__(self) -> str:
        return f"{self.first} of XOR, then {self.toy}"


TRIALS = (
    Trial(750, "N-XOR", 25, "forward"),
    Trial(25, "N-XOR", 750, "backward"),
    Trial(100, "R-XOR", 300, "backward"),
)


def draw_samples(toy: str, count: int, rng: np.random.Generator) -> list[Sample]:
    x, y = gaussian_xor(count, rng, **TOYS[toy])
    pairs = zip(x.tolist(), y.tolist(), strict=True)
    return [Sample(task=toy, features=point, label=label) for point, label in pairs]


def errors(trial: Trial, sizes: Sequence[int], config: Config, seed: int) -> np.ndarray:
    """The watched task's error alone and lifelong, as the second task reaches each size."""
    rng, config = np.random.default_rng(seed), replace(config, seed=seed)
    forward = trial.direction == "forward"
    exam = draw_samples(trial.toy if forward else "XOR", QUESTIONS, rng)
    together, alone, found = Machine(config), Machine(config), []
    together.observe(draw_samples("XOR", trial.first, rng))
    unhelped = None if forward else loss_of(ask(together, exam))
    for start, end in pairwise((0, *sizes)):
        lessons = draw_samples(trial.toy, end - start, rng)
        together.observe(lessons)
        if forward:
            alone.observe(lessons)
            unhelped = loss_of(ask(alone, exam))
        found.append([unhelped, loss_of(ask(together, exam))])
    return np.transpose(found)


def mean_errors(trial: Trial, sizes: Sequence[int], config: Config, seeds: int) -> np.ndarray:
    return np.mean([errors(trial, sizes, config, seed) for seed in range(seeds)], axis=0)


def rows(seeds: int) -> Iterator[list[str]]:
    for trial in TRIALS:
        for system, config in SYSTEMS.items():
            (alone,), (lifelong,) = mean_errors(trial, [trial.second], config, seeds)
            order = f"{trial.first} of XOR, then {trial.second} of {trial.toy}"
            gain = f"{trial.direction} {alone / lifelong:.2f}"
            yield [order, system, f"{alone:.3f}", f"{lifelong:.3f}", gain]


def draw_curves(seeds: int, path: Path) -> None:
    figure, grid = figures.panels(1, len(TRIALS), 10.5, 3.5)
    for axes, trial in zip(grid[0], TRIALS, strict=True):
        for (system, config), colour in zip(SYSTEMS.items(), figures.COLOURS, strict=False):
            alone, lifelong = mean_errors(trial, SIZES, config, seeds)
            axes.plot(SIZES, lifelong, "o-", color=colour, ms=4, label=system)
            axes.plot(SIZES, alone, "--", color=colour, label=f"{system}, the task alone")
        axes.axhline(LEAST_ERROR, color=figures.GREY, linestyle=":", label="least possible")
        watched = trial.toy if trial.direction == "forward" else "XOR"
        axes.set(xscale="log", xlabel=f"Samples of {trial.toy}", ylabel=f"Error on {watched}")
        axes.set_title(f"{trial.direction.title()}: {trial}", fontsize=10)
        axes.set_xticks(SIZES, SIZES)
        axes.minorticks_off()
        axes.set_ylim(bottom=0)
    figures.legend_above(figure, grid[0, 0])
    figures.save(figure, path)


def draw_posteriors(path: Path, few: int = 25, many: int = 750) -> None:
    figure, grid = figures.panels(2, len(TOYS), 8, 5.2)
    rng, ticks = np.random.default_rng(0), np.linspace(-1.2, 1.2, 80).tolist()
    for column, toy in zip(grid.T, TOYS, strict=True):
        helper = "N-XOR" if toy == "XOR" else "XOR"
        lessons, alone, together = draw_samples(toy, few, rng), Machine(), Machine()
        together.observe(draw_samples(helper, many, rng))
        questions = [Question(task=toy, features=[x, y]) for y in ticks for x in ticks]
        titles = (f"{few} of {toy}, alone", f"after {many} of {helper}")
        for axes, machine, title in zip(column, (alone, together), titles, strict=True):
            machine.observe(lessons)
            shares = [answer["probabilities"].get("1", 0) for answer in machine.predict(questions)]
            shades = {"cmap": "PuOr", "vmin": 0, "vmax": 1}
            image = axes.pcolormesh(ticks, ticks, np.reshape(shares, (len(ticks), -1)), **shades)
            points = np.array([[*sample["features"], sample["label"]] for sample in lessons]).T
            axes.scatter(*points[:2], c=points[2], s=22, edgecolors="white", **shades)
            axes.set(xlim=(-1.2, 1.2), ylim=(-1.2, 1.2), xticks=[], yticks=[], aspect="equal")
            axes.set_title(title, fontsize=10)
    figure.colorbar(image, ax=grid, shrink=0.6, label="Probability of label 1")
    figures.save(figure, path)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = figures.parser(__doc__)
    parser.add_argument("--seeds", type=int, default=30)
    options = parser.parse_args(arguments)
    header = ["Order", "System", "Error alone", "Error lifelong", "Efficiency"]
    print_markdown(header, rows(options.seeds))
    draw_curves(min(options.seeds, CURVE_SEEDS), options.figures / "lecture-curves.png")
    draw_posteriors(options.figures / "lecture-posteriors.png")
    if options.data:
        efficiency.report(suites.cifar(options.data), options.figures / "lecture-cifar.png")


if __name__ == "__main__":
    main()
