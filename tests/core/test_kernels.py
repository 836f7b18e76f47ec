"""Each kernel against a naive twin. This file is also run with NUMBA_BOUNDSCHECK=1."""

import zlib

import numba
import numpy as np
import pytest
from scipy.optimize import minimize, nnls
from scipy.special import log_softmax, softmax
from sklearn.datasets import load_digits, make_friedman1
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

from app.core.features import encode, stack
from app.core.fitting import ridge
from app.core.fitting.view import build_view
from app.core.kernels import layout, tally, vote
from app.core.kernels.boost import add_stage
from app.core.kernels.count import count_votes, held_out_votes, sum_tree
from app.core.kernels.decide import sit_exam, solve
from app.core.kernels.grow import Targets, grow_forest
from app.core.kernels.layout import BRANCH_CELLS, LEAF, ROLES, Landmarks
from app.core.kernels.partition import TAME, forest_is_sound, locate, measure_rows, walk_rows
from app.core.kernels.view import project_rows, take_rows
from app.core.machine import Machine
from app.core.model import new_head
from app.core.roles import ROLE_NAMES
from app.core.schema import Schema
from tests.core import naive
from tests.core.helpers import ask, error, learn, restored, samples, settle, taught, values, xor
from tests.core.stories import CONFIGS, questions, sample, story

SIZE, TREES = 90, 19  # trees are walked sixteen at a time


class Grove:
    """A forest on weighted rows, each tree grown on two thirds of them."""

    def __init__(self, width, most_leaves=SIZE):
        rng = np.random.default_rng(width)
        self.inputs = rng.normal(size=(SIZE, 4)).astype(np.float32)
        self.inputs[:, 3] = 1
        signal = self.inputs[:, 0] + rng.normal(size=SIZE)
        output = np.digitize(signal, [-0.5, 0.5][: width - 1]).astype(np.uint32)
        amount = (signal if width == 1 else np.ones(SIZE)).astype(np.float32)
        self.weight = rng.uniform(0.5, 2, SIZE).astype(np.float32)
        self.targets = Targets(output, amount, self.weight, width)
        self.goals = np.eye(width)[output] * amount[:, None]
        self.bags = np.array([rng.permutation(SIZE)[:60] for _ in range(TREES)], np.uint32)
        self.unseen = np.array([~np.isin(np.arange(SIZE), bag) for bag in self.bags])
        self.forest, self.gains = grow_forest(
            self.inputs.T.copy(), self.targets, self.bags, np.full(TREES, 2), 2, most_leaves, 7
        )
        self.stops = walk_rows(self.forest, self.inputs).T.copy()
        self.paths = naive.paths(self.forest, self.inputs)

    def down_to(self, tree, row, coarse):
        root = self.forest.roots[tree]
        return [n for n in self.paths[tree][row] if not coarse or n - root < 2 * BRANCH_CELLS - 1]


@pytest.fixture(scope="module", params=[1, 3], ids=["values", "classes"])
def grove(request):
    return Grove(request.param)


def rows_of(features):
    keys, numbers, _ = zip(*(encode(Schema(), row) for row in features), strict=True)
    return stack(keys, numbers)


def test_project_centres_numbers_and_marks_categories_and_gaps(rng):
    time, gappy = 1.7e9 + rng.integers(9, size=40), rng.normal(size=40)
    towns, has = rng.choice(["Oslo", "Rome"], 40), rng.random(40) < 0.7
    features = [
        {"time": t, "gappy": g if h else None, "town": town, "constant": 3}
        for t, g, h, town in zip(time, gappy, has, towns, strict=True)
    ]
    view = build_view(rows_of(features), True, 2**20, rng)
    expected = [
        (time - time.mean()) / time.std(),
        has * (gappy - gappy[has].mean()) / gappy[has].std(),
        *(has, towns == "Oslo", towns == "Rome"),
    ]
    plain, oblique = np.hsplit(view.inputs, [len(expected)])
    matches = [[np.allclose(got, column, atol=1e-5) for got in plain.T] for column in expected]
    assert np.sum(matches, axis=1).tolist() == [1] * len(expected)
    pairs = view.pairs
    assert oblique.size
    assert np.allclose(
        oblique, plain[:, pairs["first"]] + pairs["sign"] * plain[:, pairs["second"]]
    )

    strange = np.ones((2, view.inputs.shape[1]), np.float32)
    project_rows(view.entries, pairs, rows_of([{"town": "Bern", "x": 1}, {"time": 1e308}]), strange)
    assert not strange[0].any()
    assert strange[1, : len(expected)].sum() == layout.FARTHEST


