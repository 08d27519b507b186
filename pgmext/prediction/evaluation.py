"""How well a model predicts one column of rows that it did not learn from."""

import warnings
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from functools import partial
from inspect import signature
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import StratifiedKFold, check_cv
from sklearn.utils.validation import check_is_fitted

from pgmext.bridge import as_network, encode_frame, label_index
from pgmext.core import (
    MISSING,
    Captions,
    ImpossibleEvidenceError,
    Integers,
    Labels,
    PgmextError,
    count_of,
    listing,
    progress,
    whole_number,
)
from pgmext.engine import Batch, as_engine
from pgmext.prediction.binning import LeftOutWarning
from pgmext.prediction.classifier import NetworkClassifier
from pgmext.prediction.learning import as_classes, learn_network
from pgmext.prediction.metrics import Evaluation
from pgmext.structure.constraint_search import ignores_data
from pgmext.structure.search import StructureSearch
from pgmext.structure.search_data import split_weights

_FOLDS = 5


def evaluate(
    model: Any,
    data: pd.DataFrame,
    target: Hashable,
    *,
    cv: Any = None,
    seed: int | None = 0,
    sample_weight: Any = None,
    on_unknown: str = "error",
    max_memory: float | None = None,
) -> Evaluation:
    """Score the predictions of `target` from each row's other cells, beside the base rate.

    Parameters
    ----------
    model : DiscreteBayesianNetwork, classifier, search or callable
        A network or a fitted scikit-learn classifier is scored as it is, so `data` should be rows
        that it has not seen. An unfitted classifier, a search such as ``ScoreSearch()``, or a
        function from data to a network such as `learn_network`, is cross-validated: everything,
        bins included, is learned afresh in each fold.
    data : DataFrame
        A row whose target is missing is not scored.
    target : hashable
    cv : int, splitter or iterable of (train, test) positions, optional
        Five shuffled, stratified folds by default. If it is given, a fitted classifier is
        cross-validated too.
    seed : int
        For the shuffle.
    sample_weight : array_like or str, optional
        How many rows each row counts as, in learning and in scoring; or the column that says so.
    on_unknown : {"error", "missing"}
        What a cell is that holds no state of a given network. In a fold it is always missing.
    max_memory : float, optional
        The bytes that inference may take, in learning too: by default the model's, or 4 GiB.

    Returns
    -------
    Evaluation
        With ``log_loss``, ``auc``, ``accuracy``, ``confusion``, ``probabilities`` and ``plot()``.

    See Also
    --------
    NetworkClassifier, learn_network

    Examples
    --------
    >>> import pgmext as px
    >>> from sklearn.datasets import load_iris
    >>> result = evaluate(px.NetworkClassifier(), load_iris(as_frame=True).frame, "target")
    >>> round(result.base_log_loss, 2), result.log_loss < 0.2
    (1.1, True)
    """
    data, weights = split_weights(data, sample_weight, target)
    if isinstance(model, type):
        raise PgmextError(f"Expected a model such as {model.__name__}(), not its class.")
    if isinstance(model, StructureSearch):
        if ignores_data(getattr(model, "ci_test", None)):
            raise PgmextError(
                "This ci_test cannot be kept to a fold's rows. Name the test, or pass a test "
                "object such as GTest(data)."
            )
        model = partial(learn_network, search=model)
    if max_memory is not None:
        model = _limited(model, max_memory)
    network = None if callable(model) or isinstance(model, BaseEstimator) else as_network(model)
    if network and cv is not None:
        raise PgmextError("A network is already fitted. To cross-validate, pass what learns it.")
    if network:
        v = network.variable(target)
        if (target := network.variables[v]) not in data:  # its column may bear its caption
            data = data.rename(columns={x: target for x in data if network.find_variable(x) == v})
    names = Labels(data.columns)
    target = names[names.code(target, "column", " for the target")]
    as_given = network is not None or (cv is None and _is_fitted(model))
    if not as_given:
        data[target] = as_classes(data[target])
    states = network or ({target: _classes_of(model)} if as_given else None)
    labels = encode_frame(data[[target]], None, states)
    classes, truth = labels.states[0], labels.codes[0]
    scored = (truth != MISSING) & (weights > 0)
    if not scored.any():
        raise PgmextError(f"No row has a value of {target!r} to score.")
    if len(classes) < 2:
        raise PgmextError(f"The target {target!r} has only one class, {classes[0]!r}.")
    columns = captions = label_index(classes, target)
    if network:
        captioned = Captions(network).relabelled()
        captions = label_index(captioned.states[v], captioned.variables[v])

    predictor = _Predictor(target, classes, on_unknown if as_given else "missing", max_memory)
    if as_given:
        rows = np.flatnonzero(scored)
        parts = [(rows, predictor(model, data.iloc[rows]))]
    else:
        parts = []
        for train, test in progress(list(_splits(cv, seed, data, truth, scored)), "Folds"):
            options = {} if sample_weight is None else {"sample_weight": weights[train]}
            fitted = _learn(model, data.iloc[train], target, options)
            parts.append((test, predictor(fitted, data.iloc[test])))
    if not parts:
        raise PgmextError("cv gave no fold with a row to score. Is it a used-up iterator?")
    rows, probabilities = map(np.concatenate, zip(*parts, strict=True))
    notes = list(predictor.notes(as_given))
    if unlabelled := int((truth == MISSING).sum()):
        notes.append(f"Not scored, for having no {captions.name}: {count_of(unlabelled, 'row')}.")
    if sample_weight is not None and not as_given:
        advice = "If its weight counts separate cases, repeat it instead."
        notes.append(f"A row stays whole in its fold. {advice}")
    times_scored = np.bincount(rows, minlength=len(data))
    if times_scored.max() > 1:
        notes.append("A row that several folds scored counts once, shared among its predictions.")
        weights = weights / times_scored.clip(1)
    order = np.argsort(rows, kind="stable")
    rows, folds = rows[order], None if as_given else len(parts)
    predictions = pd.DataFrame(probabilities[order], data.index[rows], columns)
    return Evaluation(folds, notes, predictions, truth[rows], weights[rows], captions)


