"""Choosing a contraction tree, with no more effort than the work can repay.

One greedy elimination order is often enough. Where its arithmetic would take longer than more
searching, the other heuristics are tried, then the model's own sweep, and then annealing.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache, partial

from pgmext.core import TooLargeError
from pgmext.engine import costs
from pgmext.engine.annealing import PricedTree
from pgmext.engine.elimination import (
    HEURISTICS,
    Heuristic,
    elimination_order,
    elimination_tree,
    quick_order,
)
from pgmext.engine.layout import Scope, lay_out
from pgmext.engine.plan import Plan, Tree, make_plan


class Planner:
    """Makes plans over variables with `cards` states, and remembers the layouts of their steps."""

    def __init__(
        self,
        cards: Sequence[int],
        price: costs.Price = costs.arithmetic,
        sweep: Sequence[float] = (),
    ) -> None:
        self.cards, self._price, self._sweep = cards, price, sweep or range(len(cards))
        self._lay_out = lru_cache(maxsize=2**12 + 32 * len(cards))(partial(lay_out, cards))

    def follow(self, tree: Tree, scopes: Mapping[int, Scope], keep: Scope) -> Plan:
        """The plan that takes its products in the order of `tree`."""
        return make_plan(tree, scopes, keep, self.cards, self._lay_out)

    def search(
        self,
        scopes: Mapping[int, Scope],
        keep: Scope,
        passes: float,
        ceiling: float = math.inf,
        *,
        once: bool = False,
    ) -> Tree:
        """A good tree for work that amounts to `passes` forward passes.

        `ceiling` is the nanoseconds in which the caller could do that work another way. A tree that
        serves only `once`, or is very large, may come from the quickest of the heuristics.
        """
        heuristics: Sequence[Heuristic] = HEURISTICS
        if once or len(scopes) > costs.SCREENED:
            try:
                order, entries = quick_order(scopes, keep, self.cards)
            except TooLargeError:
                heuristics, entries = (), math.inf
            if passes * entries < (costs.QUICK if once else costs.NARROW) * len(scopes):
                return elimination_tree(scopes, keep, self.cards, order)
        trees: list[PricedTree] = []
        for tree in self._candidates(scopes, keep, heuristics):
            trees.append(PricedTree(tree, scopes, keep, self.cards, self._price))
            best = min(trees, key=lambda priced: priced.cost)
            if passes * best.cost > costs.MOST_GAIN * ceiling:
                return best.tree
            at_stake = min(passes * best.cost, ceiling)
            if at_stake < 4 * costs.SEARCH * len(scopes):
                break
        if len(scopes) < 3 or at_stake < 2 * costs.SEARCH * len(scopes):
            return best.tree
        moves = min(at_stake / 4 / costs.ROTATION, costs.MOST_ROTATIONS, 300 * len(scopes))
        return best.anneal(int(moves))

    def _candidates(
        self, scopes: Mapping[int, Scope], keep: Scope, heuristics: Sequence[Heuristic]
    ) -> Iterator[Tree]:
        """A tree from each heuristic and one from the sweep. It raises if all are hopeless."""
        hopeless = True
        with suppress(TooLargeError):
            for heuristic in heuristics:
                order = list(elimination_order(scopes, keep, self.cards, heuristic))
                yield elimination_tree(scopes, keep, self.cards, order)
                hopeless = False
        order = sorted(set().union(*scopes.values()) - {*keep}, key=self._sweep.__getitem__)
        try:
            yield elimination_tree(scopes, keep, self.cards, order)
        except TooLargeError:
            if hopeless:
                raise
