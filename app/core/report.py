"""What a task has learned and how well, as plain data."""

import math
from collections import defaultdict
from typing import Any, Literal

import numpy as np
from typing_extensions import TypedDict

from app.core.kernels import layout
from app.core.kernels.layout import (
    BASELINE,
    GUIDE,
    LATELY,
    LIFELONG,
    LONE,
    OVERALL,
    PANEL,
    SELF,
    Array,
)
from app.core.machine import Machine
from app.core.roles import ROLE_NAMES
from app.core.samples import Kind, Label
from app.core.task import Task

Scores = dict[str, float | None]
Through = Literal["forest", "answer", "commons"]
BY_ANSWER = (GUIDE, layout.MAPPED, layout.ALIKE)


class Help(TypedDict):
    task: str | None
    through: Through
    weight: float


class Span(TypedDict):
    samples: float
    lifelong: Scores
    alone: Scores
    baseline: Scores
    transfer_efficiency: float | None


class Point(TypedDict):
    samples: int
    lifelong: float
    alone: float


class Summary(TypedDict):
    task: str
    kind: Kind
    samples: int
    bytes: int
    labels: list[Label]
    loss: float | None
    loss_alone: float | None
    helped_by: list[Help]


class Description(Summary):
    features: dict[str, Literal["number", "category"]]
    feature_form: Literal["list", "named"] | None
    ranges: dict[str, list[float]]
    importance: dict[str, float]
    memory_rows: int
    voters: dict[str, float]
    metrics: dict[Literal["overall", "recent"], Span]
    curve: list[Point]


def summary(machine: Machine, name: str) -> Summary:
    task = machine.task(name)
    record = machine.state.slots.records[task.slot]
    return {
        "task": name,
        "kind": task.kind,
        "samples": task.samples,
        "bytes": task.bytes,
        "labels": list(task.schema.labels),
        "loss": _loss(task, record, LATELY, LIFELONG),
        "loss_alone": _loss(task, record, LATELY, LONE),
        "helped_by": _helped_by(machine, task),
    }


def describe(machine: Machine, name: str) -> Description:
    task = machine.task(name)
    schema, record = task.schema, machine.state.slots.records[task.slot]
    names = dict(zip(schema.keys, schema.feature_names, strict=True))
    weights = task.model.head[0]["weights"].tolist()
    voting = {*task.model.voters["role"].tolist(), *([GUIDE] if task.ledger.links[0] > 0 else [])}
    if any(key < 0 for key in names):
        voting |= {layout.OWN_IDS, layout.SHARED_IDS}
    return {
        **summary(machine, name),
        "features": {name: "category" if key < 0 else "number" for key, name in names.items()},
        "feature_form": "list" if schema.length else "named" if names else None,
        "ranges": {names[key]: span for key, span in _ranges(task).items() if key in names},
        "importance": {
            names[k]: share for k, share in task.ledger.importance.items() if k in names
        },
        "memory_rows": task.memory.count,
        "voters": {text: weights[role] for text, role in ROLE_NAMES.items() if role in voting},
        "metrics": {"overall": _span(task, record, OVERALL), "recent": _span(task, record, LATELY)},
        "curve": _curve(task, record),
    }


def _helped_by(machine: Machine, task: Task) -> list[Help]:
    """A role's weight is split evenly among the recruits that vote in it."""
    weights, links = task.model.head[0]["weights"].tolist(), task.ledger.links
    voters = task.model.voters[["role", "source"]].tolist()
    uses = [(GUIDE, 0)] if links[0] > 0 else []
    for role, source in voters:
        uses += [(role, i) for i in (range(1, len(links)) if source == PANEL else [source])]
    found: dict[tuple[str | None, Through], float] = defaultdict(float)
    for role, source in uses:
        if source != SELF and weights[role] > 0:
            peer = machine.state.advisors[links[source]].card.task
            how: Through = "answer" if role in BY_ANSWER else "forest"
            share = weights[role] / sum(used == role for used, _ in uses)
            found[peer, "commons" if peer is None else how] += share
    ordered = sorted(found.items(), key=lambda item: -item[1])
    return [{"task": peer, "through": how, "weight": weight} for (peer, how), weight in ordered]


def _loss(task: Task, record: Any, span: int, who: int) -> float | None:
    """The error rate, or the RMSE."""
    mass = float(record["mass"][span])
    if mass <= 0:
        return None
    if task.kind == "regression":
        return math.sqrt(max(record["loss"][span, who], 0) / mass)
    return min(float(record["miss"][span, who]) / mass, 1.0)


def _span(task: Task, record: Any, span: int) -> Span:
    ours, alone = (_loss(task, record, span, who) for who in (LIFELONG, LONE))
    return {
        "samples": float(record["mass"][span]),
        "lifelong": _scores(task, record, span, LIFELONG),
        "alone": _scores(task, record, span, LONE),
        "baseline": _scores(task, record, span, BASELINE),
        "transfer_efficiency": alone / ours if ours and alone is not None else None,
    }


def _scores(task: Task, record: Any, span: int, who: int) -> Scores:
    loss, mass = _loss(task, record, span, who), float(record["mass"][span])
    if task.kind == "regression":
        return {"rmse": loss, "mae": float(record["miss"][span, who]) / mass if mass else None}
    scores = {
        "accuracy": None if loss is None else 1 - loss,
        "log_loss": float(record["loss"][span, who]) / mass if mass else None,
    }
    if len(task.schema.labels) == 2:
        auc = _auc(*record["odds"][span, LIFELONG if who == BASELINE else who])
        scores["auc"] = 0.5 if who == BASELINE and auc is not None else auc
    return scores


def _auc(negatives: Array, positives: Array) -> float | None:
    pairs = negatives.sum() * positives.sum()
    return float(positives @ (np.cumsum(negatives) - negatives / 2) / pairs) if pairs else None


def _curve(task: Task, record: Any) -> list[Point]:
    power = 0.5 if task.kind == "regression" else 1
    return [
        {
            "samples": min((point + 1) << int(record["halvings"]), int(record["scored"])),
            "lifelong": abs(ours / mass) ** power,
            "alone": abs(alone / mass) ** power,
        }
        for point, (ours, alone, mass) in enumerate(record["curve"].tolist())
        if mass > 0
    ]


def _ranges(task: Task, most_values: int = 100_000) -> dict[int, list[float]]:
    """Of numeric features, in the latest remembered rows."""
    rows, _ = task.memory.recall()
    keys, places = np.unique(rows.keys[-most_values:], return_inverse=True)
    spans = np.tile([np.inf, -np.inf], (len(keys), 1))
    np.minimum.at(spans[:, 0], places, rows.values[-most_values:])
    np.maximum.at(spans[:, 1], places, rows.values[-most_values:])
    return {key: span for key, span in zip(keys.tolist(), spans.tolist(), strict=True) if key > 0}
