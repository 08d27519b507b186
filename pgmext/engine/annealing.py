"""Improving a contraction tree by local rotations: (ab)c becomes (ac)b or (bc)a.

This is simulated annealing as in Kalachev, Panteleev and Yung (2021), "Multi-tensor contraction for
XEB verification of quantum circuits", with a fixed seed.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import chain
from math import prod
from random import Random
from typing import TypeAlias

from pgmext.engine.costs import Price
from pgmext.engine.layout import Scope
from pgmext.engine.plan import Tree

Variables: TypeAlias = frozenset[int]

_ROUNDS = 12
_HEAT = 0.25


class PricedTree:
    """A contraction tree with the arithmetic `cost` of its steps, in rough nanoseconds."""

    def __init__(
        self,
        tree: Tree,
        scopes: Mapping[int, Scope],
        keep: Scope,
        cards: Sequence[int],
        price: Price,
    ) -> None:
        self.tree, self._arithmetic = tree, price
        self._size = cache(lambda variables: prod(map(cards.__getitem__, variables)))
        holders = Counter(chain(keep, *scopes.values()))
        scope = {
            key: frozenset([v for v in axes if holders[v] > 1]) for key, axes in scopes.items()
        }
        for a, b, node in tree:
            for v in scope[a] & scope[b]:
                holders[v] -= 1
            scope[node] = frozenset([v for v in scope[a] | scope[b] if holders[v] > 1])
        self._scope = scope
        self._costs = {node: self._price(scope[a], scope[b], scope[node]) for a, b, node in tree}
        self.cost = sum(self._costs.values())

    def _price(self, a: Variables, b: Variables, result: Variables) -> float:
        size, common = self._size, a & b
        both, shared = size(common), size(common & result)
        return self._arithmetic(shared, size(a) / both, both / shared, size(b) / both)[0]

    def anneal(self, moves: int) -> Tree:
        """The cheapest tree seen in about `moves` rotations, tried mostly at the costly steps."""
        scope, costs = dict(self._scope), dict(self._costs)
        children = {node: (left, right) for left, right, node in self.tree}
        best, lowest = dict(children), self.cost
        random = Random(0)
        for remaining in reversed(range(_ROUNDS)):
            heat = _HEAT * remaining / _ROUNDS
            weights = [cost**0.5 for cost in costs.values()]
            for node in random.choices(list(costs), weights, k=moves // _ROUNDS):
                turn = random.getrandbits(2)
                inner, c = children[node][:: 1 if turn & 1 else -1]
                if inner not in children:
                    inner, c = c, inner
                    if inner not in children:
                        continue
                a, b = children[inner][:: 1 if turn & 2 else -1]
                merged = (scope[a] | scope[c]) & (scope[b] | scope[node])
                below = self._price(scope[a], scope[c], merged)
                above = self._price(merged, scope[b], scope[node])
                allowed = (costs[inner] + costs[node]) * (1 + heat * random.expovariate(1))
                if below + above < allowed:
                    children[inner], children[node] = (a, c), (inner, b)
                    scope[inner], costs[inner], costs[node] = merged, below, above
            if (total := sum(costs.values())) < lowest:
                best, lowest = dict(children), total
        top_down = [self.tree[-1][2]]
        for node in top_down:
            top_down += [child for child in best[node] if child in best]
        return [(*best[node], node) for node in reversed(top_down)]
