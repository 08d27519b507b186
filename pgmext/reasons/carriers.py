"""The paths that carry a finding's effect, found by cutting edges.

To *cut* the edge from X to Y is to average X out of Y's CPD, by X's prior (Janzing and others).
What the finding no longer does to the target is the part of its effect *lost* with that edge.
A path carries what is lost with its weakest edge, so the best path is the widest one.

The probability of any evidence is linear in each CPD. So its gradient gives the outcome of every
single cut at once, exactly, and a finding costs two passes however many edges there are.

References
----------
H. J. Suermondt (1992), Explanation in Bayesian belief networks.
D. Janzing, D. Balduzzi, M. Grosse-Wentrup and B. Schölkopf (2013), Quantifying causal influences.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Container, Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise

import numpy as np

from pgmext.core import Evidence, Floats, ImpossibleEvidenceError, Query
from pgmext.graph import Conditioned, Path
from pgmext.graph.walks import BayesBall
from pgmext.reasons.beliefs import ROUNDING, conditioned, likelihood
from pgmext.reasons.cases import Case

_MOST_PATHS, _CANDIDATES = 3, 30
_LEAST = 0.15  # a further path carries at least this much of what the first does


@dataclass(frozen=True)
class CarryingPath:
    """A path from the target to a finding, and how much of the finding's effect it carries.

    Attributes
    ----------
    path : Path
    cut : tuple of hashable, or None
        The parent and child of its weakest edge, of those that it shares least with the finding's
        other paths. None for a finding on the target itself.
    lost : float
        The part of the effect that is lost when that edge is cut. It is negative for a path that
        works against the others.
    """

    path: Path
    cut: tuple[Hashable, Hashable] | None
    lost: float


@dataclass(frozen=True)
class _Confined(BayesBall):
    """The open walks that keep to some edges, each given as its two ends."""

    edges: Container[frozenset[int]]

    def moves(self, position: int) -> list[int]:
        onward = super().moves(position)
        return [move for move in onward if frozenset((position >> 1, move >> 1)) in self.edges]


class Carriers:
    """Finds the paths that carry findings to a target's `state`. `case` holds the `evidence`."""

    def __init__(
        self, case: Case, query: Query, evidence: Evidence, state: int, bearing: set[int]
    ) -> None:
        network = self.network = query.network
        self.case, self.target, self.evidence, self.do = case, query.target, evidence, query.do
        self.named = likelihood(network, self.target, state)
        self.edges = [(u, v) for v in sorted(bearing) for u in network.parents[v] if u in bearing]
        self._loopless = len(set(map(frozenset, self.edges))) < len(bearing)
        self._log_odds_cache: dict[tuple[frozenset[int], float], Floats] = {}

    def paths(self, finding: int, *, alone: bool = False) -> list[CarryingPath]:
        """Those that carry what `finding` adds to the other findings, or what it does `alone`."""
        if finding == self.target:
            return [CarryingPath(Path((self.network.variables[finding],), (), True, ()), None, 1.0)]
        if not alone and finding in self._tree_routes:
            return [self._whole(self._tree_routes[finding])]
        others = {} if alone else {v: f for v, f in self.evidence.items() if v != finding}
        ball = conditioned(self.network, others, self.do).ball
        routes = list(islice(ball.simple_paths([self.target], [finding]), 2))
        if len(routes) < 2:
            return list(map(self._whole, routes))
        if not self.network.directed:  # an undirected edge has no CPD to be cut out of
            return []
        if not (losses := self._losses(finding, frozenset(others))):
            return []
        chosen = self._widest(ball, finding, losses)
        uses = Counter(edge for route in chosen for edge in _edges(route))
        cuts = [min(_edges(route), key=lambda e: (uses[e], abs(losses[e]))) for route in chosen]
        carriers = map(self._carrier, chosen, cuts, map(losses.__getitem__, cuts))
        return sorted(carriers, key=lambda carrier: -carrier.lost)

    def _widest(
        self, ball: BayesBall, finding: int, losses: dict[frozenset[int], float]
    ) -> list[list[int]]:
        """The path whose weakest edge loses most, then those whose own edges lose much."""

        def along(edges: Container[frozenset[int]]) -> BayesBall:
            return _Confined(ball.dag, ball.observed, ball.opened, edges)

        def shortest(least: float) -> list[int]:
            wide = {edge for edge, lost in losses.items() if lost >= least}
            return next(along(wide).shortest_paths([self.target], [finding]), [])

        def width(route: list[int]) -> float:
            return min((abs(losses[edge]) for edge in _edges(route) if edge not in used), default=0)

        levels = sorted(set(losses.values()), reverse=True)
        chosen = [shortest(levels[bisect_left(levels, True, key=lambda x: bool(shortest(x)))])]
        used: set[frozenset[int]] = set()
        least = _LEAST * max(width(chosen[0]), _LEAST)
        notable = along({edge for edge, lost in losses.items() if abs(lost) >= least})
        candidates = list(islice(notable.simple_paths([self.target], [finding]), _CANDIDATES))
        while candidates and len(chosen) < _MOST_PATHS:
            used.update(_edges(chosen[-1]))
            if not width(best := max(candidates, key=width)):
                break
            chosen.append(best)
        return chosen

    def _losses(self, finding: int, others: frozenset[int]) -> dict[frozenset[int], float]:
        """The part of the effect that each cut loses; empty if there is no effect."""
        with np.errstate(all="ignore"):
            try:
                before, after = (self._log_odds(known, 0) for known in (others, others | {finding}))
            except ImpossibleEvidenceError:  # infinite log odds: compare the probabilities
                odds = (self._log_odds(known, 1e-100) for known in (others, others | {finding}))
                before, after = (1 / (1 + np.exp(-log_odds)) for log_odds in odds)
                if abs(after[0] - before[0]) < 1e-90:
                    return {}
            else:
                if abs(after[0] - before[0]) <= ROUNDING:
                    return {}
            effects = after - before
            losses = np.nan_to_num(1 - effects[1:] / effects[0]).round(9)
        return dict(zip(map(frozenset, self.edges), losses.tolist(), strict=True))

    def _log_odds(self, known: frozenset[int], floor: float) -> Floats:
        """Of the state, given some findings: with no cut, and then with each."""
        if (known, floor) not in self._log_odds_cache:
            observed, sides = self.case.select(sorted(known)), []
            for side in (self.named, 1 - self.named):
                weights = {self.case.target: np.maximum(side, floor)}
                log_probability, gradient = self.case.engine.gradient({**observed, **weights})
                ratios = [np.vdot(gradient[f], cpd) for f, cpd in self._cut_cpds]
                sides.append(log_probability + np.log(np.array([1, *ratios])))
            self._log_odds_cache[known, floor] = sides[0] - sides[1]
        return self._log_odds_cache[known, floor]

    @cached_property
    def _cut_cpds(self) -> list[tuple[int, Floats]]:
        """For each edge, the factor that it enters, and what the cut leaves of that."""
        cuts, places, model = [], self.case.places, self.case.engine.model
        for parent, v in self.edges:
            f = model.home[places[v]]
            while places[parent] not in model.scopes[f]:  # up the chain of a noisy gate
                f = model.home[model.scopes[f][0]]
            cpd, axis = model.values[f], model.scopes[f].index(places[parent])
            mean = np.tensordot(cpd, self.case.priors[places[parent]], (axis, 0))
            cuts.append((f, np.broadcast_to(np.expand_dims(mean, axis), cpd.shape)))
        return cuts

    @cached_property
    def _tree_routes(self) -> dict[int, list[int]]:
        """Where there is no loop, one search finds every finding's only path."""
        if not self._loopless:
            return {}
        routes = self._graph.ball.shortest_paths([self.target], self.evidence)
        return {route[-1]: route for route in routes}

    def _whole(self, route: list[int]) -> CarryingPath:
        return self._carrier(route, frozenset(route[-2:]), 1.0)

    def _carrier(self, route: list[int], cut: frozenset[int], lost: float) -> CarryingPath:
        finding, graph = route[-1], self._graph
        path = graph.trace(route)
        if any(step.opened_by == path.nodes[-1] for step in path.colliders):
            others = {v: f for v, f in self.evidence.items() if v != finding}
            path = conditioned(self.network, others, self.do).trace(route)
        a, b = cut
        parent, child = (a, b) if a in self.network.parents[b] else (b, a)
        return CarryingPath(path, (graph.dag.variables[parent], graph.dag.variables[child]), lost)

    @cached_property
    def _graph(self) -> Conditioned:
        return conditioned(self.network, self.evidence, self.do)


def _edges(route: list[int]) -> Iterator[frozenset[int]]:
    return map(frozenset, pairwise(route))
