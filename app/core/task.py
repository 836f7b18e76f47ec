"""One task: what it knows, what it remembers, and when its forest is due."""

from dataclasses import dataclass, field
from typing import Annotated

from pydantic import Field

from app.core.kernels.layout import FOREST, NOBODY, Model
from app.core.labels import label_text
from app.core.memory import SLACK, Memory
from app.core.model import model_bytes
from app.core.samples import Kind, Label
from app.core.schema import Schema

Count = Annotated[int, Field(ge=0, lt=2**62)]
Id = Annotated[int, Field(ge=0, lt=2**31)]

DUE, STALE = 1.0, 4.0  # urgencies: upkeep is due from the first, and /observe waits from the second
ORPHAN = -2  # a link to a commons that a deletion took, and that is being regrown
OVERHEAD = 16 * 1024  # a task's record and Python objects
NAME_BYTES = 160
TINY, YOUNG, RARE = 32, 1000, 64  # counts of samples
GUIDED_ROWS = 5  # so few samples add too little to a guide's answers to be worth a wait


@dataclass
class Growth:
    """What the forest was grown on."""

    samples: Count = 0  # the task's count at the time
    last_row: Count = 0
    used: Count = 0  # of those, how many were in the present concept
    counts: list[Count] = field(default_factory=list)  # by class
    features: Count = 0
    others: Count = 0  # samples that the rest of its family had been grown on
    tried: Count = 0  # its count when every role was last tried
    idle: list[int] = field(default_factory=list)  # roles that did not earn their cost
    failed: dict[int, Count] = field(default_factory=dict)  # by own role: when it last was idle
    many_landmarks: bool = False
    room: Count = 0  # the bytes that its voters were allowed
    since: Count = 0  # earlier rows belong to a concept that has passed


@dataclass
class Ledger:
    """All of a task but its arrays."""

    name: str
    born: Id
    schema: Schema = field(default_factory=Schema)
    samples: Count = 0
    counts: list[Count] = field(default_factory=list)
    family: Id = 0
    growth: Growth = field(default_factory=Growth)
    rare_urgency: float = 0.0
    sealed: bool = False  # strict storage has dropped its rows for good
    links: list[int] = field(default_factory=lambda: [NOBODY])  # advisors, the guide first
    guests: list[Label] = field(default_factory=list)  # peers' classes that it has not seen
    importance: dict[int, float] = field(default_factory=dict)  # by feature key


class Task:
    def __init__(self, ledger: Ledger, model: Model, memory: Memory, slot: int) -> None:
        self.ledger, self.memory, self.slot = ledger, memory, slot
        self.name, self.born = ledger.name, ledger.born
        self.bytes = self.version = 0
        self.adopt(model)

    def adopt(self, model: Model) -> None:
        self.model = model
        self.labels = [*self.schema.labels, *self.ledger.guests]
        self.texts = [*self.schema.classes, *map(label_text, self.ledger.guests)]
        self.voter_bytes, self._changes = model_bytes(model), model.head["change"]

    @property
    def schema(self) -> Schema:
        return self.ledger.schema

    @property
    def kind(self) -> Kind:
        return self.ledger.schema.kind or "classification"

    @property
    def samples(self) -> int:
        return self.ledger.samples

    def count_bytes(self) -> int:
        names = len(self.ledger.schema.names) + len(self.labels)
        return OVERHEAD + NAME_BYTES * names + self.voter_bytes + int(SLACK * self.memory.bytes)

    def note_class(self, index: int) -> None:
        """A class that has doubled since the forest was grown, and is still rare, calls for one."""
        ledger = self.ledger
        if ledger.counts[index] <= RARE < ledger.growth.samples:
            grown = ledger.growth.counts[index] if index < len(ledger.growth.counts) else 0
            if ledger.counts[index] > 2 * grown + 1:
                unseen = grown == 0 and ledger.counts[index] > 2
                ledger.rare_urgency = max(ledger.rare_urgency, STALE if unseen else DUE)

    def urgency(self) -> float:
        ledger, growth = self.ledger, self.ledger.growth
        fresh = ledger.samples - growth.samples
        if fresh < 2 or not self.memory.count:
            return 0.0
        if fresh > max(growth.used, GUIDED_ROWS if ledger.links[0] > 0 else 0):
            return STALE + 1 - growth.used / fresh
        step = 0.25 if TINY < growth.used < YOUNG else 0.9 if FOREST in growth.idle else 0.5
        urgency = fresh / (max(growth.used, 1) * step)
        if fresh >= 16 + min(growth.used, self.memory.count) // 40 and self.has_news():
            urgency = max(urgency, 2 * DUE)
        return max(min(urgency, STALE - 0.5), ledger.rare_urgency)

    def has_news(self) -> bool:
        """New features, a rare class that has grown, or a run of unusual losses."""
        ledger, known = self.ledger, self.ledger.growth.features
        new_features = len(ledger.schema.names) - known > known // 50
        return bool(new_features or ledger.rare_urgency or self._changes[0])
