"""What to adjust for to learn a causal effect from observations, and why another set will not do.

`pgmext.graph.adjustment` has the criterion. This module takes labels in and tells the result.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import islice
from typing import Any

from pgmext.bridge import as_dag, as_graph
from pgmext.core import Captions, Dag, count_of, whole_number
from pgmext.graph import Conditioned, Path
from pgmext.graph.adjustment import AdjustmentCriterion
from pgmext.reasons.dseparation import PATH_WIDTH, select_apart, spell_names, spell_set, step_blocks
from pgmext.reasons.pictures import NetworkPicture
from pgmext.reasons.reporting import Summarised, about
from pgmext.report import Blocks, Figure, Heading, Picture, Table


@dataclass(frozen=True, eq=False)
class AdjustmentCheck(Summarised):
    """Whether adjusting for `given` yields the effect of `x` on `y`.

    Attributes
    ----------
    x, y, given : tuple of hashable
    valid : bool
        It is the result's truth value.
    reason : str
    node : hashable or None
        A member of `given` that is latent, or on or below a causal path.
    path : Path or None
        That causal path. With no such `node`, a shortest non-causal path that is left open.
    """

    x: tuple[Hashable, ...]
    y: tuple[Hashable, ...]
    given: tuple[Hashable, ...]
    valid: bool
    reason: str
    node: Hashable | None
    path: Path | None
    _graph: Conditioned
    _drawn: list[Path]

    def __bool__(self) -> bool:
        return self.valid

    def plot(self) -> Picture:
        """The graph, with the path that spoils the adjustment, or else one that it blocks."""
        ends = self.x + self.y
        return NetworkPicture(self._graph, ends, "exposure or outcome", self._drawn).draw()

    def _blocks(self) -> Blocks:
        return [*self._summary(), *about(self._graph.dag)]

    def _summary(self) -> Blocks:
        subject, effect = self._subject("The"), _effect(self._graph.dag, self)
        yield Heading(f"{subject} is {'an' if self.valid else 'no'} adjustment set for {effect}")
        yield self.reason
        yield from self._path_blocks()

    def _subject(self, article: str) -> str:
        names = spell_names(self._graph.dag, self.given)
        return f"{{{names}}}" if self.given else f"{article} empty set"

    def _path_blocks(self) -> Blocks:
        if self.path:
            path, causal = self.path.captioned(self._graph.dag), self.node is not None
            yield Heading(f"{'Causal' if causal else 'Open'}: {path.spell(PATH_WIDTH)}", 2)
            yield from () if causal and path.open else step_blocks(path)
            yield Figure("What spoils the adjustment.", self.plot)


@dataclass(frozen=True, eq=False)
class AdjustmentSets(Summarised):
    """The minimal adjustment sets for the effect of `x` on `y`.

    Attributes
    ----------
    x, y : tuple of hashable
    sets : list of frozenset
        Smallest first. ``[frozenset()]`` if no adjustment is needed, and ``[]`` if none will do.
    truncated : bool
        Whether there are more than `sets` holds.
    """

    x: tuple[Hashable, ...]
    y: tuple[Hashable, ...]
    sets: list[frozenset[Hashable]]
    truncated: bool
    _criterion: AdjustmentCriterion

    def plot(self) -> Picture:
        """The graph with the first set, and a path that it blocks; or what spoils every set."""
        return self._example().plot()

    def _blocks(self) -> Blocks:
        return [*self._summary(), *about(self._criterion.dag)]

    def _summary(self) -> Blocks:
        dag = self._criterion.dag
        yield Heading(f"Adjustment sets for {_effect(dag, self)}")
        if not self.sets:
            check = self._example()
            fails = check._subject("the")
            yield f"There is none. If any set served, {fails} would, but it leaves a path open."
            yield from check._path_blocks()
        elif not self.sets[0]:
            yield "No adjustment is needed: the empty set serves."
        else:
            rows = [[spell_names(dag, sorted(z, key=dag.variable), len(z))] for z in self.sets]
            tally = f"There {'are' if rows[1:] else 'is'} {count_of(len(rows), 'minimal set')}."
            if self.truncated:
                tally = f"The listing stopped at {len(rows):,}; there are more, perhaps smaller."
            yield f"{tally} Each line is a set that serves, and has no variable to spare."
            yield Table([""], rows)
        if not self._criterion.causal:
            yield "There is no causal path, so the graph allows no effect."

    def _example(self) -> AdjustmentCheck:
        criterion = self._criterion
        members = criterion.dag.select(set(self.sets[0])) if self.sets else criterion.candidates
        return _check(criterion, sorted(members))


def _effect(dag: Dag, result: AdjustmentCheck | AdjustmentSets) -> str:
    return f"the effect of {spell_set(dag, result.x)} on {spell_set(dag, result.y)}"


def adjustment_sets(
    graph: Any, x: Any, y: Any, *, latents: Any = (), max_sets: int = 100
) -> AdjustmentSets:
    """Find the minimal sets Z for which P(y | do(x)) = Σ P(y | x, z) P(z), whatever the CPDs hold.

    Parameters
    ----------
    graph : pgmpy model, pgmpy DAG or networkx DiGraph
        Its edges are taken as causal, with no common cause left out.
    x, y : node or collection of nodes
        The exposures and the outcomes.
    latents : node or collection of nodes
        Variables that are not measured, beside those that the model marks. No set holds one.
    max_sets : int
        The most sets to list. There can be exponentially many.

    Returns
    -------
    AdjustmentSets

    See Also
    --------
    check_adjustment : Whether a set of your own serves.

    Examples
    --------
    >>> import networkx as nx
    >>> graph = nx.DiGraph([("a", "x"), ("a", "b"), ("b", "y"), ("x", "m"), ("m", "y")])
    >>> adjustment_sets(graph, "x", "y").sets
    [frozenset({'a'}), frozenset({'b'})]
    """
    whole_number(max_sets, "max_sets", least=1)
    criterion, _ = _prepare(graph, x, y, (), latents)
    coded = list(islice(criterion.minimal_sets(), max_sets + 1))
    ranked = sorted(coded, key=lambda members: (len(members), sorted(members)))[:max_sets]
    xs, ys, *sets = (tuple(criterion.dag.labels(z)) for z in (criterion.x, criterion.y, *ranked))
    return AdjustmentSets(xs, ys, list(map(frozenset, sets)), len(coded) > max_sets, criterion)


def check_adjustment(
    graph: Any, x: Any, y: Any, given: Any = (), *, latents: Any = ()
) -> AdjustmentCheck:
    """Say whether adjusting for `given` yields P(y | do(x)) whatever the CPDs hold, or why not.

    Parameters
    ----------
    graph, x, y, latents
        As for `adjustment_sets`.
    given : node or collection of nodes
        It need not be minimal.

    Returns
    -------
    AdjustmentCheck

    See Also
    --------
    adjustment_sets, trace_dseparation

    Examples
    --------
    >>> import networkx as nx
    >>> graph = nx.DiGraph([("a", "x"), ("a", "y"), ("x", "m"), ("m", "y")])
    >>> check = check_adjustment(graph, "x", "y", ["a", "m"])
    >>> check.valid, check.node, str(check.path)
    (False, 'm', 'x → m → y')
    """
    return _check(*_prepare(graph, x, y, given, latents))


def _prepare(
    graph: Any, x: Any, y: Any, given: Any, latents: Any
) -> tuple[AdjustmentCriterion, list[int]]:
    dag = as_dag(as_graph(graph, x, y, given, latents))
    xs, ys, zs = select_apart(dag, x=x, y=y, given=given)
    marked = [v for v, annotation in dag.annotations.items() if annotation.latent]
    return AdjustmentCriterion(dag, xs, ys, {*dag.select(latents), *marked}), zs


def _check(criterion: AdjustmentCriterion, given: list[int]) -> AdjustmentCheck:
    dag, graph = criterion.dag, Conditioned(criterion.dag, given)
    caption, node, descent = Captions(dag).variable, None, list[int]()
    route: list[int] | None
    if forbidden := [v for v in given if v in criterion.forbidden]:
        route, descent = criterion.causal_route(forbidden[0])
        node, top = dag.labels([forbidden[0], descent[0]])
        place = f"descends from {caption(top)}, which is" if descent[1:] else "is"
        reason = f"{caption(node)} {place} on a causal path"
        reason += ", so adjusting for it can distort the effect."
    elif route := criterion.biasing_route(given):
        reason = "It leaves a non-causal path open, which can bias the estimate."
    elif latent := [v for v in given if v in criterion.latent]:
        node = dag.variables[latent[0]]
        reason = f"{caption(node)} is latent, so there are no values to adjust for."
    else:
        reason = "It leaves no non-causal path open, and holds nothing on or below a causal one."
    valid, path = node is None and route is None, graph.trace(route) if route else None
    routes = route or criterion.biasing_route(()) or [], descent
    drawn = [graph.trace(variables) for variables in routes if variables[1:]]
    xs, ys, zs = (tuple(dag.labels(codes)) for codes in (criterion.x, criterion.y, given))
    return AdjustmentCheck(xs, ys, zs, valid, reason, node, path, graph, drawn)
