"""The weights that a decider expects before it has seen a vote.

A task with few rows cannot tell which voters to trust, so it starts from its family's habit: the
summed decider problems of peers that were about as large.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from app.core.fitting.lesson import Ballot, Lesson
from app.core.fitting.problem import set_problem
from app.core.kernels import layout
from app.core.kernels.layout import GUIDE, ROLES, Array
from app.core.model import new_head

FIRST_GUESS = {
    layout.FOREST: 0.5,
    layout.BORROWED: 0.05,
    layout.GUIDE: 0.5,
    layout.LINEAR: 0.1,
    layout.NEAR: 0.4,
    layout.BOOSTED: 0.3,
    layout.MAPPED: 0.1,
    layout.ALIKE: 0.1,
    layout.OWN_IDS: 0.3,
    layout.SHARED_IDS: 0.6,
    layout.RECENT: 0.0,
    layout.TREND: 0.0,
    layout.SLOPE: 0.0,
}
# The weights of the roles that can vote before a task has any samples.
TRUSTED, FIRST_TRUST = [GUIDE, layout.SHARED_IDS], (1.0, 0.6)
DOUBT, DOUBT_GROWTH = 0.3, 0.3  # a weight's deviation about its prior: this, plus this share of it
HABIT_DOUBT, TRUST_DOUBT = 0.3, 0.6
HABIT_ROWS, HABIT_KEPT = 200, 0.99
THIN = 12
TILT, HANDICAP = 0.25, 6.0
ANSWERS = (GUIDE, layout.MAPPED)


def size_class(rows: int) -> int:
    return min(rows.bit_length(), 11)


class Custom(NamedTuple):
    """What a family has found to work."""

    habit: Array | None = None  # of tasks of about this size
    trust: Sequence[float] = ()  # see `trust_of`


def set_prior(lesson: Lesson, head: Array, ballots: Sequence[Ballot], custom: Custom) -> None:
    state, roles = head[0], [ballot.role for ballot in ballots]
    guess = np.zeros(ROLES)
    guess[roles] = [FIRST_GUESS[role] for role in roles]
    if GUIDE in roles:
        guess *= lesson.size / (lesson.size + THIN)
        if custom.trust and custom.habit is None:
            guess = np.minimum(guess, np.array(custom.trust) + 0.02)
        guide, guess[layout.SHARED_IDS] = first_weights(custom.trust)
        own = guess[[layout.FOREST, layout.LINEAR, layout.NEAR, layout.BOOSTED]].sum()
        guess[GUIDE] = max(guess[GUIDE], guide * (1 - own / 2))
    _expect(head, _tilted(lesson, ballots, guess), TRUST_DOUBT if custom.trust else 1.0)
    if custom.habit is not None:
        set_problem(head, custom.habit, roles)
        _expect(head, state["weights"].copy(), HABIT_DOUBT)


def _tilted(lesson: Lesson, ballots: Sequence[Ballot], guess: Array) -> Array:
    """Moves the guess toward the roles that answer best alone.

    When few rows are all answered rightly by many mixtures, only this tells those apart.
    """
    losses = {
        ballot.role: lesson.loss(ballot.answers(lesson)) + (1e-6 if lesson.regression else 1e-3)
        for ballot in ballots
        if ballot.role < layout.OWN_IDS and ballot.role != layout.BOOSTED
    }
    # A mapped answer has few numbers to fit, so its lead is the least likely to be luck.
    roles, found = list(losses), np.array(list(losses.values()))
    others = ~np.isin(roles, ANSWERS)
    found[others] *= 1 + HANDICAP * lesson.loss(lesson.means) / lesson.size / found[others].min()
    tilted = guess[roles] * (found.min() / found) ** (TILT * min(lesson.size, 40))
    guess = guess.copy()
    guess[roles] = tilted * guess[roles].sum() / tilted.sum()
    return guess


def _expect(head: Array, weights: Array, doubt: float) -> None:
    head["prior"] = head["weights"] = weights
    head["firmness"] = 1 / (doubt * (DOUBT + DOUBT_GROWTH * weights)) ** 2
    head["firmness"][0, layout.RECENT :] = 1 / DOUBT**2


def with_habit(habit: Array | None, problem: Array, rows: int) -> Array:
    added = problem * min(1.0, HABIT_ROWS / rows)
    return added if habit is None else HABIT_KEPT * habit + added


def trust_of(habits: Iterable[Array]) -> list[float]:
    """By role, how a family's tasks of all sizes weigh it; a TRUSTED one, if they had no others."""
    head, problem = new_head(False), np.sum(list(habits), axis=0)
    _expect(head, np.array([FIRST_GUESS[role] for role in range(ROLES)]), 1.0)
    set_problem(head, problem, range(ROLES))
    trust = head[0]["weights"].copy()
    head["prior"][0, TRUSTED] = FIRST_TRUST
    set_problem(head, problem, TRUSTED)
    trust[TRUSTED] = head[0]["weights"][TRUSTED]
    return list(trust.tolist())


def first_weights(trust: Sequence[float]) -> list[float]:
    """Of the TRUSTED roles, in a task too thin to tell."""
    return [trust[role] for role in TRUSTED] if trust else list(FIRST_TRUST)
