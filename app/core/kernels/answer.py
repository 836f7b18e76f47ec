"""Partition, vote, decide: one row through one model and its advisors."""

import numpy as np
from numba.typed import List

from app.core.kernels.compiled import flag, kernel, signed, step
from app.core.kernels.decide import (
    EXPECTED,
    MEAN,
    RESTRAINT,
    Desk,
    decide,
    new_desk,
    set_usual,
    weigh_evidence,
)
from app.core.kernels.layout import (
    ALONE,
    ANSWERED,
    FARTHEST,
    GUIDE,
    NOBODY,
    OPINIONS,
    OWN_IDS,
    PANEL,
    PRECEDENTS,
    ROLES,
    SELF,
    SHARED_IDS,
    Array,
    Model,
    Rows,
)
from app.core.kernels.partition import locate, partition, tame
from app.core.kernels.tally import vote_ids
from app.core.kernels.vote import vote

Models = list[Model]  # to Python, a numba List


@kernel
def list_of(model: Model) -> Models:
    """numba would compile a List's methods anew in each process; these are cached."""
    models: Models = List()
    models.append(model)
    return models


@kernel
def put(models: Models, slot: int, model: Model) -> None:
    if slot == len(models):
        models.append(model)
    else:
        models[slot] = model


@step
def clear(model: Model, desk: Desk) -> None:
    set_usual(model.head[0], model.outputs, 0.0, desk)
    for k in range(len(model.outputs)):
        for role in range(ROLES):
            desk.votes[role, k] = 0
        desk.votes[ALONE, k] = desk.usual[MEAN, k]


@step
def cast(model: Model, v: int, source: Model, rows: Rows, row: int, stamp: int, desk: Desk) -> int:
    """Adds voter v's vote, in the cells of `source`, to its role, which it returns as a bit."""
    voter, sight = model.voters[v], source.sight
    partition(source, voter.partition, rows, row, stamp)
    start, end = sight.spans[voter.partition], sight.spans[voter.partition + 1]
    vote(model.table[voter.first :], sight.cells[start:end], sight.strengths[start:end], desk.total)
    for k in range(model.table.shape[1]):
        desk.votes[voter.role, k] += voter.share * desk.total[k]
        if v == 0:
            desk.votes[ALONE, k] = desk.total[k]
    return int(1 << voter.role)


@step
def cast_own(model: Model, everyone: bool, rows: Rows, row: int, stamp: int, desk: Desk) -> int:
    """A voter with no weight is skipped, unless `everyone` is to be scored."""
    roles = 0
    for v in range(len(model.voters)):
        voter = model.voters[v]
        if voter.source == SELF and (everyone or model.head[0].weights[voter.role] > 0):
            roles |= cast(model, v, model, rows, row, stamp, desk)
    return roles


@step
def advise(advisor: Model, rows: Rows, row: int, stamp: int, desk: Desk) -> None:
    """Puts an advisor's answer in its sight. An advisor has no advisors, so this never recurs."""
    sight, head, width = advisor.sight, advisor.head[0], len(advisor.outputs)
    if sight.stamps[ANSWERED] == stamp:
        return
    sight.stamps[ANSWERED] = stamp
    clear(advisor, desk)
    weigh_evidence(head, cast_own(advisor, flag(False), rows, row, stamp, desk), width, desk)
    decide(head, ROLES, width, desk, sight.answer)


@step
def opinion(advisor: Model, k: int) -> np.float32:
    """The root of a probability, under which an advisor's second choices still count."""
    answer = np.float32(advisor.sight.answer[k])
    return tame(answer) if advisor.head[0].regression else np.sqrt(answer)


@kernel
def hear_panel(
    models: Models, model: Model, which: int, rows: Rows, row: int, stamp: int, desk: Desk
) -> None:
    """Brings OPINIONS up to date, and PRECEDENTS if that is `which`."""
    sight = model.sight
    opinions = sight.strengths[sight.spans[OPINIONS] :]
    if sight.stamps[OPINIONS] != stamp:
        sight.stamps[OPINIONS], at = stamp, 0
        for slot in model.sources[1:]:
            advisor = models[slot]
            advise(advisor, rows, row, stamp, desk)
            for k in range(len(advisor.outputs)):
                opinions[at] = opinion(advisor, k)
                at += 1
    if which == PRECEDENTS:
        locate(model.precedents, opinions, sight.place, sight.strengths[sight.spans[PRECEDENTS] :])


