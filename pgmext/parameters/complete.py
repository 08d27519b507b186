"""Tables from complete data: count, add the prior, normalise."""

from collections.abc import Iterable, Mapping
from typing import Any

from pgmext.bridge import as_dag
from pgmext.core import Dag, PgmextError
from pgmext.parameters.fit import Fit
from pgmext.parameters.priors import Prior
from pgmext.parameters.problem import Problem
from pgmext.parameters.sources import Source
from pgmext.parameters.tally import Tally

_USE_EM = "Counting would have to drop such rows. Use MissingDataEM, which learns from every cell."


def fit_counts(
    model: Any,
    data: Any,
    prior: Prior | None = None,
    *,
    sample_weight: Any = None,
    state_names: Mapping[Any, Iterable[Any]] | None = None,
) -> Fit:
    """Learn the tables of a graph from complete data.

    `model` is a `Dag`, a `Network` or a pgmpy graph, and is not changed. The other parameters are
    those of `pgmext.PriorCountEstimator`.

    Examples
    --------
    >>> import pandas as pd
    >>> tosses = pd.DataFrame({"Coin": ["heads", "heads", "tails"]})
    >>> fit_counts(Dag(["Coin"], [()]), tosses).network.cpds
    (array([0.6, 0.4]),)
    """
    problem, source = Problem.pose(model, prior, state_names), Source(data, sample_weight)
    return _fit(problem, problem.tally(source, _USE_EM), sample_weight)


def add_counts(fit: Fit, model: Any, data: Any, sample_weight: Any = None) -> Fit:
    """The result of `fit_counts` if `data` had been among the rows of `fit`."""
    if _families(as_dag(model)) != _families(fit.network):
        raise PgmextError(
            "The model's graph is not the one that the earlier rows were counted for. "
            "Call fit to start again."
        )
    tally = fit.tally + fit.problem.tally(Source(data, sample_weight), _USE_EM)
    return _fit(fit.problem, tally, sample_weight if isinstance(sample_weight, str) else None)


def _fit(problem: Problem, tally: Tally, sample_weight: Any) -> Fit:
    network = problem.network(tally)
    counts, prior = tally.over(network.states), problem.prior.tables(network)
    return Fit.from_counts(network, counts, prior, problem, tally, sample_weight)


def _families(dag: Dag) -> dict[Any, set[Any]]:
    names = dag.variables
    return {names[v]: {names[u] for u in parents} for v, parents in enumerate(dag.parents)}
