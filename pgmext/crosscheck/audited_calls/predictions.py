"""Predictions, which ask one question for each row."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from pgmext.bridge import encode_frame
from pgmext.core import MISSING, Network
from pgmext.crosscheck.audited_calls.samples import draws_from
from pgmext.crosscheck.call_record import Call
from pgmext.crosscheck.comparisons import Comparison, Comparisons, NotCovered, any_of, equal
from pgmext.crosscheck.conditions import Conditions
from pgmext.crosscheck.coverage import judges
from pgmext.crosscheck.patching import load

INSTEAD = "Use pgmext.ExactInference(model), as predict's algo or by its own predict_proba."
Row = tuple[int, ...]


@judges("models", "DiscreteBayesianNetwork", "predict")
def predict(call: Call, answer: Any) -> Comparisons:
    """each row's MAP configuration or, if `stochastic`, its posterior

    pgmpy sorts the rows, so they are paired by their index and by the cells that were known.
    """
    if call["algo"] is load("inference.ApproxInference"):
        raise NotCovered("Predictions by ApproxInference are not covered.")
    conditions = Conditions.of(call)
    network, asked = conditions.network, _rows(conditions.network, call.data)
    yield equal("the number of rows", len(answer), len(asked))
    completions: dict[Hashable, set[Row]] = defaultdict(set)
    for label, row in zip(answer.index, _rows(network, answer), strict=True):
        completions[label].add(row)

    @cache
    def compare(row: Row, completion: Row) -> Comparison:
        unknown = [v for v, state in enumerate(row) if state == MISSING]
        filled = {v: s for v, s in _known(completion).items() if s != row[v]}
        return replace(conditions, evidence=_known(row)).compare_best(
            unknown, network.decode(filled)
        )

    if call["stochastic"]:
        if not call.data.index.is_unique:
            raise NotCovered("Random predictions cannot be paired with rows that share a label.")
        for row in (distinct := set(asked)):
            drawn = answer.loc[call.data.index[[other == row for other in asked]]]
            yield from draws_from(replace(conditions, evidence=_known(row)), drawn, len(distinct))
        return
    for (label, row), position in _distinct(call.data.index, asked).items():
        candidates = sorted(completions[label]) or [row]
        fitting = [other for other in candidates if _known(row).items() <= _known(other).items()]
        yield _on_row(
            call, position, any_of(compare(row, other) for other in fitting or candidates[:1])
        )


@judges("models", "DiscreteBayesianNetwork", "predict_probability")
def predict_probability(call: Call, answer: Any) -> Comparisons:
    """each row's marginals"""
    conditions = Conditions.of(call)
    network, asked = conditions.network, _rows(conditions.network, call.data)
    yield equal("the number of rows", len(answer), len(asked))
    for v, name in enumerate(network.variables):
        if name in call.data.columns:
            continue
        columns = [f"{name}_{state}" for state in network.states[v]]
        yield equal(f"the columns for {name}", [c for c in columns if c in answer], columns)
        for (row, values), position in _distinct(
            asked, map(tuple, answer[columns].to_numpy())
        ).items():
            comparison = replace(conditions, evidence=_known(row)).compare([v], np.array(values))
            yield _on_row(call, position, comparison)


def _on_row(call: Call, position: int, comparison: Comparison) -> Comparison:
    if comparison.agrees:
        return comparison
    return comparison._replace(instance=call.swapped(call.data, call.data.iloc[[position]]))


def _distinct(*columns: Iterable[Any]) -> dict[tuple[Any, ...], int]:
    """Each distinct combination of the columns' values, with a position where it stands."""
    return {values: position for position, values in enumerate(zip(*columns, strict=True))}


def _rows(network: Network, frame: Any) -> list[Row]:
    states = network.states_by_label
    return list(map(tuple, encode_frame(frame, network.variables, states).codes.T.tolist()))


def _known(row: Row) -> dict[int, int]:
    return {v: state for v, state in enumerate(row) if state != MISSING}
