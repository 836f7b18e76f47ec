"""Stored bytes: a line of JSON, then raw little-endian arrays. Never pickle."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

import numpy as np
from pydantic import NonNegativeInt, TypeAdapter, ValidationError

from app.core.errors import DamagedState, L2MError
from app.core.kernels import layout
from app.core.kernels.layout import Array, Forest, Landmarks, Model
from app.core.model import Transformers, new_sight

FORMAT = 1
State = TypeVar("State")
Arrays = dict[str, Array]

GROUPS: dict[str, Any] = {
    "landmarks": Landmarks,
    "precedents": Landmarks,
    "forest": Forest,
    "stages": Forest,
}
FORMS: dict[Any, list[tuple[str, tuple[Any, int]]]] = {
    Landmarks: [("stretch", ("<f4", 1)), ("lens", ("<f4", 2)), ("points", ("<f4", 2))],
    Forest: [("nodes", (layout.NODE, 1)), ("roots", ("<u4", 1)), ("branches", ("<u2", 1))],
}
# An array's name fixes its type and its number of axes.
ARRAYS: dict[str, tuple[Any, int]] = {
    "head": (layout.HEAD, 1),
    "entries": (layout.ENTRY, 1),
    "pairs": (layout.PAIR, 1),
    **{f"{name}.{field}": form for name, kind in GROUPS.items() for field, form in FORMS[kind]},
    "voters": (layout.VOTER, 1),
    "table": ("<f4", 2),
    "mass": ("<f4", 1),
    "outputs": (layout.OUTPUT, 1),
    "starts": ("<i8", 1),
    "keys": ("<i4", 1),
    "values": ("<f8", 1),
    "facts": (layout.FACT, 1),
    "record": (layout.RECORD, 1),
    "held_ids": ("<i8", 1),
    "held_answers": ("<f4", 2),
    "habit": ("<f8", 2),
    "places": ("<i8", 1),
    "cells": (layout.TALLY, 1),
}


@dataclass
class Contents:
    format: int
    shapes: dict[str, list[NonNegativeInt]]


_adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)


def pack(state: object, arrays: Arrays) -> bytes:
    contents = Contents(FORMAT, {name: list(array.shape) for name, array in arrays.items()})
    lines = [_adapter(type(line)).dump_json(line) + b"\n" for line in (contents, state)]
    raw = [np.ascontiguousarray(array, ARRAYS[name][0]).tobytes() for name, array in arrays.items()]
    return b"".join(lines + raw)


def unpack(kind: type[State], data: bytes) -> tuple[State, Arrays]:
    try:
        first = data.index(b"\n")
        contents: Contents = _adapter(Contents).validate_json(data[:first])
        if contents.format > FORMAT:
            raise DamagedState(
                "newer_format", f"the model has format {contents.format}: upgrade L2M to open it"
            )
        start = data.index(b"\n", first + 1) + 1
        state = _adapter(kind).validate_json(data[first:start])
        arrays = {}
        for name, shape in contents.shapes.items():
            dtype, axes = ARRAYS[name]
            require(len(shape) == axes, f"the axes of {name}")
            array = np.frombuffer(
                data, np.uint8, math.prod(shape) * np.dtype(dtype).itemsize, start
            )
            arrays[name] = array.copy().view(dtype).reshape(shape)
            start += len(array)
    except DamagedState:
        raise
    except (ValidationError, L2MError, ValueError, KeyError, OverflowError) as error:
        raise DamagedState("damaged", "a part of the model is cut short or garbled") from error
    require(start == len(data), "its length")
    return state, arrays


def require(holds: object, what: str) -> None:
    if not holds:
        raise DamagedState("damaged", f"a part of the model is inconsistent in {what}")


def model_arrays(model: Model) -> Arrays:
    stored = {name: array for name, array in model._asdict().items() if name in ARRAYS}
    for name in GROUPS:
        group = getattr(model, name)._asdict()
        stored |= {f"{name}.{field}": array for field, array in group.items()}
    return stored


def model_from(arrays: Arrays, sources: int) -> Model:
    """Unchecked, and with its sources yet to be linked."""
    parts: dict[str, Any] = {name: arrays[name] for name in Model._fields if name in ARRAYS}
    for name, kind in GROUPS.items():
        parts[name] = kind(*(arrays[f"{name}.{field}"] for field in kind._fields))
    require(len(parts["forest"].roots) and len(parts["stages"].roots), "its forest")
    for stretch, lens, points in (parts["landmarks"], parts["precedents"]):
        shape = lens.shape if len(lens) else (len(points), len(points))
        require(shape == (len(stretch), len(points)) and points.shape[1] < 2**16, "its landmarks")
    sight = new_sight(
        Transformers(*map(parts.__getitem__, Transformers._fields)), len(parts["outputs"])
    )
    return Model(**parts, sources=np.full(sources, layout.NOBODY, np.int64), sight=sight)
