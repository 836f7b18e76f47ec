"""The lecture's systems: honest counts, in every forest, with equal weights."""

from collections.abc import Sequence

import numpy as np

from app.core.advisor import Advisor
from app.core.config import System
from app.core.fitting.decider import RIGID, head_for
from app.core.fitting.lesson import Ballot
from app.core.fitting.own import OwnVoters
from app.core.kernels.count import count_votes
from app.core.kernels.layout import COUNT, FOREST, LEAVES, SELF, Array, Model
from app.core.model import Voter

SHRINK = 1e-3  # only so that a leaf without votes takes its parent's


def lecture_model(own: OwnVoters, system: System, peers: Sequence[Advisor]) -> Model:
    """Peer i is the model's source i + 1. A Transfer Forest with no peer uses its own."""
    lesson, grown = own.lesson, own.grown
    own_share = 0 if system == "transfer" and peers else 1
    forests = len(peers) + own_share
    honest = grown.unseen | ~grown.unseen.any(axis=1, keepdims=True)
    table, mass = count_votes(grown.forest, grown.stops, honest, lesson.targets, SHRINK)
    voters = [Voter(FOREST, LEAVES, COUNT, table, mass, SELF, own_share / forests)]
    for source, peer in enumerate(peers, 1):
        stops = peer.consult(lesson.recall, np.arange(lesson.size)).stops
        everyone = np.ones(stops.shape, np.bool_)
        table, mass = count_votes(peer.model.forest, stops, everyone, lesson.targets, SHRINK)
        voters.append(Voter(FOREST, LEAVES, COUNT, table, mass, source, 1 / forests))
    return own.model(
        _plain_average(head_for(lesson)), own.outputs(), [Ballot(FOREST, voters, table)]
    )


def _plain_average(head: Array) -> Array:
    head["weights"][0, FOREST] = head["prior"][0, FOREST] = 1
    head["firmness"], head["smoothing"] = RIGID, 1e-4
    return head