def test_take_rows():
    features, chosen = [{"a": 1}, {}, {"a": 2, "b": "x"}, {"c": 3}], [2, 1, 2, 0]
    taken = take_rows(rows_of(features), np.array(chosen))
    assert all(map(np.array_equal, taken, rows_of([features[i] for i in chosen])))


def test_walk(grove):
    assert grove.stops.tolist() == [[nodes[-1] for nodes in tree] for tree in grove.paths]


def test_measure(rng):
    places, points = (rng.normal(0, 3, shape).astype(np.float32) for shape in ((9, 7), (7, 5)))
    expected = 1 / (1 + ((places[:, :, None] - points) ** 2).sum(axis=1))
    assert measure_rows(points, places) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("axes", [0, 3], ids=["plain", "through a lens"])
def test_locate(rng, axes):
    shapes = 7, 7, (7 if axes else 0, axes), (axes or 7, 5), 7, 5
    inputs, stretch, lens, points, place, nearness = (
        rng.normal(0, 4, shape).astype(np.float32) for shape in shapes
    )
    numba.njit(lambda *arrays: locate(*arrays))(
        Landmarks(stretch, lens, points), inputs, place, nearness
    )
    expected = inputs.clip(-TAME, TAME) * stretch @ (lens if axes else np.eye(7))
    assert nearness == pytest.approx(1 / (1 + ((expected - points.T) ** 2).sum(axis=1)), rel=1e-4)


def test_trees_grow_until_each_leaf_is_pure_and_none_is_empty(grove):
    forest = grove.forest
    assert forest_is_sound(forest, 4)
    leaves = forest.nodes["threshold"][forest.nodes["threshold"] >= LEAF] - LEAF
    assert leaves.tolist() == list(range(len(forest.branches)))
    reached = {}
    for tree, bag in enumerate(grove.bags):
        for row in bag:
            reached.setdefault(grove.stops[tree, row], set()).add(tuple(grove.goals[row]))
    assert [len(goals) for goals in reached.values()] == [1] * len(leaves)
    assert (grove.gains.argmax(), grove.gains[3]) == (0, 0)


def test_trees_keep_to_their_most_leaves():
    assert np.diff(Grove(3, most_leaves=5).forest.roots).tolist() == [9] * TREES


def test_a_split_is_the_best_of_those_tried(rng):
    """Inputs of 0 and 1 have one split each, so trying all of them is an exhaustive search."""
    for width in (1, 4):
        columns, weight = rng.integers(2, size=(8, 50)), rng.uniform(0.1, 3, 50)
        output, amount = rng.integers(width, size=50), rng.normal(size=50) ** (width == 1)
        goals = np.eye(width)[output] * amount[:, None]
        explained = [
            sum(((weight * side @ goals) ** 2).sum() / (weight @ side) for side in (c, 1 - c))
            for c in columns
        ]
        targets = Targets(np.uint32(output), np.float32(amount), np.float32(weight), width)
        bags = np.arange(50, dtype=np.uint32)[None]
        forest, _ = grow_forest(np.float32(columns), targets, bags, np.array([8]), 1, 2, 0)
        assert forest.nodes[0]["input"] == np.argmax(explained)


def test_every_tree_conserves_its_counts(grove):
    for tree, counted in enumerate(grove.unseen):
        amounts, mass, _ = sum_tree(grove.forest, tree, grove.stops, grove.unseen, grove.targets)
        root, weight = grove.forest.roots[tree], grove.weight * counted
        is_leaf = grove.forest.nodes["threshold"][root : root + len(mass)] >= LEAF
        for nodes in ([0], is_leaf):
            assert mass[nodes].sum() == pytest.approx(weight.sum())
            assert amounts[nodes].sum(axis=0) == pytest.approx(weight @ grove.goals)


