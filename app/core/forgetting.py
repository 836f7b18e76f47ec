"""Forgets a task: its samples, its forest, and what others took from it."""

import numpy as np

from app.core.advisor import Advisor
from app.core.family import Family
from app.core.fitting.problem import problem_of, set_problem
from app.core.kernels.layout import GUIDE, NOBODY, OWN_IDS, PANEL, SELF, SHARED_IDS, Model
from app.core.kernels.tally import wipe_ids
from app.core.labels import label_text
from app.core.model import no_landmarks, with_own_sight
from app.core.samples import Label
from app.core.shaping import with_peers
from app.core.state import State
from app.core.task import DUE, ORPHAN, Task


def forget(state: State, task: Task) -> None:
    state.touch(task)
    _wipe_tally(state, task)
    state.give(task, task.model, [NOBODY] * len(task.ledger.links))
    del state.tasks[task.name], state.by_birth[task.born]
    state.counters.owed.pop(task.born, None)
    state.due.pop(task.born, None)
    state.slots.free(task.slot)
    state.samples -= task.samples
    state.budget.bytes -= task.bytes
    if not (family := state.family_of(task)):
        return
    pool = family.pools[task.kind]
    pool.members -= 1
    pool.samples -= task.samples
    pool.grown_on = min(pool.grown_on, pool.samples)
    family.grown -= task.ledger.growth.samples
    del family.members[task.born]
    for advisor in [a for a in state.advisors.values() if task.born in a.sources]:
        _dismiss(state, family, advisor)
    if pool.members < 2:  # no commons will come, nor is there a habit but the last task's own
        pool.habits, pool.trust = {}, []
        for peer in [state.by_birth[born] for born in family.members]:
            if peer.ledger.links[0] == ORPHAN and peer.kind == task.kind:
                sever(state, peer, [NOBODY, *peer.ledger.links[1:]])
    _send_guests_home(state, family)
    state.review_commons(family, task.kind)
    if not family.members:
        for id in [pool.commons for pool in family.pools.values() if pool.commons]:
            state.withdraw(state.advisors[id])
        state.families.remove(family)


def vouched_for(state: State, task: Task, guests: list[Label]) -> list[Label]:
    """The guests that some peer still knows: a forgotten task's own classes go with it."""
    shelf = state.shelf(state.family_of(task), task.born) if guests else []
    return [label for label in guests if any(label_text(label) in peer.columns for peer in shelf)]


def _send_guests_home(state: State, family: Family) -> None:
    for peer in [state.by_birth[born] for born in family.members]:
        ledger = peer.ledger
        if (guests := vouched_for(state, peer, ledger.guests)) != ledger.guests:
            state.touch(peer)
            ledger.guests, guide = guests, state.advisors.get(ledger.links[0])
            state.give(peer, with_peers(peer.model, peer.schema, guide, guests), ledger.links)


def _wipe_tally(state: State, task: Task) -> None:
    """If memory no longer tells which shared cells the task touched, all its family's go."""
    if not task.schema.names:
        return
    state.touch(None)
    tally, family = state.slots.tally, task.ledger.family
    wipe_ids(tally, task.model, task.memory.recall().rows)
    gone = tally["owner"] == task.born
    if task.memory.count < task.samples:
        gone |= tally["owner"] == family
    tally[np.flatnonzero(gone)] = 0


def _dismiss(state: State, family: Family, advisor: Advisor) -> None:
    id, pool = advisor.card.id, family.pools[advisor.card.kind]
    if id in family.shelf:
        family.shelf.remove(id)
    if id == pool.commons:
        pool.commons = 0
    is_commons = advisor.card.task is None
    if is_commons:
        pool.grown_on = 0
    for born in sorted(advisor.users):
        user = state.by_birth[born]
        links = [NOBODY if link == id else link for link in user.ledger.links]
        if is_commons:
            # A refit of every member would take long; the next commons will take this one's place.
            state.touch(user)
            user.ledger.links[0], user.model.sources[0] = ORPHAN, NOBODY
            state.account(user)
        else:
            sever(state, user, links)
    advisor.users.clear()
    state.withdraw(advisor)


def sever(state: State, task: Task, links: list[int]) -> None:
    """Leaves a task only these links. Its other voters take up the weight until it is refitted."""
    state.touch(task)
    model = without_sources(task.model, links)
    if links[0] == NOBODY:
        task.ledger.guests = []
        model = with_peers(model, task.schema, None, [])
    set_problem(model.head, problem_of(model.head), roles_of(model, links))
    state.give(task, model, links)
    state.owe(task, 3 * DUE)


def without_sources(model: Model, links: list[int]) -> Model:
    """Without the voters that need an advisor who has gone."""
    is_there = {SELF: True, PANEL: min(links[1:], default=1) > 0}
    sources = model.voters["source"].tolist()
    kept = [is_there[source] if source < 0 else links[source] > 0 for source in sources]
    model = model._replace(voters=model.voters[np.array(kept, np.bool_)])
    return model if is_there[PANEL] else with_own_sight(model._replace(precedents=no_landmarks()))


def roles_of(model: Model, links: list[int]) -> list[int]:
    guide = [] if links[0] == NOBODY else [GUIDE]
    return [*model.voters["role"].tolist(), *guide, OWN_IDS, SHARED_IDS]
