"""What each finding did to a target.

Findings interact, so "the effect of a finding" has no one value. It is measured three ways: as the
change when it joins the earlier findings, as the change when it joins all the others, and as its
share, which is the mean over every order.
"""

import math
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from pgmext.core import Captions
from pgmext.graph import Path
from pgmext.reasons.explanation.carrying_paths import CarryingPath, PathFinder
from pgmext.reasons.explanation.case import Case
from pgmext.reasons.explanation.shapley import shapley_values
from pgmext.reasons.log_odds import shift, weight
from pgmext.reasons.reporting import Distribution
from pgmext.report.jsonable import jsonable, public_fields

FEW = 10  # so many findings are shown, read step by step, and tried as rivals


@dataclass(frozen=True)
class FindingEffect:
    """One observation's effect on the target. Scalars are about the state that is followed.

    Attributes
    ----------
    variable : hashable
    state : hashable, list or dict
        The finding: a state, the states that it allows, or a likelihood by state.
    share, share_error : float
        Its Shapley value, and how far sampling may have left that out; zero if it is exact.
    probability : float
        Of the finding, given the others. A likelihood is scaled to a largest weight of one.
    without : dict
        The target's distribution given all the other findings.
    contribution : float
        The change in probability when it is added to all the others.
    weight : float
        That change in log odds: the weight of evidence.
    separated : bool
        Whether the other findings d-separate it from the target.
    can_matter : bool
        Whether some of the other findings, or none, would leave it a path to the target.
    """

    variable: Hashable
    state: Any
    share: float
    share_error: float
    probability: float
    without: Distribution
    contribution: float
    weight: float
    separated: bool
    can_matter: bool
    _index: int = field(repr=False, compare=False)  # in the order given
    _finder: PathFinder = field(repr=False, compare=False)

    @cached_property
    def label(self) -> str:
        """The finding as a report shows it."""
        return Captions(self._finder.case.network).spell({self.variable: self.state})

    @property
    def so_far(self) -> Distribution:
        """The target's distribution given this finding and the earlier ones."""
        case = self._finder.case
        return case.network.by_state(case.target, case.stages[self._index + 1])

    @property
    def change(self) -> float:
        """The change in probability when the finding is added to the earlier ones."""
        case = self._finder.case
        before, after = case.stages[self._index : self._index + 2]
        return float((after - before)[case.state]) if weight(before, after, case.state) else 0.0

    @cached_property
    def paths(self) -> list[CarryingPath]:
        """Up to three that carry its `weight`; if it has none, the best one for it alone."""
        v = self._finder.case.network.variable(self.variable)
        if self.weight:
            return self._finder.paths(v)
        return self._finder.paths(v, alone=True)[:1] if self.share else []

    @property
    def path(self) -> Path | None:
        """The open path from the target that carries most, or a shortest if none carries any."""
        return None if self.separated else self.shown_path

    @cached_property
    def shown_path(self) -> Path | None:
        """`path`, or else the blocked one that says most about the finding."""
        if self.paths and (self.separated or self.paths[0].path.open):
            return self.paths[0].path
        case = self._finder.case
        v = case.network.variable(self.variable)
        graph = case.graph(case.others(v))
        return graph.trace([v]) if v == case.target else next(graph.paths([case.target], [v]), None)

    @property
    def path_shares(self) -> list[float]:
        """Its share, parted among its `paths`.

        Where those pull opposite ways, each has the sign of its own pull given the other findings.
        """
        losses = [carrier.lost for carrier in self.paths]
        if min(losses, default=0) >= 0:
            return [self.share * lost for lost in losses]
        unit = math.copysign(self.share, self.weight or self.share) / max(map(abs, losses))
        return [unit * lost for lost in losses]

    def to_dict(self) -> dict[str, Any]:
        """Every attribute, ready for strict JSON."""
        lazy = {name: getattr(self, name) for name in ("so_far", "change", "path", "paths")}
        return jsonable(public_fields(self) | lazy)


def finding_effects(case: Case, tolerance: float | None) -> Iterator[FindingEffect]:
    """Each finding's effect, in the order given."""
    finder, shares = PathFinder(case), shapley_values(case, tolerance)
    connected = finder.graph.reach([case.target])
    other_states = np.delete(case.log_joints, case.state, axis=1)
    rest = np.logaddexp.reduce(other_states, axis=1, initial=-np.inf)
    log_odds = (case.log_joints[:, case.state] - rest).tolist()
    rows = {v: row for row, v in enumerate(case.evidence, 1)}
    for index, (name, finding) in enumerate(case.query.findings.items()):
        v = case.network.variable(name)
        share, error = shares.get(v, (0.0, 0.0))
        row = rows[v] if v in connected else 0  # a separated finding changes not even a last digit
        without, moved = case.posteriors[row], shift(log_odds[row], log_odds[0])
        yield FindingEffect(
            variable=name,
            state=finding,
            share=share,
            share_error=error,
            probability=math.exp(min(case.log_totals[0] - case.log_totals[rows[v]], 0)),
            without=case.network.by_state(case.target, without),
            contribution=float((case.posterior - without)[case.state]) if moved else 0.0,
            weight=moved,
            separated=v not in connected,
            can_matter=v in shares,
            _index=index,
            _finder=finder,
        )
