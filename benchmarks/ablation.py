"""What each voter and setting is worth: the loss with one change, over the loss at the defaults.

python -m benchmarks.ablation --data DIR [--seeds 1]

The suites are cut down, and a voter is left out only where it can have a say.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits

from app.core.config import Config
from app.core.machine import Machine
from app.evaluation.xor import gaussian_xor
from benchmarks import data, suites
from benchmarks.suites import SUITES, Suite
from benchmarks.tables import print_markdown


def first_tasks(suite: Suite, count: int) -> Suite:
    def cut(rows: pd.DataFrame | None) -> pd.DataFrame | None:
        return None if rows is None else rows[rows["task"].isin(tasks)]

    tasks = suite.train["task"].unique()[:count]
    return replace(suite, train=cut(suite.train), test=cut(suite.test))


def small_cifar(folder: Path) -> Suite:
    """Four tasks, their images averaged down to 8 x 8 pixels."""

    def shrink(rows: pd.DataFrame) -> pd.DataFrame:
        x = data.features(rows).to_numpy().reshape(-1, 8, 4, 8, 4, 3).mean(axis=(2, 4))
        return suites.frame_of(rows["task"].array, x.reshape(len(x), -1), rows["label"].array)

    suite = first_tasks(suites.cifar(folder), 4)
    return Suite(shrink(suite.train), shrink(suite.test))


def relabelled_digits(folder: Path) -> Suite:
    """Each speaker's labels are shifted, so tasks use the same labels with other meanings."""
    digits = data.read(folder, "fsdd")
    shifts, _ = pd.factorize(digits["task"])
    return suites.few_shot(digits.assign(label=(digits["label"] + shifts) % 10), 30)


def split_letters(folder: Path) -> Suite:
    """Five tasks with no label in common."""
    letters = data.read(folder, "letter")
    codes, _ = pd.factorize(letters["label"], sort=True)
    return suites.few_shot(letters.assign(task=(codes % 5).astype(str)), 100)


def regrouped_digits(_: Path) -> Suite:
    """scikit-learn's written digits. Each of five tasks deals them among three classes its way."""
    x, digit = load_digits(return_X_y=True)
    task = np.arange(len(x)) % 5
    classes = np.random.default_rng(0).permuted(np.tile(np.arange(10) % 3, (5, 1)), axis=1)
    frame = pd.DataFrame({"task": task.astype(str), "label": classes[task, digit]})
    return suites.few_shot(frame.join(pd.DataFrame(x)), 60)


