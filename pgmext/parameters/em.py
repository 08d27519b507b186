"""Tables from data with gaps, by expectation-maximisation.

The E-step counts each row fractionally over the ways its gaps could be filled, and the M-step adds
the prior and normalises, exactly as for complete data. Together they climb the objective

    log P(observed cells | tables) + sum over cells of (prior count) * log(probability).
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import chain, islice, repeat
from numbers import Real
from typing import Any

import numpy as np
from scipy.special import xlogy

from pgmext.core import (
    Entries,
    Floats,
    Network,
    PgmextError,
    as_generator,
    listing,
    progress,
    whole_number,
)
from pgmext.parameters.fit import Climb, Fit
from pgmext.parameters.gaps import IncompleteData
from pgmext.parameters.priors import Prior
from pgmext.parameters.problem import Problem
from pgmext.parameters.sources import Source
from pgmext.parameters.squarem import Point, Step, ascend
from pgmext.parameters.tally import Tally

MAX_ITER = 1000
TOL = 1e-6
_STARTS_FOR_LATENTS = 5
_TIE = 1e-8  # of the objective: rounding must not choose between two orders of a latent's states


def fit_em(
    model: Any,
    data: Any,
    prior: Prior | None = None,
    *,
    sample_weight: Any = None,
    state_names: Mapping[Any, Iterable[Any]] | None = None,
    latent_card: Mapping[Any, int] | None = None,
    max_iter: int = MAX_ITER,
    tol: float = TOL,
    n_init: int | None = None,
    seed: int | None = 0,
) -> Fit:
    """Learn the tables of a graph from data with any gaps. Without gaps this is `fit_counts`.

    `model` is a `Dag`, a `Network` or a pgmpy graph, and is not changed. The other parameters are
    those of `pgmext.MissingDataEM`.

    Examples
    --------
    >>> import pandas as pd
    >>> from pgmext.core import Dag
    >>> data = pd.DataFrame([(0, 0)] * 4 + [(1, 1)] * 2 + [(1, None)] * 6, columns=["A", "B"])
    >>> fit_em(Dag("AB", [(), (0,)]), data, Prior(0)).network.cpds[0].round(3)
    array([0.333, 0.667])
    """
    whole_number(max_iter, "max_iter", least=1)
    whole_number(1 if n_init is None else n_init, "n_init", least=1)
    if not (isinstance(tol, Real) and tol >= 0):
        raise PgmextError(f"tol must be a number that is not negative, not {tol!r}.")
    rng = as_generator(seed)
    problem = Problem.pose(model, prior, state_names, latent_card)
    source = Source(data, sample_weight)
    source.require_repeatable()
    tally = problem.tally(source)
    network = problem.network(tally)
    if seen := [x for x in latent_card or () if tally.gaps[network.variable(x)] < tally.rows]:
        raise PgmextError(
            f"latent_card is for latent variables, but the data shows {listing(seen)}."
        )
    cells = Entries(table.shape for table in network.cpds)
    prior_tables = problem.prior.tables(network)
    imagined, counts = cells.join(prior_tables), cells.join(tally.over(network.states))
    if tally.gaps.any():
        step = partial(_step, IncompleteData(source, network, tally), cells, imagined)
        starts = _starts(network, tally, cells, counts, imagined, rng)
        n_init = n_init or (_STARTS_FOR_LATENTS if tally.latents else 1)
        counts, climbs = _best_of(step, cells, starts, n_init, max_iter, tol)
    else:
        sums = counts + imagined
        climbs = [Climb((float(xlogy(sums, cells.normalise(sums)).sum()),), True, 0.0)]
    fit = Fit.from_counts(network, cells.split(counts), prior_tables, problem, tally, sample_weight)
    return replace(fit, climbs=tuple(climbs))


def _step(data: IncompleteData, cells: Entries, prior: Floats, tables: Floats) -> Point:
    log_likelihood, counts = data.expect(tables)
    objective = log_likelihood + float(xlogy(prior, tables).sum())
    return Point(tables, objective, counts, cells.normalise(counts + prior))


def _starts(
    network: Network,
    tally: Tally,
    cells: Entries,
    available: Floats,
    prior: Floats,
    rng: np.random.Generator,
) -> Iterator[Floats]:
    """First the `available` counts, random where a latent hides them; then all at random."""

    def beside(variables: Iterable[int]) -> Any:
        holding = {u for v in variables for u in (v, *network.children[v])}
        return np.repeat([v in holding for v in range(len(network))], cells.sizes)

    # EM is slow to leave zero, so a cell that a filled gap could support starts with a little.
    # A gap in a variable with no children supports nothing.
    inferred = beside(v for v, gaps in enumerate(tally.gaps) if gaps and network.children[v])
    a_little = cells.spread(np.minimum(cells.totals(available + prior) / 10, 0.5))
    counted = cells.normalise(np.maximum(available + prior, a_little * inferred))
    # With nothing observed below a variable, a random table would stay as it was drawn.
    informed = network.ancestors(set(range(len(network))).difference(tally.latents))
    everywhere = np.repeat([v in informed for v in range(len(network))], cells.sizes)
    for random in chain([everywhere & beside(tally.latents)], repeat(everywhere)):
        yield np.where(random, cells.draw(prior + 1, rng), counted)


def _best_of(
    step: Step, cells: Entries, starts: Iterator[Floats], n_init: int, max_iter: int, tol: float
) -> tuple[Floats, list[Climb]]:
    """The expected counts at the highest of `n_init` summits, and the climbs, its own first."""
    climbs: list[Climb] = []
    for number, start in enumerate(islice(starts, n_init), 1):
        title = f"EM, start {number} of {n_init}" if n_init > 1 else "EM"
        history, converged = [], True
        for point in progress(islice(ascend(step, cells, start), max_iter), title):
            history.append(point.objective)
            if point.change <= tol:
                break
        else:
            converged = len(history) < max_iter
        climb = Climb(tuple(history), converged, point.change)
        if climbs and point.objective <= climbs[0].history[-1] * (1 - _TIE):
            climbs.append(climb)
        else:
            counts, climbs = point.counts, [climb, *climbs]
    return counts, climbs
