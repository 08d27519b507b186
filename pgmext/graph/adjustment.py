"""The sets Z for which P(y | do(x)) = Σ P(y | x, z) P(z), whatever the CPDs hold.

A *causal path* runs along the arrows from an exposure to an outcome, through no other exposure. Z
is an adjustment set exactly if it holds nothing at or below the later variables of a causal path,
and d-separates exposures from outcomes once the first edge of each causal path is cut. That graph
is the *proper back-door graph*. Pearl's back-door criterion is the special case in which Z holds
no descendant of an exposure.

References
----------
I. Shpitser, T. VanderWeele and J. Robins (2010), On the validity of covariate adjustment for
estimating causal effects.
B. van der Zander, M. Liśkiewicz and J. Textor (2019), Separators and adjustment sets in causal
graphs: complete criteria and an algorithmic framework.
"""

from collections import deque
from collections.abc import Collection, Iterator

from pgmext.core import Dag
from pgmext.graph.paths import Conditioned


class AdjustmentCriterion:
    """The effect of the exposures `x` on the outcomes `y`, in codes.

    Attributes
    ----------
    causal : set of int
        The variables on the causal paths, exposures aside.
    forbidden : set of int
        Those and their descendants.
    candidates : set of int
        The others that are not `latent`, and are ancestors of `x` or `y`. If any adjustment set
        exists, this is one, and it holds every minimal one.

    Examples
    --------
    >>> dag = Dag("ZXY", [(), (0,), (0, 1)])
    >>> list(AdjustmentCriterion(dag, [1], [2], ()).minimal_sets())
    [frozenset({0})]
    """

    def __init__(self, dag: Dag, x: list[int], y: list[int], latent: Collection[int]) -> None:
        self.dag, self.x, self.y, self.latent = dag, x, y, latent
        self._cut = cut = dag.without_parents(x)
        self.causal = (cut.descendants(x) & cut.ancestors(y)).difference(x)
        self.forbidden = dag.descendants(self.causal)
        self.candidates = dag.ancestors([*x, *y]).difference(x, y, self.forbidden, latent)
        parents, exposures = list(dag.parents), set(x)
        for v in self.causal:
            parents[v] = tuple(u for u in parents[v] if u not in exposures)
        self._back_door = Dag(dag.variables, parents)

    def biasing_route(self, given: Collection[int]) -> list[int] | None:
        """A shortest open path of the proper back-door graph, which is no causal path."""
        return Conditioned(self._back_door, given).open_route(self.x, self.y)

    def causal_route(self, v: int) -> tuple[list[int], list[int]]:
        """A causal path at or above the forbidden `v`, and the way down from it to `v`."""
        descent = _shortest_descent(self.dag, self.causal, [v])
        before = _shortest_descent(self._cut, self.x, descent[:1])
        return before[:-1] + _shortest_descent(self._cut, descent[:1], self.y), descent

    def minimal_sets(self) -> Iterator[frozenset[int]]:
        """Each adjustment set from which no variable can be spared.

        networkx finds the separator nearest to the exposures. Barring one of its members gives the
        next one towards the outcomes, and every minimal separator is reached in that way.
        """
        import networkx as nx

        graph = nx.DiGraph()
        graph.add_nodes_from(self.dag.ancestors([*self.x, *self.y]))
        graph.add_edges_from([edge for edge in self._back_door.edges if edge[1] in graph])
        last_chances = {u for v in self.y for u in self._back_door.parents[v]}
        queue, seen = deque([frozenset[int]()]), set[frozenset[int]]()
        while queue:
            barred = queue.popleft()
            allowed = self.candidates - barred
            nearest = nx.find_minimal_d_separator(graph, {*self.x}, {*self.y}, restricted=allowed)
            if nearest is not None and (separator := frozenset(nearest)) not in seen:
                seen.add(separator)
                yield separator
                queue.extend(barred | {v} for v in sorted(separator - last_chances))


def _shortest_descent(dag: Dag, starts: Collection[int], ends: Collection[int]) -> list[int]:
    """A shortest directed route from one of `starts` to one of `ends`, which is in reach."""
    graph = Conditioned(dag, ends)
    return graph.descent(next(v for v in graph.openers if v in starts))
