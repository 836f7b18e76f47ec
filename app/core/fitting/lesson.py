"""Remembered rows in the form that voters are fitted to."""

from typing import NamedTuple

import numpy as np

from app.core.kernels.grow import Targets
from app.core.kernels.layout import GUIDE, Array
from app.core.memory import Recall
from app.core.model import Voter

EXAM_ROWS = 1024


class Lesson:
    """Weights have a mean of 1, and values a deviation of 1. `classes` is 0 for values."""

    def __init__(
        self,
        recall: Recall,
        classes: int,
        rng: np.random.Generator,
        exam_rows: int,
        peers_scale: float = 0.0,
    ):
        self.rng, self.size = rng, len(recall.facts)
        self.regression, self.width = not classes, classes or 1
        facts = recall.facts.copy()
        facts["weight"] = np.maximum(facts["weight"] / facts["weight"].mean(), 1e-4)
        self.recall, self.weight = Recall(recall.rows, facts), facts["weight"].astype(np.float32)
        # Memory favours rows near the borders of classes. A partition should too, so rows shape
        # one without the weight of those that they stand for.
        sent = np.maximum(facts["sent"] / facts["sent"].mean(), np.float32(1e-4))
        self.shaping_weight = sent if classes else self.weight
        self.centre, self.scale = 0.0, 1.0
        output, amount = np.zeros(self.size, np.uint32), np.ones(self.size, np.float32)
        if classes:
            output[:] = facts["target"]
        else:
            self.centre = float(np.average(facts["target"], weights=facts["weight"]))
            apart = facts["target"] - self.centre
            self.scale = float(np.sqrt(np.average(apart**2, weights=facts["weight"])))
            if self.scale <= max(1e-14 * abs(self.centre), 1e-100):
                self.scale = peers_scale or max(abs(self.centre), 1.0)
            elif peers_scale:  # a few values may lie close together by chance
                pull = np.clip(np.log(peers_scale / self.scale), -6, 6) * 3 / (self.size + 2)
                self.scale *= float(np.exp(pull))
            amount[:] = apart / self.scale
        self.targets = Targets(output, amount, self.weight, self.width)
        self.goals = np.zeros((self.size, self.width), np.float32)
        self.goals[np.arange(self.size), output] = amount
        self.sums = self.weight.astype(np.float64) @ self.goals
        self.mass = float(self.weight.sum(dtype=np.float64))
        impurity = max(1 - self.sums @ self.sums / self.mass**2, 10 / (self.size + 20))
        self.spread = float(impurity / np.log2(max(classes, 2))) if classes else 1.0
        # The rows whose held-out votes are worked out, and the mean of the others beside each.
        self.exam = np.sort(rng.permutation(self.size)[:exam_rows])
        weight = self.weight[self.exam, None]
        rest = np.maximum(self.mass - weight, 1e-9)
        self.means = (self.sums - weight * self.goals[self.exam]) / rest

    def loss(self, answers: Array) -> Array:
        """The mean squared error of answers to the exam, which for classes is Brier's score."""
        squares = ((answers - self.goals[self.exam]) ** 2).sum(axis=-1)
        return np.asarray(squares @ self.weight[self.exam] / self.weight[self.exam].sum())

    def log_loss(self, answers: Array) -> float:
        """Of answers to the exam. For values, that of a normal noise, less a constant."""
        if self.regression:
            return float(np.log(self.loss(answers) + 1e-12)) / 2
        chances = (answers * self.goals[self.exam]).sum(axis=1)
        return float(np.average(-np.log(chances), weights=self.weight[self.exam]))

    def skill(self, answers: Array) -> float:
        """The share of the mean's loss that these answers remove. Guests' columns are ignored."""
        return float(1 - self.loss(answers[:, : self.width]) / (self.loss(self.means) + 1e-9))


class Ballot(NamedTuple):
    """One role's voters, and their votes on the exam's rows as if each had been left out."""

    role: int
    voters: list[Voter]
    votes: Array

    def answers(self, lesson: Lesson) -> Array:
        """What the role would answer by itself."""
        return self.votes[:, : lesson.width] + (lesson.means if self.role > GUIDE else 0)
