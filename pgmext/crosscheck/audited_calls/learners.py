"""Causal regressors, and tests on residuals: methods that are built around a learner.

Least squares is the reference engine's. Any other learner is taken as given and trained again, so
what is judged is all that pgmpy builds around it.
"""

from collections.abc import Callable, Hashable
from math import sqrt
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import fdtrc, ndtr
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold

from pgmext.core import Floats
from pgmext.crosscheck.audited_calls.independence_tests import METHODS, Statistic, same_test
from pgmext.crosscheck.calls import Call
from pgmext.crosscheck.comparisons import Comparison, Comparisons, equal, worst_entry
from pgmext.crosscheck.coverage import NotCovered, judges
from pgmext.crosscheck.patching import silenced
from pgmext.reference.gaussian import canonical_correlations, f_ratio, least_squares

INSTEAD = "Fit the regressions with scikit-learn or statsmodels."
RESIDUAL_TESTS = "PillaiTrace WilksLambda HotellingLawley RoysLargestRoot GCM GeneralizedCov"
Predictor = Callable[[Any], Floats]


@judges("prediction", "NaiveAdjustmentRegressor", "fit", stored="estimator_")
@judges("prediction", "NaiveIVRegressor", "fit", stored="stage2_est_")
@judges("prediction", "DoubleMLRegressor", "fit", stored="effect_est_")
def regressor(call: Call, answer: Any) -> Comparisons:
    """the fitted values of the adjusted regression, two stages, or residuals on residuals"""
    inputs, right, _ = _last_stage(call)
    inputs = inputs.set_axis(getattr(answer, "feature_names_in_", range(inputs.shape[1])), axis=1)
    yield _outcomes(call, "the last stage's fit to row {}", answer.predict(inputs), right(inputs))


@judges("prediction", "NaiveAdjustmentRegressor NaiveIVRegressor DoubleMLRegressor", "predict")
def prediction(call: Call, answer: Any) -> Comparisons:
    """the same regressions, from the data that `fit` was given"""
    yield _outcomes(_fit(call), "the prediction for row {}", answer, predicted(call))


@judges("prediction", "NaiveAdjustmentRegressor", "get_feature_names_out")
def feature_names(call: Call, answer: Any) -> Comparisons:
    """the exposure, then the adjustment set, then the pretreatment variables"""
    yield equal("the features", list(answer), list(map(str, _features(_fit(call), "adjustment"))))


def predicted(call: Call, *, partial_out: bool = True) -> Floats:
    """Double machine learning applies the effect to what the covariates leave of the exposure."""
    fit = _fit(call)
    inputs, right, folds = _last_stage(fit)
    if np.linalg.matrix_rank(inputs - inputs.mean(), 1e-6 * inputs.std().max()) < inputs.shape[1]:
        raise NotCovered("The data that was fitted does not determine the coefficients.")
    if not folds:
        return right(_table(call)[inputs.columns])
    covariates = _covariates(call)
    exposure, outcome = np.mean([[each(covariates) for each in fold] for fold in folds], axis=0)
    return right(_table(call)[inputs.columns].sub(exposure * partial_out, axis=0)) + outcome


@judges("ci_tests", RESIDUAL_TESTS, METHODS, deferred=True)
def residual_test(call: Call, answer: Any) -> Comparisons:
    """the residuals' canonical correlations and an F approximation, or their covariance"""
    x, y = _residuals(call, call["X"]), _residuals(call, call["Y"])
    if call.kind.__name__ == "GCM":
        z = sqrt(len(x)) * (x * y).mean() / (x * y).std()
        right = Statistic(z, 2 * ndtr(-abs(z)), 0, 1e-7 * max(1, abs(z)), 1e-7)
    elif call.kind.__name__ == "GeneralizedCov":
        right = _permutation_test(call, x - x.mean(axis=0), y)
    else:
        squares = canonical_correlations(x, y) ** 2
        if squares.max() > 0.99:
            raise NotCovered("One residual is nearly a linear function of the other.")
        shape = len(x), x.shape[1], y.shape[1]
        # pgmpy finds the correlations by iteration, to about three digits.
        results = (f_ratio(call.kind.__name__, squares * k, *shape) for k in (0.999, 1, 1.001))
        values, p = np.transpose([(value, fdtrc(*test)) for value, *test in results])
        right = Statistic(values[1], p[1], 0, np.ptp(values) + 1e-9, np.ptp(p) + 1e-7)
    yield from same_test(call, answer, [right])


def _permutation_test(call: Call, x: Floats, y: Floats) -> Statistic:
    """The product of the singular values of the covariances, against that of shuffled rows."""
    if not isinstance(call["random_state"], int):
        raise NotCovered("Without a seed, its permutations cannot be drawn again.")
    rng = np.random.default_rng(call["random_state"])
    orders = [np.arange(len(x)), *(rng.permutation(len(x)) for _ in range(call["n_permutations"]))]
    values = np.linalg.svdvals([x[order].T @ y / (len(x) - 1) for order in orders]).prod(axis=1)
    ties = np.isclose(values[1:], values[0], 1e-7, 0).sum() / len(values)
    return Statistic(values[0], np.mean(values >= values[0]), 0, 1e-7 * values[0], 1e-9 + ties)


