"""The decider: weighs the roles' votes, and learns the weights from votes that were held out.

A class's log odds, or a value, is the task's level plus the weighted evidence of each role.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from app.core.kernels.compiled import kernel, step
from app.core.kernels.layout import FARTHEST, GUIDE, RECENT, ROLES, SLOPE, Array

LEVEL, MEAN, EXPECTED, RESTRAINT = range(4)
RAREST = 1e-7


class Desk(NamedTuple):
    """What a decision is made from. Rows may be longer than a model has outputs."""

    votes: Array  # by role, then ALONE
    usual: Array  # the LEVEL, the task's own MEAN, what the guide has EXPECTED, and RESTRAINT
    evidence: Array  # by role
    goal: Array  # the sample's target, by output
    total: Array
    leaning: Array  # by role


@kernel
def new_desk(width: int) -> Desk:
    return Desk(
        np.zeros((ROLES + 1, width)),
        np.zeros((4, width)),
        np.zeros((ROLES, width)),
        np.zeros(width, np.float32),
        np.zeros(width, np.float32),
        np.zeros(ROLES),
    )


@step
def set_goal(head: Any, target: float, width: int, goal: Array) -> None:
    if head.regression:
        goal[0] = min(max((target - head.centre) / head.scale, -FARTHEST), FARTHEST)
    else:
        goal[:width] = 0
        goal[int(target)] = 1


@step
def set_usual(head: Any, outputs: Array, without: float, desk: Desk) -> None:
    """The means so far, less one sample of weight `without`, whose goal and votes are at hand."""
    mass = max(head.mass - without, 0.0)
    for k in range(len(outputs)):
        total, advised = outputs[k].sum, outputs[k].advised
        if without:
            total -= without * desk.goal[k]
            advised -= without * desk.votes[GUIDE, k]
        assumed = head.strength * outputs[k].peers
        desk.usual[LEVEL, k] = (total + assumed) / (mass + head.strength)
        desk.usual[MEAN, k] = total / mass if mass > 1e-9 else 0.0
        desk.usual[EXPECTED, k] = (advised + assumed) / (mass + head.strength)
        # Evidence that is right on average still inflates a rare class, once it is made odds.
        inflation = 0.0 if head.regression else outputs[k].excess / (outputs[k].sum + assumed)
        desk.usual[RESTRAINT, k] = 1 / min(max(1 + inflation, 0.5), 2.0)


@step
def weigh_evidence(head: Any, roles: int, width: int, desk: Desk) -> None:
    """Turns the votes of the roles in the bit set `roles` into evidence."""
    for role in range(ROLES):
        voted, usual = roles >> role & 1, desk.usual[EXPECTED if role == GUIDE else MEAN]
        for k in range(width):
            cast, found = desk.votes[role, k], 0.0
            if not voted:
                pass
            elif role > GUIDE:
                found = cast / head.spread
            elif head.regression:
                found = cast - usual[k]
            elif usual[k] > RAREST:
                ratio = max(cast, 0.0) / usual[k]
                found = math.log((ratio + head.smoothing) / (1 + head.smoothing))
            desk.evidence[role, k] = found
    if roles >> SLOPE & 1:  # its vote is a whole answer, and its evidence the way there
        for k in range(width):
            desk.evidence[SLOPE, k] -= summed(head, RECENT, k, desk)


@step
def summed(head: Any, roles: int, k: int, desk: Desk) -> float:
    """An output's log odds, or a target, from the first `roles` roles."""
    level = desk.usual[LEVEL, k] * desk.usual[RESTRAINT, k]
    total = level if head.regression else math.log(max(level, RAREST))
    for role in range(roles):
        if head.weights[role] > 0:
            total += head.weights[role] * desk.evidence[role, k]
    return float(total)


@step
def decide(head: Any, roles: int, width: int, desk: Desk, answer: Array) -> None:
    """Probabilities, or a target, from the first `roles` roles."""
    for k in range(width):
        answer[k] = summed(head, roles, k, desk)
    if head.regression:
        return
    top, total = answer[0], 0.0
    for k in range(width):
        top = max(top, answer[k])
    for k in range(width):
        answer[k] = math.exp(answer[k] - top) + RAREST
        total += answer[k]
    for k in range(width):
        answer[k] /= total


