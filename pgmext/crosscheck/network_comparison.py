"""Whether two networks are the same distribution, and if not, where they part.

Variables and states are matched by label, and never by position.
"""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from math import prod
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from pgmext import engine, reference
from pgmext.bridge import Model, as_network
from pgmext.core import Floats, Network, PgmextError, TooLargeError, check_memory, memory_limit
from pgmext.report import Blocks, Heading, Reportable, Table

MOST_ENTRIES = 100  # listed for one CPD
MOST_ROWS = 12  # in each table of the report
DIFFERENT = "Different distributions"


class Difference(NamedTuple):
    """A `subject`, its value in the `first` network and in the `second`, and its `variables`."""

    subject: str
    first: Any
    second: Any
    variables: Sequence[Hashable]


class Move(NamedTuple):
    """The prior probability of a state in each network."""

    variable: Hashable
    state: Hashable
    first: float
    second: float


@dataclass(frozen=True)
class NetworkComparison(Reportable):
    """Two networks side by side. Each `Difference` has a subject and its value in both.

    Attributes
    ----------
    ok : bool
        Whether they are the same distribution. Edges and entries may differ even so: an edge can
        be reversed or idle, and a distribution can be for parents' states that never occur.
        It is the result's truth value.
    disagreements : list of Difference
        All the differences below, unless it is the same distribution.
    labels : list of Difference
        Variables and states that only one has. If there are any, nothing else is compared.
    edges : list of Difference
    cells : list of Difference
        The CPDs' entries that differ: largest first, and at most a hundred for a CPD.
    cell_count : int
    moved : Move or None
        The marginal that moves most. None if none does, or the networks are too large.
    tolerance : float
    """

    ok: bool
    labels: Sequence[Difference]
    edges: Sequence[Difference]
    cells: Sequence[Difference]
    cell_count: int
    moved: Move | None
    tolerance: float
    _title: str
    _conclusion: str

    def __bool__(self) -> bool:
        return self.ok

    @property
    def disagreements(self) -> list[Difference]:
        return [] if self.ok else [*self.labels, *self.edges, *self.cells]

    def _blocks(self) -> Blocks:
        yield from (Heading(self._title), self._conclusion)
        yield from _table("Labels", self.labels, len(self.labels))
        yield from _table("Edges", self.edges, len(self.edges))
        yield from _table("Entries", self.cells, self.cell_count)


def compare_networks(
    a: Model, b: Model, tolerance: float = 1e-9, *, max_memory: float | None = None
) -> NetworkComparison:
    """Compare two networks by label, whatever the order of their nodes, states and parents.

    Parameters
    ----------
    a, b : DiscreteBayesianNetwork
    tolerance : float
        Probabilities this close are equal, except that zero equals only zero.
    max_memory : float, optional
        Bytes for inference; 4 GiB by default. Networks that need more are not ``ok``.

    Returns
    -------
    NetworkComparison
        With ``ok``, ``disagreements``, ``edges``, ``cells`` and ``moved``.

    See Also
    --------
    pgmext.testing.assert_same_network : Asks for the same edges and CPDs too.

    Examples
    --------
    >>> import pgmext as px
    >>> old, new = px.example_network("gene"), px.example_network("gene")
    >>> new.get_cpds("A").values[:] = [0.4, 0.6]
    >>> result = px.compare_networks(old, new)
    >>> result.ok, result.cells[0].subject, result.moved.variable
    (False, 'P(A=active)', 'A')
    """
    if not (isinstance(tolerance, Real) and 0 <= tolerance < 1):
        raise PgmextError(f"The tolerance must be at least 0 and less than 1, not {tolerance!r}.")
    limit = memory_limit(max_memory)
    first, second = as_network(a), as_network(b)
    if labels := list(_label_differences(first, second)):
        why = "They have different variables or states, so edges and entries were not compared."
        return NetworkComparison(False, labels, [], [], 0, None, tolerance, DIFFERENT, why)
    second = _aligned(second, first)
    edges = list(_edge_differences(first, second))
    by_cpd = {v: _entry_differences(first, second, v, tolerance) for v in first.order}
    changed = [v for v, (count, _) in by_cpd.items() if count]
    entries = [entry for v in changed for entry in by_cpd[v][1]]
    entries.sort(key=lambda entry: -round(abs(entry.first - entry.second), 12))
    ok, moved, title = False, None, "Not shown to be the same distribution"
    try:
        ok = all(_same_family(first, second, v, tolerance, limit) for v in changed)
        title = "The same distribution" if ok else DIFFERENT
        moved = None if ok else _largest_move(first, second, tolerance, limit)
        conclusion = _conclusion(ok, bool(edges or entries), moved, tolerance)
    except TooLargeError as refusal:
        conclusion = f"Their CPDs differ, and their marginals are out of reach. {refusal}"
    count = sum(count for count, _ in by_cpd.values())
    return NetworkComparison(ok, [], edges, entries, count, moved, tolerance, title, conclusion)