def _last_stage(call: Call) -> tuple[Any, Predictor, list[list[Predictor]]]:
    """Its inputs and fit, and each fold's predictors of the exposure and of the outcome."""
    data, roles, outcome = _table(call), call.model.roles, np.asarray(call["y"], float).ravel()
    if (weights := call["sample_weight"]) is not None:
        weights = np.broadcast_to(np.asarray(weights, float), len(data))
    if len(outcome) != len(data):
        raise NotCovered("Only one outcome is covered.")
    exposure = data[roles["exposures"][0]]
    if call.kind.__name__ == "NaiveAdjustmentRegressor":
        inputs = data[_features(call, "adjustment")]
        return inputs, _trained(call["estimator"], inputs, outcome, weights), []
    if not all(_is_least_squares(call[name]) for name in ("stage2_estimator", "effect_estimator")):
        raise NotCovered("The last of several stages is covered if it is least squares.")
    if instruments := call.kind.__name__ == "NaiveIVRegressor" and roles["instrument"]:
        first = _trained(call["stage1_estimator"], data[instruments], exposure, weights)
        inputs = data[_features(call)].astype(float)
        inputs[exposure.name] = first(data[instruments])
        return inputs, _trained(None, inputs, outcome, weights), []
    learners, covariates = call["nuisance_estimators"], _covariates(call)
    learners = learners if isinstance(learners, tuple) else (learners, learners)
    targets = np.array([exposure, outcome], float)
    left, weights = targets.copy(), np.ones(len(data)) if weights is None else weights
    folds = []
    for train, test in _splits(call, len(data)):
        pairs = zip(learners, targets[:, train], strict=True)
        folds.append([_trained(x, covariates.iloc[train], y, weights[train]) for x, y in pairs])
        left[:, test] -= [each(covariates.iloc[test]) for each in folds[-1]]
    inputs = pd.DataFrame({exposure.name: left[0]})
    return inputs, _trained(None, inputs, left[1], weights), folds


def _splits(call: Call, rows: int) -> Any:
    if call["n_folds"] == 1:
        return [(np.arange(rows), np.arange(rows))]
    if not isinstance(call["seed"], int):
        raise NotCovered("Without a seed, its folds cannot be drawn again.")
    return KFold(call["n_folds"], shuffle=True, random_state=call["seed"]).split(range(rows))


def _fit(call: Call) -> Call:
    if not call.receiver.steps:
        raise NotCovered("It was fitted outside the audit.")
    return Call.of(call.receiver, "fit", **call.receiver.steps[0][2])


def _table(call: Call) -> Any:
    table = call["X"] if isinstance(call["X"], pd.DataFrame) else pd.DataFrame(np.array(call["X"]))
    return table.reset_index(drop=True).infer_objects()


def _features(call: Call, *more: str) -> list[Hashable]:
    roles = call.model.roles
    return [name for role in ("exposures", *more, "pretreatment") for name in roles.get(role, ())]


def _covariates(call: Call) -> Any:
    data, (_, *names) = _table(call), _features(call, "adjustment")
    return data[names] if names else pd.DataFrame({"_intercept": np.ones(len(data))})


def _outcomes(fit: Call, subject: str, actual: Any, right: Floats) -> Comparison:
    """scikit-learn keeps to single precision if the data has it."""
    digits = 1e-3 if (_table(fit).dtypes == np.float32).any() else 1e-6
    tolerance = digits * np.abs(np.asarray(fit["y"], float)).max()
    return worst_entry(lambda row: subject.format(*row), np.ravel(actual), right, tolerance + 1e-12)


def _residuals(call: Call, name: Hashable) -> Floats:
    """A column for a number; for a category, one for each state but the last."""
    column, learner = call.data[name], call["estimator"]
    given = pd.get_dummies(call.data[list(call["Z"])].assign(_intercept_Z=1.0))
    if column.dtype.kind in "biuf":
        learner = RandomForestRegressor(random_state=0) if learner is None else learner
        left = (column.to_numpy(float) - _trained(learner, given, column)(given))[:, None]
    else:
        codes, states = pd.factorize(column)
        learner = RandomForestClassifier(random_state=0) if learner is None else learner
        chances = _retrained(learner, given, codes).predict_proba(given)
        left = (np.eye(len(states))[codes] - chances)[:, :-1]
    spread = np.linalg.svdvals(left - left.mean(axis=0))
    if not left.size or spread.min() <= 1e-6 * max(1, spread.max()):
        raise NotCovered("The given variables leave nothing of a variable, or of a state of it.")
    return left


def _is_least_squares(learner: Any) -> bool:
    is_linear = type(learner) is LinearRegression and learner.fit_intercept and not learner.positive
    return learner is None or is_linear


def _trained(learner: Any, inputs: Any, target: Any, weights: Any = None) -> Predictor:
    if not _is_least_squares(learner):
        return _retrained(learner, inputs, target, weights).predict
    columns = np.asarray(inputs, float)
    spread = np.linalg.svdvals(columns - columns.mean(axis=0))
    if ((1e-13 * spread.max() < spread) & (spread < 1e-5 * spread.max())).any():
        raise NotCovered("The columns are so nearly dependent that solvers differ.")
    line = least_squares(columns, np.asarray(target, float), weights)
    return lambda rows: line(np.asarray(rows, float))


def _retrained(learner: Any, inputs: Any, target: Any, weights: Any = None) -> Any:
    for part in (learner, *learner.get_params().values()):
        is_foreign = hasattr(part, "fit") and not type(part).__module__.startswith("sklearn.")
        if is_foreign or not isinstance(getattr(part, "random_state", 0), int):
            raise NotCovered("Only a seeded learner of scikit-learn's can be trained again.")
    with silenced():
        options = {} if weights is None else {"sample_weight": weights}
        return clone(learner).fit(inputs, target, **options)
