"""Frozen models that other tasks consult.

An advisor never changes, so a task that has gone quiet cannot be harmed by what its peers learn
later. It is kept for as long as it is on offer or in use.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from app.core.kernels.answer import advise_rows
from app.core.kernels.layout import Array, Model
from app.core.labels import label_text
from app.core.memory import Recall
from app.core.model import model_bytes, with_own_sight
from app.core.samples import Kind, Label
from app.core.task import Count, Id

USUAL_STRENGTH = 10.0


@dataclass
class Card:
    """All of an advisor but its arrays."""

    kind: Kind
    labels: list[Label]
    rows: Count
    sources: list[Id]  # the tasks whose samples are in it, by birth
    task: str | None = None  # None for a commons
    merit: float = 0.0
    strength: float = USUAL_STRENGTH  # how many of a task's samples its mean is worth
    id: Id = 0


class Advice(NamedTuple):
    answers: Array
    opinions: Array  # the answers, as the cells of a task that recruits it
    stops: Array


@dataclass(eq=False)
class Advisor:
    card: Card
    model: Model
    held_ids: Array = field(default_factory=lambda: np.zeros(0, np.int64))  # rising
    held_answers: Array = field(default_factory=lambda: np.zeros((0, 0), np.float32))
    slot: int = -1
    offered: bool = False
    users: set[int] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.sources = frozenset(self.card.sources)
        self.columns = {label_text(label): i for i, label in enumerate(self.card.labels)}
        self.mean = self.model.outputs["sum"] / max(self.model.head[0]["mass"], 1e-9)
        self.bytes = model_bytes(self.model) + self.held_ids.nbytes + self.held_answers.nbytes

    def consult(self, recall: Recall, chosen: Array) -> Advice:
        """On the chosen rows. A commons answers a row that it was grown on as if left out."""
        answers, opinions, stops = advise_rows(with_own_sight(self.model), recall.rows, chosen)
        if len(self.held_ids):
            ids = recall.facts["id"][chosen]
            places = np.searchsorted(self.held_ids, ids).clip(max=len(self.held_ids) - 1)
            seen = self.held_ids[places] == ids
            answers[seen] = self.held_answers[places[seen]]
        return Advice(answers, opinions, stops)
