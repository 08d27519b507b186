"""Answers with their labels."""

import math
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from pgmext.core import PgmextError, format_bytes, spell, unknown
from pgmext.engine.slicing import Slicing, duration
from pgmext.report import Bar, Heading, Report, Reportable, Sentence, Table, format_probability


class _MissingVariableError(PgmextError, KeyError):
    """Also a `KeyError`, as a mapping's ``in`` and ``get`` expect."""

    __str__ = PgmextError.__str__


def given(result: "Marginals | Completion") -> str:
    """The words that name a result's evidence and intervention, after a space."""
    findings = spell(result.evidence, 6, result.do)
    return f" given {findings}" if findings else ""


@dataclass(frozen=True)
class Marginals(Reportable, Mapping[Hashable, dict[Hashable, float]]):
    """The posterior of each unobserved variable, as ``result[variable][state]``.

    Attributes
    ----------
    probabilities : dict
    evidence : dict
    log_probability : float
        The natural logarithm of P(evidence).
    do : dict
        The intervention.
    """

    probabilities: dict[Hashable, dict[Hashable, float]]
    evidence: dict[Hashable, Any]
    log_probability: float
    do: dict[Hashable, Hashable] = field(default_factory=dict)

    def __getitem__(self, variable: Hashable) -> dict[Hashable, float]:
        try:
            return self.probabilities[variable]
        except KeyError:
            if variable in self.evidence or variable in self.do:
                raise _MissingVariableError(
                    f"{variable!r} is observed or set, so it has no posterior."
                ) from None
            raise _MissingVariableError(*unknown(variable, list(self), "variable").args) from None

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self.probabilities)

    def __len__(self) -> int:
        return len(self.probabilities)

    def report(self) -> Report:
        table = Table(["variable", "state", "probability", ""], self._rows())
        return Report([Heading(f"Marginals{given(self)}"), table])

    def _rows(self) -> list[list[str | Bar]]:
        return [
            ["" if position else str(variable), str(state), format_probability(p), Bar(p)]
            for variable, distribution in self.items()
            for position, (state, p) in enumerate(distribution.items())
        ]


@dataclass(frozen=True)
class Completion(Reportable):
    """A joint state of some unobserved variables: the answer to an MPE or MAP query.

    Attributes
    ----------
    assignment : dict
    evidence : dict
    log_probability : float
        The natural logarithm of P(assignment | evidence).
    do : dict
        The intervention.
    """

    assignment: dict[Hashable, Hashable]
    evidence: dict[Hashable, Any]
    log_probability: float
    do: dict[Hashable, Hashable] = field(default_factory=dict)

    @property
    def probability(self) -> float:
        """P(assignment | evidence)."""
        return math.exp(self.log_probability)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"probability": self.probability}

    def report(self) -> Report:
        rows = [[str(variable), str(state)] for variable, state in self.assignment.items()]
        chance = f"{format_probability(self.probability)} (log {self.log_probability:.6g})"
        sentence = Sentence(f"Its probability{given(self)} is {chance}.")
        return Report([Table(["variable", "state"], rows), sentence])


@dataclass(frozen=True)
class PlanSummary(Reportable):
    """What a query will take, known before any of it runs.

    Attributes
    ----------
    operations : int
        Multiplications, each with at most one addition.
    largest_factor : int
        Its number of entries, which is exponential in the treewidth.
    peak_memory : int
        The bytes that count against `max_memory`: an estimate of the working arrays.
    max_memory : float
    slices : int
        More than one where only slices fit `max_memory`. The largest factor and the peak memory are
        then those of a slice. A peak that is still past the limit means a refusal.
    seconds : float
        A rough estimate, from the sizes alone. Slices that would take over ten minutes are refused.
    """

    operations: int
    largest_factor: int
    peak_memory: int
    max_memory: float
    slices: int
    seconds: float

    @classmethod
    def of(cls, slicing: Slicing, max_memory: float) -> Self:
        """The figures for a query that is run in this way."""
        plan, slices = slicing.plan, math.prod(slicing.shape)
        scopes = [*plan.scopes.values(), *(layout.scope for _, _, layout in plan.steps)]
        largest = max(map(plan.size, scopes))
        operations, memory = round(slicing.runs * plan.operations), slicing.memory
        seconds = slicing.cost() / 1e9
        return cls(operations, largest, max(memory, 8 * largest), max_memory, slices, seconds)

    def report(self) -> Report:
        rows = [
            ["operations", f"{self.operations:,}"],
            ["entries in the largest factor", f"{self.largest_factor:,}"],
            ["peak memory", format_bytes(self.peak_memory)],
            ["max_memory", format_bytes(self.max_memory)],
        ]
        if self.slices > 1:
            rows += [["slices", f"{self.slices:,}"], ["time", duration(1e9 * self.seconds)]]
        return Report([Table(["plan", "size"], rows)])
