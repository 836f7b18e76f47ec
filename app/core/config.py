"""The learner's settings. The defaults serve all data."""

from dataclasses import dataclass
from numbers import Integral
from typing import Literal, get_args

from app.core.errors import InvalidInput
from app.core.roles import ROLE_NAMES

MIB = 2**20

System = Literal["l2m", "uncertainty", "transfer", "lifelong"]
Storage = Literal["bounded", "unbounded", "strict"]

RANGES = {
    "seed": (0, 2**32 - 1),
    "max_tasks": (1, 10**8),
    "max_features": (1, 10**7),
    "max_classes": (2, 10**5),
    "model_bytes": (MIB, 2**50),
    "memory_rows": (16, 10**7),
    "trees": (1, 4096),
    "thresholds": (1, 256),
    "recruits": (0, 64),
}


@dataclass(frozen=True)
class Config:
    seed: int = 0
    max_tasks: int = 10_000
    max_features: int = 10_000
    max_classes: int = 1_000
    model_bytes: int = 4096 * MIB
    memory_rows: int = 4_000
    trees: int = 48
    thresholds: int = 2  # tried on each input at a split
    recruits: int = 8  # other tasks that a task may consult
    without: str = ""  # names of voters to leave out, with commas between
    oblique: bool = False
    system: System = "l2m"
    storage: Storage = "bounded"

    def __post_init__(self) -> None:
        for name, (least, most) in RANGES.items():
            value = getattr(self, name)
            if not (isinstance(value, Integral) and least <= int(value) <= most):
                raise InvalidInput(
                    "bad_setting", f"{name} must be a whole number from {least:,} to {most:,}"
                )
        for name, choices in (("system", get_args(System)), ("storage", get_args(Storage))):
            if getattr(self, name) not in choices:
                raise InvalidInput("bad_setting", f"{name} must be one of {', '.join(choices)}")
        if not {*self.without.split(",")} <= {"", *ROLE_NAMES} - {"forest"}:
            optional = ", ".join(list(ROLE_NAMES)[1:])
            raise InvalidInput("bad_setting", f"without may name only these: {optional}")

    @property
    def left_out(self) -> list[int]:
        return [ROLE_NAMES[name] for name in self.without.split(",") if name]
