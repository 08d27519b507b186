"""What model averaging finds: edge probabilities, graphs, and predictions averaged over them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from pgmext.bridge import distinct_rows, encode_frame, state_index
from pgmext.core import (
    MISSING,
    Dag,
    Dataset,
    Floats,
    Integers,
    Network,
    count_of,
    listing,
    progress,
)
from pgmext.parameters.counts import count_family
from pgmext.report import (
    Bar,
    Block,
    Figure,
    Heading,
    Report,
    Reportable,
    Sentence,
    Table,
    format_probability,
)
from pgmext.report.jsonable import jsonable
from pgmext.structure.bitsets import members
from pgmext.structure.presentation import (
    describe_data,
    draw_heat_map,
    draw_probable_edges,
)
from pgmext.structure.score_search import search_by_score
from pgmext.structure.scores import BdeuScore

if TYPE_CHECKING:
    import matplotlib.figure

SETTLED = 0.05  # the largest standard error that counts as converged
_LISTED_FROM = 0.05


class PosteriorEstimate(NamedTuple):
    """One estimate of the posterior, on complete or completed data."""

    edges: Floats
    graphs: dict[tuple[int, ...], float]
    codes: Integers  # the data's distinct rows
    weights: Integers


def posterior_counts(
    run: PosteriorEstimate, cards: Sequence[int], score: BdeuScore, graph: Sequence[int]
) -> list[Floats]:
    """The parameters of each CPD's Dirichlet posterior."""
    weights = run.weights.astype(float)
    cpds = (
        count_family(run.codes, cards, [*members(parents), v], weights)
        for v, parents in enumerate(graph)
    )
    return [counts + score.equivalent_sample_size / counts.size for counts in cpds]


def to_network(data: Dataset, graph: Sequence[int], counts: Sequence[Floats]) -> Network:
    """The network whose CPDs are proportional to `counts`."""
    cpds = [family / family.sum(axis=-1, keepdims=True) for family in counts]
    return Network(data.variables, data.states, map(members, graph), cpds)


