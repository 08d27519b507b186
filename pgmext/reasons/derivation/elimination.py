"""Variable elimination in exact fractions, one visible step at a time.

To sum a variable out of a product of factors, only the factors that mention it need be multiplied.
They are its *bucket*, and their sum is a new factor that waits in the bucket of a later variable.
The elimination order decides how large those factors get, and never the answer.

None of this comes from `pgmext.reference`, which is what a derivation is tested against.

References
----------
R. Dechter (1999), Bucket elimination: a unifying framework for reasoning.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations
from math import inf, lcm, log10, prod
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from pgmext.core import Assignment, Network, TooLargeError, check_memory

MOST_OPERATIONS = 5_000_000
"""On short fractions. One on a fraction of 2,000 digits counts as about twenty."""
_FRACTION_BYTES = 120  # besides its digits


class ExactFactor(NamedTuple):
    """Fractions, with an axis for each variable of `scope`, which is in ascending order."""

    scope: list[int]
    values: NDArray[Any]

    @classmethod
    def of_cpd(cls, network: Network, v: int) -> Self:
        """The CPD of `v` as its author meant it, with each distribution summing to exactly one."""
        entries = np.vectorize(intended, [object])(network.given_cpds[v])
        family = network.family(v)
        cpd = entries / entries.sum(axis=-1, keepdims=True)
        return cls(sorted(family), cpd.transpose(np.argsort(family)))

    def given(self, states: Assignment) -> Self:
        """The factor with some of its variables held at `states`."""
        rest = self.values[tuple(states.get(v, slice(None)) for v in self.scope)]
        return type(self)([v for v in self.scope if v not in states], np.asarray(rest, object))

    def at(self, states: Assignment) -> Fraction:
        """The one number that `states` picks."""
        return Fraction(self.values.item(*(states[v] for v in self.scope)))


def intended(entry: float) -> Fraction:
    """2/3 for 0.6666666666666666, and the decimal as written where no simple fraction is near."""
    written = Fraction(repr(float(entry)))
    nearest = written.limit_denominator(1_000_000)
    return written if nearest == 0 or abs(nearest - written) >= 4e-16 else nearest


def sum_product(factors: Sequence[ExactFactor], over: Sequence[int] = ()) -> ExactFactor:
    """The product of `factors`, summed over some of their variables.

    >>> box = ExactFactor([0], np.array([Fraction(2, 5), Fraction(3, 5)]))
    >>> sum_product([box, box], over=[0]).at({})
    Fraction(13, 25)
    """
    cards = {v: card for f in factors for v, card in zip(f.scope, f.values.shape, strict=True)}
    scope = sorted(cards)
    aligned = (f.values.reshape([cards[v] if v in f.scope else 1 for v in scope]) for f in factors)
    total = np.asarray(prod(aligned), object).sum(tuple(map(scope.index, over)))
    return ExactFactor([v for v in scope if v not in over], np.asarray(total, object))


def min_fill_order(
    cards: Sequence[int],
    factors: Sequence[ExactFactor],
    hidden: Sequence[int],
    first: Sequence[int],
) -> list[int]:
    """An elimination order. After `first`, the next is whose bucket links the fewest states."""
    linked: dict[int, set[int]] = {}
    for factor in factors:
        for v in factor.scope:
            linked.setdefault(v, set()).update(factor.scope)

    def cost(v: int) -> tuple[float, int, int]:
        if (size := prod(cards[u] for u in linked[v])) > MOST_OPERATIONS:
            return inf, size, v
        strangers = ((a, b) for a, b in combinations(linked[v], 2) if a not in linked[b])
        return sum(cards[a] * cards[b] for a, b in strangers), size, v

    costs, order = {v: cost(v) for v in hidden}, []
    chosen = iter([v for v in first if v in costs])
    while costs:
        order.append(v := next(chosen, min(costs, key=costs.__getitem__)))
        require_affordable(costs.pop(v)[1])
        for u in linked[v] - {v}:
            linked[u] = (linked[u] | linked[v]) - {v}
        costs |= {u: cost(u) for u in linked[v] if u in costs}
    return order


def fill_buckets(
    network: Network, factors: Sequence[ExactFactor], order: Sequence[int], max_memory: float
) -> tuple[dict[int, list[int]], list[int]]:
    """The factors in each variable's bucket, and those left at the end, if that is affordable.

    Factors are numbered: first those given, then the result of each bucket in turn.
    """
    scopes = [set(factor.scope) for factor in factors]
    turn = {v: position for position, v in enumerate(order)}
    buckets: list[list[int]] = [[] for _ in range(len(order) + 1)]
    digits = [log10(lcm(*(number.denominator for number in f.values.flat))) for f in factors]

    def first_turn(scope: set[int]) -> int:
        return min((turn[v] for v in scope if v in turn), default=-1)

    for number, scope in enumerate(scopes):
        buckets[first_turn(scope)].append(number)
    operations = memory = 0.0
    for v, bucket in zip([*order, None], buckets, strict=True):
        scope = set().union(*(scopes[number] for number in bucket))
        digits.append(sum(digits[number] for number in bucket))
        length = 1 + digits[-1] / 500 + (digits[-1] / 500) ** 2  # reducing a fraction is quadratic
        size = min(prod(network.shape(scope)), MOST_OPERATIONS + 1)
        operations += size * (len(bucket) + length)
        memory += 2 * size * (_FRACTION_BYTES + digits[-1])
        require_affordable(operations)
        if v is not None:
            scopes.append(scope - {v})
            buckets[first_turn(scopes[-1])].append(len(scopes) - 1)
    check_memory(memory, "Elimination in exact fractions", max_memory)
    return dict(zip(order, buckets, strict=False)), buckets[-1]


def require_affordable(operations: float) -> None:
    if operations > MOST_OPERATIONS:
        raise TooLargeError(
            f"Exact fractions for this query take more than {MOST_OPERATIONS:,} operations. "
            "Give fewer findings or targets, or use explain, which works in floating point."
        )


def configurations(network: Network, variables: Sequence[int]) -> Iterator[dict[int, int]]:
    """Every assignment of states to `variables`, the last one fastest."""
    for states in np.ndindex(network.shape(variables)):
        yield dict(zip(variables, states, strict=True))
