"""Score-based structure learning: the graph with the best score that a search can find.

A score rewards a graph for fitting the data and charges it for its parameters. Finding the best is
NP-hard (Chickering, 1996), so the search is exact only while that is quick.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from pgmext.core import MAX_MEMORY, Dag, as_generator, count_of, unknown
from pgmext.report import Block, Figure, Heading, Report, Reportable, Sentence, Table
from pgmext.report.jsonable import jsonable
from pgmext.structure.bitsets import mask_of, members
from pgmext.structure.cpdag import compelled_edges
from pgmext.structure.exact_search import find_optimum, is_quick
from pgmext.structure.family_scores import FamilyScores
from pgmext.structure.hill_climbing import climb
from pgmext.structure.inputs import SearchData
from pgmext.structure.order_search import search_orders
from pgmext.structure.presentation import describe_data, describe_direction, draw_edges
from pgmext.structure.scores import Score
from pgmext.structure.search_space import SearchSpace

if TYPE_CHECKING:
    import matplotlib.figure

    from pgmext.structure.observed_score import ObservedScore

METHODS = {
    "hill-climb": "hill climbing, which stops at the first local optimum",
    "order": "a search over orderings, which does not prove that no graph is better",
    "exact": "dynamic programming, so no graph within the limits is better",
}


@dataclass(frozen=True, eq=False)
class ScoredGraph(Reportable):
    """The graph that a score-based search found."""

    dag: Dag
    score: float
    method: str
    data: SearchData = field(repr=False)
    space: SearchSpace = field(repr=False)
    formula: Score = field(repr=False)
    max_memory: float = field(repr=False)

    def edges(self) -> list[dict[str, Any]]:
        """Each edge, what the score would lose without it, and whether its direction is fixed.

        A direction is open if an allowed graph with the same independencies reverses the edge.
        """
        names, compelled = self.dag.variables, compelled_edges(self.dag, self.space.one_way)
        edges: list[dict[str, Any]] = [
            {
                "parent": names[u],
                "child": names[v],
                "gain": self._gains[u, v],
                "compelled": bool(compelled[u, v]),
                "fixed_by_user": bool(self.space.one_way[u, v]),
            }
            for u, v in self.dag.edges
        ]
        return sorted(edges, key=lambda edge: -round(edge["gain"], 6))

    @cached_property
    def _gains(self) -> dict[tuple[int, int], float]:
        """With missing values they take EM, so they wait until they are asked for."""
        scorer = _scorer(self.data, self.space, self.formula, self.max_memory)
        return scorer.edge_gains(list(map(mask_of, self.dag.parents)))

    def report(self) -> Report:
        """The score, how it was reached, and the edges from the strongest down."""
        how, cells, size = METHODS[self.method], "", count_of(len(self.dag.edges), "edge")
        if self.data.missing_cells:
            how = "structural EM, which uses every row and stops at a local optimum"
            cells = ", on the observed cells"
        blocks: list[Block] = [
            Heading("Graph learned by score"),
            Sentence(describe_data(self.data)),
            Sentence(f"The graph has {size} and a {self.formula.name} score of {self.score:,.2f}."),
            Sentence(f"It was found by {how}."),
        ]
        if edges := self.edges():
            rows = [
                [
                    f"{edge['parent']} → {edge['child']}",
                    f"{edge['gain']:z,.2f}",
                    describe_direction(edge["compelled"], edge["fixed_by_user"]),
                ]
                for edge in edges
            ]
            blocks += [
                Table(["edge", "gain", "direction"], rows),
                Sentence(f"The gain is what the score would lose without the edge{cells}."),
            ]
        if not all(edge["compelled"] for edge in edges):
            blocks += [
                Sentence("An open edge is reversed in a graph with the same independencies.")
            ]
        return Report([*blocks, Figure("The learned graph.", self.plot)])

    def plot(self) -> matplotlib.figure.Figure:
        """The graph, with a dashed arrow where the direction is open."""
        compelled = compelled_edges(self.dag, self.space.one_way)
        fixed = [edge for edge in self.dag.edges if compelled[edge]]
        others = [edge for edge in self.dag.edges if not compelled[edge]]
        return draw_edges(self.dag.variables, fixed, others, open_arrows=True)

    def to_dict(self) -> dict[str, Any]:
        """The facts of the report, unrounded."""
        facts = {
            "variables": self.dag.variables,
            "score": self.score,
            "scoring_method": self.formula.name,
            "method": self.method,
            "rows": self.data.total,
            "missing_cells": self.data.missing_cells,
            "edges": self.edges(),
        }
        return jsonable(facts)


def search_by_score(
    data: SearchData,
    space: SearchSpace,
    score: Score,
    *,
    method: str = "auto",
    seed: int | None = 0,
    max_memory: float = MAX_MEMORY,
) -> ScoredGraph:
    """What `pgmext.ScoreSearch` does, without importing scikit-learn."""
    if method not in ("auto", *METHODS):
        raise unknown(method, ["auto", *METHODS], "method")
    rng, scorer = as_generator(seed), _scorer(data, space, score, max_memory)

    def search(families: FamilyScores, start: Sequence[int]) -> list[int]:
        nonlocal method
        if method == "auto":
            method = "exact" if is_quick(families) else "order"
        if method == "order":
            return search_orders(families, start, int(rng.integers(2**32)))
        return find_optimum(families, max_memory) if method == "exact" else climb(families, start)

    if isinstance(scorer, FamilyScores):
        graph = search(scorer, space.required)
    else:
        from pgmext.structure.structural_em import structural_em

        graph = structural_em(scorer, space, search, rng)
    dag = Dag(data.variables, map(members, graph))
    return ScoredGraph(dag, scorer.total(graph), method, data, space, score, max_memory)


def _scorer(
    data: SearchData, space: SearchSpace, score: Score, max_memory: float
) -> FamilyScores | ObservedScore:
    if not data.missing_cells:
        return FamilyScores(data.counter(), score, space)
    from pgmext.structure.observed_score import ObservedScore

    return ObservedScore(data, score, max_memory)
