"""The classifier, in scikit-learn's shape."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from pgmext.bridge import encode_frame, label_index, to_model
from pgmext.core import MISSING, Floats, Integers, Network, PgmextError, count_of, listing
from pgmext.engine import Batch, as_engine
from pgmext.prediction.binning import Bins, LeftOutWarning
from pgmext.prediction.learning import learn_classifier
from pgmext.structure.search_data import split_weights

if TYPE_CHECKING:
    from pgmpy.models import DiscreteBayesianNetwork


class NetworkClassifier(ClassifierMixin, BaseEstimator):
    """A calibrated classifier that is a Bayesian network.

    It takes numbers and text with any missing values. The class is a parent of every attribute,
    and an attribute has a second parent where the data bears one. The CPDs are fitted to predict
    the class. A state that training never showed counts as a missing value, with a warning.

    Parameters
    ----------
    bins : int or mapping, optional
        How to discretize numbers: as for `learn_network`, but into 10 bins by default.
    max_memory : float, optional
        The bytes that inference may take in predicting; 4 GiB by default.

    Attributes
    ----------
    model_ : DiscreteBayesianNetwork
        Gives the same probabilities as `predict_proba`. Its class variable is named as `y` was, or
        else ``"class"``. An array's columns are ``"x0"``, ``"x1"`` and so on.
    report_ : ClassifierFit
        Tells of the graph, the bins and what was left out.
    classes_ : ndarray

    See Also
    --------
    evaluate, explain, learn_network

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> classifier = NetworkClassifier().fit(X, y)
    >>> classifier.predict(X.iloc[[0, 60, 120]])
    array([0, 1, 2])
    >>> classifier.model_.get_parents("target")
    []
    """

    def __init__(self, *, bins: Bins = None, max_memory: float | None = None) -> None:
        self.bins = bins
        self.max_memory = max_memory

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from the rows of `X`. `sample_weight` says how many rows each one counts as."""
        if y is None:
            validate_data(self, y=None)  # refuses, in scikit-learn's words
        if isinstance(sample_weight, str):  # its column is no attribute
            X, sample_weight = split_weights(X, sample_weight)
        target = y.name if isinstance(getattr(y, "name", None), str) else None
        y = self._labels(y)
        data = self._frame(X, reset=True)
        check_consistent_length(data, y)
        if target in data:
            raise PgmextError(f"X has a column {target!r}, as y is named. Drop the target from X.")
        target = target or "class"
        while target in data:
            target += "_"
        if data.empty:
            raise PgmextError(f"X is empty, with shape {data.shape}.")
        self._columns = data.columns
        self.classes_, codes = np.unique(y, return_inverse=True)
        classes = pd.Categorical.from_codes(codes, label_index(self.classes_.tolist()))
        self.report_ = learn_classifier(
            data.assign(**{target: classes}),
            target,
            bins=self.bins,
            sample_weight=sample_weight,
            needed=() if isinstance(X, pd.DataFrame) else data.columns,
        )
        self._model: list[DiscreteBayesianNetwork] = []
        self.report_.columns.warn()
        return self

    @property
    def coded_network(self) -> Network:
        """The network without pgmpy. Through it, the classifier itself passes for a model."""
        check_is_fitted(self)
        return self.report_.network

    @property
    def model_(self) -> DiscreteBayesianNetwork:
        network = self.coded_network
        if not self._model:  # importing pgmpy takes far longer than a fit
            self._model.append(to_model(network))
        return self._model[0]

    def predict_proba(self, X: Any) -> Floats:
        """Each row's posterior, with a column for each of `classes_`."""
        codes, unknown = self._encode(X)
        if len(unknown := unknown[unknown > 0]):
            warnings.warn(
                f"Took as missing {count_of(int(unknown.sum()), 'cell')} with a state that "
                f"training never showed, in {listing(map(repr, unknown.index))}.",
                LeftOutWarning,
                stacklevel=2,
            )
        engine = as_engine(self.coded_network, self.max_memory)
        posteriors = Batch(engine).predictions(codes, [len(engine.network) - 1])
        return (posteriors / posteriors.sum(axis=0)).T  # scikit-learn refuses 1 + 2e-16

    def predict(self, X: Any) -> Any:
        """Each row's most probable class."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def unknown_cells(self, X: Any) -> pd.Series:
        """For each attribute, how many cells of `X` hold a state that training never showed."""
        return self._encode(X)[1]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = True
        return tags

    def _encode(self, X: Any) -> tuple[Integers, pd.Series]:
        network = self.coded_network
        data = self._frame(X, reset=False)
        if isinstance(X, pd.DataFrame) and set(data) == set(self._columns):
            data = data[self._columns]  # scikit-learn checks the order only of names that are text
        left_out = list(self.report_.columns.left_out)
        data = data.set_axis(self._columns, axis=1).drop(columns=left_out)
        codes = encode_frame(data, network.variables, network, on_unknown="missing").codes
        return codes, (codes[:-1] == MISSING).sum(axis=1) - data.isna().sum()

    def _frame(self, X: Any, reset: bool) -> pd.DataFrame:
        if isinstance(X, pd.DataFrame):
            return validate_data(self, X, reset=reset, skip_check_array=True)
        cells = np.array(X, object) if isinstance(X, list) else X  # or numbers would become text
        cells = validate_data(self, cells, reset=reset, dtype=None, ensure_all_finite=False)
        if cells.dtype == object and not all(map(pd.api.types.is_scalar, cells.flat)):
            raise TypeError("The argument must be made of strings and numbers, one in each cell.")
        names = getattr(self, "feature_names_in_", [f"x{v}" for v in range(cells.shape[1])])
        return pd.DataFrame(cells, columns=names).infer_objects()

    def _labels(self, y: Any) -> Any:
        if missing := int(pd.isna(y := np.asarray(y)).sum()):
            raise PgmextError(f"y is missing (NaN) in {count_of(missing, 'row')}. Drop those rows.")
        if y.dtype == object and all(isinstance(label, pd.Interval | tuple) for label in y.flat):
            return column_or_1d(y, warn=True)  # scikit-learn knows no such classes
        if y.dtype == object and pd.api.types.infer_dtype(y) != "string":
            y = np.array(y.tolist())
        check_classification_targets(y := column_or_1d(y, warn=True))
        return y
