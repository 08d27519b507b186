"""The standard networks, and the same numbers as pyAgrum's."""

from unittest.mock import patch

import numpy as np
import pyagrum

from pgmext.core import MISSING
from pgmext.engine import costs
from tests.networks import forward_sample

STANDARD = [
    *("cancer", "earthquake", "survey", "asia", "sachs", "child", "insurance", "water", "mildew"),
    *("alarm", "barley", "hailfinder", "hepar2", "win95pts", "pathfinder", "munin1", "andes"),
    *("diabetes", "pigs", "link", "munin2", "munin4", "munin", "munin3"),
]

pyagrum.setNumberOfThreads(1)


def warming():
    """A context in which an engine compiles at once, as it does by itself after enough work."""
    return patch.multiple(costs, NUMBA=0, COMPILE=0, COMPILE_FACTOR=0)


def cold():
    """A context in which no engine compiles, as in a short program."""
    return patch.object(costs, "NUMBA", float("inf"))


def to_pyagrum(network):
    """Built cell by cell, because pyAgrum's reader refuses or rounds some of the files."""
    peer = pyagrum.BayesNet()
    for name, states in zip(network.variables, network.states, strict=True):
        peer.add(pyagrum.LabelizedVariable(name, "", list(states)))
    for v, table in enumerate(network.cpds):
        for parent in reversed(network.parents[v]):
            peer.addArc(parent, v)
        peer.cpt(v).fillWith(table.ravel().tolist())
    return peer


def partial_rows(network, rows, seed=0):
    """Sampled rows, each with its own fifth of the variables observed."""
    rng = np.random.default_rng(seed)
    codes = forward_sample(rng, network, rows)
    hidden = rng.random(codes.shape).argsort(axis=0) >= max(1, round(len(network) / 5))
    return np.where(hidden, MISSING, codes)


def as_evidence(network, codes):
    """Each row's observed cells, by label."""
    rows = codes.T.tolist()
    return [network.decode({v: s for v, s in enumerate(row) if s != MISSING}) for row in rows]
