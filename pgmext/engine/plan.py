"""A plan: the pairwise products that sum variables out of a product of factors, as plain data.

Sums distribute over products, so a variable can be summed out as soon as every factor that holds it
has been multiplied in: Zhang and Poole (1994), "A simple approach to Bayesian network
computations". A plan holds no numbers. An executor, such as `dense`, runs it on them.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from math import prod
from typing import NamedTuple, TypeAlias

from pgmext.engine.costs import FORWARD
from pgmext.engine.layout import Layout, Scope

Tree: TypeAlias = Sequence[tuple[int, int, int]]
"""A contraction tree: (left, right, result) nodes, children first. Leaves are factors' keys."""


class Plan(NamedTuple):
    """The steps that multiply some factors, and sum out every variable but those to keep."""

    cards: Sequence[int]
    scopes: Mapping[int, Scope]  # of the factors that go in, by a key that is not negative
    units: dict[int, Scope]  # the shapes of the factors of ones that the executor adds
    steps: list[tuple[int, int, Layout]]  # left and right; the product takes the left one's key
    root: int  # the key of the result
    order: Scope  # transposes the result to the order of the variables to keep
    cost: float  # rough nanoseconds of arithmetic in a forward pass
    recorded_bytes: int  # to keep every operand for the way back
    tree: Tree
    keep: Scope

    @property
    def operations(self) -> int:
        """The multiplications in a forward pass."""
        spans = (sum(layout.groups, ()) for _, _, layout in self.steps)
        return sum(prod(map(self.cards.__getitem__, span)) for span in spans)

    def fits(self, passes: int, max_memory: float) -> bool:
        return self.recorded_bytes <= max_memory or self.memory(passes) <= max_memory

    def memory(self, passes: int) -> int:
        """The most bytes in use at once.

        A lone forward pass frees each product once it is used. During a step it also holds the
        operands' rearranged copies and the result, and as much again for scratch.
        """
        if passes > FORWARD:
            return self.recorded_bytes
        peaks = (held + 2 * (operands + size) for held, operands, size in self.sizes())
        return min(8 * max(peaks, default=0), self.recorded_bytes)

    def sizes(self) -> Iterator[tuple[int, int, int]]:
        """For each step, the entries of the products held so far, its operands and its result."""
        sizes: dict[int, int] = {}
        held = 0
        for left, right, layout in self.steps:
            size = prod(layout.result_shape)
            yield held, layout.entries - size, size
            held += size - sizes.get(left, 0) - sizes.pop(right, 0)
            sizes[left] = size


def make_plan(
    tree: Tree,
    scopes: Mapping[int, Scope],
    keep: Scope,
    cards: Sequence[int],
    lay_out: Callable[[Scope, Scope, Scope], Layout],
) -> Plan:
    """Follow `tree`. Leaves that are not in `scopes` are passed over, so it serves every query."""
    steps: list[tuple[int, int, Layout]] = []
    units: dict[int, Scope] = {}
    holders = [0] * len(cards)
    for scope in (*scopes.values(), keep):
        for v in scope:
            holders[v] += 1

    def multiply(left: int, a: Scope, right: int, b: Scope) -> tuple[int, Scope]:
        summed: Scope = ()
        for v in a:
            if v in b:
                holders[v] -= 1
                if holders[v] == 1:
                    summed += (v,)
        layout = lay_out(a, b, summed)
        if layout.swapped:
            left, right = right, left
        steps.append((left, right, layout))
        return left, layout.scope

    live, held = {}, holders.__getitem__
    for key, scope in scopes.items():
        live[key] = key, scope
        # A variable in one factor alone is summed out against a factor of ones.
        if 1 in map(held, scope):
            lone = tuple([v for v in scope if holders[v] == 1])
            units[~key] = tuple(map(cards.__getitem__, lone))
            layout = lay_out(lone, scope, lone)  # never swapped: `lone` is the narrower
            steps.append((~key, key, layout))
            live[key] = ~key, layout.scope
    for left, right, result in tree:
        first, second = live.pop(left, None), live.pop(right, None)
        if first and second:
            live[result] = multiply(*first, *second)
        elif only := first or second:
            live[result] = only
    ((root, scope),) = live.values()
    cost, entries, largest = 0.0, 0, 0
    for _, _, layout in steps:
        cost += layout.cost
        entries += layout.entries
        if layout.entries > largest:
            largest = layout.entries
    order = tuple(map(scope.index, keep))
    return Plan(
        cards, scopes, units, steps, root, order, cost, 8 * (entries + 2 * largest), tree, keep
    )
