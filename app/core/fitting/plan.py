"""What a job hands to the journal."""

from dataclasses import dataclass, field, replace

import numpy as np

from app.core.kernels.layout import NOBODY
from app.core.packing import Arrays, pack, require
from app.core.samples import Kind, Label
from app.core.soundness import is_finite
from app.core.task import Count, Growth, Id


@dataclass
class Plan:
    """Stored with a new model's arrays. With none, it only marks the job done."""

    family: Id
    kind: Kind
    task: Id = 0  # by birth; 0 for a commons
    invited: bool = False
    growth: Growth = field(default_factory=Growth)
    rows: Count = 0
    labels: list[Label] = field(default_factory=list)
    guests: list[Label] = field(default_factory=list)
    links: list[int] = field(default_factory=lambda: [NOBODY])
    importance: dict[int, float] = field(default_factory=dict)
    alone: list[float] = field(default_factory=list)  # the weights of its own voters by themselves
    skill: float = 0.0
    sources: list[Id] = field(default_factory=list)  # of a commons
    strength: float = 0.0


def finished(plan: Plan, arrays: Arrays) -> bytes:
    """Raises rather than journal a model that no snapshot could hold."""
    listed = np.array([*plan.alone, *plan.importance.values(), plan.skill, plan.strength])
    require(all(map(is_finite, [listed, *arrays.values()])), "its numbers")
    return pack(plan, arrays)


def given_up(plan: Plan) -> bytes:
    """Without what the failed job had found, which may not be numbers at all."""
    return pack(replace(plan, importance={}, alone=[], skill=0.0, strength=0.0), {})
