"""Finds the peers that help a task, and casts its votes in their forests and their opinions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from app.core.advisor import Advice, Advisor
from app.core.config import Config
from app.core.fitting.forest import leaves_at
from app.core.fitting.landmarks import landmark_counts, place_landmarks
from app.core.fitting.lesson import Ballot, Lesson
from app.core.fitting.ridge import STIFFNESS, Teaching, fit_ridge
from app.core.fitting.space import space_of
from app.core.kernels.count import held_out_votes
from app.core.kernels.grow import Targets
from app.core.kernels.layout import (
    ALIKE,
    BORROWED,
    BRANCH_CELLS,
    BRANCHES,
    CORRECT,
    FIXED,
    MAPPED,
    OPINIONS,
    PANEL,
    PRECEDENTS,
    Array,
    Landmarks,
)
from app.core.model import Voter, no_landmarks

AUDITION_ROWS = 128
LEAST_GAIN = 2.0  # about twice the log likelihood that a recruit must add to the task's mean
RIVALRY = 0.3  # and the share of the best recruit's gain
SHRINK = np.array([4.0])
FORESTS, MOST_BORROWING_ROWS = 3, 512  # only the best recruits' forests, and only for a thin task


class Hearing(NamedTuple):
    advisor: Advisor
    advice: Advice  # on the exam's rows


def audition(
    lesson: Lesson, candidates: Sequence[Advisor], most: int, most_bytes: int
) -> list[Hearing]:
    """The candidates whose cells tell most about this task, the best first.

    A task keeps its recruits alive, so together they may hold `most_bytes`.
    """
    rows = np.sort(lesson.rng.permutation(lesson.exam)[:AUDITION_ROWS])
    goals, weight, each = lesson.goals[rows], lesson.weight[rows], np.arange(len(rows))
    targets = Targets(
        lesson.targets.output[rows], lesson.targets.amount[rows], weight, lesson.width
    )
    means = (weight @ goals - weight[:, None] * goals) / (weight.sum() - weight[:, None])

    def loss(votes: Array) -> float:
        return float(weight @ ((goals - votes) ** 2).sum(axis=1)) + 1e-9

    hearings, losses = [], []
    for advisor in candidates:
        advice = advisor.consult(lesson.recall, rows)
        everyone = np.ones(advice.stops.shape, np.bool_)
        forest = advisor.model.forest
        counted = held_out_votes(forest, advice.stops, everyone, targets, each, SHRINK, True)[0]
        hearings.append(Hearing(advisor, advice))
        losses.append(loss(counted))
    gains = len(rows) * np.log(loss(means) / np.array(losses))
    bar = max(LEAST_GAIN, RIVALRY * gains.max(initial=0))
    best = [hearings[i] for i in np.argsort(-gains)[:most] if gains[i] > bar]
    pinned = np.cumsum([heard.advisor.bytes for heard in best])
    del best[np.count_nonzero(pinned <= most_bytes) :]
    if len(rows) == len(lesson.exam):
        return best
    return [Hearing(advisor, advisor.consult(lesson.recall, lesson.exam)) for advisor, _ in best]


class Recruits:
    """A task's voters among its recruits. Hearing i is the model's source i + 1."""

    def __init__(
        self, lesson: Lesson, hearings: Sequence[Hearing], config: Config, most_bytes: int
    ) -> None:
        exam = lesson.exam
        self._teaching = Teaching(lesson.goals[exam], lesson.weight[exam], np.arange(len(exam)))
        self._hearings, self._precedents = hearings, no_landmarks()
        self.ballots: list[Ballot] = []
        if not hearings:
            return
        opinions = np.hstack([heard.advice.opinions for heard in hearings])
        mapped = fit_ridge(opinions, self._teaching)
        self.ballots.append(mapped.ballot(MAPPED, OPINIONS, CORRECT, PANEL))
        if config.storage == "strict":  # precedents are rows, which it may not keep
            self._precedents = no_landmarks(opinions.shape[1])
        else:
            self._place(lesson, opinions, most_bytes // 2)
        cells = max(len(heard.advice.stops) for heard in hearings) * BRANCH_CELLS
        forests = min(FORESTS, most_bytes // (8 * cells * (lesson.width + 1)))
        if forests and len(exam) <= MOST_BORROWING_ROWS:
            self._borrow([_branches(heard) for heard in hearings[:forests]])

    def _place(self, lesson: Lesson, opinions: Array, most_bytes: int) -> None:
        space = space_of(lesson, opinions)
        count, _ = landmark_counts(space, lesson.width, most_bytes)
        chosen = lesson.rng.permutation(len(opinions))[:count]
        placed = place_landmarks(space, self._teaching, chosen)
        self._precedents = placed.landmarks
        self.ballots.append(placed.fit.ballot(ALIKE, PRECEDENTS, FIXED, PANEL))

    def _borrow(self, strengths: list[Array]) -> None:
        """One ridge fit over the cells of several forests."""
        fit = fit_ridge(np.hstack(strengths), self._teaching)
        ends = np.cumsum([part.shape[1] for part in strengths])
        tables, masses = np.split(fit.table, ends), np.split(STIFFNESS * len(ends) * fit.mass, ends)
        tables[0] += fit.table[-1]  # the intercept, since a forest's strengths sum to 1
        voters = [
            Voter(BORROWED, BRANCHES, CORRECT, tables[i], masses[i], i + 1)
            for i in range(len(ends))
        ]
        self.ballots.append(Ballot(BORROWED, voters, fit.votes))

    def needed_by(self, ballots: Sequence[Ballot]) -> tuple[list[int], Landmarks]:
        """The ids of the advisors that these ballots consult, and their precedents."""
        ids = [heard.advisor.card.id for heard in self._hearings]
        sources = [voter.source for ballot in ballots for voter in ballot.voters]
        if PANEL not in sources:
            return ids[: max(0, *sources)], no_landmarks()
        if any(ballot.role == ALIKE for ballot in ballots):
            return ids, self._precedents
        return ids, no_landmarks(len(self._precedents.stretch))


def _branches(heard: Hearing) -> Array:
    forest, stops = heard.advisor.model.forest, heard.advice.stops
    trees, rows = stops.shape
    cells = forest.branches[leaves_at(forest, stops)]
    strengths = np.zeros((rows, trees * BRANCH_CELLS), np.float32)
    strengths[np.arange(rows), cells] = 1 / trees
    return strengths
