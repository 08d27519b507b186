"""The one way from a user's target and evidence to a coded query."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from pgmext.core.arrays import Floats
from pgmext.core.errors import PgmextError
from pgmext.core.evidence import decode_evidence, encode_evidence, likelihood, observed_states
from pgmext.core.network import Network
from pgmext.core.wording import listing


@dataclass(frozen=True, eq=False)
class Query:
    """P(targets | evidence), in codes.

    Attributes
    ----------
    network : Network
        As it is after the intervention, if there is one.
    targets : list of int
        None of them is observed or set, but a target may have a finding that leaves it open.
    states : dict
        The targets' states, if the user named them.
    evidence : dict
        In the order given.
    do : dict
        The states that were set. `network` is certain of them, so they are not in `evidence`.
    """

    network: Network
    targets: list[int]
    states: dict[int, int]
    evidence: dict[int, int | Floats]
    do: dict[int, int]

    @property
    def target(self) -> int:
        """The target, for a question that takes only one."""
        if len(self.targets) != 1:
            raise PgmextError(f"The target must be one variable, not {self._names or None}.")
        return self.targets[0]

    @property
    def event(self) -> dict[int, int]:
        """The targets' states, for a question that needs them."""
        if not self.states:
            example = self.network.decode(dict.fromkeys(self.targets or [0], 0))
            raise PgmextError(f"Give a state for the target {self._names}, as in {example}.")
        return self.states

    @property
    def unobserved(self) -> list[int]:
        """The variables whose state neither a finding nor the intervention fixes."""
        fixed = observed_states(self.evidence) | self.do
        return [v for v in range(len(self.network)) if v not in fixed]

    @property
    def findings(self) -> dict[Hashable, Any]:
        """The evidence, by label."""
        return decode_evidence(self.network, self.evidence)

    @property
    def settings(self) -> dict[Hashable, Hashable]:
        """The intervention, by label."""
        return self.network.decode(self.do)

    @property
    def _names(self) -> str:
        return listing(self.network.labels(self.targets))


def encode_query(
    network: Network,
    target: Any,
    evidence: Mapping[Any, Any] | None,
    do: Mapping[Any, Any] | None = None,
) -> Query:
    """Code a question. `target` is a variable, several variables, or states by variable.

    None is no target, for a question about the whole network.

    >>> network = Network("AB", ["xy"] * 2, [(), ()], [[0.5, 0.5]] * 2)
    >>> query = encode_query(network, {"A": "y"}, {"B": "x"})
    >>> query.target, query.event, query.evidence
    (0, {0: 1}, {1: 0})
    """
    states = network.encode(target) if hasattr(target, "items") else {}
    targets = [] if target is None else list(states) or network.select(target)
    findings, forced = encode_evidence(network, evidence), network.encode(do)
    if target is not None and not targets:
        raise PgmextError("The target is empty. Name at least one variable.")
    observed = [v for v in targets if isinstance(findings.get(v), int)]
    _refuse(network, observed, "queried and observed")
    if forced:
        _refuse(network, forced.keys() & targets, "queried and set by an intervention")
        _refuse(network, forced.keys() & findings, "observed and set by an intervention")
        certain = {v: likelihood(network, v, state) for v, state in forced.items()}
        network = network.intervene(certain)
    return Query(network, targets, states, findings, forced)


def _refuse(network: Network, variables: Iterable[int], roles: str) -> None:
    if names := listing(network.labels(variables)):
        raise PgmextError(f"{names} cannot be both {roles}. Give a variable in one place only.")
