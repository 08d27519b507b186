"""The paths that carry a finding's effect, found by cutting edges.

To *cut* the edge from X to Y is to average X out of Y's CPD, by X's prior (Janzing and others).
What the finding no longer does to the target is the part of its effect *lost* with that edge.
A path carries what is lost with its weakest edge, so the best path is the widest one.

The probability of any evidence is linear in each CPD. So its gradient gives the outcome of every
single cut at once, exactly, and a finding costs two gradients however many edges there are.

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
from typing import TypeAlias

import numpy as np

from pgmext.core import Floats, ImpossibleEvidenceError, likelihood
from pgmext.engine import row_gradients
from pgmext.graph import BayesBall, Conditioned, Path
from pgmext.reasons.explanation.case import Case
from pgmext.reasons.log_odds import ROUNDING

Route: TypeAlias = list[int]  # a path's variables, from the target on
Link: TypeAlias = frozenset[int]  # an edge's two ends

_MOST_PATHS, _CANDIDATES = 3, 30
_MOST_TOGETHER = 50  # findings; of more, most are never asked for their paths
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


class PathFinder:
    """Finds the paths that carry the findings of a case."""

    def __init__(self, case: Case) -> None:
        self.case, self.graph = case, case.graph(case.evidence)
        relevant, parents = case.relevant, case.network.parents
        self.edges = [(u, v) for v in sorted(relevant) for u in parents[v] if u in relevant]
        self._log_odds_by_subset: dict[tuple[frozenset[int], float], Floats] = {}

    def paths(self, finding: int, *, alone: bool = False) -> list[CarryingPath]:
        """Those that carry what `finding` adds to the other findings, or what it does `alone`."""
        case = self.case
        if finding == case.target:
            return [CarryingPath(self.graph.trace([finding]), None, 1.0)]
        if not alone and (route := self._only_routes.get(finding)):
            return [_carrier(self.graph, route, frozenset(route[-2:]), 1.0)]
        graph = case.graph(case.others(finding))  # a path is told as the others leave it
        known = frozenset[int]() if alone else case.others(finding)
        ball = (case.graph(known) if alone else graph).ball
        routes = list(islice(ball.simple_paths([case.target], [finding]), 2))
        if len(routes) < 2:
            return [_carrier(graph, route, frozenset(route[-2:]), 1.0) for route in routes]
        # An undirected edge has no CPD to be cut out of.
        if not (case.network.directed and (losses := self._losses(finding, known))):
            return []
        routes = _widest(ball, case.target, finding, losses)
        uses = Counter(link for route in routes for link in _links(route))
        carriers = []
        for route in routes:
            cut = min(_links(route), key=lambda link: (uses[link], abs(losses[link])))
            carriers.append(_carrier(graph, route, cut, losses[cut]))
        return sorted(carriers, key=lambda carrier: -carrier.lost)

    @cached_property
    def _only_routes(self) -> dict[int, Route]:
        """Where there is no loop, one search finds every finding's only path."""
        if len(set(map(frozenset, self.edges))) >= len(self.case.relevant):
            return {}
        routes = self.graph.ball.shortest_paths([self.case.target], self.case.evidence)
        return {route[-1]: route for route in routes}

    def _losses(self, finding: int, known: frozenset[int]) -> dict[Link, float]:
        """The part of the effect that each cut loses; empty if there is no effect."""
        subsets = known, known | {finding}
        with np.errstate(all="ignore"):
            try:
                before, after = (self._log_odds(subset, 0) for subset in subsets)
                noise = ROUNDING
            except ImpossibleEvidenceError:  # infinite log odds: compare the probabilities
                before, after = (1 / (1 + np.exp(-self._log_odds(s, 1e-100))) for s in subsets)
                noise = 1e-90
            effects = after - before
            losses = np.nan_to_num(1 - effects[1:] / effects[0]).round(9).tolist()
        links = map(frozenset, self.edges)
        return dict(zip(links, losses, strict=True)) if abs(effects[0]) > noise else {}

    def _log_odds(self, known: frozenset[int], floor: float) -> Floats:
        """Of the followed state, given some findings: with no cut, and then with each."""
        if known in self._leave_one_out:
            return self._leave_one_out[known]
        if (known, floor) not in self._log_odds_by_subset:
            case, subsets, sides = self.case, self.case.subsets, []
            observed = subsets.observe(sorted(known))
            followed = likelihood(case.network, case.target, case.state)
            for side in (followed, 1 - followed):
                weights = {subsets.outcome: np.maximum(side, floor)}
                log_probability, gradient = subsets.engine.gradient({**observed, **weights})
                ratios = [np.vdot(gradient[f], cpd) for f, cpd in self._cut_cpds]
                sides.append(log_probability + np.log(np.array([1, *ratios])))
            self._log_odds_by_subset[known, floor] = sides[0] - sides[1]
        return self._log_odds_by_subset[known, floor]

    @cached_property
    def _leave_one_out(self) -> dict[frozenset[int], Floats]:
        """`_log_odds` given all the findings, all but each, and none, if one pass is quick."""
        case, subsets = self.case, self.case.subsets
        if len(case.evidence) > _MOST_TOGETHER:
            return {}
        known = [frozenset(case.evidence), *map(case.others, case.evidence), frozenset[int]()]
        followed = likelihood(case.network, case.target, case.state)
        # Each subset has two rows: one for the followed state, and one for the rest.
        rows = {subsets.outcome: np.array([followed, 1 - followed] * len(known)).T}
        for n, (v, state) in enumerate(subsets.observed.values(), 1):
            rows[v] = np.zeros((subsets.engine.model.cards[v], 2 * len(known)))
            rows[v][state] = 1
            rows[v][:, 2 * n : 2 * n + 2] = rows[v][:, -2:] = 1  # where it is left out
        if (together := row_gradients(subsets.engine, rows)) is None:
            return {}
        logs, gradient = together
        model, chances, priors = subsets.engine.model, np.exp(logs[-2:]), {}
        for u in {subsets.places[u] for u, _ in self.edges}:
            family = gradient[model.home[u]][..., -2:] @ chances * model.values[model.home[u]]
            priors[u] = family.reshape(-1, model.cards[u]).sum(axis=0)
        ratios = [cpd.ravel() @ gradient[f].reshape(cpd.size, -1) for f, cpd in self._cut(priors)]
        sides = logs + np.log([np.ones(len(logs)), *ratios])
        return dict(zip(known, (sides[:, ::2] - sides[:, 1::2]).T, strict=True))

    @cached_property
    def _cut_cpds(self) -> list[tuple[int, Floats]]:
        return self._cut(dict(enumerate(self.case.subsets.priors)))

    def _cut(self, priors: dict[int, Floats]) -> list[tuple[int, Floats]]:
        """For each edge, the factor that it enters, and what the cut leaves of that."""
        subsets, cuts = self.case.subsets, []
        model = subsets.engine.model
        for edge in self.edges:
            parent, child = map(subsets.places.__getitem__, edge)
            f = model.home[child]
            while parent not in model.scopes[f]:  # up the chain of a noisy gate
                f = model.home[model.scopes[f][0]]
            cpd, axis = model.values[f], model.scopes[f].index(parent)
            cut = np.empty_like(cpd)
            cut.swapaxes(axis, -1)[:] = cpd.swapaxes(axis, -1) @ priors[parent][:, None]
            cuts.append((f, cut))
        return cuts


