"""Evidence, which has one meaning everywhere.

Each finding says something of one variable: its state, that it is in one of several states or not
in some, or a likelihood for every state (Pearl's virtual evidence). Coded, a finding is a state's
code or a vector of weights.
"""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np

from pgmext.core.arrays import Floats
from pgmext.core.errors import PgmextError
from pgmext.core.network import Network
from pgmext.core.wording import listing

Evidence: TypeAlias = Mapping[int, int | Floats]


class Not:
    """The finding that a variable is in none of these states.

    Parameters
    ----------
    *states : hashable

    Examples
    --------
    >>> import pgmext as px
    >>> engine = px.ExactInference(px.example_network("alarm"))
    >>> engine.marginals({"HR": px.Not("HIGH")}).evidence
    {'HR': ['LOW', 'NORMAL']}
    """

    def __init__(self, *states: Hashable) -> None:
        self.states = states

    def __repr__(self) -> str:
        return f"Not({', '.join(map(repr, self.states))})"


def encode_evidence(
    network: Network, evidence: Mapping[Any, Any] | None
) -> dict[int, int | Floats]:
    """Code each finding, in the order given.

    >>> network = Network("A", ["xyz"], [()], [[0.2, 0.3, 0.5]])
    >>> [encode_evidence(network, {"A": finding})[0] for finding in ("y", {"x", "z"}, Not("x"))]
    [1, array([1., 0., 1.]), array([0., 1., 1.])]
    """
    coded: dict[int, int | Floats] = {}
    for v, finding in network.by_code(evidence).items():
        state = network.states[v].find(finding) if isinstance(finding, Hashable) else None
        coded[v] = _finding(network, v, finding) if state is None else state
    return coded


def decode_evidence(network: Network, evidence: Evidence) -> dict[Hashable, Any]:
    """Each finding as a state, a list of states, or a likelihood by state."""
    findings: dict[Hashable, Any] = {}
    for v, finding in evidence.items():
        name, states = network.variables[v], network.states[v]
        if not isinstance(finding, np.ndarray):
            findings[name] = states[finding]
        elif np.isin(finding, (0, 1)).all():
            findings[name] = [states[state] for state in np.flatnonzero(finding)]
        else:
            findings[name] = network.by_state(v, finding)
    return findings


def observed_states(evidence: Evidence) -> dict[int, int]:
    """The findings that fix a state. Only those block a path; any finding opens a collider."""
    return {v: state for v, state in evidence.items() if not isinstance(state, np.ndarray)}


def likelihood(network: Network, v: int, finding: int | Floats) -> Floats:
    """Any coded finding as a weight for each state, the largest of them one."""
    if isinstance(finding, np.ndarray):
        return finding / finding.max()
    return 1.0 * (np.arange(network.cards[v]) == finding)


def _finding(network: Network, v: int, finding: Any) -> int | Floats:
    name = network.variables[v]
    if hasattr(finding, "items"):
        return _weights(network, v, finding)
    excluded = isinstance(finding, Not)
    if not excluded and (isinstance(finding, str | bytes) or not isinstance(finding, Iterable)):
        return network.state(v, finding)
    if not excluded and _are_weights(network, v, finding):
        raise PgmextError(
            f"The finding on {name!r} could be states or a likelihood. Give states as a set, and a "
            f"likelihood as a dict with a weight for each of {listing(network.states[v])}."
        )
    allowed = np.full(network.cards[v], excluded)
    named = finding.states if excluded else finding
    allowed[[network.state(v, state) for state in named]] = not excluded
    if not allowed.any():
        raise PgmextError(f"The finding on {name!r} leaves it no state.")
    return int(allowed.argmax()) if allowed.sum() == 1 else allowed.astype(np.float64)


def _are_weights(network: Network, v: int, finding: Any) -> bool:
    """Whether it lists a number for each state, as other libraries give a likelihood."""
    return (
        isinstance(finding, list | tuple | np.ndarray)
        and len(finding) == network.cards[v]
        and all(isinstance(x, int | float | np.number) for x in finding)
        and set(map(network.states[v].find, finding)) != set(range(len(finding)))
    )


def _weights(network: Network, v: int, weights: Mapping[Any, Any]) -> int | Floats:
    name, states = network.variables[v], network.states[v]
    by_code = {network.state(v, state): weight for state, weight in weights.items()}
    if not len(by_code) == len(weights) == len(states):
        raise PgmextError(
            f"The likelihood on {name!r} needs one weight for each of {listing(states)}."
        )
    try:
        vector = np.array([float(by_code[state]) for state in range(len(states))])
    except (TypeError, ValueError):
        vector = np.array([np.nan])
    if not (np.isfinite(vector).all() and vector.min() >= 0 and vector.any()):
        raise PgmextError(
            f"The likelihood on {name!r} must be finite numbers, none negative and not all zero: "
            f"{listing(by_code.values())}."
        )
    return int(vector.argmax()) if vector[vector > 0].tolist() == [1] else vector
