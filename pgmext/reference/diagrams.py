"""An influence diagram's value, by rolling back its whole decision tree.

Read from the end of time, each chance variable is summed out and each decision is maximised.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pgmext.core import Diagram, Evidence


def expected_utility(diagram: Diagram, order: Sequence[int], evidence: Evidence) -> float:
    """The most that can be expected if the decisions are made in `order`, and nothing is forgotten.

    Findings are known from the start, and none may be downstream of a decision that has none.

    Examples
    --------
    >>> kinds, arrays = ["chance", "decision", "utility"], [[0.75, 0.25], None, [[1, 0], [0, 1]]]
    >>> for seen in [(), (0,)]:
    ...     guess = Diagram("CDU", ["ht", "ht", ""], kinds, [(), seen, (0, 1)], arrays)
    ...     print(expected_utility(guess, [1], {}))
    0.75
    1.0
    """
    network, axes = diagram.network, list(range(len(diagram)))
    ones: Any = np.ones(network.cards)

    def spread(values: Any, scope: Sequence[int]) -> Any:
        return np.einsum(ones, axes, values, list(scope), axes)

    chances = ones
    for v in axes:
        if diagram.kinds[v] == "chance":
            chances = chances * spread(network.cpds[v], network.family(v))
    for v, finding in evidence.items():
        weights = finding if isinstance(finding, np.ndarray) else np.eye(network.cards[v])[finding]
        chances = chances * spread(weights, [v])
    values = chances * sum(spread(u, diagram.parents[v]) for v, u in diagram.utilities.items())

    timeline = dict.fromkeys([*(v for d in order for v in (*diagram.parents[d], d)), *axes])
    for v in reversed(timeline):
        reduce = np.max if v in order and v not in evidence else np.sum
        values, chances = reduce(values, v, keepdims=True), reduce(chances, v, keepdims=True)
    return float(values.item() / chances.item())
