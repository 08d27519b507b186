"""Judges of `predict` and `predict_probability`, which ask one question for each row."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from pgmext.bridge import encode_frame
from pgmext.core import MISSING, Network, PgmextError
from pgmext.crosscheck.calls import Call
from pgmext.crosscheck.guard import load
from pgmext.crosscheck.judges.comparisons import Comparison, Comparisons, equal
from pgmext.crosscheck.judges.queries import Question

Row = tuple[int, ...]


def predict(call: Call, answer: Any, max_memory: float) -> Comparisons:
    """pgmpy sorts the rows, so they are paired by their index and by the cells that were known."""
    algorithm, sampler = call.arguments.get("algo"), load("inference.ApproxInference")
    if call.arguments.get("stochastic") or (algorithm and issubclass(algorithm, sampler)):
        raise PgmextError("The answer is drawn at random.")
    network, question = call.network, Question.of(call, max_memory)
    asked = _rows(network, call.data)
    yield equal("the number of rows", len(answer), len(asked))
    completions: dict[Hashable, set[Row]] = defaultdict(set)
    for label, row in zip(answer.index, _rows(network, answer), strict=True):
        completions[label].add(row)

    @cache
    def compare(row: Row, completion: Row) -> Comparison:
        unknown = [v for v, state in enumerate(row) if state == MISSING]
        found = {v: s for v, s in _known(completion).items() if s != row[v]}
        return replace(question, evidence=_known(row)).best(unknown, network.decode(found))

    for (label, row), at in _distinct(call.data.index, asked).items():
        own = sorted(completions[label]) or [row]
        fitting = [other for other in own if _known(row).items() <= _known(other).items()]
        comparisons = (compare(row, other) for other in fitting or own[:1])
        yield min(comparisons, key=lambda comparison: comparison.error)._replace(row=at)


def predict_probability(call: Call, answer: Any, max_memory: float) -> Comparisons:
    network, question = call.network, Question.of(call, max_memory)
    asked = _rows(network, call.data)
    yield equal("the number of rows", len(answer), len(asked))
    for v, name in enumerate(network.variables):
        if name in call.data.columns:
            continue
        columns = [f"{name}_{state}" for state in network.states[v]]
        yield equal(f"the columns for {name}", [c for c in columns if c in answer], columns)
        found = map(tuple, answer[columns].to_numpy())
        for (row, values), at in _distinct(asked, found).items():
            comparison = replace(question, evidence=_known(row)).posterior([v], np.array(values))
            yield comparison._replace(row=at)


def _distinct(*columns: Iterable[Any]) -> dict[tuple[Any, ...], int]:
    """Each distinct combination of the columns' values, with a position where it stands."""
    return {values: at for at, values in enumerate(zip(*columns, strict=True))}


def _rows(network: Network, frame: Any) -> list[Row]:
    states = network.states_by_label
    return list(map(tuple, encode_frame(frame, network.variables, states).codes.T.tolist()))


def _known(row: Row) -> dict[int, int]:
    return {v: state for v, state in enumerate(row) if state != MISSING}