def test_count_votes(grove):
    table, mass = count_votes(grove.forest, grove.stops, grove.unseen, grove.targets, 2.0)
    for tree in (0, TREES - 1):
        paths, weight = grove.paths[tree], grove.weight * grove.unseen[tree]
        for along in paths:
            cell = naive.leaf(grove.forest, along[-1])
            expected = naive.shrunk_vote(along, paths, weight, grove.goals, 2.0)
            assert table[cell] == pytest.approx(expected, abs=1e-5)
            assert mass[cell] == pytest.approx(2 + weight @ [along[-1] in p for p in paths])


@pytest.mark.parametrize("coarse", [False, True])
def test_held_out_votes_are_those_of_a_count_without_the_row(grove, coarse):
    exam, shrinks = np.array([3, 50, 89]), np.array([0.1, 8.0])
    votes = held_out_votes(
        grove.forest, grove.stops, grove.unseen, grove.targets, exam, shrinks, coarse
    )
    for s, i in np.ndindex(votes.shape[:2]):
        others = grove.weight * (np.arange(SIZE) != exam[i])
        expected = [
            naive.shrunk_vote(
                grove.down_to(tree, exam[i], coarse),
                grove.paths[tree],
                others,
                grove.goals,
                shrinks[s],
            )
            for tree in np.flatnonzero(grove.unseen[:, exam[i]])
        ]
        assert votes[s, i] == pytest.approx(np.mean(expected, axis=0), abs=1e-3)


def callable_from_python(step):
    return numba.njit(step.py_func)


@pytest.fixture
def voter(rng):
    """A table and its masses; seven of its cells and their strengths; a goal."""
    table, mass, strengths, goal = (
        rng.uniform(0.5, 2, shape).astype(np.float32) for shape in ((12, 3), 12, 7, 3)
    )
    return table, mass, rng.permutation(12)[:7].astype(np.uint32), strengths, goal


def test_vote(voter):
    table, _, cells, strengths, total = voter
    callable_from_python(vote.vote)(table, cells, strengths, total)
    assert total == pytest.approx(strengths @ table[cells], rel=1e-5)


@pytest.mark.parametrize(
    ("rule", "gained"), [(vote.count, 2), (vote.follow, 0)], ids=["count", "follow"]
)
def test_count_and_follow_keep_a_weighted_mean(voter, rule, gained):
    table, mass, cells, _, goal = voter
    means, masses = table.copy(), mass.copy()
    means[cells] = (mass[cells, None] * table[cells] + 2 * goal) / (mass[cells, None] + 2)
    masses[cells] += gained
    callable_from_python(rule)(table, mass, cells, goal, 2.0)
    assert table == pytest.approx(means, rel=1e-5)
    assert mass == pytest.approx(masses)


def test_correct_takes_the_least_squares_step(voter):
    table, mass, cells, strengths, miss = voter
    curvature = np.diag(mass[cells]) + 2 * np.outer(strengths, strengths)
    expected = table.copy()
    expected[cells] += np.linalg.solve(curvature, 2 * np.outer(strengths, miss))
    callable_from_python(vote.correct)(table, mass, cells, strengths, miss, 2.0)
    assert table == pytest.approx(expected, rel=1e-4)
    assert mass[cells] == pytest.approx(curvature.diagonal())


@pytest.mark.parametrize("cells", [5, 40], ids=["narrow", "wide"])
def test_ridge_votes_as_if_refitted_without_each_row(rng, cells):
    strengths, weight = rng.normal(size=(20, cells)), rng.uniform(0.5, 2, 20)
    goals = strengths[:, :2] + rng.normal(size=(20, 2))
    fit = ridge.fit_ridge(strengths, ridge.Teaching(goals, weight, np.arange(20)))
    scatter = weight @ (strengths - weight @ strengths / weight.sum()) ** 2
    penalties = ridge.PENALTIES * scatter.sum() / min(strengths.shape)
    others = weight * (1 - np.eye(20))
    with_one = np.column_stack([strengths, np.ones(20)])
    answers = np.array(
        [
            [
                row @ naive.ridge(strengths, w, goals, p)
                for row, w in zip(with_one, others, strict=True)
            ]
            for p in penalties
        ]
    )
    best = np.argmin(((answers - goals) ** 2).sum(axis=2) @ weight)
    centred = goals - weight @ goals / weight.sum()
    assert fit.table == pytest.approx(
        naive.ridge(strengths, weight, centred, penalties[best]), abs=1e-3
    )
    means = others @ goals / others.sum(axis=1, keepdims=True)
    assert fit.votes == pytest.approx(answers[best] - means, abs=1e-2)


