"""What a task, or a commons, can learn from its own rows alone."""

from collections.abc import Sequence

import numpy as np

from app.core.config import Config
from app.core.fitting.decider import fit_weights, head_for, worth_of
from app.core.fitting.forest import count_in_own_forest, grow, held_out
from app.core.fitting.landmarks import OwnLandmarks
from app.core.fitting.lesson import Ballot, Lesson
from app.core.fitting.prior import Custom
from app.core.fitting.ridge import Teaching, fit_ridge
from app.core.fitting.space import space_of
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
BEHIND = 2.0  # few landmarks with this many times the best voter's loss are not worth more
MANY_COST = 2.0  # of many landmarks, in ordinary voters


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
        self._stages, self._landmarks = no_forest(), no_landmarks(len(self.view.names))
        self._near: OwnLandmarks | None = None

    def fit(self, resting: Sequence[int] = (), care: int = 1) -> tuple[Array, Array]:
        """Returns the head of a model with these voters only, and its held-out answers."""
        lesson, plain = self.lesson, len(self.view.names)
        left_out = [*self._config.left_out, *resting]
        inputs = self.view.inputs[:, :plain]
        self.ballots.append(count_in_own_forest(lesson, self.grown))
        if LINEAR not in left_out and 0 < min(inputs.shape) <= MOST_RANK:
            fit = fit_ridge(
                inputs.clip(-TAME, TAME), Teaching(lesson.goals, lesson.weight, lesson.exam)
            )
            self.ballots.append(fit.ballot(LINEAR, INPUTS))
        # Landmarks are rows, which strict storage may not keep.
        if plain and lesson.size > 3 and NEAR not in left_out and self._config.storage != "strict":
            space = space_of(lesson, inputs, self.grown.gains[:plain])
            self._near = OwnLandmarks(lesson, space, self._most_bytes // 4)
            self._landmarks = self._near.few.landmarks
            self.ballots.append(self._near.ballot(self._near.few))
        if BOOSTED not in left_out and (
            boosted := boost(lesson, self.view.inputs, self._most_bytes // 8, care)
        ):
            self._stages = boosted[0]
            self.ballots.append(boosted[1])
        return self._decide(self.ballots)

    def _decide(self, ballots: Sequence[Ballot]) -> tuple[Array, Array]:
        head = head_for(self.lesson)
        return head, fit_weights(self.lesson, head, self.outputs(), ballots, Custom())

    def wants_many_landmarks(self, earlier: int = 0) -> bool:
        """`earlier` is how many the model to replace has."""
        if not (self._near and self._near.is_cramped(earlier)):
            return False
        lesson = self.lesson
        losses = {b.role: lesson.loss(b.answers(lesson)) for b in self.ballots if b.role != BOOSTED}
        return bool(losses[NEAR] < BEHIND * min(losses.values()))

    def try_many_landmarks(self, answers: Array) -> tuple[Array, Array] | None:
        """Takes them, and returns what `fit` does, if they do enough better than `answers`."""
        assert self._near
        lesson = self.lesson
        votes = held_out(lesson, self.grown, np.arange(lesson.size), np.ones(1))[0]
        many = self._near.place_many(((votes - lesson.goals) ** 2).sum(axis=1))
        ballots = [self._near.ballot(many) if b.role == NEAR else b for b in self.ballots]
        decided = self._decide(ballots)
        if lesson.log_loss(answers) - lesson.log_loss(decided[1]) < MANY_COST * worth_of(lesson):
            return None
        self.ballots, self._landmarks = ballots, many.landmarks
        return decided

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
            self._landmarks if NEAR in roles else no_landmarks(len(self.view.names)),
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
