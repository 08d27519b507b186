"""Bayesian model averaging: every DAG, weighted by its posterior probability.

With few rows many graphs fit about equally well, and the best one overstates what is known. The
probability of an edge is the summed posterior of the graphs that hold it (Madigan and York, 1995),
here under BDeu and a uniform prior over DAGs.

The answer is the mean of one or more estimates. The exact sum is one. Beyond its reach each Markov
chain gives one, or each imputation where values are missing, and their spread is the error.
"""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from pgmext.core import MAX_MEMORY, PgmextError, TooLargeError, as_generator, unknown, whole_number
from pgmext.structure.averaging_result import GraphAverage, PosteriorEstimate, graph_shares
from pgmext.structure.bitsets import edge_matrix, mask_of
from pgmext.structure.dag_posterior import DagPosterior
from pgmext.structure.dag_sampling import draw_graphs
from pgmext.structure.family_scores import FamilyScores
from pgmext.structure.inputs import SearchData
from pgmext.structure.mcmc import BlockGibbsChain, CandidateParents
from pgmext.structure.order_search import search_orders
from pgmext.structure.scores import BdeuScore
from pgmext.structure.search_space import SearchSpace
from pgmext.structure.subsets import score_parent_sets

MAX_EXACT = 20
MAX_LISTED = 4  # up to this many variables, the DAGs are listed and not drawn: there are 543
MAX_CHAIN_PARENTS = 6
CHAINS = 4
SWEEPS = 120  # of each chain; narrow data gets up to twice as many
N_SAMPLES = 1000
METHODS = "auto", "exact", "mcmc"


def average_graphs(
    data: SearchData,
    space: SearchSpace,
    *,
    equivalent_sample_size: float = 1,
    method: str = "auto",
    n_samples: int = N_SAMPLES,
    seed: int | None = 0,
    max_memory: float = MAX_MEMORY,
) -> GraphAverage:
    """What `pgmext.StructureAveraging` does, without importing scikit-learn."""
    if method not in METHODS:
        raise unknown(method, METHODS, "method")
    whole_number(n_samples, "n_samples", least=1)
    score = BdeuScore(equivalent_sample_size)
    size, missing = len(data.variables), data.missing_cells
    if method == "auto":
        method = "mcmc" if missing or size > MAX_EXACT else "exact"
    if method == "exact" and missing:
        raise PgmextError("With missing values the average cannot be exact. Use method='mcmc'.")
    if method == "exact" and size > MAX_EXACT:
        raise TooLargeError(
            f"The exact average takes at most {MAX_EXACT} variables, and the data has {size}. "
            "Use method='mcmc'."
        )
    if method == "mcmc" and space.max_parents > MAX_CHAIN_PARENTS:
        raise TooLargeError(f"Markov chains need max_parents of {MAX_CHAIN_PARENTS} or less.")
    rng, effort = as_generator(seed), max(1, n_samples / N_SAMPLES)
    families = FamilyScores(data.counter(), score, space)
    if missing:
        from pgmext.structure.data_augmentation import augmented_estimates

        estimates = augmented_estimates(data, score, space, n_samples, effort, rng, max_memory)
    elif method == "exact":
        estimates = _exact_estimate(families, n_samples, rng)
    else:
        estimates = _chain_estimates(families, n_samples, effort, rng)
    return GraphAverage(data, score, space, method, list(estimates), seed, max_memory)


def _exact_estimate(
    families: FamilyScores, draws: int, rng: np.random.Generator
) -> Iterator[PosteriorEstimate]:
    size, counter = len(families), families.counter
    masks, scores = score_parent_sets(families)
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
    yield PosteriorEstimate(np.transpose(columns), graphs, counter.codes, counter.weights)


def _chain_estimates(
    families: FamilyScores, draws: int, effort: float, rng: np.random.Generator
) -> Iterator[PosteriorEstimate]:
    """Each chain starts from a good graph that a search of its own has found."""
    empty, seeds = families.space.required, rng.integers(2**32, size=CHAINS).tolist()
    starts = [search_orders(families, empty, seed, effort=1 / 3) for seed in seeds]
    candidates = CandidateParents.near(families, starts)
    sweeps = round(SWEEPS * effort * np.clip(30 / len(families), 1, 2))
    for start in starts:
        burn_in = BlockGibbsChain(candidates, start, edge_matrix(start).astype(float), rng)
        guide = burn_in.run(SWEEPS // 4).edge_probabilities()
        chain = BlockGibbsChain(candidates, burn_in.graph, guide, rng).run(sweeps)
        yield chain.estimate(families.counter, draws / CHAINS)


def _is_acyclic(graph: Sequence[int]) -> bool:
    placed = 0
    for _ in graph:
        placed = mask_of(v for v, parents in enumerate(graph) if not parents & ~placed)
    return placed.bit_count() == len(graph)
