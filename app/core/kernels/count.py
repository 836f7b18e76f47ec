"""Casts remembered rows' votes in a forest.

Each node is shrunk toward its parent, (sum + shrink * parent) / (mass + shrink), so that an empty
leaf inherits. `stops` and the masks are trees by rows.
"""

from typing import NamedTuple

import numpy as np

from app.core.kernels.compiled import kernel, signed, step
from app.core.kernels.grow import Targets
from app.core.kernels.layout import BRANCH_CELLS, LEAF, Array, Forest


class Sums(NamedTuple):
    """By node of one tree."""

    amounts: Array
    mass: Array
    parent: Array


@kernel
def sum_tree(forest: Forest, t: int, stops: Array, counted: Array, targets: Targets) -> Sums:
    root = forest.roots[t]
    tree = forest.nodes[root : forest.roots[t + 1]]
    amounts, mass = np.zeros((len(tree), targets.width)), np.zeros(len(tree))
    parent = np.zeros(len(tree), np.int64)
    for row in range(stops.shape[1]):
        if counted[t, row]:
            at, weight = stops[t, row] - root, np.float64(targets.weight[row])
            amounts[at, targets.output[row]] += weight * targets.amount[row]
            mass[at] += weight
    for at in range(len(tree) - 1, -1, -1):
        left = np.int64(tree[at].left)
        if left != at:
            parent[left] = parent[left + 1] = at
            mass[at] = mass[left] + mass[left + 1]
            for k in range(targets.width):
                amounts[at, k] = amounts[left, k] + amounts[left + 1, k]
    return Sums(amounts, mass, parent)


@step
def cut(sums: Sums, at: int, coarse: bool) -> int:
    while coarse and at >= 2 * BRANCH_CELLS - 1:
        at = sums.parent[at]
    return at


@kernel
def count_votes(
    forest: Forest, stops: Array, counted: Array, targets: Targets, shrink: float
) -> tuple[Array, Array]:
    """The table and the mass of the leaves."""
    cells = len(forest.branches)
    table, mass = np.zeros((cells, targets.width), np.float32), np.ones(cells, np.float32)
    for t in range(len(stops)):
        sums = sum_tree(forest, t, stops, counted, targets)
        votes = sums.amounts
        for at in range(len(votes)):
            prior = shrink if at else 1e-30
            share, above = 1 / (sums.mass[at] + prior), sums.parent[at]
            for k in range(targets.width):
                votes[at, k] = (votes[at, k] + prior * votes[above, k]) * share
            node = forest.nodes[forest.roots[t] + at]
            if node.left == at:
                leaf = int(node.threshold) - LEAF
                mass[leaf] = sums.mass[at] + shrink
                for k in range(targets.width):
                    table[leaf, k] = votes[at, k]
    return table, mass


@kernel
def held_out_votes(
    forest: Forest,
    stops: Array,
    unseen: Array,
    targets: Targets,
    exam: Array,
    shrinks: Array,
    coarse: bool,
) -> Array:
    """By shrink and exam row: the vote of the trees that were not grown on it, without its count.

    A row that shaped every tree gets no vote at all.
    """
    votes = np.zeros((len(shrinks), len(exam), targets.width))
    voices, everyone = np.zeros(len(exam)), np.ones(stops.shape, np.bool_)
    for t in range(len(stops)):
        sums = sum_tree(forest, t, stops, everyone, targets)
        for i, row in enumerate(exam):
            if not unseen[t, row]:
                continue
            voices[i] += 1
            weight = np.float64(targets.weight[row])
            for s, shrink in enumerate(shrinks):
                at, rest = cut(sums, signed(stops[t, row] - forest.roots[t]), coarse), 1.0
                while rest > 1e-4:
                    prior = shrink if at else 0.0
                    share = rest / max(sums.mass[at] - weight + prior, 1e-9)
                    for k in range(targets.width):
                        votes[s, i, k] += share * sums.amounts[at, k]
                    votes[s, i, targets.output[row]] -= share * weight * targets.amount[row]
                    at, rest = sums.parent[at], share * prior
    for s in range(len(shrinks)):
        for i in range(len(exam)):
            for k in range(targets.width):
                votes[s, i, k] = votes[s, i, k] / voices[i] if voices[i] else np.nan
    return votes