def _limited(model: Any, max_memory: float) -> Any:
    """A learner with `max_memory` set wherever it takes one, as in a step of a pipeline."""
    if isinstance(model, BaseEstimator):
        limits = {name: max_memory for name in model.get_params() if name.endswith("max_memory")}
        return deepcopy(model).set_params(**limits) if limits else model
    if callable(model) and "max_memory" in signature(model).parameters:
        return partial(model, max_memory=max_memory)
    return model


def _is_fitted(model: Any) -> bool:
    with suppress(NotFittedError, TypeError):
        check_is_fitted(model)
        return True
    return False


def _classes_of(classifier: Any) -> list[Hashable]:
    if not hasattr(classifier, "predict_proba"):
        raise PgmextError(f"{type(classifier).__name__} gives no probabilities to score.")
    return classifier.classes_.tolist()


def _splits(
    cv: Any, seed: int | None, data: pd.DataFrame, truth: Integers, scored: Any
) -> Iterator[tuple[Integers, Integers]]:
    """Each fold's rows to learn from and to score. A row with no target is in neither."""
    rows = np.flatnonzero(scored)
    if cv is None or isinstance(cv, Integral):
        folds = _FOLDS if cv is None else whole_number(cv, "The number of folds", least=2)
        if folds > (most := int(np.bincount(truth[rows]).max())):
            largest = count_of(most, "row")
            raise PgmextError(f"No class has over {largest}: too few for {folds} folds.")
        cv = StratifiedKFold(folds, shuffle=True, random_state=seed)
    if hasattr(cv, "split"):
        with warnings.catch_warnings(action="ignore"):  # of rare classes, which the report names
            cv = [(rows[a], rows[b]) for a, b in cv.split(data.iloc[rows], truth[rows])]
    for split in check_cv(cv).split():
        train, test = (np.intersect1d(np.arange(len(data))[part], rows) for part in split)
        if np.isin(test, train).any():
            raise PgmextError("A fold of cv learns from rows that it also scores.")
        if len(test):
            yield train, test


