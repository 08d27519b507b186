"""A plan: the pairwise products that sum variables out of a product of factors, as plain data.

Sums distribute over products, so a variable can be summed out as soon as every factor that holds it
has been multiplied in: Zhang and Poole (1994), "A simple approach to Bayesian network
computations". A plan holds no numbers. An executor, such as `dense`, runs it on them.

In one step, each variable of the two factors is in both and kept (B), in both and summed out (K),
or in only one (M, N). Grouping the axes so turns any product into ``matmul``, as ``numpy.einsum``
does when it optimises: Smith and Gray (2018), "opt_einsum".
"""
# ruff: noqa: RUF005  # Adding tuples is quicker than unpacking them, and this runs for each step.

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain
from math import prod
from typing import NamedTuple, TypeAlias

from pgmext.engine import costs

Scope: TypeAlias = tuple[int, ...]
"""The variables on a factor's axes."""

Scopes: TypeAlias = Mapping[int, Scope]
"""Those of some factors, each under a key that is not negative."""

Tree: TypeAlias = Sequence[tuple[int, int, int]]
"""A contraction tree: (left, right, result) nodes, children first. Leaves are factors' keys."""

ROWS = -1
"""The rows of a batch, as one more variable. Its length is only known when a plan runs."""


class Layout(NamedTuple):
    """The geometry of one step: matrices (B, M, K) times (B, K, N), for B shared states.

    With `lanes`, B comes last in every stack of matrices, so that it is the contiguous axis.
    """

    swapped: bool
    lanes: bool
    orders: tuple[Scope, Scope]  # the transpositions of the two factors
    stacks: tuple[Scope, Scope, Scope]  # the shapes that they and their product then take
    shape: Scope  # of the result
    scope: Scope
    groups: tuple[Scope, Scope, Scope, Scope]  # the variables in B, M, K and N
    entries: int  # in the two factors and the result
    cost: float


class Plan(NamedTuple):
    """The steps that multiply some factors, and sum out every variable but those to `keep`."""

    cards: Sequence[int]
    scopes: Scopes
    keep: Scope
    tree: Tree
    units: dict[int, Scope]  # the shapes of the factors of ones that the executor adds
    steps: list[tuple[int, int, Layout]]  # left and right; the product takes the left one's key
    root: int  # the key of the result
    order: Scope  # transposes the result to the order of `keep`
    cost: float  # rough nanoseconds of arithmetic in a forward pass
    recorded_bytes: int  # to keep every operand for the way back

    @property
    def operations(self) -> int:
        """The multiplications in a forward pass."""
        return sum(self.size(sum(layout.groups, ())) for _, _, layout in self.steps)

    def size(self, scope: Scope) -> int:
        """The entries of a factor over `scope`."""
        return prod(map(self.cards.__getitem__, scope))

    def fits(self, passes: int, max_memory: float) -> bool:
        return self.recorded_bytes <= max_memory or self.memory(passes) <= max_memory

    def memory(self, passes: int) -> int:
        """The most bytes in use at once.

        A lone forward pass frees each product once it is used. During a step it also holds the
        operands' rearranged copies and the result, and as much again for scratch.
        """
        if passes > costs.FORWARD:
            return self.recorded_bytes
        peaks = (held + 2 * (operands + result) for held, operands, result in self.entries())
        return min(8 * max(peaks, default=0), self.recorded_bytes)

    def entries(self) -> Iterator[tuple[int, int, int]]:
        """For each step, those of the products held so far, of its operands and of its result."""
        sizes: dict[int, int] = {}
        held = 0
        for left, right, layout in self.steps:
            size = prod(layout.shape)
            yield held, layout.entries - size, size
            held += size - sizes.get(left, 0) - sizes.pop(right, 0)
            sizes[left] = size


