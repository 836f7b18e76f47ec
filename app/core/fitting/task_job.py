"""Regrows one task: its forest, its recruits and its decider."""

from dataclasses import dataclass

import numpy as np

from app.core.advisor import Advisor
from app.core.config import Config
from app.core.fitting.decider import (
    MATURE,
    RECRUITED,
    RIGID,
    dismiss_idle,
    fit_weights,
    head_for,
    loosen,
)
from app.core.fitting.drift import choose_since, following_ballots, present_rows, tracking_ballots
from app.core.fitting.exam import exam_record, note_misses
from app.core.fitting.incumbent import Incumbent
from app.core.fitting.lecture import lecture_model
from app.core.fitting.lesson import EXAM_ROWS, Ballot, Lesson
from app.core.fitting.own import OwnVoters, earning
from app.core.fitting.plan import Plan, finished, given_up
from app.core.fitting.prior import Custom
from app.core.fitting.problem import problem_of
from app.core.fitting.recruit import Hearing, Recruits, audition
from app.core.guide import guided
from app.core.kernels import layout
from app.core.kernels.answer import translate_rows
from app.core.kernels.layout import GUIDE, NOBODY, Array, Model
from app.core.kernels.tally import held_out_ids
from app.core.memory import Recall
from app.core.packing import Arrays, model_arrays

LEAST_TO_RECRUIT = 8
LITTLE_TRUST = 0.15  # a family's weight for all the recruited roles together
SLIGHT = 0.02  # a weight that is not worth consulting another task for
ALWAYS_GUIDED = 64  # rows below which a guide is kept even with no weight, for its mean
MANY_LANDMARKS = layout.ROLES  # stands beside the roles in what has failed
EXAM_VOTES = 200_000


