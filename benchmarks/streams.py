"""Two curves beside river: learning on after memory is full, and recovering from a change.

python -m benchmarks.streams [--data DIR]

Without --data it draws the second alone.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from app.core.config import Config
from app.core.machine import Machine
from app.evaluation.xor import LEAST_ERROR, gaussian_xor
from benchmarks import figures
from benchmarks.learners import RIVER
from benchmarks.suites import SUITES, Learner, Suite, frame_of, missed
from benchmarks.tables import print_markdown

Learners = Mapping[str, Callable[[], Learner]]

MEMORY = Config().memory_rows
LEARNERS: Learners = {"L2M": Machine, **RIVER}
STORAGES: Learners = {
    "L2M, memory of 1,000": partial(Machine, Config(memory_rows=1_000)),
    "L2M, unbounded": partial(Machine, Config(storage="unbounded")),
    "L2M, strict": partial(Machine, Config(storage="strict")),
}


def changing_xor(first: int, later: int) -> Suite:
    """One task: XOR, then N-XOR, then R-XOR."""
    rng = np.random.default_rng(0)
    parts = (
        gaussian_xor(first, rng),
        gaussian_xor(later, rng, flip=True),
        gaussian_xor(later, rng, angle=45),
    )
    x, labels = map(np.concatenate, zip(*parts, strict=True))
    return Suite(frame_of("changing", x, labels), block=10)


def misses(suite: Suite, learner: Learner) -> np.ndarray:
    """For each sample of a one-task stream, 1 if it was missed; NaN before scoring starts."""
    scored = missed(suite.run(learner))
    return np.concatenate([np.full(len(suite.lessons) - len(scored), np.nan), scored])


def compare(
    suite: Suite, learners: Learners, edges: Sequence[int], window: int, axes: Axes
) -> None:
    """Prints the error between each two edges, and plots it window by window."""
    found = {name: misses(suite, new()) for name, new in learners.items()}
    spans = list(pairwise(edges))
    print_markdown(
        ["Error in samples", *(f"{start + 1:,} to {end:,}" for start, end in spans)],
        ([name, *(f"{np.nanmean(m[a:b]):.3f}" for a, b in spans)] for name, m in found.items()),
    )
    for (name, row), colour in zip(found.items(), figures.COLOURS, strict=False):
        curve = np.nanmean(row.reshape(-1, window), axis=1)
        axes.plot(window * (np.arange(len(curve)) + 0.5), curve, color=colour, label=name)
    axes.set(xlabel="Samples", ylabel=f"Error in each {window:,}")


def report_change(learners: Learners, first: int, later: int, path: Path) -> None:
    figure, ((axes,),) = figures.panels(1, 1, 9, 3.4)
    soon, turn = later // 10, first + later
    edges = (first - later, first, first + soon, turn, turn + soon, turn + later)
    compare(changing_xor(first, later), learners, edges, soon // 2, axes)
    axes.axhline(LEAST_ERROR, color=figures.GREY, linestyle=":", label="least possible")
    for start, concept in ((first - later, "XOR"), (first, "N-XOR"), (turn, "R-XOR")):
        axes.text(start + later / 2, 0.9, concept, ha="center")
    axes.set(xlim=(first - later, turn + later), ylim=(0, 1))
    figures.legend_above(figure, axes)
    figures.save(figure, path)


def report_growth(suite: Suite, learners: Learners, path: Path) -> None:
    figure, ((axes,),) = figures.panels(1, 1, 9, 3.8)
    size = len(suite.lessons)
    compare(suite, learners, range(0, size + 1, size // 5), size // 20, axes)
    axes.axvline(MEMORY, color=figures.GREY, linestyle=":")
    axes.text(MEMORY, 0.8, " the default memory is full", color=figures.GREY, fontsize=9)
    ticks = (0.02, 0.05, 0.1, 0.2, 0.5, 1)
    axes.set_yscale("log")
    axes.set_yticks(ticks, ticks)
    axes.minorticks_off()
    figures.legend_above(figure, axes)
    figures.save(figure, path)


def main(arguments: Sequence[str] | None = None) -> None:
    options = figures.parser(__doc__).parse_args(arguments)
    report_change(LEARNERS, 6_000, 2_000, options.figures / "streams-change.png")
    if options.data:
        letters = SUITES["letter-stream"](options.data)
        report_growth(letters, {**LEARNERS, **STORAGES}, options.figures / "streams-growth.png")


if __name__ == "__main__":
    main()
