"""What became of each call: the result of an audit or a sweep."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib.metadata import version
from typing import Any, Literal, NamedTuple

from pgmext.core import PgmextError, listing, spell
from pgmext.crosscheck.calls import Call
from pgmext.crosscheck.catalogue import faults
from pgmext.crosscheck.causes import known_fault
from pgmext.crosscheck.judges.comparisons import TOLERANCE, Comparison
from pgmext.crosscheck.scripts import Script
from pgmext.crosscheck.shrinking import shrink
from pgmext.crosscheck.verdicts import verdict
from pgmext.report import Block, Code, Heading, Report, Reportable, Sentence, Table
from pgmext.report.jsonable import jsonable

MOST_SCRIPTS = 8  # in one report
LONGEST_SCRIPT = 10_000  # characters, in a report

_INSTEAD = {
    "fit": "Fit with pgmext.PriorCountEstimator or pgmext.MissingDataEM.",
    "fit_update": "Use pgmext.PriorCountEstimator and its partial_fit.",
    "is_dconnected": "Use pgmext.trace_dseparation.",
    "local_score": "Use pgmext.BIC, pgmext.BDeu or pgmext.K2.",
    "score": "Use pgmext.BIC, pgmext.BDeu or pgmext.K2.",
    "run_test": "Use pgmext.ChiSquare or pgmext.GTest.",
    "is_independent": "Use pgmext.ChiSquare or pgmext.GTest.",
    "save": "Use pgmext.write_network and pgmext.read_network.",
}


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
        The value that the call gave, and the reference engine's.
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

    @cached_property
    def script(self) -> str:
        script, smallest = Script(), shrink(self._call, self.fault)
        call, wrong = smallest or (self._call, self)
        if call.graph is not None:
            script.define_model(call.graph, call.latents)
        if call.data is not None:
            script.define_data(call.data)
        call.write(script)
        script.comment(contrast(wrong))
        if smallest is None:
            script.comment("Not shrunk: it was too large to run again, or did not happen again.")
        return str(script)

    def report(self) -> Report:
        known = f"Known fault {self.fault}: {faults()[self.fault].summary}" if self.fault else None
        blocks: list[Block] = [
            Heading(f"{self.call} disagrees", 2),
            Sentence(contrast(self)),
            Sentence(known or "It matches no known fault."),
            Sentence(self.instead),
        ]
        if len(self.script) > LONGEST_SCRIPT:
            return Report([*blocks, Sentence("Its script is long: see .script, or the JSON.")])
        return Report([*blocks, Code(self.script)])

    def to_dict(self) -> dict[str, Any]:
        return {**super().to_dict(), "script": self.script}


class Outcome(NamedTuple):
    """What became of one call. The `note` says why it was not checked."""

    call: str
    status: Literal["agreed", "disagreed", "raised", "unchecked"]
    note: str = ""
    tolerance: float = 0.0
    disagreement: Disagreement | None = None

    @staticmethod
    def of(call: Call, answer: Any, max_memory: float) -> Outcome:
        """Judge an answer. This never raises, since the user's own code is waiting for it."""
        try:
            comparison = verdict(call, answer, max_memory)
            if comparison.agrees:
                return Outcome(call.name, "agreed", tolerance=comparison.tolerance)
            disagreement = _disagreement(call, answer, comparison)
        except PgmextError as error:
            return Outcome(call.name, "unchecked", str(error))
        except Exception as error:
            return Outcome(call.name, "unchecked", f"The answer could not be read: {error!r}")
        return Outcome(call.name, "disagreed", "", comparison.tolerance, disagreement)

    @staticmethod
    def raised(call: str, error: BaseException) -> Outcome:
        message = str(error).partition("\n")[0][:100]
        return Outcome(call, "raised", f"{type(error).__name__}: {message}")