@pytest.mark.parametrize("cells", [60, 400], ids=["narrow", "wide"])
def test_ridge_bears_cells_that_repeat_each_other(rng, cells):
    strengths = np.tile(rng.normal(size=(300, 1)), cells).astype(np.float32)
    teaching = ridge.Teaching(strengths[:, :1], np.ones(300, np.float32), np.arange(300))
    fit = ridge.fit_ridge(strengths, teaching, 1e-30)
    assert fit.votes == pytest.approx(strengths[:, :1] - strengths.mean(), abs=0.05)


@pytest.mark.parametrize("width", [1, 3])
def test_track_is_normalised_gradient_descent(rng, width):
    inputs = rng.normal(size=(30, 4)).astype(np.float32)
    goals = inputs[:, :1] / 2 if width == 1 else np.eye(3)[rng.integers(3, size=30)]
    weight, expected = rng.uniform(0.5, 3, 30).astype(np.float32), np.zeros((4, width))
    for row, goal, heft in zip(inputs, goals, weight, strict=True):
        answer = row @ expected if width == 1 else softmax(row @ expected / 0.4)
        expected += np.outer(row, goal - answer) * min(heft / 2, 1) / (row @ row)
    table, mass = np.zeros((4, width), np.float32), np.full(4, 2, np.float32)
    vote.track_rows(table, mass, inputs, goals.astype(np.float32), 0.4, weight)
    assert table == pytest.approx(expected, abs=1e-4)


def test_the_decider_solves_non_negative_least_squares(rng):
    evidence, goal, head = rng.normal(size=(60, ROLES)), rng.normal(size=60), new_head(True)
    head["curvature"], head["pull"] = evidence.T @ evidence, evidence.T @ goal
    head["firmness"], head["prior"] = 4, 0.1
    solve(head)
    expected, _ = nnls(np.vstack([evidence, 2 * np.eye(ROLES)]), np.append(goal, [0.2] * ROLES))
    assert 0 < np.count_nonzero(expected) < ROLES
    assert head[0]["weights"] == pytest.approx(expected, abs=1e-6)


def test_the_decider_finds_the_weights_of_least_log_loss(rng):
    roles, evidence = [layout.LINEAR, layout.NEAR, layout.MAPPED], rng.normal(size=(600, 3, 4))
    labels = np.argmax([1.5, 0.5, -0.5] @ evidence + rng.gumbel(size=(600, 4)), axis=1)
    votes, facts = np.zeros((600, ROLES, 4), np.float32), np.zeros(600, layout.FACT)
    votes[:, roles], facts["target"], facts["weight"] = evidence, labels, 1
    head, outputs = new_head(False), np.zeros(4, layout.OUTPUT)
    head["strength"], head["firmness"], outputs["peers"] = 1e9, 1e-6, 1 / 4  # an even level
    answers = sit_exam(head, outputs, sum(1 << role for role in roles), votes, facts)

    def log_loss(weights):
        return -log_softmax(weights @ evidence, axis=1)[np.arange(600), labels].mean()

    best = minimize(log_loss, np.ones(3), bounds=[(0, None)] * 3).x
    assert head[0]["weights"][roles] == pytest.approx(best, abs=0.02)
    assert answers == pytest.approx(softmax(best @ evidence, axis=1), abs=0.05)


def test_a_stage_of_boosting_takes_a_newton_step_in_each_leaf(grove, rng):
    goals, bag, width = np.float32(grove.goals), grove.bags[0].copy(), grove.targets.width
    scores = rng.normal(size=goals.shape)
    before, answers = scores.copy(), softmax(scores, axis=1) if width > 1 else scores.copy()
    lesson = grove.inputs, grove.inputs.T.copy(), goals, grove.weight
    tree, table = add_stage(*lesson, bag, scores, 0, (4, 2, 6), 0.5, 3.0, 1)
    leaves = np.array([naive.leaf(tree, p[-1]) for p in naive.paths(tree, grove.inputs)[0]])
    within = (leaves == np.arange(6)[:, None]) * grove.weight * ~grove.unseen[0]
    bend = 2 * answers * (1 - answers) if width > 1 else np.ones_like(answers)
    assert table == pytest.approx(0.5 * within @ (goals - answers) / (within @ bend + 3), abs=1e-5)
    assert scores == pytest.approx(before + table[leaves])