@step
def note(head: Any, roles: int, width: int, desk: Desk, answer: Array, weight: float) -> None:
    """Adds this sample's loss to the decider's problem, as a parabola about the present weights."""
    evidence, leaning = desk.evidence, desk.leaning
    if head.regression:  # Huber's weight, so that one wild value does not reset the decider
        weight /= head.noise * max(1.0, abs(desk.goal[0] - answer[0]) / math.sqrt(16 * head.noise))
    for a in range(ROLES):
        if not roles >> a & 1:
            continue
        leaning[a] = 0
        for k in range(width):
            head.pull[a] += weight * evidence[a, k] * (desk.goal[k] - answer[k])
            leaning[a] += evidence[a, k] * answer[k]
        for b in range(a + 1):
            if not roles >> b & 1:
                continue
            bend = evidence[a, 0] * evidence[b, 0]
            if not head.regression:
                bend = -leaning[a] * leaning[b]
                for k in range(width):
                    bend += evidence[a, k] * evidence[b, k] * answer[k]
            bend *= weight
            head.curvature[a, b] += bend
            head.pull[a] += bend * head.weights[b]
            if b != a:
                head.curvature[b, a] += bend
                head.pull[b] += bend * head.weights[a]


@step
def fade(head: Any, kept: float) -> None:
    for a in range(ROLES):
        head.pull[a] *= kept
        for b in range(ROLES):
            head.curvature[a, b] *= kept


@step
def descend(head: Any, sweeps: int) -> None:
    """Coordinate descent on the decider's problem, from the present weights."""
    for _ in range(sweeps):
        for a in range(ROLES):
            slope = head.pull[a] + head.firmness[a] * (head.prior[a] - head.weights[a])
            for b in range(ROLES):
                slope -= head.curvature[a, b] * head.weights[b]
            moved = head.weights[a] + slope / (head.curvature[a, a] + head.firmness[a])
            head.weights[a] = max(moved, 0.0)


@kernel
def solve(heads: Array) -> None:
    descend(heads[0], 200)


@kernel
def sit_exam(heads: Array, outputs: Array, roles: int, votes: Array, facts: Array) -> Array:
    """Fits the weights to held-out `votes`, rows by roles by outputs, by damped Newton steps.

    Returns the held-out answers.
    """
    head, width = heads[0], len(outputs)
    desk, answers = new_desk(width), np.empty((len(votes), width))
    evidence, usual = np.empty((len(votes), ROLES, width)), np.empty((len(votes), 4, width))
    for row in range(len(votes)):
        for role in range(ROLES):
            for k in range(width):
                desk.votes[role, k] = votes[row, role, k]
        at_hand = Desk(desk.votes, usual[row], evidence[row], desk.goal, desk.total, desk.leaning)
        set_goal(head, facts[row].target, width, desk.goal)
        set_usual(head, outputs, facts[row].weight, at_hand)
        weigh_evidence(head, roles, width, at_hand)
    before = np.empty(ROLES)
    for _ in range(12):
        fade(head, 0.0)
        squares = mass = 0.0
        for row in range(len(votes)):
            at_hand = Desk(
                desk.votes, usual[row], evidence[row], desk.goal, desk.total, desk.leaning
            )
            set_goal(head, facts[row].target, width, desk.goal)
            decide(head, ROLES, width, at_hand, answers[row])
            note(head, roles, width, at_hand, answers[row], facts[row].weight)
            squares += facts[row].weight * (desk.goal[0] - answers[row, 0]) ** 2
            mass += facts[row].weight
        noise = (squares + 20 / mass) / mass  # a few rows may fit well by luck
        settled = not head.regression or 0.8 < head.noise / noise < 1.25
        head.noise = noise
        for role in range(ROLES):
            before[role] = head.weights[role]
        descend(head, 100)
        stride = 1e-9
        for role in range(ROLES):
            stride = max(stride, abs(head.weights[role] - before[role]))
        damping = min(1.0, 0.6 / stride)
        for role in range(ROLES):
            head.weights[role] = before[role] + damping * (head.weights[role] - before[role])
        if settled and stride < 0.03:
            break
    return answers