def make_plan(
    cards: Sequence[int], lay_out: Callable[..., Layout], tree: Tree, scopes: Scopes, keep: Scope
) -> Plan:
    """Follow `tree`. Leaves that are not in `scopes` are passed over, so it serves every query."""
    steps: list[tuple[int, int, Layout]] = []
    holders = [0] * len(cards)
    for v in chain(keep, *scopes.values()):
        holders[v] += 1

    def multiply(left: int, a: Scope, right: int, b: Scope) -> tuple[int, Scope]:
        summed: Scope = ()
        for v in a:
            if v in b:
                holders[v] -= 1
                if holders[v] <= 1:
                    summed += (v,)
        layout = lay_out(a, b, summed)
        if layout.swapped:
            left, right = right, left
        steps.append((left, right, layout))
        return left, layout.scope

    live, units, held = {}, {}, holders.__getitem__
    for key, scope in scopes.items():
        live[key] = key, scope
        # A variable in one factor alone is summed out against a factor of ones.
        if 1 in map(held, scope):
            lone = tuple([v for v in scope if holders[v] == 1])
            units[~key] = tuple(map(cards.__getitem__, lone))
            live[key] = multiply(~key, lone, key, scope)
    for left, right, result in tree:
        first, second = live.pop(left, None), live.pop(right, None)
        if first and second:
            live[result] = multiply(*first, *second)
        elif only := first or second:
            live[result] = only
    ((root, scope),) = live.values()
    order = tuple(map(scope.index, keep))
    cost = sum([layout.cost for _, _, layout in steps])
    entries = [0] + [layout.entries for _, _, layout in steps]
    recorded_bytes = 8 * (sum(entries) + 2 * max(entries))
    return Plan(cards, scopes, keep, tree, units, steps, root, order, cost, recorded_bytes)


def lay_out(cards: Sequence[int], a: Scope, b: Scope, summed: Scope) -> Layout:
    """Arrange the product of factors over `a` and `b`, with `summed` summed out."""
    # The wider factor goes right and keeps its order. Rows stay last, where loops are long.
    swapped = len(a) > len(b) if (ROWS in a) == (ROWS in b) else ROWS in a
    if swapped:
        a, b = b, a
    shared: Scope = ()
    left = inner = right = shared
    stack = m = k = n = 1
    for v in sorted(b, key=ROWS.__eq__) if ROWS in b else b:
        if v not in a:
            right, n = right + (v,), n * cards[v]
        elif v in summed:
            inner, k = inner + (v,), k * cards[v]
        else:
            shared, stack = shared + (v,), stack * cards[v]
    for v in a:
        if v not in b:
            left, m = left + (v,), m * cards[v]
    cost, lanes = costs.arithmetic(stack, m, k, n)
    entries = stack * (m * k + k * n + m * n)
    if ROWS in b:
        stack, n = (-1, n) if ROWS in a else (stack, -1)
    if lanes:
        first, second, scope = left + inner + shared, inner + right + shared, left + right + shared
        stacks = (m, k, stack), (k, n, stack), (m, n, stack)
    else:
        first, second, scope = shared + left + inner, shared + inner + right, shared + left + right
        stacks = (stack, m, k), (stack, k, n), (stack, m, n)
    orders = tuple(map(a.index, first)), tuple(map(b.index, second))
    shape = tuple([-1 if v == ROWS else cards[v] for v in scope])
    groups = shared, left, inner, right
    return Layout(swapped, lanes, orders, stacks, shape, scope, groups, entries, cost)


def separators(tree: Tree, scopes: Scopes, keep: Scope) -> dict[int, frozenset[int]]:
    """For each node and leaf of `tree`, the variables that it hands on to the rest."""
    holders = Counter(chain(keep, *scopes.values()))
    handed = {key: frozenset([v for v in axes if holders[v] > 1]) for key, axes in scopes.items()}
    for a, b, node in tree:
        for v in handed[a] & handed[b]:
            holders[v] -= 1
        handed[node] = frozenset([v for v in handed[a] | handed[b] if holders[v] > 1])
    return handed
