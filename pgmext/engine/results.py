"""Answers with their labels."""

import math
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from pgmext.core import Captions, Network, PgmextError, Query, format_bytes, spell, unknown
from pgmext.engine.slicing import Slicing, duration
from pgmext.report import Bar, Blocks, Heading, Reportable, Table, format_probability


class _MissingVariableError(PgmextError, KeyError):
    """Also a `KeyError`, as a mapping's ``in`` and ``get`` expect."""

    __str__ = PgmextError.__str__


def _captioned(result: "Marginals | Completion", by_name: dict[Any, Any]) -> dict[Any, Any]:
    """Variables and their states as a reader should see them."""
    return Captions(result._annotated).findings(by_name) if result._annotated else by_name


def given(result: "Marginals | Completion") -> str:
    """The words that name a result's evidence and intervention, after a space."""
    findings = spell(_captioned(result, result.evidence), 6, _captioned(result, result.do))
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
    do: dict[Hashable, Hashable]
    _annotated: Network | None = field(default=None, compare=False)  # only for its captions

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

    def _blocks(self) -> Blocks:
        yield Heading(f"Marginals{given(self)}")
        yield Table(["variable", "state", "probability", ""], self._rows())

    def _rows(self) -> Iterator[list[object]]:
        for variable, distribution in _captioned(self, self.probabilities).items():
            for position, (state, p) in enumerate(distribution.items()):
                yield ["" if position else variable, state, format_probability(p), Bar(p)]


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
    do: dict[Hashable, Hashable]
    _annotated: Network | None = field(default=None, compare=False)  # only for its captions

    @classmethod
    def of(cls, query: Query, states: dict[int, int], log_probability: float) -> Self:
        """The answer to `query` that has these coded `states`."""
        network, findings = query.network, query.findings
        annotated = network if network.annotations else None
        return cls(network.decode(states), findings, log_probability, query.settings, annotated)

    @property
    def probability(self) -> float:
        """P(assignment | evidence)."""
        return math.exp(self.log_probability)

    def _facts(self) -> dict[str, object]:
        return {"probability": self.probability}

    def _blocks(self) -> Blocks:
        yield Table(["variable", "state"], _captioned(self, self.assignment).items())
        chance = f"{format_probability(self.probability)} (log {self.log_probability:.6g})"
        yield f"Its probability{given(self)} is {chance}."


@dataclass(frozen=True)
class PlanSummary(Reportable):
    """What a query will take, known before any of it runs.

    Attributes
    ----------
    operations : int
        Multiplications, each with at most one addition.
    width : int
        The induced width: one less than the most variables in a product of the contraction tree.
        The treewidth of the part that the query involves is at most that.
    largest_factor : int
        Its number of entries, which is exponential in the width. Merged small factors count as one.
    peak_memory : int
        The bytes that count against `max_memory`: an estimate of the working arrays.
    max_memory : float
    slices : int
        More than one where only slices fit `max_memory`. The largest factor and the peak memory are
        then those of a slice.
    seconds : float
        A rough estimate, from the sizes alone. Slices that would take over ten minutes are refused.
    refusal : str
        The message of the `TooLargeError` that the query would raise; empty if it would run.
    """

    operations: int
    width: int
    largest_factor: int
    peak_memory: int
    max_memory: float
    slices: int
    seconds: float
    refusal: str

    @classmethod
    def of(cls, slicing: Slicing, width: int) -> Self:
        """The figures for a query that is run in this way."""
        plan, slices = slicing.plan, math.prod(slicing.shape)
        scopes = [*plan.scopes.values(), *(layout.scope for _, _, layout in plan.steps)]
        largest = max(map(plan.size, scopes))
        operations, memory = round(slicing.runs * plan.operations), max(slicing.memory, 8 * largest)
        seconds, refusal = slicing.cost() / 1e9, slicing.refusal()
        return cls(operations, width, largest, memory, slicing.limit, slices, seconds, refusal)

    def _blocks(self) -> Blocks:
        rows = [
            ["operations", f"{self.operations:,}"],
            ["induced width", f"{self.width:,}"],
            ["entries in the largest factor", f"{self.largest_factor:,}"],
            ["peak memory", format_bytes(self.peak_memory)],
            ["max_memory", format_bytes(self.max_memory)],
        ]
        if self.slices > 1 and not self.refusal:
            rows += [["slices", f"{self.slices:,}"], ["time", duration(1e9 * self.seconds)]]
        yield Table(["plan", "size"], rows)
        yield self.refusal and f"It will be refused. {self.refusal}"
