"""Installs a wave's plans: new models, the advisors made from them, and invitations to refit."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from app.core.advisor import Advisor, Card
from app.core.family import Family
from app.core.fitting.plan import Plan
from app.core.fitting.prior import size_class, trust_of, with_habit
from app.core.fitting.problem import problem_of, set_problem
from app.core.forgetting import roles_of, sever, vouched_for, without_sources
from app.core.inviting import invite
from app.core.kernels.layout import LATELY, MISSES, NOBODY, Array, Model
from app.core.kernels.learn import Batch
from app.core.learning import NONE_SERVED, SLICE_ROWS, keep_to_budget, seal
from app.core.packing import Arrays, model_from, unpack
from app.core.samples import Label
from app.core.shaping import peers_of, sign, with_peers
from app.core.shelf import advisor_of, offer, shelve
from app.core.state import State
from app.core.task import DUE, ORPHAN, Task

BULK = 16  # samples
ACROSS_A_CHANGE = 0.7  # only the stream can tell how far to follow its latest misses


def install(state: State, packed: Sequence[bytes]) -> Iterator[None]:
    plans = []
    for data in packed:
        plans.append(unpack(Plan, data))
        yield
    # Advisors change only at the end, so that every plan finds those that its job consulted.
    offers, news = [], []
    for plan, arrays in plans:
        state.counters.commons_went_last = not plan.task
        family = state.families.by_id.get(plan.family)
        if not plan.task and family:
            yield from _install_commons(state, family, plan, arrays)
        elif task := state.by_birth.get(plan.task):
            if family and arrays:
                model = model_from(arrays, 1)
                offers.append((family, advisor_of(state, family, task, plan, model)))
            yield from _install_task(state, task, plan, arrays)
        if family and not plan.invited:
            news.append(family)
        yield
    for family, advisor in offers:
        if advisor:
            shelve(state, family, advisor)
    for family in news:
        invite(state, family)
    yield from keep_to_budget(state)


def _install_task(state: State, task: Task, plan: Plan, arrays: Arrays) -> Iterator[None]:
    ledger, family = task.ledger, state.family_of(task)
    state.touch(task)
    if arrays:
        model, links, guests = _up_to_date(state, task, plan, arrays)
        yield from _catch_up(state, task, model, plan.growth.last_row)
        # What the stream taught the old decider still holds, as far as the rows are the same.
        carried = (ledger.growth.samples / task.samples) ** 2
        if plan.growth.since > ledger.growth.since:
            carried = ACROSS_A_CHANGE
        if state.config.system == "l2m":
            problem = problem_of(model.head) + carried * problem_of(task.model.head)
            set_problem(model.head, problem, roles_of(model, links))
        if "record" in arrays and plan.growth.samples > max(3 * ledger.growth.samples, BULK):
            _replace_recent(state.slots.records[task.slot], arrays["record"][0])
        ledger.guests, ledger.importance = guests, plan.importance
        state.give(task, model, links)
    else:
        task.model.head["change"] = task.model.head["excess"] = 0
        plan.growth.used = ledger.growth.used + plan.growth.samples - ledger.growth.samples
        plan.growth.since = ledger.growth.since
    if family:
        family.grown += plan.growth.samples - ledger.growth.samples
        family.members[task.born] = family.members.pop(task.born)
        if "habit" in arrays and family.pools[task.kind].members > 1:
            _learn_habit(family, plan, arrays["habit"])
    ledger.growth, ledger.rare_urgency = plan.growth, 0.0
    for index in range(len(ledger.counts)):
        task.note_class(index)
    state.counters.owed.pop(task.born, None)
    if arrays and ledger.links != plan.links:
        state.owe(task, 3 * DUE)
    if state.config.storage == "strict" and plan.growth.samples >= state.config.memory_rows:
        seal(state, task)
    state.account(task)


def _up_to_date(
    state: State, task: Task, plan: Plan, arrays: Arrays
) -> tuple[Model, list[int], list[Label]]:
    """The plan's model, with the classes that came and without the peers that went meanwhile."""
    links = [id if id in state.advisors else NOBODY for id in plan.links]
    model, guests = without_sources(model_from(arrays, len(links)), links), plan.guests
    has_new_classes = len(plan.labels) < len(task.schema.labels)
    if has_new_classes or links[0] != plan.links[0] or vouched_for(state, task, guests) != guests:
        guide = state.advisors.get(links[0])
        _, guests = peers_of(state, state.family_of(task), task.schema, task.born, task.samples)
        guests = guests if guide else []
        model = with_peers(model, task.schema, guide, guests)
    sign(task, model)
    state.link(model, links)
    return model, links, guests


def _catch_up(state: State, task: Task, model: Model, last_row: int) -> Iterator[None]:
    recall = task.memory.recall()
    first = int(np.searchsorted(recall.facts["id"], last_row, side="right"))
    for start in range(first, len(recall.facts), SLICE_ROWS):
        rows, facts = recall.part(start, start + SLICE_ROWS)
        slot = state.slots.add(model)
        state.slots.learn(Batch(rows, facts, np.array([[slot, len(facts)]]), NONE_SERVED), False)
        state.slots.free(slot)
        yield


def _replace_recent(record: Any, exam: Any) -> None:
    """A bulk load was scored by the model that it replaced; held-out votes tell of the new."""
    for name in ("mass", "miss", "loss", "odds"):
        record[name][LATELY] = exam[name][LATELY]
    record["misses"] = np.resize(exam["misses"][: exam["scored"]], MISSES)


def _learn_habit(family: Family, plan: Plan, problem: Array) -> None:
    pool, size = family.pools[plan.kind], size_class(plan.rows)
    before = np.array(pool.habits[size]) if size in pool.habits else None
    pool.habits[size] = with_habit(before, problem, plan.rows).tolist()
    pool.trust = trust_of(map(np.array, pool.habits.values()))


def _install_commons(state: State, family: Family, plan: Plan, arrays: Arrays) -> Iterator[None]:
    pool = family.pools[plan.kind]
    if not all(born in state.by_birth for born in plan.sources):
        return  # a member was forgotten meanwhile, so it is still due
    pool.grown_on = min(plan.growth.samples, pool.samples)
    state.review_commons(family, plan.kind)
    if arrays:
        card = Card(plan.kind, plan.labels, plan.rows, plan.sources, None, 0.0, plan.strength)
        before = state.commons(family, plan.kind)
        commons = Advisor(card, model_from(arrays, 1), arrays["held_ids"], arrays["held_answers"])
        pool.commons = offer(state, commons)
        if before:
            state.withdraw(before)
    for born in family.members:
        task = state.by_birth[born]
        if task.ledger.links[0] == ORPHAN and task.kind == plan.kind:
            _adopt_orphan(state, family, task)
            yield


def _adopt_orphan(state: State, family: Family, task: Task) -> None:
    """The new commons takes the old one's place and weight, with no refit."""
    guide, guests = peers_of(state, family, task.schema, task.born, task.samples)
    links = [guide.card.id if guide and guide.card.task is None else NOBODY, *task.ledger.links[1:]]
    if links[0] == NOBODY:
        sever(state, task, links)
        return
    state.touch(task)
    task.ledger.guests = guests
    state.give(task, with_peers(task.model, task.schema, guide, guests), links)
