"""The posterior of one variable, and how far a finding moves it.

The *weight of evidence* is the change in log odds. Odds tell 1e-12 from 2e-12, and their
complements too, where a difference of probabilities would not.

References
----------
I. J. Good (1950), Probability and the weighing of evidence.
"""

import math
from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from pgmext.core import Evidence, Floats, Network, observed_states
from pgmext.graph import Conditioned

if TYPE_CHECKING:
    from pgmext.engine import Engine

Assignment: TypeAlias = dict[Hashable, Hashable]
Distribution: TypeAlias = dict[Hashable, float]

ROUNDING = 1e-9  # odds that differ by a smaller share are the same


def likelihood(network: Network, v: int, finding: int | Floats) -> Floats:
    """Any finding as a weight for each state, the largest of them one."""
    if isinstance(finding, np.ndarray):
        return finding / finding.max()
    return 1.0 * (np.arange(network.cards[v]) == finding)


def conditioned(network: Network, evidence: Evidence, do: Iterable[int] = ()) -> Conditioned:
    """The graph as `evidence` and an intervention leave it."""
    return Conditioned(network, sorted(observed_states(evidence)), sorted(evidence), do)


def requisite(network: Network, variables: list[int], evidence: Evidence) -> Evidence:
    """The findings that the posterior of `variables` depends on, if `evidence` is possible."""
    graph = conditioned(network, evidence)
    connected = graph.reach(set(variables) - graph.given)
    return {v: finding for v, finding in evidence.items() if v in connected}


def bearing_on(network: Network, target: int, evidence: Evidence, do: Evidence) -> set[int]:
    """The variables that some subset of `evidence` connects to `target`, barren ones aside."""
    ancestors = network.ancestors([target, *evidence])
    return (Conditioned(network, do, ancestors).reach([target]) & ancestors) - do.keys()


def posterior(engine: "Engine", v: int, evidence: Evidence) -> Floats:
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
