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
from pgmext.structure.average import GraphAverage, Run, posterior_counts, to_network
from pgmext.structure.draws import draw_graphs
from pgmext.structure.families import Families, Rules, mask_of
from pgmext.structure.inputs import discrete_data
from pgmext.structure.mcmc import BLOCK, Candidates, Chain
from pgmext.structure.ordering import search_orders
from pgmext.structure.posterior import DagPosterior
from pgmext.structure.scores import Bdeu
from pgmext.structure.subsets import score_parent_sets
from pgmext.structure.tally import Tally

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
    score, data = Bdeu(equivalent_sample_size), discrete_data(frame)
    size, rules = len(data.variables), Rules.of(data.variables, max_parents)
    gappy = bool((data.codes == MISSING).any())
    if method == "auto":
        method = "mcmc" if gappy or size > MAX_EXACT else "exact"
    if method == "exact" and gappy:
        raise PgmextError("With missing cells the average cannot be exact. Use method='mcmc'.")
    if method == "exact" and size > MAX_EXACT:
        raise TooLargeError(
            f"The exact average takes at most {MAX_EXACT} variables, and the table has {size}. "
            "Use method='mcmc'."
        )
    if method == "mcmc" and rules.max_parents > MAX_CHAIN_PARENTS:
        raise TooLargeError(f"Markov chains need max_parents of {MAX_CHAIN_PARENTS} or less.")
    rng = as_generator(seed)
    if gappy:
        runs = _augmented_runs(data, score, rules, n_samples, rng)
    else:
        families = Families(Tally(data.codes, data.cards), score, rules)
        runs = (_exact_runs if method == "exact" else _chain_runs)(families, n_samples, rng)
    return GraphAverage(data, score, rules.max_parents, method, list(runs), seed)


def _exact_runs(families: Families, draws: int, rng: np.random.Generator) -> Iterator[Run]:
    size = len(families)
    masks, scores = score_parent_sets(families)
    posterior = DagPosterior(masks, scores)
    columns = [
        probabilities @ (own[:, None] >> np.arange(size) & 1)
        for own, probabilities in zip(masks, posterior.parent_probabilities(), strict=True)
    ]
    if size <= MAX_LISTED:
        every = filter(_is_acyclic, product(*(own.tolist() for own in masks)))
        graphs = {graph: np.exp(families.total(graph) - posterior.log_total) for graph in every}
    else:
        chosen = draw_graphs(posterior, draws, rng)
        graphs = _shares(np.transpose([own[chosen[:, v]] for v, own in enumerate(masks)]).tolist())
    yield Run(np.transpose(columns), graphs, families.tally.codes, families.tally.weights)


def _chain_runs(families: Families, draws: int, rng: np.random.Generator) -> Iterator[Run]:
    """Each chain starts from a good graph that a search of its own has found."""
    empty, seeds = families.rules.required, rng.integers(2**32, size=CHAINS).tolist()
    starts = [search_orders(families, empty, seed, effort=1 / 3) for seed in seeds]
    candidates = Candidates.near(families, starts)
    sweeps = round(SWEEPS * _effort(draws) * np.clip(30 / len(families), 1, 2))
    for start in starts:
        burn_in = Chain(candidates, start, _edges(start), rng).run(SWEEPS // 4)
        chain = Chain(candidates, burn_in.graph, burn_in.edge_probabilities(), rng).run(sweeps)
        yield _summary(chain, families.tally, draws / CHAINS)


def _augmented_runs(
    data: Dataset, score: Bdeu, rules: Rules, draws: int, rng: np.random.Generator
) -> Iterator[Run]:
    from pgmext.structure.gaps import filled, structural_em

    size = len(data.variables)
    # A long or wide table gets fewer fillings, since each must be scored afresh.
    fillings = np.clip(FILLINGS * 5000 / data.rows, FILLINGS // 5, FILLINGS)
    fillings = round(_effort(draws) * (fillings if size <= MAX_EXACT else FILLINGS // 5))
    (graph, network, _), _ = structural_em(data, score, rules, partial(search_orders, seed=0), rng)
    guide = _edges(graph)
    for filling in progress(range(-fillings // 10, fillings), "Filling the gaps"):
        tally = filled(data, network, 1, rng)
        families = Families(tally, score, rules)
        candidates = (
            Candidates.every(families) if size <= MAX_EXACT else Candidates.near(families, [graph])
        )
        chain = Chain(candidates, graph, guide, rng).run(1 if size <= BLOCK else size // 4)
        run, graph = _summary(chain, tally, draws / fillings), chain.graph
        if filling < 0:  # the burn-in
            guide = (guide + run.edges) / 2
        else:
            yield run
        counts = posterior_counts(run, data.cards, score, graph)
        network = to_network(data, graph, [rng.gamma(own) + 1e-100 for own in counts])


def _summary(chain: Chain, tally: Tally, draws: float) -> Run:
    picks = np.linspace(len(chain.graphs) - 1, 0, ceil(draws)).astype(int)
    graphs = _shares([chain.graphs[i] for i in picks])
    return Run(chain.edge_probabilities(), graphs, tally.codes, tally.weights)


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
