"""Score-based structure learning: the graph with the best score that a search can find.

A score rewards a graph for fitting the data and charges it for its parameters. Finding the best is
NP-hard (Chickering, 1996), so the search is exact only while that is quick.
"""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from pgmext.core import PgmextError, as_generator, count_of, unknown
from pgmext.report import Blocks, Figure, Heading, Picture, Table
from pgmext.structure.bitsets import edge_matrix
from pgmext.structure.cpdag import compelled_edges
from pgmext.structure.exact_search import find_optimum, is_quick
from pgmext.structure.family_scores import FamilyScores
from pgmext.structure.local_search import climb, search_orders
from pgmext.structure.presentation import describe_direction, draw_cpdag
from pgmext.structure.scores import Score, named_score, read_score_object
from pgmext.structure.search import StructureSearch
from pgmext.structure.search_data import SearchData, discrete_data
from pgmext.structure.search_space import SearchSpace
from pgmext.structure.structural_em import ObservedScore, structural_em

METHODS = {
    "hill-climb": "hill climbing, which stops at the first local optimum",
    "order": "a search over orderings, which does not prove that no graph is better",
    "exact": "dynamic programming, so no graph within the limits is better",
}


@dataclass(eq=False, repr=False)
class ScoreSearch(StructureSearch):
    """Find the graph with the best score.

    Missing values are handled by structural EM, and no row is dropped.

    Parameters
    ----------
    scoring_method : {"bic", "bdeu", "k2", "aic", "ll"}, or such a score of pgmext's or pgmpy's
        An object gives its kind, settings and declared states. The data scored is that of `fit`.
    method : {"auto", "hill-climb", "order", "exact"}
        ``"auto"`` is exact where that takes about a second, and otherwise searches orderings.
    max_parents : int, optional
    seed : int
    tiers : list of lists of variables, optional
        Earliest first. No edge leads to an earlier tier. A variable in no tier is free.
    required_edges, forbidden_edges : iterable of (parent, child), optional
    expert_knowledge : pgmpy.causal_discovery.ExpertKnowledge, optional
        It holds together with the other three.
    equivalent_sample_size : float, optional
        For ``"bdeu"``, where the default is 1.
    max_memory : float, optional
        The bytes that inference or the exact search may take; 4 GiB by default.

    Attributes
    ----------
    causal_graph_ : pgmpy.base.DAG
    adjacency_matrix_ : DataFrame
        A row is a parent.
    score_ : float
    method_ : str
        The method that was used.

    See Also
    --------
    ConstraintSearch : The CPDAG that tests of independence leave.
    StructureAveraging : The probability of each edge.

    Examples
    --------
    >>> data = pd.DataFrame({"Rain": [0, 0, 1, 1] * 9, "Hose": [0, 1, 0, 1] * 9})
    >>> search = ScoreSearch().fit(data.assign(Wet=data.Rain | data.Hose))
    >>> sorted(search.causal_graph_.edges), round(search.score_, 2)
    ([('Hose', 'Wet'), ('Rain', 'Wet')], -60.66)
    """

    scoring_method: Any = "bic"
    method: str = "auto"
    max_parents: int | None = None
    seed: int | None = 0
    _: KW_ONLY
    equivalent_sample_size: float | None = None

    def _encode(self, data: pd.DataFrame, sample_weight: Any) -> SearchData:
        states = None
        if not hasattr(self.scoring_method, "local_score"):
            self.formula_ = named_score(self.scoring_method, self.equivalent_sample_size)
        elif self.equivalent_sample_size is None:
            self.formula_, states = read_score_object(self.scoring_method)
        else:
            raise PgmextError("Give equivalent_sample_size to the score object, or name the score.")
        return discrete_data(data, states, sample_weight)

    def _search(self, data: SearchData) -> None:
        if self.method not in ("auto", *METHODS):
            raise unknown(self.method, ["auto", *METHODS], "method")
        self.space_ = self._space(data.variables, self.max_parents)
        scorer = make_scorer(data, self.formula_, self.space_, self.max_memory_)
        self.parent_sets_, self.method_ = best_graph(
            scorer, self.method, self.seed, self.max_memory_
        )
        self.score_ = scorer.total(self.parent_sets_)

    @cached_property
    def edges_(self) -> list[dict[str, Any]]:
        """Each edge, what the score would lose without it, and whether its direction is fixed.

        With missing values the gains take EM, so they wait until they are asked for.
        """
        names, one_way = self.data_.variables, self.space_.one_way
        scorer = make_scorer(self.data_, self.formula_, self.space_, self.max_memory_)
        gains = scorer.edge_gains(self.parent_sets_)
        compelled = compelled_edges(edge_matrix(self.parent_sets_), one_way)
        return [
            {
                "parent": names[u],
                "child": names[v],
                "gain": gains[u, v],
                "compelled": bool(compelled[u, v]),
                "fixed_by_user": bool(one_way[u, v]),
            }
            for u, v in sorted(self.dag_.edges, key=lambda edge: -round(gains[edge], 6))
        ]

    def _blocks(self) -> Blocks:
        size = count_of(len(self.edges_), "edge")
        how, cells = METHODS[self.method_], ""
        if self.data_.missing.any():
            how = "structural EM, which uses every row and stops at a local optimum"
            cells = ", on the observed cells"
        yield Heading("Graph learned by score")
        yield self.data_.describe()
        yield f"The graph has {size} and a {self.formula_.name} score of {self.score_:,.2f}."
        yield f"It was found by {how}."
        if self.edges_:
            yield Table(["edge", "gain", "direction"], map(_cells, self.edges_))
            yield f"The gain is what the score would lose without the edge{cells}."
        if not all(edge["compelled"] for edge in self.edges_):
            yield "An open edge is reversed in a graph with the same independencies."
        yield Figure("The learned graph.", self.plot)

    def plot(self) -> Picture:
        """The graph, with a dashed arrow where the direction is open."""
        compelled = compelled_edges(edge_matrix(self.parent_sets_), self.space_.one_way)
        return draw_cpdag(self.dag_, compelled, open_arrows=True)

    def _facts(self) -> dict[str, object]:
        how = {"scoring_method": self.formula_.name, "method": self.method_}
        return {"score": self.score_, **how, "edges": self.edges_}


def _cells(edge: dict[str, Any]) -> list[str]:
    direction = describe_direction(edge["compelled"], edge["fixed_by_user"])
    return [f"{edge['parent']} → {edge['child']}", f"{edge['gain']:z,.2f}", direction]


def make_scorer(
    data: SearchData, score: Score, space: SearchSpace, max_memory: float
) -> FamilyScores | ObservedScore:
    """What scores graphs on `data`, with or without missing values."""
    if data.missing.any():
        return ObservedScore(data, score, space, max_memory)
    return FamilyScores(data, score, space)


def best_graph(
    scorer: FamilyScores | ObservedScore, method: str, seed: int | None, max_memory: float
) -> tuple[list[int], str]:
    """The best graph that `method` finds, and which method that was."""
    rng = as_generator(seed)

    def search(families: FamilyScores, start: Sequence[int]) -> list[int]:
        nonlocal method
        if method == "auto":
            method = "exact" if is_quick(families) else "order"
        if method == "order":
            return search_orders(families, start, int(rng.integers(2**32)))
        return find_optimum(families, max_memory) if method == "exact" else climb(families, start)

    if isinstance(scorer, FamilyScores):
        graph = search(scorer, scorer.space.smallest)
    else:
        graph = structural_em(scorer, search, rng)
    return graph, method
