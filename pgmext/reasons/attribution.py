"""What each finding did to a target.

Findings interact, so "the effect of a finding" has no one value. It is measured three ways: as the
change when it joins the earlier findings, as the change when it joins all the others, and as its
share, which is the mean over every order. What depends on no order is computed with the findings
sorted, so that not even its rounding does.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from pgmext.core import Evidence, Floats, Query
from pgmext.engine import Engine
from pgmext.engine.conflicts import narrow_conflict
from pgmext.graph import Conditioned, Path
from pgmext.reasons.beliefs import (
    ROUNDING,
    Distribution,
    bearing_on,
    conditioned,
    requisite,
    shift,
    weight,
)
from pgmext.reasons.carriers import Carriers, CarryingPath
from pgmext.reasons.cases import Case
from pgmext.reasons.intercausal import ExplainingAway, weigh_rival
from pgmext.reasons.shapley import shapley_values
from pgmext.report.jsonable import jsonable, public_fields

FEW = 10  # so many findings are read step by step, and so many are tried as rivals
_DETOURS = 20  # open paths searched for one through a common effect
_SLIGHT = 0.01  # a rival that changes less than this share of the effect's work is not reported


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
    _attribution: Attribution = field(repr=False, compare=False)
    _index: int = field(repr=False, compare=False)

    @property
    def so_far(self) -> Distribution:
        """The target's distribution given this finding and the earlier ones."""
        return self._attribution.by_state(self._attribution.stages[self._index + 1])

    @property
    def change(self) -> float:
        """The change in probability when the finding is added to the earlier ones."""
        before, after = self._attribution.stages[self._index : self._index + 2]
        state = self._attribution.state
        return float(after[state] - before[state]) if weight(before, after, state) else 0.0

    @cached_property
    def paths(self) -> list[CarryingPath]:
        """Up to three that carry its `weight`; if it has none, the best one for it alone."""
        if not (self.weight or self.share):
            return []
        carriers = self._attribution.carriers
        return (
            carriers.paths(self._code)
            if self.weight
            else carriers.paths(self._code, alone=True)[:1]
        )

    @cached_property
    def path(self) -> Path | None:
        """The open path from the target that carries most, or a shortest if none carries any."""
        return None if self.separated else self.route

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

    @cached_property
    def route(self) -> Path | None:
        """`path`, or else the blocked one that says most about the finding."""
        if self.paths and (self.separated or self.paths[0].path.open):
            return self.paths[0].path
        target, others = self._attribution.target, self._attribution.without(self._code)
        if self._code == target:
            return self._attribution.carriers.paths(target)[0].path
        return next(others.paths([target], [self._code]), None)

    @property
    def _code(self) -> int:
        return self._attribution.engine.network.variable(self.variable)

    def to_dict(self) -> dict[str, Any]:
        """Every attribute, ready for strict JSON."""
        lazy = {name: getattr(self, name) for name in ("so_far", "change", "path", "paths")}
        return jsonable(public_fields(self) | lazy)