@step
def translate(model: Model, advice: Array, unknown: Array, votes: Array) -> None:
    """The guide's answer in this task's terms. A class that the guide lacks gets `unknown`."""
    head, outputs = model.head[0], model.outputs
    if head.regression:
        votes[0] = min(max(head.guide_shift + head.guide_gain * advice[0], -FARTHEST), FARTHEST)
        return
    known, rest = 1e-30, 1.0
    for k in range(len(outputs)):
        if outputs[k].column >= 0:
            known += advice[outputs[k].column]
        else:
            rest -= unknown[k]
    for k in range(len(outputs)):
        column = outputs[k].column
        votes[k] = rest * advice[column] / known if column >= 0 else unknown[k]


@kernel
def poll(
    models: Models,
    model: Model,
    tally: Array,
    everyone: bool,
    rows: Rows,
    row: int,
    stamp: int,
    desk: Desk,
    advisors_desk: Desk,
) -> int:
    """Fills the desk with the evidence of every role, and returns the set of those that voted."""
    head = model.head[0]
    clear(model, desk)
    if not everyone and rows.starts[row] == rows.starts[row + 1]:
        weigh_evidence(head, signed(0), len(model.outputs), desk)  # no features: the base rate
        desk.usual[RESTRAINT] = 1
        return 0
    roles = cast_own(model, everyone, rows, row, stamp, desk)
    if model.sources[0] != NOBODY and (everyone or head.weights[GUIDE] > 0):
        guide = models[model.sources[0]]
        advise(guide, rows, row, stamp, advisors_desk)
        translate(model, guide.sight.answer, desk.usual[EXPECTED], desk.votes[GUIDE])
        roles |= 1 << GUIDE
    for v in range(len(model.voters)):
        voter = model.voters[v]
        if voter.source == SELF or not (everyone or head.weights[voter.role] > 0):
            continue
        if voter.source == PANEL:
            hear_panel(models, model, voter.partition, rows, row, stamp, advisors_desk)
            roles |= cast(model, v, model, rows, row, stamp, desk)
        else:
            roles |= cast(model, v, models[model.sources[voter.source]], rows, row, stamp, desk)
    if everyone or head.weights[OWN_IDS] + head.weights[SHARED_IDS] > 0:
        roles |= vote_ids(tally, model, rows, row, 0.0, desk)
    weigh_evidence(head, roles, len(model.outputs), desk)
    return roles


@kernel
def answer_rows(
    models: Models, tally: Array, asked: Array, rows: Rows, stamp: int, widest: int, answers: Array
) -> Array:
    """Answers each (slot, row) of `asked`, with values in their own units.

    Row r is stamped `stamp` + r. Returns each answer's likeliest output.
    """
    desk, advisors_desk, best = new_desk(widest), new_desk(widest), np.zeros(len(asked), np.int64)
    for i in np.argsort(asked[:, 0]):  # a model stays in the cache for all its rows
        model, row, answer = models[asked[i, 0]], asked[i, 1], answers[i]
        head, width = model.head[0], len(model.outputs)
        poll(models, model, tally, flag(False), rows, row, stamp + row, desk, advisors_desk)
        decide(head, ROLES, width, desk, answer)
        if head.regression:
            answer[0] = head.centre + head.scale * answer[0]
            continue
        for k in range(width):
            answer[k] = np.rint(answer[k] * 1e12) / 1e12  # shorter replies, which parse faster
            if answer[k] > answer[best[i]]:
                best[i] = k
    return best


@kernel
def advise_rows(advisor: Model, rows: Rows, chosen: Array) -> tuple[Array, Array, Array]:
    """An advisor's answers to the chosen rows, those as opinions, and the stops in its forest.

    It must have a fresh sight, since this runs beside the machine.
    """
    sight, desk = advisor.sight, new_desk(len(advisor.outputs))
    answers = np.empty((len(chosen), len(advisor.outputs)), np.float32)
    opinions = np.empty_like(answers)
    stops = np.empty((len(sight.stops), len(chosen)), np.uint32)
    for i, row in enumerate(chosen):
        advise(advisor, rows, row, i + 1, desk)
        partition(advisor, advisor.voters[0].partition, rows, row, i + 1)
        for k in range(len(sight.answer)):
            answers[i, k], opinions[i, k] = sight.answer[k], opinion(advisor, k)
        for t in range(len(stops)):
            stops[t, i] = sight.stops[t]
    return answers, opinions, stops


@kernel
def translate_rows(model: Model, advice: Array, unknown: Array) -> Array:
    votes = np.empty((len(advice), len(model.outputs)))
    for row in range(len(advice)):
        translate(model, advice[row], unknown, votes[row])
    return votes
