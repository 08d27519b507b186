"""A dynamic Bayesian network is short for a long one (Dean and Kanazawa, 1989)."""

from typing import Any

from pgmext.core import Network


def unroll(template: Network, slices: int) -> Network:
    """Repeat the second slice of a network whose variables are (name, 0) and (name, 1).

    Examples
    --------
    >>> rain = Network([("R", 0), ("R", 1)], ["ny"] * 2, [(), (0,)], [[1, 0], [[0, 1], [1, 0]]])
    >>> unroll(rain, 3).parents
    ((), (0,), (1,))
    """
    labels: Any = template.variables
    copied = {
        (name, time): v
        for time in range(slices)
        for v, (name, first_time) in enumerate(labels)
        if first_time == min(time, 1)
    }
    codes = {variable: code for code, variable in enumerate(copied)}
    parents = [
        [codes[labels[u][0], labels[u][1] + max(time - 1, 0)] for u in template.parents[v]]
        for (_, time), v in copied.items()
    ]
    states = [template.states[v] for v in copied.values()]
    return Network(copied, states, parents, [template.given_cpds[v] for v in copied.values()])
