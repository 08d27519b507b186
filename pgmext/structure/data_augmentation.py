"""Averaging over graphs when values are missing: data augmentation (Tanner and Wong, 1987).

One Markov chain takes turns. It imputes the missing values from the current network, redraws the
graph given the completed data, and draws CPDs for that graph.

Imputed values agree with the graph that they were drawn from, so by those turns alone an edge to a
rarely measured variable would neither come nor go. Such edges are therefore also redrawn with
that variable's missing values summed out, which is a collapsed Gibbs step (Liu, 1994).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from math import prod
from operator import or_

import numpy as np
from numpy.typing import NDArray

from pgmext.bridge import distinct_rows
from pgmext.core import MISSING, Floats, Integers, Network, progress
from pgmext.parameters.counts import count_family
from pgmext.structure.bitsets import ancestor_matrix, edge_matrix, members
from pgmext.structure.counting import RowCounter
from pgmext.structure.family_scores import MAX_ENTRIES, FamilyScores, family_score
from pgmext.structure.local_search import climb, search_orders
from pgmext.structure.mcmc import BlockGibbsChain, CandidateParents, PosteriorEstimate
from pgmext.structure.scores import BdeuScore
from pgmext.structure.structural_em import ObservedScore, Search, structural_em

IMPUTATIONS = 160
_EVERY_SET = 20  # up to this many variables, every parent set is scored after each imputation
_RARE_EDGES, _CPD_DRAWS = 8, 300  # after each imputation; for each such edge


def augmented_estimates(
    observed: ObservedScore, score: BdeuScore, draws: int, effort: float, rng: np.random.Generator
) -> Iterator[PosteriorEstimate]:
    """An estimate of the posterior after each imputation, with `draws` graphs among them all."""
    data, space, size = observed.data, observed.space, len(observed.data)
    # Long or wide data gets fewer imputations, since each must be scored afresh.
    narrow = size <= _EVERY_SET
    most = IMPUTATIONS if narrow else IMPUTATIONS // 5
    steps = round(effort * np.clip(IMPUTATIONS * 5000 / data.total, IMPUTATIONS // 5, most))
    search: Search = climb if narrow else partial(search_orders, seed=0)
    graph = structural_em(observed, search, rng, thorough=False)
    network, guide, candidates = observed.network(graph), edge_matrix(graph).astype(float), None
    free = np.argwhere(space.allowed & ~space.required).tolist()
    rare_edges = [edge for edge in free if data.rare.intersection(edge)]  # the others mix well
    for step in progress(range(-steps // 10, steps), "Imputing missing values"):
        before, codes, weights = observed.impute(network, 1, rng)
        state = _ChainState(graph, list(network.cpds), codes, weights, score, space.max_parents)
        for parent, child in rng.permutation(rare_edges)[:_RARE_EDGES].tolist():
            rarer = max(parent, child, key=data.missing.__getitem__)
            state.redraw_edge(parent, child, rarer, before[rarer] == MISSING, rng)
        counter = RowCounter(codes, data.cards, weights)
        families = FamilyScores(counter, score, space)
        if not narrow:
            candidates = CandidateParents.near(families, [graph])
        elif candidates is None:
            masks, scores = families.every_parent_set()
            candidates = CandidateParents([sets.tolist() for sets in masks], scores)
        else:  # the same sets need only new scores
            candidates.scores = families.every_parent_set()[1]
        chain = BlockGibbsChain(candidates, graph, guide, rng)
        estimate = chain.run(1 if narrow else size // 4).estimate(counter, draws / steps)
        graph = chain.graph
        if step < 0:  # the burn-in
            guide = (guide + estimate.edges) / 2
        else:
            yield estimate
        cpds = [_draw_cpds(counter, score, *family, 1, rng)[0] for family in enumerate(graph)]
        network = Network(data.variables, data.states, map(members, graph), cpds)


@dataclass
class _ChainState:
    """The graph, the CPDs and the completed rows, which `redraw_edge` changes in place."""

    graph: list[int]
    cpds: list[Floats]
    codes: Integers
    weights: Floats
    score: BdeuScore
    max_parents: int

    def redraw_edge(
        self, parent: int, child: int, v: int, hidden: NDArray[np.bool_], rng: np.random.Generator
    ) -> None:
        """Redraw an edge and its child's CPD, with `v` summed out of the `hidden` rows.

        With the edge and without, many CPDs are drawn given the other rows. One of them, or the
        current one, is then chosen by its likelihood on the hidden rows. That leaves the posterior
        as it is, however few are drawn.
        """
        graph, cards = self.graph, [cpd.shape[-1] for cpd in self.cpds]
        wider = graph[child] | 1 << parent
        size = prod(cards[u] for u in members(wider | 1 << child))
        too_large = wider.bit_count() > self.max_parents or size > MAX_ENTRIES
        if too_large or ancestor_matrix(graph)[parent, child]:
            return
        others = [u for u in range(len(graph)) if u != child and (graph[u] | 1 << u) >> v & 1]
        blanket = members(reduce(or_, (graph[u] | 1 << u for u in others), wider | 1 << child))
        blanket.remove(v)
        rows, back = distinct_rows(self.codes[blanket][:, hidden], [cards[u] for u in blanket])
        states = dict(zip(blanket, rows[:, None], strict=True)) | {v: np.arange(cards[v])[:, None]}

        def log_entries(cpds: Floats, u: int, parents: int) -> Floats:
            """Shape (CPDs, states of v, distinct hidden rows), or one that broadcasts to it."""
            return np.log(cpds[:, *(states[x] for x in (*members(parents), u))])

        rest = np.zeros((1, cards[v], rows.shape[1]))
        rest += sum(log_entries(self.cpds[u][None], u, graph[u]) for u in others)
        draws = int(np.clip(2**16 // max(size, rest.size), 2, _CPD_DRAWS))
        seen = RowCounter(self.codes[:, ~hidden], cards, self.weights[~hidden])
        repeats, choices = np.bincount(back, self.weights[hidden]), []
        for parents in wider, wider ^ 1 << parent:
            holds_v = (parents | 1 << child) >> v & 1  # if not, every row informs the CPD directly
            counter = seen if holds_v else RowCounter(self.codes, cards, self.weights)
            cpds = _draw_cpds(counter, self.score, child, parents, draws, rng)
            if parents == graph[child]:
                cpds[0] = self.cpds[child]
            logs = rest + log_entries(cpds, child, parents) * holds_v
            fit = np.logaddexp.reduce(logs, axis=1) @ repeats + rng.gumbel(size=draws)
            fit += family_score(counter, self.score, child, members(parents))
            choices.append((fit.max(), parents, cpds[fit.argmax()], logs[fit.argmax()]))
        # The largest log weight after Gumbel noise is a draw in proportion to the weights.
        _, graph[child], self.cpds[child], logs = max(choices, key=lambda choice: choice[0])
        self.codes[v, hidden] = (logs[:, back] + rng.gumbel(size=(cards[v], len(back)))).argmax(0)


def posterior_counts(
    rows: PosteriorEstimate | RowCounter, cards: Sequence[int], prior: float, v: int, parents: int
) -> Floats:
    """The parameters of one CPD's Dirichlet posterior. Its pseudo-counts sum to `prior`."""
    counts = count_family(rows.codes, cards, [*members(parents), v], rows.weights)
    return counts + prior / counts.size


def _draw_cpds(
    counter: RowCounter, score: BdeuScore, v: int, parents: int, n: int, rng: np.random.Generator
) -> Floats:
    """`n` CPDs of `v` from their Dirichlet posterior."""
    counts = posterior_counts(counter, counter.cards, score.equivalent_sample_size, v, parents)
    drawn = rng.gamma(counts, size=(n, *counts.shape)) + 1e-100
    return drawn / drawn.sum(axis=-1, keepdims=True)