def differences(first: Network, second: Network, tolerance: float) -> Iterator[Difference]:
    """The labels that differ or, if none does, the edges and the entries."""
    if labels := list(_label_differences(first, second)):
        yield from labels
        return
    second = _aligned(second, first)
    yield from _edge_differences(first, second)
    for v in first.order:
        yield from _entry_differences(first, second, v, tolerance)[1]


def _label_differences(first: Network, second: Network) -> Iterator[Difference]:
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


def _aligned(network: Network, like: Network) -> Network:
    """`network` with its variables and states in the order of `like`, whose labels it has."""
    order = [network.variable(name) for name in like.variables]
    new = {u: v for v, u in enumerate(order)}
    states = {u: [network.state(u, state) for state in like.states[v]] for u, v in new.items()}
    parents = [[new[parent] for parent in network.parents[u]] for u in order]
    cpds = [network.cpds[u][np.ix_(*(states[x] for x in network.family(u)))] for u in order]
    return Network(like.variables, like.states, parents, cpds)


def _edge_differences(first: Network, second: Network) -> Iterator[Difference]:
    """The edges that only one of two aligned networks has."""
    ours, theirs = set(first.edges), set(second.edges)
    for a, b in sorted(ours ^ theirs):
        ends = first.labels([a, b])
        subject = f"edge {ends[0]} → {ends[1]}"
        if (a, b) in ours:
            yield Difference(subject, "present", "reversed" if (b, a) in theirs else "absent", ends)
        elif (b, a) not in ours:
            yield Difference(subject, "absent", "present", ends)


def _entry_differences(
    first: Network, second: Network, v: int, tolerance: float
) -> tuple[int, list[Difference]]:
    """How many entries of a CPD differ, and those that differ most.

    Where the parents differ, each CPD is repeated over the parents that only the other has.
    """
    scope = [*dict.fromkeys(first.parents[v] + second.parents[v]), v]
    check_memory(32 * prod(first.shape(scope)), f"Comparing the CPDs of {first.variables[v]!r}")
    cpds = (reference.Factor(side.family(v), side.cpds[v]).over(scope) for side in (first, second))
    ours, theirs = np.broadcast_arrays(*cpds)
    entries = np.flatnonzero(_unlike(ours, theirs, tolerance))
    distances = np.abs(ours.flat[entries] - theirs.flat[entries]).round(12)
    names, listed = first.labels(scope), []
    for flat in entries[np.argsort(-distances, kind="stable")[:MOST_ENTRIES]]:
        index = np.unravel_index(flat, ours.shape)
        subject = first.describe_entry(scope, map(int, index))
        listed.append(Difference(subject, float(ours[index]), float(theirs[index]), names))
    return len(entries), listed


def _unlike(first: Floats, second: Floats, tolerance: float) -> Any:
    """Where probabilities differ. However small, the possible differs from the impossible."""
    return (np.abs(first - second) > tolerance) | ((first == 0) != (second == 0))


def _same_family(first: Network, second: Network, v: int, tolerance: float, limit: float) -> bool:
    """Whether both networks give the same distribution to the family that `v` has in either.

    If they do for each CPD that differs, they are equal: the divergence of each from the other,
    summed, is an average of the CPDs' logarithms that depends on these families alone.
    """
    for family in {first.family(v), second.family(v)}:
        joints = [reference.posterior(x, family, {}, max_memory=limit) for x in (first, second)]
        if _unlike(joints[0], joints[1], tolerance).any():
            return False
        reached = joints[0].any(axis=-1)  # a rare configuration matters as much as a common one
        ours, theirs = (p[reached] / p[reached].sum(axis=-1, keepdims=True) for p in joints)
        if _unlike(ours, theirs, tolerance).any():
            return False
    return True


def _largest_move(first: Network, second: Network, tolerance: float, limit: float) -> Move | None:
    before, after = (engine.Engine(network, limit).marginals({}) for network in (first, second))
    moves = [np.abs(before[v] - after[v]).round(14) for v in range(len(first))]
    v = max(first.order, key=lambda v: moves[v].max())
    s = int(moves[v].argmax())
    move = Move(first.variables[v], first.states[v][s], float(before[v][s]), float(after[v][s]))
    return move if moves[v][s] > tolerance else None


def _conclusion(ok: bool, written_differently: bool, moved: Move | None, tolerance: float) -> str:
    if ok and written_differently:
        return f"They are written differently, but agree on every probability to {tolerance:g}."
    if ok:
        return f"They have the same edges, and every entry agrees to {tolerance:g}."
    if moved is None:
        return f"No single variable's marginal moves by more than {tolerance:g}."
    change = f"from {_show(moved.first)} to {_show(moved.second)}"
    return f"The marginal that moves most is P({moved.variable}={moved.state}), {change}."


def _table(kind: str, listed: Sequence[Difference], count: int) -> Blocks:
    if rows := [[d.subject, _show(d.first), _show(d.second)] for d in listed[:MOST_ROWS]]:
        shown = f"{len(rows)} of " if len(rows) < count else ""
        yield Heading(f"{kind} that differ ({shown}{count:,})", 2)
        yield Table(["", "first", "second"], rows)


def _show(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return f"{value:.10g}" if isinstance(value, float) else str(value)
