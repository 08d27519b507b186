"""Small phrases for reports and messages."""

from collections.abc import Iterable, Mapping
from typing import Any


def listing(items: Iterable[object], most: int = 12) -> str:
    """The first few items, and a count of the rest.

    >>> listing("abcde", most=3)
    'a, b, c and 2 more'
    """
    items = list(items)
    shown = ", ".join(map(str, items[:most]))
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def spell(assignment: Mapping[Any, Any], most: int = 3, do: Mapping[Any, Any] | None = None) -> str:
    """The first few of some findings, after any intervention.

    >>> spell({"A": "on", "B": 1, "C": 2}, most=2)
    'A=on, B=1 and 1 more'
    >>> spell({"A": ["low", "high"], "B": {"on": 0.8, "off": 0.1}})
    'A∈{low, high}, B~(on: 0.8, off: 0.1)'
    >>> spell({"A": "on"}, do={"B": "off"})
    'do(B=off), A=on'
    """
    findings = listing((_spell_finding(*item, max(most, 6)) for item in assignment.items()), most)
    return ", ".join(filter(None, [f"do({spell(do, most)})", findings])) if do else findings


def _spell_finding(variable: object, finding: object, most: int) -> str:
    if isinstance(finding, list):
        return f"{variable}∈{{{listing(finding, most)}}}"
    if isinstance(finding, dict):
        weights = (f"{state}: {weight:g}" for state, weight in finding.items())
        return f"{variable}~({listing(weights, most)})"
    return f"{variable}={finding}"


def count_of(number: int, thing: str) -> str:
    """A number with its noun.

    >>> count_of(1, "edge"), count_of(1200, "row")
    ('1 edge', '1,200 rows')
    """
    return f"{number:,} {thing}{'s' * (number != 1)}"


def shortened(text: str, most: int) -> str:
    """`text` with its middle left out, if it has more than `most` characters.

    >>> shortened("explaining away", 8)
    'exp…away'
    """
    half = most // 2
    return text if len(text) <= most else f"{text[: half - 1]}…{text[-half:]}"


def conditional(event: object, *given: object) -> str:
    """The name of a probability. Empty conditions are left out.

    >>> conditional("A=on", "B", "C=off"), conditional("A", "")
    ('P(A=on | B, C=off)', 'P(A)')
    """
    conditions = ", ".join(filter(None, map(str, given)))
    return f"P({event} | {conditions})" if conditions else f"P({event})"
