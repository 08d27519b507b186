"""scikit-learn regressors: the linear model of any design matrix, and polynomials."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from pgmext.core import Floats, PgmextError, progress
from pgmext.linear import default_prior
from pgmext.linear.design import EPSILON, QR, Span, chunks
from pgmext.linear.gaussian_prior import GaussianPrior, check_prior, gaussian_posterior
from pgmext.linear.inputs import ColumnEncoder, encode_responses, holds_dates
from pgmext.linear.polynomials import DegreePrior, PolynomialFit, degree_weights, fit_polynomials
from pgmext.linear.posterior import ModelAverage
from pgmext.linear.ties import tie_weights


class LinearFit:
    """A linear model of given columns, fitted to plain arrays.

    Under the default prior its features are a constant, and the columns centred and scaled.
    """

    def __init__(self, x: Floats, y: Floats, prior: GaussianPrior | None) -> None:
        check_prior(prior)
        self.has_intercept = prior is None
        if prior:
            self.average = ModelAverage([gaussian_posterior(x, y, prior)], np.ones(1), unit=1.0)
            return
        n, width = x.shape
        span, response = Span(x), Span(y)

        def block(rows: slice) -> tuple[Floats, Floats]:
            return np.column_stack([np.ones_like(y[rows]), span(x[rows])]), response(y[rows])

        qr = QR(block, (n, width + 1), tie_weights(x, y, span))
        norms = np.linalg.norm(qr.r[1:, 1:-1], axis=0)
        scales = np.divide(1, norms, out=np.zeros(width), where=norms > 8 * EPSILON * np.sqrt(n))
        scales /= default_prior.crowding(int(np.count_nonzero(scales)), qr.rows)
        default_prior.zero_rounding_errors(qr, span, response)
        model = default_prior.default_posterior(qr, scales, response)
        if qr.rows < n:  # other designs may tie other rows, and all must share one constant
            shift = default_prior.intercept_evidence(n, n * response(y).var(), response)
            shift -= default_prior.intercept_evidence(qr.rows, qr.residual(1), response)
            model = replace(model, log_evidence=model.log_evidence + shift)
        self.average = ModelAverage([model], np.ones(1), unit=float(response.half))
        self._centre, self._scales = span.centre + span.half * qr.means[:-1], scales / span.half

    def features(self, x: Floats) -> Floats:
        if not self.has_intercept:
            return x
        columns = np.subtract(x, self._centre, order="F") * self._scales
        return np.column_stack([np.ones(len(x)), columns])

    def mean(self, x: Floats) -> Floats:
        return self.average.mean(self.features(x))

    def in_given_units(self, weights: Floats) -> Floats:
        """The features' weights, on the last axis, as those of the columns."""
        if not self.has_intercept:
            return weights
        slopes = weights[..., 1:] * self._scales
        return np.concatenate([weights[..., :1] - slopes @ self._centre[:, None], slopes], axis=-1)


class _Regressor(RegressorMixin, BaseEstimator):
    """What both regressors do alike: read the data, and predict from the fitted model."""

    _model: LinearFit | PolynomialFit

    def predict(self, X: ArrayLike, return_std: bool = False) -> Floats | tuple[Floats, Floats]:
        """The predictive mean, and with `return_std` a new observation's standard deviation."""
        blocks, model = self._chunks(X), self._model
        mean = np.concatenate([model.mean(x) for x in blocks])
        if not return_std:
            return mean
        return mean, np.hstack([model.average.std(model.features(x), noise=True) for x in blocks])

    def predict_interval(
        self, X: ArrayLike, level: float = 0.95, noise: bool = True
    ) -> pd.DataFrame:
        """The ``mean``, ``low`` and ``high`` of a new y, or without `noise` of its mean."""
        blocks, model = self._chunks(X), self._model
        parts = [
            (model.mean(x), *model.average.interval(model.features(x), level, noise))
            for x in progress(blocks, "Predicting")
        ]
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(np.hstack(parts).T, index, ["mean", "low", "high"])

    def _training_data(self, X: Any, y: Any) -> tuple[Floats, Floats]:
        self._encoders = _column_encoders(X)
        X, responses = self._validated(X, y=y, y_numeric=True)
        return X, encode_responses(responses)

    def _chunks(self, X: Any) -> list[Floats]:
        check_is_fitted(self)
        x = self._validated(X, reset=False)
        return [x[rows] for rows in chunks(len(x), self._model.average.size)]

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


def _column_encoders(X: Any) -> dict[int, ColumnEncoder]:
    """By position, for the columns that hold dates, durations or very long whole numbers."""
    given = np.array(X, object) if isinstance(X, list) else X  # rows may differ in length
    is_table = isinstance(given, pd.DataFrame | np.ndarray) and given.ndim == 2
    if not is_table or (isinstance(given, np.ndarray) and given.dtype.kind == "f"):
        return {}
    frame = pd.DataFrame(given, copy=False).infer_objects()
    encoders = {}
    for index, dtype in enumerate(frame.dtypes):
        if dtype.kind in "ium" or (dtype.kind != "f" and holds_dates(frame.iloc[:, index])):
            encoder = ColumnEncoder(frame.iloc[:, index], "X")
            if encoder.origin is not None or dtype.kind == "m":
                encoders[index] = encoder
    return encoders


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
        self._model = LinearFit(*self._training_data(X, y), self.prior)
        average = self._model.average
        weights = self._model.in_given_units(average.weights)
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
        names = getattr(self, "feature_names_in_", [f"x{k}" for k in range(len(self.coef_))])
        rows = self._model.in_given_units(np.eye(self._model.average.size)).T
        index = ["intercept"] * self._model.has_intercept + list(names)
        return pd.DataFrame(self._model.average.describe(rows, level), index)

    def sample_weights(self, count: int, seed: int | None = 0) -> Floats:
        """Posterior draws, a row each, in the order of `weights`."""
        check_is_fitted(self)
        return self._model.in_given_units(self._model.average.draw(count, seed))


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
        asked = degree_weights(self.max_degree, self.degree_prior)
        self._model = fit_polynomials(*self._training_data(X, y), self.prior, asked)
        self.degree_ = self._model.best_degree
        self.degree_probabilities_ = self._model.average.probabilities
        self.log_evidence_ = self._model.log_evidence
        self.noise_ = self._model.average.noise
        return self
