"""Streams on which other online learners have failed."""

import numpy as np
import pytest

from app.core import report
from app.core.config import Config
from app.core.machine import Machine
from tests.core.helpers import ask, chances, error, samples, taught, values, xor


def streamed(batch, size, **settings):
    pieces = (batch[start : start + size] for start in range(0, len(batch), size))
    return taught(*pieces, **{"trees": 16} | settings)


def blob(rng, task, centre, count, label):
    return samples(task, rng.normal(centre, 0.3, (count, 2)), [label] * count)


def labels(machine, task, rows):
    return [found["label"] for found in ask(machine, task, rows)]


def test_one_sample_of_a_third_class_gives_three_probabilities(rng):
    machine = taught(samples("a", *xor(rng, 200)) + blob(rng, "a", 5, 1, 2))
    probabilities = ask(machine, "a", [[0, 0]])[0]["probabilities"]
    assert sorted(probabilities) == ["0", "1", "2"]
    assert min(probabilities.values()) > 0


@pytest.mark.parametrize("seen", [[90, 91, 92, 93, 95, 99], [0, False], ["only"]], ids=str)
def test_answers_are_labels_that_were_seen(rng, seen):
    batch = [one for i, label in enumerate(seen) for one in blob(rng, "a", 3 * i, 20, label)]
    found = labels(taught(batch), "a", [[3 * i, 3 * i] for i in range(len(seen))])
    assert repr(found) == repr(seen)


def test_a_class_is_its_text_and_keeps_its_first_spelling():
    machine = taught(samples("a", [[0]] * 4, [1.0, "1", 1, True]))
    found = ask(machine, "a", [[0]])[0]
    assert (repr(found["label"]), [*found["probabilities"]]) == ("1", ["1", "true"])


@pytest.mark.parametrize("size", [50, 2400])
def test_classes_that_come_one_after_another_are_all_kept(rng, size):
    batch = [one for label in (10, 5, 15) for one in blob(rng, "a", label, 800, label)]
    machine = streamed(batch, size, memory_rows=100)
    assert labels(machine, "a", [[10, 10], [5, 5], [15, 15]]) == [10, 5, 15]


def test_a_new_class_at_sample_5000_is_predicted_after_a_few_samples(rng):
    machine = taught(samples("a", *xor(rng, 5000)), trees=16, memory_rows=1000)
    for one in blob(rng, "a", 3, 5, "new"):
        machine.observe([one, *samples("a", *xor(rng, 3))])
    assert labels(machine, "a", [[3, 3]]) == ["new"]
    assert error(machine, "a", *xor(rng, 500)) < 0.1


def test_returning_and_interleaved_tasks_are_as_good_as_task_by_task(rng):
    a, b, exam = samples("a", *xor(rng, 300)), samples("b", *xor(rng, 300, 45)), xor(rng, 2000)
    interleaved = [one for pair in zip(a, b, strict=True) for one in pair]
    in_turn, *others = (
        error(streamed(batch, 50), "a", *exam)
        for batch in (a + b, a[:150] + b + a[150:], interleaved)
    )
    assert max(others) < in_turn + 0.02 < 0.1


def test_twenty_features_and_then_one(rng):
    rows = rng.normal(size=(200, 20))
    named = [
        {f"x{i}": x for i, x in enumerate(row[: 20 if n < 100 else 1])}
        for n, row in enumerate(rows.tolist())
    ]
    machine = streamed(samples("a", named, rows[:, 0] > 0), 20)
    assert labels(machine, "a", [{"x0": 1}, {"x0": -1}]) == [True, False]


def test_a_feature_that_appears_late_is_used(rng):
    x = rng.normal(size=1300).tolist()
    rows = [{"noise": rng.normal()} | ({"x": v} if i >= 1000 else {}) for i, v in enumerate(x)]
    machine = streamed(samples("a", rows, [v > 0 for v in x]), 100)
    assert labels(machine, "a", [{"x": 1}, {"x": -1}]) == [True, False]


