"""The transformers: each maps a row to cells."""

import numpy as np

from app.core.kernels.compiled import kernel, step
from app.core.kernels.layout import (
    BRANCH_CELLS,
    BRANCHES,
    INPUTS,
    LANDMARKS,
    LEAF,
    LEAVES,
    PROJECTED,
    STAGES,
    Array,
    Forest,
    Landmarks,
    Model,
    Rows,
)
from app.core.kernels.view import project

TAME = np.float32(5)  # deviations; an outlier must not swing a linear vote or a distance


@step
def walk(forest: Forest, inputs: Array, stops: Array) -> None:
    """Sixteen trees at a time and without branches, so that their memory reads overlap."""
    nodes, roots = forest.nodes, forest.roots
    for t in range(len(stops)):
        stops[t] = roots[t]
    for first in range(0, len(stops), 16):
        moved = np.uint32(1)
        while moved:
            moved = np.uint32(0)
            for t in range(np.uint64(first), np.uint64(min(first + 16, len(stops)))):
                node = nodes[stops[t]]
                to = np.uint32(roots[t] + node.left + (inputs[node.input] > node.threshold))
                moved |= to ^ stops[t]
                stops[t] = to


@step
def leaf_at(forest: Forest, stop: int) -> int:
    return int(forest.nodes[stop].threshold) - LEAF


@step
def tame(value: np.float32) -> np.float32:
    return min(max(value, -TAME), TAME)


@step
def measure(points: Array, place: Array, nearness: Array) -> None:
    """How near each landmark is, from 1 down to 0. The loops vectorise without reordering sums."""
    count = points.shape[1]
    nearness[:count] = 0
    even = len(points) // 4 * 4
    for i in range(0, even, 4):
        a, b, c, d = place[i], place[i + 1], place[i + 2], place[i + 3]
        at, bt, ct, dt = points[i], points[i + 1], points[i + 2], points[i + 3]
        for m in range(count):
            p, q, r, s = a - at[m], b - bt[m], c - ct[m], d - dt[m]
            nearness[m] += (p * p + q * q) + (r * r + s * s)
    for i in range(even, len(points)):
        a, at = place[i], points[i]
        for m in range(count):
            nearness[m] += (a - at[m]) * (a - at[m])
    one = np.float32(1)
    for m in range(count):
        nearness[m] = one / (one + nearness[m])


@step
def locate(landmarks: Landmarks, inputs: Array, place: Array, nearness: Array) -> None:
    stretch, lens, points = landmarks
    if len(lens):
        place[: len(points)] = 0
        for i in range(len(lens)):
            value, axes = tame(inputs[i]) * stretch[i], lens[i]
            for axis in range(len(axes)):
                place[axis] += value * axes[axis]
    else:
        for i in range(len(stretch)):
            place[i] = tame(inputs[i]) * stretch[i]
    measure(points, place, nearness)


@step
def partition(model: Model, which: int, rows: Rows, row: int, stamp: int) -> None:
    """Brings one partition of the model's sight up to date with the row that `stamp` names."""
    sight = model.sight
    if which > LANDMARKS or sight.stamps[which] == stamp:
        return
    if sight.stamps[PROJECTED] != stamp:
        project(model.entries, model.pairs, rows, row, sight.inputs)
    sight.stamps[which] = sight.stamps[PROJECTED] = stamp
    strengths = sight.strengths[sight.spans[which] :]
    if which == INPUTS:
        for i in range(len(model.landmarks.stretch)):
            strengths[i] = tame(sight.inputs[i])
    elif which == LANDMARKS:
        locate(model.landmarks, sight.inputs, sight.place, strengths)
    elif which == STAGES:
        cells = sight.cells[sight.spans[STAGES] : sight.spans[STAGES + 1]]
        walk(model.stages, sight.inputs, cells)
        for t in range(len(cells)):
            cells[t] = leaf_at(model.stages, cells[t])
    else:
        walk(model.forest, sight.inputs, sight.stops)
        sight.stamps[LEAVES] = sight.stamps[BRANCHES] = stamp
        for t, stop in enumerate(sight.stops):
            leaf = sight.cells[t] = leaf_at(model.forest, stop)
            sight.cells[sight.spans[BRANCHES] + t] = model.forest.branches[leaf]


@kernel
def walk_rows(forest: Forest, inputs: Array) -> Array:
    """The node at which each row stops in each tree."""
    stops = np.empty((len(inputs), len(forest.roots) - 1), np.uint32)
    for row in range(len(inputs)):
        walk(forest, inputs[row], stops[row])
    return stops


@kernel
def measure_rows(points: Array, places: Array) -> Array:
    nearness = np.empty((len(places), points.shape[1]), np.float32)
    for row in range(len(places)):
        measure(points, places[row], nearness[row])
    return nearness


@kernel
def forest_is_sound(forest: Forest, inputs: int) -> bool:
    """Whether every walk ends, within the arrays, at a leaf that has a cell."""
    nodes, roots, branches = forest
    if roots[0] != 0 or roots[-1] != len(nodes):
        return False
    for t in range(len(roots) - 1):
        if not roots[t] < roots[t + 1] <= len(nodes):
            return False
        tree = nodes[roots[t] : roots[t + 1]]
        for at in range(len(tree)):
            node = tree[at]
            is_leaf = node.left == at and 0 <= np.float64(node.threshold) - LEAF < len(branches)
            if node.input >= inputs or not (is_leaf or at < node.left < len(tree) - 1):
                return False
    for cell in branches:  # noqa: SIM110, as numba compiles no generator
        if cell >= (len(roots) - 1) * BRANCH_CELLS:
            return False
    return True