@dataclass(frozen=True)
class _ConfinedBall(BayesBall):
    """The open walks that keep to some edges."""

    links: Container[Link]

    def moves(self, position: int) -> list[int]:
        onward = super().moves(position)
        return [move for move in onward if frozenset((position >> 1, move >> 1)) in self.links]


def _widest(ball: BayesBall, target: int, finding: int, losses: dict[Link, float]) -> list[Route]:
    """The path whose weakest edge loses most, then those whose own edges lose much."""
    used: set[Link] = set()

    def along(links: Container[Link]) -> BayesBall:
        return _ConfinedBall(ball.dag, ball.observed, ball.opened, links)

    def shortest(least: float) -> Route:
        wide = {link for link, lost in losses.items() if lost >= least}
        return next(along(wide).shortest_paths([target], [finding]), [])

    def width(route: Route) -> float:
        return min((abs(losses[link]) for link in _links(route) if link not in used), default=0)

    # No path is wider than the widest edge at either end.
    widest = min(max(x for link, x in losses.items() if end in link) for end in (target, finding))
    if not (first := shortest(widest)):
        levels = sorted({lost for lost in losses.values() if lost < widest}, reverse=True)
        first = shortest(levels[bisect_left(levels, True, key=lambda x: bool(shortest(x)))])
    chosen = [first]
    least = _LEAST * max(width(chosen[0]), _LEAST)
    notable = {link for link, lost in losses.items() if abs(lost) >= least}
    if notable.issubset(_links(chosen[0])):
        return chosen
    candidates = list(islice(along(notable).simple_paths([target], [finding]), _CANDIDATES))
    while candidates and len(chosen) < _MOST_PATHS:
        used.update(_links(chosen[-1]))
        if not width(best := max(candidates, key=width)):
            break
        chosen.append(best)
    return chosen


def _carrier(graph: Conditioned, route: Route, cut: Link, lost: float) -> CarryingPath:
    a, b = cut
    parent, child = graph.dag.labels((a, b) if a in graph.dag.parents[b] else (b, a))
    return CarryingPath(graph.trace(route), (parent, child), lost)


def _links(route: Route) -> Iterator[Link]:
    return map(frozenset, pairwise(route))
