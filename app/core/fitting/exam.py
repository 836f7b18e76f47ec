"""What a new model's held-out answers tell its task, beside the decider's weights."""

import numpy as np

from app.core.fitting.drift import expect_losses
from app.core.fitting.lesson import Lesson
from app.core.kernels.layout import MISSES, RECORD, Array, Model
from app.core.kernels.record import score_rows

LEAST_TO_RESTRAIN = 64  # rows


def note_misses(lesson: Lesson, model: Model, answers: Array) -> None:
    """What loss is usual, and how far each class is overstated."""
    misses = answers[:, : lesson.width] - lesson.goals[lesson.exam]
    expect_losses(model.head, misses)
    if not lesson.regression and lesson.size >= LEAST_TO_RESTRAIN:
        inflation = np.average(misses, axis=0, weights=lesson.weight[lesson.exam])
        model.outputs["excess"][: lesson.width] = lesson.mass * inflation


def exam_record(lesson: Lesson, answers: Array, forest_votes: Array) -> Array:
    """Scores of the held-out answers to the latest rows, in a task's own form."""
    lined_up = np.stack([answers[:, : lesson.width], forest_votes, lesson.means], axis=1)[-MISSES:]
    record, facts = np.zeros(1, RECORD), lesson.recall.facts[lesson.exam[-MISSES:]]
    facts["weight"] *= facts["sent"].mean() / facts["weight"].mean()
    score_rows(record, lesson.centre + lesson.scale * lined_up, facts, lesson.regression)
    return record
