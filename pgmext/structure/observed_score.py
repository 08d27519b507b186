"""The score of a graph on the observed cells alone.

EM fits the CPDs. The score is then that of the expected counts, plus the entropy of the missing
values (Cheeseman and Stutz, 1996). For BIC that comes to the log likelihood of the observed cells
less the usual penalty.

Families that no incomplete variable links are independent problems. Each linked group is fitted
once and kept, so a changed edge costs only the group that it touches.
"""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from scipy.special import xlogy

from pgmext.core import Dag, Floats, Network, TooLargeError
from pgmext.engine import Batch, Engine
from pgmext.parameters import Prior
from pgmext.structure.bitsets import mask_of, members
from pgmext.structure.inputs import SearchData
from pgmext.structure.scores import Score

_EM_OPTIONS = {"prior": Prior(equivalent_sample_size=1), "max_iter": 100, "tol": 1e-4, "n_init": 1}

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
        if group in self._fits:
            return self._fits[group]
        # A parent outside the group is complete. It enters as a root, whose terms cancel.
        parents = {v: members(mask) for v, mask in group}
        variables = sorted(set(parents).union(*parents.values()))
        data = self.data.select(variables)
        dag = Dag(data.variables, (map(variables.index, parents.get(v, ())) for v in variables))
        try:
            network = data.fit_cpds(dag, self.max_memory, **_EM_OPTIONS).network
            batch = Batch(Engine(network, self.max_memory))
            logs, expected = batch.expected_counts(data.codes, data.weights)
        except TooLargeError as error:
            raise TooLargeError(
                f"The graph became too dense for EM: lower max_parents. {error}"
            ) from None
        total, cpds = logs @ data.weights, {}
        for v, counts, cpd in zip(variables, expected, network.cpds, strict=True):
            total -= xlogy(counts, cpd).sum()
            if v in parents:
                r, cpds[v] = counts.shape[-1], cpd
                total += self.score.family(counts, counts.sum(axis=-1), counts.size / r, r)
        self._fits[group] = float(total), cpds
        return self._fits[group]
