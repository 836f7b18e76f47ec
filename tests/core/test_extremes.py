"""Whatever is admitted can be learned, answered, reported and restored."""

import json

import numpy as np
import pytest

from app.core import report
from app.core.config import Config
from app.core.errors import InvalidInput
from app.core.machine import Machine
from tests.core.helpers import ask, learn, restored, samples, settle, taught, values

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

COUNT = 210  # enough for every voter


def one_in(count, usual, unusual):
    return np.where(np.arange(COUNT) % count == count // 2, unusual, usual)


# Each makes a column from an ordinary one.
NUMBERS = {
    "past float32": lambda x: x * 1e39,
    "huge": lambda x: np.tanh(x) * 1e100,
    "tiny": lambda x: x * 1e-300,
    "small": lambda x: x * 1e-99,
    "constant": lambda x: x * 0 + 0.1,
    "zero": lambda x: x * 0,
    "far from zero": lambda x: x + 1e15,
    "one wild": lambda x: one_in(COUNT, x, 1e100),
    "wild first": lambda x: np.append(-9e99, x[1:]),
    "every size": lambda x: np.sign(x) * 10 ** (99 * np.sin(50 * x)),
}
WEIGHTS = {
    "huge": np.full(COUNT, 1e12),
    "tiny": np.full(COUNT, 1e-300),
    "one huge": one_in(COUNT, 1e-12, 1e12),
    "huge first": np.append(1e12, np.full(COUNT - 1, 1e-12)),
    "every size": 10 ** (12 * np.sin(np.arange(COUNT))),
}


def survives(batch, peer=(), cuts=(1, 3, 12), **settings):
    """Learns the batch in growing pieces, beside an ordinary peer that it may lean on."""
    machine = taught(peer, **{"trees": 4, "memory_rows": 200} | settings)
    for start, end in zip((0, *cuts), (*cuts, None), strict=True):
        learn(machine, batch[start:end])
        settle(machine)
    learn(machine, [*batch[-60:], *peer[:5]])
    questions = [*batch[:3], *batch[-3:], *peer[:3]]
    answers, twin = machine.predict(questions, 0.9), restored(machine)
    assert twin.predict(questions, 0.9) == answers
    assert twin.bytes == machine.bytes
    described = [report.describe(machine, name) for name in machine.tasks]
    json.dumps([answers, described], allow_nan=False)
    for answer in answers:
        assert sum(answer.get("probabilities", {"": 1}).values()) == pytest.approx(1)
    return machine


def answers_to(x, key):
    return x if key == "value" else x > 0


def ordinary(rng, key):
    rows = rng.normal(size=(40, 2))
    return samples("peer", rows, answers_to(rows[:, 0], key), key)


@pytest.mark.parametrize("key", ["label", "value"])
@pytest.mark.parametrize("name", [*NUMBERS, "largest"])
def test_extreme_features(rng, name, key):
    x = rng.normal(size=COUNT)
    column = np.sign(x) * 1.7e308 if name == "largest" else NUMBERS[name](x)
    rows = np.column_stack([column, column[::-1]])
    survives(samples("a", rows, answers_to(x, key), key), ordinary(rng, key))


@pytest.mark.parametrize("name", NUMBERS)
def test_extreme_values(rng, name):
    rows = rng.normal(size=(COUNT, 2))
    survives(samples("a", rows, NUMBERS[name](rows[:, 0]), "value"), ordinary(rng, "value"))


@pytest.mark.parametrize("key", ["label", "value"])
@pytest.mark.parametrize("name", WEIGHTS)
def test_extreme_weights(rng, name, key):
    rows = rng.normal(size=(COUNT, 2))
    batch = samples("a", rows, answers_to(rows[:, 0], key), key)
    weighed = [s | {"weight": w} for s, w in zip(batch, WEIGHTS[name].tolist(), strict=True)]
    survives(weighed, ordinary(rng, key))


@pytest.mark.parametrize("scale", [1e-90, 1e39, 1e90])
def test_the_unit_of_features_and_values_does_not_matter(rng, scale):
    rows, asked = rng.normal(size=(100, 2)), rng.normal(size=(50, 2))
    machine = taught(samples("a", rows * scale, rows[:, 0] * scale, "value"))
    assert values(machine, "a", asked * scale) / scale == pytest.approx(asked[:, 0], abs=0.3)


def test_a_constant_value_is_answered_as_it_is(rng):
    machine = taught(samples("a", rng.normal(size=(50, 2)), [7.25] * 50, "value"))
    assert values(machine, "a", [[0, 0], [1e300, -1e300]]) == pytest.approx(7.25)


@pytest.mark.parametrize("key", ["label", "value"])
@pytest.mark.parametrize("features", [{}, [], [None, None], {"x": None}], ids=str)
def test_samples_without_features(rng, features, key):
    survives(samples("a", [features] * COUNT, answers_to(rng.normal(size=COUNT), key), key))


@pytest.mark.parametrize("system", ["l2m", "lifelong"])
@pytest.mark.parametrize("key", ["label", "value"])
def test_one_sample(key, system):
    machine = survives(samples("a", [[1.0]], [3], key), system=system)
    assert ask(machine, "a", [[2.0]])[0][key] == pytest.approx(3)


def test_a_thousand_classes(rng):
    labels = np.arange(2000) % 1000
    rows = np.column_stack([labels, labels % 10]) + rng.normal(0, 0.01, (2000, 2))
    machine = survives(samples("a", rows, labels), cuts=[20], memory_rows=4000)
    found = ask(machine, "a", rows[:100])
    assert len(found[0]["probabilities"]) == 1000
    assert np.mean([answer["label"] for answer in found] == labels[:100]) > 0.5


def test_sparse_rows(rng):
    def rows(labels):
        words = rng.integers(1000, size=(len(labels), 5)) * 2 + labels[:, None]
        return [{f"word {word}": 1 for word in row} for row in words]

    labels = rng.integers(2, size=1200)
    machine = survives(samples("a", rows(labels), labels), cuts=(10, 100, 600))
    known = machine.task("a").schema.names
    asked = [{word: 1 for word in row if word in known} for row in rows(labels[:200])]
    assert np.mean([found["label"] for found in ask(machine, "a", asked)] == labels[:200]) > 0.9


def test_the_smallest_settings(rng):
    rows = rng.normal(size=(COUNT, 2))
    least = {"trees": 1, "thresholds": 1, "memory_rows": 16, "model_bytes": 2**20}
    survives(samples("a", rows, rows[:, 0] > 0), ordinary(rng, "label"), **least)


def test_rows_wider_than_a_task_may_remember(rng):
    machine = Machine(Config(model_bytes=2**20))
    for _ in range(4):
        learn(machine, samples("a", rng.normal(size=(3, 10_000)), [0, 1, 0]))
        settle(machine)
    assert restored(machine).bytes == machine.bytes <= 2**20


@pytest.mark.parametrize("names", [["x"], ["y", "x", "z"]], ids=len)
@pytest.mark.parametrize(
    "odd", [[1.0, 2.0], "many", float("nan"), 10**400], ids=lambda x: type(x).__name__
)
def test_known_names_take_only_finite_numbers(names, odd):
    machine = taught(samples("a", [dict.fromkeys(names, 1.5)], [0]))
    with pytest.raises(InvalidInput, match="feature 'x'"):
        ask(machine, "a", [dict.fromkeys(names, 1.5) | {"x": odd}])


def test_the_order_and_the_spelling_of_named_numbers_do_not_matter(rng):
    rows = rng.integers(2, size=(60, 3)).tolist()
    machine = taught(
        samples("a", [dict(zip("bca", row, strict=True)) for row in rows], [r[0] for r in rows])
    )
    plain, *others = ask(
        machine,
        "a",
        [{"a": 0.0, "b": 1.0, "c": 0.0}, {"c": 0, "b": True, "a": 0}, {"b": "1", "a": 0, "c": 0}],
    )
    assert plain["label"] == 1
    assert others == [plain, plain]
