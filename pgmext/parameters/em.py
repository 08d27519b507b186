"""CPDs from data with missing values or latent variables, by expectation-maximisation.

The E-step counts each row fractionally over the ways its missing values could be filled in. The
M-step adds the pseudo-counts and normalises, exactly as for complete data. No step lowers

    log P(observed cells | CPDs) + sum over entries of (pseudo-count) * log(entry),

but an EM run can end at a local maximum or a saddle, so where that is likely several are made.

A. Dempster, N. Laird and D. Rubin (1977), Journal of the Royal Statistical Society B 39, 1-38.
S. Lauritzen (1995), Computational Statistics and Data Analysis 19, 191-201.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import islice
from numbers import Real
from typing import Any

import numpy as np
from scipy.special import xlogy

from pgmext.core import Entries, Floats, PgmextError, as_generator, listing, progress, whole_number
from pgmext.parameters.chunks import ChunkedData
from pgmext.parameters.fit import EmRun, Fit
from pgmext.parameters.incomplete_data import IncompleteData
from pgmext.parameters.priors import Prior
from pgmext.parameters.specification import Specification
from pgmext.parameters.squarem import EmMap, Iterate, squarem

MAX_ITER = 1000
TOL = 1e-6
_RUNS = 5  # by default, where one is not to be trusted
_TIE = 1e-8  # of the objective: rounding must not choose between two orders of a latent's states
_FOR_ZERO = 1e-3  # in a given start, because EM never leaves zero


def fit_em(
    model: Any,
    data: Any,
    prior: Prior | None = None,
    *,
    sample_weight: Any = None,
    state_names: Mapping[Any, Iterable[Any]] | None = None,
    latent_card: Mapping[Any, int] | None = None,
    init_cpds: Any = None,
    max_iter: int = MAX_ITER,
    tol: float = TOL,
    n_init: int | None = None,
    seed: int | None = 0,
    max_memory: float | None = None,
) -> Fit:
    """Learn the CPDs of a graph from data with any missing values.

    `model` is a `Dag`, a `Network` or a pgmpy graph, and is not changed. The other parameters are
    those of `pgmext.MissingDataEM`.

    See Also
    --------
    fit_counts : What this comes to when no value is missing.
    credible_interval : How sure an answer of the learned network is.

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
    specification = Specification(model, prior, state_names, max_memory, latent_card, init_cpds)
    chunks, rng = ChunkedData(data, sample_weight, repeated=True), as_generator(seed)
    fit = Fit.from_counts(specification, specification.count(chunks), sample_weight, partial=False)
    network, entries, latents = fit.network, fit.entries, fit.observed.latents
    seen = [name for name in specification.latent_card if network.variable(name) not in latents]
    if seen and fit.rows:
        raise PgmextError(
            f"latent_card is for latent variables, but the data shows {listing(seen)}."
        )
    pseudo_counts, given = entries.join(fit.prior_counts), specification.initial_cpds(network)
    if not fit.missing_cells:
        objective = xlogy(entries.join(fit.counts) + pseudo_counts, entries.join(network.cpds))
        return replace(fit, runs=(EmRun((float(objective.sum()),)),))
    # A family that no row shows whole starts with no dependence in it, and that is a saddle.
    hidden = init_cpds is None and not all(fit.counts[v].any() for v in fit.unshared)
    starts = islice(_starts(fit, entries.join(given), rng), n_init or (_RUNS if hidden else 1))
    em_map = partial(_em_map, IncompleteData(chunks, fit, max_memory), entries, pseudo_counts)
    best, runs = _best_run(em_map, entries, starts, max_iter, tol)
    learned = specification.learned(network, entries.split(best.following))
    return replace(fit, network=learned, counts=entries.split(best.counts), runs=tuple(runs))


def _em_map(data: IncompleteData, entries: Entries, pseudo_counts: Floats, cpds: Floats) -> Iterate:
    filled = data.expect(cpds)
    objective = filled.log_likelihood + float(xlogy(pseudo_counts, cpds).sum())
    return Iterate(cpds, objective, filled.counts, entries.normalise(filled.counts + pseudo_counts))


def _starts(fit: Fit, given: Floats, rng: np.random.Generator) -> Iterator[Floats]:
    """The CPDs from which the EM runs start.

    The first run takes the `given` distributions, and for the rest the available-case estimates
    of `fit`, or random ones where a latent variable hides the family. Later runs start at random.
    """
    network, entries, latents = fit.network, fit.entries, fit.observed.latents
    pseudo_counts = entries.join(fit.prior_counts)
    sums = entries.join(fit.counts) + pseudo_counts
    # EM is slow to leave zero, so an entry that a missing value could support starts with a little.
    # A missing value of a variable with no children supports nothing.
    inferred = [v for v, count in enumerate(fit.observed.missing) if count and network.children[v]]
    a_little = entries.spread(np.minimum(entries.totals(sums) / 10, 0.5))
    supported = fit.entries_of(fit.families_with(inferred))
    counted = entries.normalise(np.maximum(sums, a_little * supported))
    # With nothing observed below a variable, a random CPD would stay as it was drawn.
    informed = fit.entries_of(network.ancestors(set(range(len(network))).difference(latents)))
    hidden = informed & fit.entries_of(fit.families_with(latents))
    first = np.where(hidden, entries.draw(pseudo_counts + 1, rng), counted)
    positive = entries.normalise(np.where(given, entries.normalise(given), _FOR_ZERO))
    start = np.where(entries.spread(entries.totals(given)), positive, first)
    while True:
        yield np.where(fit.entries_of(fit.specification.unfitted.static), pseudo_counts, start)
        start = np.where(informed, entries.draw(pseudo_counts + 1, rng), counted)


def _best_run(
    em_map: EmMap, entries: Entries, starts: Iterable[Floats], max_iter: int, tol: float
) -> tuple[Iterate, list[EmRun]]:
    """The end of the best EM run, and every run's history with the best first."""
    runs: list[EmRun] = []
    for number, start in enumerate(starts, 1):
        history = []
        for last in progress(islice(squarem(em_map, entries, start), max_iter), f"EM run {number}"):
            history.append(last.objective)
            if last.change <= tol:
                break
        run = EmRun(tuple(history), last.change <= tol or len(history) < max_iter, last.change)
        if runs and last.objective <= runs[0].history[-1] * (1 - _TIE):
            runs.append(run)
        else:
            best, runs = last, [run, *runs]
    return best, runs