def test_the_tally_keeps_each_categorys_distance_from_the_level(rng):
    users, labels = rng.integers(6, size=80), np.append([0, 1], rng.integers(2, size=78))
    machine = Machine()
    learn(machine, samples("a", [{"id": user} for user in users.tolist()], labels))
    model, (rows, facts) = machine.task("a").model, machine.task("a").memory.recall()
    votes = tally.held_out_ids(machine.state.slots.tally, model, rows, facts)
    strength = model.head[0]["strength"]
    levels = (np.append(0, labels.cumsum()) + strength / 2) / (np.arange(81) + strength)
    same = users == users[:, None]
    others = same @ (labels - levels[:-1]) - (labels - levels[-1])
    expected = others / (same.sum(axis=1) - 1 + tally.DOUBT)
    assert votes[:, :, 1] == pytest.approx(np.column_stack([expected] * 2), abs=1e-5)


def test_a_full_tally_lets_its_lightest_cell_go():
    cells, find = np.zeros(tally.BUCKET, layout.TALLY), numba.njit(tally.find.py_func)
    keys = [zlib.crc32(bytes([i])) for i in range(tally.BUCKET + 1)]
    for key, mass in zip(keys, (5, 1, 7, 3, 2), strict=True):
        cells["mass"][find(cells, 1, key, 0, True)] = mass
    assert [find(cells, 1, key, 0, False) >= 0 for key in keys] == [True, False, True, True, True]
    assert find(cells, 2, keys[0], 0, False) == -1


def test_the_forest_alone_is_level_with_scikit_learns():
    without = ",".join(name for name in ROLE_NAMES if name != "forest")
    rows, labels = load_digits(return_X_y=True)
    ours = taught(samples("a", rows[::2], labels[::2]), without=without)
    theirs = ExtraTreesClassifier(ours.config.trees, random_state=0).fit(rows[::2], labels[::2])
    assert (
        1 - error(ours, "a", rows[1::2], labels[1::2])
        > theirs.score(rows[1::2], labels[1::2]) - 0.02
    )

    rows, truth = make_friedman1(1200, noise=1, random_state=0)
    ours = taught(samples("a", rows[::2], truth[::2], "value"), without=without)
    theirs = ExtraTreesRegressor(ours.config.trees, random_state=0).fit(rows[::2], truth[::2])
    misses = values(ours, "a", rows[1::2]) - truth[1::2], theirs.predict(rows[1::2]) - truth[1::2]
    assert np.std(misses[0]) < 1.1 * np.std(misses[1])


def test_a_whole_machine_stays_within_its_arrays(rng):
    """With gaps, categories, new classes, guests, recruits, a commons, deletion and restore."""
    machine = Machine(CONFIGS["oblique"])
    a, b, thin = (f"named label {i}" for i in range(3))
    for task, count, classes in ((a, 250, 3), (b, 60, 3), (b, 60, 4), (a, 30, 4), (thin, 1, 1)):
        machine.observe([sample(rng, task, classes) for _ in range(count)])
    assert machine.task(thin).ledger.guests
    assert machine.state.advisors[machine.task(thin).ledger.links[0]].card.task is None
    asked = questions(machine)
    machine.observe(samples("xor", *xor(rng, 250)))
    for count in (30, 1):
        machine.observe(samples("nxor", *xor(rng, count, 90)))
    assert len(machine.task("nxor").ledger.links) > 1
    asked += samples("nxor", *xor(rng, 5))
    assert restored(machine).predict(asked) == machine.predict(asked)
    machine.forget(a)
    machine.forget("xor")
    machine.observe([sample(rng, task, 5) for task in (b, thin) * 20])
    assert len(ask(restored(machine), thin, [{"x": 1}])[0]["probabilities"]) == 5


@pytest.mark.parametrize("setting", ["l2m", "strict", "lifelong"])
def test_a_random_life_stays_within_its_arrays(setting):
    for machine, _ in story(0, CONFIGS[setting], 30):
        machine.rank({"x": 0.5}, 1, [{"task": task} for task in machine.tasks])
    settle(machine)
    asked = questions(machine)
    assert restored(machine).predict(asked) == machine.predict(asked)
