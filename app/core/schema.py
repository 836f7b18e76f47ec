"""What a task knows of its samples' shape: its kind, classes and features."""

import zlib
from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import itemgetter
from typing import Any

from app.core.config import Config
from app.core.errors import Conflict, InvalidInput, LimitExceeded, shown
from app.core.labels import is_text, label_text, spelling
from app.core.samples import Kind, Label

LONGEST_TASK = 128
LONGEST_NAME = 256


def check_task_name(name: object) -> None:
    if not (isinstance(name, str) and 0 < len(name) <= LONGEST_TASK and name.isprintable()):
        raise InvalidInput(
            "bad_task", f"task {shown(name)} must be 1 to {LONGEST_TASK} printable characters"
        )


def name_key(name: str, categorical: bool) -> int:
    """The same in every task, so that one task's forest reads another's rows. Never 0."""
    if not (isinstance(name, str) and len(name) <= LONGEST_NAME and is_text(name)):
        raise InvalidInput(
            "bad_feature",
            f"feature name {shown(name)} must be text of at most {LONGEST_NAME} characters",
        )
    key = zlib.crc32(name.encode()) % (2**31 - 2**20) + 1
    return -key if categorical else key


def list_keys(length: int) -> range:
    first = zlib.crc32(b"a list of %d" % length) % 2**30 + 1
    return range(first, first + length)


@dataclass(frozen=True)
class Schema:
    """Never changed in place: a request works on a copy until all of it is accepted."""

    kind: Kind | None = None
    length: int = 0  # of a list of features
    names: dict[str, int] = field(default_factory=dict)  # to keys; negative for categories
    labels: tuple[Label, ...] = ()
    categorical: tuple[str, ...] = ()  # declared so
    declared: bool = False  # its classes were named beforehand

    @cached_property
    def classes(self) -> dict[str, int]:
        return {label_text(label): index for index, label in enumerate(self.labels)}

    @cached_property
    def all_numbers(self) -> tuple[Callable[[Any], Any], bytes] | None:
        """If several named features are all numbers: what picks them in order, and their keys."""
        names = sorted(self.names)
        keys = [self.names[name] for name in names]
        if len(keys) < 2 or min(keys) < 0:
            return None
        return itemgetter(*names), array("i", keys).tobytes()

    @cached_property
    def by_folded_name(self) -> dict[str, str]:
        return {name.casefold(): name for name in self.names}

    @cached_property
    def signature(self) -> int:
        """Equal for tasks that read any features alike."""
        return hash((self.length, frozenset(self.names.items()), self.categorical))

    @property
    def keys(self) -> Sequence[int]:
        return list_keys(self.length) if self.length else list(self.names.values())

    @property
    def feature_names(self) -> list[str]:
        return [str(i) for i in range(self.length)] if self.length else list(self.names)

    def with_features(self, length: int, names: dict[str, int], config: Config) -> "Schema":
        if max(length, len(self.names) + len(names)) > config.max_features:
            raise LimitExceeded(
                "too_many_features",
                f"a task may have at most {config.max_features:,} features (max_features)",
            )
        known, taken = dict(self.names), set(self.names.values())
        for name, key in names.items():
            while key in taken:
                key += 1 if key > 0 else -1
            known[name] = key
            taken.add(key)
        return replace(self, length=length, names=known)

    def with_label(self, label: Label | float, config: Config) -> "Schema":
        if len(self.labels) >= config.max_classes:
            raise LimitExceeded(
                "too_many_classes",
                f"label {shown(label)} would pass the {config.max_classes:,} classes that a task "
                "may have (max_classes); send a number to predict as `value`",
            )
        grown = replace(self, kind="classification", labels=(*self.labels, spelling(label)))
        grown.__dict__["classes"] = self.classes | {label_text(label): len(self.labels)}
        return grown

    def with_declaration(
        self, kind: Kind | None, labels: Sequence[Label], categorical: Sequence[str], config: Config
    ) -> "Schema":
        if labels and kind == "regression":
            raise InvalidInput("bad_kind", "a regression task has no labels: leave one out")
        kind = "classification" if labels else kind or self.kind
        if kind is None:
            raise InvalidInput("bad_kind", 'give the task\'s `labels`, or "kind": "regression"')
        if self.kind not in (None, kind):
            raise Conflict("wrong_kind", f"the task's kind is {self.kind}; delete it to change it")
        declared = tuple(sorted({*self.categorical, *categorical}))
        if len(declared) > config.max_features:
            raise LimitExceeded(
                "too_many_features", f"categorical may name {config.max_features:,} features"
            )
        for name in categorical:
            if self.names.get(name, name_key(name, True)) > 0:
                raise Conflict(
                    "wrong_type", f"feature {shown(name)} is numeric; delete the task to change it"
                )
        schema = replace(self, kind=kind, categorical=declared)
        for label in labels:
            if label_text(label) not in schema.classes:
                schema = schema.with_label(label, config)
        return replace(schema, declared=self.declared or len(labels) > 1)
