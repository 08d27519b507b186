"""Cutting a call that goes wrong down to the few variables, findings and rows that it takes.

This is delta debugging (Zeller and Hildebrandt, 2002): leave something out, ask pgmpy again, and
keep the smaller call if it has the same fault. A smaller call is judged on its own terms, so a
clumsy cut can fail to help but cannot mislead.
"""

from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from time import process_time
from typing import Any

import numpy as np
import pandas as pd

from pgmext.crosscheck.calls import Call
from pgmext.crosscheck.comparisons import Comparison
from pgmext.crosscheck.copies import FactorCopy, ModelCopy
from pgmext.crosscheck.fault_matching import known_fault

MOST_TRIES = 300  # and a try counts once more for each ten variables
MOST_SECONDS = 15


def shrink(call: Call, fault: str | None) -> tuple[Call, Comparison] | None:
    """The smallest call found that has the same fault. None if even `call` does not repeat it."""
    shrinker = _Shrinker(fault, asks=not _all_observed(call))
    if not shrinker.accepts(call):
        return None
    named = {*_labels(list(call.arguments.values())), *shrinker.wrong.variables}
    model = call.find(ModelCopy)
    if not shrinker.accepts(restricted(call, named)) and model and model.is_a("base.DAG"):
        shrinker.accepts(restricted(call, model.ancestors(named.intersection(model.nodes))))
    shrinker.minimise(_variables, restricted)
    if call.find(pd.DataFrame) is not None:
        shrinker.minimise(lambda call: range(len(call.data)), _with_rows)
    if isinstance(call["evidence"], dict):
        shrinker.minimise(lambda call: list(call["evidence"]), _with_findings)
    shrinker.minimise(_variables, restricted)
    return shrinker.call, shrinker.wrong


class _Shrinker:
    """The smallest call so far, and how it goes wrong."""

    def __init__(self, fault: str | None, asks: bool) -> None:
        self.fault, self.asks = fault, asks
        self.tries, self.deadline = MOST_TRIES, process_time() + MOST_SECONDS

    @property
    def may_try(self) -> bool:
        return self.tries > 0 and process_time() < self.deadline

    def accepts(self, call: Call) -> bool:
        has_no_rows = getattr(call.find(pd.DataFrame), "empty", False)
        if not self.may_try or has_no_rows or (self.asks and _all_observed(call)):
            return False
        self.tries -= 1 + len(_variables(call)) // 10
        again = call.retry()
        if again is None or again[1].agrees or known_fault(call, *again) != self.fault:
            return False
        self.call, self.wrong = call, again[1]
        return True

    def minimise(
        self, parts: Callable[[Call], Sequence[Any]], keeping: Callable[[Call, list[Any]], Call]
    ) -> None:
        """Try to do without long runs of the parts, then shorter ones, and last each alone."""
        for power in reversed(range(len(parts(self.call)).bit_length())):
            start, size = 0, 2**power
            while self.may_try and start < len(left := list(parts(self.call))):
                if not self.accepts(keeping(self.call, left[:start] + left[start + size :])):
                    start += size


def restricted(call: Call, kept: Collection[Hashable]) -> Call:
    """The call on these variables alone. A factor is averaged over a lost one, unless observed."""
    lost = set(_variables(call)).difference(kept)
    evidence = call["evidence"] if isinstance(call["evidence"], dict) else {}

    def stays(item: Any) -> bool:
        if isinstance(item, FactorCopy):  # a CPD goes with its variable
            return not lost.issuperset(item.variables[: 1 if item.is_cpd else None])
        return lost.isdisjoint(_labels(getattr(item, "settings", {}).get("variable", item)))

    def without(_: str, value: Any) -> Any:
        match value:
            case ModelCopy(kind, nodes, edges, factors, roles):
                roles = {role: without("", names) for role, names in roles.items()}
                nodes, edges, factors = (without("", x) for x in (nodes, edges, factors))
                return ModelCopy(kind, nodes, edges, factors, roles)
            case FactorCopy(states=states):
                values: Any = value.values
                for axis, name in reversed(list(enumerate(states))):
                    if name in lost:
                        state = states[name].find(evidence.get(name))
                        values = values.mean(axis) if state is None else values.take(state, axis)
                return replace(value, states=without("", states), values=values)
            case pd.DataFrame():
                return value.loc[:, [name not in lost for name in value.columns]]
            case dict():
                return {name: part for name, part in value.items() if name not in lost}
            case list() | tuple() | set():
                return type(value)(without("", item) for item in value if stays(item))
        return value

    return call.mapped(without)


def _variables(call: Call) -> list[Hashable]:
    if (model := call.find(ModelCopy)) is not None:
        return [node for node in model.nodes if not isinstance(node, FactorCopy)]
    return list(getattr(call.find(pd.DataFrame), "columns", ()))


def _labels(value: Any) -> Iterator[Hashable]:
    """All in an argument that could be a variable."""
    if isinstance(value, Hashable):
        yield value
    if isinstance(value, list | tuple | set | dict | FactorCopy):
        for item in value.states if isinstance(value, FactorCopy) else value:
            yield from _labels(item)


def _all_observed(call: Call) -> bool:
    """Such a call may still go wrong, but it no longer asks anything."""
    evidence = call["evidence"]
    return isinstance(evidence, Mapping) and all(name in evidence for name in _variables(call))


def _with_rows(call: Call, rows: list[int]) -> Call:
    if (weights := call["sample_weight"]) is not None:
        call = call.changed(sample_weight=np.ravel(weights)[rows])
    return call.swapped(call.data, call.data.iloc[rows])


def _with_findings(call: Call, names: list[Hashable]) -> Call:
    return call.swapped(call["evidence"], {name: call["evidence"][name] for name in names})
