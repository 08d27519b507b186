"""The same models as scikit-learn regressors."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from pgmext.core import Floats, PgmextError, progress
from pgmext.linear.inputs import ColumnEncoder, holds_dates, response_name
from pgmext.linear.models import LinearFit, PolynomialFit
from pgmext.linear.priors import DegreePrior, GaussianPrior
from pgmext.linear.qr import chunks


class _Regressor(RegressorMixin, BaseEstimator):
    """Prediction from a fitted model that has an `average`, `features` and a `mean`."""

    _model: LinearFit | PolynomialFit

    def predict(self, X: ArrayLike, return_std: bool = False) -> Floats | tuple[Floats, Floats]:
        """The predictive mean, and with `return_std` a new observation's standard deviation."""
        blocks, model = self._blocks(X), self._model
        mean = np.concatenate([model.mean(x) for x in blocks])
        if not return_std:
            return mean
        return mean, np.hstack([model.average.std(model.features(x), noise=True) for x in blocks])

    def predict_interval(
        self, X: ArrayLike, level: float = 0.95, noise: bool = True
    ) -> pd.DataFrame:
        """The ``mean``, ``low`` and ``high`` of a new y, or without `noise` of its mean."""
        blocks, model = self._blocks(X), self._model
        values = np.hstack(
            [
                (model.mean(x), *model.average.interval(model.features(x), level, noise))
                for x in progress(blocks, "Predicting")
            ]
        )
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(values.T, index, ["mean", "low", "high"])

    def _training_data(self, X: Any, y: Any) -> tuple[Floats, Floats]:
        self._encoders = {}
        given = np.array(X, object) if isinstance(X, list) else X  # rows may differ in length
        if isinstance(given, pd.DataFrame | np.ndarray) and given.ndim == 2:
            frame = pd.DataFrame(given, copy=False).infer_objects()
            for index in np.flatnonzero([dtype.kind != "f" for dtype in frame.dtypes]).tolist():
                column = frame.iloc[:, index]
                if column.dtype.kind in "ium" or holds_dates(column):
                    encoder = ColumnEncoder.of(column, "X")
                    if encoder.origin is not None or column.dtype.kind == "m":
                        self._encoders[index] = encoder
        X, responses = self._validated(X, y=y, y_numeric=True)
        response_name(responses)
        return X, np.asarray(responses, float)

    def _blocks(self, X: Any) -> list[Floats]:
        check_is_fitted(self)
        x = self._validated(X, reset=False)
        return [x[rows] for rows in chunks(len(x), len(self._model.average.weights))]

    def _validated(self, X: Any, **options: Any) -> Any:
        # scikit-learn would round long integers, and read dates in whichever unit they are stored.
        if self._encoders and np.ndim(X) == 2 and np.shape(X)[1] > max(self._encoders):
            X = pd.DataFrame(X).copy()
            for index, encoder in self._encoders.items():
                X.isetitem(index, encoder.encode(X.iloc[:, index]))
        try:
            return validate_data(self, X, dtype=np.float64, **options)
        except ValueError as error:
            raise PgmextError(str(error)) from error


class BayesianLinearModel(_Regressor):
    """Bayesian linear regression on any design matrix, with its evidence.

    Parameters
    ----------
    prior : GaussianPrior, optional
        The default prior needs no settings, adds an intercept, and does not depend on any column's
        units. A `GaussianPrior` takes the columns as they are: include a column of ones for an
        intercept.

    Attributes
    ----------
    coef_ : ndarray of shape (columns,)
    intercept_ : float
        The posterior means.
    log_evidence_ : float
        log P(y | X). Under the default prior it holds up to a constant that depends on y alone,
        so it compares design matrices for the same responses.
    noise_ : float
        The noise's standard deviation, as given or as learned.

    See Also
    --------
    BayesianPolynomialRegressor : Builds polynomial columns, and averages over their degree.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(200, 2))
    >>> model = BayesianLinearModel().fit(X, 5 + X @ [2, -1] + rng.normal(0, 0.1, 200))
    >>> model.coef_.round(1), round(model.intercept_, 1), round(model.noise_, 1)
    (array([ 2., -1.]), 5.0, 0.1)
    """

    _model: LinearFit

    def __init__(self, prior: GaussianPrior | None = None) -> None:
        self.prior = prior

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Find the posterior. A column of dates counts in days since its earliest."""
        self._model = LinearFit.of(*self._training_data(X, y), self.prior)
        average = self._model.average
        weights = self._model.weights_of(average.weights)
        self.coef_ = weights[-self.n_features_in_ :]
        self.intercept_ = float(weights[0]) if self._model.has_intercept else 0.0
        self.log_evidence_ = average.models[0].log_evidence
        self.noise_ = average.noise
        return self

    def weights(self, level: float = 0.95) -> pd.DataFrame:
        """The posterior of each weight: ``mean``, ``std``, and an interval ``low`` to ``high``.

        The intercept comes first, if the prior has one.
        """
        check_is_fitted(self)
        names = getattr(
            self, "feature_names_in_", [f"x{index}" for index in range(len(self.coef_))]
        )
        rows = self._model.weights_of(np.eye(len(self._model.average.weights))).T
        index = ["intercept"] * self._model.has_intercept + list(names)
        return pd.DataFrame(self._model.average.describe(rows, level), index)

    def sample_weights(self, count: int, seed: int | None = 0) -> Floats:
        """Posterior draws, a row each, in the order of `weights`."""
        check_is_fitted(self)
        return self._model.weights_of(self._model.average.draw(count, seed))


class BayesianPolynomialRegressor(_Regressor):
    """Polynomial regression averaged over the degree, with nothing to tune.

    With several columns, the model of each degree is a sum of one polynomial in each column. It has
    no products of columns.

    Parameters
    ----------
    max_degree : int, optional
        By default 20; with several columns, as many as keep the weights within 100 and fewer than
        the rows.
    prior : GaussianPrior, optional
    degree_prior : sequence or mapping, optional
        All as in `compare_polynomials`.

    Attributes
    ----------
    degree_ : int
        The most probable degree.
    degree_probabilities_, log_evidence_ : ndarray of shape (degrees,)
    noise_ : float
        The noise's standard deviation, as given or as learned.

    See Also
    --------
    compare_polynomials : The same model of one column, with a report that names outliers.
    BayesianLinearModel : Any design matrix.

    Examples
    --------
    >>> X = np.linspace(0, 3, 40)[:, None]
    >>> model = BayesianPolynomialRegressor().fit(X, X[:, 0] ** 3)
    >>> model.degree_, model.predict([[2]]).round(6)
    (3, array([8.]))
    """

    def __init__(
        self,
        max_degree: int | None = None,
        prior: GaussianPrior | None = None,
        degree_prior: DegreePrior | None = None,
    ) -> None:
        self.max_degree = max_degree
        self.prior = prior
        self.degree_prior = degree_prior

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Find the posterior of each degree. A column may hold dates."""
        data = self._training_data(X, y)
        self._model = PolynomialFit.of(*data, self.max_degree, self.prior, self.degree_prior)
        average = self._model.average
        self.degree_ = self._model.best_degree
        self.degree_probabilities_ = average.probabilities
        self.log_evidence_ = np.array([model.log_evidence for model in average.models])
        self.noise_ = average.noise
        return self
