"""Forward and backward efficiency on tasks that arrive in turn: the lecture's CIFAR 10x10."""

from pathlib import Path

import numpy as np

from app.core.config import Config
from app.core.machine import Machine
from benchmarks import figures
from benchmarks.learners import Batch
from benchmarks.suites import Learner, Suite, ask, by_task, loss_of
from benchmarks.tables import print_markdown


def trees_used(machine: Machine, name: str) -> int:
    """In its own forest, its recruits' and its guide's."""
    task = machine.task(name)
    models = [task.model, *(machine.state.advisors[i].model for i in task.ledger.links if i > 0)]
    return sum(len(model.forest.roots) - 1 for model in models)


def report(suite: Suite, path: Path) -> None:
    lessons, exams = by_task(suite.lessons), by_task(suite.exam)
    tasks, machine = list(lessons), Machine()
    errors = np.full((len(tasks), len(tasks)), np.nan)  # of each task, after each turn
    trees = dict.fromkeys(tasks, 0)
    for turn, newest in enumerate(tasks):
        machine.observe(lessons[newest])
        for place, task in enumerate(tasks[: turn + 1]):
            errors[place, turn] = loss_of(ask(machine, exams[task]))
            trees[task] = max(trees[task], trees_used(machine, task))

    def error_alone(learner: Learner, task: str) -> float:
        learner.observe(lessons[task])
        return loss_of(ask(learner, exams[task]))

    lone_learners = {
        "L2M": lambda task: Machine(),
        "L2M with as many trees": lambda task: Machine(Config(trees=trees[task])),
        "as many extra trees": lambda task: Batch("ExtraTrees", n_estimators=trees[task]),
    }
    alone = {
        name: np.array([error_alone(new(task), task) for task in tasks])
        for name, new in lone_learners.items()
    }
    in_turn, at_end = errors.diagonal().mean(), errors[:, -1].mean()
    print(f"Error {in_turn:.4f} after a task's own turn, and {at_end:.4f} after the last.")
    print(f"A task uses {min(trees.values())} to {max(trees.values())} trees.\n")
    means = {name: found.mean() for name, found in alone.items()}
    print_markdown(
        ["Lone learner", "Its error", "Forward", "Backward", "Overall"],
        (
            [name, *(f"{x:.3f}" for x in (mean, mean / in_turn, in_turn / at_end, mean / at_end))]
            for name, mean in means.items()
        ),
    )
    _draw(errors, alone, path)


def _draw(errors: np.ndarray, alone: dict[str, np.ndarray], path: Path) -> None:
    figure, ((forward, backward),) = figures.panels(1, 2, 10, 3.6)
    turns = np.arange(1, len(errors) + 1)
    for (name, lone), colour in zip(alone.items(), figures.COLOURS, strict=False):
        forward.plot(
            turns, lone / errors.diagonal(), "o-", ms=4, color=colour, label=f"over {name}"
        )
    forward.margins(y=0.3)  # room for the legend
    forward.legend(frameon=False, fontsize=8, loc="lower right")
    forward.set(xlabel="Task", ylabel="Forward efficiency")
    ratios = errors.diagonal()[:, None] / errors
    backward.plot(turns, ratios.T, color=figures.COLOURS[4], linewidth=1)
    backward.lines[0].set_label("each task, from its own turn")
    backward.plot(turns, np.nanmean(ratios, axis=0), "o-", color=figures.COLOURS[0], label="mean")
    backward.legend(frameon=False, fontsize=8)
    backward.set(xlabel="Tasks learned", ylabel="Backward efficiency")
    for axes in (forward, backward):
        axes.axhline(1, color=figures.GREY, linestyle=":")
        axes.set_xticks(turns)
    figures.save(figure, path)
