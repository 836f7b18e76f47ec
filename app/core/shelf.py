"""Which of a family's tasks are on offer as advisors."""

import numpy as np

from app.core.advisor import Advisor, Card
from app.core.family import Family
from app.core.fitting.own import OWN_ROLES
from app.core.fitting.plan import Plan
from app.core.guide import guided
from app.core.kernels.layout import SELF, Model
from app.core.labels import label_text
from app.core.model import no_landmarks
from app.core.state import State
from app.core.task import Task

SHELF = 24
CLEARLY_BETTER = 1.2  # or equals would keep taking each other's place


def advisor_of(
    state: State, family: Family, task: Task, plan: Plan, model: Model
) -> Advisor | None:
    """A frozen copy of the task's own voters, unless the shelf is full of better ones."""
    merit = plan.rows * max(plan.skill, 0.01)
    others = state.shelf(family, task.born)
    is_full = state.config.system == "l2m" and len(others) >= SHELF
    if is_full and merit < CLEARLY_BETTER * min(peer.card.merit for peer in others):
        return None
    own = np.isin(model.voters["role"], OWN_ROLES) & (model.voters["source"] == SELF)
    cells = min([len(model.table), *model.voters["first"][~own]])
    voters = model.voters[own]
    voters["share"] = 1
    model = model._replace(voters=voters, table=model.table[:cells].copy())
    model = model._replace(mass=model.mass[:cells].copy(), precedents=no_landmarks())
    model = guided(model, [*map(label_text, plan.labels)], model.table.shape[1], None)
    model.head["weights"] = plan.alone
    card = Card(plan.kind, plan.labels, plan.rows, [task.born], task.name, merit)
    return Advisor(card, model)


def offer(state: State, advisor: Advisor) -> int:
    advisor.card.id, advisor.offered = state.new_id(), True
    state.admit_advisor(advisor)
    return advisor.card.id


def shelve(state: State, family: Family, advisor: Advisor) -> None:
    kept = state.shelf(family, advisor.card.sources[0])
    if state.config.system == "l2m" and len(kept) >= SHELF:
        kept.remove(min(kept, key=lambda peer: peer.card.merit))
    before, family.shelf = family.shelf, [peer.card.id for peer in kept]
    for id in before:
        if id not in family.shelf:
            state.withdraw(state.advisors[id])
    family.shelf.append(offer(state, advisor))
