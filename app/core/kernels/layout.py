"""Every array that kernels share, and why it has its type.

    row --view--> inputs --partitions--> cells --voters' table--> votes --decider--> answer

A partition maps a row to cells, each with a strength. A voter is a partition, of this model or of
an advisor's, and a stretch of the table. Voters add up by role, and the decider weighs the roles.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# Partitions. OPINIONS are the recruits' answers, and PRECEDENTS are landmarks among those.
LEAVES, BRANCHES, STAGES, INPUTS, LANDMARKS, OPINIONS, PRECEDENTS, WHOLE = range(8)
PARTITIONS = 8
PROJECTED, ANSWERED = PARTITIONS, PARTITIONS + 1  # further stamps of a sight

# How a voter learns from a sample.
COUNT, CORRECT, FOLLOW, TRACK, FIXED = range(5)

# Roles. The first two vote an answer; the others, how far it lies from the task's mean.
(
    FOREST,
    GUIDE,
    LINEAR,
    NEAR,
    BOOSTED,
    MAPPED,
    BORROWED,
    ALIKE,
    OWN_IDS,
    SHARED_IDS,
    RECENT,
    TREND,
    SLOPE,
) = range(13)
ROLES = 13
ALONE = ROLES  # a spare row of the votes, for the task's own forest by itself

SELF, PANEL = -1, -2  # sources of a voter: its own model, or all its recruits at once
NOBODY = -1  # an advisor's slot

# Eight bytes. Siblings are adjacent, and `left` counts from the tree's root. A leaf points to
# itself, and its threshold is LEAF plus its number, which no input reaches.
NODE = np.dtype([("threshold", "<f4"), ("input", "<u2"), ("left", "<u2")])
LEAF = 2**23
FARTHEST = 1e6  # inputs and targets are clipped to this many deviations
BRANCH_CELLS = 16  # a tree's first splits make this many coarse cells

# An open-addressed map from a feature, or one of its categories, to inputs (-1 for none).
# The centre is taken off in float64, so that Unix seconds stay apart in float32.
ENTRY = np.dtype(
    [("key", "<i8"), ("centre", "<f8"), ("gain", "<f8"), ("value", "<i4"), ("presence", "<i4")]
)
PAIR = np.dtype([("first", "<i4"), ("second", "<i4"), ("sign", "<f4")])  # an oblique input

VOTER = np.dtype(
    [
        ("role", "<i4"),
        ("partition", "<i4"),
        ("rule", "<i4"),
        ("source", "<i4"),  # SELF, PANEL, or an index into the model's sources
        ("first", "<i4"),  # its first row in the table
        ("share", "<f4"),
    ]
)

# One per class, or one for a value. Sums are float64, since a float32 count stops at 2^24.
OUTPUT = np.dtype(
    [
        ("key", "<u4"),  # a hash of the label, the same in every task
        ("column", "<i4"),  # the guide's output of this name, or -1
        ("sum", "<f8"),  # of the targets seen
        ("advised", "<f8"),  # of the guide's votes on the same samples
        ("excess", "<f8"),  # of the probabilities that the voters gave it, over that sum
        ("peers", "<f8"),  # the mean that is assumed before any sample
    ]
)

# A model's scalars, and its decider: weights >= 0 that minimise
# w'(curvature)w/2 - w'pull + sum(firmness * (w - prior)^2)/2.
HEAD = np.dtype(
    [
        ("weights", "<f8", ROLES),
        ("curvature", "<f8", (ROLES, ROLES)),
        ("pull", "<f8", ROLES),
        ("prior", "<f8", ROLES),
        ("firmness", "<f8", ROLES),
        ("centre", "<f8"),  # a value is centre + scale * target
        ("scale", "<f8"),
        ("noise", "<f8"),  # variance of a regressor's misses
        ("spread", "<f8"),  # turns a distance in probability into one in log odds
        ("smoothing", "<f8"),  # keeps the log of an empty vote finite
        ("unit", "<f8"),  # the sample weight that counts as one
        ("mass", "<f8"),  # samples seen
        ("squares", "<f8"),  # of their targets
        ("strength", "<f8"),  # how many samples the peers' mean is worth
        ("guide_shift", "<f8"),  # from the guide's targets to ours
        ("guide_gain", "<f8"),
        ("usual_loss", "<f8"),
        ("usual_square", "<f8"),
        ("watched", "<f8"),
        ("excess", "<f8"),  # of loss over the usual, since sample `calm`
        ("calm", "<i8"),
        ("change", "<i8"),  # the sample at which the stream seems to have changed, or 0
        ("owner", "<i4"),  # whose cells in the tally
        ("family", "<i4"),
        ("names", "<i4"),  # features known, to tell sparse rows
        ("regression", "<i4"),
    ]
)

# What memory keeps of a sample beside its features. A class's target is its index.
FACT = np.dtype(
    [
        ("id", "<i8"),  # counts the machine's samples
        ("target", "<f8"),
        ("weight", "<f8"),  # also stands for the rows that memory has dropped
        ("sent", "<f4"),  # the weight that it came with
        ("surprise", "<f4"),  # its loss before it was learned, from 0 to 1
    ]
)

# A cell of the tally: the votes of one category for one output. Four fill a cache line.
TALLY = np.dtype([("mark", "<u4"), ("owner", "<i4"), ("sum", "<f4"), ("mass", "<f4")])

OVERALL, LATELY = range(2)
LIFELONG, LONE, BASELINE = range(3)
BINS, POINTS, MISSES = 64, 64, 200
RECORD = np.dtype(
    [
        ("mass", "<f8", 2),  # by span
        ("miss", "<f8", (2, 3)),  # by span and contestant: errors, or absolute misses
        ("loss", "<f8", (2, 3)),  # log loss, or squared misses
        ("odds", "<f8", (2, 2, 2, BINS)),  # by span, contestant and class: a histogram for AUC
        ("curve", "<f8", (POINTS, 3)),  # LIFELONG's and LONE's loss, and mass
        ("misses", "<f8", MISSES),  # the latest, for intervals
        ("scored", "<i8"),
        ("halvings", "<i8"),  # a point of the curve holds 2^halvings samples
    ]
)


class Rows(NamedTuple):
    """Sparse rows. A negative key names a categorical feature, whose value is a category's hash."""

    starts: Array  # int64, one more than there are rows
    keys: Array  # int32
    values: Array  # float64


