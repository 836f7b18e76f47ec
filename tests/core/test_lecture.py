"""The lecture's experiments, and its systems as settings of the one core."""

import re
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pytest

from app.core import report
from app.core.config import RANGES, Config
from app.core.errors import InvalidInput
from app.core.roles import ROLE_NAMES
from tests.core.helpers import chances, error, restored, samples, settle, taught, xor

EXAM = xor(np.random.default_rng(99), 1000)


def xor_errors(own, other, degrees, other_first, seeds=5, **settings):
    """XOR's mean error alone, and with another task."""
    errors = []
    for seed in range(seeds):
        rng = np.random.default_rng(seed)
        batches = samples("xor", *xor(rng, own)), samples("other", *xor(rng, other, degrees))
        lives = batches[:1], batches[::-1] if other_first else batches
        errors.append([error(taught(*life, **settings), "xor", *EXAM) for life in lives])
    return np.mean(errors, axis=0)


@pytest.mark.parametrize("other_first", [True, False], ids=["forward", "backward"])
def test_transfer_between_xor_and_nxor(other_first):
    alone, lifelong = xor_errors(25, 750, 90, other_first)
    assert lifelong < min(0.08, alone / 1.3)


def test_rxor_does_not_make_xor_much_worse():
    alone, lifelong = xor_errors(100, 300, 45, False)
    assert alone / lifelong > 0.9


@pytest.mark.parametrize("system", ["transfer", "lifelong"])
@pytest.mark.parametrize("other_first", [True, False], ids=["forward", "backward"])
def test_the_lectures_own_systems_transfer(system, other_first):
    alone, lifelong = xor_errors(20, 750, 90, other_first, system=system)
    assert lifelong < alone / 1.2


def test_an_uncertainty_forest_learns_alone():
    alone, lifelong = xor_errors(300, 300, 90, False, seeds=1, system="uncertainty")
    assert alone == lifelong < 0.12


def test_an_uncertainty_forest_is_honest(rng):
    """Counting the rows that shaped a tree would make it sure of random labels."""
    rows, labels = rng.normal(size=(500, 3)), rng.integers(2, size=500)
    machine = taught(samples("a", rows, labels), system="uncertainty")
    assert chances(machine, "a", rows[labels == 1], 1).mean() < 0.75


@pytest.mark.parametrize(("system", "share"), [("transfer", 1 / 2), ("lifelong", 1 / 3)])
def test_the_lectures_systems_use_every_forest_with_equal_weights(rng, system, share):
    machine = taught(*(samples(task, *xor(rng, 50)) for task in "abc"), system=system)
    machine.observe(samples("a", *xor(rng, 3)))
    for name, task in machine.tasks.items():
        helpers = sorted(peer["task"] for peer in report.summary(machine, name)["helped_by"])
        assert helpers == sorted({*"abc"} - {name})
        shares = task.model.voters["share"]
        assert shares[shares > 0] == pytest.approx(share)
        assert report.describe(machine, name)["voters"] == {"forest": pytest.approx(1)}


def test_unbounded_storage_keeps_every_sample(rng):
    batches = [samples("a", *xor(rng, 200)) for _ in range(3)]
    bounded, unbounded = (
        taught(*batches, memory_rows=50, storage=s) for s in ("bounded", "unbounded")
    )
    assert bounded.task("a").memory.count < 70
    assert unbounded.task("a").memory.count == 600


def test_strict_storage_keeps_no_rows_yet_its_votes_move(rng):
    machine = taught(samples("a", *xor(rng, 200)), memory_rows=200, storage="strict")
    assert error(machine, "a", *EXAM) < 0.12
    size, nodes = machine.bytes, machine.task("a").model.forest.nodes.copy()
    machine.observe(samples("a", *xor(rng, 2000, 90)))
    task = restored(machine).task("a")
    assert (task.memory.count, task.model.landmarks.points.size, machine.bytes) == (0, 0, size)
    assert np.array_equal(task.model.forest.nodes, nodes)
    assert error(machine, "a", *xor(rng, 500, 90)) < 0.15


def test_tasks_that_have_all_dropped_their_rows_go_on(rng):
    batches = (samples(task, *xor(rng, 100)) for task in "ababab")
    machine = taught(*batches, memory_rows=100, storage="strict")
    machine.observe(samples("c", *xor(rng, 20, 90)))
    assert error(machine, "c", *xor(rng, 500, 90)) < 0.2


def test_oblique_splits_follow_a_slanted_boundary(rng):
    rows = rng.normal(size=(2100, 2))
    labels = (rows[:, 0] > rows[:, 1]).astype(int)
    batch = samples("a", rows[:100], labels[:100])
    straight, oblique = (
        error(taught(batch, system="uncertainty", oblique=oblique), "a", rows[100:], labels[100:])
        for oblique in (False, True)
    )
    assert oblique < 0.8 * straight


def test_voters_that_are_left_out_get_no_weight(rng):
    def batch(task, count):
        rows, labels = xor(rng, count)
        return samples(
            task, [{"x": x, "y": y, "id": rng.integers(99).item()} for x, y in rows], labels
        )

    without = ",".join(name for name in ROLE_NAMES if name != "forest")
    machine = taught(batch("a", 300), batch("b", 1), without=without)
    for task, count in (("b", 0), ("b", 60), ("b", 5), ("a", 5)):
        machine.observe(batch(task, count))
        voters = report.describe(machine, task)["voters"]
        assert {name for name, weight in voters.items() if weight > 1e-9} <= {"forest"}


def test_without_recruits_or_a_guide_no_task_helps_another(rng):
    batches = samples("a", *xor(rng, 300)), samples("b", *xor(rng, 30))
    assert report.summary(taught(*batches), "b")["helped_by"]
    assert not report.summary(taught(*batches, recruits=0, without="guide"), "b")["helped_by"]


def test_a_changed_setting_regrows_the_forests(rng):
    machine = taught(samples("a", *xor(rng, 100)), samples("b", *xor(rng, 100, 90)))
    for change in ({"system": "lifelong"}, {"system": "l2m"}, {"trees": 5}):
        machine.configure(replace(machine.config, **change))
        settle(machine)
        assert error(restored(machine), "a", *EXAM) < 0.15
    assert len(machine.task("a").model.forest.roots) == 5 + 1


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *((name, least - 1) for name, (least, _) in RANGES.items()),
        ("trees", 2.5),
        ("trees", "9"),
        ("system", "forest"),
        ("storage", ""),
        ("without", "forest"),
        ("without", "nobody"),
    ],
)
def test_a_bad_setting_is_refused_by_name(name, value):
    with pytest.raises(InvalidInput, match=name):
        Config(**{name: value})


def test_the_manual_names_every_setting_and_voter():
    page = (Path(__file__).parents[2] / "docs/settings-of-the-learner.md").read_text()
    variables = re.findall(r"^\| `L2M_(\w+)` \|", page, re.MULTILINE)
    assert {name.lower() for name in variables} == set(asdict(Config()))
    voters = page[page.index("## Voters") : page.index("## The lecture")]
    assert re.findall(r"^\| `(.+?)` \|", voters, re.MULTILINE) == list(ROLE_NAMES)
