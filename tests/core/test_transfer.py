"""Tasks that share no labels, or none with one meaning, still help each other."""

import numpy as np
import pytest
from sklearn.datasets import load_digits

from app.core import report
from tests.core.helpers import ask, chances, error, restored, samples, settle, taught

DIGITS, VALUES = load_digits(return_X_y=True)
PEERS = "abcd"


def grouped(task, start, count):
    """Each task deals the ten digits among three classes of its own."""
    classes = np.random.default_rng(ord(task)).permutation(10) % 3
    labels = [f"{task}{classes[value]}" for value in VALUES[start : start + count]]
    return DIGITS[start : start + count], np.array(labels)


OTHERS = [samples(task, *grouped(task, 200 * i, 200)) for i, task in enumerate(PEERS)]
THIN, EXAM = samples("t", *grouped("t", 800, 50)), grouped("t", 1000, 700)


@pytest.mark.parametrize("lessons", [[*OTHERS, THIN], [THIN, *OTHERS]], ids=["forward", "backward"])
def test_a_thin_task_gains_from_tasks_with_other_labels(lessons):
    together = error(taught(*lessons), "t", *EXAM)
    assert together < 0.75 * error(taught(THIN, trees=5 * 48), "t", *EXAM)
    assert together < 0.9 * error(taught(*lessons, without="recruited-landmarks"), "t", *EXAM)


def test_every_recruit_is_named_as_a_helper():
    machine = taught(*OTHERS, THIN)
    helps = report.summary(machine, "t")["helped_by"]
    assert {help["task"] for help in helps if help["through"] == "answer"} == {*PEERS}
    voters = report.describe(machine, "t")["voters"]
    recruited = sum(weight for name, weight in voters.items() if name.startswith("recruited"))
    assert sum(help["weight"] for help in helps) == pytest.approx(recruited)


def test_a_deleted_recruits_opinions_go_at_once_and_the_others_return():
    machine = taught(*OTHERS, THIN)
    assert machine.task("t").model.precedents.points.size
    machine.forget("b")
    assert not machine.task("t").model.precedents.points.size
    assert ask(restored(machine), "t", EXAM[0][:5]) == ask(machine, "t", EXAM[0][:5])
    without_any = error(machine, "t", *EXAM)
    settle(machine)
    assert {help["task"] for help in report.summary(machine, "t")["helped_by"]} == {*"acd"}
    assert error(machine, "t", *EXAM) < without_any


def test_strict_storage_keeps_no_rows_among_opinions():
    machine = taught(*OTHERS, THIN, storage="strict")
    assert report.summary(machine, "t")["helped_by"]
    assert not machine.task("t").model.precedents.points.size


def test_a_sample_moves_the_votes_in_recruited_forests():
    machine = taught(*OTHERS, THIN, without="recruited-answers,recruited-landmarks,landmarks")
    model, row = machine.task("t").model, EXAM[0][:1]
    first = model.voters["first"][model.voters["source"] > 0][0]
    before, chance = model.table[first : first + 16].copy(), chances(machine, "t", row, "t0")
    machine.observe(samples("t", row, ["t0"]))
    assert machine.task("t").model is model
    assert (model.table[first : first + 16] != before).any(axis=1).sum() == 1
    assert chances(machine, "t", row, "t0") > chance
