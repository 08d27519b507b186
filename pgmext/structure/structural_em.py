"""Structural EM (Friedman, 1998): searching a table that has missing cells, with no row dropped.

The current network fills the gaps several times over, by exact draws given the rest of each row.
A search on the filled tables proposes a graph, and EM fits its tables to the observed cells. The
proposal is kept only if it scores better on the observed cells.
"""

from collections.abc import Callable, Sequence
from itertools import count
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.special import xlogy

from pgmext.core import MISSING, Dag, Dataset, Network, TooLargeError, progress
from pgmext.engine import Batch, Engine
from pgmext.parameters import Prior, fit_em
from pgmext.structure.bitsets import members
from pgmext.structure.counting import RowCounter
from pgmext.structure.family_scores import FamilyScores
from pgmext.structure.hill_climbing import climb
from pgmext.structure.scores import Score
from pgmext.structure.search_space import SearchSpace

Search: TypeAlias = Callable[[FamilyScores, Sequence[int]], list[int]]

_EM_STEPS, _EM_TOLERANCE = 100, 1e-4


class Fitted(NamedTuple):
    """A graph, its tables, and its score on the observed cells."""

    graph: list[int]
    network: Network
    score: float


def structural_em(
    data: Dataset, score: Score, space: SearchSpace, search: Search, rng: np.random.Generator
) -> tuple[Fitted, FamilyScores]:
    """Improve the graph by hill climbing while that helps, and by `search` when it does not.

    Also returns the scores on the last filled tables.
    """
    copies = int(np.clip(40_000 // data.rows, 2, 50))
    best = _fit(data, score, space.required)
    tried = [best.graph]
    for _ in progress(count(), "Structural EM"):
        families = FamilyScores(filled(data, best.network, copies, rng), score, space, copies)
        for propose in (climb, search):
            graph = propose(families, best.graph)
            if (
                graph not in tried
                and families.total(graph) > families.total(best.graph) + families.tie
            ):
                tried.append(graph)
                trial = _fit(data, score, graph)
                if trial.score > best.score + families.tie:
                    best = trial
                    break
        else:
            break
    return best, families


def filled(data: Dataset, network: Network, copies: int, rng: np.random.Generator) -> RowCounter:
    """The table, `copies` times over, with its gaps drawn from `network` afresh each time."""
    gappy = (data.codes == MISSING).any(axis=0)
    drawn = Batch(Engine(network)).sample(np.tile(data.codes[:, gappy], copies), rng)
    codes = np.hstack([data.codes[:, ~gappy], drawn.astype(data.codes.dtype)])
    weights = np.repeat([copies, 1], [data.rows - gappy.sum(), drawn.shape[1]])
    return RowCounter(codes, data.cards, weights)


def _fit(data: Dataset, score: Score, graph: list[int]) -> Fitted:
    """Fit the tables, and score the graph as Cheeseman and Stutz (1996) do.

    That is the score of the expected counts, plus the entropy of the gaps. For BIC it comes to the
    log likelihood of the observed cells less the usual penalty.
    """
    dag = Dag(data.variables, map(members, graph))
    try:
        prior = Prior(equivalent_sample_size=1)
        network = fit_em(dag, data, prior, max_iter=_EM_STEPS, tol=_EM_TOLERANCE).network
        logs, expected = Batch(Engine(network)).expected_counts(data.codes)
    except TooLargeError as error:
        raise TooLargeError(
            f"The graph became too dense to fill the gaps with: lower max_parents. {error}"
        ) from None
    total = logs.sum()
    for counts, table in zip(expected, network.cpds, strict=True):
        r = counts.shape[-1]
        total += score.family(counts, counts.sum(axis=-1), counts.size / r, r)
        total -= xlogy(counts, table).sum()
    return Fitted(graph, network, float(total))
