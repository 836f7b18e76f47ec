"""How many landmarks a task keeps, and in what space."""

import numpy as np
import pytest

from app.core.fitting.landmarks import FEW, MANY
from app.core.fitting.space import AXES
from tests.core.helpers import ask, error, restored, samples, taught, values


def patchwork(rng, count):
    """Twelve classes, each in eight patches of a cube."""
    centres = np.random.default_rng(0).normal(size=(96, 8))
    rows = rng.normal(size=(count, 8))
    return rows, np.argmin(((rows[:, None] - centres) ** 2).sum(axis=2), axis=1) % 12


def test_a_ragged_border_gets_many_landmarks(rng):
    machine = taught(samples("a", *patchwork(rng, 3000)))
    assert machine.task("a").model.landmarks.points.shape == (8, MANY)


def test_a_plain_border_gets_no_more_than_a_few(rng):
    rows = rng.normal(size=(3000, 8))
    machine = taught(samples("a", rows, (rows[:, 0] > rng.normal(size=3000)).astype(int)))
    assert machine.task("a").model.landmarks.points.shape[1] <= FEW


def test_wide_rows_are_measured_along_their_main_directions(rng):
    hidden, mixing = rng.normal(size=(900, 3)), rng.normal(size=(3, 400))
    rows = hidden @ mixing + rng.normal(size=(900, 400))
    labels = (hidden[:, 0] * hidden[:, 1] > 0).astype(int)
    machine = taught(samples("a", rows[:300], labels[:300]))
    assert machine.task("a").model.landmarks.points.shape == (AXES, 300)
    assert error(machine, "a", rows[300:], labels[300:]) < 0.15
    assert ask(restored(machine), "a", rows[:3]) == ask(machine, "a", rows[:3])


def test_wide_rows_that_are_nearly_all_the_same(rng):
    rows = np.repeat(rng.normal(size=(2, 300)), 100, axis=0)
    machine = taught(samples("a", rows, [1.0] * 100 + [5.0] * 100, "value"))
    assert values(machine, "a", rows[[0, -1]]) == pytest.approx([1, 5], abs=0.05)


def test_a_straight_line_is_followed_beyond_the_samples(rng):
    rows = rng.normal(size=(100, 2))
    machine = taught(samples("a", rows, 3 * rows[:, 0], "value"))
    assert values(machine, "a", [[4, 0], [-4, 1]]) == pytest.approx([12, -12], rel=0.02)
