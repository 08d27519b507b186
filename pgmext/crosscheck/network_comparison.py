"""Whether two networks are the same distribution, and if not, where they part."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from pgmext import reference
from pgmext.bridge import Model, as_network
from pgmext.core import MAX_MEMORY, Network, PgmextError, TooLargeError
from pgmext.crosscheck.network_differences import (
    Difference,
    aligned,
    edge_differences,
    entry_differences,
    label_differences,
    unlike,
)
from pgmext.engine import Engine
from pgmext.report import Block, Heading, Report, Reportable, Sentence, Table

MOST_ROWS = 12  # in each table of the report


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

    def report(self) -> Report:
        blocks: list[Block] = [Heading(self._title), Sentence(self._conclusion)]
        for kind, differences, count in (
            ("Labels", self.labels, len(self.labels)),
            ("Edges", self.edges, len(self.edges)),
            ("Entries", self.cells, self.cell_count),
        ):
            if rows := [
                [d.subject, _show(d.first), _show(d.second)] for d in differences[:MOST_ROWS]
            ]:
                shown = f"{len(rows)} of " * (len(rows) < count)
                blocks.append(Heading(f"{kind} that differ ({shown}{count:,})", 2))
                blocks.append(Table(["", "first", "second"], rows))
        return Report(blocks)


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
    first, second = as_network(a), as_network(b)
    if labels := list(label_differences(first, second)):
        why = "They have different variables or states, so edges and entries were not compared."
        return NetworkComparison(
            False, labels, [], [], 0, None, tolerance, "Different distributions", why
        )
    second = aligned(second, first)
    edges = list(edge_differences(first, second))
    by_cpd = {v: entry_differences(first, second, v, tolerance) for v in first.order}
    changed = [v for v, (count, _) in by_cpd.items() if count]
    entries = [entry for v in changed for entry in by_cpd[v][1]]
    entries.sort(key=lambda entry: -round(abs(entry.first - entry.second), 12))
    limit = MAX_MEMORY if max_memory is None else max_memory
    ok, moved, title = False, None, "Not shown to be the same distribution"
    try:
        ok = all(_same_family(first, second, v, tolerance, limit) for v in changed)
        title = "The same distribution" if ok else "Different distributions"
        moved = None if ok else _largest_move(first, second, tolerance, limit)
        conclusion = _conclusion(ok, bool(edges or entries), moved, tolerance)
    except TooLargeError as refusal:
        conclusion = f"Their CPDs differ, and their marginals are out of reach. {refusal}"
    count = sum(count for count, _ in by_cpd.values())
    return NetworkComparison(ok, [], edges, entries, count, moved, tolerance, title, conclusion)


def _same_family(
    first: Network, second: Network, v: int, tolerance: float, max_memory: float
) -> bool:
    """Whether both networks give the same distribution to the family that `v` has in either.

    If they do for each CPD that differs, they are equal: the divergence of each from the other,
    summed, is an average of the CPDs' logarithms that depends on these families alone.
    """
    for family in {first.family(v), second.family(v)}:
        joints = [
            reference.posterior(network, family, {}, max_memory=max_memory)
            for network in (first, second)
        ]
        if unlike(joints[0], joints[1], tolerance).any():
            return False
        reached = joints[0].any(axis=-1)  # a rare configuration matters as much as a common one
        ours, theirs = (p[reached] / p[reached].sum(axis=-1, keepdims=True) for p in joints)
        if unlike(ours, theirs, tolerance).any():
            return False
    return True


def _largest_move(
    first: Network, second: Network, tolerance: float, max_memory: float
) -> Move | None:
    before, after = (Engine(network, max_memory).marginals({}) for network in (first, second))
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
    return (
        f"The marginal that moves most is P({moved.variable}={moved.state}), "
        f"from {_show(moved.first)} to {_show(moved.second)}."
    )


def _show(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return f"{value:.10g}" if isinstance(value, float) else str(value)
