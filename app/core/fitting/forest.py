"""Grows a task's forest, and counts its votes there."""

import math
from typing import NamedTuple

import numpy as np

from app.core.fitting.lesson import Ballot, Lesson
from app.core.fitting.view import View
from app.core.kernels.count import count_votes, held_out_votes
from app.core.kernels.grow import grow_forest
from app.core.kernels.layout import COUNT, FOREST, LEAF, LEAVES, NODE, Array, Forest
from app.core.kernels.partition import walk_rows
from app.core.model import Voter

BAG = 0.7  # the share of rows that shape each tree; the rest judge it
MOST_LEAVES = 2**15 - 1
SHRINKS = np.array([0.1, 1.0, 4.0, 16.0, 64.0])
JUDGES = 256  # rows that choose among the shrinks
MANY_TRIES = 24
USUAL_LEAVES, HASTY_LEAVES = 1024, 96


class Grown(NamedTuple):
    forest: Forest
    stops: Array  # trees by rows
    unseen: Array  # trees by rows: whether the tree was grown without the row
    gains: Array  # by input


def grow(
    lesson: Lesson, view: View, trees: int, thresholds: int, most_bytes: int, hasty: bool
) -> Grown:
    """A `hasty` forest is small and less choosy."""
    size, inputs, rng = lesson.size, view.inputs.shape[1], lesson.rng
    leaf_bytes = 4 * lesson.width + 2 * NODE.itemsize + 10
    trees = min(trees, max(most_bytes // (8 * leaf_bytes), 4))
    bag = math.ceil(BAG * size)
    most_leaves = HASTY_LEAVES if hasty else max(USUAL_LEAVES, size // 5)
    leaves = max(
        min(bag, most_bytes // (trees * leaf_bytes), most_leaves, MOST_LEAVES, LEAF // trees), 2
    )
    bags = rng.permuted(np.tile(np.arange(size, dtype=np.uint32), (trees, 1)), axis=1)
    unseen = np.zeros((trees, size), np.bool_)
    np.put_along_axis(unseen, bags[:, bag:], True, axis=1)
    # Half the trees choose among more inputs, which pays when few of them matter.
    few = max(round(math.sqrt(inputs)), 2)
    many = few if hasty else max(few, min(3 * few, MANY_TRIES))
    if lesson.regression and not hasty:
        few, many = max(few, min(3 * inputs // 5, MANY_TRIES)), max(few, MANY_TRIES)
    tries = np.resize(np.array([few, many], np.int64), trees)
    forest, gains = grow_forest(
        np.ascontiguousarray(view.inputs.T),
        lesson.targets._replace(weight=lesson.shaping_weight),
        np.ascontiguousarray(bags[:, :bag]),
        tries,
        1 if hasty else thresholds,
        leaves,
        int(rng.integers(2**63)),
    )
    return Grown(forest, np.ascontiguousarray(walk_rows(forest, view.inputs).T), unseen, gains)


def leaves_at(forest: Forest, stops: Array) -> Array:
    return np.asarray(forest.nodes["threshold"][stops].astype(np.int64) - LEAF)


def held_out(lesson: Lesson, grown: Grown, rows: Array, shrinks: Array) -> Array:
    votes = held_out_votes(
        grown.forest, grown.stops, grown.unseen, lesson.targets, rows, shrinks, False
    )
    return np.where(np.isnan(votes), lesson.sums / lesson.mass, votes)


def count_in_own_forest(lesson: Lesson, grown: Grown) -> Ballot:
    """Clean labels want their leaves shrunk little, and noisy ones much."""
    judges = lesson.rng.permutation(lesson.size)[:JUDGES]
    squares = (held_out(lesson, grown, judges, SHRINKS) - lesson.goals[judges]) ** 2
    losses = squares.sum(axis=2) @ lesson.weight[judges]
    best = np.argmin(losses * (1 + np.arange(len(SHRINKS)) / lesson.size)) if lesson.size > 8 else 0
    everyone = np.ones_like(grown.unseen)
    table, mass = count_votes(grown.forest, grown.stops, everyone, lesson.targets, SHRINKS[best])
    votes = held_out(lesson, grown, lesson.exam, SHRINKS[best : best + 1].copy())[0]
    if not grown.unseen.any():
        votes = lesson.means
    return Ballot(FOREST, [Voter(FOREST, LEAVES, COUNT, table, mass)], votes)
