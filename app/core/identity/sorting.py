"""Gives tasks to samples that came without, and opens a task for a run of novel ones."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from app.core.errors import L2MError
from app.core.family import Families, Family
from app.core.features import Row, encode, stack
from app.core.identity.atlas import Atlas
from app.core.identity.plausibility import likeliest
from app.core.identity.survey import Survey, family_for, keys_of, memories, survey
from app.core.kernels.layout import FACT, Rows
from app.core.learning import LARGEST_FEATURE
from app.core.machine import Machine
from app.core.memory import Recall
from app.core.samples import Kind, Sample
from app.core.schema import Schema

PREFIX = "found-"
RUN = 5.0  # novel samples in a row open a task
RELIEF = 0.5  # what a familiar sample takes off the run
YOUNG = 32  # until it has so many samples, a found task takes every novel one
MOST_OPENED = 12  # in one call, since the atlas is redrawn for each
STEP = 128  # samples sighted at once
KEPT_RUNS = 1024

Stream = tuple[int, Kind]  # a family's id, negative while it has no task


@dataclass
class Group:
    """The samples of a call that could share tasks."""

    kind: Kind
    survey: Survey | None
    schema: Schema
    indices: list[int] = field(default_factory=list)
    samples: list[Sample] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)

    def stacked(self, chosen: Sequence[int]) -> Rows:
        rows = [self.rows[i] for i in chosen]
        return stack([row.keys for row in rows], [row.values for row in rows])


class Sorter:
    """Reads the machine, and keeps nothing but the length of each present run."""

    def __init__(self) -> None:
        self._runs: dict[Stream, float] = {}

    def assign(
        self, machine: Machine, samples: Sequence[Sample], places: Sequence[int] | None = None
    ) -> list[str]:
        """A task for each sample. With `places`, a refusal names its sample's place."""
        names = [""] * len(samples)
        deque(self.assign_into(names, machine, samples, places), maxlen=0)
        return names

    def assign_into(
        self,
        names: list[str],
        machine: Machine,
        samples: Sequence[Sample],
        places: Sequence[int] | None,
    ) -> Iterator[None]:
        """`assign` in slices, between which the machine may be read but not changed."""
        unused = (name for n in count(1) if (name := f"{PREFIX}{n}") not in machine.tasks)
        groups: dict[Stream, Group] = {}
        yield from _sort_into(groups, machine, samples, places)
        for stream, group in groups.items():
            sorting = _Sorting(machine, group, unused, self._runs.pop(stream, 0.0))
            yield from sorting.steps()
            for index, name in zip(group.indices, sorting.assigned, strict=True):
                names[index] = name
            if sorting.run and stream[0] > 0 and len(self._runs) < KEPT_RUNS:
                self._runs[stream] = sorting.run


def _sort_into(
    groups: dict[Stream, Group],
    machine: Machine,
    samples: Sequence[Sample],
    places: Sequence[int] | None,
) -> Iterator[None]:
    strangers = Families()
    for index, sample in enumerate(samples):
        features = sample["features"]
        kind: Kind = "classification" if sample.get("value") is None else "regression"
        try:
            family = family_for(machine.state.families, features)
            stream = family.id if family else -_stranger(strangers, sample).id, kind
            if stream not in groups:
                found = survey(machine.state, family, kind)
                groups[stream] = Group(kind, found, found.schema if found else Schema())
            group = groups[stream]
            group.rows.append(encode(group.schema, features or {}))
        except L2MError as error:
            raise (error if places is None else error.at(places[index])) from None
        group.indices.append(index)
        group.samples.append(sample)
        yield


def _stranger(strangers: Families, sample: Sample) -> Family:
    family = family_for(strangers, sample["features"]) or Family(len(strangers.by_id) + 1)
    strangers.by_id[family.id] = family
    strangers.add_keys(family, keys_of(strangers, sample["features"]))
    return family


class _Sorting:
    """One group, in order. A task that it opens joins the atlas once it is no longer young."""

    def __init__(self, machine: Machine, group: Group, unused: Iterator[str], run: float) -> None:
        self.run = run
        self._machine, self._group, self._unused = machine, group, unused
        self._survey = group.survey
        self.assigned: list[str] = []
        self._running: list[int] = []  # the present run's samples in this call
        self._opened: dict[str, list[int]] = {}
        self._young, self._room = _youngest(machine, group)

    def steps(self) -> Iterator[None]:
        size = len(self._group.rows)
        while (start := len(self.assigned)) < size:
            for name, novel in self._guesses(range(start, min(start + STEP, size))):
                if self._place(name, novel):
                    self._redraw()
                    break
            yield

    def _guesses(self, chosen: range) -> list[tuple[str, bool]]:
        if self._survey is None:
            return [("", True)] * len(chosen)
        sighting = self._survey.atlas.sight(self._group.stacked(chosen))
        odds = sighting.evidence + np.log(self._survey.samples)
        samples = self._group.samples[chosen.start : chosen.stop]
        names = likeliest(self._machine, self._survey.names, odds, samples)
        return list(zip(names, sighting.novel.tolist(), strict=True))

    def _place(self, name: str, novel: bool) -> bool:
        """Assigns the next sample. True if a task that this call opened has just come of age."""
        self.assigned.append(name)
        if not novel:
            self.run = max(self.run - RELIEF, 0)
            if not self.run:
                self._running.clear()
            return False
        self._running.append(len(self.assigned) - 1)
        if self._room <= 0:
            self.run = min(self.run + 1, RUN)
            if self._survey and self.run < RUN:
                return False
            if len(self._opened) < MOST_OPENED:
                self._young, self._room = next(self._unused), YOUNG
                self._opened[self._young] = []
        for index in self._running:
            self.assigned[index] = self._young
        self._opened.get(self._young, []).extend(self._running)
        was_young, self._room = self._room > 0, self._room - len(self._running)
        self._running.clear()
        # Until the new task is learned the run stands, so that concurrent requests join it.
        if self._young in self._machine.tasks or self._room <= 0:
            self.run = 0
        return was_young and self._room <= 0 and self._young in self._opened

    def _redraw(self) -> None:
        before = self._group.survey
        names = before.names if before else []
        known = memories([self._machine.tasks[name] for name in names])
        for chosen in self._opened.values():
            rows = self._group.stacked(chosen)
            rows.values.clip(-LARGEST_FEATURE, LARGEST_FEATURE, out=rows.values)
            known.append(Recall(rows, np.zeros(len(chosen), FACT)))
        samples = np.append(before.samples if before else [], [*map(len, self._opened.values())])
        names = [*names, *self._opened]
        self._survey = Survey(None, None, names, samples, self._group.schema, Atlas(known))


def _youngest(machine: Machine, group: Group) -> tuple[str, int]:
    """The latest found task that these samples fit, and how many more it takes while young."""
    for name in reversed(group.survey.names if group.survey else []):
        if name.startswith(PREFIX):
            return name, YOUNG - machine.tasks[name].samples
    if not group.survey and not any(row.keys for row in group.rows):  # nothing tells them apart
        for task in machine.tasks.values():
            if task.name.startswith(PREFIX) and task.kind == group.kind and not task.schema.keys:
                return task.name, len(group.rows)
    return "", 0
