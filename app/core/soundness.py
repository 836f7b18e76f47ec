"""Checks every index in a stored model, since kernels check none."""

from collections.abc import Sequence

import numpy as np

from app.core.kernels.layout import (
    FOLLOW,
    INPUTS,
    OPINIONS,
    PANEL,
    PARTITIONS,
    PRECEDENTS,
    RECENT,
    ROLES,
    SELF,
    TRACK,
    TREND,
    Array,
    Model,
)
from app.core.kernels.partition import forest_is_sound
from app.core.memory import Recall
from app.core.model import cell_counts
from app.core.packing import require
from app.core.samples import Kind


def is_finite(array: Array) -> bool:
    if array.dtype.names:
        return all(is_finite(array[name]) for name in array.dtype.names)
    return array.dtype.kind != "f" or bool(np.isfinite(array).all())


def is_within(array: Array, low: float, high: float) -> bool:
    return not array.size or bool(low <= array.min() and array.max() < high)


def check_model(
    model: Model, kind: Kind | None, own: int, width: int, sources: Sequence[Model | None]
) -> None:
    """It should have `width` outputs, `own` of them in its table, and these advisors."""
    require((len(model.head), model.table.shape[1], len(model.outputs)) == (1, own, width), "sizes")
    numbers = (
        model.head,
        model.entries,
        *model.landmarks,
        *model.precedents,
        model.table,
        model.outputs,
    )
    require(all(map(is_finite, numbers)), "its numbers")
    head = model.head[0]
    positive = [
        head[name] for name in ("scale", "noise", "spread", "smoothing", "unit", "strength")
    ]
    require(min(*positive, *head["firmness"]) > 0 and head["mass"] >= 0, "its head")
    require(
        head["regression"] == (kind == "regression") and (width == 1 or kind != "regression"),
        "kind",
    )
    require(len(model.mass) == len(model.table) and is_within(model.mass, 1e-30, np.inf), "masses")
    _check_view(model)
    for forest in (model.forest, model.stages):
        require(forest_is_sound(forest, len(model.sight.inputs)), "its forest")
    guide = sources[0] if sources else None
    if guide is not None:
        require(guide.head[0]["regression"] == head["regression"], "its guide")
        require(is_within(model.outputs["column"], -1, len(guide.outputs)), "its guide")
    for role, partition, rule, source, first, share in model.voters.tolist():
        require(0 <= role < ROLES and 0 <= partition < PARTITIONS and 0 <= share <= 1, "a voter")
        require(PANEL <= source < len(sources), "a voter's source")
        require((source == PANEL) == (partition in (OPINIONS, PRECEDENTS)), "a voter's source")
        if source == PANEL:
            widths = [len(recruit.outputs) if recruit else -np.inf for recruit in sources[1:]]
            require(sum(widths) == len(model.precedents.stretch), "its recruits")
        require((rule == FOLLOW) == (role in (RECENT, TREND)), "a voter's rule")
        require(rule != TRACK or (source == SELF and partition == INPUTS), "a voter's rule")
        require(rule != FOLLOW or (source == SELF and (role == TREND or partition < 2)), "a voter")
        seen = model if source < 0 else sources[source]
        require(seen is not None, "a voter's source")
        assert seen is not None
        cells = cell_counts(seen)[partition]
        require(0 <= first <= len(model.table) - cells, "a voter's cells")


def _check_view(model: Model) -> None:
    view, plain = model.entries, len(model.landmarks.stretch)
    require(len(view).bit_count() == 1 and (view["key"] == 0).any(), "its view")
    require(is_within(view["value"], -1, plain or 1), "its view")
    require(is_within(view["presence"], -1, plain or 1), "its view")
    pairs = model.pairs
    require(is_within(pairs["first"], 0, plain) and is_within(pairs["second"], 0, plain), "pairs")
    require((np.abs(pairs["sign"]) == 1).all(), "pairs")


def check_recall(recall: Recall, classes: int | None) -> None:
    (starts, keys, values), facts = recall
    require(len(starts) == len(facts) + 1 and starts[0] == 0, "its memory")
    require(starts[-1] == len(keys) == len(values), "its memory")
    require(is_within(starts, 0, len(keys) + 1) and (np.diff(starts) >= 0).all(), "its memory")
    require(is_finite(values) and is_finite(facts) and keys.all(), "its memory")
    require((facts["weight"] > 0).all() and is_within(facts["surprise"], 0, 2), "its memory")
    require(classes is None or is_within(facts["target"], 0, classes), "its memory's labels")
