"""CPDs from complete data: count, add the Dirichlet pseudo-counts, normalise.

With no value missing, the likelihood is a product with a term for each distribution of each CPD,
so each is learned alone. A Dirichlet prior stays Dirichlet, with the counts added to its
pseudo-counts, and the estimate is its mean. With no pseudo-counts that is maximum likelihood.

D. Heckerman, D. Geiger and D. Chickering (1995), Machine Learning 20, 197-243.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from pgmext.bridge.unfitted import as_unfitted
from pgmext.core import Dag, PgmextError
from pgmext.parameters.chunks import ChunkedData
from pgmext.parameters.fit import Fit
from pgmext.parameters.priors import Prior
from pgmext.parameters.specification import Specification

_USE_EM = "Counting would have to drop such rows. Use MissingDataEM, which learns from every cell."


def fit_counts(
    model: Any,
    data: Any,
    prior: Prior | None = None,
    *,
    sample_weight: Any = None,
    state_names: Mapping[Any, Iterable[Any]] | None = None,
    max_memory: float | None = None,
    partial: bool = False,
) -> Fit:
    """Learn the CPDs of a graph from complete data.

    `model` is a `Dag`, a `Network` or a pgmpy graph, and is not changed. `partial` says that more
    rows may follow. The other parameters are those of `pgmext.PriorCountEstimator`.

    See Also
    --------
    add_counts : Count more rows.
    fit_em : The same for data with missing values.

    Examples
    --------
    >>> import pandas as pd
    >>> tosses = pd.DataFrame({"Coin": ["heads", "heads", "tails"]})
    >>> fit_counts(Dag(["Coin"], [()]), tosses).network.cpds
    (array([0.6, 0.4]),)
    """
    specification = Specification(model, prior, state_names, max_memory)
    observed = specification.count(ChunkedData(data, sample_weight), _USE_EM)
    return Fit.from_counts(specification, observed, sample_weight, partial)


def add_counts(fit: Fit, model: Any, data: Any, sample_weight: Any = None) -> Fit:
    """The result of `fit_counts` if `data` had been among the rows of `fit`."""
    if _families(as_unfitted(model).dag) != _families(fit.network):
        raise PgmextError(
            "The model's graph is not the one that the earlier rows were counted for. "
            "Call fit to start again."
        )
    observed = fit.observed + fit.specification.count(ChunkedData(data, sample_weight), _USE_EM)
    weight_column = sample_weight if isinstance(sample_weight, str) else None
    return Fit.from_counts(fit.specification, observed, weight_column, partial=True)


def _families(dag: Dag) -> dict[Any, set[Any]]:
    return {dag.variables[v]: set(dag.labels(parents)) for v, parents in enumerate(dag.parents)}
