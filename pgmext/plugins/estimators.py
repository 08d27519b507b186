"""Parameter estimators for ``model.fit(data, estimator=...)``."""

from __future__ import annotations

import warnings
from collections.abc import Hashable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Self

import pandas as pd
from pgmpy.parameter_estimator.base import DiscreteParameterEstimator
from sklearn.exceptions import ConvergenceWarning

from pgmext.bridge import to_cpds
from pgmext.core import PgmextError
from pgmext.parameters import Fit, Prior, add_counts, fit_counts, fit_em
from pgmext.parameters.em import MAX_ITER, TOL
from pgmext.report import Report

if TYPE_CHECKING:
    import matplotlib.figure


class _PriorEstimator(DiscreteParameterEstimator):
    """What the two estimators share: the prior, and the fitted attributes."""

    _tags: ClassVar = {"supports_weighted_data": True}

    def __init__(
        self,
        prior_counts: Any = None,
        *,
        equivalent_sample_size: float | None = None,
        expert: Any = None,
        state_names: Mapping[Any, Iterable[Any]] | None = None,
    ) -> None:
        self.prior_counts = prior_counts
        self.equivalent_sample_size = equivalent_sample_size
        self.expert = expert
        super().__init__(state_names)

    @property
    def counts_(self) -> dict[Hashable, pd.DataFrame]:
        """The counts by variable, without the prior."""
        return self.result_.labelled_counts

    def report(self, variables: Any = None) -> Report:
        """The steps from counts to tables: of all variables, or in full of the given ones."""
        return Fit.of(self).report(variables)

    def _prior(self) -> Prior:
        return Prior(self.prior_counts, self.equivalent_sample_size, self.expert)

    def _keep(self, result: Fit) -> Self:
        network = result.network
        self.result_, self.parameters_ = result, to_cpds(network)
        self.state_names_ = dict(zip(network.variables, map(list, network.states), strict=True))
        return self


class PriorCountEstimator(_PriorEstimator):
    """Learn tables from complete data: count, add prior counts, normalise.

    Parameters
    ----------
    prior_counts : number, dict, list of TabularCPD, or DataFrame, optional
        A count for every cell, where 0 is maximum likelihood; counts by variable, with 0 for those
        left out; labelled tables; or imaginary rows. The default is 1, or 0 beside an
        `equivalent_sample_size`.
    equivalent_sample_size : float, optional
        A number of imaginary rows, added to `prior_counts`.
    expert : DiscreteBayesianNetwork, optional
        The distribution that those rows follow, on any graph. By default they are spread evenly.
    state_names : dict, optional
        States by variable. By default they are those of the model's tables, of the prior's, or of
        the data: a column's categories, or else its sorted values.

    Attributes
    ----------
    parameters_ : list of TabularCPD
    counts_ : dict of DataFrame
        By variable, a row for each state and a column for each configuration of the parents.
    state_names_ : dict
    result_ : Fit
        Everything that was learned, as arrays.

    Examples
    --------
    >>> from pgmpy.models import DiscreteBayesianNetwork
    >>> data = pd.DataFrame({"Rain": ["no", "no", "yes"], "Wet": ["no", "yes", "yes"]})
    >>> estimator = PriorCountEstimator(prior_counts=1)
    >>> model = DiscreteBayesianNetwork([("Rain", "Wet")]).fit(data, estimator=estimator)
    >>> model.get_cpds("Rain").values
    array([0.6, 0.4])
    """

    def fit(self, model: Any, data: Any, sample_weight: Any = None) -> Self:
        """Learn `parameters_`, leaving the model as it is.

        Parameters
        ----------
        model : DiscreteBayesianNetwork or DAG
        data : DataFrame, iterable of DataFrame, or Dask DataFrame
        sample_weight : array_like or str, optional
            How many rows each row stands for, or the name of the column that says so.
        """
        options = {"sample_weight": sample_weight, "state_names": self.state_names}
        return self._keep(fit_counts(model, data, self._prior(), **options))

    def partial_fit(self, model: Any, data: Any, sample_weight: Any = None) -> Self:
        """Count more rows, and give `model` the tables for all the rows so far.

        The prior and the declared states are those of the first call, or of the last `fit`.
        """
        if not hasattr(model, "add_cpds"):
            raise PgmextError(
                f"Expected a pgmpy DiscreteBayesianNetwork to update, not {type(model).__name__}."
            )
        if hasattr(self, "result_"):
            self._keep(add_counts(self.result_, model, data, sample_weight))
        else:
            self.fit(model, data, sample_weight)
        model.cpds = list(self.parameters_)  # add_cpds would log a warning for each table
        return self


