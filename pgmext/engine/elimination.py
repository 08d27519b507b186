"""From a greedy elimination order to a contraction tree (a junction tree, two factors at a time).

Eliminating a variable multiplies the factors that hold it, and joins its neighbours by fill edges.
The most neighbours that any variable has at its turn is the order's width; the least width of any
order is the treewidth. Finding that order is NP-hard, so each turn takes the variable that looks
cheapest: Kjærulff (1990), "Triangulation of graphs: algorithms giving small total state space".
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from heapq import heapify, heappop, heappush
from itertools import combinations, count
from math import inf, prod
from typing import TypeAlias

from pgmext.engine.costs import HOPELESS, HUB
from pgmext.engine.plan import ROWS, Scope, Scopes, Tree

Graph: TypeAlias = dict[int, set[int]]
Heuristic: TypeAlias = Callable[[Graph, Sequence[int], int], float]


def lightest_fill_edges(graph: Graph, cards: Sequence[int], v: int) -> float:
    return sum([cards[u] * cards[w] for u, w in combinations(graph[v], 2) if w not in graph[u]])


def fewest_fill_edges(graph: Graph, cards: Sequence[int], v: int) -> float:
    return sum([w not in graph[u] for u, w in combinations(graph[v], 2)])


def any_fill_edges(graph: Graph, cards: Sequence[int], v: int) -> float:
    return any(w not in graph[u] for u, w in combinations(graph[v], 2))


HEURISTICS = (lightest_fill_edges, fewest_fill_edges, any_fill_edges)


def elimination_order(
    scopes: Scopes, keep: Scope, cards: Sequence[int], heuristic: Heuristic | None
) -> tuple[list[int], float]:
    """The variables that are not to be kept, and the entries summed over: infinite if hopeless.

    Of those that `heuristic` likes best, each turn takes the one that makes the smallest factor.
    With no heuristic it is several times quicker. They do not halve its width in practice, so where
    it is hopeless they are too.
    """
    graph, card = _interaction_graph(scopes), cards.__getitem__

    def score(v: int) -> tuple[float, float, int]:
        if len(graph[v]) > HUB:
            return inf, inf, v
        return heuristic(graph, cards, v) if heuristic else 0, prod(map(card, graph[v])), v

    scores = {v: score(v) for v in graph.keys() - keep}
    order: list[int] = []
    entries, queue = 0.0, sorted(scores.values())
    while scores:
        _, size, v = best = heappop(queue)
        if scores.get(v) is not best:
            continue
        if size == inf or (heuristic and size > HOPELESS):
            return order, inf
        order.append(v)
        entries += size * cards[v]
        del scores[v]
        around = graph.pop(v)
        changed = around.copy()
        for u in around:
            if heuristic:  # a fill edge also counts for those who neighbour both its ends
                for w in around - graph[u]:
                    if w < u:
                        changed |= graph[u] & graph[w]
            graph[u] |= around
            graph[u] -= {u, v}
        for u in changed:
            if u in scores:
                scores[u] = best = score(u)
                heappush(queue, best)
    return order, entries


def elimination_tree(
    scopes: Scopes, keep: Scope, cards: Sequence[int], order: list[int]
) -> Tree | None:
    """Multiply each variable's factors in turn, smallest first. None if that is hopeless."""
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
                return None
        if position < last:
            _, node, scope = bucket.pop()
            place = scope.index(order[position])
            deposit(node, scope[:place] + scope[place + 1 :])
    return tree


def _interaction_graph(scopes: Scopes) -> Graph:
    """Variables are neighbours if they share a factor. For CPDs, this is the moral graph."""
    graph: Graph = defaultdict(set)
    for scope in scopes.values():
        for v in scope:
            graph[v].update(scope)
    for v, around in graph.items():
        around -= {v, ROWS}
    return graph
