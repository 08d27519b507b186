"""What a query will multiply, and in which order.

That depends on which variables are observed and asked about, but not on any state or number, so
it is worked out once for each kind of query. Barren factors are dropped, observed variables are
sliced out, and the rest follows the contraction tree of the whole model unless that is expensive.
"""

import math
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from pgmext.engine import costs
from pgmext.engine.blocks import Blocks, fold
from pgmext.engine.jobs import Job
from pgmext.engine.model import FactorModel
from pgmext.engine.plan import ROWS, Plan, Scope, Scopes, Tree
from pgmext.engine.planner import Planner


class QueryPlan(NamedTuple):
    """A plan whose factors are some of `blocks`, with the observed and `idle` variables sliced out.

    An idle variable lacks its home and is only a parent in barren factors, so any state serves.
    """

    blocks: Blocks
    idle: Iterable[int]
    plan: Plan
    cost: float  # rough nanoseconds to find it and to answer the query


class ColumnRoles(NamedTuple):
    """All that a batch's plan depends on: the relevant factors, and how each column enters."""

    factors: Scope
    complete: frozenset[int]
    indicated: Scope


class QueryPlanner(Planner):
    """Plans the queries and batches on a model, and remembers the recent plans."""

    def __init__(self, model: FactorModel, max_memory: float) -> None:
        self._model, self._max_memory = model, max_memory
        super().__init__((*model.cards, costs.WIDTH), model.sweep)  # the last is for ROWS
        self._remembered = lru_cache(maxsize=max(4, 2**12 // (len(model.scopes) + 1)))(self._plan)
        self.query = lru_cache(maxsize=1)(self._query)  # a job asks first for the cost, then to run
        self.batch = lru_cache(maxsize=16)(self._batch)

    def __reduce__(self) -> tuple[Any, ...]:
        return QueryPlanner, (self._model, self._max_memory)

    def _query(self, job: Job) -> QueryPlan:
        """Its plan may be past the memory limit, which is for the caller to check."""
        observed = frozenset(job.states)
        needed = None if job.asked is None else observed.union(job.asked, job.likelihoods)
        return self._remembered(observed, needed, job.keep, job.passes, job.folded)

    def width(self, job: Job) -> int:
        """One less than the most variables in a step, had no factors been multiplied in advance."""
        blocks, _, plan, _ = self.query(job)
        if blocks is not self.unfolded and self.tree is not None:
            needed = None if job.asked is None else [*job.asked, *job.states, *job.likelihoods]
            scopes = self.unfolded.sliced(self._model.relevant(needed), frozenset(job.states))
            plan = self.follow(self.tree, scopes, job.keep)
        spans = [job.keep, *(sum(layout.groups, ()) for _, _, layout in plan.steps)]
        return max(1, *map(len, spans)) - 1

    def cost(self, factors: Iterable[int], observed: frozenset[int]) -> float:
        """The arithmetic in one pass over `factors`, along the model's own tree."""
        if self.tree is None:
            return math.inf
        return self.follow(self.tree, self.unfolded.sliced(factors, observed), ()).cost

    @cached_property
    def unfolded(self) -> Blocks:
        """Each factor as a block of its own."""
        return Blocks(self._model, {f: (f,) for f in range(len(self._model.scopes))})

    @cached_property
    def tree(self) -> Tree | None:
        """Of the whole model. None if it is hopeless, though a query may still be easy."""
        return self.search(dict(enumerate(self._model.scopes)), (), costs.FORWARD)

    @cached_property
    def _folded(self) -> tuple[Blocks, Tree]:
        return fold(self._model, self.tree or ())

    def _plan(
        self,
        observed: frozenset[int],
        needed: frozenset[int] | None,
        keep: Scope,
        passes: int,
        folded: bool,
    ) -> QueryPlan:
        """A plan over the factors that bear on the `needed` variables; None needs them all."""

        def cost(plan: Plan, overhead: float) -> float:
            return (costs.QUERY + overhead) * (1 + passes) / 2 + passes * plan.cost

        relevant = self._model.relevant(needed)
        if self._worth_following(len(relevant)) and self.tree is not None:
            blocks, tree = self._folded if folded else (self.unfolded, self.tree)
            keys = dict.fromkeys(map(blocks.key_of.__getitem__, relevant))
            idle: set[int] = set()
            if needed is not None and folded:
                # With a whole block come factors that the query does not need, and their parents.
                spanned = set().union(*map(blocks.scopes.__getitem__, keys))
                idle = {v for v in spanned if blocks.home[v] not in keys}
            plan = self.follow(tree, blocks.sliced(keys, observed | idle), keep)
            cheap = passes * plan.cost < 1.5 * costs.SEARCH * len(relevant)
            if cheap and plan.fits(passes, self._max_memory):
                return QueryPlan(blocks, idle, plan, cost(plan, costs.STEP * len(plan.steps)))
        plan = self.plan_once(self.unfolded.sliced(relevant, observed), keep, passes)
        overhead = (costs.STEP + costs.SEARCH) * len(relevant)
        return QueryPlan(self.unfolded, (), plan, cost(plan, overhead))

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

    def _batch(self, roles: ColumnRoles, passes: float, ceiling: float) -> Plan | None:
        """Over the indicators, the factors, and a last one of ones so that the result has rows."""
        model = self._model
        scopes: dict[int, Scope] = {len(model.scopes) + v: (v, ROWS) for v in roles.indicated}
        for f in roles.factors:
            free = tuple(v for v in model.scopes[f] if v not in roles.complete)
            scopes[f] = free if free == model.scopes[f] else (*free, ROWS)
        scopes[len(model.scopes) + len(model.cards)] = (ROWS,)
        return self.plan(scopes, (ROWS,), passes, ceiling)


def summed_groups(scopes: Scopes, kept: Iterable[int]) -> list[tuple[Scopes, Scope]]:
    """Groups of factors joined by variables that are not `kept`, each with its kept variables."""
    holders, free = defaultdict(list), dict(scopes)
    for f, scope in scopes.items():
        for v in scope:
            holders[v].append(f)
    hidden = set(holders).difference(kept)
    groups: list[tuple[Scopes, Scope]] = []
    while hidden:
        group, members = {}, [hidden.pop()]
        for v in members:
            for f in filter(free.__contains__, holders[v]):
                group[f] = free.pop(f)
                members += hidden.intersection(group[f])
                hidden.difference_update(group[f])
        groups.append((group, tuple(sorted(set().union(*group.values()).difference(members)))))
    return groups