class MissingDataEM(_PriorEstimator):
    """Learn tables from data with missing cells or latent variables, using every row.

    Whether a cell is missing may depend on its row's observed cells, but not on its own value.

    Parameters
    ----------
    prior_counts, equivalent_sample_size, expert, state_names
        As for `PriorCountEstimator`.
    max_iter : int
        The most passes over the data, for each start.
    tol : float
        EM has converged when a step changes no probability by more than this.
    n_init : int, optional
        The number of starts, of which the best is kept. The default is 5 with latent variables,
        and otherwise 1.
    latent_card : dict, optional
        The number of states of each latent variable. The default is the declared states, or two.
    seed : int
        For the random starts.

    Attributes
    ----------
    history_ : list of float
        The objective by iteration: the log likelihood of the observed cells, plus each prior count
        times the logarithm of its cell. It never falls.
    converged_ : bool
    parameters_, counts_, state_names_, result_
        As for `PriorCountEstimator`, with expected counts.

    Examples
    --------
    >>> from pgmpy.models import DiscreteBayesianNetwork
    >>> data = pd.DataFrame([(0, 0)] * 4 + [(1, 1)] * 2 + [(1, None)] * 6, columns=["A", "B"])
    >>> em = MissingDataEM(prior_counts=0)
    >>> model = DiscreteBayesianNetwork([("A", "B")]).fit(data, estimator=em)
    >>> model.get_cpds("A").values.round(3), em.converged_
    (array([0.333, 0.667]), True)
    """

    _tags: ClassVar = {"supports_latent_variables": True}

    def __init__(
        self,
        prior_counts: Any = None,
        max_iter: int = MAX_ITER,
        tol: float = TOL,
        n_init: int | None = None,
        latent_card: Mapping[Any, int] | None = None,
        seed: int | None = 0,
        *,
        equivalent_sample_size: float | None = None,
        expert: Any = None,
        state_names: Mapping[Any, Iterable[Any]] | None = None,
    ) -> None:
        self.max_iter = max_iter
        self.tol = tol
        self.n_init = n_init
        self.latent_card = latent_card
        self.seed = seed
        super().__init__(
            prior_counts,
            equivalent_sample_size=equivalent_sample_size,
            expert=expert,
            state_names=state_names,
        )

    def fit(self, model: Any, data: Any, sample_weight: Any = None) -> Self:
        """Learn `parameters_`, leaving the model as it is.

        Parameters
        ----------
        model : DiscreteBayesianNetwork or DAG
        data : DataFrame, chunks, or Dask DataFrame
            Chunks are read once an iteration: give a list of DataFrames, another iterable that
            can be read again, or a function that returns an iterator.
        sample_weight : array_like or str, optional
            How many rows each row stands for, or the name of the column that says so.
        """
        result = fit_em(
            model,
            data,
            self._prior(),
            sample_weight=sample_weight,
            state_names=self.state_names,
            latent_card=self.latent_card,
            max_iter=self.max_iter,
            tol=self.tol,
            n_init=self.n_init,
            seed=self.seed,
        )
        self.history_, self.converged_ = list(result.history), result.converged
        self._keep(result)
        if not result.converged:
            warnings.warn(result.verdict(), ConvergenceWarning, stacklevel=2)
        return self

    def plot(self) -> matplotlib.figure.Figure:
        """The objective by iteration, for every start."""
        return Fit.of(self).plot()
