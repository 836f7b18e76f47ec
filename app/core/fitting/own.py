"""What a task, or a commons, can learn from its own rows alone."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from app.core.config import Config
from app.core.fitting.decider import fit_weights, head_for, worth_of
from app.core.fitting.forest import count_in_own_forest, grow
from app.core.fitting.landmarks import OwnLandmarks, Placed
from app.core.fitting.lesson import Ballot, Lesson
from app.core.fitting.prior import Custom
from app.core.fitting.ridge import Teaching, fit_ridge
from app.core.fitting.stages import boost
from app.core.fitting.view import build_view
from app.core.kernels.layout import (
    BOOSTED,
    FOREST,
    INPUTS,
    LINEAR,
    NEAR,
    OUTPUT,
    Array,
    Landmarks,
    Model,
)
from app.core.kernels.partition import TAME
from app.core.model import Transformers, assemble, no_forest, no_landmarks

OWN_ROLES = (FOREST, LINEAR, NEAR, BOOSTED)
MOST_RANK = 640  # of a linear fit, whose cost is the cube of this
BEHIND = 2.0  # the loss of few landmarks over the forest's
CURVED = 1.5  # their skill over a linear vote's
UNTOLD = 0.1  # numbers a row
LIGHTER = 0.35  # the best penalty for many landmarks, over that for few
MANY_COST = 3.0  # of many landmarks, in ordinary voters


class Decided(NamedTuple):
    """By these voters alone."""

    head: Array
    answers: Array  # held out


class OwnVoters:
    """Grows the forest at once. One that other voters have made idle is kept small."""

    def __init__(
        self, lesson: Lesson, config: Config, most_bytes: int, is_idle: bool = False
    ) -> None:
        self.lesson, self._config, self._most_bytes = lesson, config, most_bytes
        self.view = build_view(lesson.recall.rows, config.oblique, most_bytes // 8, lesson.rng)
        self.grown = grow(
            lesson, self.view, config.trees, config.thresholds, most_bytes // 2, is_idle
        )
        self.ballots: list[Ballot] = []
        self.has_many_landmarks = False
        self._stages = no_forest()
        self._near: OwnLandmarks | None = None
        self._placed: Placed | None = None

    def fit(self, resting: Sequence[int] = (), care: int = 1) -> Decided:
        """With a few landmarks, and without the `resting` roles."""
        lesson, plain = self.lesson, len(self.view.names)
        inputs, left_out = self.view.inputs[:, :plain], [*self._config.left_out, *resting]
        self.ballots.append(count_in_own_forest(lesson, self.grown))
        if LINEAR not in left_out and 0 < min(inputs.shape) <= MOST_RANK:
            teaching = Teaching(lesson.goals, lesson.weight, lesson.exam)
            fit = fit_ridge(inputs.clip(-TAME, TAME), teaching)
            self.ballots.append(fit.ballot(LINEAR, INPUTS))
        # Landmarks are rows, which strict storage may not keep.
        if plain and lesson.size > 3 and NEAR not in left_out and self._config.storage != "strict":
            self._near = OwnLandmarks(lesson, inputs, self.grown, self._most_bytes // 4)
            self._placed = self._near.few()
            self.ballots.append(self._near.ballot(self._placed))
        if BOOSTED not in left_out and (
            boosted := boost(lesson, self.view.inputs, self._most_bytes // 8, care)
        ):
            self._stages = boosted[0]
            self.ballots.append(boosted[1])
        return self._decide(self.ballots)

    def _decide(self, ballots: Sequence[Ballot]) -> Decided:
        head = head_for(self.lesson)
        return Decided(head, fit_weights(self.lesson, head, self.outputs(), ballots, Custom()))

    def wants_many_landmarks(self, had_many: bool = False) -> bool:
        """If the few leave much untold, far outdo a linear vote, and are not far behind trees."""
        if not (self._near and self._placed and self._near.has_room_for_many):
            return False
        if had_many:
            return True
        lesson = self.lesson
        skills = {ballot.role: lesson.skill(ballot.answers(lesson)) for ballot in self.ballots}
        return (
            self._placed.untold > UNTOLD * lesson.size
            and skills[NEAR] > CURVED * skills.get(LINEAR, 0)
            and 1 - skills[NEAR] < BEHIND * (1 - skills[FOREST])
        )

    def try_many_landmarks(self, with_few: Decided) -> Decided:
        """Takes them if they do enough better."""
        lesson, near, few = self.lesson, self._near, self._placed
        assert near
        assert few
        many = near.many(LIGHTER * few.fit.penalty)
        ballots = [near.ballot(many) if b.role == NEAR else b for b in self.ballots]
        with_many = self._decide(ballots)
        saved = lesson.log_loss(with_few.answers) - lesson.log_loss(with_many.answers)
        if saved < MANY_COST * worth_of(lesson):
            return with_few
        self.ballots, self._placed, self.has_many_landmarks = ballots, many, True
        return with_many

    def outputs(self) -> Array:
        outputs = np.zeros(self.lesson.width, OUTPUT)
        outputs["sum"] = self.lesson.sums
        outputs["peers"] = 0 if self.lesson.regression else 1 / self.lesson.width
        return outputs

    def model(
        self,
        head: Array,
        outputs: Array,
        ballots: Sequence[Ballot],
        precedents: Landmarks | None = None,
    ) -> Model:
        roles = {ballot.role for ballot in ballots}
        transformers = Transformers(
            self.view.entries,
            self.view.pairs,
            self._placed.landmarks
            if self._placed and NEAR in roles
            else no_landmarks(len(self.view.names)),
            precedents or no_landmarks(),
            self.grown.forest,
            self._stages if BOOSTED in roles else no_forest(),
        )
        voters = [voter for ballot in ballots for voter in ballot.voters]
        return assemble(head, transformers, voters, outputs, self.lesson.width)

    def importance(self, most: int = 50) -> dict[int, float]:
        """Each feature's share of what the forest's splits gained, by key."""
        names, pairs = self.view.names, self.view.pairs
        gains = self.grown.gains[: len(names) + len(pairs)]
        of_pairs = np.tile(gains[len(names) :] / 2, 2)
        keys, places = np.unique(
            np.concatenate([names, names[pairs["first"]], names[pairs["second"]]]),
            return_inverse=True,
        )
        shares = np.bincount(places, np.concatenate([gains[: len(names)], of_pairs]))
        order = np.argsort(-shares, kind="stable")[:most]
        return {int(keys[i]): float(shares[i] / gains.sum()) for i in order if shares[i] > 0}


def earning(ballots: Sequence[Ballot], weights: Array) -> list[Ballot]:
    """The forest always stays: other tasks borrow it, and metrics compare with it."""
    return [ballot for ballot in ballots if ballot.role == FOREST or weights[ballot.role] > 0]
