import asyncio
import threading
from dataclasses import replace

import pytest

from app.core.config import Config
from app.core.errors import InvalidInput, NotFound
from app.core.fitting.task_job import TaskJob
from app.service.errors import Unavailable
from tests.service.helpers import answers, counts, tally, until, xor

pytestmark = pytest.mark.anyio


async def test_a_restart_gives_the_same_answers(start, database_url):
    service = await start(database_url)
    await service.declare("new", labels=[0, 1])
    await service.observe(xor("a", 300) + xor("b", 40), wait=True)
    await service.observe(xor("a", 3, seed=1), wait=True)
    before = answers(service)
    await service.stop()
    service = await start(database_url)
    assert (answers(service), counts(service)) == (before, {"new": 0, "a": 303, "b": 40})


async def test_snapshots_and_restarts_change_no_answer(start, tmp_path):
    calm, troubled = await start(f"sqlite:///{tmp_path}/calm.db"), await start()
    for seed in range(4):
        for service in (calm, troubled):
            await service.observe(xor("a", 90, seed) + xor("b", 20, seed), wait=True)
        if seed % 2:
            await troubled.take_snapshot()
        await troubled.stop()
        troubled = await start()
    assert all(answers(troubled) == answers(calm) for _ in range(100))


async def test_writes_that_wait_together_share_a_commit_and_fail_apart(service):
    writes = [[sample] for sample in xor("a", 20)]
    writes[7] = [{"task": "a", "features": [1.0], "label": 0}]
    commits = service.status().commits_total
    results = await asyncio.gather(*map(service.observe, writes), return_exceptions=True)
    assert [isinstance(result, InvalidInput) for result in results] == [i == 7 for i in range(20)]
    assert counts(service) == {"a": 19}
    assert service.status().commits_total - commits < 5


@pytest.mark.parametrize("size", [5, 3_000])
@pytest.mark.parametrize("fault", [{"features": [1.0, "word"]}, {"label": 3.5}])
async def test_a_refused_batch_leaves_no_trace(service, size, fault):
    good = xor("a", size, ids=True)
    sequence = service.status().sequence
    with pytest.raises(InvalidInput, match=rf"samples\[{size - 1}\]"):
        await service.observe([*good[:-1], good[-1] | fault])
    assert (counts(service), service.status().sequence) == ({}, sequence)
    assert tally(await service.observe(good)) == (size, 0, 0)


@pytest.mark.parametrize("features", [{"n": 10**30}, {"word": "\ud800"}])
async def test_what_json_cannot_hold_is_refused(service, features):
    with pytest.raises(InvalidInput, match="cannot be stored"):
        await service.observe([{"task": "a", "features": features, "label": 1}])


async def test_a_write_whose_client_hangs_up_is_whole_or_absent(service):
    hanging = [asyncio.create_task(service.observe(xor("a", 10, seed))) for seed in range(5)]
    await asyncio.sleep(0)
    for write in hanging:
        write.cancel()
    await service.observe(xor("b", 1))
    assert counts(service) == {"a": 50, "b": 1}


@pytest.mark.parametrize("bound", [{"max_queued_writes": 3}, {"max_queued_bytes": 300}])
async def test_a_full_queue_refuses_at_once(start, bound):
    service = await start(**bound)
    writes = [service.observe([sample]) for sample in xor("a", 30)]
    results = await asyncio.gather(*writes, return_exceptions=True)
    refused = sum(isinstance(result, Unavailable) for result in results)
    assert 20 < refused < 30
    assert counts(service) == {"a": 30 - refused}


async def test_a_bulk_load_waits_for_its_forest(service):
    await service.observe(xor("a", 3))
    receipt = await service.observe(xor("a", 2_000, seed=1))
    assert "pending" not in receipt
    assert not service.machine.is_stale("a")


async def test_a_wait_that_times_out_is_pending_and_questions_go_on(start, monkeypatch):
    go, run = threading.Event(), TaskJob.run
    service = await start(upkeep_seconds=0.05)
    monkeypatch.setattr(TaskJob, "run", lambda job: go.wait(30) and run(job))
    receipt = await service.observe(xor("a", 500), wait=True)
    assert (receipt["pending"], receipt["accepted"], len(answers(service))) == (True, 500, 16)
    service.drain()
    assert (await service.observe([], wait=True))["pending"]
    go.set()
    await until(lambda: not service.machine.backlog)


async def test_a_job_that_fails_is_given_up(service, monkeypatch, caplog):
    monkeypatch.setattr(TaskJob, "run", lambda job: 1 / 0)
    assert "pending" not in await service.observe(xor("a", 500), wait=True)
    assert "given up" in caplog.text


async def test_new_settings_begin_where_the_journal_says(start):
    service = await start(learner=Config(seed=5))
    await service.observe(xor("a", 200), wait=True)
    before, sequence = answers(service), service.status().sequence
    await service.stop()
    changed = replace(service.settings.learner, seed=6, max_tasks=7)
    service = await start(learner=changed)
    assert (service.machine.config, answers(service)) == (changed, before)
    assert service.status().sequence == sequence + 1


async def test_min_sequence_must_be_that_of_a_write(service):
    sequence = (await service.observe(xor("a", 5), wait=True))["sequence"]
    await service.reach(sequence)
    with pytest.raises(InvalidInput, match="min_sequence"):
        await service.reach(sequence + 1)


async def test_deleting_an_unknown_task_is_refused(service):
    with pytest.raises(NotFound):
        await service.delete("nobody")


async def test_idle_tasks_are_retired_and_busy_ones_are_not(start):
    service = await start(idle_seconds=1)
    await service.observe(xor("idle", 5) + xor("busy", 5))
    while "idle" in service.machine.tasks:
        await service.predict_and_remember([{"task": "busy", "features": [0, 0], "id": "q"}])
        await asyncio.sleep(0.05)
    assert counts(service) == {"busy": 5}


async def test_a_sample_with_no_task_joins_one_and_counts_once(start):
    service = await start()
    far = [s | {"features": [x + 50 for x in s["features"]]} for s in xor("far", 200)]
    await service.observe(xor("near", 200) + far, wait=True)
    sample = {"features": [50.5, 50.5], "label": 1, "id": "e"}
    assert service.infer_task(sample["features"]) == "far"
    assert (await service.observe([dict(sample)]))["tasks"] == ["far"]
    assert tally(await service.observe([sample | {"features": [0.5, 0.5]}])) == (0, 1, 0)
    await service.stop()
    assert counts(await start()) == {"near": 200, "far": 201}


async def test_questions_are_answered_while_a_large_batch_is_given_its_tasks(service):
    far = [s | {"features": [x + 50 for x in s["features"]]} for s in xor("far", 2200)]
    await service.observe(xor("near", 200) + far[:200], wait=True)
    unnamed = [{"features": s["features"], "label": s["label"]} for s in far[200:]]
    sending, turns = asyncio.create_task(service.observe(unnamed)), 0
    while "task" not in unnamed[0]:
        await asyncio.sleep(0)
        turns += 1
    assert turns > 3
    assert (await sending)["tasks"] == ["far"] * len(unnamed)
