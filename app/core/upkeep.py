"""Chooses the next wave of jobs, and freezes what each needs.

A wave depends on the state alone, and is installed whole. So the model does not depend on how
many threads ran it, or on which finished first.
"""

import heapq
import random
from dataclasses import replace
from typing import Protocol

from app.core.advisor import Advisor
from app.core.family import Family, custom_of
from app.core.fitting.commons_job import MOST_MEMBERS, CommonsJob, Member
from app.core.fitting.incumbent import incumbent_of
from app.core.fitting.plan import Plan
from app.core.fitting.task_job import TaskJob
from app.core.labels import label_text
from app.core.samples import Kind
from app.core.shaping import peers_of
from app.core.state import State
from app.core.task import DUE, STALE, Task

WAVE_JOBS, SHORT_WAVE, WAVE_ROWS = 32, 6, 8_000
CANDIDATES = 6
# Idle peers, and idle voters of its own, are tried again once a task has grown by these factors.
RETRY, OWN_RETRY = 16, 3


class Job(Protocol):
    name: str

    def run(self) -> bytes:
        """The plan to install. Safe on any thread, while the machine goes on changing."""

    def give_up(self) -> bytes:
        """A plan that changes no model, so that a job that fails is not tried for ever."""


def next_jobs(state: State) -> list[Job]:
    """A commons goes before its tasks, which then use it, but never twice in a row."""
    if state.due_commons and not (state.counters.commons_went_last and state.due):
        return [_commons_job(state, *due) for due in heapq.nsmallest(4, state.due_commons)]
    jobs: list[Job] = []
    rows = 0
    for _, born in heapq.nsmallest(WAVE_JOBS, ((-u, born) for born, u in state.due.items())):
        # A writer waits for the whole wave, so work that nobody waits for comes in short ones.
        enough = rows >= WAVE_ROWS or (len(jobs) >= SHORT_WAVE and state.due[born] < STALE)
        if enough and len(jobs) % 2 == 0:
            break
        jobs.append(_task_job(state, state.by_birth[born]))
        rows += state.by_birth[born].memory.count
    return jobs


def _commons_job(state: State, family_id: int, kind: Kind) -> CommonsJob:
    family = state.families.by_id[family_id]
    pool = family.pools[kind]
    borns = sorted(family.members)
    if len(borns) > MOST_MEMBERS:
        random.Random(pool.samples).shuffle(borns)
    tasks = (state.by_birth[born] for born in borns)
    usable = [task for task in tasks if task.kind == kind and task.memory.count][:MOST_MEMBERS]
    members = [Member(t.born, t.schema, t.memory.recall(), t.ledger.growth.since) for t in usable]
    plan = Plan(family_id, kind)
    plan.growth.samples = pool.samples
    most_bytes = state.budget.commons_bytes(state.config)
    return CommonsJob(f"the commons of family {family_id}", plan, state.config, most_bytes, members)


def _task_job(state: State, task: Task) -> TaskJob:
    ledger, family, recall = task.ledger, state.family_of(task), task.memory.recall()
    guide, guests = peers_of(state, family, task.schema, task.born, task.samples)
    growth = replace(
        ledger.growth,
        samples=task.samples,
        last_row=int(recall.facts["id"][-1]),
        counts=list(ledger.counts),
        features=len(task.schema.names),
        room=state.budget.voter_bytes(
            state.config, task.voter_bytes, min(len(state.due), WAVE_JOBS)
        ),
        others=family.grown - ledger.growth.samples if family else 0,
    )
    has_news = task.has_news()
    routine = task.born not in state.counters.owed and not has_news
    if not routine or task.samples >= RETRY * growth.tried:
        growth.idle, growth.tried = [], task.samples
    failed = {} if has_news else growth.failed
    growth.failed = {role: at for role, at in failed.items() if task.samples < OWN_RETRY * at}
    plan = Plan(
        family=ledger.family,
        kind=task.kind,
        task=task.born,
        invited=task.urgency() < DUE,
        growth=growth,
        labels=list(task.schema.labels),
        guests=guests,
    )
    return TaskJob(
        name=task.name,
        plan=plan,
        config=state.config,
        most_bytes=growth.room,
        recall=recall,
        before=incumbent_of(task, routine),
        texts=[*task.schema.classes, *map(label_text, guests)],
        guide=guide,
        candidates=_candidates(state, family, task),
        custom=custom_of(family, task.kind, task.memory.count),
        tally=state.slots.tally,
    )


def _candidates(state: State, family: Family | None, task: Task) -> list[Advisor]:
    """Its present recruits, the newest advisor, then others by lot: a search over its refits."""
    shelf = state.shelf(family, task.born)
    if state.config.system != "l2m":
        return [] if state.config.system == "uncertainty" else shelf
    recruited = {state.advisors[id].card.task for id in task.ledger.links[1:] if id > 0}
    others = [peer for peer in shelf if peer.card.task not in recruited]
    older = others[:-1]
    random.Random(task.samples + (family.grown if family else 0)).shuffle(older)
    kept = [peer for peer in shelf if peer.card.task in recruited]
    # A task that grows steadily is refitted often, so it need hear only a few each time.
    steady = 0 < task.samples - task.ledger.growth.samples <= 2 * task.ledger.growth.samples
    most = len(kept) + 2 if steady else max(CANDIDATES, state.config.recruits + 2)
    return [*kept, *others[-1:], *older][:most]