def _learn(model: Any, rows: pd.DataFrame, target: Hashable, options: dict[str, Any]) -> Any:
    with warnings.catch_warnings(action="ignore", category=LeftOutWarning):
        if isinstance(model, BaseEstimator):
            return clone(model).fit(rows.drop(columns=[target]), rows[target], **options)
        return model(rows, **options)


@dataclass
class _Predictor:
    """Gets the posteriors of the classes out of any fitted model, and keeps what it did not use."""

    target: Hashable
    classes: Labels
    on_unknown: str
    max_memory: float | None
    unused: dict[Hashable, None] = field(default_factory=dict)
    unobserved: Sequence[Hashable] = ()
    unknown_cells: int = 0

    def __call__(self, model: Any, rows: pd.DataFrame) -> Any:
        """Shape (rows, classes). The target is taken out before the model sees a row."""
        evidence = rows.drop(columns=[self.target])
        predict = self._classify if isinstance(model, BaseEstimator) else self._infer
        known, posteriors = predict(model, evidence)
        probabilities = np.zeros((len(rows), len(self.classes)))
        probabilities[:, [self.classes.code(label, "state") for label in known]] = posteriors
        return probabilities

    def notes(self, as_given: bool) -> Iterator[str]:
        if self.unused:
            where = "" if as_given else " in some or all folds"
            yield f"Not used{where}: {listing(map(repr, self.unused))}."
        if self.unobserved:
            yield f"With no column, and so unobserved: {listing(map(repr, self.unobserved))}."
        if cells := self.unknown_cells:
            yield f"Taken as missing, for a state that the model lacks: {count_of(cells, 'cell')}."

    def _classify(self, classifier: Any, evidence: pd.DataFrame) -> tuple[Any, Any]:
        if hasattr(classifier, "feature_names_in_"):
            if absent := [name for name in classifier.feature_names_in_ if name not in evidence]:
                raise PgmextError(f"The classifier needs {listing(map(repr, absent))} as evidence.")
            self.unused |= dict.fromkeys(evidence.columns.drop(classifier.feature_names_in_))
            evidence = evidence[classifier.feature_names_in_]
        if isinstance(classifier, NetworkClassifier):
            self.unknown_cells += int(classifier.unknown_cells(evidence).sum())
            self.unused |= dict.fromkeys(classifier.report_.columns.left_out)
        with warnings.catch_warnings(action="ignore", category=LeftOutWarning):
            return _classes_of(classifier), classifier.predict_proba(evidence)

    def _infer(self, model: Any, evidence: pd.DataFrame) -> tuple[Any, Any]:
        engine = as_engine(model, self.max_memory)
        network, v = engine.network, engine.network.variable(self.target)
        codes = {name: network.variables.find(name) for name in evidence}
        unused = [name for name, code in codes.items() if code in (None, v)]
        if len(unused) == len(codes):
            raise PgmextError(
                f"No other column is among the model's variables: {listing(network.variables)}."
            )
        self.unused |= dict.fromkeys(unused)
        shown, captions = {v, *codes.values()}, Captions(network).relabelled().variables
        self.unobserved = [name for u, name in enumerate(captions) if u not in shown]
        used = evidence.drop(columns=unused)
        coded = encode_frame(used, network.variables, network, on_unknown=self.on_unknown)
        self.unknown_cells += coded.unknown_cells
        posteriors = Batch(engine).predictions(coded.codes, [v]).T
        if len(impossible := evidence.index[np.isnan(posteriors[:, 0])]):
            raise ImpossibleEvidenceError(
                f"The model gives probability zero to the evidence in rows {listing(impossible)}."
            )
        return network.states[v], posteriors
