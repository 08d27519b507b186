"""What became of each call: the result of an audit or a sweep."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from operator import attrgetter
from typing import Any, Literal, NamedTuple, Self, get_args

from pgmext.core import PgmextError, count_of, listing
from pgmext.crosscheck.calls import Call
from pgmext.crosscheck.comparisons import TOLERANCE
from pgmext.crosscheck.coverage import NotCovered
from pgmext.crosscheck.disagreements import Disagreement
from pgmext.crosscheck.patching import inside
from pgmext.report import Blocks, Heading, Report, Reportable, Table

MOST_SCRIPTS = 8  # in one report
Status = Literal["agreed", "disagreed", "raised", "unchecked"]


class Outcome(NamedTuple):
    """What became of one call. The `note` says why it was not checked.

    It is `missed` if it should have been checked: its judge raised or ran out of memory.
    """

    call: str
    status: Status
    note: str = ""
    tolerance: float = 0.0
    disagreement: Disagreement | None = None
    missed: bool = False

    @classmethod
    def of(cls, call: Call, fetch_answer: Callable[[], Any]) -> Self:
        """Fetch an answer and judge it. This never raises, since the user's code is waiting."""
        try:
            with inside("hidden"):
                verdict = call.verdict(answer := fetch_answer())
                wrong = None if verdict.agrees else Disagreement.of(call, answer, verdict)
        except Exception as error:
            return cls.unchecked(call.name, error)
        status: Status = "agreed" if verdict.agrees else "disagreed"
        return cls(call.name, status, "", verdict.tolerance, wrong)

    @classmethod
    def unchecked(cls, call: str, error: Exception) -> Self:
        note = str(error) if isinstance(error, PgmextError) else f"Its judge raised {error!r}."
        return cls(call, "unchecked", note, missed=not isinstance(error, NotCovered))

    @classmethod
    def raised(cls, call: str, error: BaseException) -> Self:
        message = str(error).partition("\n")[0][:100]
        return cls(call, "raised", f"{type(error).__name__}: {message}")


@dataclass(frozen=True, eq=False)
class Log(Reportable):
    """The calls that were held against the reference engine.

    Attributes
    ----------
    ok : bool
        Whether something was checked, every judge finished, and every disagreement is a fault that
        was allowed. If `strict`, no call may be unchecked. It is the log's truth value.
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
    strict: bool = False
    _unchecked: str = "unchecked"  # what the report calls them

    def __bool__(self) -> bool:
        return self.ok

    @property
    def ok(self) -> bool:
        return self.checked > 0 and not self.failures

    @property
    def failures(self) -> list[Outcome]:
        """The outcomes that each make `ok` false."""
        return list(filter(self._fails, self.outcomes))

    @property
    def disagreements(self) -> list[Disagreement]:
        return [o.disagreement for o in self.outcomes if o.disagreement is not None]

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
        widest = {o.call: o.tolerance for o in sorted(self.outcomes, key=attrgetter("tolerance"))}
        rows = [
            [call, *counts.values(), f"{widest[call]:.2g}" if widest[call] else ""]
            for call, counts in self._tally().items()
        ]
        header = ["call", "agreed", "disagreed", "pgmpy raised", self._unchecked, "tolerance"]
        heading = Heading(f"{self.title}, with pgmpy {version('pgmpy')}")
        sentences = [*self._reasons(), *self.notes, " ".join(self._conclusion())]
        return Report([heading, Table(header, rows) if rows else "", *sentences])

    def _blocks(self) -> Blocks:
        """The summary, and one disagreement of each kind that is not allowed."""
        yield from self.summary().blocks
        kinds: dict[object, Disagreement] = {}
        for wrong in self.disagreements:
            if wrong.fault not in self.allow:
                kinds.setdefault(wrong.fault or wrong.call, wrong)
        for wrong in list(kinds.values())[:MOST_SCRIPTS]:
            yield from wrong.report().blocks

    def _facts(self) -> dict[str, object]:
        totals = ("ok", "checked", "agreed", "raised", "unchecked", "tolerance", "disagreements")
        details = {"calls": self._tally(), "reasons": list(self._reasons())}
        return {name: getattr(self, name) for name in totals} | details

    def __repr__(self) -> str:
        counts = f"checked={self.checked}, raised={self.raised}, unchecked={self.unchecked}"
        return f"Log(ok={self.ok}, disagreements={len(self.disagreements)}, {counts})"

    def _fails(self, outcome: Outcome) -> bool:
        if outcome.disagreement is not None:
            return outcome.disagreement.fault not in self.allow
        return outcome.missed or (self.strict and outcome.status == "unchecked")

    def _count(self, status: str) -> int:
        return sum(outcome.status == status for outcome in self.outcomes)

    def _tally(self) -> dict[str, dict[str, int]]:
        counts = Counter[tuple[str, str]](outcome[:2] for outcome in self.outcomes)
        return {call: {s: counts[call, s] for s in get_args(Status)} for call, _ in counts}

    def _reasons(self) -> Iterator[str]:
        """The first reason why each kind of call went unchecked, with like reasons joined."""
        first: dict[tuple[str, str, bool], str] = {}
        for outcome in self.outcomes:
            if outcome.note:
                first.setdefault((outcome.status, outcome.call, outcome.missed), outcome.note)
        calls: dict[tuple[str, str], list[str]] = {}
        for (status, call, _), note in first.items():
            calls.setdefault((status, note), []).append(call)
        for (status, note), names in calls.items():
            word = "Raised" if status == "raised" else self._unchecked.capitalize()
            yield f"{word}, {listing(names, 4)}: {note}"

    def _conclusion(self) -> Iterator[str]:
        if not self.checked:
            yield "Nothing was checked, which is not a pass."
            return
        yield f"{self.agreed} of {self.checked} answers agree with the reference engine."
        for fault, n in Counter(wrong.fault for wrong in self.disagreements).items():
            cause = f"the known fault {fault}" if fault else "no known fault"
            allowed = " (allowed)" if fault in self.allow else ""
            yield f"{n} {'has' if n == 1 else 'have'} {cause}{allowed}."
        if missed := [outcome.call for outcome in self.failures if outcome.disagreement is None]:
            names = listing(dict.fromkeys(missed), 4)
            yield f"{count_of(len(missed), 'call')} had to be checked and could not be: {names}."
        yield "For exact inference the tolerance is 1e-9 plus what the rounding of CPDs can cause."
