"""The score-based approach: the graph with the best score that a search can find."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import pandas as pd

from pgmext.core import MISSING, Dag, Dataset, as_generator, count_of, unknown
from pgmext.report import Block, Figure, Heading, Report, Reportable, Sentence, Table
from pgmext.report.jsonable import jsonable
from pgmext.structure.bitsets import members
from pgmext.structure.counting import RowCounter
from pgmext.structure.cpdag import compelled_edges
from pgmext.structure.exact_search import find_optimum, is_quick
from pgmext.structure.family_scores import FamilyScores
from pgmext.structure.hill_climbing import climb
from pgmext.structure.inputs import discrete_data
from pgmext.structure.order_search import search_orders
from pgmext.structure.presentation import describe_data, draw_edges
from pgmext.structure.scores import BicScore, Score
from pgmext.structure.search_space import SearchSpace

if TYPE_CHECKING:
    import matplotlib.figure

METHODS = {
    "hill-climb": "hill climbing, which stops at the first local optimum",
    "order": "a search over orderings, which does not prove that no graph is better",
    "exact": "dynamic programming, so no graph within the limits is better",
}


@dataclass(frozen=True, eq=False)
class ScoredGraph(Reportable):
    """The graph that a score-based search found.

    Attributes
    ----------
    dag : Dag
    score : float
    scoring_method, method : str
    rows, missing_cells : int
    """

    dag: Dag
    score: float
    scoring_method: str
    method: str
    rows: int
    missing_cells: int
    _gains: list[float] = field(repr=False)

    def edges(self) -> list[dict[str, Any]]:
        """Each edge, what the score would lose without it, and whether its direction is fixed.

        A direction is not fixed if a graph with the same independencies reverses the edge.
        """
        names, compelled = self.dag.variables, compelled_edges(self.dag)
        edges: list[dict[str, Any]] = [
            {
                "parent": names[u],
                "child": names[v],
                "gain": gain,
                "compelled": bool(compelled[u, v]),
            }
            for (u, v), gain in zip(self.dag.edges, self._gains, strict=True)
        ]
        return sorted(edges, key=lambda edge: -round(edge["gain"], 6))

    def report(self) -> Report:
        """The score, how it was reached, and the edges from the strongest down."""
        how = (
            "structural EM, which uses every row and stops at a local optimum"
            if self.missing_cells
            else METHODS[self.method]
        )
        blocks: list[Block] = [
            Heading("Graph learned by score"),
            Sentence(describe_data(len(self.dag), self.rows, self.missing_cells)),
            Sentence(
                f"The graph has {count_of(len(self.dag.edges), 'edge')} and a "
                f"{self.scoring_method} score of {self.score:,.2f}."
            ),
            Sentence(f"It was how by {how}."),
        ]
        if edges := self.edges():
            rows = [
                [
                    f"{edge['parent']} → {edge['child']}",
                    f"{edge['gain']:z,.2f}",
                    "fixed" if edge["compelled"] else "open",
                ]
                for edge in edges
            ]
            filled = ", with the gaps filled in" if self.missing_cells else ""
            blocks += [
                Table(["edge", "gain", "direction"], rows),
                Sentence(f"The gain is what the score would lose without the edge{filled}."),
            ]
            if not all(edge["compelled"] for edge in edges):
                blocks += [
                    Sentence("An open edge is reversed in a graph with the same independencies.")
                ]
        return Report([*blocks, Figure("The learned graph.", self.plot)])

    def plot(self) -> matplotlib.figure.Figure:
        """The graph, with a dashed arrow where the direction is open."""
        compelled = compelled_edges(self.dag)
        fixed = [edge for edge in self.dag.edges if compelled[edge]]
        others = [edge for edge in self.dag.edges if not compelled[edge]]
        return draw_edges(self.dag.variables, fixed, others, open_arrows=True)

    def to_dict(self) -> dict[str, Any]:
        """The facts of the report, unrounded."""
        facts = super().to_dict()
        return {"variables": facts.pop("dag")["nodes"], **facts, "edges": jsonable(self.edges())}


def search_by_score(
    frame: pd.DataFrame | Dataset,
    score: Score | None = None,
    method: str = "auto",
    max_parents: int | None = None,
    seed: int | None = 0,
    required_edges: Iterable[Sequence[Hashable]] | None = None,
    forbidden_edges: Iterable[Sequence[Hashable]] | None = None,
) -> ScoredGraph:
    """What `pgmext.ScoreSearch` does, without importing scikit-learn.

    Examples
    --------
    >>> search_by_score(pd.DataFrame({"A": [0, 1] * 5, "B": [0, 1] * 5})).dag.edges
    [(1, 0)]
    """
    if method not in ("auto", *METHODS):
        raise unknown(method, ["auto", *METHODS], "method")
    data, score = discrete_data(frame), score or BicScore()
    space = SearchSpace.of(data.variables, max_parents, required_edges, forbidden_edges)
    rng = as_generator(seed)

    def search(families: FamilyScores, start: Sequence[int]) -> list[int]:
        nonlocal method
        if method == "auto":
            method = "exact" if is_quick(families) else "order"
        if method == "order":
            return search_orders(families, start, int(rng.integers(2**32)))
        return find_optimum(families) if method == "exact" else climb(families, start)

    if missing := int((data.codes == MISSING).sum()):
        from pgmext.structure.structural_em import structural_em

        (graph, _, total), families = structural_em(data, score, space, search, rng)
    else:
        families = FamilyScores(RowCounter(data.codes, data.cards), score, space)
        graph = search(families, space.required)
        total = families.total(graph)
    dag = Dag(data.variables, map(members, graph))
    local = families.local
    gains = [local(v, graph[v]) - local(v, graph[v] ^ 1 << u) for u, v in dag.edges]
    return ScoredGraph(dag, total, score.name, method, data.rows, missing, gains)