@dataclass
class TaskJob:
    name: str
    plan: Plan
    config: Config
    most_bytes: int
    recall: Recall
    before: Incumbent
    texts: list[str]  # of its classes, then its guests
    guide: Advisor | None
    candidates: list[Advisor]
    custom: Custom
    tally: Array

    def give_up(self) -> bytes:
        return given_up(self.plan)

    def run(self) -> bytes:
        plan, config = self.plan, self.config
        rng = np.random.default_rng([config.seed, plan.growth.samples, *self.name.encode()])
        own = OwnVoters(
            self._lesson(rng), config, self.most_bytes, layout.FOREST in plan.growth.idle
        )
        plan.importance, plan.rows = own.importance(), own.lesson.size
        if config.system != "l2m":
            model = lecture_model(own, config.system, self.candidates)
            plan.links = [NOBODY, *(peer.card.id for peer in self.candidates)]
            plan.alone, plan.skill = model.head[0]["weights"].tolist(), 1.0
            return finished(plan, model_arrays(guided(model, self.texts, own.lesson.width, None)))
        self._fit_alone(own)
        arrays, answers = self._with_peers(own)
        if self.before.beats(own.lesson, answers):
            return given_up(plan)
        return finished(plan, arrays)

    def _lesson(self, rng: np.random.Generator) -> Lesson:
        recall, growth, classes = self.recall, self.plan.growth, len(self.plan.labels)
        change = int(self.before.head[0]["change"])
        if (change or growth.since) and self.config.system == "l2m":
            growth.since = choose_since(recall, classes, growth.since, change, rng)
        growth.used = growth.samples
        if growth.since:
            recall = recall.take(present_rows(recall.facts, classes, growth.since))
            present = recall.facts[recall.facts["id"] >= growth.since]
            growth.used = min(int((present["weight"] / present["sent"]).sum()), growth.samples)
        facts = recall.facts.copy()
        # The latest rows stand for themselves only; give them the say of an average older row.
        stands_for = facts["weight"] / facts["sent"]
        if len(thinned := np.flatnonzero(stands_for > 1.001)):
            facts["weight"][thinned[-1] + 1 :] *= stands_for[: thinned[-1] + 1].mean()
        exam_rows = min(EXAM_ROWS, max(EXAM_VOTES // max(classes, 1), 256))
        peers_scale = float(self.guide.model.head[0]["scale"]) if self.guide else 0.0
        return Lesson(Recall(recall.rows, facts), classes, rng, exam_rows, peers_scale)

    def _fit_alone(self, own: OwnVoters) -> None:
        plan, growth = self.plan, self.plan.growth
        decided = own.fit(list(growth.failed))
        if MANY_LANDMARKS not in growth.failed and own.wants_many_landmarks(growth.many_landmarks):
            decided = own.try_many_landmarks(decided)
            if not own.has_many_landmarks:
                growth.failed[MANY_LANDMARKS] = growth.samples
        growth.many_landmarks = own.has_many_landmarks
        dismiss_idle(own.lesson, decided.head, own.ballots)
        plan.alone = decided.head[0]["weights"].tolist()
        plan.skill = own.lesson.skill(decided.answers)

    def _with_peers(self, own: OwnVoters) -> tuple[Arrays, Array]:
        """The new model as it is stored, and its held-out answers."""
        lesson, left_out, head = own.lesson, self.config.left_out, head_for(own.lesson)
        for name in ("owner", "family", "names"):
            head[name] = self.before.head[name]
        bare = guided(own.model(head, own.outputs(), []), self.texts, lesson.width, self.guide)
        guidance = self._guide_ballots(lesson, bare)
        hearings = [] if self._is_guide_enough(lesson, guidance) else self._recruit(lesson)
        recruits = Recruits(lesson, hearings, self.config, self.most_bytes // 4)
        optional = [*guidance, *recruits.ballots]
        always = [*self._id_ballots(lesson, bare), *following_ballots(lesson, own.grown.forest)]
        always += tracking_ballots(lesson, own.view.inputs[:, : len(own.view.names)])
        optional, always = (
            [b for b in some if b.role not in left_out] for some in (optional, always)
        )
        head, ballots = bare.head, [*own.ballots, *optional, *always]
        answers = fit_weights(lesson, head, bare.outputs, ballots, self.custom)
        habit = problem_of(head)
        self.plan.growth.idle = dismiss_idle(lesson, head, ballots, len(hearings))
        loosen(head, len(answers))
        head["firmness"][0, left_out] = RIGID

        weights = head[0]["weights"]
        kept = self._own_that_earn(own, weights) + earning(optional, weights - SLIGHT) + always
        recruited, precedents = recruits.needed_by(kept)
        self.plan.links = [NOBODY, *recruited]
        model = self._settle_guide(lesson, own.model(head, bare.outputs, kept, precedents))
        note_misses(lesson, model, answers)
        record = exam_record(lesson, answers, own.ballots[0].votes)
        return model_arrays(model) | {"habit": habit, "record": record}, answers

    def _own_that_earn(self, own: OwnVoters, weights: Array) -> list[Ballot]:
        """Alone or beside peers. The dear ones that do not are rested for some refits."""
        kept, growth = earning(own.ballots, weights + self.plan.alone), self.plan.growth
        if own.lesson.size >= MATURE:
            idle = {b.role for b in own.ballots} - {b.role for b in kept} - {layout.LINEAR}
            growth.failed |= dict.fromkeys(sorted(idle), growth.samples)
        return kept

    def _settle_guide(self, lesson: Lesson, model: Model) -> Model:
        if not self.guide:
            return model
        if model.head[0]["weights"][GUIDE] > 0 or lesson.size < ALWAYS_GUIDED:
            self.plan.links[0] = self.guide.card.id
            return model
        self.plan.guests = []
        return guided(model, self.texts[: lesson.width], lesson.width, None)

    def _is_guide_enough(self, lesson: Lesson, guidance: list[Ballot]) -> bool:
        """If it beats the task's own voters, and recruits have done little for the task's peers."""
        trust = self.custom.trust
        if not guidance or not trust or sum(trust[role] for role in RECRUITED) > LITTLE_TRUST:
            return False
        return lesson.skill(guidance[0].votes) > self.plan.skill

    def _recruit(self, lesson: Lesson) -> list[Hearing]:
        most = self.config.recruits
        if lesson.size >= MATURE:
            most = (most + 1) // 2
        idle = set(RECRUITED).issubset(self.plan.growth.idle)
        if idle or not most or lesson.size < LEAST_TO_RECRUIT:
            return []
        return audition(lesson, self.candidates, most, self.most_bytes)

    def _guide_ballots(self, lesson: Lesson, bare: Model) -> list[Ballot]:
        if not self.guide or GUIDE in self.plan.growth.idle:
            return []
        advice = self.guide.consult(lesson.recall, lesson.exam).answers
        votes = translate_rows(bare, advice, bare.outputs["peers"].copy())
        weight = lesson.weight[lesson.exam]
        bare.outputs["advised"] = weight @ votes * lesson.mass / weight.sum(dtype=np.float64)
        return [Ballot(GUIDE, [], votes)]

    def _id_ballots(self, lesson: Lesson, bare: Model) -> list[Ballot]:
        votes = held_out_ids(self.tally, bare, *lesson.recall.take(lesson.exam))
        return [Ballot(layout.OWN_IDS + i, [], votes[:, i]) for i in range(2)]
