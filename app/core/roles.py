"""The names by which users know the voters' roles."""

from app.core.kernels import layout

ROLE_NAMES = {
    "forest": layout.FOREST,
    "linear": layout.LINEAR,
    "landmarks": layout.NEAR,
    "boosted": layout.BOOSTED,
    "guide": layout.GUIDE,
    "recruited-forests": layout.BORROWED,
    "recruited-answers": layout.MAPPED,
    "recruited-landmarks": layout.ALIKE,
    "own-categories": layout.OWN_IDS,
    "shared-categories": layout.SHARED_IDS,
    "nearby-misses": layout.RECENT,
    "latest-misses": layout.TREND,
    "latest-slopes": layout.SLOPE,
}