def bike_periods(folder: Path) -> Suite:
    """A task for each two months."""
    hours = data.read(folder, "bike_sharing")
    periods = (np.arange(len(hours)) // 1_500).astype(str)
    return suites.few_shot(hours.assign(task=periods), 100, "RMSE")


def rescaled_bike(folder: Path) -> Suite:
    """The hours dealt among eight tasks, each of which counts its hires by another power."""
    hours = data.read(folder, "bike_sharing")
    task = np.arange(len(hours)) // 24 % 8
    powered = hours["label"] ** np.array([1, -0.5, 0.25, 2, -0.25, 0.5, 1.5, 3])[task]
    label = powered / powered.groupby(task).transform("std")
    return suites.few_shot(hours.assign(task=task.astype(str), label=label), 200, "RMSE")


def thin_xors(_: Path) -> Suite:
    """Synthetic: 750 samples of XOR, then eight tasks of 15, each with labels of its own."""
    rng, train, test = np.random.default_rng(0), [], []
    for task, size in enumerate([750] + [15] * 8):
        x, y = gaussian_xor(size + suites.MOST_TESTED, rng)
        rows = suites.frame_of(str(task), x, 2 * task + y)
        train.append(rows[:size])
        test.append(rows[size:])
    return Suite(pd.concat(train), pd.concat(test[1:]))


def turning_plane(_: Path) -> Suite:
    """Synthetic: a plane divides two classes in ten dimensions, and turns a little each sample."""
    rng = np.random.default_rng(0)
    x, normals = rng.normal(size=(3_000, 10)), rng.normal(0, 0.03, (3_000, 10)).cumsum(axis=0)
    labels = (x * (normals + rng.normal(size=10))).sum(axis=1) > 0
    return Suite(suites.frame_of("plane", x, labels.astype(int)), block=10)


def users(_: Path) -> Suite:
    """Synthetic: each of 400 users has a leaning in all of six tasks, and another in each."""
    rng = np.random.default_rng(0)
    task, user, x = rng.integers(6, size=9_000), rng.integers(400, size=9_000), rng.random(9_000)
    label = x + rng.normal(size=400)[user] + rng.normal(size=(6, 400))[task, user]
    columns = {"task": task.astype(str), "label": label + rng.normal(0, 0.5, len(x))}
    return suites.few_shot(pd.DataFrame(columns | {"x": x, "user_id": user}), 1_000, "RMSE")


SMALL: dict[str, Callable[[Path], Suite]] = {
    "cifar": small_cifar,
    "digit": SUITES["spoken-digit-30"],
    "relabelled": relabelled_digits,
    "regrouped": regrouped_digits,
    "disjoint": split_letters,
    "landmine": lambda folder: first_tasks(SUITES["landmine-80"](folder), 12),
    "school": lambda folder: first_tasks(SUITES["school-30"](folder), 30),
    "sarcos": SUITES["sarcos-100"],
    "periods": bike_periods,
    "rescaled": rescaled_bike,
    "xor": thin_xors,
    "users": users,
    "elec2": suites.stream("elec2", 1, rows=3_000),
    "turning": turning_plane,
    "letter": suites.stream("letter", 20, rows=3_000),
    "adult": suites.stream("adult", 20, rows=3_000),
    "bike": suites.stream("bike_sharing", 24, "RMSE", 1_500),
    "jester": lambda folder: first_tasks(suites.jester(folder, 6_000), 12),
}
TASKS = ("digit", "relabelled", "disjoint", "landmine", "school", "sarcos")
UNLIKE = ("cifar", "relabelled", "regrouped", "disjoint", "rescaled", "xor")  # no commons fits them
STREAMS = ("elec2", "letter", "adult", "bike")
VOTERS = {
    "linear": ("landmine", "school", "sarcos", "adult", "bike"),
    "landmarks": ("cifar", "digit", "sarcos", "letter", "bike"),
    "boosted": ("periods", "elec2", "adult", "bike"),
    "guide": ("digit", "landmine", "school", "jester"),
    "recruited-forests": UNLIKE,
    "recruited-answers": UNLIKE,
    "recruited-landmarks": UNLIKE,
    "own-categories": ("users", "adult"),
    "shared-categories": ("users", "jester"),
    "nearby-misses": ("elec2", "turning", "bike"),
    "latest-misses": ("elec2", "turning", "bike"),
    "latest-slopes": ("elec2", "turning", "bike"),
}
CHANGES: dict[str, tuple[Config, Sequence[str]]] = {
    "another seed": (Config(seed=1_000), tuple(SMALL)),
    **{f"without `{voter}`": (Config(without=voter), where) for voter, where in VOTERS.items()},
    "no recruits": (Config(recruits=0), UNLIKE),
    "oblique splits": (Config(oblique=True), ("cifar", "digit", "sarcos", "letter", "adult")),
    "Uncertainty Forest": (Config(system="uncertainty"), TASKS),
    "Transfer Forest": (Config(system="transfer"), TASKS),
    "Lifelong Forest": (Config(system="lifelong"), TASKS),
    "memory of 500 rows": (Config(memory_rows=500), STREAMS),
    "strict from 500 rows": (Config(storage="strict", memory_rows=500), STREAMS),
    "strict from 30 rows": (Config(storage="strict", memory_rows=30), ("digit", "relabelled")),
}


def rows(small: Mapping[str, Suite], seeds: int) -> Iterator[list[str]]:
    def loss(name: str, config: Config) -> float:
        configs = (replace(config, seed=config.seed + seed) for seed in range(seeds))
        return float(np.mean([small[name].measure(Machine(each)) for each in configs]))

    usual = {name: loss(name, Config()) for name in small}
    yield ["loss at the defaults", *(f"{usual[name]:.4g}" for name in small)]
    for change, (config, where) in CHANGES.items():
        yield [change, *(f"{loss(n, config) / usual[n]:.3f}" if n in where else "" for n in small)]


def main(arguments: Sequence[str] | None = None) -> None:
    parser = data.parser(__doc__)
    parser.add_argument("--seeds", type=int, default=1, help="of the learner, to average over")
    options = parser.parse_args(arguments)
    small = {name: build(options.data) for name, build in SMALL.items()}
    print_markdown(["Change", *small], rows(small, options.seeds))


if __name__ == "__main__":
    main()
