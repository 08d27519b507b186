"""What a single query will multiply, and in which order.

That depends on which variables are observed and asked about, but not on any state or number, so
it is worked out once for each kind of query. Barren factors are dropped, observed variables are
sliced out, and the rest follows the contraction tree of the whole model unless that is expensive.
"""

import math
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache
from itertools import filterfalse
from typing import Any, NamedTuple

from pgmext.core import TooLargeError
from pgmext.engine import costs
from pgmext.engine.blocks import Blocks, fold
from pgmext.engine.layout import Scope
from pgmext.engine.model import FactorModel
from pgmext.engine.plan import Plan, Tree
from pgmext.engine.planner import Planner
from pgmext.engine.slicing import Slicing, slice_plan


class QueryPlan(NamedTuple):
    """A plan whose factors are some of `blocks`, with the observed and `idle` variables sliced out.

    An idle variable lacks its home and is only a parent in barren factors, so any state serves.
    """

    blocks: Blocks
    idle: Iterable[int]
    plan: Plan
    overhead: float  # rough nanoseconds to find and follow it, arithmetic aside
    passes: int

    def cost(self) -> float:
        """Rough nanoseconds to answer the query."""
        return (costs.QUERY + self.overhead) * (1 + self.passes) / 2 + self.passes * self.plan.cost


class QueryPlanner:
    """Plans the queries on a model, and remembers the recent plans."""

    def __init__(self, model: FactorModel, max_memory: float) -> None:
        self._model, self._max_memory = model, max_memory
        self._planner = Planner(model.cards, sweep=model.sweep)
        self.plan = lru_cache(maxsize=max(4, 2**12 // (len(model.scopes) + 1)))(self._plan)

    def __reduce__(self) -> tuple[Any, ...]:
        return QueryPlanner, (self._model, self._max_memory)

    @cached_property
    def unfolded(self) -> Blocks:
        """Each factor as a block of its own."""
        return Blocks(self._model, {f: (f,) for f in range(len(self._model.scopes))})

    @cached_property
    def _tree(self) -> Tree | None:
        try:
            return self._planner.search(dict(enumerate(self._model.scopes)), (), costs.FORWARD)
        except TooLargeError:  # evidence or a narrow question may still make a query easy
            return None

    @cached_property
    def _folded(self) -> tuple[Blocks, Tree]:
        return fold(self._model, self._tree or ())

    def _plan(
        self,
        observed: frozenset[int],
        needed: frozenset[int] | None,
        keep: Scope,
        passes: int,
        folded: bool,
    ) -> QueryPlan:
        """A plan over the factors that bear on `needed` and `observed`; None needs them all.

        It may be past the memory limit, which is for the caller to check.
        """
        relevant = self._model.relevant(None if needed is None else observed | needed)
        if self._worth_following(len(relevant)) and self._tree is not None:
            blocks, tree = self._folded if folded else (self.unfolded, self._tree)
            keys = dict.fromkeys(map(blocks.key_of.__getitem__, relevant))
            idle: set[int] = set()
            if needed is not None and folded:
                # With a whole block come factors that the query does not need, and their parents.
                spanned = set().union(*map(blocks.scopes.__getitem__, keys))
                idle = {v for v in spanned if blocks.home[v] not in keys}
            plan = self._planner.follow(tree, sliced(blocks, keys, observed | idle), keep)
            cheap = passes * plan.cost < 1.5 * costs.SEARCH * len(relevant)
            if cheap and plan.fits(passes, self._max_memory):
                return QueryPlan(blocks, idle, plan, costs.STEP * len(plan.steps), passes)
        plan = self.search(sliced(self.unfolded, relevant, observed), keep, passes)
        return QueryPlan(
            self.unfolded, (), plan, (costs.STEP + costs.SEARCH) * len(relevant), passes
        )

    def _worth_following(self, factors: int) -> bool:
        """Whether the model's tree is likely to serve a query on so many of its factors."""
        count = len(self._model.scopes)
        if count > 2 * costs.SCREENED and count > 8 * factors:
            return False
        return factors == count or self._whole_cost < 4 * costs.SEARCH * count

    @cached_property
    def _whole_cost(self) -> float:
        """Zero where finding out takes too long, or longer than trying the tree would."""
        count, entries = len(self._model.scopes), sum(x.size for x in self._model.values)
        if count > costs.SCREENED or entries < costs.FEW_ENTRIES:
            return 0
        return self.cost(range(count), frozenset())

    def cost(self, factors: Iterable[int], observed: frozenset[int]) -> float:
        """The arithmetic in one pass over `factors`, along the model's own tree."""
        if self._tree is None:
            return math.inf
        return self._planner.follow(self._tree, sliced(self.unfolded, factors, observed), ()).cost

    def search(self, scopes: dict[int, Scope], keep: Scope, passes: int) -> Plan:
        """A plan of their own for these factors."""
        return self._planner.follow(
            self._planner.search(scopes, keep, passes, once=True), scopes, keep
        )

    def slicing(self, plan: Plan, passes: int) -> Slicing:
        """How to run `plan` within the memory limit."""
        return slice_plan(self._planner, plan, passes, self._max_memory)


def sliced(blocks: Blocks, keys: Iterable[int], fixed: frozenset[int]) -> dict[int, Scope]:
    """The scopes of some blocks without the `fixed` variables."""
    return {key: tuple(filterfalse(fixed.__contains__, blocks.scopes[key])) for key in keys}


def summed_groups(
    scopes: dict[int, Scope], kept: Iterable[int]
) -> list[tuple[dict[int, Scope], Scope]]:
    """Groups of factors joined by variables that are not `kept`, each with its kept variables."""
    holders, free, groups = defaultdict(list), dict(scopes), []
    for f, scope in scopes.items():
        for v in scope:
            holders[v].append(f)
    hidden = set(holders).difference(kept)
    while hidden:
        group, members = {}, [hidden.pop()]
        for v in members:
            for f in filter(free.__contains__, holders[v]):
                group[f] = free.pop(f)
                members += hidden.intersection(group[f])
                hidden.difference_update(group[f])
        groups.append((group, tuple(sorted(set().union(*group.values()).difference(members)))))
    return groups
