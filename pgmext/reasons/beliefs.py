"""The posterior of one variable, and how far a finding moves it.

The *weight of evidence* is the change in log odds. Odds tell 1e-12 from 2e-12, and their
complements too, where a difference of probabilities would not.

References
----------
I. J. Good (1950), Probability and the weighing of evidence.
"""

import math
from collections.abc import Hashable
from typing import TypeAlias

import numpy as np

from pgmext.core import Evidence, Floats, Network
from pgmext.engine import Engine
from pgmext.graph import d_connected

Assignment: TypeAlias = dict[Hashable, Hashable]
Distribution: TypeAlias = dict[Hashable, float]

ROUNDING = 1e-9  # odds that differ by a smaller share are the same


def requisite(network: Network, variables: list[int], evidence: Evidence) -> dict[int, int]:
    """The findings that the posterior of `variables` depends on, if `evidence` is possible."""
    connected = d_connected(network, variables, evidence)
    return {v: state for v, state in evidence.items() if v in connected}


def posterior(engine: Engine, v: int, evidence: Evidence) -> Floats:
    """The distribution of `v`, given `evidence` that is known to be possible."""
    return engine.joint([v], requisite(engine.network, [v], evidence))


def weight(before: Floats, after: Floats, state: int) -> float:
    """The weight of evidence for `state`, between two distributions."""
    return shift(_log_odds(before, state), _log_odds(after, state))


def shift(before: float, after: float) -> float:
    """The change in a logarithm: zero if it is only rounding, or if both are the same infinity."""
    return after - before if abs(after - before) > ROUNDING else 0.0


def _log_odds(distribution: Floats, state: int) -> float:
    p, rest = distribution[state], distribution[:state].sum() + distribution[state + 1 :].sum()
    return math.log(p) - math.log(rest) if p and rest else math.inf if p else -math.inf


def likeliest(probabilities: Floats, most: int) -> list[int]:
    """The `most` likeliest states, in their declared order."""
    return sorted(np.argsort(-probabilities, kind="stable")[:most].tolist())