@pytest.mark.parametrize("categories", [["red", "green", "blue"], [-3, 0, 15]], ids=str)
def test_only_categories_and_an_unseen_one(categories):
    rows = [{"kind_id": category} for category in categories]
    machine = taught(samples("a", rows * 20, ["x", "y", "x"] * 20))
    assert labels(machine, "a", rows) == ["x", "y", "x"]
    assert labels(machine, "a", [{"kind_id": str(categories[1])}]) == ["y"]
    assert labels(machine, "a", [{"kind_id": "unseen"}])[0] in ("x", "y")


def test_that_a_number_is_missing_can_be_the_signal(rng):
    rows = [[x if i % 2 else None] for i, x in enumerate(rng.normal(size=100).tolist())]
    machine = taught(samples("a", [[*row, 1.0] for row in rows], ["gap", "number"] * 50))
    assert labels(machine, "a", [[None, 1], [0, 1]]) == ["gap", "number"]


def test_unix_times_a_second_apart_stay_distinct():
    times = [[1_700_000_000 + i % 4] for i in range(80)]
    machine = taught(samples("a", times, [0, 1] * 40))
    assert labels(machine, "a", times[:4]) == [0, 1, 0, 1]


def test_ids_too_many_for_trees_are_learned(rng):
    taste, users = rng.normal(size=500), rng.integers(500, size=5000)
    rows = [{"user_id": user} for user in range(500)]
    batch = samples("a", [rows[user] for user in users], taste[users], "value")
    machine = streamed(batch, 500, memory_rows=1000)
    assert np.std(values(machine, "a", rows) - taste) < 0.5


@pytest.mark.parametrize("key", ["label", "value"])
def test_it_recovers_from_an_abrupt_change_of_concept(rng, key):
    before, after = samples("a", *xor(rng, 2000), key), samples("a", *xor(rng, 300, 90), key)
    machine = streamed(before, 1000)
    for start in range(0, len(after), 20):
        machine.observe(after[start : start + 20])
    rows, truth = xor(rng, 500, 90)
    assert np.mean([round(found[key]) for found in ask(machine, "a", rows)] != truth) < 0.12


def test_it_keeps_learning_after_its_memory_is_full(rng):
    def stripes(count):
        rows = rng.random((count, 2))
        return rows, (rows * 4).astype(int).sum(axis=1) % 2

    exam, batch = stripes(1000), samples("a", *stripes(4000))
    full, long = (streamed(part, 200, memory_rows=200) for part in (batch[:200], batch))
    assert error(long, "a", *exam) < 0.8 * error(full, "a", *exam)


def test_a_rare_class_stays_in_memory_and_its_probability_stays_true(rng):
    rows = rng.random((20_000, 1))
    rare = rng.random(len(rows)) < np.where(rows[:, 0] > 0.8, 0.05, 0)
    machine = streamed(samples("a", rows, rare.astype(int)), 2000, memory_rows=500)
    task = machine.task("a")
    facts = task.memory.recall().facts
    is_rare = facts["target"] == task.schema.classes["1"]
    assert is_rare.mean() > 3 * rare.mean()
    assert facts["weight"][is_rare].sum() == pytest.approx(rare.sum(), rel=0.3)
    assert facts["weight"].sum() == pytest.approx(len(rows), rel=0.2)
    assert chances(machine, "a", rng.uniform(0.8, 1, (200, 1)), 1).mean() == pytest.approx(
        0.05, rel=0.4
    )
    assert chances(machine, "a", rng.uniform(0, 0.7, (200, 1)), 1).mean() < 0.01


def test_weights_undo_the_downsampling_of_negatives(rng):
    rows, clicked = rng.normal(size=(600, 2)), rng.random(600) < 0.5
    batch = [one | {"weight": 1 if one["label"] else 9} for one in samples("a", rows, clicked)]
    assert chances(taught(batch), "a", -rows, "true").mean() == pytest.approx(0.1, abs=0.03)
    machine = streamed(batch, 100)
    assert 0.05 < chances(machine, "a", -rows, "true").mean() < 0.2  # looser between regrowths
    metrics = report.describe(machine, "a")["metrics"]["overall"]
    assert metrics["samples"] == pytest.approx(sum(one["weight"] for one in batch))
    assert metrics["baseline"]["accuracy"] == pytest.approx(0.9, abs=0.03)


