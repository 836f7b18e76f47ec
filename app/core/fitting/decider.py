"""Fits the decider's weights to held-out votes."""

from collections.abc import Sequence

import numpy as np

from app.core.fitting.lesson import Ballot, Lesson
from app.core.fitting.prior import Custom, set_prior
from app.core.fitting.problem import problem_of, set_problem
from app.core.kernels import layout
from app.core.kernels.decide import sit_exam, solve
from app.core.kernels.layout import GUIDE, ROLES, Array
from app.core.model import new_head

RECRUITED = (layout.BORROWED, layout.ALIKE, layout.MAPPED)
# Votes whose penalty or recruits were chosen on the exam look better there than they are, by about
# this many standard errors.
LUCK = {
    layout.BORROWED: 0.7,
    layout.MAPPED: 0.7,
    layout.ALIKE: 0.7,
    layout.LINEAR: 0.3,
    layout.NEAR: 0.3,
}
RIGID = 1e30  # a firmness that no stream moves
SMOOTHING = 0.2
# From this many rows on, a costly role must be worth this much log loss a row. Dearest first.
MATURE, WORTH = 1000, 0.005
YOUNG = 256  # recruits are judged from this many rows on, and more harshly as the rows grow
CHANCE = 0.5  # the log loss that a useless role saves in a whole exam
COSTLY = (*RECRUITED, GUIDE, layout.BOOSTED, layout.NEAR, layout.FOREST)
STREAM_ROWS = 200  # an exam counts as no more samples than this beside the stream that follows


def head_for(lesson: Lesson) -> Array:
    head = new_head(lesson.regression)
    state = head[0]
    state["centre"], state["scale"], state["mass"] = lesson.centre, lesson.scale, lesson.mass
    state["unit"] = lesson.recall.facts["sent"].mean(dtype=np.float64)
    state["squares"] = lesson.weight.astype(np.float64) @ lesson.goals[:, 0] ** 2
    state["smoothing"], state["spread"] = SMOOTHING, lesson.spread
    return head


def fit_weights(
    lesson: Lesson, head: Array, outputs: Array, ballots: Sequence[Ballot], custom: Custom
) -> Array:
    """Sets the head's decider, and returns its held-out answers."""
    state = head[0]
    set_prior(lesson, head, ballots, custom)
    votes = np.zeros((len(lesson.exam), ROLES, len(outputs)), np.float32)
    for ballot in ballots:
        votes[:, ballot.role, : ballot.votes.shape[1]] = ballot.votes
    voted = sum(1 << ballot.role for ballot in ballots if ballot.votes.any())
    answers = sit_exam(head, outputs, voted, votes, lesson.recall.facts[lesson.exam])
    luck = np.array([LUCK.get(role, 0.0) for role in range(ROLES)])
    luck *= 1.3 * (1 - max(lesson.skill(answers), 0))
    state["pull"] -= luck * np.sqrt(np.abs(state["curvature"].diagonal()))
    solve(head)
    return answers


def worth_of(lesson: Lesson) -> float:
    """The log loss a row that a costly role must save. With a rare class there is less to save."""
    rates = lesson.sums / lesson.mass
    bits = 1.0 if lesson.regression else -float(rates @ np.log2(rates + 1e-12))
    return max(WORTH * min(bits, 1.0), CHANCE / len(lesson.exam))


def dismiss_idle(
    lesson: Lesson, head: Array, ballots: Sequence[Ballot], recruits: int = 0
) -> list[int]:
    """Takes the weight from costly roles that the others can make up for, and lists them."""
    rows = len(lesson.exam)
    judged = COSTLY if rows >= MATURE else RECRUITED if rows >= YOUNG else ()
    problem, kept = problem_of(head), [ballot.role for ballot in ballots]
    worth, panel_cost = worth_of(lesson) * rows, max(recruits * min(rows / MATURE, 1) ** 2, 1)
    for role in judged:
        if role in kept:
            trial = head.copy()
            set_problem(trial, problem, others := [other for other in kept if other != role])
            cost = panel_cost if role in RECRUITED else 1
            if _loss(trial, problem) - _loss(head, problem) < cost * worth:
                head[:], kept = trial, others
    return [role for role in judged if role not in kept]


def _loss(head: Array, problem: Array) -> float:
    weights = head[0]["weights"]
    return float(weights @ (problem[:, :-1] @ weights / 2 - problem[:, -1]))


def loosen(head: Array, exam_rows: int) -> None:
    """Keeps the weights, but lets the stream outvote the exam soon."""
    state = head[0]
    state["curvature"] *= min(1.0, STREAM_ROWS / exam_rows)
    state["pull"] = state["curvature"] @ state["weights"]
    state["prior"] = state["weights"]
