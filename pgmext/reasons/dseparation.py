"""Whether two sets of variables are d-separated, with the paths that decide it.

`pgmext.graph` has the rules and the searches. This module takes labels in and tells the result.
"""

from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, islice
from typing import Any

from pgmext.bridge import as_graph, encode_model
from pgmext.core import Captions, Dag, DynamicNetwork, Network, PgmextError, listing, whole_number
from pgmext.core.evidence import Not, encode_evidence, observed_states
from pgmext.graph import Conditioned, Path
from pgmext.reasons.pictures import NetworkPicture
from pgmext.reasons.reporting import Summarised, about
from pgmext.report import Blocks, Figure, Heading, Picture, Table

_MOST_STEPS = 30  # inner nodes that get a row each; past that, a path gets one row
PATH_WIDTH = 400  # in characters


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

    def plot(self) -> Picture:
        """The graph, or the part with the first paths, with open paths and blockers marked."""
        return NetworkPicture(self._graph, self.x + self.y, "queried", self._shown()).draw()

    def _facts(self) -> dict[str, object]:
        return {"open_path": self.open_path, "truncated": self.truncated, "paths": self.paths}

    def _blocks(self) -> Blocks:
        return [*self._summary(), *about(self._graph.dag)]

    def _summary(self) -> Blocks:
        dag = self._graph.dag
        verdict = "d-" * dag.directed + ("separated" if self.separated else "connected")
        weighed = "likelihoods on {}" if len(self.weighed) > 1 else "a likelihood on {}"
        kinds = {"do({})": self.do, "{}": self.given, weighed: self.weighed}
        known = [kind.format(spell_names(dag, names)) for kind, names in kinds.items() if names]
        given = f"given {', '.join(known)}" if known else "with nothing observed"
        x, y = spell_set(dag, self.x), spell_set(dag, self.y)
        yield Heading(f"{x} and {y} are {verdict} {given}")
        yield self._tally()
        yield from self._path_blocks()
        yield Figure("The paths, and the nodes that block them.", self.plot)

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

    def _path_blocks(self) -> Blocks:
        paths = [path.captioned(self._graph.dag) for path in self._shown()]
        brief = sum(len(path.steps) for path in paths) > _MOST_STEPS
        for path in paths[:1] if brief else paths:
            yield Heading(f"{'Open' if path.open else 'Blocked'}: {path.spell(PATH_WIDTH)}", 2)
            yield from step_blocks(path)
        if brief and len(paths) > 1:
            lines = (f"{path.spell(PATH_WIDTH)}: {path.reason}" for path in paths[1:])
            yield Heading("The other paths", 2)
            yield Table(["", ""], ((f"{number}.", line) for number, line in enumerate(lines, 2)))
        if self.truncated:
            more = self._listed[-1].open
            rest = "there are more open paths" if more else "the paths that remain are all blocked"
            yield f"The listing stopped at {self._max_paths:,}; {rest}."


def step_blocks(path: Path) -> Blocks:
    """What each inner node does to `path`."""
    steps = list(path.steps)
    if len(steps) > _MOST_STEPS:
        steps = (path.blockers or path.colliders)[:_MOST_STEPS]
    if steps:
        rows = [[s.node, s.role, "blocks" if s.blocks else "open", s.reason] for s in steps]
        yield Table([""] * 4, rows)
    if not path.steps:
        yield "Nothing can block a single edge."
    elif len(steps) < len(path.steps):
        yield f"{len(path.steps) - len(steps):,} inner nodes are not shown."


def spell_names(graph: Dag, variables: Iterable[Hashable], most: int = 5) -> str:
    """The first few, by their captions."""
    return listing(map(Captions(graph).variable, variables), most)


def spell_set(graph: Dag, variables: Collection[Hashable]) -> str:
    """One variable, or several in braces."""
    names = spell_names(graph, variables)
    return names if len(variables) == 1 else f"{{{names}}}"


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
    dag = as_graph(graph, x, y, given, do)
    weighed = _weighed(graph, dag, given)
    observed = dag.labels(v for v in _select(dag, given) if v not in weighed)
    xs, ys, zs, forced = select_apart(dag, x=x, y=y, given=observed, do=do)
    if forced:
        if not dag.directed:
            raise PgmextError("An intervention needs a directed graph.")
        select_apart(dag, given=given, do=do)
        dag = dag.without_parents(forced)
    conditioned = Conditioned(dag, zs, weighed, forced)
    route = conditioned.open_route(xs, ys)
    x, y, given, soft, do = (tuple(dag.labels(codes)) for codes in (xs, ys, zs, weighed, forced))
    return DSeparation(x, y, given, route is None, soft, do, conditioned, route, int(max_paths))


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
    """The variables to which `given`, if it is evidence, leaves more than one state.

    Which state is observed cannot matter, but one that the model lacks is still a mistake.
    """
    findings = {v: f for v, f in given.items() if f is not None} if hasattr(given, "items") else {}
    if not findings:
        return []
    try:
        network = dag if isinstance(dag, Network) else encode_model(graph)
    except PgmextError:  # a bare graph has no states
        loose = (f for f in findings.values() if not isinstance(f, str))
        if any(isinstance(f, Collection | Not) for f in loose):
            raise
        return []
    if isinstance(network, DynamicNetwork):
        network = network.unroll(network.reach(findings))
    coded = encode_evidence(network, findings)
    return dag.select(network.labels(sorted(coded.keys() - observed_states(coded))))
