"""Predictions, which ask one question for each row."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from pgmext.core import MISSING
from pgmext.crosscheck.audited_calls.fits import Row, coded_rows, findings_in
from pgmext.crosscheck.audited_calls.samples import draws_from
from pgmext.crosscheck.calls import Call
from pgmext.crosscheck.comparisons import Comparison, Comparisons, any_of, equal
from pgmext.crosscheck.conditions import Conditions
from pgmext.crosscheck.coverage import NotCovered, judges
from pgmext.crosscheck.patching import load

INSTEAD = "Use pgmext.ExactInference(model), as predict's algo or by its own predict_proba."


@judges("models", "DiscreteBayesianNetwork", "predict")
def predict(call: Call, answer: Any) -> Comparisons:
    """each row's MAP configuration or, if `stochastic`, its posterior

    pgmpy sorts the rows, so they are paired by their index and by the cells that were known.
    """
    if call["algo"] is load("inference.ApproxInference"):
        raise NotCovered("Predictions by ApproxInference are not covered.")
    conditions = Conditions.of(call)
    network, asked = conditions.network, coded_rows(conditions.network, call.data)
    yield equal("the number of rows", len(answer), len(asked))
    completions: dict[Hashable, set[Row]] = defaultdict(set)
    for label, row in zip(answer.index, coded_rows(network, answer), strict=True):
        completions[label].add(row)

    @cache
    def compare(row: Row, completion: Row) -> Comparison:
        unknown = [v for v, state in enumerate(row) if state == MISSING]
        filled = {v: s for v, s in findings_in(completion).items() if s != row[v]}
        return _given(conditions, row).compare_best(unknown, network.decode(filled))

    if call["stochastic"]:
        if not call.data.index.is_unique:
            raise NotCovered("Random predictions cannot be paired with rows that share a label.")
        for row in (distinct := set(asked)):
            drawn = answer.loc[call.data.index[[other == row for other in asked]]]
            yield from draws_from(_given(conditions, row), drawn, len(distinct))
        return
    for (label, row), position in _distinct(call.data.index, asked).items():
        candidates = sorted(completions[label]) or [row]
        known = findings_in(row).items()
        fitting = [other for other in candidates if known <= findings_in(other).items()]
        comparison = any_of(compare(row, other) for other in fitting or candidates[:1])
        yield _on_row(call, position, comparison)


@judges("models", "DiscreteBayesianNetwork", "predict_probability")
def predict_probability(call: Call, answer: Any) -> Comparisons:
    """each row's marginals"""
    conditions = Conditions.of(call)
    network, asked = conditions.network, coded_rows(conditions.network, call.data)
    yield equal("the number of rows", len(answer), len(asked))
    for v, name in enumerate(network.variables):
        if name in call.data.columns:
            continue
        columns = [f"{name}_{state}" for state in network.states[v]]
        yield equal(f"the columns for {name}", [c for c in columns if c in answer], columns)
        posteriors = map(tuple, answer[columns].to_numpy())
        for (row, values), position in _distinct(asked, posteriors).items():
            yield _on_row(call, position, _given(conditions, row).compare([v], np.array(values)))


def _given(conditions: Conditions, row: Row) -> Conditions:
    return replace(conditions, evidence=findings_in(row))


def _on_row(call: Call, position: int, comparison: Comparison) -> Comparison:
    if comparison.agrees:
        return comparison
    return comparison._replace(instance=call.swapped(call.data, call.data.iloc[[position]]))


def _distinct(*columns: Iterable[Any]) -> dict[tuple[Any, ...], int]:
    """Each distinct combination of the columns' values, with a position where it stands."""
    return {values: position for position, values in enumerate(zip(*columns, strict=True))}
