"""Parameter estimators for ``model.fit(data, estimator=...)``."""

from __future__ import annotations

import warnings
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

import pandas as pd
from pgmpy.parameter_estimator.base import DiscreteParameterEstimator
from sklearn.exceptions import ConvergenceWarning

from pgmext.bridge import to_cpds
from pgmext.core import PgmextError
from pgmext.parameters import Fit, Prior, add_counts, fit_counts, fit_em
from pgmext.parameters.em import MAX_ITER, TOL
from pgmext.report import Picture, Report


@dataclass(eq=False, repr=False)
class _PriorEstimator(DiscreteParameterEstimator):
    """What the two estimators share: the prior, and the fitted attributes."""

    _tags: ClassVar = {"supports_weighted_data": True}

    prior_counts: Any = None
    _: KW_ONLY
    equivalent_sample_size: float | None = None
    expert: Any = None
    state_names: Mapping[Any, Iterable[Any]] | None = None
    max_memory: float | None = None

    def __post_init__(self) -> None:
        super().__init__(self.state_names)

    @property
    def counts_(self) -> dict[Hashable, pd.DataFrame]:
        """The counts by variable, without the prior."""
        return self.result_.labelled_counts

    def report(self, variables: Any = None) -> Report:
        """The steps from counts to CPDs: of all variables, or in full of the given ones."""
        return Fit.of(self).report(variables)

    def _options(self, *more: str) -> dict[str, Any]:
        """The shared arguments and `more`, as `fit_counts` and `fit_em` take them."""
        options = {name: getattr(self, name) for name in ("state_names", "max_memory", *more)}
        prior = Prior(self.prior_counts, self.equivalent_sample_size, self.expert)
        return options | {"prior": prior}

    def _keep(self, result: Fit) -> Self:
        if sentence := result.noisy_cpds_note():
            warnings.warn(sentence, stacklevel=3)
        network = result.network
        self.result_, self.parameters_ = result, to_cpds(network)
        self.state_names_ = {name: list(states) for name, states in network.states_by_label.items()}
        return self


class PriorCountEstimator(_PriorEstimator):
    """Learn CPDs from complete data: count, add Dirichlet pseudo-counts, normalise.

    Parameters
    ----------
    prior_counts : number, dict, list of TabularCPD, or DataFrame, optional
        A pseudo-count for every entry, where 0 is maximum likelihood; pseudo-counts by variable,
        with 0 for those left out; CPDs that hold them; or complete rows to be counted. The default
        is 1, or 0 beside an `equivalent_sample_size`.
    equivalent_sample_size : float, optional
        The total of further pseudo-counts in each CPD.
    expert : DiscreteBayesianNetwork, optional
        The joint distribution, on any graph, by which that total is shared out (BDe). By default
        it is uniform (BDeu).
    state_names : dict, optional
        States by variable. By default they are those of the model's CPDs, of the prior's, or of
        the data: a column's categories, or else its sorted values.
    max_memory : float, optional
        The most bytes that inference may need; by default 4 GiB.

    Attributes
    ----------
    parameters_ : list of TabularCPD
    counts_ : dict of DataFrame
        By variable, a row for each state and a column for each configuration of the parents.
    state_names_ : dict
    result_ : Fit
        Everything that was learned, as arrays.

    See Also
    --------
    MissingDataEM : The same for data with missing values or latent variables.
    credible_interval : How sure an answer of the learned network is.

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
        model : DiscreteBayesianNetwork, DAG or DynamicBayesianNetwork
            A dynamic one takes a row for each sequence and a column for each (name, slice).
        data : DataFrame, iterable of DataFrame, or Dask DataFrame
        sample_weight : array_like or str, optional
            How many rows each row stands for, or the name of the column that says so.
        """
        return self._keep(fit_counts(model, data, sample_weight=sample_weight, **self._options()))

    def partial_fit(self, model: Any, data: Any, sample_weight: Any = None) -> Self:
        """Count more rows, and give `model` the CPDs for all the rows so far.

        The prior and the declared states are those of the first call, or of the last `fit`.
        """
        if not hasattr(model, "add_cpds"):
            raise PgmextError(
                f"Expected a pgmpy DiscreteBayesianNetwork to update, not {type(model).__name__}."
            )
        if hasattr(self, "result_"):
            fit = add_counts(self.result_, model, data, sample_weight)
        else:
            fit = fit_counts(
                model, data, sample_weight=sample_weight, partial=True, **self._options()
            )
        model.cpds = list(self._keep(fit).parameters_)  # add_cpds would log a warning for each CPD
        return self


@dataclass(eq=False, repr=False)
class MissingDataEM(_PriorEstimator):
    """Learn CPDs from data with missing values or latent variables, using every row.

    Values must be missing at random: whether one is missing may depend on its row's observed
    cells, but not on the value itself.

    Parameters
    ----------
    prior_counts, equivalent_sample_size, expert, state_names, max_memory
        As for `PriorCountEstimator`.
    max_iter : int
        The most passes over the data, in each EM run.
    tol : float
        EM has converged when a step changes no probability by more than this.
    n_init : int, optional
        The number of EM runs, of which the best is kept. The default is 1, or 5 where there are no
        `init_cpds` and no row shows some variable with all its parents, as with latent variables.
    latent_card : dict, optional
        The number of states of each latent variable. The default is the declared states, or two.
    seed : int
        For the random starts.
    init_cpds : DiscreteBayesianNetwork, list of TabularCPD, or dict by variable, optional
        Where the first EM run starts. Unlike a prior, they carry no weight in the result.

    Attributes
    ----------
    history_ : list of float
        The objective by iteration: the log likelihood of the observed cells, plus each pseudo-count
        times the logarithm of its entry. It never falls.
    converged_ : bool
    parameters_, counts_, state_names_, result_
        As for `PriorCountEstimator`, with expected counts.

    See Also
    --------
    PriorCountEstimator : Counting, for complete data.
    credible_interval : How sure an answer of the learned network is.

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

    max_iter: int = MAX_ITER
    tol: float = TOL
    n_init: int | None = None
    latent_card: Mapping[Any, int] | None = None
    seed: int | None = 0
    _: KW_ONLY
    init_cpds: Any = None

    def fit(self, model: Any, data: Any, sample_weight: Any = None) -> Self:
        """Learn `parameters_`, leaving the model as it is.

        Parameters
        ----------
        model : DiscreteBayesianNetwork, DAG or DynamicBayesianNetwork
            A dynamic one takes a row for each sequence and a column for each (name, slice).
        data : DataFrame, chunks, or Dask DataFrame
            Chunks are read once an iteration: give a list of DataFrames, another iterable that
            can be read again, or a function that returns an iterator.
        sample_weight : array_like or str, optional
            How many rows each row stands for, or the name of the column that says so.
        """
        options = self._options("latent_card", "init_cpds", "max_iter", "tol", "n_init", "seed")
        result = fit_em(model, data, sample_weight=sample_weight, **options)
        self.history_, self.converged_ = list(result.history), result.converged
        self._keep(result)
        if not result.converged:
            warnings.warn(result.verdict(), ConvergenceWarning, stacklevel=2)
        return self

    def plot(self) -> Picture:
        """The objective by iteration, for every EM run."""
        return Fit.of(self).plot()
