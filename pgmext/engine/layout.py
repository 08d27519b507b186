"""How the product of two factors becomes one multiplication of stacked matrices.

Each variable of the two factors is in both and kept (B), in both and summed out (K), or in only one
(M, N). Grouping the axes so turns any product into ``matmul``, as ``numpy.einsum`` does when it
optimises: Smith and Gray (2018), "opt_einsum".
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from pgmext.engine import costs

Scope: TypeAlias = tuple[int, ...]
"""The variables on a factor's axes."""

ROWS = -1
"""The rows of a batch, as one more variable. Its length is only known when a plan runs."""


class Layout(NamedTuple):
    """The geometry of one step: matrices (B, M, K) times (B, K, N), for B shared states.

    Each factor is transposed by its `order` and reshaped to its `stack`. With `lanes`, B comes last
    in every stack, so that it is the contiguous axis.
    """

    swapped: bool
    lanes: bool
    left_order: Scope
    left_stack: Scope
    right_order: Scope
    right_stack: Scope
    result_stack: Scope
    result_shape: Scope
    scope: Scope  # of the result
    groups: tuple[Scope, Scope, Scope, Scope]  # the variables in B, M, K and N
    entries: int  # in the two factors and the result
    cost: float


def lay_out(cards: Sequence[int], a: Scope, b: Scope, summed: Scope) -> Layout:
    """Arrange the product of factors over `a` and `b`, with `summed` summed out."""
    # The wider factor goes right and keeps its order. Rows stay last, where loops are long.
    rows = ROWS in a or ROWS in b
    swapped = len(a) > len(b) if (ROWS in a) == (ROWS in b) else ROWS in a
    if swapped:
        a, b = b, a
    shared: Scope = ()
    left = inner = right = shared
    stack = m = k = n = 1
    for v in sorted(b, key=ROWS.__eq__) if rows else b:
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
    if rows:
        stack, n = (-1, n) if ROWS in a else (stack, -1)
    if lanes:
        first, second, scope = left + inner + shared, inner + right + shared, left + right + shared
        stacks = (m, k, stack), (k, n, stack), (m, n, stack)
    else:
        first, second, scope = shared + left + inner, shared + inner + right, shared + left + right
        stacks = (stack, m, k), (stack, k, n), (stack, m, n)
    return Layout(
        swapped,
        lanes,
        tuple(map(a.index, first)),
        stacks[0],
        tuple(map(b.index, second)),
        stacks[1],
        stacks[2],
        tuple([-1 if v == ROWS else cards[v] for v in scope]),
        scope,
        (shared, left, inner, right),
        entries,
        cost,
    )


@lru_cache(maxsize=2**14)
def inverse(order: Scope) -> Scope:
    """The transposition that undoes `order`."""
    return tuple(map(order.index, range(len(order))))
