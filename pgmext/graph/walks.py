"""Walks along a graph's edges, in either direction, that obey the rules of d-separation.

Whether a walk may go on from a variable depends only on whether it came in at an arrow's head.
So a *position* is ``2 * variable + came_in_at_a_head``, and searches run over positions, in linear
time. A shortest walk never repeats a variable, because cutting out the loop would leave a shorter
walk that is still open. Shortest walks are therefore simple paths.

References
----------
R. Shachter (1998), Bayes-Ball: the rational pastime.
E. Lawler (1972), A procedure for computing the K best solutions to discrete optimization problems.
"""

from collections.abc import Callable, Collection, Container, Iterable, Iterator
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import count

from pgmext.core import Dag

START = -1


@dataclass(frozen=True)
class BayesBall:
    """The walks that some observations leave open.

    Attributes
    ----------
    dag : Dag
    observed : container of int
        The variables that block a walk unless it meets them head-to-head.
    opened : container of int
        The variables that let a walk through head-to-head.
    """

    dag: Dag
    observed: Container[int]
    opened: Container[int]

    def moves(self, position: int) -> list[int]:
        """The positions one edge further on."""
        v, head = position >> 1, position & 1
        free = v not in self.observed
        onward = [2 * child + 1 for child in self.dag.children[v]] if free else []
        if v in self.opened if head else free:
            onward += [2 * parent for parent in self.dag.parents[v]]
        return onward

    def spread(
        self, sources: Iterable[int], barred: Callable[[int], bool] | None = None
    ) -> Iterator[tuple[int, int]]:
        """Each position in reach, nearest first, with the one before it.

        A `barred` variable can be reached but not passed.
        """
        queue = [2 * v for v in sources]
        before = dict.fromkeys(queue, START)
        for position in queue:
            yield position, before[position]
            if barred is None or not barred(position >> 1):
                for onward in self.moves(position):
                    if onward not in before:
                        before[onward] = position
                        queue.append(onward)

    def shortest_paths(self, sources: Iterable[int], targets: Iterable[int]) -> Iterator[list[int]]:
        """The variables on a shortest path to each target in reach, nearest first."""
        before, wanted = {}, set(targets)
        for position, previous in self.spread(sources):
            before[position] = previous
            if position >> 1 in wanted:
                wanted.remove(position >> 1)
                yield [step >> 1 for step in _retrace(position, before)]

    def simple_paths(
        self, sources: Collection[int], targets: Collection[int]
    ) -> Iterator[list[int]]:
        """The variables on every simple path, shortest first.

        No inner variable is a source or a target. The wait for each path is polynomial.
        """
        return iter(_PathEnumeration(self, sources, targets))


@dataclass(frozen=True)
class _Branch:
    """The paths that share the first `depth` positions of `stem`, then go to one of `exits`."""

    stem: list[int]
    places: dict[int, int]  # each variable's index in the stem
    depth: int
    exits: list[int]

    def has_used(self, v: int) -> bool:
        return self.places.get(v, self.depth) < self.depth


