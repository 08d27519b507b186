"""Cutting a call that goes wrong down to the few variables, findings and rows that it takes."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from pgmext.core import Dag, Network
from pgmext.crosscheck.calls import Call, EngineCall
from pgmext.crosscheck.causes import known_fault
from pgmext.crosscheck.judges.comparisons import Comparison
from pgmext.crosscheck.verdicts import retry

T = TypeVar("T")

MOST_TRIES = 300  # and a try counts once more for each ten variables
_NAMING = ("variables", "parents", "observed", "Z", "adjustment_set", "evidence", "do", "states")
_KEYED_BY_VARIABLE = ("state_names", "pseudo_counts", "equivalent_sample_size", "init_cpds")


def shrink(call: Call, fault: str | None) -> tuple[Call, Comparison] | None:
    """The smallest call found that has the same fault. None if even `call` does not repeat it."""
    search = _Search(fault, asks=not _all_observed(call))
    if not search.accepts(call):
        return None
    named = _named(call) | set(search.wrong.variables)
    if not search.accepts(restricted(call, named)) and call.graph is not None:
        labels = call.graph.variables
        ancestors = call.graph.ancestors(v for v, name in enumerate(labels) if name in named)
        search.accepts(restricted(call, {labels[v] for v in ancestors}))
    search.minimise(_variables, restricted)
    if call.data is not None:
        search.minimise(lambda call: range(len(call.data)), _with_rows)
    search.minimise(lambda call: list(call.arguments.get("evidence") or ()), _with_findings)
    search.minimise(_variables, restricted)
    return search.call, search.wrong


class _Search:
    """The smallest call so far, and how it goes wrong."""

    def __init__(self, fault: str | None, asks: bool) -> None:
        self.fault, self.asks, self.tries = fault, asks, MOST_TRIES

    def accepts(self, call: Call) -> bool:
        if self.tries <= 0 or (call.data is not None and call.data.empty):
            return False
        if self.asks and _all_observed(call):
            return False
        self.tries -= 1 + len(_variables(call)) // 10
        again = retry(call)
        if again is None or again.comparison.agrees:
            return False
        if known_fault(call, *again) != self.fault:
            return False
        self.call, self.wrong = call, again.comparison
        return True

    def minimise(
        self, parts: Callable[[Call], Sequence[T]], keeping: Callable[[Call, list[T]], Call]
    ) -> None:
        """Try to do without long runs of the parts, then shorter ones, and last each alone."""
        for power in reversed(range(len(parts(self.call)).bit_length())):
            start, size = 0, 2**power
            while self.tries > 0 and start < len(own := list(parts(self.call))):
                if not self.accepts(keeping(self.call, own[:start] + own[start + size :])):
                    start += size


def restricted(call: Call, names: Collection[Hashable]) -> Call:
    """The call on these variables alone. A lost parent stays in its observed or likeliest state."""
    kept = set(names)
    changes: dict[str, Any] = {"arguments": _arguments(call.arguments, kept)}
    changes["settings"] = {
        key: _only(value, kept) if key in _KEYED_BY_VARIABLE else value
        for key, value in call.settings.items()
    }
    if call.graph is not None:
        changes["graph"] = _subgraph(call.graph, kept, call.arguments.get("evidence") or {})
    if call.data is not None:
        changes["data"] = call.data[[name for name in call.data.columns if name in kept]]
    if isinstance(call, EngineCall):
        changes["earlier"] = tuple((method, _arguments(own, kept)) for method, own in call.earlier)
    return replace(call, latents=call.latents & kept, **changes)


def _variables(call: Call) -> list[Hashable]:
    return list(call.data.columns if call.graph is None else call.graph.variables)


def _all_observed(call: Call) -> bool:
    """Such a call may still go wrong, but it no longer asks anything."""
    evidence = call.arguments.get("evidence")
    return isinstance(evidence, Mapping) and all(name in evidence for name in _variables(call))


def _named(call: Call) -> set[Hashable]:
    named = {factor.variables[0] for factor in call.arguments.get("virtual_evidence") or ()}
    for key, value in call.arguments.items():
        if key in ("variable", "start", "end", "X", "Y"):
            named.add(value)
        elif key in _NAMING and isinstance(value, list | tuple | dict):
            named.update(value)
    return named


def _with_rows(call: Call, rows: list[int]) -> Call:
    if (weights := call.arguments.get("sample_weight")) is not None:
        call = call.changed(sample_weight=np.ravel(weights)[rows])
    return replace(call, data=call.data.iloc[rows])


def _with_findings(call: Call, names: list[Hashable]) -> Call:
    return call.changed(evidence=_only(call.arguments["evidence"], set(names)))


def _only(value: Any, kept: set[Hashable]) -> Any:
    if isinstance(value, Mapping):
        return {name: own for name, own in value.items() if name in kept}
    return type(value)(filter(kept.__contains__, value)) if type(value) in (list, tuple) else value


def _arguments(arguments: Mapping[str, Any], kept: set[Hashable]) -> dict[str, Any]:
    smaller = dict(arguments)
    for key in smaller.keys() & {*_NAMING, "elimination_order"}:
        smaller[key] = _only(smaller[key], kept)
    if soft := smaller.get("virtual_evidence"):
        smaller["virtual_evidence"] = [own for own in soft if own.variables[0] in kept] or None
    return smaller


def _subgraph(graph: Dag, kept: set[Hashable], evidence: Mapping[Any, Any]) -> Dag:
    codes = [v for v, name in enumerate(graph.variables) if name in kept]
    new = {v: position for position, v in enumerate(codes)}
    names = [graph.variables[v] for v in codes]
    parents = [[new[u] for u in graph.parents[v] if u in new] for v in codes]
    if not isinstance(graph, Network):
        return Dag(names, parents)
    fixed = graph.encode(evidence)
    for v in graph.order:
        column = graph.cpds[v][tuple(fixed[u] for u in graph.parents[v])]
        fixed.setdefault(v, int(column.argmax()))
    tables = [
        graph.given_cpds[v][tuple(slice(None) if u in new else fixed[u] for u in graph.parents[v])]
        for v in codes
    ]
    return Network(names, [graph.states[v] for v in codes], parents, tables)
