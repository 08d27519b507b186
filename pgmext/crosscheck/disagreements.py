"""A wrong answer: what it was, which fault explains it, and a script that shows it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from pgmext.core import listing, spell
from pgmext.crosscheck.calls import Call
from pgmext.crosscheck.comparisons import Comparison
from pgmext.crosscheck.fault_matching import known_fault
from pgmext.crosscheck.known_faults import faults
from pgmext.crosscheck.scripts import script_of
from pgmext.crosscheck.shrinking import shrink
from pgmext.report import Blocks, Code, Heading, Reportable

LONGEST_SCRIPT = 10_000  # characters, in a report


@dataclass(frozen=True, eq=False)
class Disagreement(Reportable):
    """An answer that the reference engine does not confirm.

    Attributes
    ----------
    call : str
        Such as ``VariableElimination.query``.
    subject : str
        The part of the answer that is furthest off, such as ``P(A=1 | B=1)``.
    found, right : object
        The value that the call gave, and the reference engine's or the condition that it breaks.
    tolerance : float
    fault : str or None
        The name of the known fault that explains it.
    instead : str
        A safe way to get the right value.
    script : str
        A small program that shows the same fault with pgmpy alone.
    """

    call: str
    subject: str
    found: Any
    right: Any
    tolerance: float
    fault: str | None
    instead: str
    _call: Call
    _answer: Any

    @classmethod
    def of(cls, call: Call, answer: Any, wrong: Comparison) -> Self:
        call = wrong.instance or call
        fault = known_fault(call, answer, wrong)
        instead = faults()[fault].instead if fault else call.judge.compare.__globals__["INSTEAD"]
        values = wrong.subject, wrong.found, wrong.right, wrong.tolerance
        return cls(call.name, *values, fault, instead, call, answer)

    @cached_property
    def script(self) -> str:
        if smallest := shrink(self._call, self.fault):
            return script_of(smallest[0], self._answer, [contrast(smallest[1])])
        why = "Not shrunk: it could not be run again, or did not happen again."
        if (again := self._call.retry()) and again[1].agrees:
            why += " If the model or data was edited, build the engine or test again after that."
        return script_of(self._call, self._answer, [contrast(self), why])

    def _blocks(self) -> Blocks:
        yield Heading(f"{self.call} disagrees", 2)
        yield contrast(self)
        known = self.fault and f"Known fault {self.fault}: {faults()[self.fault].summary}"
        yield known or "It matches no known fault."
        yield self.instead
        is_long = len(self.script) > LONGEST_SCRIPT
        yield "Its script is long: see .script, or the JSON." if is_long else Code(self.script)

    def _facts(self) -> dict[str, object]:
        return {"script": self.script}


def contrast(wrong: Comparison | Disagreement) -> str:
    """Both values in a sentence. Of two large collections, only where they differ."""
    actual, right, part = wrong.found, wrong.right, ""
    if isinstance(actual, dict) and isinstance(right, dict) and len(right) > 6:
        same = {name for name in actual.keys() & right.keys() if actual[name] == right[name]}
        actual, right = ({x: side[x] for x in side if x not in same} for side in (actual, right))
    if isinstance(actual, set) and isinstance(right, set) and len(actual | right) > 6:
        actual, right, part = actual - right, right - actual, ", where the two differ,"
    return f"For {wrong.subject}{part} it gives {_show(actual)}; right is {_show(right)}."


def _show(value: Any) -> str:
    match value:
        case dict():
            return spell(value, most=6) or "nothing"
        case list():
            return f"[{listing(map(_show, value))}]"
        case set() | frozenset():
            return f"{{{listing(sorted(map(_show, value)))}}}"
    return f"{value:.12g}" if isinstance(value, float) else str(value)