class _PathEnumeration:
    """Lawler's method: take the best path of a branch, and split the rest into new branches.

    A branch waits under a lower bound on its length, and is searched only if that comes up.
    """

    def __init__(self, ball: BayesBall, sources: Collection[int], targets: Collection[int]) -> None:
        self.ball = ball
        self.sources, self.targets = dict.fromkeys(sources), dict.fromkeys(targets)
        self.distance = self._distances()
        self.queue: list[tuple[int, bool, int, _Branch, list[int]]] = []
        self.ticket = count()

    def __iter__(self) -> Iterator[list[int]]:
        self._postpone(_Branch([], {}, 0, [2 * v for v in self.sources if 2 * v in self.distance]))
        while self.queue:
            *_, branch, ending = heappop(self.queue)
            if ending:
                path = branch.stem[: branch.depth] + ending
                yield [position >> 1 for position in path]
                self._split(branch, path)
            elif ending := self._shortest_ending(branch):
                length = branch.depth + len(ending) - 1
                heappush(self.queue, (length, False, next(self.ticket), branch, ending))

    def _distances(self) -> dict[int, int]:
        """The number of edges from each position to a target, if variables could be reused."""
        ball, useful = self.ball, _between(self.ball.dag, self.sources, self.targets)
        back = {START: -1}
        distance = {2 * v + head: 0 for v in self.targets for head in (0, 1)}
        walk = ball.spread(self.targets, lambda v: v in self.sources or v not in useful)
        for position, previous in walk:
            back[position] = back[previous] + 1
            if (v := position >> 1) not in useful:
                continue
            for head in (0, 1):
                if v in ball.opened if head and position & 1 else v not in ball.observed:
                    distance.setdefault(2 * v + head, back[position])
        return distance

    def _moves(self, position: int) -> list[int]:
        """The moves that may lead to a target."""
        moves = self.ball.moves(position)
        return [move for move in moves if move in self.distance and move >> 1 not in self.sources]

    def _postpone(self, branch: _Branch) -> None:
        if branch.exits:
            bound = branch.depth + min(self.distance[move] for move in branch.exits)
            heappush(self.queue, (bound, True, next(self.ticket), branch, []))

    def _split(self, branch: _Branch, path: list[int]) -> None:
        """Queue the other paths of `branch`, by where they first leave `path`."""
        places = {position >> 1: index for index, position in enumerate(path)}
        for depth in range(branch.depth, len(path)):
            moves = branch.exits if depth == branch.depth else self._moves(path[depth - 1])
            exits = [m for m in moves if m != path[depth] and places.get(m >> 1, depth) >= depth]
            self._postpone(_Branch(path, places, depth, exits))

    def _shortest_ending(self, branch: _Branch) -> list[int]:
        """The positions that end the best path of `branch`, by A* search; empty if it has none."""
        distance = self.distance
        heap = sorted((distance[move], 0, move, START) for move in branch.exits)
        before: dict[int, int] = {}
        # Spreading from the targets in step shows early when the stem has walled them in.
        from_targets = self.ball.spread(self.targets, branch.has_used)
        exits = {position >> 1 for position in branch.exits}
        in_touch = not branch.depth
        while heap:
            _, minus_steps, position, previous = heappop(heap)
            if position in before:
                continue
            before[position] = previous
            if position >> 1 in self.targets:
                return _retrace(position, before)
            if not in_touch:
                if (reached := next(from_targets, None)) is None:
                    break
                in_touch = reached[0] >> 1 in exits
            steps = 1 - minus_steps
            for move in self._moves(position):
                if not branch.has_used(move >> 1):
                    heappush(heap, (steps + distance[move], -steps, move, position))
        return []


def _between(dag: Dag, sources: Container[int], targets: Collection[int]) -> set[int]:
    """The variables that are not in a dead end, which a walk must leave the way it came in.

    Hang the targets from one new node, the sources from another, and join the two. This is then
    the biconnected component of that edge, found from the low points of a depth-first search.
    """
    above: dict[int, int] = {}
    rank, low = {START: 1}, {START: 1}  # the sources' node has rank 0
    stack = [(v, START) for v in targets]
    while stack:
        v, previous = stack.pop()
        if v in rank:
            continue
        above[v], rank[v] = previous, len(rank) + 1
        low[v] = 0 if v in sources else 1 if v in targets else rank[v]
        for u in (*dag.parents[v], *dag.children[v]):
            if u not in rank:
                stack.append((u, v))
            elif rank[u] < low[v]:
                low[v] = rank[u]
    for v, previous in reversed(above.items()):
        if low[v] < low[previous]:
            low[previous] = low[v]
    useful = {START}
    for v, previous in above.items():
        if previous in useful and low[v] < rank[previous]:
            useful.add(v)
    return useful - {START}


def _retrace(position: int, before: dict[int, int]) -> list[int]:
    walk = []
    while position != START:
        walk.append(position)
        position = before[position]
    return walk[::-1]
