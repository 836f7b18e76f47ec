"""One voter's vote in the cells that a row fell in, and its ways to learn."""

import math

import numpy as np

from app.core.kernels.compiled import kernel, step
from app.core.kernels.layout import Array

WILD = 5.0  # deviations: one wild value must not throw a tracking vote off
HEAVIEST = np.float32(2**20)  # a cell stays movable, and its float32 mass exact enough


@step
def vote(table: Array, cells: Array, strengths: Array, total: Array) -> None:
    width, even = table.shape[1], len(cells) // 4 * 4
    total[:width] = 0
    for j in range(0, even, 4):
        a, b, c, d = cells[j], cells[j + 1], cells[j + 2], cells[j + 3]
        p, q, r, s = strengths[j], strengths[j + 1], strengths[j + 2], strengths[j + 3]
        for k in range(width):
            total[k] += (p * table[a, k] + q * table[b, k]) + (r * table[c, k] + s * table[d, k])
    for j in range(even, len(cells)):
        for k in range(width):
            total[k] += strengths[j] * table[cells[j], k]


@step
def count(table: Array, mass: Array, cells: Array, goal: Array, weight: float) -> None:
    """Each cell keeps the mean of its samples."""
    for cell in cells:
        rate = np.float32(weight / (mass[cell] + weight))
        mass[cell] = min(mass[cell] + weight, HEAVIEST)
        for k in range(table.shape[1]):
            table[cell, k] += rate * (goal[k] - table[cell, k])


@step
def follow(table: Array, mass: Array, cells: Array, miss: Array, weight: float) -> None:
    """Each cell keeps a fading mean of its latest misses: a count whose mass never grows."""
    for cell in cells:
        rate = np.float32(weight / (mass[cell] + weight))
        for k in range(table.shape[1]):
            table[cell, k] += rate * (miss[k] - table[cell, k])


@step
def correct(
    table: Array, mass: Array, cells: Array, strengths: Array, miss: Array, weight: float
) -> None:
    """The cells share out one miss, the lightest taking most: a diagonal Kalman step."""
    doubt = 1 / weight
    for j, cell in enumerate(cells):
        doubt += strengths[j] * strengths[j] / mass[cell]
    share, heft = np.float32(1 / doubt), np.float32(weight)
    for j, cell in enumerate(cells):
        rate = share * strengths[j] / mass[cell]
        mass[cell] += heft * strengths[j] * strengths[j]
        for k in range(table.shape[1]):
            table[cell, k] += rate * miss[k]


@step
def track(
    table: Array, mass: Array, inputs: Array, goal: Array, spread: float, weight: float, miss: Array
) -> None:
    """One step of gradient descent that never slows, from the vote that `miss` holds.

    For classes a vote is log odds times `spread`. The step is 1 / mass of the way, at most all.
    """
    width, length = table.shape[1], 1e-9
    if width > 1:
        top, total = miss[0], 0.0
        for k in range(width):
            top = max(top, miss[k])
        for k in range(width):
            miss[k] = math.exp((miss[k] - top) / spread)
            total += miss[k]
        for k in range(width):
            miss[k] /= total
    for value in inputs:
        length += value * value
    for k in range(width):
        miss[k] = min(max(goal[k] - miss[k], -WILD), WILD) * min(weight / mass[0], 1.0) / length
    for j, value in enumerate(inputs):
        for k in range(width):
            table[j, k] += value * miss[k]


@kernel
def track_rows(
    table: Array, mass: Array, inputs: Array, goals: Array, spread: float, weight: Array
) -> None:
    cells, total = np.arange(len(table)).astype(np.uint32), np.zeros(table.shape[1], np.float32)
    for row in range(len(inputs)):
        vote(table, cells, inputs[row], total)
        track(table, mass, inputs[row], goals[row], spread, np.float64(weight[row]), total)
