"""Boosted trees, for tables whose effects add up, which a forest's averages blur.

Each of a few chains leaves out its own share of the rows, and so gives them held-out votes.
"""

import numpy as np

from app.core.fitting.lesson import Ballot, Lesson
from app.core.kernels.boost import add_stage, answers_of
from app.core.kernels.layout import BOOSTED, FIXED, LEAF, STAGES, Array, Forest
from app.core.model import Voter

LEAST_ROWS, MOST_CLASSES, MOST_INPUTS = 200, 4, 256
CHAINS, MOST_STAGES, PATIENCE = 4, 60, 4
TRIES, THRESHOLDS, LEAVES = 48, 4, 32
RATE, DAMPING = 0.25, 4.0


def boost(
    lesson: Lesson, inputs: Array, most_bytes: int, care: int
) -> tuple[Forest, Ballot] | None:
    """With more `care`, there are so many times the chains, and the stages in smaller steps."""
    size, width, rng, chains = lesson.size, lesson.width, lesson.rng, care * CHAINS
    stages = min(care * MOST_STAGES, most_bytes // (chains * LEAVES * (4 * width + 24)))
    if size < LEAST_ROWS or width > MOST_CLASSES or inputs.shape[1] > MOST_INPUTS or not stages:
        return None
    mean, spread = lesson.sums / lesson.mass, lesson.spread
    start = mean if lesson.regression else np.log(mean + 1e-6)
    scores, left_out = np.tile(start, (chains, size, 1)), rng.permutation(size) % chains
    bags = [np.flatnonzero(left_out != chain).astype(np.uint32) for chain in range(chains)]
    columns, shape = np.ascontiguousarray(inputs.T), (TRIES, THRESHOLDS, min(size // 32, LEAVES))
    grown, best = [], (np.inf, 0, scores[0])
    for stage in range(stages):
        for bag, chain_scores in zip(bags, scores, strict=True):
            rng.shuffle(bag)
            lesson_arrays = (inputs, columns, lesson.goals, lesson.weight)
            seed = int(rng.integers(2**63))
            grown.append(
                add_stage(
                    *lesson_arrays,
                    bag,
                    chain_scores,
                    stage % width,
                    shape,
                    RATE / care,
                    DAMPING,
                    seed,
                )
            )
        held = scores[left_out, np.arange(size)]
        loss = lesson.weight @ ((answers_of(held) - lesson.goals) ** 2).sum(axis=1)
        if loss < 0.999 * best[0]:
            best = (loss, stage + 1, held)
        elif stage + 1 - best[1] >= care * PATIENCE:
            break
    trees, tables = zip(*grown[: best[1] * chains], strict=True)
    # A vote is the mean over trees, and the decider divides it by the spread.
    table = np.concatenate(tables) * (best[1] * spread)
    voter = Voter(BOOSTED, STAGES, FIXED, table, np.ones(len(table)))
    return _joined(trees), Ballot(BOOSTED, [voter], (best[2][lesson.exam] - start) * spread)


def _joined(trees: tuple[Forest, ...]) -> Forest:
    leaves = 0
    for tree in trees:
        tree.nodes["threshold"][tree.nodes["threshold"] >= LEAF] += leaves
        leaves += len(tree.branches)
    roots = np.cumsum([0, *(len(tree.nodes) for tree in trees)], dtype=np.uint32)
    return Forest(
        np.concatenate([tree.nodes for tree in trees]), roots, np.zeros(leaves, np.uint16)
    )
