"""The service's one door. Call it from the event loop; it knows no HTTP."""

import random
from collections.abc import Sequence
from typing import Any, cast

from app.core.errors import InvalidInput
from app.core.identity import Sorter, identify
from app.core.machine import Machine
from app.core.samples import Candidate, Features, Kind, Label, Prediction, Question, Ranking
from app.service import changes
from app.service.engine import Engine
from app.service.errors import Unavailable, not_ready
from app.service.group import INFERRED, Step
from app.service.messages import (
    NamedQuestion,
    Observation,
    Receipt,
    RememberedPrediction,
    RememberedRanking,
    SnapshotInfo,
    Status,
)
from app.service.pacing import in_slices, off_loop, to_its_end
from app.service.state import State
from app.service.status import snapshot_info, status_of
from app.service.steps import Waiting, observing
from app.service.waiting import fresh, settled
from app.settings import Settings

SORTED_AT_ONCE = 16  # samples with no task; more are sorted in slices


class Service:
    """Refusals are `L2MError`s: the core's, and `Unavailable`, which asks for a retry."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._engine: Engine | None = None
        self._sorter = Sorter()

    async def start(self) -> None:
        """Migrate, compile, restore and catch up, off the loop. Raises `CannotStart`."""
        self._engine = Engine(self.settings)
        await self._engine.start()

    def drain(self) -> None:
        """Before `stop`: writes that wait for upkeep are answered at once, as `pending`."""
        if self._engine:
            self._engine.waiters.dismiss()

    async def stop(self) -> None:
        """Finish the queued writes and let go of the database. Safe after a failed start."""
        if self._engine:
            engine, self._engine = self._engine, None
            await engine.stop()

    @property
    def ready(self) -> bool:
        """Restored, compiled and caught up. Stays true while the database is down."""
        engine = self._engine
        return bool(
            engine and engine.running and engine.replica.served and not engine.heartbeat.stuck
        )

    @property
    def machine(self) -> Machine:
        """The model, to read only (`app.core.report`). A restore replaces it: do not keep it.

        Raises `Unavailable` until the service has started.
        """
        return self._state().machine

    def status(self) -> Status:
        """Cheap, and works before the service is ready."""
        return status_of(self._engine, self.ready, self.settings)

    async def reach(self, sequence: int) -> None:
        """Return once the write with this sequence number is applied here (`min_sequence`).

        Raises `InvalidInput` if no such write exists, `Unavailable` if it cannot be fetched.
        """
        if self._state().sequence >= sequence:
            return
        replica = self._writable().replica

        async def fetch() -> int:
            async with replica.turn():
                if not replica.loaded or replica.state.sequence < sequence:
                    await replica.catch_up()
                return replica.state.sequence

        if (last := await to_its_end(fetch())) < sequence:
            raise InvalidInput(
                "unknown_sequence",
                f"`min_sequence` is {sequence}, but the last write has sequence {last}. Send the "
                "`sequence` of a reply from this service.",
            )

    def predict(
        self, questions: Sequence[Question], coverage: float | None = None
    ) -> list[Prediction]:
        return self.machine.predict(questions, coverage)

    async def predict_and_remember(
        self,
        questions: Sequence[NamedQuestion],
        coverage: float | None = None,
        default_label: Label | None = None,
        wait_seconds: float | None = None,
    ) -> list[RememberedPrediction]:
        """As `predict`. The answer to each question with an `id` gains `remembered`.

        `wait_seconds` is at most, and by default, the setting `remember_seconds`.
        """
        waiting = Waiting(self.machine, default_label, wait_seconds, self.settings.remember_seconds)
        answers = cast(list[RememberedPrediction], self.predict(questions, coverage))
        named = [place for place, question in enumerate(questions) if "id" in question]
        if named:
            steps = waiting.predicted([questions[p] for p in named], [answers[p] for p in named])
            remembered = await self._remember(steps)
            for place in named:
                answers[place]["remembered"] = remembered
        return answers

    def rank(
        self,
        features: Features,
        label: Label | None = None,
        candidates: Sequence[Candidate] | None = None,
        top: int | None = None,
        explore: float = 0.0,
    ) -> Ranking:
        seed = random.getrandbits(31) if explore else 0
        return self.machine.rank(features, label, candidates, top, explore, seed)

    async def rank_and_remember(
        self,
        id: str,
        features: Features,
        label: Label | None = None,
        candidates: Sequence[Candidate] | None = None,
        top: int | None = None,
        explore: float = 0.0,
        default_label: Label | None = None,
        wait_seconds: float | None = None,
    ) -> RememberedRanking:
        """As `rank`, and the reply gains `remembered`."""
        waiting = Waiting(self.machine, default_label, wait_seconds, self.settings.remember_seconds)
        ranking = self.rank(features, label, candidates, top, explore)
        steps = waiting.ranked(id, features, label, candidates or (), ranking)
        return {**ranking, "remembered": await self._remember(steps)}

    def infer_task(self, features: Features) -> str:
        """The likeliest task by `machine.identify`, for a question with `infer_task`."""
        return identify(self.machine, features, top=1)["tasks"][0]["task"]

    async def observe(
        self, samples: Sequence[Observation], *, batch: bool = True, wait: bool = False
    ) -> Receipt:
        """Journal and learn all of `samples` or none. The dicts are kept, not copied.

        With `batch` false, a late label whose question is gone is `NotFound`, not `expired`.
        """
        engine = self._writable()
        unnamed = [p for p, each in enumerate(samples) if "task" not in each and "features" in each]
        places = unnamed if batch else None
        inferred = await self._infer([samples[p] for p in unnamed], places) if unnamed else None
        outcome = await engine.writer.write(observing(samples, batch))
        receipt = Receipt(
            accepted=outcome.accepted,
            duplicates=outcome.duplicates,
            conflicts=outcome.conflicts,
            sequence=outcome.sequence,
        )
        if outcome.expired:
            receipt["expired"] = outcome.expired
        if inferred:
            receipt["tasks"] = inferred
        condition = settled if wait else fresh(outcome.tasks)
        if not engine.waiters.holds(condition):
            if await engine.waiters.wait(condition) and engine.replica.served:
                receipt["sequence"] = engine.replica.served.sequence
            else:
                receipt["pending"] = True
        return receipt

    async def declare(
        self,
        task: str,
        kind: Kind | None = None,
        labels: Sequence[Label] = (),
        categorical: Sequence[str] = (),
    ) -> int:
        """Returns the write's sequence number, as `delete` and `restore` do."""
        check = changes.declare(task, kind, labels, categorical)
        return await self._writable().committer.commit_alone(check)

    async def delete(self, task: str) -> int:
        engine = self._writable()
        check = changes.forget(engine.replica, lambda state: [state.machine.task(task).name])
        return await engine.committer.commit_alone(check)

    async def take_snapshot(self) -> SnapshotInfo:
        engine = self._writable()
        snapshot = await to_its_end(engine.snapshotter.take("manual"))
        await engine.heartbeat.look()
        return snapshot_info(snapshot)

    async def snapshots(self) -> list[SnapshotInfo]:
        """Newest first."""
        snapshots = await off_loop(self._writable().replica.archive.snapshots.complete)
        return [snapshot_info(snapshot) for snapshot in snapshots]

    async def restore(self, snapshot: int) -> int:
        """Roll back, after a snapshot of the present. Tasks deleted since stay deleted."""
        return await to_its_end(self._writable().snapshotter.restore(snapshot))

    def _state(self) -> State:
        if self._engine and self._engine.running and self._engine.replica.served:
            return self._engine.replica.served
        raise not_ready()

    def _writable(self) -> Engine:
        """Refuses at once what would only wait for a database that is known to be down."""
        if not (self._engine and self._engine.running):
            raise not_ready()
        if outage := self._engine.heartbeat.outage:
            raise Unavailable(outage.code, outage.message)
        return self._engine

    async def _remember(self, steps: Sequence[Step]) -> bool:
        try:
            excess = self._state().questions.bytes - self._state().limits.remember_bytes
            if excess > self.settings.max_queued_bytes:
                return False  # they come faster than the leader can close them
            await self._writable().writer.write(steps)
        except Unavailable:
            return False
        return True

    async def _infer(self, samples: Sequence[Any], places: Sequence[int] | None) -> list[str]:
        """The journal holds the guess, so that replay need not make it again."""
        if len(samples) <= SORTED_AT_ONCE:
            tasks = self._sorter.assign(self.machine, samples, places)
        else:
            tasks = [""] * len(samples)
            async with self._writable().replica.turn():  # others may ask meanwhile, but not write
                await in_slices(self._sorter.assign_into(tasks, self.machine, samples, places))
        for sample, task in zip(samples, tasks, strict=True):
            sample.update({"task": task, INFERRED: True})
        return tasks
