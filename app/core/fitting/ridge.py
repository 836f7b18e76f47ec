"""Fits the votes of cells that correct each other, with leave-one-out votes in closed form."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import spotrf, strtri

from app.core.fitting.lesson import Ballot
from app.core.kernels.layout import CORRECT, SELF, Array
from app.core.model import Voter

PENALTIES = 10.0 ** np.arange(-3.6, 3.1, 0.6)  # times the mean eigenvalue
USUAL = 5  # the place among them at which the search starts
FEWEST_TO_CHOOSE = 6  # rows
LARGE_EXAM = 768  # a third of so many rows is enough to choose by
BAND = 128
STIFFNESS = 4.0  # these cells overlap, so each must move less than if it stood alone


class Teaching(NamedTuple):
    goals: Array
    weight: Array
    exam: Array  # the rows to work out held-out votes for


class Fit(NamedTuple):
    """The table votes distances from the mean goal. Its last row is the intercept."""

    table: Array
    mass: Array
    votes: Array  # on the exam's rows, each left out
    penalty: float

    def ballot(self, role: int, partition: int, rule: int = CORRECT, source: int = SELF) -> Ballot:
        voter = Voter(role, partition, rule, self.table, STIFFNESS * self.mass, source)
        return Ballot(role, [voter], self.votes)


def fit_ridge(strengths: Array, teaching: Teaching, penalty: float | None = None) -> Fit:
    """With the penalty that does best on the exam, unless one is given."""
    goals, weight, exam = teaching
    mass, root = float(weight.sum()), np.sqrt(weight)[:, None]
    mean, centred = weight @ strengths / mass, goals - weight @ goals / mass
    cells, aims, shares = strengths - mean, centred * root, weight / mass
    cells *= root
    squares = np.einsum("ij,ij->j", cells, cells)
    unit = float(squares.sum()) / min(cells.shape) + 1e-12
    is_wide = cells.shape[1] >= len(cells)
    if is_wide:  # centring leaves one direction empty, which single precision could not bear
        gram, pull = cells @ cells.T + root * (root.T * (unit / mass)), aims
    else:
        gram, pull = cells.T @ cells, cells.T @ aims

    @cache
    def solve(penalty: float) -> tuple[Array, Array, float]:
        inverse, penalty = inverse_root(gram, penalty)
        return inverse, inverse.T @ (inverse @ pull), penalty

    def misses(penalty: float, rows: Array) -> Array:
        inverse, solution, penalty = solve(penalty)
        if is_wide:
            missed, diagonal = solution[rows], np.einsum("ij,ij->j", inverse, inverse)[rows]
            free = np.maximum(diagonal - shares[rows] / (penalty + unit), 1e-5 / penalty)
        else:
            asked = cells[rows]
            missed, whitened = aims[rows] - asked @ solution, whiten(asked, inverse)
            free = np.maximum(1 - shares[rows] - np.einsum("ij,ij->i", whitened, whitened), 1e-5)
        return np.asarray(missed / free[:, None])

    if penalty is None:
        ladder, place = (PENALTIES * unit).tolist(), USUAL
        jury = exam if is_wide or len(exam) < LARGE_EXAM else exam[::3]
        if len(goals) >= FEWEST_TO_CHOOSE:
            place = _downhill(cache(lambda at: float(np.square(misses(ladder[at], jury)).sum())))
        penalty = ladder[place]
    penalty = max(penalty, float(PENALTIES[0]) * unit)
    _, solution, _ = solve(penalty)
    table = cells.T @ solution if is_wide else solution
    from_others = centred[exam] / np.maximum(1 - shares[exam], 1e-6)[:, None]
    return Fit(
        np.vstack([table, -mean @ table]),
        np.append(squares + mass * mean**2 + penalty + 1e-3, mass + 1),
        from_others - misses(penalty, exam) / root[exam],
        penalty,
    )


def inverse_root(gram: Array, added: float) -> tuple[Array, float]:
    """The inverse Cholesky factor, and what was added to the diagonal: more, if rounding needs."""
    for _ in range(12):
        raised = gram.astype(np.float32)
        raised.flat[:: len(raised) + 1] += added
        root, failed = spotrf(raised.T, lower=True, overwrite_a=True)
        if not failed:
            return strtri(root, lower=True, overwrite_c=True)[0], added
        added *= 4
    raise np.linalg.LinAlgError("the matrix is not one of inner products")


def whiten(rows: Array, inverse: Array) -> Array:
    """`rows @ inverse.T`, in bands that skip the triangle of zeros."""
    whitened = np.empty_like(rows)
    for start in range(0, len(inverse), BAND):
        end = start + BAND
        np.matmul(rows[:, :end], inverse[start:end, :end].T, out=whitened[:, start:end])
    return whitened


def _downhill(loss: Callable[[int], float]) -> int:
    place = USUAL
    for step in (1, -1):
        while 0 <= place + step < len(PENALTIES) and loss(place + step) < loss(place):
            place += step
    return place
