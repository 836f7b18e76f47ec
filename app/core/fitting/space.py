"""The space in which rows are near or far from each other."""

from typing import NamedTuple

import numpy as np

from app.core.fitting.lesson import Lesson
from app.core.kernels.layout import Array
from app.core.kernels.partition import TAME

NEIGHBOURS = 0.1  # the share of pairs of rows that count as near
REACH = 3.0  # squared, and in distances between neighbours
THIN_REACH, THIN_ROWS = 13.0, 128  # added for values, while there are rows only for their trend
RELEVANCE_ROWS, SHARPNESS = 2.0, 1.5
WIDE, AXES, LENS_ROWS, FLATTENING = 256, 80, 1024, 0.4


class Space(NamedTuple):
    """In units of the distance at which a landmark is half as strong."""

    stretch: Array
    lens: Array
    places: Array  # rows by axes


def space_of(lesson: Lesson, inputs: Array, gains: Array | None = None) -> Space:
    """Inputs count as far as a forest found them useful, once there are rows to tell."""
    (size, count), rng = inputs.shape, lesson.rng
    stretch, lens = np.ones(count, np.float32), np.zeros((0, 0), np.float32)
    if gains is not None:
        trust, gains = size / (size + RELEVANCE_ROWS * count), gains**SHARPNESS
        stretch[:] = np.sqrt(trust * count * gains / (gains.sum() + 1e-30) + (1 - trust))
    places = inputs.clip(-TAME, TAME) * stretch
    if count > WIDE and size > 2 * AXES:
        lens = _main_directions(places[rng.permutation(size)[:LENS_ROWS]], rng)
        places = places @ lens
    near = _near_square(places[rng.permutation(size)[:64]])
    further = THIN_REACH * min(THIN_ROWS / size, 1) if lesson.regression else 0
    reach = np.float32(np.sqrt(near * (REACH + further)))
    return Space(stretch / reach, lens, places / reach)


def _main_directions(places: Array, rng: np.random.Generator) -> Array:
    """Principal components, the largest flattened a little lest they drown the others.

    This is a randomised SVD in numpy, since scipy's and scikit-learn's hold the GIL.
    """
    centred = places - places.mean(axis=0)
    basis = rng.standard_normal((len(places), AXES + 16), np.float32)
    for _ in range(3):
        basis, _ = np.linalg.qr(centred @ (centred.T @ basis))
    _, sizes, directions = np.linalg.svd(basis.T @ centred, full_matrices=False)
    shares = (sizes[:AXES] + 1e-9) / (sizes[0] + 1e-9) + 1e-2
    return np.ascontiguousarray(directions[:AXES].T * shares**-FLATTENING, np.float32)


def _near_square(places: Array) -> float:
    """The squared distance between neighbours."""
    some = places.astype(np.float64)
    norms = (some**2).sum(axis=1)
    squares = (norms[:, None] + norms - 2 * some @ some.T).ravel()
    apart = np.sort(squares[squares > 1e-6])
    return float(apart[int(NEIGHBOURS * len(apart))]) if len(apart) else 1.0
