"""Averaging over graphs when values are missing: data augmentation (Tanner and Wong, 1987).

One Markov chain takes turns. It imputes the missing values from the current network, redraws the
graph given the completed data, and draws CPDs for that graph.

Imputed values agree with the graph that they were drawn from, so by those turns alone an edge to a
rarely measured variable would neither come nor go. But the missing values of a variable without
children sum out exactly. Each such variable therefore also redraws its parents from the rows in
which it is observed, which is a collapsed Gibbs step (Liu, 1994).
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from pgmext.core import MISSING, Floats, Integers, progress
from pgmext.structure.averaging_result import PosteriorEstimate, posterior_counts, to_network
from pgmext.structure.bitsets import edge_matrix, members
from pgmext.structure.counting import RowCounter
from pgmext.structure.family_scores import FamilyScores
from pgmext.structure.hill_climbing import climb
from pgmext.structure.inputs import SearchData
from pgmext.structure.mcmc import BlockGibbsChain, CandidateParents
from pgmext.structure.observed_score import ObservedScore
from pgmext.structure.order_search import search_orders
from pgmext.structure.scores import BdeuScore
from pgmext.structure.search_space import SearchSpace
from pgmext.structure.structural_em import Search, impute, structural_em

IMPUTATIONS = 160
_EVERY_SET = 20  # up to this many variables, every parent set is scored after each imputation
_RARE = 0.2  # with a smaller share of its values missing, a variable mixes well as it is


def augmented_estimates(
    data: SearchData,
    score: BdeuScore,
    space: SearchSpace,
    draws: int,
    effort: float,
    rng: np.random.Generator,
    max_memory: float,
) -> Iterator[PosteriorEstimate]:
    """An estimate of the posterior after each imputation, with `draws` graphs among them all."""
    size, observed = len(data.variables), ObservedScore(data, score, max_memory)
    posterior = partial(posterior_counts, cards=data.cards, prior=score.equivalent_sample_size)
    # Long or wide data gets fewer imputations, since each must be scored afresh.
    narrow = size <= _EVERY_SET
    most = IMPUTATIONS * np.clip(12 / size, 1, 3) if narrow else IMPUTATIONS // 5
    steps = round(effort * np.clip(most * 5000 / data.total, IMPUTATIONS // 5, most))
    search: Search = climb if narrow else partial(search_orders, seed=0)
    graph = structural_em(observed, space, search, rng, long_shots=0)
    network, guide, candidates = observed.network(graph), edge_matrix(graph).astype(float), None
    rare = np.flatnonzero((data.codes == MISSING) @ data.weights > _RARE * data.total).tolist()
    for step in progress(range(-steps // 10, steps), "Imputing missing values"):
        before, codes, weights = impute(data, network, 1, rng, max_memory)
        for v in rare:
            if not any(parents >> v & 1 for parents in graph):
                seen = before[v] != MISSING
                counter = RowCounter(codes[:, seen], data.cards, weights[seen])
                graph[v] = _redraw_parents(FamilyScores(counter, score, space), v, graph[v], rng)
                cpd = _draw_weights(posterior(counter, v=v, parents=graph[v]), rng)
                codes[v, ~seen] = _draw_states(cpd, codes[members(graph[v])][:, ~seen], rng)
        counter = RowCounter(codes, data.cards, weights)
        families = FamilyScores(counter, score, space)
        if narrow:
            candidates = CandidateParents.every(families, candidates)
        else:
            candidates = CandidateParents.near(families, [graph])
        chain = BlockGibbsChain(candidates, graph, guide, rng)
        estimate = chain.run(1 if narrow else size // 4).estimate(counter, draws / steps)
        graph = chain.graph
        if step < 0:  # the burn-in
            guide = (guide + estimate.edges) / 2
        else:
            yield estimate
        counts = (posterior(counter, v=v, parents=parents) for v, parents in enumerate(graph))
        network = to_network(data, graph, [_draw_weights(family, rng) for family in counts])


def _redraw_parents(families: FamilyScores, v: int, parents: int, rng: np.random.Generator) -> int:
    """A Gibbs step for each edge into `v`, which has no children and so can close no cycle."""
    for u, threshold in enumerate(rng.logistic(size=len(families))):
        if families.gains(v, parents)[u] > threshold:
            parents ^= 1 << u
    return parents


def _draw_weights(counts: Floats, rng: np.random.Generator) -> Floats:
    """Numbers in proportion to a CPD that is drawn from its Dirichlet posterior."""
    return rng.gamma(counts) + 1e-100


def _draw_states(weights: Floats, parents: Integers, rng: np.random.Generator) -> Integers:
    """A state for each row of `parents` (variables, rows), by the Gumbel-max trick."""
    noise = rng.gumbel(size=(parents.shape[1], weights.shape[-1]))
    return (np.log(weights)[tuple(parents)] + noise).argmax(axis=1)