@dataclass(frozen=True, eq=False)
class GraphAverage(Reportable):
    """The posterior distribution over DAGs."""

    data: Dataset = field(repr=False)
    score: BdeuScore = field(repr=False)
    max_parents: int
    method: str
    runs: Sequence[PosteriorEstimate] = field(repr=False)
    seed: int | None = field(repr=False)

    @cached_property
    def probabilities(self) -> Floats:
        """The probability of each edge, with a row for the parent."""
        return np.mean([run.edges for run in self.runs], axis=0).clip(0, 1)

    @cached_property
    def standard_error(self) -> float:
        """The largest standard error of an edge's probability, from the spread of the runs."""
        edges = np.array([run.edges for run in self.runs])
        if len(edges) == 1:
            return 0.0
        # Successive imputations resemble each other, so neighbours are pooled.
        pooled = [batch.mean(axis=0) for batch in np.array_split(edges, min(len(edges), 8))]
        return float(np.std(pooled, axis=0, ddof=1).max() / len(pooled) ** 0.5)

    @cached_property
    def dag(self) -> Dag:
        """The most probable graph that a search finds."""
        return search_by_score(self.data, self.score, "auto", self.max_parents, self.seed).dag

    def graphs(self) -> list[tuple[list[tuple[Hashable, Hashable]], float]]:
        """The edges of each listed or drawn graph, with its share, the largest first."""
        shares: dict[tuple[int, ...], float] = defaultdict(float)
        for run in self.runs:
            for graph, share in run.graphs.items():
                shares[graph] += float(share) / len(self.runs)
        names = self.data.variables
        return [
            ([(names[u], names[v]) for v, mask in enumerate(graph) for u in members(mask)], share)
            for graph, share in sorted(shares.items(), key=lambda item: -float(f"{item[1]:.9e}"))
        ]

    def predict_proba(self, frame: pd.DataFrame, variables: object = None) -> pd.DataFrame:
        """The posterior predictive distribution of `variables`, given the rest of each row."""
        from pgmext.engine import Batch, Engine

        names = self.data.variables
        codes = encode_frame(frame, names, dict(zip(names, self.data.states, strict=True))).codes
        targets = Dag(names, [()] * len(names)).select(
            list(names) if variables is None else variables
        )
        distinct, back = distinct_rows(codes, self.data.cards)
        log_total, mean = np.full(distinct.shape[1], -np.inf), np.zeros(1)
        models = [(run, graph, p) for run in self.runs for graph, p in run.graphs.items() if p]
        for run, graph, p in progress(models, "Averaging predictions"):
            counts = posterior_counts(run, self.data.cards, self.score, graph)
            network = to_network(self.data, graph, counts)
            logs, posteriors = Batch(Engine(network)).marginals(distinct, targets)
            # The row is evidence about the graph too, so it reweighs the graphs.
            logs = logs + np.log(p)
            log_total = np.logaddexp(log_total, logs)
            mean = mean + np.exp(logs - log_total) * (posteriors - mean)
        return pd.DataFrame(mean.T[back], frame.index, state_index(network, targets))

    def report(self) -> Report:
        """How the average was taken, and the likelier links with the share of each direction."""
        names, edges = self.data.variables, self.probabilities
        links = edges + edges.T
        pairs = np.argwhere(np.triu(links >= _LISTED_FROM)).tolist()
        rows: list[list[str | Bar]] = []
        for pair in sorted(pairs, key=lambda pair: -links[tuple(pair)].round(9)):
            a, b = pair[::-1] if edges.T[tuple(pair)] > edges[tuple(pair)] + 1e-9 else pair
            numbers = (f"{p:.3f}" for p in (edges[a, b], edges[b, a], links[a, b]))
            rows.append([f"{names[a]} → {names[b]}", *numbers, Bar(min(links[a, b], 1))])
        blocks: list[Block] = [Heading("Average over graphs"), *map(Sentence, self._summary())]
        if rows:
            blocks += [Table(["edge", "P", "reversed", "either", ""], rows)]
        if len(rows) < len(names) * (len(names) - 1) // 2:
            other = "other " if rows else ""
            blocks += [
                Sentence(f"Every {other}pair is linked with a probability below {_LISTED_FROM}.")
            ]
        if len(names) <= 3 and len(self.runs) == 1:
            graphs: list[list[str | Bar]] = [
                [
                    listing(f"{a} → {b}" for a, b in arcs) or "no edges",
                    format_probability(p),
                    Bar(p),
                ]
                for arcs, p in self.graphs()
            ]
            blocks += [Heading("Every graph", 2), Table(["graph", "P", ""], graphs)]
        blocks += [
            Figure("The probability of each edge.", self.plot),
            Figure("The likelier links. An arrow holds at least 3/4 of its link.", self.plot_graph),
        ]
        return Report(blocks)

    def plot(self) -> matplotlib.figure.Figure:
        """A heat map of the edge probabilities."""
        return draw_heat_map(self.data.variables, self.probabilities)

    def plot_graph(self) -> matplotlib.figure.Figure:
        """The likelier links, each as wide as it is probable."""
        return draw_probable_edges(self.data.variables, self.probabilities)

    def to_dict(self) -> dict[str, Any]:
        """The settings, and the probabilities with a row for the parent."""
        facts = {
            "variables": self.data.variables,
            "rows": self.data.rows,
            "missing_cells": self._missing_cells,
            "equivalent_sample_size": self.score.equivalent_sample_size,
            "standard_error": self.standard_error,
            "edge_probabilities": self.probabilities,
        }
        return super().to_dict() | jsonable(facts)

    @property
    def _missing_cells(self) -> int:
        return int((self.data.codes == MISSING).sum())

    def _summary(self) -> list[str]:
        sentences = [
            describe_data(len(self.data.variables), self.data.rows, self._missing_cells),
            f"Beforehand, all graphs with at most {count_of(self.max_parents, 'parent')} a "
            "variable are equally likely. Their CPDs have the BDeu prior, with "
            f"an equivalent sample size of {self.score.equivalent_sample_size:g}.",
        ]
        if len(self.runs) == 1:
            return [*sentences, "The probabilities are exact."]
        runs = "imputations of the missing values" if self._missing_cells else "Markov chains"
        sentences += [
            f"The probabilities are estimated from {len(self.runs)} {runs}. "
            f"The largest standard error is {self.standard_error:.3f}."
        ]
        if self.standard_error > SETTLED:
            sentences += ["That is too large to call converged. More samples make it smaller."]
        return sentences