@dataclass(frozen=True, eq=False)
class Log(Reportable):
    """The calls that were held against the reference engine.

    Attributes
    ----------
    ok : bool
        Whether every disagreement, if there is any, is a fault that was allowed.
    disagreements : list of Disagreement
        The allowed ones too.
    checked, agreed, raised, unchecked : int
        Counts of calls. Those that were checked either agreed or disagreed.
    tolerance : float
        The widest that any call was given.
    """

    title: str
    allow: Sequence[str] = ()
    notes: Sequence[str] = ()
    outcomes: list[Outcome] = field(default_factory=list, repr=False)
    _unchecked: str = "unchecked"  # what the report calls them

    @property
    def disagreements(self) -> list[Disagreement]:
        return [
            outcome.disagreement for outcome in self.outcomes if outcome.disagreement is not None
        ]

    @property
    def ok(self) -> bool:
        return all(disagreement.fault in self.allow for disagreement in self.disagreements)

    @property
    def agreed(self) -> int:
        return self._count("agreed")

    @property
    def checked(self) -> int:
        return self._count("agreed") + self._count("disagreed")

    @property
    def raised(self) -> int:
        return self._count("raised")

    @property
    def unchecked(self) -> int:
        return self._count("unchecked")

    @property
    def tolerance(self) -> float:
        return max([TOLERANCE, *(outcome.tolerance for outcome in self.outcomes)])

    def summary(self) -> Report:
        """The report without the disagreements' details."""
        widest: dict[str, float] = {}
        for outcome in self.outcomes:
            widest[outcome.call] = max(widest.get(outcome.call, 0), outcome.tolerance)
        rows = [
            [call, *map(str, counts.values()), f"{widest[call]:.2g}" if widest[call] else ""]
            for call, counts in self._tally().items()
        ]
        header = ["call", "agreed", "disagreed", "pgmpy raised", self._unchecked, "tolerance"]
        blocks: list[Block] = [Heading(f"{self.title}, with pgmpy {version('pgmpy')}")]
        blocks += [Table(header, rows)] if rows else []
        blocks += map(Sentence, [*self._reasons(), *self.notes, self._conclusion()])
        return Report(blocks)

    def report(self) -> Report:
        """The table, and one disagreement of each kind that is not allowed."""
        kinds: dict[object, Disagreement] = {}
        for found in self.disagreements:
            if found.fault not in self.allow:
                kinds.setdefault(found.fault or found.call, found)
        blocks = list(self.summary().blocks)
        for found in list(kinds.values())[:MOST_SCRIPTS]:
            blocks += found.report().blocks
        return Report(blocks)

    def to_dict(self) -> dict[str, Any]:
        totals = ("ok", "checked", "agreed", "raised", "unchecked", "tolerance", "disagreements")
        more = {name: getattr(self, name) for name in totals}
        more |= {"calls": self._tally(), "reasons": list(self._reasons())}
        return super().to_dict() | jsonable(more)

    def __repr__(self) -> str:
        counts = f"checked={self.checked}, raised={self.raised}, unchecked={self.unchecked}"
        return f"Log(ok={self.ok}, disagreements={len(self.disagreements)}, {counts})"

    def _count(self, status: str) -> int:
        return sum(outcome.status == status for outcome in self.outcomes)

    def _tally(self) -> dict[str, dict[str, int]]:
        counts = Counter[tuple[str, str]](outcome[:2] for outcome in self.outcomes)
        statuses = ("agreed", "disagreed", "raised", "unchecked")
        return {call: {status: counts[call, status] for status in statuses} for call, _ in counts}

    def _reasons(self) -> Iterator[str]:
        """The first reason why each kind of call went unchecked, with like reasons joined."""
        first: dict[tuple[str, str], str] = {}
        for outcome in self.outcomes:
            if outcome.note:
                first.setdefault((outcome.status, outcome.call), outcome.note)
        calls: dict[tuple[str, str], list[str]] = {}
        for (status, call), note in first.items():
            calls.setdefault((status, note), []).append(call)
        for (status, note), own in calls.items():
            word = "Raised" if status == "raised" else self._unchecked.capitalize()
            yield f"{word}, {listing(own, 4)}: {note}"

    def _conclusion(self) -> str:
        if not self.checked:
            return "Nothing was checked."
        causes = Counter(found.fault or "no known fault" for found in self.disagreements)
        named = (f"{n} {name}{' (allowed)' * (name in self.allow)}" for name, n in causes.items())
        wrong = f" The rest: {', '.join(named)}." if causes else ""
        return (
            f"{self.agreed} of {self.checked} answers agree with the reference engine.{wrong} "
            "The tolerance is 1e-9 plus what the rounding of tables and files can cause."
        )


def _disagreement(call: Call, answer: Any, wrong: Comparison) -> Disagreement:
    if wrong.row is not None:
        call = replace(call, data=call.data.iloc[[wrong.row]])
    fault = known_fault(call, answer, wrong)
    instead = _INSTEAD.get(call.method, "Ask pgmext.ExactInference(model) instead.")
    # The script is made later, by when the user may have changed these.
    arguments, settings = deepcopy((call.arguments, call.settings))
    data = None if call.data is None else call.data.copy(deep=False)
    return Disagreement(
        call.name,
        wrong.subject,
        wrong.found,
        wrong.right,
        wrong.tolerance,
        fault,
        faults()[fault].instead if fault else instead,
        replace(call, arguments=arguments, settings=settings, data=data),
    )


def contrast(wrong: Comparison | Disagreement) -> str:
    found, right = wrong.found, wrong.right
    if isinstance(found, dict) and isinstance(right, dict) and len(right) > 6:
        same = {name for name in found.keys() & right.keys() if found[name] == right[name]}
        found, right = ({x: own[x] for x in own if x not in same} for own in (found, right))
    return f"For {wrong.subject} it gives {_show(found)}; right is {_show(right)}."


def _show(value: Any) -> str:
    if isinstance(value, dict):
        return spell(value, most=6) or "nothing"
    if isinstance(value, list):
        return f"[{listing(value)}]"
    return f"{value:.12g}" if isinstance(value, float) else str(value)
