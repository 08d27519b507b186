"""What this package's reports share: a summary for the screen, a closing section, and phrases."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping
from typing import Any, TypeAlias

import numpy as np

from pgmext.core import Captions, Dag, Floats, Network, Query, count_of
from pgmext.report import Blocks, Heading, Report, Reportable

Findings: TypeAlias = dict[Hashable, Any]
"""By variable: a state, a list of states, or a likelihood by state."""
Distribution: TypeAlias = dict[Hashable, float]


class Summarised(Reportable, ABC):
    """A result that prints its `summary`. Saved, it also names its model and evidence."""

    def summary(self) -> Report:
        """The report for a screen of text, which is what prints."""
        return Report(self._summary())

    @abstractmethod
    def _summary(self) -> Blocks:
        """The blocks of `summary`."""

    def __str__(self) -> str:
        return str(self.summary())


def about(model: Dag, query: Query | None = None, key: Mapping[str, str] | None = None) -> Blocks:
    """The end of a saved report: its model, all the evidence, and a `key` to its columns."""
    if model.name or query:
        yield Heading("About this report", 2)
        yield f"Model: {model.name or 'unnamed'}, with {count_of(len(model), 'variable')}."
    if query:
        spell, everything = Captions(model).spell, sum(query.network.cards)
        yield f"Evidence: {spell(query.findings, everything) or 'none'}."
        if query.do:
            yield f"Set by intervention, before all else: {spell(query.settings, everything)}."
    for column, meaning in (key or {}).items():
        yield f"{column.capitalize()}: {meaning}."


def spell_given(network: Network, evidence: Findings, do: Findings, kind: str = "") -> str:
    """A few findings by their captions, or many by their number, after any intervention."""
    spell = Captions(network).spell
    findings = f"{len(evidence):,} {kind}findings" if len(evidence) > 3 else spell(evidence)
    return ", ".join(filter(None, [spell({}, do=do), findings]))


def state_rows(network: Network, v: int, importance: Floats, most: int) -> dict[Any, list[int]]:
    """The states of `v` by caption, in at most so many rows. The least important share the last."""
    captions = Captions(network).finding(network.variables[v], list(network.states[v]))
    ranked = np.argsort(-importance, kind="stable").tolist()
    rest = ranked[most - 1 :] if len(ranked) > most else []
    rows = {captions[state]: [state] for state in sorted(set(ranked).difference(rest))}
    return rows | {f"{len(rest):,} other states": rest} if rest else rows
