"""Choosing a contraction tree, with no more effort than the work can repay.

One greedy elimination order is often enough. Where its arithmetic would take longer than more
searching, the other heuristics are tried, then the model's own sweep, and then simulated annealing
with a fixed seed, in which (ab)c turns into (ac)b or (bc)a: Kalachev, Panteleev and Yung (2021),
"Multi-tensor contraction for XEB verification of quantum circuits".
"""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache, partial
from math import inf, prod
from random import Random

from pgmext.core import TooLargeError, format_bytes
from pgmext.engine import costs
from pgmext.engine.costs import Price
from pgmext.engine.elimination import HEURISTICS, elimination_order, elimination_tree
from pgmext.engine.plan import Plan, Scope, Scopes, Tree, lay_out, make_plan, separators

ADVICE = "For a Bayesian network, ApproximateInference estimates posteriors instead."
_ROUNDS = 12
_HEAT = 0.25


class Planner:
    """Makes plans over variables with `cards` states, and remembers the layouts of their steps.

    ``follow(tree, scopes, keep)`` gives the plan that takes its products in the order of `tree`.
    """

    def __init__(
        self, cards: Sequence[int], sweep: Sequence[float] = (), price: Price = costs.arithmetic
    ) -> None:
        self._cards, self._sweep, self._price = cards, sweep or range(len(cards)), price
        layouts = lru_cache(maxsize=2**12 + 32 * len(cards))(partial(lay_out, cards))
        self.follow = partial(make_plan, cards, layouts)

    def plan(self, scopes: Scopes, keep: Scope, passes: float, ceiling: float = inf) -> Plan | None:
        """The plan that follows the result of `search`."""
        tree = self.search(scopes, keep, passes, ceiling)
        return None if tree is None else self.follow(tree, scopes, keep)

    def plan_once(self, scopes: Scopes, keep: Scope, passes: float) -> Plan:
        """The plan that follows the result of `search_once`."""
        return self.follow(self.search_once(scopes, keep, passes), scopes, keep)

    def search_once(self, scopes: Scopes, keep: Scope, passes: float) -> Tree:
        """A tree for one query, which is refused if it is hopeless."""
        if (tree := self.search(scopes, keep, passes, once=True)) is None:
            raise TooLargeError(
                f"This query needs more than {format_bytes(8 * costs.HOPELESS)}, or many hours in "
                f"slices: its treewidth is too high. {ADVICE}"
            )
        return tree

    def search(
        self, scopes: Scopes, keep: Scope, passes: float, ceiling: float = inf, once: bool = False
    ) -> Tree | None:
        """A good tree for work that amounts to `passes` forward passes; None if it is hopeless.

        `ceiling` is the nanoseconds in which the caller could do that work another way. A tree that
        serves only `once`, or is very large, may come from the quickest order.
        """
        best, cost = None, inf
        for order, narrow in self._orders(scopes, keep, passes, once):
            if (tree := elimination_tree(scopes, keep, self._cards, order)) is None:
                continue
            if narrow:
                return tree
            priced = PricedTree(tree, separators(tree, scopes, keep), self._cards, self._price)
            if passes * priced.cost < cost:
                best, cost = priced, passes * priced.cost
            searches = min(cost, ceiling) / (costs.SEARCH * len(scopes))  # in the time at stake
            if searches < 4 or cost > costs.MOST_GAIN * ceiling:
                break
        if best is None:
            return None
        if len(scopes) < 3 or searches < 2 or cost > costs.MOST_GAIN * ceiling:
            return best.tree
        moves = min(cost, ceiling) / 4 / costs.ROTATION
        return best.anneal(int(min(moves, costs.MOST_ROTATIONS, 300 * len(scopes))))

    def _orders(
        self, scopes: Scopes, keep: Scope, passes: float, once: bool
    ) -> Iterator[tuple[list[int], bool]]:
        """The elimination orders to try, each with whether it is too narrow to be worth beating."""
        screened = once or len(scopes) > costs.SCREENED
        for heuristic in (None, *HEURISTICS) if screened else HEURISTICS:
            order, entries = elimination_order(scopes, keep, self._cards, heuristic)
            if entries == inf:
                break
            enough = costs.QUICK if once and not heuristic else costs.NARROW
            narrow = passes * entries < enough * len(scopes)
            if heuristic or narrow:
                yield order, narrow
        yield sorted(set().union(*scopes.values()) - {*keep}, key=self._sweep.__getitem__), False


class PricedTree:
    """A contraction tree with the `cost` of its steps. `scope` has its `separators`."""

    def __init__(
        self, tree: Tree, scope: dict[int, frozenset[int]], cards: Sequence[int], price: Price
    ) -> None:
        self.tree, self._scope, self._arithmetic = tree, scope, price
        self._size = cache(lambda variables: prod(map(cards.__getitem__, variables)))
        self._costs = {node: self._price(scope[a], scope[b], scope[node]) for a, b, node in tree}
        self.cost = sum(self._costs.values())

    def _price(self, a: frozenset[int], b: frozenset[int], result: frozenset[int]) -> float:
        size, common = self._size, a & b
        both, shared = size(common), size(common & result)
        return self._arithmetic(shared, size(a) / both, both / shared, size(b) / both)[0]

    def anneal(self, moves: int) -> Tree:
        """The cheapest tree seen in about `moves` rotations, tried mostly at the costly steps."""
        scope, prices = dict(self._scope), dict(self._costs)
        children = {node: (left, right) for left, right, node in self.tree}
        best, lowest = dict(children), self.cost
        random = Random(0)
        for remaining in reversed(range(_ROUNDS)):
            heat = _HEAT * remaining / _ROUNDS
            weights = [price**0.5 for price in prices.values()]
            for node in random.choices(list(prices), weights, k=moves // _ROUNDS):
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
                allowed = (prices[inner] + prices[node]) * (1 + heat * random.expovariate(1))
                if below + above < allowed:
                    children[inner], children[node] = (a, c), (inner, b)
                    scope[inner], prices[inner], prices[node] = merged, below, above
            if (total := sum(prices.values())) < lowest:
                best, lowest = dict(children), total
        top_down = [self.tree[-1][2]]
        for node in top_down:
            top_down += [child for child in best[node] if child in best]
        return [(*best[node], node) for node in reversed(top_down)]
