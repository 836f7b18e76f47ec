"""Whether probabilities can be trusted: log loss and calibration error beside the rivals'.

python -m benchmarks.calibration [--data DIR]

Without --data it runs the synthetic case alone.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from app.core.config import Config
from app.core.labels import label_text
from app.core.machine import Machine
from app.evaluation.scores import LEAST_PROBABILITY
from benchmarks import data, figures
from benchmarks.learners import RIVER, SCIKIT_LEARN
from benchmarks.suites import SUITES, Answered, Learner, Suite, ask, frame_of, shuffled
from benchmarks.tables import print_markdown

LONG = 10 * Config().memory_rows
BATCH, BINS = 500, 10
LEARNERS: dict[str, Callable[[], Learner]] = {
    "L2M": Machine,
    "random forest": SCIKIT_LEARN["random forest"],
    "pooled boosting": SCIKIT_LEARN["pooled boosting"],
    "river ARF": RIVER["river ARF"],
}


def split(frame: pd.DataFrame, learned: int, tested: int) -> Suite:
    return Suite(frame[:learned], frame[learned:][:tested])


def rare_synthetic(learned: int, tested: int) -> Suite:
    """About 1% positive, by a logistic rule with one interaction."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(learned + tested, 4))
    chance = expit(1.5 * x[:, 0] + x[:, 1] * x[:, 2] - 6.2)
    return split(frame_of("rare", x, rng.binomial(1, chance)), learned, tested)


def real_cases(folder: Path) -> dict[str, Suite]:
    adult = shuffled(data.read(folder, "adult"))
    common = adult["label"] == adult["label"].mode()[0]
    thinned = shuffled(pd.concat([adult[common], adult[~common][: common.sum() // 99]]))
    return {
        "adult, 10 x memory": split(adult, LONG, 8_000),
        "adult, 1%": split(thinned, 10_000, 15_000),
        "landmine-80": SUITES["landmine-80"](folder),
        "spoken-digit-30": SUITES["spoken-digit-30"](folder),
        "letter": split(shuffled(data.read(folder, "letter")), 2_000, 2_000),
    }


def answers(suite: Suite, learner: Learner) -> Answered:
    for start in range(0, len(suite.lessons), BATCH):
        learner.observe(suite.lessons[start : start + BATCH])
    return ask(learner, suite.exam)


def log_loss(answered: Answered) -> float:
    given = [a["probabilities"].get(label_text(s["label"]), 0) for s, a in answered]
    return float(-np.log(np.maximum(given, LEAST_PROBABILITY)).mean())


def reliability(answered: Answered) -> np.ndarray:
    """For bins of equal count, the mean probability stated and the share that came true.

    Of two classes the rarer one is judged; of more, the answer's own label.
    """
    truth = pd.Series([label_text(sample["label"]) for sample, _ in answered])
    judged = [label_text(answer["label"]) for _, answer in answered]
    if truth.nunique() == 2:
        judged = [truth.value_counts().idxmin()] * len(truth)
    stated = [a["probabilities"].get(c, 0) for (_, a), c in zip(answered, judged, strict=True)]
    pairs = np.column_stack([stated, truth == judged])
    # Ties are shuffled, or a bin would hold one task's samples.
    pairs = np.random.default_rng(0).permutation(pairs)
    bins = np.array_split(pairs[pairs[:, 0].argsort(kind="stable")], BINS)
    return np.transpose([part.mean(axis=0) for part in bins])


def report(
    cases: Mapping[str, Suite], learners: Mapping[str, Callable[[], Learner]], path: Path
) -> None:
    columns = min(len(cases), 3)
    lines = -(-len(cases) // columns)
    figure, grid = figures.panels(lines, columns, 9.5, 0.3 + 2.9 * lines)

    def rows() -> Iterator[list[str]]:
        for (case, suite), axes in zip(cases.items(), grid.flat, strict=False):
            cells = []
            for (name, new), colour in zip(learners.items(), figures.COLOURS, strict=False):
                answered = answers(suite, new())
                stated, true = reliability(answered)
                cells.append(f"{log_loss(answered):.4f} / {np.abs(stated - true).mean():.4f}")
                axes.plot(stated, true, "o-", ms=3, color=colour, label=name)
            axes.axline((0, 0), slope=1, color=figures.GREY, linestyle=":")
            axes.set(xlabel="Probability stated", ylabel="Share that came true")
            axes.set_title(case, fontsize=10)
            yield [case, *cells]

    print_markdown(["Log loss / calibration error", *learners], rows())
    figures.legend_above(figure, grid[0, 0])
    figures.save(figure, path)


def main(arguments: Sequence[str] | None = None) -> None:
    options = figures.parser(__doc__).parse_args(arguments)
    cases = {"synthetic, 1%, 10 x memory": rare_synthetic(LONG, 20_000)}
    cases |= real_cases(options.data) if options.data else {}
    report(cases, LEARNERS, options.figures / "calibration.png")


if __name__ == "__main__":
    main()
