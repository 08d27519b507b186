"""Walking a forward pass backwards to pick states: the best ones, or a random draw.

Once the variables of a step's result have states, its operands say exactly what each choice for
the variables that it summed out is worth. This is the traceback of Viterbi's algorithm, on a tree:
Dawid (1992), "Applications of a general propagation algorithm for probabilistic expert systems".
"""

from collections.abc import Callable, Iterator
from heapq import heappop, heappush
from typing import Any

import numpy as np

from pgmext.core import Floats
from pgmext.engine.plan import ROWS
from pgmext.engine.slicing import AnyTape, SlicedTape


def trace(tape: AnyTape, choose: Callable[[Floats], Any]) -> dict[int, Any]:
    """A state for each summed variable, or an array of them where the plan has rows.

    `choose` gets the worth of each option along the last axis, and returns its choice.
    """
    if isinstance(tape, SlicedTape):  # which slice is one more choice
        number = choose(tape.terms)
        return tape.states(number) | trace(tape.run(number), choose)
    cards = tape.plan.cards
    states: dict[int, Any] = {}
    if tape.value.ndim:
        cards = [*cards[:ROWS], len(tape.value)]
        states[ROWS] = np.arange(len(tape.value))

    def position(group: tuple[int, ...]) -> Any:
        index = 0
        for v in group:
            index = index * cards[v] + states[v]
        return index

    way_back = zip(tape.plan.steps[::-1], reversed(tape.operands), strict=True)
    for (_, _, layout), (a, b, _) in way_back:
        shared, left, summed, right = layout.groups
        if summed:
            if layout.lanes:
                a, b = a.transpose(2, 0, 1), b.transpose(2, 0, 1)
            stack = position(shared)
            row, column = a[stack, position(left)], b[stack, :, position(right)]
            choice = choose(tape.semiring.times(row, column))
            for v in reversed(summed):
                choice, states[v] = divmod(choice, cards[v])
    states.pop(ROWS, None)
    return states


def draw(tape: AnyTape, rng: np.random.Generator) -> dict[int, Any]:
    """States drawn in proportion to their terms in a sum pass."""

    def choose(worth: Floats) -> Any:
        # The first of several exponential clocks to ring is a draw by their rates.
        waits = rng.standard_exponential((*tape.value.shape, worth.shape[-1]))
        return tape.semiring.over(worth, tape.semiring.from_probability(waits)).argmax(-1)

    return trace(tape, choose)


def best_first(tape: AnyTape) -> Iterator[tuple[float, dict[int, int]]]:
    """Every possible configuration of a max pass with its log value, from the best down.

    A configuration is the best one but for some detours: at a step, the option of another rank.
    Each is found from one with a lesser last detour (Lawler 1972), so k of them take k walks.
    """
    queue: list[tuple[float, tuple[tuple[int, int], ...]]] = [(-float(tape.value), ())]
    while queue:
        loss, detours = heappop(queue)
        states, options = _walk(tape, dict(detours))
        yield -loss, states
        last, rank = detours[-1] if detours else (0, 0)
        for step in range(last, len(options)):
            taken, earlier = (rank, detours[:-1]) if step == last else (0, detours)
            ranked = np.sort(options[step])[::-1]
            if taken + 1 < len(ranked) and ranked[taken + 1] > -np.inf:
                worse = loss + float(ranked[taken] - ranked[taken + 1])
                heappush(queue, (worse, (*earlier, (step, taken + 1))))


def _walk(tape: AnyTape, ranks: dict[int, int]) -> tuple[dict[int, int], list[Floats]]:
    options: list[Floats] = []

    def choose(worth: Floats) -> int:
        rank = ranks.get(len(options))
        options.append(worth)
        return int(np.argsort(-worth, kind="stable")[rank] if rank else worth.argmax())

    return trace(tape, choose), options
