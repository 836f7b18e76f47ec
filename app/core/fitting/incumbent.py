"""The model that a job is to replace.

Long after memory is full, a regrown model has no more rows to go by than the live one had, and
lacks what that has learned since. So it must do better on the newer rows, or the live one stays.
"""

from typing import NamedTuple

from app.core.fitting.lesson import Lesson
from app.core.kernels.layout import Array
from app.core.task import Task

SETTLED = 1.5  # memories' worth of samples that a model must be grown after, to be kept
LEAST_JUDGES = 100


class Incumbent(NamedTuple):
    head: Array
    last_row: int | None  # that it was grown on, if it may stay

    def beats(self, lesson: Lesson, answers: Array) -> bool:
        """Whether it was less surprised by the newer rows than these held-out answers are."""
        if self.last_row is None:
            return False
        facts = lesson.recall.facts[lesson.exam]
        newer = facts["id"] > self.last_row
        misses = answers[:, : lesson.width] - lesson.goals[lesson.exam]
        worse = (misses**2).sum(axis=1) / 2 - facts["surprise"]
        return bool(newer.sum() >= LEAST_JUDGES and facts["weight"][newer] @ worse[newer] > 0)


def incumbent_of(task: Task, is_routine: bool) -> Incumbent:
    """One for values never stays, since its surprise is capped and would hide its large misses."""
    growth = task.ledger.growth
    may_stay = is_routine and task.kind == "classification"
    is_settled = growth.samples >= SETTLED * task.memory.count
    last_row = growth.last_row if may_stay and is_settled else None
    return Incumbent(task.model.head.copy(), last_row)
