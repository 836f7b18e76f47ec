"""Grows the commons: one model on the pooled memories of tasks with like features and labels."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from app.core.budget import water_level
from app.core.config import Config
from app.core.fitting.lesson import Lesson
from app.core.fitting.own import OwnVoters, earning
from app.core.fitting.plan import Plan, finished, given_up
from app.core.kernels.layout import Array
from app.core.memory import VALUE_BYTES, Recall, joined
from app.core.packing import model_arrays
from app.core.schema import Schema

MOST_MEMBERS, MOST_CLASSES = 512, 128
CAREFUL_ROWS = 4096  # up to here boosting takes twice the care, since many tasks share it
USUAL_ROW_BYTES = 800
# A feature that is constant in each task hides how much tasks differ, hence the upper bounds.
STRENGTHS = {"classification": (8.0, 25.0), "regression": (1.0, 25.0)}


class Member(NamedTuple):
    born: int
    schema: Schema
    recall: Recall
    since: int


@dataclass
class CommonsJob:
    name: str
    plan: Plan
    config: Config
    most_bytes: int
    members: list[Member]

    def give_up(self) -> bytes:
        return given_up(self.plan)

    def run(self) -> bytes:
        plan, config = self.plan, self.config
        rng = np.random.default_rng([config.seed, plan.growth.samples])
        shares = self._shares(rng) if self.members else {}  # strict storage may have left no rows
        if len(shares) < 2:
            return self.give_up()
        plan.sources = list(shares)
        pooled = joined(list(shares.values()))
        owners = np.repeat(np.arange(len(shares)), [len(share.facts) for share in shares.values()])
        lesson = Lesson(pooled, len(plan.labels), rng, len(owners))
        own = OwnVoters(lesson, config, self.most_bytes)
        decided = own.fit(care=2 if lesson.size <= CAREFUL_ROWS else 1)
        head, answers = own.try_many_landmarks(decided) if own.wants_many_landmarks() else decided
        model = own.model(head, own.outputs(), earning(own.ballots, head[0]["weights"]))
        plan.rows = lesson.size
        plan.strength = float(np.clip(_likeness(lesson, answers, owners), *STRENGTHS[plan.kind]))
        order = np.argsort(pooled.facts["id"])
        held = {"held_ids": pooled.facts["id"][order], "held_answers": answers[order]}
        return finished(plan, model_arrays(model) | held)

    def _shares(self, rng: np.random.Generator) -> dict[int, Recall]:
        """An even share of each member's rows, with classes renumbered by name.

        Only classes that two members have are pooled.
        """
        seen = Counter(text for member in self.members for text in member.schema.classes)
        shared = [text for text, count in seen.most_common(MOST_CLASSES) if count > 1]
        columns = {text: column for column, text in enumerate(shared)}
        spelled = {
            text: member.schema.labels[index]
            for member in reversed(self.members)
            for text, index in member.schema.classes.items()
        }
        self.plan.labels = [spelled[text] for text in shared]
        usable = []
        for member in self.members:
            targets = member.recall.facts["target"]
            wanted = member.recall.facts["id"] >= member.since
            if self.plan.kind == "classification":
                renamed = np.array([columns.get(text, -1) for text in member.schema.classes])
                targets = renamed[targets.astype(np.int64)]
                wanted &= targets >= 0
            usable.append((np.flatnonzero(wanted), targets))
        values = sum(len(member.recall.rows.keys) for member in self.members)
        row_bytes = VALUE_BYTES * values / sum(len(m.recall.facts) for m in self.members) + 100
        least = self.config.memory_rows  # and up to thrice as many if they are narrow
        total = min(
            np.clip(least * USUAL_ROW_BYTES / row_bytes, least, 3 * least),
            self.most_bytes / row_bytes,
        )
        quota = max(water_level([len(rows) for rows, _ in usable], total), 1)
        shares = {}
        for member, (rows, targets) in zip(self.members, usable, strict=True):
            if len(chosen := np.sort(rng.permutation(rows)[:quota])):
                share = shares[member.born] = member.recall.take(chosen)
                share.facts["target"] = targets[chosen]
                share.facts["weight"] /= share.facts["weight"].mean()
        return shares


def _likeness(lesson: Lesson, answers: Array, owners: Array) -> float:
    """How many of its own samples a task needs to outweigh the commons' mean.

    That is the variance of misses within tasks over that between them (empirical Bayes).
    """
    misses, weight = lesson.goals - answers, lesson.weight
    mass = np.bincount(owners, weight)
    means = np.column_stack([np.bincount(owners, weight * miss) / mass for miss in misses.T])
    within = weight @ ((misses - means[owners]) ** 2).sum(axis=1) / max(len(owners) - len(mass), 1)
    between = (mass @ (means**2).sum(axis=1) - (len(mass) - 1) * within) / mass.sum()
    return float(within / max(between, 1e-3 * within, 1e-12))
