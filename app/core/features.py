"""From users' features to packed rows. Every check on a feature is here."""

import math
import struct
import zlib
from array import array
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from app.core.errors import InvalidInput, shown
from app.core.kernels.layout import Rows
from app.core.labels import is_text
from app.core.samples import Features
from app.core.schema import Schema, list_keys, name_key


class Row(NamedTuple):
    keys: bytes  # int32
    values: bytes  # float64
    unknown: dict[str, int]  # names that the schema lacks, with the keys that they would get


def encode(schema: Schema, features: Features) -> Row:
    if isinstance(features, list):
        return _encode_list(schema, features)
    if not isinstance(features, dict):
        raise InvalidInput("bad_features", "features must be a list or an object")
    if schema.length and features:
        raise InvalidInput(
            "wrong_form", f"features must be a list of {schema.length} numbers, as the task began"
        )
    if len(features) == len(schema.names) and schema.all_numbers:
        pick, every_key = schema.all_numbers
        with suppress(KeyError):
            if numbers := _packed(pick(features)):
                return Row(every_key, numbers, {})
    keys, values, unknown = array("i"), array("d"), {}
    for name in sorted(features, key=str):
        value = features[name]
        if value is None:
            continue
        key = schema.names.get(name)
        if key is None:
            key = unknown[name] = name_key(name, _is_categorical(schema, name, value))
        if key < 0:
            value = _category(name, value)
        elif type(value) is not float or value - value != 0:
            value = _number(name, value)
        keys.append(key)
        values.append(value)
    return Row(keys.tobytes(), values.tobytes(), unknown)


def encode_question(schema: Schema, features: Features) -> Row:
    """Also refuses what is likelier a typo than a new feature."""
    row = encode(schema, features)
    if row.unknown and schema.names:
        for name in row.unknown:
            if (known := schema.by_folded_name.get(name.casefold())) is not None:
                raise InvalidInput(
                    "unknown_features",
                    f"feature {shown(name)} is unknown: did you mean {shown(known)}?",
                )
        if not any(name in schema.names for name in features):
            raise InvalidInput(
                "unknown_features",
                f"none of the features {shown(list(row.unknown))} is known to the task, "
                f"which has {shown(list(schema.names))}",
            )
    return row


def stack(keys: Sequence[bytes], values: Sequence[bytes]) -> Rows:
    # A bytearray, since kernels would be compiled a second time for read-only arrays.
    return Rows(
        np.array([0, *accumulate([len(row) >> 2 for row in keys])], np.int64),
        np.frombuffer(bytearray().join(keys), np.int32),
        np.frombuffer(bytearray().join(values), np.float64),
    )


@lru_cache(maxsize=256)
def _list_layout(length: int) -> tuple[bytes, struct.Struct]:
    return array("i", list_keys(length)).tobytes(), struct.Struct(f"{length}d")


def _packed(numbers: Sequence[Any]) -> bytes | None:
    """None if there is a gap, or something to refuse by name."""
    try:
        return _list_layout(len(numbers))[1].pack(*numbers) if math.isfinite(sum(numbers)) else None
    except (TypeError, OverflowError, struct.error):
        return None


def _encode_list(schema: Schema, features: list[Any]) -> Row:
    if schema.names and features:
        raise InvalidInput(
            "wrong_form", f"features must be an object with names like {shown(list(schema.names))}"
        )
    if schema.length and len(features) != schema.length:
        raise InvalidInput(
            "wrong_length",
            f"features has {len(features)} numbers, but the task began with {schema.length}; "
            "send null for a missing one",
        )
    if (schema.length or len(features) < 2**14) and (numbers := _packed(features)):
        return Row(_list_layout(len(features))[0], numbers, {})
    present = [i for i, value in enumerate(features) if value is not None]
    first = list_keys(len(features)).start
    values = array("d", [_number(i, features[i]) for i in present])
    return Row(array("i", [first + i for i in present]).tobytes(), values.tobytes(), {})


def _is_categorical(schema: Schema, name: str, value: object) -> bool:
    folded = str(name).lower()
    is_id = folded == "id" or folded.endswith("_id")
    return isinstance(value, str) or is_id or name in schema.categorical


def _number(name: str | int, value: Any) -> float:
    try:
        number = math.nan if isinstance(value, str) and "_" in value else float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number):
        where = f"features[{name}]" if isinstance(name, int) else f"feature {shown(name)}"
        raise InvalidInput(
            "bad_feature", f"{where} must be a finite number or null, not {shown(value)}"
        )
    return number


def _category(name: str, value: object) -> float:
    if isinstance(value, bool):
        value = "true" if value else "false"
    elif isinstance(value, int | float):
        whole = _number(name, value).is_integer()
        value = str(int(value) if whole else value)
    if not (isinstance(value, str) and is_text(value)):
        raise InvalidInput(
            "bad_feature",
            f"feature {shown(name)} must be text, a number, a boolean or null, not {shown(value)}",
        )
    return zlib.crc32(value.encode())
