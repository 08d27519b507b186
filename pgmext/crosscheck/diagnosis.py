"""Which of the known faults the installed pgmpy has."""

import tracemalloc
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from pgmext.core import progress
from pgmext.crosscheck.auditing import recording
from pgmext.crosscheck.disagreements import contrast
from pgmext.crosscheck.known_faults import Fault, fault_names, faults, prelude
from pgmext.crosscheck.log import Log, Outcome
from pgmext.crosscheck.patching import silenced
from pgmext.report import Blocks, Heading, Reportable, Table

KINDS = {
    "wrong": "Wrong, with no error",
    "raises": "Raises on ordinary input",
    "memory": "Builds huge factors",
}
MOST_BYTES = 2**20  # for a case of the kind "memory", each of which needs a few kilobytes


@dataclass(frozen=True)
class FaultStatus:
    """Whether one fault is `present`, and what was `observed` when its case ran."""

    fault: str
    present: bool
    observed: str
    instead: str


@dataclass(frozen=True)
class Diagnosis(Reportable):
    """The known faults, tried on the installed pgmpy.

    Attributes
    ----------
    ok : bool
        Whether it has no fault but the allowed ones. It is the result's truth value.
    version : str
    disagreements, absent : list of FaultStatus
        The faults that it has, and those that it has not.
    allow : tuple of str
    """

    ok: bool
    version: str
    disagreements: Sequence[FaultStatus]
    absent: Sequence[FaultStatus]
    allow: Sequence[str]

    def __bool__(self) -> bool:
        return self.ok

    def _blocks(self) -> Blocks:
        count = f"{len(self.disagreements)} of the {len(faults())} known faults"
        yield Heading(f"pgmpy {self.version} has {count}")
        for kind, title in KINDS.items():
            rows = []
            for status in self.disagreements:
                if (fault := faults()[status.fault]).kind == kind:
                    name = f"{fault.name} (allowed)" if fault.name in self.allow else fault.name
                    rows += [[name, fault.summary], ["", status.observed], ["", fault.instead]]
            if rows:
                yield from (Heading(title, 2), Table(["", ""], rows))
        if self.absent:
            yield f"Not found: {', '.join(status.fault for status in self.absent)}."


def doctor(allow: str | Iterable[str] = ()) -> Diagnosis:
    """Run a minimal case of each known fault on the installed pgmpy.

    Parameters
    ----------
    allow : str or iterable of str
        Names of known faults that leave ``ok`` true.

    See Also
    --------
    audit : Checks the answers that your own code gets.

    Examples
    --------
    >>> import pgmext as px
    >>> print(px.doctor())
    pgmpy ... has ... known faults
    ...
    """
    allowed = fault_names(allow)
    statuses = [examine(fault) for fault in progress(faults().values(), "Examining")]
    present = [status for status in statuses if status.present]
    absent = [status for status in statuses if not status.present]
    ok = all(status.fault in allowed for status in present)
    return Diagnosis(ok, version("pgmpy"), present, absent, allowed)


def examine(fault: Fault) -> FaultStatus:
    """Run a fault's case under an audit."""
    symptom = _symptom(fault)
    observed = symptom or "The case came out right."
    return FaultStatus(fault.name, bool(symptom), observed, fault.instead)


def _symptom(fault: Fault) -> str | None:
    names: dict[str, Any] = {"__name__": "case"}
    with silenced():
        exec(prelude(), names)
        try:
            with recording(Log(fault.name), alone=True) as log:
                peak = _run(fault, names)
        except Exception as error:
            return None if fault.may_refuse else f"It raises {Outcome.raised('', error).note}"
        if log.disagreements:
            return contrast(log.disagreements[0])
        if fault.kind == "wrong" and not (fault.right or log):
            return "Its case could not be checked, so it may be present."
        if fault.right and names["answer"] != (right := eval(fault.right, names)):
            return f"It gives {names['answer']}; right is {right}."
    return "It takes megabytes, where kilobytes would do." if peak > MOST_BYTES else None


def _run(fault: Fault, names: dict[str, Any]) -> int:
    """Run the case, and give the most bytes that it held if that is in question."""
    if fault.kind != "memory":
        exec(fault.code, names)
        return 0
    tracing = tracemalloc.is_tracing()
    tracemalloc.start()
    try:
        tracemalloc.reset_peak()
        before, _ = tracemalloc.get_traced_memory()
        exec(fault.code, names)
        return tracemalloc.get_traced_memory()[1] - before
    finally:
        if not tracing:
            tracemalloc.stop()
