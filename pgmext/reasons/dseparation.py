"""Whether two sets of variables are d-separated, with the paths that decide it.

`pgmext.graph` has the rules and the searches. This module takes labels in and tells the result.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import combinations, islice
from typing import TYPE_CHECKING, Any

from pgmext.bridge import as_graph, encode_model
from pgmext.core import (
    Dag,
    Network,
    Not,
    PgmextError,
    encode_evidence,
    listing,
    observed_states,
    whole_number,
)
from pgmext.graph import Conditioned, Path
from pgmext.reasons.pictures import draw_paths, name_box
from pgmext.reasons.wording import Summarised, about, namer
from pgmext.report import Block, Figure, Heading, Report, Sentence, Table
from pgmext.report.jsonable import jsonable

if TYPE_CHECKING:
    import matplotlib.figure

_MOST_STEPS = 30  # inner nodes that get a row each; past that, a path gets one row
_WIDTH = 400  # characters of a path


@dataclass(frozen=True, eq=False)
class DSeparation(Summarised):
    """The verdict on a d-separation query, and the paths behind it.

    Attributes
    ----------
    x, y, given : tuple of hashable
    separated : bool
    weighed, do : tuple of hashable
        The variables whose findings leave them several states, and those that are set.
    """

    x: tuple[Hashable, ...]
    y: tuple[Hashable, ...]
    given: tuple[Hashable, ...]
    separated: bool
    weighed: tuple[Hashable, ...]
    do: tuple[Hashable, ...]
    _model: Dag  # before any intervention
    _graph: Conditioned
    _route: list[int] | None
    _max_paths: int

    @cached_property
    def open_path(self) -> Path | None:
        """A shortest open path."""
        return self._graph.trace(self._route) if self._route else None

    @property
    def paths(self) -> list[Path]:
        """Up to ``max_paths`` paths: open before blocked, then short before long.

        They are listed on first use, so the verdict alone never waits for them.
        """
        return self._listed[: self._max_paths]

    @property
    def truncated(self) -> bool:
        """Whether there are more paths than `paths` holds."""
        return len(self._listed) > self._max_paths

    @cached_property
    def _listed(self) -> list[Path]:
        x, y = (list(map(self._graph.dag.variable, ends)) for ends in (self.x, self.y))
        return list(islice(self._graph.paths(x, y), self._max_paths + 1))

    def to_dict(self) -> dict[str, Any]:
        listed = {"open_path": self.open_path, "truncated": self.truncated, "paths": self.paths}
        return super().to_dict() | jsonable(listed)

    def report(self) -> Report:
        return Report([*self.summary().blocks, *about(self._model)])

    def summary(self) -> Report:
        verdict = "d-" * self._model.directed + ("separated" if self.separated else "connected")
        weighed = "likelihoods on {}" if len(self.weighed) > 1 else "a likelihood on {}"
        kinds = {"do({})": self.do, "{}": self.given, weighed: self.weighed}
        known = ", ".join(
            kind.format(spell_names(self._model, names)) for kind, names in kinds.items() if names
        )
        given = f"given {known}" if known else "with nothing observed"
        x, y = spell_set(self._model, self.x), spell_set(self._model, self.y)
        return Report(
            [
                Heading(f"{x} and {y} are {verdict} {given}"),
                Sentence(self._tally()),
                *self._path_blocks(),
                Figure("The paths, and the nodes that block them.", self.plot),
            ]
        )

    def plot(self) -> matplotlib.figure.Figure:
        """The graph, or the part with the first paths, with open paths and blockers marked."""
        ends, box = [*self.x, *self.y], partial(name_box, self._model)
        return draw_paths(self._graph, ends, self._shown(), "queried", box)

    def _shown(self) -> list[Path]:
        return self.paths or ([self.open_path] if self.open_path else [])

    def _tally(self) -> str:
        count, passable = len(self.paths), sum(path.open for path in self.paths)
        if not self._listed:
            tally = "No path joins them"
        elif self.truncated:
            tally = "Every path is blocked" if self.separated else "At least one path is open"
        elif count == 1:
            tally = f"The only path is {'blocked' if self.separated else 'open'}"
        elif self.separated:
            tally = "Both paths are blocked" if count == 2 else f"All {count:,} paths are blocked"
        else:
            tally = f"{passable:,} of the {count:,} paths {'is' if passable == 1 else 'are'} open"
        numbers = "CPDs" if self._graph.dag.directed else "factors"
        if self.separated:
            return f"{tally}, so they are independent whatever the {numbers} hold."
        return f"{tally}, so they can be dependent. Whether they are depends on the {numbers}."

    def _path_blocks(self) -> Iterator[Block]:
        paths = [path.renamed(namer(self._model)) for path in self._shown()]
        brief = sum(len(path.nodes) - 2 for path in paths) > _MOST_STEPS
        for path in paths[:1] if brief else paths:
            yield Heading(f"{'Open' if path.open else 'Blocked'}: {path.spell(_WIDTH)}", 2)
            yield from step_blocks(path)
        if brief and len(paths) > 1:
            yield Heading("The other paths", 2)
            rows = [
                [f"{number}.", f"{p.spell(_WIDTH)}: {p.reason}"]
                for number, p in enumerate(paths[1:], 2)
            ]
            yield Table(["", ""], rows)
        if self.truncated:
            stop = f"The listing stopped at {self._max_paths:,}"
            if self._listed[-1].open:
                yield Sentence(f"{stop}; there are more open paths.")
            else:
                yield Sentence(f"{stop}; the paths that remain are all blocked.")


def step_blocks(path: Path) -> Iterator[Block]:
    """What each inner node does to `path`."""
    steps = list(path.steps)
    if not steps:
        yield Sentence("Nothing can block a single edge.")
        return
    if len(steps) > _MOST_STEPS:
        steps = [step for step in steps if step.blocks or (path.open and step.collider)]
        del steps[_MOST_STEPS:]
    if steps:
        rows = [[str(s.node), s.role, "blocks" if s.blocks else "open", s.reason] for s in steps]
        yield Table([""] * 4, rows)
    if len(steps) < len(path.steps):
        yield Sentence(f"{len(path.steps) - len(steps):,} inner nodes are not shown.")


def spell_names(model: Dag, variables: Iterable[Hashable], most: int = 5) -> str:
    """The first few, by their captions."""
    return listing(map(namer(model), variables), most)


def spell_set(model: Dag, variables: Collection[Hashable]) -> str:
    """One variable, or several in braces."""
    names = spell_names(model, variables)
    return names if len(variables) == 1 else f"{{{names}}}"


def as_presented(graph: Any) -> Any:
    """A pgmpy model as a network, if it has a name or captions that its bare graph would lose."""
    if hasattr(graph, "add_cpds") and (
        graph.name or any("annotation" in data for data in graph.nodes.values())
    ):
        with suppress(PgmextError):  # its CPDs may be missing
            return encode_model(graph)
    return graph


def trace_dseparation(
    graph: Any, x: Any, y: Any, given: Any = (), max_paths: int = 100, *, do: Any = ()
) -> DSeparation:
    """Say whether `x` and `y` are d-separated by `given`, and why.

    The verdict and one open path take linear time, however many paths there are.

    Parameters
    ----------
    graph : pgmpy model, pgmpy DAG or networkx graph
        In a Markov network, factor graph or undirected graph, any observed node blocks a path.
    x, y : node or collection of nodes
        Between sets, the paths are those whose inner nodes belong to neither set.
    given : node, collection of nodes, or evidence
        The observed nodes. A finding that leaves several states only opens colliders.
    max_paths : int
        The most paths to list.
    do : node or collection of nodes
        Those that an intervention sets. They lose their parents, and block as observed ones do.

    Returns
    -------
    DSeparation

    See Also
    --------
    explain : How much the findings on the open paths move a target.
    check_imap : Whether a distribution has the independencies that a graph claims.

    Examples
    --------
    >>> import networkx as nx
    >>> graph = nx.DiGraph([("a", "e"), ("f", "e"), ("f", "b"), ("e", "c")])
    >>> print(trace_dseparation(graph, "a", "b", given="c"))
    a and b are d-connected given c
    The only path is open, so they can be dependent. Whether they are depends on the CPDs.
    <BLANKLINE>
    Open: a → e ← f → b
    e  head-to-head  open  e's descendant c is observed
    f  tail-to-tail  open  f is not observed
    """
    whole_number(max_paths, "max_paths")
    dag = model = as_graph(as_presented(graph), x, y, given, do)
    weighed = _weighed(graph, dag, given)
    observed = [dag.variables[v] for v in _select(dag, given) if v not in weighed]
    xs, ys, zs, forced = select_apart(dag, x=x, y=y, given=observed, do=do)
    if forced:
        if not dag.directed:
            raise PgmextError("An intervention needs a directed graph.")
        select_apart(dag, given=given, do=do)
        dag = dag.without_parents(forced)
    conditioned = Conditioned(dag, zs, weighed, forced)
    route = conditioned.open_route(xs, ys)
    x, y, given, soft, do = (
        tuple(dag.variables[v] for v in codes) for codes in (xs, ys, zs, weighed, forced)
    )
    return DSeparation(
        x, y, given, route is None, soft, do, model, conditioned, route, int(max_paths)
    )


def select_apart(dag: Dag, **roles: Any) -> list[list[int]]:
    """The codes of the variables in each role. None may have two, and `x` and `y` need some."""
    sets = {role: _select(dag, labels) for role, labels in roles.items()}
    for role in "xy":
        if sets.get(role) == []:
            raise PgmextError(f"{role} is empty. Name at least one variable.")
    for first, second in combinations(sets, 2):
        if shared := sorted(set(sets[first]) & set(sets[second])):
            raise PgmextError(
                f"{dag.variables[shared[0]]!r} is in both {first} and {second}. "
                "The two ends and the other variables must not overlap."
            )
    return list(sets.values())


def _select(dag: Dag, labels: Any) -> list[int]:
    evidence = hasattr(labels, "items")
    return [] if labels is None else dag.select(list(labels.keys()) if evidence else labels)


def _weighed(graph: Any, dag: Dag, given: Any) -> list[int]:
    """The variables to which `given`, if it is evidence, leaves more than one state."""
    findings = given.items() if hasattr(given, "items") else ()
    loose = {
        v: f for v, f in findings if isinstance(f, Collection | Not) and not isinstance(f, str)
    }
    if not loose:
        return []
    network = dag if isinstance(dag, Network) else encode_model(graph)
    coded = encode_evidence(network, loose)
    return dag.select([network.variables[v] for v in sorted(coded.keys() - observed_states(coded))])
