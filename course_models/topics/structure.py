"""Finding the graph: by tests, by a score, and by averaging over all graphs."""

from collections.abc import Callable
from itertools import combinations, permutations

import networkx as nx
import numpy as np
import pandas as pd
from pgmpy.structure_score import BIC, BDeu
from scipy.special import softmax

import pgmext as px
from course_models.checks import Check, reference_counts
from course_models.displays import Working, question, untitled
from course_models.networks import ACTIVITY, GENE_STATES
from pgmext import reference
from pgmext.report import Heading


def work(data: pd.DataFrame) -> Working:
    yield question(f"Now the graph is unknown too. What do the {len(data)} observations say of it?")
    yield Heading("By independence tests")
    yield (
        "The first approach tests pairs of variables for independence, and keeps an edge only "
        "where no test removes it. A small sample gives a test little power, so real edges can be "
        "lost."
    )
    yield untitled(px.ConstraintSearch().fit(data))
    yield Heading("By a score")
    yield (
        "The second gives each graph a score, and searches for the highest. BIC is the log "
        "likelihood of the best CPDs, less a penalty for the number of their parameters."
    )
    search = px.ScoreSearch("bic").fit(data)
    yield untitled(search)
    yield Heading("By averaging")
    yield (
        "The third chooses no graph. It weighs every graph by its posterior probability. The "
        "number of graphs grows faster than exponentially, but for three variables we can list "
        "them all."
    )
    average = px.StructureAveraging().fit(data)
    yield untitled(average)

    yield Heading("Predicting with the average")
    case = pd.DataFrame({"A": ["active"], "B": ["active"]})
    chance = average.predict_proba(case, ["C"]).loc[0, ("C", "active")]
    yield (
        f"Averaged over all graphs and their CPDs, P(C=active | A=active, B=active) = {chance:.3f}."
    )
    yield from _checks(data, search, average)


def _checks(data: pd.DataFrame, search: px.ScoreSearch, average: px.StructureAveraging) -> Working:
    """Score all the graphs one by one, with pgmpy and with the reference engine."""
    graphs = _every_dag()

    def scores(local: Callable[[str, tuple[str, ...]], float]) -> list[float]:
        return [sum(local(v, tuple(graph.pred[v])) for v in graph) for graph in graphs]

    def by_reference(score: Callable[..., float]) -> list[float]:
        return scores(lambda v, parents: score(reference_counts(data, [*parents, v], ACTIVITY)))

    test = px.ChiSquare(data)
    test("A", "C", [])
    statistic, _ = reference.chi_square(reference_counts(data, ["A", "C"], ACTIVITY))
    yield Check("chi-square of A and C, uncorrected", test.statistic_, reference=statistic)
    yield Check("number of DAGs", len(average.graphs_), reference=len(graphs))
    bic = BIC(data, state_names=GENE_STATES).local_score
    yield Check("best BIC score", search.score_, max(scores(bic)), max(by_reference(reference.bic)))
    bdeu = BDeu(data, equivalent_sample_size=1, state_names=GENE_STATES).local_score
    pgmpys = softmax(scores(bdeu))
    references = softmax(by_reference(reference.bdeu))
    if unseen := (data.nunique() < len(ACTIVITY)).any():
        yield "pgmpy's BDeu is wrong when a state never occurs, as here, so it is not compared."
    for edge in ("A", "C"), ("B", "C"):
        has = np.array([graph.has_edge(*edge) for graph in graphs])
        ours = average.edge_probabilities_.loc[edge]
        theirs = None if unseen else pgmpys @ has
        yield Check(f"P(the edge {' → '.join(edge)})", ours, theirs, references @ has)


def _every_dag() -> list[nx.DiGraph]:
    arrows = list(permutations("ABC", 2))
    graphs = [
        nx.DiGraph({v: [child for parent, child in edges if parent == v] for v in "ABC"})
        for count in range(len(arrows) + 1)
        for edges in combinations(arrows, count)
    ]
    return [graph for graph in graphs if nx.is_directed_acyclic_graph(graph)]
