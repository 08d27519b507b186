"""How the explanations write findings and probabilities, and what a saved one says of itself."""

import math
from collections.abc import Callable, Hashable, Iterator, Mapping
from decimal import Decimal
from typing import Any

from pgmext.core import Captions, Dag, Network, Query, count_of, spell
from pgmext.report import Block, Heading, Report, Reportable, Sentence, format_probability


class Summarised(Reportable):
    """A result that prints its `summary`. Saved, it also names its model and evidence."""

    def summary(self) -> Report:
        """The report for a screen of text, which is what prints."""
        raise NotImplementedError

    def __str__(self) -> str:
        return str(self.summary())


def about(
    model: Dag, query: Query | None = None, key: Mapping[str, str] | None = None, name: str = ""
) -> Iterator[Block]:
    """The end of a saved report: its model, all the evidence, and a `key` to its columns."""
    name = name or getattr(model, "name", "")
    if name or query:
        yield Heading("About this report", 2)
        yield Sentence(f"Model: {name or 'unnamed'}, with {count_of(len(model), 'variable')}.")
    if query:
        captioned, everything = Captions(query.network).findings, sum(query.network.cards)
        yield Sentence(f"Evidence: {spell(captioned(query.findings), everything) or 'none'}.")
        if query.do:
            settings = spell(captioned(query.settings), everything)
            yield Sentence(f"Set by intervention, before all else: {settings}.")
    for column, meaning in (key or {}).items():
        yield Sentence(f"{column.capitalize()}: {meaning}.")


def namer(graph: Dag) -> Callable[[Hashable], str]:
    """What to call a variable: by its caption, if the graph has any."""
    return Captions(graph).variable if isinstance(graph, Network) else str


def spell_given(
    network: Network, evidence: Mapping[Any, Any], do: Mapping[Any, Any], kind: str = ""
) -> str:
    """A few findings by their captions, or many by their number, after any intervention."""
    captioned = Captions(network).findings
    findings = (
        f"{len(evidence):,} {kind}findings" if len(evidence) > 3 else spell(captioned(evidence))
    )
    return ", ".join(filter(None, [spell({}, do=captioned(do)), findings]))


def contrast(first: float, second: float) -> tuple[str, str]:
    """Two probabilities, with the digits that it takes to tell them apart.

    >>> contrast(0.51364, 0.51358)
    ('0.51364', '0.51358')
    """
    spellings = [(format_probability(first), format_probability(second))]
    spellings += [(f"{first:#.{digits}g}", f"{second:#.{digits}g}") for digits in range(3, 17)]
    return next((pair for pair in spellings if pair[0] != pair[1]), spellings[0])


def format_log_probability(log_probability: float) -> str:
    """The probability with this logarithm, even where it is too small for a float.

    >>> format_log_probability(-1), format_log_probability(-1000)
    ('0.368', '5.1e-435')
    """
    if -math.inf < log_probability < -690:
        return f"{Decimal(log_probability).exp():.1e}"
    return format_probability(math.exp(log_probability))
