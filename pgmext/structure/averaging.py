"""Model averaging: every DAG, weighted by its posterior probability under BDeu and a uniform prior.

The answer is the mean of one or more *runs*. The exact sum needs one. Beyond its reach each run is
a Markov chain. Where cells are missing, each run is a short stretch of one chain, with the gaps
filled afresh by a graph and tables drawn from the run before (data augmentation, Tanner and Wong,
1987).
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product
from math import ceil

import numpy as np
import pandas as pd

from pgmext.core import (
    MISSING,
    Dataset,
    Floats,
    PgmextError,
    TooLargeError,
    as_generator,
    progress,
    unknown,
    whole_number,
)
from pgmext.structure.averaging_result import (
    GraphAverage,
    PosteriorEstimate,
    posterior_counts,
    to_network,
)
from pgmext.structure.bitsets import mask_of
from pgmext.structure.counting import RowCounter
from pgmext.structure.dag_posterior import DagPosterior
from pgmext.structure.dag_sampling import draw_graphs
from pgmext.structure.family_scores import FamilyScores
from pgmext.structure.inputs import discrete_data
from pgmext.structure.mcmc import BLOCK, BlockGibbsChain, CandidateParents
from pgmext.structure.order_search import search_orders
from pgmext.structure.scores import BdeuScore
from pgmext.structure.search_space import SearchSpace
from pgmext.structure.subsets import score_parent_sets

MAX_EXACT = 20
MAX_LISTED = 4  # up to this many variables, the DAGs are listed and not drawn: there are 543
MAX_CHAIN_PARENTS = 6
CHAINS = 4
SWEEPS = 120  # of each chain; a narrow table gets up to twice as many
FILLINGS = 160
N_SAMPLES = 1000
METHODS = "auto", "exact", "mcmc"


def average_graphs(
    frame: pd.DataFrame | Dataset,
    equivalent_sample_size: float = 1,
    max_parents: int | None = 3,
    seed: int | None = 0,
    method: str = "auto",
    n_samples: int = N_SAMPLES,
) -> GraphAverage:
    """What `pgmext.StructureAveraging` does, without importing scikit-learn.

    Examples
    --------
    >>> average_graphs(pd.DataFrame({"A": [0, 1], "B": [0, 1]})).probabilities.round(3).tolist()
    [[0.0, 0.4], [0.4, 0.0]]
    """
    if method not in METHODS:
        raise unknown(method, METHODS, "method")
    whole_number(n_samples, "n_samples", least=1)
    score, data = BdeuScore(equivalent_sample_size), discrete_data(frame)
    size, space = len(data.variables), SearchSpace.of(data.variables, max_parents)
    gappy = bool((data.codes == MISSING).any())
    if method == "auto":
        method = "mcmc" if gappy or size > MAX_EXACT else "exact"
    if method == "exact" and gappy:
        raise PgmextError("With missing values the average cannot be exact. Use method='mcmc'.")
    if method == "exact" and size > MAX_EXACT:
        raise TooLargeError(
            f"The exact average takes at most {MAX_EXACT} variables, and the data has {size}. "
            "Use method='mcmc'."
        )
    if method == "mcmc" and space.max_parents > MAX_CHAIN_PARENTS:
        raise TooLargeError(f"Markov chains need max_parents of {MAX_CHAIN_PARENTS} or less.")
    rng = as_generator(seed)
    if gappy:
        runs = _augmented_runs(data, score, space, n_samples, rng)
    else:
        families = FamilyScores(RowCounter(data.codes, data.cards), score, space)
        runs = (_exact_runs if method == "exact" else _chain_runs)(families, n_samples, rng)
    return GraphAverage(data, score, space.max_parents, method, list(runs), seed)


def _exact_runs(
    families: FamilyScores, draws: int, rng: np.random.Generator
) -> Iterator[PosteriorEstimate]:
    size = len(families)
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
        graphs = _shares(
            np.transpose([sets[chosen[:, v]] for v, sets in enumerate(masks)]).tolist()
        )
    yield PosteriorEstimate(
        np.transpose(columns), graphs, families.counter.codes, families.counter.weights
    )


def _chain_runs(
    families: FamilyScores, draws: int, rng: np.random.Generator
) -> Iterator[PosteriorEstimate]:
    """Each chain starts from a good graph that a search of its own has found."""
    empty, seeds = families.space.required, rng.integers(2**32, size=CHAINS).tolist()
    starts = [search_orders(families, empty, seed, effort=1 / 3) for seed in seeds]
    candidates = CandidateParents.near(families, starts)
    sweeps = round(SWEEPS * _effort(draws) * np.clip(30 / len(families), 1, 2))
    for start in starts:
        burn_in = BlockGibbsChain(candidates, start, _edges(start), rng).run(SWEEPS // 4)
        chain = BlockGibbsChain(candidates, burn_in.graph, burn_in.edge_probabilities(), rng).run(
            sweeps
        )
        yield _summary(chain, families.counter, draws / CHAINS)


def _augmented_runs(
    data: Dataset, score: BdeuScore, space: SearchSpace, draws: int, rng: np.random.Generator
) -> Iterator[PosteriorEstimate]:
    from pgmext.structure.structural_em import filled, structural_em

    size = len(data.variables)
    # A long or wide table gets fewer fillings, since each must be scored afresh.
    fillings = np.clip(FILLINGS * 5000 / data.rows, FILLINGS // 5, FILLINGS)
    fillings = round(_effort(draws) * (fillings if size <= MAX_EXACT else FILLINGS // 5))
    (graph, network, _), _ = structural_em(data, score, space, partial(search_orders, seed=0), rng)
    guide = _edges(graph)
    for filling in progress(range(-fillings // 10, fillings), "Filling the gaps"):
        counter = filled(data, network, 1, rng)
        families = FamilyScores(counter, score, space)
        candidates = (
            CandidateParents.every(families)
            if size <= MAX_EXACT
            else CandidateParents.near(families, [graph])
        )
        chain = BlockGibbsChain(candidates, graph, guide, rng).run(
            1 if size <= BLOCK else size // 4
        )
        run, graph = _summary(chain, counter, draws / fillings), chain.graph
        if filling < 0:  # the burn-in
            guide = (guide + run.edges) / 2
        else:
            yield run
        counts = posterior_counts(run, data.cards, score, graph)
        network = to_network(data, graph, [rng.gamma(family) + 1e-100 for family in counts])


def _summary(chain: BlockGibbsChain, counter: RowCounter, draws: float) -> PosteriorEstimate:
    picks = np.linspace(len(chain.graphs) - 1, 0, ceil(draws)).astype(int)
    graphs = _shares([chain.graphs[i] for i in picks])
    return PosteriorEstimate(chain.edge_probabilities(), graphs, counter.codes, counter.weights)


def _edges(graph: Sequence[int]) -> Floats:
    return np.array([[parents >> u & 1 for parents in graph] for u in range(len(graph))], float)


def _effort(draws: int) -> float:
    """Asking for more than the usual number of graphs makes an estimate run that much longer."""
    return max(1, draws / N_SAMPLES)


def _shares(graphs: Sequence[Sequence[int]]) -> dict[tuple[int, ...], float]:
    return {graph: times / len(graphs) for graph, times in Counter(map(tuple, graphs)).items()}


def _is_acyclic(graph: Sequence[int]) -> bool:
    placed = 0
    for _ in graph:
        placed = mask_of(v for v, parents in enumerate(graph) if not parents & ~placed)
    return placed.bit_count() == len(graph)