def test_the_unit_of_weights_does_not_matter(rng):
    rows, truth = xor(rng, 200)
    plain, heavy = (streamed(samples("a", rows, truth, weight=w), 50) for w in (1, 2**20))
    assert chances(heavy, "a", rows, 1) == pytest.approx(chances(plain, "a", rows, 1), abs=1e-3)


def test_each_sample_is_scored_before_it_is_learned(rng):
    machine = streamed(samples("a", rng.normal(size=(600, 5)), rng.integers(2, size=600)), 20)
    for span in report.describe(machine, "a")["metrics"].values():
        assert span["lifelong"]["accuracy"] == pytest.approx(0.5, abs=0.1)


def test_intervals_cover_what_they_promise(rng):
    rows = rng.normal(size=(2000, 2))
    truth = rows[:, 0] + rng.normal(size=2000)
    machine = streamed(samples("a", rows[:1000], truth[:1000], "value"), 200)
    found = machine.predict(samples("a", rows[1000:], truth[1000:]), 0.9)
    low, high = np.array([one["interval"] for one in found]).T
    assert np.mean((low < truth[1000:]) & (truth[1000:] < high)) == pytest.approx(0.9, abs=0.06)


def test_a_bulk_load_is_stale_until_its_forest_is_grown(rng):
    machine = Machine(Config())
    admission = machine.admission()
    admission.add(samples("a", *xor(rng, 500)))
    assert len(list(machine.learn(admission))) > 1
    assert machine.is_stale("a")
    machine.settle()
    assert not machine.is_stale("a")
    assert report.summary(machine, "a")["loss"] < 0.15


def test_long_after_memory_is_full_a_worse_model_does_not_replace_a_better(rng):
    def patches(count):
        rows = rng.normal(size=(count, 4))
        return rows, np.argmin(((rows[:, None] - centres) ** 2).sum(axis=2), axis=1) % 12

    centres, machine = rng.normal(size=(24, 4)), taught(memory_rows=600)
    machine.observe(samples("a", *patches(500)))
    task, exam, errors, stayed = machine.task("a"), patches(3000), [], 0
    for _ in range(60):
        model, growth = task.model, task.ledger.growth
        machine.observe(samples("a", *patches(250)))
        stayed += task.model is model and task.ledger.growth is not growth
        errors.append(error(machine, "a", *exam))
    assert stayed
    assert max(errors[20:]) < 0.95 * errors[0]  # when memory was just full


@pytest.mark.parametrize("key", ["label", "value"])
def test_a_border_that_keeps_turning_is_followed(rng, key):
    rows, angles = rng.normal(size=(2500, 6)), np.linspace(0, 2 * np.pi, 2500)
    truth = rows[:, 0] * np.cos(angles) + rows[:, 1] * np.sin(angles) + 0.3 * rows[:, 2]
    answers, losses = truth > 0 if key == "label" else truth, []
    for without in ("", "latest-slopes"):
        machine, found = taught(samples("a", rows[:500], answers[:500], key), without=without), []
        for start in range(500, 2500, 10):
            batch = samples("a", rows[start : start + 10], answers[start : start + 10], key)
            found += [answer[key] for answer in machine.predict(batch)]
            machine.observe(batch)
        losses.append(np.mean((np.array(found, float) - answers[500:]) ** 2))
    assert losses[0] < 0.75 * losses[1]


def test_values_that_come_sorted_are_no_change_of_concept(rng):
    rows = np.sort(rng.uniform(size=(400, 1)), axis=0)
    machine = taught(samples("a", rows, 1.0 + 4 * (rows[:, 0] > 0.5), "value"))
    assert values(machine, "a", [[0.1], [0.9]]) == pytest.approx([1, 5], abs=0.1)
