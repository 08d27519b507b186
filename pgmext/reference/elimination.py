"""Variable elimination: multiply the factors that mention a variable, remove it, and repeat.

The bookkeeping is bucket elimination (Dechter, 1999).
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from math import inf, prod

from pgmext.core import MAX_MEMORY, Network, check_memory
from pgmext.reference.factors import Factor, product


def eliminate(
    network: Network,
    factors: Sequence[Factor],
    summed: Collection[int],
    maximised: Collection[int] = (),
    max_memory: float = MAX_MEMORY,
) -> tuple[Factor, dict[int, int]]:
    """Sum some variables out of the product of `factors`, and then maximise others out.

    Returns the factor that is left and, if it is one number, the states that reach it.

    Examples
    --------
    >>> coin = Network(["Coin"], [["heads", "tails"]], [[]], [[0.4, 0.6]])
    >>> left, best = eliminate(coin, [Factor.of([0], [0.4, 0.6], exact=True)], [], [0])
    >>> print(left.values, best)
    3/5 {0: 1}
    """
    order, sizes = elimination_order(network, [f.scope for f in factors], summed, maximised)
    entry_bytes = 200 if factors[0].exact else 8
    entries = sum(sizes) + 2 * max(sizes)  # each step's factor, and the two halves of a product
    check_memory(entry_bytes * entries, "The reference engine", max_memory)

    # Each factor waits in the bucket of the first of its variables to go, or else in the last.
    turn = {v: position for position, v in enumerate(order)}
    buckets: list[list[Factor]] = [[] for _ in range(len(order) + 1)]

    def put(factor: Factor) -> None:
        buckets[min((turn[v] for v in factor.scope if v in turn), default=-1)].append(factor)

    for factor in factors:
        put(factor)
    for v, bucket in zip(order, buckets, strict=False):
        put(product(bucket).max_out(v) if v in maximised else product(bucket).sum_out(v))
    left = product(buckets[-1])

    # Going back, each variable takes its best state, given the states of those that went later.
    best: dict[int, int] = {}
    for v in [] if left.scope else reversed(order[len(summed) :]):
        best[v] = int(product([f.observe(best) for f in buckets[turn[v]]]).values.argmax())
    return left, best


def elimination_order(
    network: Network, scopes: Iterable[Sequence[int]], *stages: Collection[int]
) -> tuple[list[int], list[int]]:
    """An elimination order for each stage in turn. It affects the cost, never the answer.

    Two variables are neighbours if a factor mentions both. Eliminating one makes all of its
    neighbours meet, so we always take the one that introduces the fewest states to each other.
    Also returns the number of entries in each step's factor, and last in the factor that is left.

    Examples
    --------
    >>> fork = Network("ABC", ["ab"] * 3, [[], [0], [0]], [[1, 0]] + [[[1, 0], [0, 1]]] * 2)
    >>> elimination_order(fork, [(0, 1), (0, 2)], [0, 1])
    ([1, 0], [4, 4, 2])
    """
    cards, shape = network.cards, network.shape
    near: dict[int, set[int]] = defaultdict(set)  # a variable's neighbours, and itself
    for scope in scopes:
        for v in scope:
            near[v].update(scope)

    def cost(v: int) -> tuple[float, int, int]:
        if len(near[v]) > 64:  # more axes than an array can have
            return inf, len(near[v]), v
        meetings = [cards[a] * cards[b] for a in near[v] for b in near[v] - near[a]]
        return sum(meetings), prod(shape(near[v])), v

    order, sizes = [], []
    for stage in stages:
        costs = {v: cost(v) for v in stage}
        while costs:
            *_, v = min(costs.values())
            order.append(v)
            sizes.append(prod(shape(near[v])))
            del costs[v]
            neighbours = near.pop(v) - {v}
            for u in neighbours:
                near[u] |= neighbours
                near[u].remove(v)
            costs.update({u: cost(u) for u in neighbours if u in costs})
    return order, [*sizes, prod(shape(near))]
