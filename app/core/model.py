"""Builds a `Model` from its transformers and voters."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from app.core.kernels.layout import (
    ANSWERED,
    BRANCH_CELLS,
    BRANCHES,
    ENTRY,
    HEAD,
    LEAVES,
    NOBODY,
    NODE,
    OUTPUT,
    PAIR,
    SELF,
    STAGES,
    VOTER,
    Array,
    Forest,
    Landmarks,
    Model,
    Sight,
)


class Transformers(NamedTuple):
    entries: Array
    pairs: Array
    landmarks: Landmarks
    precedents: Landmarks
    forest: Forest
    stages: Forest


class Voter(NamedTuple):
    role: int
    partition: int
    rule: int
    table: Array
    mass: Array
    source: int = SELF
    share: float = 1.0


def new_head(regression: bool) -> Array:
    head = np.zeros(1, HEAD)
    head["regression"] = regression
    for name in ("scale", "noise", "spread", "smoothing", "unit", "strength", "firmness"):
        head[name] = 1
    return head


def assemble(
    head: Array, transformers: Transformers, voters: Sequence[Voter], outputs: Array, width: int
) -> Model:
    """Its sources are yet to be linked."""
    firsts = np.cumsum([0, *(len(voter.mass) for voter in voters)])
    listed = [
        (voter.role, voter.partition, voter.rule, voter.source, first, voter.share)
        for voter, first in zip(voters, firsts, strict=False)
    ]
    table = np.concatenate([np.zeros((0, width)), *(v.table for v in voters)], dtype=np.float32)
    mass = np.concatenate([np.zeros(0), *(voter.mass for voter in voters)], dtype=np.float32)
    sources = np.full(1, NOBODY, np.int64)
    sight = new_sight(transformers, len(outputs))
    return Model(head, *transformers, np.array(listed, VOTER), table, mass, outputs, sources, sight)


def no_forest() -> Forest:
    return Forest(np.zeros(0, NODE), np.zeros(1, np.uint32), np.zeros(0, np.uint16))


def no_landmarks(inputs: int = 0) -> Landmarks:
    return Landmarks(
        np.ones(inputs, np.float32), np.zeros((0, 0), np.float32), np.zeros((inputs, 0), np.float32)
    )


def blank_model(regression: bool) -> Model:
    """A model with no voters. It answers from its level, and from its guide if it gets one."""
    view = np.zeros(1, ENTRY), np.zeros(0, PAIR)
    nothing = Transformers(*view, no_landmarks(), no_landmarks(), no_forest(), no_forest())
    return assemble(new_head(regression), nothing, [], np.zeros(1, OUTPUT), 1)


def cell_counts(model: Model | Transformers) -> list[int]:
    """By partition. A dense one ends with a cell of constant strength, for its intercept."""
    coarse = (len(model.forest.roots) - 1) * BRANCH_CELLS
    dense = [
        count + 1
        for marks in (model.landmarks, model.precedents)
        for count in (len(marks.stretch), marks.points.shape[1])
    ]
    return [len(model.forest.branches), coarse, len(model.stages.branches), *dense, 1]


def new_sight(model: Model | Transformers, width: int) -> Sight:
    trees, stages = len(model.forest.roots) - 1, len(model.stages.roots) - 1
    sizes = cell_counts(model)
    sizes[LEAVES], sizes[BRANCHES], sizes[STAGES] = trees, trees, stages
    spans = np.cumsum([0, *sizes])
    cells = np.arange(spans[-1]) - np.repeat(spans[:-1], sizes)
    strengths = np.ones(spans[-1], np.float32)
    strengths[: 2 * trees] = 1 / max(trees, 1)
    strengths[spans[STAGES] : spans[STAGES + 1]] = 1 / max(stages, 1)
    inputs = len(model.landmarks.stretch) + len(model.pairs)
    return Sight(
        np.zeros(max(inputs, 1), np.float32),  # a leaf reads one
        np.zeros(max(len(model.landmarks.points), len(model.precedents.points)), np.float32),
        np.zeros(trees, np.uint32),
        cells.astype(np.uint32),
        strengths,
        spans,
        np.zeros(ANSWERED + 1, np.int64),
        np.zeros(width),
    )


def with_own_sight(model: Model) -> Model:
    """The same model, safe to read on another thread."""
    return model._replace(sight=new_sight(model, len(model.outputs)))


def model_bytes(model: Model) -> int:
    parts = (part if isinstance(part, tuple) else (part,) for part in model)
    return sum(array.nbytes for part in parts for array in part)
