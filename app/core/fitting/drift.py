"""For a stream that moves: follow its latest misses and slopes, and leave out a passed concept."""

import numpy as np

from app.core.config import MIB
from app.core.fitting.forest import grow, leaves_at
from app.core.fitting.lesson import Ballot, Lesson
from app.core.fitting.view import build_view
from app.core.kernels.count import count_votes
from app.core.kernels.layout import (
    BRANCH_CELLS,
    BRANCHES,
    FOLLOW,
    INPUTS,
    RECENT,
    SLOPE,
    TRACK,
    TREND,
    WHOLE,
    Array,
    Forest,
)
from app.core.kernels.partition import TAME, walk_rows
from app.core.kernels.vote import track_rows
from app.core.memory import Recall
from app.core.model import Voter

RECENT_MASS, TREND_MASS = 2.0, 0.3  # each sample moves a cell 1 / (mass + 1) of the way
CLASS_MASS, VALUE_MASS = 1.25, 4.0  # each sample moves the slopes 1 / mass of the way
LEAST_TRACKED, TRACKED_ROWS, MOST_SLOPES = 128, 512, 4096
LEAST_ROWS, JUDGES = 16, 256
CLEARLY_BETTER = 0.7
TRIFLE = 0.01  # of the variance: losses below it tell no start from another
TRIAL_TREES = 12


def following_ballots(lesson: Lesson, forest: Forest) -> list[Ballot]:
    """They start blank, and only the stream can give them weight."""
    branches, ballots = (len(forest.roots) - 1) * BRANCH_CELLS, []
    for role, partition, cells, mass in (
        (RECENT, BRANCHES, branches, RECENT_MASS),
        (TREND, WHOLE, 1, TREND_MASS),
    ):
        table = np.zeros((cells, lesson.width), np.float32)
        voter = Voter(role, partition, FOLLOW, table, np.full(cells, mass))
        ballots.append(Ballot(role, [voter], np.zeros((len(lesson.exam), 0))))
    return ballots


def tracking_ballots(lesson: Lesson, inputs: Array) -> list[Ballot]:
    """A linear vote that has run through the latest rows. Only the stream can give it weight."""
    if lesson.size < LEAST_TRACKED or not 0 < inputs.shape[1] * lesson.width <= MOST_SLOPES:
        return []
    latest = np.pad(inputs[-TRACKED_ROWS:].clip(-TAME, TAME), ((0, 0), (0, 1)), constant_values=1)
    table = np.zeros((latest.shape[1], lesson.width), np.float32)
    mass = np.full(len(table), VALUE_MASS if lesson.regression else CLASS_MASS, np.float32)
    sent = lesson.recall.facts["sent"][-TRACKED_ROWS:]
    track_rows(table, mass, latest, lesson.goals[-TRACKED_ROWS:], lesson.spread, sent / sent.mean())
    voter = Voter(SLOPE, INPUTS, TRACK, table, mass)
    return [Ballot(SLOPE, [voter], np.zeros((len(lesson.exam), 0)))]


def present_rows(facts: Array, classes: int, since: int) -> Array:
    """Rows from `since` on, and those of classes that have not been seen since."""
    present = facts["id"] >= since
    if classes:
        present |= ~np.isin(facts["target"], facts["target"][present])
    return np.flatnonzero(present)


def choose_since(
    recall: Recall, classes: int, since: int, change: int, rng: np.random.Generator
) -> int:
    """Where the present concept begins: older rows go only if the newest do clearly better so.

    The newest are all left out together, or a passing run of like samples would vouch for itself.
    """
    newest = min(int((recall.facts["id"] >= max(since, change)).sum()), JUDGES)
    if newest < LEAST_ROWS or newest == len(recall.facts):
        return since
    best, least = 0, np.inf
    trifle = TRIFLE * (1.0 if classes else float(recall.facts["target"].var()))
    for start in sorted({0, since, max(since, change)}):
        rows = recall.take(present_rows(recall.facts, classes, start))
        loss = trifle + _loss_on_last(rows, classes, newest // 2, rng)
        if loss < CLEARLY_BETTER * least:
            best, least = start, loss
    return best


def _loss_on_last(recall: Recall, classes: int, count: int, rng: np.random.Generator) -> float:
    """The mean squared miss on the last rows, of a small forest that is grown on the others."""
    view, size = build_view(recall.rows, False, MIB, rng), len(recall.facts) - count
    lesson = Lesson(recall.part(0, size), classes, rng, 0)
    grown = grow(lesson, view._replace(inputs=view.inputs[:size]), TRIAL_TREES, 1, MIB, True)
    everyone = np.ones_like(grown.unseen)
    table, _ = count_votes(grown.forest, grown.stops, everyone, lesson.targets, 1.0)
    leaves = leaves_at(grown.forest, walk_rows(grown.forest, view.inputs[size:]))
    votes = table[leaves].mean(axis=1, dtype=np.float64)
    truth = recall.facts["target"][size:, None]
    misses = lesson.centre + lesson.scale * votes - (truth == range(classes) if classes else truth)
    return float((misses**2).sum() / count)


def expect_losses(head: Array, misses: Array) -> None:
    """What the watch for change should take as usual, on the scale of `record.surprise`."""
    state = head[0]
    scale = 9 * state["noise"] if state["regression"] else 2
    losses = np.minimum((misses**2).sum(axis=1) / scale, 1)
    state["usual_loss"], state["usual_square"] = losses.mean(), (losses**2).mean()
    state["watched"] = min(len(losses), 100)
