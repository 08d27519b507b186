"""The score of a graph on the observed cells alone.

EM fits the CPDs. The score is then that of the expected counts, plus the entropy of the missing
values (Cheeseman and Stutz, 1996). For BIC that comes to the log likelihood of the observed cells
less the usual penalty.

Families that no incomplete variable links are independent problems. Each linked group is fitted
once and kept, so a changed edge costs only the group that it touches.
"""

from collections.abc import Sequence
from itertools import islice
from typing import TypeAlias

import numpy as np
from scipy.special import xlogy

from pgmext.core import Entries, Floats, Network, TooLargeError
from pgmext.engine import Batch, Engine
from pgmext.parameters.counts import count_family
from pgmext.parameters.squarem import Iterate, squarem
from pgmext.structure.bitsets import mask_of, members
from pgmext.structure.inputs import SearchData
from pgmext.structure.scores import Score

_MAX_ITER, _TOLERANCE = 100, 1e-4

Group: TypeAlias = tuple[tuple[int, int], ...]  # variables, each with its parents


class ObservedScore:
    """Scores whole graphs on data with missing values."""

    def __init__(self, data: SearchData, score: Score, max_memory: float) -> None:
        self.data, self.score, self.max_memory = data, score, max_memory
        self._incomplete = mask_of(np.flatnonzero(data.missing).tolist())
        self._fits: dict[Group, tuple[float, dict[int, Floats]]] = {}

    def total(self, graph: Sequence[int]) -> float:
        """The score of a graph."""
        return sum(self._fit(group)[0] for group in self._groups(graph))

    def network(self, graph: Sequence[int]) -> Network:
        """The graph with the CPDs that EM gives it."""
        cpds = {v: cpd for group in self._groups(graph) for v, cpd in self._fit(group)[1].items()}
        ordered = [cpds[v] for v in range(len(graph))]
        return Network(self.data.variables, self.data.states, map(members, graph), ordered)

    def edge_gains(self, graph: Sequence[int]) -> dict[tuple[int, int], float]:
        """What the score would lose without each edge."""
        gains: dict[tuple[int, int], float] = {}
        for group in self._groups(graph):
            em = _GroupEm(self, group)
            total = em.run()[0]
            for v, parents in group:
                gains |= {(u, v): total - em.run((u, v))[0] for u in members(parents)}
        return gains

    def _groups(self, graph: Sequence[int]) -> list[Group]:
        complete: list[Group] = []
        linked: dict[int, Group] = {}  # by their incomplete variables
        for v, parents in enumerate(graph):
            group: Group = ((v, parents),)
            if links := (parents | 1 << v) & self._incomplete:
                for shared in [other for other in linked if other & links]:
                    links, group = links | shared, group + linked.pop(shared)
                linked[links] = group
            else:
                complete.append(group)
        return complete + [tuple(sorted(group)) for group in linked.values()]

    def _fit(self, group: Group) -> tuple[float, dict[int, Floats]]:
        if group not in self._fits:
            try:
                self._fits[group] = _GroupEm(self, group).run()
            except TooLargeError as error:
                raise TooLargeError(
                    f"The graph became too dense for EM: lower max_parents. {error}"
                ) from None
        return self._fits[group]


class _GroupEm:
    """EM on one group, with pseudo-counts that sum to one for each CPD."""

    def __init__(self, observed: ObservedScore, group: Group) -> None:
        # A parent outside the group is complete. It enters as a root, whose terms cancel.
        self.score, self.parents = observed.score, {v: members(mask) for v, mask in group}
        self.variables = sorted(set(self.parents).union(*self.parents.values()))
        self.data = data = observed.data.select(self.variables)
        parents = [[*map(self.variables.index, self.parents.get(v, ()))] for v in self.variables]
        counts = [
            count_family(data.codes, data.cards, [*given, v], data.weights)
            for v, given in enumerate(parents)
        ]
        self.entries = entries = Entries(family.shape for family in counts)
        self.pseudo_counts = 1 / np.repeat(entries.sizes, entries.sizes)
        self.start = entries.normalise(entries.join(counts) + 0.5)
        network = Network(data.variables, data.states, parents, entries.split(self.start))
        self.batch = Batch(Engine(network, observed.max_memory))

    def run(self, without: tuple[int, int] | None = None) -> tuple[float, dict[int, Floats]]:
        """The group's score and CPDs.

        An edge is done `without` by holding its child's distributions equal along it. So the
        engine's plan is kept, and the run starts from the CPDs that were fitted with the edge.
        """
        entries, data = self.entries, self.data

        def pooled(counts: Floats) -> list[Floats]:
            families = entries.split(counts)
            if without:
                u, v = without
                place = self.variables.index(v)
                families[place] = families[place].sum(self.parents[v].index(u), keepdims=True)
            return families

        def em_map(cpds: Floats) -> Iterate:
            batch = self.batch.with_cpds(entries.split(cpds))
            logs, expected = batch.expected_counts(data.codes, data.weights)
            counts, objective = entries.join(expected), float(logs @ data.weights)
            sums = map(
                np.broadcast_to, pooled(counts + self.pseudo_counts), map(np.shape, expected)
            )
            objective += float(self.pseudo_counts @ np.log(cpds))
            return Iterate(cpds, objective, counts, entries.normalise(entries.join(sums)))

        start = em_map(self.start).following if without else self.start
        for last in islice(squarem(em_map, entries, start), _MAX_ITER):
            if last.change <= _TOLERANCE:
                break
        if not without:
            self.start = last.cpds
        total = last.objective - xlogy(last.counts + self.pseudo_counts, last.cpds).sum()
        for v, counts in zip(self.variables, pooled(last.counts), strict=True):
            if v in self.parents:
                r = counts.shape[-1]
                total += self.score.family(counts, counts.sum(axis=-1), counts.size / r, r)
        cpds = zip(self.variables, entries.split(last.cpds), strict=True)
        return float(total), {v: cpd for v, cpd in cpds if v in self.parents}
