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
from itertools import product
from math import lcm, log10, prod
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pgmext.core import Assignment, Network, TooLargeError, check_memory
from pgmext.engine.elimination import Graph, elimination_order, lightest_fill_edges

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
        entries = np.asarray(np.frompyfunc(intended, 1, 1)(network.given_cpds[v]))
        family = network.family(v)
        cpd = entries / entries.sum(axis=-1, keepdims=True)
        return cls(sorted(family), cpd.transpose(np.argsort(family)))

    def given(self, states: Assignment) -> Self:
        """The factor with some of its variables held at `states`."""
        rest = self.values[tuple(states.get(v, slice(None)) for v in self.scope)]
        return type(self)([v for v in self.scope if v not in states], np.asarray(rest, object))

    def at(self, states: Assignment) -> Fraction:
        """The one number that `states` picks."""
        return self.values.item(*[states[v] for v in self.scope])


Factors: TypeAlias = list[ExactFactor]


def intended(entry: float) -> Fraction:
    """2/3 for 0.6666666666666666, and the decimal as written where no simple fraction is near."""
    written = Fraction(repr(float(entry)))
    nearest = written.limit_denominator(1_000_000)
    return nearest if nearest not in (0, written) and abs(nearest - written) < 4e-16 else written


def sum_product(factors: Factors, over: Sequence[int] = ()) -> ExactFactor:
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


class Bucket(NamedTuple):
    """The factors that mention `variable` at its turn, and the scope of their sum.

    Factors are numbered: first those given, then the result of each bucket in turn.
    """

    variable: int
    members: list[int]
    scope: list[int]


def _min_fill_order(
    network: Network, factors: Factors, hidden: list[int], first: list[int]
) -> list[int]:
    """An elimination order. After `first`, the next is whose bucket links the fewest states."""
    turns = {v: turn for turn, v in enumerate(first, -len(first)) if v in hidden}

    def cost(graph: Graph, cards: Sequence[int], v: int) -> float:
        return turns.get(v) or lightest_fill_edges(graph, cards, v)

    scopes = dict(enumerate(tuple(factor.scope) for factor in factors))
    kept = tuple(set().union(*scopes.values()).difference(hidden))
    order, _ = elimination_order(scopes, kept, network.cards, cost)
    return list(dict.fromkeys([*turns, *order, *hidden]))  # a hopeless search stops short


def fill_buckets(
    network: Network, factors: Factors, hidden: list[int], first: list[int], max_memory: float
) -> tuple[list[Bucket], list[int]]:
    """Each variable's bucket, and the factors left at the end, if that is affordable."""
    order = _min_fill_order(network, factors, hidden, first)
    scopes = [factor.scope for factor in factors]
    digits = [log10(lcm(*(number.denominator for number in f.values.flat))) for f in factors]
    turns = {v: turn for turn, v in enumerate(order)}
    waiting: list[list[int]] = [[] for _ in range(len(order) + 1)]

    def first_turn(scope: list[int]) -> int:
        return min((turns[v] for v in scope if v in turns), default=-1)

    for number, scope in enumerate(scopes):
        waiting[first_turn(scope)].append(number)
    buckets, operations, memory = [], 0.0, 0.0
    for v, members in zip([*order, None], waiting, strict=True):
        variables = set().union(*(scopes[number] for number in members))
        digits.append(sum(digits[number] for number in members))
        length = 1 + digits[-1] / 500 + (digits[-1] / 500) ** 2  # reducing a fraction is quadratic
        size = min(prod(network.shape(variables)), MOST_OPERATIONS + 1)
        operations += size * (len(members) + length)
        memory += 2 * size * (_FRACTION_BYTES + digits[-1])
        require_affordable(operations)
        if v is not None:
            scopes.append(sorted(variables - {v}))
            waiting[first_turn(scopes[-1])].append(len(scopes) - 1)
            buckets.append(Bucket(v, members, scopes[-1]))
    check_memory(memory, "Elimination in exact fractions", max_memory)
    return buckets, waiting[-1]


def require_affordable(operations: float) -> None:
    if operations > MOST_OPERATIONS:
        raise TooLargeError(
            f"Exact fractions for this query take more than {MOST_OPERATIONS:,} operations. "
            "Give fewer findings or targets, or use explain, which works in floating point."
        )


def configurations(network: Network, variables: Sequence[int]) -> Iterator[dict[int, int]]:
    """Every assignment of states to `variables`, the last one fastest."""
    for states in product(*map(range, network.shape(variables))):
        yield dict(zip(variables, states, strict=True))