class Forest(NamedTuple):
    nodes: Array  # NODE
    roots: Array  # uint32, one more than there are trees
    branches: Array  # uint16: each leaf's coarse cell


class Landmarks(NamedTuple):
    """Remembered rows. A row's place is its stretched inputs, times the lens if there is one."""

    stretch: Array  # float32: each input's weight in distances
    lens: Array  # float32, inputs by axes
    points: Array  # float32, axes by landmarks


class Sight(NamedTuple):
    """Where the last row fell, so that a model shared by many tasks looks at it once."""

    inputs: Array  # float32
    place: Array  # float32: room to measure in
    stops: Array  # uint32: a node in each tree
    cells: Array  # uint32, partition after partition
    strengths: Array  # float32, beside the cells
    spans: Array  # int64: where each partition starts in those two
    stamps: Array  # int64: the row that each partition, the inputs and the answer last saw
    answer: Array  # float64


class Model(NamedTuple):
    head: Array  # one HEAD
    entries: Array  # ENTRY: its view
    pairs: Array  # PAIR
    landmarks: Landmarks  # among its plain inputs
    precedents: Landmarks  # among its recruits' opinions
    forest: Forest
    stages: Forest  # boosted trees
    voters: Array  # VOTER; the first counts in the model's own forest
    table: Array  # float32, cells by outputs: votes. Guest classes have no column.
    mass: Array  # float32: how hard each cell is to move
    outputs: Array  # OUTPUT
    sources: Array  # int64: slots of the advisors, the guide first
    sight: Sight
