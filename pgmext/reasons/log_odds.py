"""How far a finding moves a belief.

The *weight of evidence* is the change in log odds. Odds tell 1e-12 from 2e-12, and their
complements too, where a difference of probabilities would not.

References
----------
I. J. Good (1950), Probability and the weighing of evidence.
"""

import math

from pgmext.core import Floats

ROUNDING = 1e-9  # odds that differ by a smaller share are the same


def log_odds(distribution: Floats, state: int) -> float:
    """Of `state` against all the others."""
    others = distribution.tolist()
    p, rest = others.pop(state), sum(others)
    return math.log(p) - math.log(rest) if p and rest else math.inf if p else -math.inf


def shift(before: float, after: float) -> float:
    """The change in a logarithm: zero if it is only rounding, or if both are the same infinity."""
    return after - before if abs(after - before) > ROUNDING else 0.0


def weight(before: Floats, after: Floats, state: int) -> float:
    """The weight of evidence for `state`, between two distributions."""
    return shift(log_odds(before, state), log_odds(after, state))
