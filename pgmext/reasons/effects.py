"""The numbers of an explanation, by label and in the order that a reader wants them."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

from pgmext.reasons.attribution import FEW, Attribution, FindingEffect
from pgmext.reasons.beliefs import Assignment, Distribution
from pgmext.reasons.intercausal import ExplainingAway
from pgmext.reasons.pictures import EdgeShare


@dataclass(frozen=True, eq=False)
class Effects:
    """A target's posterior, and what each finding did to it.

    Attributes
    ----------
    target : hashable
    state : hashable
        The state of the target that the findings' numbers follow.
    evidence, do : dict
    prior, posterior : dict
        Probabilities by state. Both are after any intervention.
    findings : list of FindingEffect
        In the order given.
    conflict : float
        log(∏ P(finding) / P(evidence)). Positive when the findings are rarer together than they
        would be if they were independent.
    log_probability : float
        log P(evidence).
    model : str
        The network's name, if it has one.
    """

    target: Hashable
    state: Hashable
    evidence: dict[Hashable, Any]
    do: Assignment
    prior: Distribution
    posterior: Distribution
    findings: list[FindingEffect]
    conflict: float
    log_probability: float
    model: str
    _attribution: Attribution

    @cached_property
    def strongest(self) -> list[FindingEffect]:
        """The findings, largest share first."""

        def rank(f: FindingEffect) -> tuple[Any, ...]:
            return -float(f"{abs(f.share):.9g}"), -abs(f.weight), f.separated, str(f.variable)

        return sorted(self.findings, key=rank)

    @property
    def leading(self) -> list[FindingEffect]:
        """The findings that the report shows: all of a few, or the ten strongest that matter."""
        if len(self.findings) <= FEW:
            return self.strongest
        return [f for f in self.strongest if abs(f.share) > f.share_error][:FEW]

    @property
    def share_error(self) -> float:
        """The largest error in a share. Zero if they are exact."""
        return max((finding.share_error for finding in self.findings), default=0.0)

    @property
    def least_expected(self) -> FindingEffect | None:
        """The finding that is least probable given the others."""

        def rank(f: FindingEffect) -> tuple[float, str]:
            return float(f"{f.probability:.9g}"), str(f.variable)

        return min(self.findings, key=rank, default=None)

    @cached_property
    def pairs(self) -> list[ExplainingAway]:
        """The findings that explain away or reinforce others, strongest first."""
        return self._attribution.pairs(self.strongest)

    @cached_property
    def edges(self) -> list[EdgeShare]:
        """What each edge carries of the `leading` findings' shares, for and against apart."""
        totals: dict[tuple[Hashable, Hashable, bool], float] = defaultdict(float)
        for finding in self.leading:
            for carrier, share in zip(finding.paths, finding.path_shares, strict=True):
                path = carrier.path
                for (a, b), forward in zip(pairwise(path.nodes), path.forward, strict=True):
                    totals[(a, b, share > 0) if forward else (b, a, share > 0)] += share
        return [EdgeShare(parent, child, x) for (parent, child, _), x in totals.items() if x]
