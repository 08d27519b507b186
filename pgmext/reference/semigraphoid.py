"""What follows from some independence statements by the semi-graphoid axioms.

A statement about sets says the same as its elementary ones, "a is independent of b given K". On
those the axioms are one rule: (a, b | K) and (a, c | K + b) give (a, c | K) and (a, b | K + c)
(Matúš, 1992).
"""

from collections.abc import Hashable, Iterable
from itertools import combinations, product
from typing import Any, TypeAlias

Elementary: TypeAlias = set[tuple[Hashable, Hashable, frozenset[Hashable]]]


def elementary(statements: Iterable[Any]) -> Elementary:
    """Of statements that are each three collections: xs are independent of ys, given zs."""
    parts: Elementary = set()
    for xs, ys, zs in statements:
        for a, b in product(xs, ys):
            rest = {*xs, *ys} - {a, b}
            for more in (more for n in range(len(rest) + 1) for more in combinations(rest, n)):
                parts |= {(a, b, frozenset([*zs, *more])), (b, a, frozenset([*zs, *more]))}
    return parts


def closure(statements: Iterable[Any]) -> Elementary:
    """All the elementary statements that follow.

    Examples
    --------
    >>> ("a", "c", frozenset()) in closure([("a", "b", ""), ("a", "c", "b")])
    True
    """
    known, size = elementary(statements), -1
    while size != len(known):
        size = len(known)
        pairs = [(a, b, c, given - {b}) for a, c, given in known for b in given]
        known |= elementary(([a], [b, c], k) for a, b, c, k in pairs if (a, b, k) in known)
    return known
