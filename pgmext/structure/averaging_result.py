"""What model averaging finds: edge probabilities, graphs, and predictions averaged over them."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import comb
from operator import itemgetter
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from pgmext.bridge import distinct_rows, encode_frame, state_index
from pgmext.core import MISSING, Dag, Floats, Integers, Network, count_of, listing, progress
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
from pgmext.structure.counting import RowCounter
from pgmext.structure.inputs import SearchData
from pgmext.structure.presentation import describe_data, draw_heat_map, draw_probable_edges
from pgmext.structure.score_search import search_by_score
from pgmext.structure.scores import BdeuScore
from pgmext.structure.search_space import SearchSpace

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


def graph_shares(graphs: Sequence[Sequence[int]]) -> dict[tuple[int, ...], float]:
    """Each different graph among some draws, with its share of them."""
    return {graph: times / len(graphs) for graph, times in Counter(map(tuple, graphs)).items()}


def posterior_counts(
    rows: PosteriorEstimate | RowCounter, cards: Sequence[int], prior: float, v: int, parents: int
) -> Floats:
    """The parameters of one CPD's Dirichlet posterior. Its pseudo-counts sum to `prior`."""
    counts = count_family(rows.codes, cards, [*members(parents), v], rows.weights.astype(float))
    return counts + prior / counts.size


@dataclass(frozen=True, eq=False)
class GraphAverage(Reportable):
    """The posterior distribution over DAGs."""

    data: SearchData = field(repr=False)
    score: BdeuScore = field(repr=False)
    space: SearchSpace = field(repr=False)
    method: str
    estimates: Sequence[PosteriorEstimate] = field(repr=False)
    seed: int | None = field(repr=False)
    max_memory: float = field(repr=False)

    @cached_property
    def probabilities(self) -> Floats:
        """The probability of each edge, with a row for the parent."""
        return np.mean([estimate.edges for estimate in self.estimates], axis=0).clip(0, 1)

    @cached_property
    def standard_error(self) -> float:
        """The largest standard error of an edge's probability, from the spread of the estimates."""
        edges = np.array([estimate.edges for estimate in self.estimates])
        if len(edges) == 1:
            return 0.0
        # Successive imputations resemble each other, so neighbours are pooled.
        pooled = [batch.mean(axis=0) for batch in np.array_split(edges, min(len(edges), 8))]
        return float(np.std(pooled, axis=0, ddof=1).max() / len(pooled) ** 0.5)

    @cached_property
    def dag(self) -> Dag:
        """The most probable graph that a search finds."""
        return search_by_score(
            self.data, self.space, self.score, seed=self.seed, max_memory=self.max_memory
        ).dag

    def graphs(self) -> list[tuple[list[tuple[Hashable, Hashable]], float]]:
        """The edges of each listed or drawn graph, with its share, the largest first."""
        shares: dict[tuple[int, ...], float] = defaultdict(float)
        for estimate in self.estimates:
            for graph, share in estimate.graphs.items():
                shares[graph] += float(share) / len(self.estimates)
        names = self.data.variables
        return [
            ([(names[u], names[v]) for v, mask in enumerate(graph) for u in members(mask)], share)
            for graph, share in sorted(shares.items(), key=lambda item: -float(f"{item[1]:.9e}"))
        ]

    def predict_proba(self, frame: pd.DataFrame, variables: object = None) -> pd.DataFrame:
        """The posterior predictive distribution of each of `variables`, given the other cells."""
        from pgmext.engine import Batch, Engine

        names, cards = self.data.variables, np.array(self.data.cards)
        codes = encode_frame(frame, names, dict(zip(names, self.data.states, strict=True))).codes
        targets = Dag(names, [()] * len(names)).select([*names] if variables is None else variables)
        rows, back = distinct_rows(codes, self.data.cards)
        sizes = cards[targets]
        labels = rows[targets].repeat(sizes, axis=0)
        firsts = (sizes.cumsum() - sizes).repeat(sizes)[:, None]
        log_total, mean = np.full(labels.shape, -np.inf), np.zeros(labels.shape)
        for network, share in progress(self._networks(), "Averaging predictions"):
            batch = Batch(Engine(network, self.max_memory))
            posteriors = batch.predictions(rows, targets)
            # The other cells are evidence about the graph too: P(row) / P(label | other cells).
            of_label = np.take_along_axis(posteriors, firsts + labels.clip(0), axis=0)
            of_label[labels == MISSING] = 1
            logs = np.log(share) + batch.log_probabilities(rows) - np.log(of_label)
            log_total = np.logaddexp(log_total, logs)
            mean += np.exp(logs - log_total) * (posteriors - mean)
        return pd.DataFrame(mean.T[back], frame.index, state_index(network, targets))

    def _networks(self) -> Iterator[tuple[Network, float]]:
        """Each graph with its posterior mean CPDs, and its share."""
        data, cards, prior = self.data, self.data.cards, self.score.equivalent_sample_size
        for estimate in self.estimates:
            for graph, share in filter(itemgetter(1), estimate.graphs.items()):
                counts = (posterior_counts(estimate, cards, prior, *f) for f in enumerate(graph))
                cpds = [family / family.sum(axis=-1, keepdims=True) for family in counts]
                yield Network(data.variables, data.states, map(members, graph), cpds), share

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
        if len(rows) < comb(len(names), 2):
            rest = "other pair" if rows else "pair"
            blocks += [Sentence(f"Every {rest} is linked with a probability below {_LISTED_FROM}.")]
        if len(names) <= 3 and len(self.estimates) == 1:
            rows = []
            for arcs, p in self.graphs():
                graph = listing(f"{a} → {b}" for a, b in arcs) or "no edges"
                rows.append([graph, format_probability(p), Bar(p)])
            blocks += [Heading("Every graph", 2), Table(["graph", "P", ""], rows)]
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
            "max_parents": self.space.max_parents,
            "rows": self.data.total,
            "missing_cells": self.data.missing_cells,
            "equivalent_sample_size": self.score.equivalent_sample_size,
            "standard_error": self.standard_error,
            "edge_probabilities": self.probabilities,
        }
        return super().to_dict() | jsonable(facts)

    def _summary(self) -> list[str]:
        graphs = "allowed graphs" if self.space.is_informed else "graphs"
        sentences = [
            describe_data(self.data),
            f"Beforehand, all {graphs} with at most "
            f"{count_of(self.space.max_parents, 'parent')} a variable are equally likely. "
            "Their CPDs have the BDeu prior, with "
            f"an equivalent sample size of {self.score.equivalent_sample_size:g}.",
        ]
        if len(self.estimates) == 1:
            return [*sentences, "The probabilities are exact."]
        kind = "imputations of the missing values" if self.data.missing_cells else "Markov chains"
        sentences += [
            f"The probabilities are estimated from {len(self.estimates)} {kind}. "
            f"The largest standard error is {self.standard_error:.3f}."
        ]
        if self.standard_error > SETTLED:
            sentences += ["That is too large to call converged. More samples make it smaller."]
        return sentences
