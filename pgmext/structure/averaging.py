"""Bayesian model averaging: every DAG, weighted by its posterior probability.

With few rows many graphs fit about equally well, and the best one overstates what is known. The
probability of an edge is the summed posterior of the graphs that hold it (Madigan and York, 1995),
here under BDeu and a uniform prior over DAGs.

The answer is the mean of one or more estimates. The exact sum is one. Beyond its reach each Markov
chain gives one, or each imputation where values are missing, and their spread is the error.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from itertools import product
from math import comb
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd

from pgmext import engine
from pgmext.bridge import distinct_rows, encode_frame, state_index
from pgmext.core import (
    MISSING,
    Dag,
    Network,
    PgmextError,
    TooLargeError,
    as_generator,
    count_of,
    progress,
    unknown,
    whole_number,
)
from pgmext.report import Bar, Blocks, Figure, Heading, Picture, Table, format_probability
from pgmext.structure.bitsets import mask_of, members
from pgmext.structure.dag_posterior import DagPosterior, draw_graphs
from pgmext.structure.data_augmentation import augmented_estimates, posterior_counts
from pgmext.structure.family_scores import FamilyScores
from pgmext.structure.mcmc import PosteriorEstimate, chain_estimates, graph_shares
from pgmext.structure.presentation import draw_heat_map, draw_probable_edges, likely_links
from pgmext.structure.score_search import best_graph, make_scorer
from pgmext.structure.scores import BdeuScore
from pgmext.structure.search import StructureSearch, labelled_square, warn_unconverged
from pgmext.structure.search_data import SearchData

MAX_EXACT = 20
MAX_LISTED = 4  # up to this many variables, the DAGs are listed and not drawn: there are 543
MAX_CHAIN_PARENTS = 6
N_SAMPLES = 1000
METHODS = "auto", "exact", "mcmc"
SETTLED = 0.05  # the largest standard error that counts as converged
_LISTED_FROM = 0.05


@dataclass(eq=False, repr=False)
class StructureAveraging(StructureSearch):
    """Average over all graphs, each weighted by its posterior probability.

    Every DAG within `max_parents` is equally likely beforehand, and its CPDs have the BDeu prior.

    Parameters
    ----------
    equivalent_sample_size : float
    max_parents : int or None
    seed : int
    method : {"auto", "exact", "mcmc"}
        ``"auto"`` is exact up to 20 variables, if no value is missing.
    n_samples : int
        How many graphs to draw for `graphs_` and `predict_proba`. Above the default, Markov chains
        and the imputation of missing values run longer in proportion.
    tiers : list of lists of variables, optional
        Earliest first. No edge leads to an earlier tier. A variable in no tier is free.
    required_edges, forbidden_edges : iterable of (parent, child), optional
    expert_knowledge : pgmpy.causal_discovery.ExpertKnowledge, optional
        It holds together with the other three.
    max_memory : float, optional
        The bytes that inference may take; 4 GiB by default.

    Attributes
    ----------
    edge_probabilities_ : DataFrame
        A row is a parent, and a column a child.
    standard_error_ : float
        The largest standard error among those probabilities; 0 where they are exact.
    converged_ : bool
        Whether that is at most 0.05.
    graphs_ : list of (edges, share)
        The graphs drawn from the posterior. Up to four variables, every DAG with its probability.
    causal_graph_ : pgmpy.base.DAG
        The most probable graph, searched for as `ScoreSearch` does.

    See Also
    --------
    ScoreSearch : The graph with the best score.
    ConstraintSearch : The CPDAG that tests of independence leave.

    Examples
    --------
    >>> data = pd.DataFrame({"Rain": [0, 0, 1, 1] * 3, "Hose": [0, 1, 0, 1] * 3})
    >>> average = StructureAveraging().fit(data.assign(Wet=data.Rain | data.Hose))
    >>> len(average.graphs_), average.edge_probabilities_.loc["Rain", "Wet"].round(2).item()
    (25, 0.64)
    """

    equivalent_sample_size: float = 1
    max_parents: int | None = 3
    seed: int | None = 0
    _: KW_ONLY
    method: str = "auto"
    n_samples: int = N_SAMPLES

    def _search(self, data: SearchData) -> None:
        draws = whole_number(self.n_samples, "n_samples", least=1)
        rng = as_generator(self.seed)
        self.space_ = self._space(data.variables, self.max_parents)
        self.formula_ = BdeuScore(self.equivalent_sample_size)
        self.method_ = self._method(data)
        scorer = make_scorer(data, self.formula_, self.space_, self.max_memory_)
        effort = max(1, draws / N_SAMPLES)
        if not isinstance(scorer, FamilyScores):
            self.estimates_ = list(augmented_estimates(scorer, self.formula_, draws, effort, rng))
        elif self.method_ == "mcmc":
            self.estimates_ = list(chain_estimates(scorer, draws, effort, rng))
        else:
            self.estimates_ = [_exact_estimate(scorer, draws, rng)]
        edges = np.array([estimate.edges for estimate in self.estimates_])
        self.edge_probabilities_ = labelled_square(edges.mean(axis=0).clip(0, 1), data.variables)
        self.standard_error_ = error = _standard_error(edges)
        self.converged_ = error <= SETTLED
        if not self.converged_:
            warn_unconverged(f"An edge has a standard error of {error:.3f}: raise n_samples.", 4)

    def _method(self, data: SearchData) -> str:
        if self.method not in METHODS:
            raise unknown(self.method, METHODS, "method")
        method, size, missing = self.method, len(data), data.missing.any()
        if method == "auto":
            method = "mcmc" if missing or size > MAX_EXACT else "exact"
        if method == "exact" and missing:
            raise PgmextError("With missing values the average cannot be exact. Use method='mcmc'.")
        if method == "exact" and size > MAX_EXACT:
            raise TooLargeError(
                f"The exact average takes at most {MAX_EXACT} variables, and the data has {size}. "
                "Use method='mcmc'."
            )
        if method == "mcmc" and self.space_.max_parents > MAX_CHAIN_PARENTS:
            raise TooLargeError(f"Markov chains need max_parents of {MAX_CHAIN_PARENTS} or less.")
        return method

    @cached_property
    def parent_sets_(self) -> list[int]:
        """The most probable graph that a search finds."""
        scorer = make_scorer(self.data_, self.formula_, self.space_, self.max_memory_)
        return best_graph(scorer, "auto", self.seed, self.max_memory_)[0]

    @property
    def graphs_(self) -> list[tuple[list[tuple[Hashable, Hashable]], float]]:
        """The edges of each listed or drawn graph, with its share, the largest first."""
        shares: dict[tuple[int, ...], float] = defaultdict(float)
        for estimate in self.estimates_:
            for graph, share in estimate.graphs.items():
                shares[graph] += float(share) / len(self.estimates_)
        names = self.data_.variables
        return [
            ([(names[u], names[v]) for v, mask in enumerate(graph) for u in members(mask)], share)
            for graph, share in sorted(shares.items(), key=lambda item: -float(f"{item[1]:.9e}"))
        ]

    def predict_proba(self, data: pd.DataFrame, variables: Any = None) -> pd.DataFrame:
        """The distribution of `variables` given each row, averaged over graphs and CPDs.

        Parameters
        ----------
        data : DataFrame
            NaN, or a column left out, is unobserved.
        variables : label or list of labels, optional
            All by default. Each is predicted from the row's other cells, never from its own.

        Returns
        -------
        DataFrame
            With the rows of `data`, and a column for each (variable, state).
        """
        names, cards = self.data_.variables, np.array(self.data_.cards)
        codes = encode_frame(data, names, dict(zip(names, self.data_.states, strict=True))).codes
        targets = Dag(names, [()] * len(names)).select([*names] if variables is None else variables)
        rows, back = distinct_rows(codes, self.data_.cards)
        sizes = cards[targets]
        # These arrays have a row for each state of each target, and a column for each data row.
        cells = rows[targets].repeat(sizes, axis=0)
        first_states = (sizes.cumsum() - sizes).repeat(sizes)[:, None]
        log_total, mean = np.full(cells.shape, -np.inf), np.zeros(cells.shape)
        for network, share in progress(self._networks(), "Averaging predictions"):
            batch = engine.Batch(engine.Engine(network, self.max_memory_))
            posteriors = batch.predictions(rows, targets)
            # The other cells are evidence about the graph too: P(row) / P(cell | other cells).
            of_cell = np.take_along_axis(posteriors, first_states + cells.clip(0), axis=0)
            of_cell[cells == MISSING] = 1
            logs = np.log(share) + batch.log_probabilities(rows) - np.log(of_cell)
            log_total = np.logaddexp(log_total, logs)
            mean += np.exp(logs - log_total) * (posteriors - mean)
        return pd.DataFrame(mean.T[back], data.index, state_index(network, targets))

    def _networks(self) -> Iterator[tuple[Network, float]]:
        """Each graph with its posterior mean CPDs, and its share."""
        data, cards, prior = self.data_, self.data_.cards, self.formula_.equivalent_sample_size
        for estimate in self.estimates_:
            for graph, share in filter(itemgetter(1), estimate.graphs.items()):
                counts = (posterior_counts(estimate, cards, prior, *f) for f in enumerate(graph))
                cpds = [family / family.sum(axis=-1, keepdims=True) for family in counts]
                yield Network(data.variables, data.states, map(members, graph), cpds), share

    def _blocks(self) -> Blocks:
        names, edges = self.data_.variables, self.edge_probabilities_.to_numpy()
        links, rows = edges + edges.T, []
        for a, b in sorted(likely_links(edges, _LISTED_FROM), key=lambda ab: -links[ab].round(9)):
            numbers = (f"{p:.3f}" for p in (edges[a, b], edges[b, a], links[a, b]))
            rows.append([f"{names[a]} → {names[b]}", *numbers, Bar(min(links[a, b], 1))])
        yield Heading("Average over graphs")
        yield from self._summary()
        if rows:
            yield Table(["edge", "P", "reversed", "either", ""], rows)
        if len(rows) < comb(len(names), 2):
            rest = "other pair" if rows else "pair"
            yield f"Every {rest} is linked with a probability below {_LISTED_FROM}."
        if len(names) <= 3 and self.method_ == "exact":
            rows = [
                [
                    ", ".join(f"{a} → {b}" for a, b in arcs) or "no edges",
                    format_probability(p),
                    Bar(p),
                ]
                for arcs, p in self.graphs_
            ]
            yield Heading("Every graph", 2)
            yield Table(["graph", "P", ""], rows)
        yield Figure("The probability of each edge.", self.plot)
        yield Figure(
            "The likelier links. An arrow holds at least 3/4 of its link.", self.plot_graph
        )

    def plot(self) -> Picture:
        """A heat map of the edge probabilities."""
        return draw_heat_map(self.data_.variables, self.edge_probabilities_.to_numpy())

    def plot_graph(self) -> Picture:
        """The likelier links, each as wide as it is probable."""
        return draw_probable_edges(self.data_.variables, self.edge_probabilities_.to_numpy())

    def _facts(self) -> dict[str, object]:
        return {
            "method": self.method_,
            "max_parents": self.space_.max_parents,
            "equivalent_sample_size": self.formula_.equivalent_sample_size,
            "standard_error": self.standard_error_,
            "edge_probabilities": self.edge_probabilities_.to_numpy(),
        }

    def _summary(self) -> Blocks:
        graphs = "allowed graphs" if self.space_.is_informed else "graphs"
        parents, size = self.space_.max_parents, self.formula_.equivalent_sample_size
        yield self.data_.describe()
        yield (
            f"Beforehand, all {graphs} with at most {count_of(parents, 'parent')} a variable are "
            "equally likely. Their CPDs have the BDeu prior, with "
            f"an equivalent sample size of {size:g}."
        )
        if self.method_ == "exact":
            yield "The probabilities are exact."
            return
        kind = "imputations of the missing values" if self.data_.missing.any() else "Markov chains"
        yield (
            f"The probabilities are estimated from {len(self.estimates_)} {kind}. "
            f"The largest standard error is {self.standard_error_:.3f}."
        )
        if not self.converged_:
            yield "That is too large to call converged. More samples make it smaller."


def _exact_estimate(
    families: FamilyScores, draws: int, rng: np.random.Generator
) -> PosteriorEstimate:
    size, counter = len(families), families.counter
    masks, scores = families.every_parent_set()
    posterior = DagPosterior(masks, scores)
    columns = [
        probabilities @ (sets[:, None] >> np.arange(size) & 1)
        for sets, probabilities in zip(masks, posterior.parent_probabilities(), strict=True)
    ]
    if size <= MAX_LISTED:
        every = filter(_is_acyclic, product(*(sets.tolist() for sets in masks)))
        graphs = {graph: np.exp(families.total(graph) - posterior.log_total) for graph in every}
    else:
        chosen = draw_graphs(posterior, draws, rng)
        drawn = np.transpose([sets[chosen[:, v]] for v, sets in enumerate(masks)])
        graphs = graph_shares(drawn.tolist())
    return PosteriorEstimate(np.transpose(columns), graphs, counter.codes, counter.weights)


def _is_acyclic(graph: Sequence[int]) -> bool:
    placed = 0
    for _ in graph:
        placed = mask_of(v for v, parents in enumerate(graph) if not parents & ~placed)
    return placed.bit_count() == len(graph)


def _standard_error(edges: np.ndarray) -> float:
    """The largest standard error of an edge's probability, from the spread of its estimates."""
    if len(edges) == 1:
        return 0.0
    # Successive imputations resemble each other, so neighbours are pooled.
    pooled = [batch.mean(axis=0) for batch in np.array_split(edges, min(len(edges), 8))]
    return float(np.std(pooled, axis=0, ddof=1).max() / len(pooled) ** 0.5)
