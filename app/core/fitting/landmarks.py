"""Each landmark, a remembered row, is a cell as strong as it is near: kernel ridge regression.

The cells overlap so much that one sample cannot usefully move them, so only a refit does.
"""

from typing import NamedTuple

import numpy as np

from app.core.fitting.lesson import Ballot, Lesson
from app.core.fitting.ridge import Fit, Teaching, fit_ridge, inverse_root
from app.core.fitting.space import Space
from app.core.kernels.layout import FIXED, LANDMARKS, NEAR, Array, Landmarks
from app.core.kernels.partition import measure_rows

FEW, ALL_ROWS, MANY = 256, 512, 768  # up to the second, every row is a landmark
LIGHTER = 0.35  # the best penalty for many landmarks, beside that for few
UNTOLD = 0.15  # numbers a row, which few landmarks may leave untold
EASY = 0.3  # the pull of a row with no miss to be one of the many, beside the mean miss


class Placed(NamedTuple):
    landmarks: Landmarks
    fit: Fit
    untold: float  # about how many more numbers it would fit if every row were a landmark


def landmark_counts(space: Space, width: int, most_bytes: int) -> tuple[int, int]:
    """How many to start with, and how many there may be."""
    size, axes = space.places.shape
    most = min(size, MANY, max((most_bytes - space.lens.nbytes) // (4 * (axes + width)), 2))
    return most if size <= ALL_ROWS else min(most, FEW), most


def place_landmarks(
    space: Space, teaching: Teaching, chosen: Array, penalty: float | None = None
) -> Placed:
    points, size = np.ascontiguousarray(space.places[chosen].T), len(space.places)
    nearness = measure_rows(points, space.places)
    # In these coordinates ridge's penalty is the kernel's own norm (Nystrom's method).
    whiten, _ = inverse_root(nearness[chosen], 1e-3)
    whitened = nearness @ whiten.T
    fit = fit_ridge(whitened, teaching, penalty)
    table = np.vstack([whiten.T @ fit.table[:-1], fit.table[-1]])
    unexplained = max(1 - float(np.vdot(whitened, whitened)) / size, 0.0)
    return Placed(
        Landmarks(space.stretch, space.lens, points),
        fit._replace(table=table),
        size * unexplained / (unexplained + fit.penalty),
    )


class OwnLandmarks:
    """A few of a task's rows at once, and many on request."""

    def __init__(self, lesson: Lesson, space: Space, most_bytes: int) -> None:
        self._lesson, self._space = lesson, space
        self._teaching = Teaching(lesson.goals, lesson.shaping_weight, lesson.exam)
        few, self._many = landmark_counts(space, lesson.width, most_bytes)
        self.few = place_landmarks(space, self._teaching, lesson.rng.permutation(lesson.size)[:few])

    def is_cramped(self, earlier: int) -> bool:
        few = self.few.landmarks.points.shape[1]
        wants_more = earlier > ALL_ROWS or self.few.untold > UNTOLD * self._lesson.size
        return self._many > few and wants_more

    def place_many(self, misses: Array) -> Placed:
        """Rows are drawn by how far they were missed."""
        pulls = misses + EASY * misses.mean() + 1e-9
        chosen = np.argsort(self._lesson.rng.exponential(size=len(pulls)) / pulls)[: self._many]
        return place_landmarks(self._space, self._teaching, chosen, LIGHTER * self.few.fit.penalty)

    def ballot(self, placed: Placed) -> Ballot:
        """Its votes are moved to be distances from the true mean, which memory's is not."""
        lesson, weight = self._lesson, self._teaching.weight
        ballot = placed.fit.ballot(NEAR, LANDMARKS, FIXED)
        if not np.array_equal(weight, lesson.weight):
            tilt = np.average(ballot.votes, axis=0, weights=lesson.weight[lesson.exam])
            ballot.votes[:] -= tilt
            ballot.voters[0].table[-1] -= tilt
        return ballot
