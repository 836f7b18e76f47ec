"""Scores each sample, then lets it update the votes in place."""

from typing import NamedTuple

import numpy as np

from app.core.kernels.answer import Models, poll
from app.core.kernels.compiled import flag, kernel, step
from app.core.kernels.decide import (
    LEVEL,
    MEAN,
    RESTRAINT,
    Desk,
    decide,
    descend,
    fade,
    new_desk,
    note,
    set_goal,
)
from app.core.kernels.layout import (
    ALONE,
    BASELINE,
    CORRECT,
    COUNT,
    FOLLOW,
    GUIDE,
    LIFELONG,
    LONE,
    RECENT,
    ROLES,
    TRACK,
    Array,
    Model,
    Rows,
    Sight,
)
from app.core.kernels.record import score, surprise, watch
from app.core.kernels.tally import count_ids
from app.core.kernels.vote import correct, count, follow, track

DECIDER_KEEPS = 1 - 1 / 1500
HEAVIEST_SAMPLE = 1e4  # in units of the task's mean weight


class Batch(NamedTuple):
    """Samples, in runs of one task each."""

    rows: Rows
    facts: Array  # FACT; the kernel fills in the surprise
    runs: Array  # int64, runs by (slot, end)
    served: Array  # float64, rows by outputs: the answer that a user got, or NaN; may be empty


@step
def teach(model: Model, v: int, sight: Sight, weight: float, desk: Desk) -> None:
    voter = model.voters[v]
    table, mass = model.table[voter.first :], model.mass[voter.first :]
    start, end = sight.spans[voter.partition], sight.spans[voter.partition + 1]
    if voter.rule == COUNT:
        count(table, mass, sight.cells[start:end], desk.goal, weight)
    elif voter.rule == CORRECT:
        for k in range(table.shape[1]):
            desk.total[k] = desk.goal[k] - desk.usual[MEAN, k] - desk.votes[voter.role, k]
        correct(table, mass, sight.cells[start:end], sight.strengths[start:end], desk.total, weight)
    elif voter.rule == TRACK:
        for k in range(table.shape[1]):
            desk.total[k] = desk.votes[voter.role, k]
        spread = model.head[0].spread
        track(table, mass, sight.strengths[start:end], desk.goal, spread, weight, desk.total)


@step
def count_level(model: Model, roles: int, weight: float, answer: Array, desk: Desk) -> None:
    head, outputs, unrestrained = model.head[0], model.outputs, 0.0
    for k in range(0 if head.regression else len(outputs)):
        unrestrained += answer[k] / desk.usual[RESTRAINT, k]
    head.mass += weight
    head.squares += weight * np.float64(desk.goal[0]) ** 2
    for k in range(len(outputs)):
        outputs[k].sum += weight * desk.goal[k]
        advised = desk.votes[GUIDE, k] if roles >> GUIDE & 1 else outputs[k].peers
        outputs[k].advised += weight * advised
        if unrestrained and len(model.voters):
            said = answer[k] / desk.usual[RESTRAINT, k] / unrestrained
            outputs[k].excess += weight * (said - desk.goal[k])


@step
def line_up(model: Model, served: Array, row: int, desk: Desk, answers: Array) -> None:
    """Makes the contestants' answers ready to score, ours being the one that a user got."""
    head, width = model.head[0], len(model.outputs)
    for k in range(width):
        answers[BASELINE, k] = desk.usual[MEAN if head.mass > 0 else LEVEL, k]
        answers[LONE, k] = desk.votes[ALONE, k] if head.mass > 0 else answers[BASELINE, k]
        if not head.regression:  # the rule of succession: no rival is sure of a first sight
            for who in (LONE, BASELINE):
                answers[who, k] += (1 / width - answers[who, k]) / (head.mass + 2)
    if head.regression:
        for who in range(3):
            answers[who, 0] = head.centre + head.scale * answers[who, 0]
    if len(served):
        given, others = 0.0, 1e-30
        for k in range(width):
            if np.isnan(served[row, k]):
                others += answers[LIFELONG, k]
            else:
                given += served[row, k]
        for k in range(width):
            if not np.isnan(served[row, k]):
                answers[LIFELONG, k] = served[row, k]
            elif not head.regression:
                answers[LIFELONG, k] *= max(1 - given, 0.0) / others


@step
def weight_of(model: Model, facts: Array, row: int) -> float:
    return float(min(max(facts[row].sent / model.head[0].unit, 1e-6), HEAVIEST_SAMPLE))


@step
def follow_misses(model: Model, cells: Array, misses: Array, facts: Array) -> None:
    spans = model.sight.spans
    for voter in model.voters:
        if voter.rule == FOLLOW:
            table, mass = model.table[voter.first :], model.mass[voter.first :]
            for i in range(len(misses)):
                fell = cells[i, spans[voter.partition] : spans[voter.partition + 1]]
                if voter.role != RECENT:
                    fell = model.sight.cells[spans[voter.partition] : spans[voter.partition + 1]]
                follow(table, mass, fell, misses[i], weight_of(model, facts, i))


@kernel
def learn_rows(
    models: Models,
    records: Array,
    tally: Array,
    batch: Batch,
    stamp: int,
    widest: int,
    first_time: bool,
) -> None:
    """Unless it is the `first_time`, the samples only bring a new model up to date."""
    rows, facts = batch.rows, batch.facts
    desk, advisors_desk = new_desk(widest), new_desk(widest)
    answers, steady, start = np.empty((3, widest)), np.empty(widest), 0
    everyone = flag(True)
    for run in range(len(batch.runs)):
        slot, end = batch.runs[run, 0], batch.runs[run, 1]
        model = models[slot]
        head, width = model.head[0], len(model.outputs)
        cells = np.empty((end - start, 2 * len(model.sight.stops)), np.uint32)
        misses = np.empty((end - start, width), np.float32)
        for row in range(start, end):
            fact, weight = facts[row], weight_of(model, facts, row)
            roles = poll(
                models, model, tally, everyone, rows, row, stamp + row, desk, advisors_desk
            )
            set_goal(head, fact.target, width, desk.goal)
            decide(head, RECENT, width, desk, steady)
            for k in range(width):
                misses[row - start, k] = desk.goal[k] - steady[k]
            for j in range(cells.shape[1]):
                cells[row - start, j] = model.sight.cells[j]
            if first_time:
                fact.surprise = surprise(head, desk.goal, steady, width)
                watch(head, np.float64(fact.surprise), fact.id)
                decide(head, ROLES, width, desk, answers[LIFELONG])
                fade(head, DECIDER_KEEPS)
                note(head, roles, width, desk, answers[LIFELONG], weight)
                descend(head, 1)
                line_up(model, batch.served, row, desk, answers)
                regression = head.regression != 0
                if head.mass > 0 or not regression:  # a first value sets the scale, unscored
                    score(records[slot], answers, width, fact.target, fact.weight, regression)
            for v in range(len(model.voters)):
                source = model.voters[v].source
                sight = model.sight if source < 0 else models[model.sources[source]].sight
                teach(model, v, sight, weight, desk)
            count_level(model, roles, weight, steady, desk)
            if first_time:
                count_ids(tally, model, rows, row, weight, desk)
        # Only now: a user who asks in batches has not seen the batch's own misses either.
        follow_misses(model, cells, misses, facts[start:end])
        start = end
