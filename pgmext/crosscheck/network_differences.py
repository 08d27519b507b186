"""Where two networks differ, matched by label and never by position."""

from collections.abc import Hashable, Iterator, Sequence
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pgmext.core import Floats, Network, check_memory
from pgmext.reference import Factor

MOST_ENTRIES = 100  # listed for one CPD


class Difference(NamedTuple):
    """A `subject`, its value in the `first` network and in the `second`, and its `variables`."""

    subject: str
    first: Any
    second: Any
    variables: Sequence[Hashable]


def differences(first: Network, second: Network, tolerance: float) -> Iterator[Difference]:
    """The labels that differ or, if none does, the edges and the entries."""
    if labels := list(label_differences(first, second)):
        yield from labels
        return
    second = aligned(second, first)
    yield from edge_differences(first, second)
    for v in first.order:
        yield from entry_differences(first, second, v, tolerance)[1]


def label_differences(first: Network, second: Network) -> Iterator[Difference]:
    """The variables that only one network has, and those whose states differ."""
    matched = set()
    for v, name in enumerate(first.variables):
        u = second.variables.find(name)
        if u is None or u in matched:
            yield Difference(f"variable {name}", "present", "absent", [name])
            continue
        matched.add(u)
        codes = {second.states[u].find(state) for state in first.states[v]}
        if codes != set(range(second.cards[u])) or len(codes) != first.cards[v]:
            yield Difference(f"states of {name}", [*first.states[v]], [*second.states[u]], [name])
    for u, name in enumerate(second.variables):
        if u not in matched:
            yield Difference(f"variable {name}", "absent", "present", [name])


def aligned(network: Network, like: Network) -> Network:
    """`network` with its variables and states in the order of `like`, whose labels it has."""
    order = [network.variable(name) for name in like.variables]
    new = {u: v for v, u in enumerate(order)}
    states = {u: [network.state(u, state) for state in like.states[v]] for u, v in new.items()}
    parents = [[new[parent] for parent in network.parents[u]] for u in order]
    cpds = [network.cpds[u][np.ix_(*(states[x] for x in network.family(u)))] for u in order]
    return Network(like.variables, like.states, parents, cpds)


def edge_differences(first: Network, second: Network) -> Iterator[Difference]:
    """The edges that only one of two aligned networks has."""
    ours, theirs = set(first.edges), set(second.edges)
    for a, b in sorted(ours ^ theirs):
        ends = [first.variables[a], first.variables[b]]
        subject = f"edge {ends[0]} → {ends[1]}"
        if (a, b) in ours:
            yield Difference(subject, "present", "reversed" if (b, a) in theirs else "absent", ends)
        elif (b, a) not in ours:
            yield Difference(subject, "absent", "present", ends)


def entry_differences(
    first: Network, second: Network, v: int, tolerance: float
) -> tuple[int, list[Difference]]:
    """How many entries of a CPD differ, and those that differ most.

    Where the parents differ, each CPD is repeated over the parents that only the other has.
    """
    scope = [*dict.fromkeys(first.parents[v] + second.parents[v]), v]
    check_memory(32 * prod(first.shape(scope)), f"Comparing the CPDs of {first.variables[v]!r}")
    ours, theirs = np.broadcast_arrays(
        *(Factor(side.family(v), side.cpds[v]).over(scope) for side in (first, second))
    )
    entries = np.flatnonzero(unlike(ours, theirs, tolerance))
    distances = np.abs(ours.flat[entries] - theirs.flat[entries]).round(12)
    names, listed = [first.variables[u] for u in scope], []
    for flat in entries[np.argsort(-distances, kind="stable")[:MOST_ENTRIES]]:
        index = np.unravel_index(flat, ours.shape)
        subject = first.describe_entry(scope, map(int, index))
        listed.append(Difference(subject, float(ours[index]), float(theirs[index]), names))
    return len(entries), listed


def unlike(first: Floats, second: Floats, tolerance: float) -> NDArray[np.bool_]:
    """Where probabilities differ. However small, the possible differs from the impossible."""
    return (np.abs(first - second) > tolerance) | ((first == 0) != (second == 0))