class Attribution:
    """The numbers behind an explanation, in codes. Those that a report may not need wait."""

    def __init__(self, engine: Engine, query: Query) -> None:
        network = engine.network
        self.engine, self.query, self.target = engine, query, query.target
        order = sorted(query.evidence, key=lambda v: (str(network.variables[v]), v))
        self.evidence = {v: query.evidence[v] for v in order}
        self.case = Case(engine, self.target, self.evidence.items())
        self.logs, self.logs_without = self.case.leave_one_out()
        if self.logs.max() == -math.inf:
            raise narrow_conflict(engine, self.evidence, query.settings)
        self.bearing = bearing_on(network, self.target, self.evidence, query.do)
        self.posterior = _normalised(self.logs)
        informed = not self.bearing.isdisjoint(order)
        self.prior = self.case.priors[self.case.target] if informed else self.posterior
        rise = self.posterior - self.prior
        rise[rise <= ROUNDING * self.prior] = 0
        self.state = query.states.get(
            self.target, int((rise >= rise.max() * (1 - ROUNDING)).argmax())
        )
        self.carriers = Carriers(self.case, query, self.evidence, self.state, self.bearing)

    @property
    def log_probability(self) -> float:
        """log P(evidence), with each likelihood as it was given."""
        scales = (math.log(f.max()) for f in self.evidence.values() if isinstance(f, np.ndarray))
        return self._log_total + math.fsum(scales)

    @property
    def conflict(self) -> float:
        """log(∏ P(finding) / P(evidence))."""
        chances = (self.case.priors[v][state] for v, state in self.case.observed.items())
        return math.fsum(math.log(max(p, math.ulp(0))) for p in chances) - self._log_total

    @cached_property
    def _log_total(self) -> float:
        log_partition = (
            0.0 if self.engine.network.directed else self.case.engine.log_probability({})
        )
        return float(np.logaddexp.reduce(self.logs)) - log_partition if self.evidence else 0.0

    @cached_property
    def stages(self) -> Floats:
        """The prior, and then the posterior after each finding in the order given."""
        matter = [v for v in self.query.evidence if v in self.bearing]
        stages = [self.prior, self.posterior]
        if len(matter) > 1:
            earlier, findings = (
                np.tri(len(matter) - 1, len(matter), 0, bool),
                self.case.select(matter),
            )
            stages[1:1] = self.case.batch.subsets(findings, earlier, self.case.target)[1].T
        return np.array(stages)[np.cumsum([0, *(v in self.bearing for v in self.query.evidence)])]

    def by_state(self, distribution: Floats) -> Distribution:
        states = self.engine.network.states[self.target]
        return dict(zip(states, distribution.tolist(), strict=True))

    def without(self, finding: int) -> Conditioned:
        """The graph given the other findings."""
        others = {v: other for v, other in self.evidence.items() if v != finding}
        return conditioned(self.engine.network, others, self.query.do)

    def findings(self, tolerance: float | None) -> list[FindingEffect]:
        """Each finding's effect, in the order given."""
        network, target, state = self.engine.network, self.target, self.state
        matter = {v: finding for v, finding in self.evidence.items() if v in self.bearing}
        rise = self.posterior[state] - self.prior[state]
        estimates = shapley_values(
            self.engine, target, state, matter, rise, self._log_total, tolerance
        )
        shares, errors = (dict(zip(matter, array.tolist(), strict=True)) for array in estimates)
        connected = conditioned(network, self.evidence, self.query.do).reach([target])
        logs = np.vstack([self.logs, self.logs_without])
        rest = np.logaddexp.reduce(np.delete(logs, state, axis=1), axis=1, initial=-np.inf)
        log_odds = (logs[:, state] - rest).tolist()
        totals = np.logaddexp.reduce(logs, axis=1)
        chances = np.exp(np.minimum(totals[0] - totals, 0))
        beliefs, rows = _normalised(logs), {v: row for row, v in enumerate(self.evidence, 1)}
        effects: list[FindingEffect] = []
        for v, (name, finding) in zip(
            self.query.evidence, self.query.findings.items(), strict=True
        ):
            without = beliefs[rows[v]] if v in connected else self.posterior
            moved = shift(log_odds[rows[v]], log_odds[0]) if v in connected else 0.0
            effect = FindingEffect(
                variable=name,
                state=finding,
                share=shares.get(v, 0.0),
                share_error=errors.get(v, 0.0),
                probability=float(chances[rows[v]]),
                without=self.by_state(without),
                contribution=float(self.posterior[state] - without[state]) if moved else 0.0,
                weight=moved,
                separated=v not in connected,
                can_matter=v in matter,
                _attribution=self,
                _index=len(effects),
            )
            effects.append(effect)
        return effects

    def pairs(self, strongest: Sequence[FindingEffect]) -> list[ExplainingAway]:
        """The findings that act on the target as rival causes, strongest first.

        Of a few findings, each is judged where it moves the target more: after the earlier ones,
        or after all. Of many, only after all.
        """
        few, given = len(strongest) <= FEW, list(self.query.evidence.items())
        pairs: list[ExplainingAway] = []
        for finding in strongest[:FEW]:
            rival = finding._code
            if rival == self.target or not (finding.share or finding.weight):
                continue
            contexts = [{v: f for v, f in (given if few else self.evidence.items()) if v != rival}]
            if few and finding._index < len(given) - 1:
                first = abs(finding.change) > abs(finding.contribution)
                contexts.insert(0 if first else 1, dict(given[: finding._index]))
            tried = (self._pair({rival: self.evidence[rival]}, context) for context in contexts)
            pairs += islice((pair for pair in tried if pair is not None), 1)
        return sorted(pairs, key=lambda pair: -abs(pair.change))

    def _common_effect(self, rival: int, context: Evidence) -> set[int]:
        """The lone collider of an open path to `rival`, if any, with its descendants."""
        network = self.engine.network
        paths = conditioned(network, context, self.query.do).open_paths([self.target], [rival])
        for path in islice(paths, _DETOURS):
            if len(path.colliders) == 1:
                below = network.descendants([network.variable(path.colliders[0].node)])
                if rival not in below:
                    return below - {self.target}
        return set()

    def _pair(self, rival: Evidence, context: Evidence) -> ExplainingAway | None:
        engine, network, target, state = self.engine, self.engine.network, self.target, self.state
        below = self._common_effect(next(iter(rival)), context)
        if not below:
            return None
        background = {v: s for v, s in context.items() if v not in below}
        needed = requisite(network, [target, *rival], context)
        effect = {v: s for v, s in needed.items() if v in below}
        prior, given_effect, given_rival, given_both = (
            self.case.posterior(requisite(network, [target], {**seen, **news}))
            for news in ({}, rival)
            for seen in (background, context)
        )
        if weight(prior, given_effect, state) <= 0:  # tell it of the state that the effect raised
            state = int((given_effect - prior).argmax())
        moved, anyway = weight(given_effect, given_both, state), weight(prior, given_rival, state)
        rise, shift = (given_effect - prior)[state], (given_both - given_effect)[state]
        owed_to_effect = moved != 0 and anyway / moved < 0.5
        if owed_to_effect and weight(prior, given_effect, state) and abs(shift) > _SLIGHT * rise:
            return weigh_rival(
                engine, {target: state}, effect, rival, background, self.query.do, self.case
            )
        return None


def _normalised(logs: Floats) -> Floats:
    """Distributions along the last axis, from their unnormalised logarithms."""
    weights = np.exp(logs - logs.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)
