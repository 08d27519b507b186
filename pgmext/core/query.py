"""The one way from a user's target and evidence to a coded query."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pgmext.core.errors import PgmextError
from pgmext.core.network import Network
from pgmext.core.wording import listing


@dataclass(frozen=True, eq=False)
class Query:
    """P(targets | evidence), in codes.

    Attributes
    ----------
    network : Network
    targets : list of int
        At least one variable, and none of them observed.
    states : dict
        The targets' states, if the user named them.
    evidence : dict
        In the order given.
    """

    network: Network
    targets: list[int]
    states: dict[int, int]
    evidence: dict[int, int]

    @property
    def target(self) -> int:
        """The target, for a question that takes only one."""
        if len(self.targets) > 1:
            raise PgmextError(f"The target must be one variable, not {self._names}.")
        return self.targets[0]

    @property
    def event(self) -> dict[int, int]:
        """The targets' states, for a question that needs them."""
        if not self.states:
            v = self.targets[0]
            example = self.network.decode({v: 0})
            raise PgmextError(f"Give a state for the target {self._names}, as in {example}.")
        return self.states

    @property
    def _names(self) -> str:
        return listing(self.network.variables[v] for v in self.targets)


def encode_query(network: Network, target: Any, evidence: Mapping[Any, Any] | None) -> Query:
    """Code a question. `target` is a variable, several variables, or states by variable.

    >>> network = Network("AB", ["xy"] * 2, [(), ()], [[0.5, 0.5]] * 2)
    >>> query = encode_query(network, {"A": "y"}, {"B": "x"})
    >>> query.target, query.event, query.evidence
    (0, {0: 1}, {1: 0})
    """
    named = hasattr(target, "items")
    states = network.encode(target) if named else {}
    targets = list(states) if named else network.select(target)
    findings = network.encode(evidence)
    if not targets:
        raise PgmextError("The target is empty. Name at least one variable.")
    if both := [network.variables[v] for v in targets if v in findings]:
        raise PgmextError(
            f"{listing(both)} cannot be both queried and observed. "
            "Leave it out of the evidence, or ask about another variable."
        )
    return Query(network, targets, states, findings)
