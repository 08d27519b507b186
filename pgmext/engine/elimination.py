"""From a greedy elimination order to a contraction tree (a junction tree, two factors at a time).

Eliminating a variable multiplies the factors that hold it, and joins its neighbours by fill edges.
The most neighbours that any variable has at its turn is the order's width; the least width of any
order is the treewidth. Finding that order is NP-hard, so each turn takes the variable that looks
cheapest: Kjærulff (1990), "Triangulation of graphs: algorithms giving small total state space".
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from heapq import heapify, heappop, heappush
from itertools import count
from math import inf, prod
from typing import TypeAlias

from pgmext.core import TooLargeError, format_bytes
from pgmext.engine.costs import HOPELESS, HUB
from pgmext.engine.layout import ROWS, Scope
from pgmext.engine.plan import Tree

Graph: TypeAlias = dict[int, set[int]]
Heuristic: TypeAlias = Callable[[Graph, Sequence[int], int], float]

ADVICE = "For a Bayesian network, ApproximateInference estimates posteriors instead."
_REFUSAL = (
    f"This query needs more than {format_bytes(8 * HOPELESS)}, or many hours in slices: "
    f"its treewidth is too high. {ADVICE}"
)


def fewest_fill_edges(graph: Graph, cards: Sequence[int], v: int) -> float:
    around = graph[v]
    return sum([len(around - graph[u]) for u in around]) - len(around)


def lightest_fill_edges(graph: Graph, cards: Sequence[int], v: int) -> float:
    around, card = graph[v], cards.__getitem__
    return sum([cards[u] * (sum(map(card, around - graph[u])) - cards[u]) for u in around])


def smallest_factor(graph: Graph, cards: Sequence[int], v: int) -> float:
    return prod(map(cards.__getitem__, graph[v])) if fewest_fill_edges(graph, cards, v) else 0


HEURISTICS = (lightest_fill_edges, fewest_fill_edges, smallest_factor)


def elimination_tree(
    scopes: Mapping[int, Scope], keep: Scope, cards: Sequence[int], order: list[int]
) -> Tree:
    """Multiply each variable's factors in turn, smallest first."""
    last = len(order)
    rank = dict.fromkeys(keep, last) | {v: position for position, v in enumerate(order)}
    buckets: list[list[tuple[int, int, Scope]]] = [[] for _ in range(last + 1)]
    card, ranked = cards.__getitem__, rank.__getitem__

    def deposit(node: int, scope: Scope) -> None:
        first = min(map(ranked, scope)) if scope else last
        buckets[first].append((prod(map(card, scope)), node, scope))

    for key, scope in scopes.items():
        deposit(key, scope)
    tree, nodes = [], count(max(scopes) + 1)
    for position, bucket in enumerate(buckets):
        heapify(bucket)
        while len(bucket) > 1:
            (_, left, a), (_, right, b) = heappop(bucket), heappop(bucket)
            tree.append((left, right, result := next(nodes)))
            both = tuple({*a, *b})
            heappush(bucket, (entries := prod(map(card, both)), result, both))
            if position < last and entries > HOPELESS * cards[order[position]]:
                raise TooLargeError(_REFUSAL)
        if position < last:
            _, node, scope = bucket.pop()
            place = scope.index(order[position])
            deposit(node, scope[:place] + scope[place + 1 :])
    return tree


def quick_order(
    scopes: Mapping[int, Scope], keep: Scope, cards: Sequence[int]
) -> tuple[list[int], float]:
    """The order that always makes the smallest factor next, and the entries that it sums over.

    It takes a fraction of the time of the heuristics that count fill edges. They do not halve its
    width in practice, so where it is far too wide the factors are refused.
    """
    graph, card = _interaction_graph(scopes), cards.__getitem__
    sizes = {
        v: prod(map(card, around)) if len(around) <= HUB else inf
        for v, around in graph.items()
        if v not in keep
    }
    order, entries, queue = [], 0.0, sorted(zip(sizes.values(), sizes, strict=True))
    while sizes:
        size, v = heappop(queue)
        if sizes.get(v) != size:
            continue
        if size == inf:
            raise TooLargeError(_REFUSAL)
        order.append(v)
        entries += sizes.pop(v) * cards[v]
        around = graph.pop(v)
        for u in around:
            if u in sizes:
                others = graph[u]
                others |= around
                others -= {u, v}
                sizes[u] = size = prod(map(card, others)) if len(others) <= HUB else inf
                heappush(queue, (size, u))
    return order, entries


def _interaction_graph(scopes: Mapping[int, Scope]) -> Graph:
    """Variables are neighbours if they share a factor. For CPDs, this is the moral graph."""
    graph: Graph = defaultdict(set)
    for scope in scopes.values():
        members = set(scope) - {ROWS}
        for v in members:
            graph[v] |= members
    for v, around in graph.items():
        around.remove(v)
    return graph


def elimination_order(
    scopes: Mapping[int, Scope], keep: Scope, cards: Sequence[int], heuristic: Heuristic
) -> Iterator[int]:
    """The variables that are not to be kept, in the order that `heuristic` likes."""
    graph = _interaction_graph(scopes)

    def score(v: int) -> tuple[float, int, int]:
        if len(graph[v]) > HUB:
            return inf, HOPELESS + len(graph[v]), v
        return heuristic(graph, cards, v), prod(map(cards.__getitem__, graph[v])), v

    scores = {v: score(v) for v in graph.keys() - keep}
    queue = sorted(scores.values())
    while scores:
        _, entries, v = best = heappop(queue)
        if scores.get(v) is not best:
            continue
        if entries > HOPELESS:
            raise TooLargeError(_REFUSAL)
        yield v
        del scores[v]
        around = graph.pop(v)
        changed = set(around)
        for u in around:
            graph[u].remove(v)
            for w in around - graph[u] - {u}:
                if w < u:
                    changed |= graph[u] & graph[w]
            graph[u] |= around - {u}
        for u in changed:
            if u in scores:
                scores[u] = score(u)
                heappush(queue, scores[u])
