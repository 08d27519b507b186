"""How a derivation writes probabilities and numbers."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from math import lcm, log10
from typing import Literal, TypeAlias

from pgmext.core import Assignment, Network, PgmextError, conditional
from pgmext.reasons.derivation.elimination import ExactFactor, configurations
from pgmext.reasons.derivation.problem import DerivationProblem
from pgmext.report import Table
from pgmext.report.equations import Expression, call, decimal, fraction, label, numbered, takes

Numbers: TypeAlias = Literal["auto", "fractions", "decimals"]

_SIMPLE = 20  # CPDs in halves, tenths or twentieths read best as fractions
_LONGEST = 60  # the most digits of a denominator that a line has room for
_DIGITS = 10  # the longest decimal to print whole
_LISTED = 5  # the most findings to spell out wherever they occur


class QueryNotation:
    """Writes the probabilities of one query.

    A variable appears with its state if it has one in `fixed`, and bare if it is summed over.

    Parameters
    ----------
    problem : DerivationProblem
    groups : sequence of list of int
        Findings that stay together throughout. A long group is written as one symbol.
    fractions : bool
        Whether every number is a fraction, or else every number a decimal.
    """

    def __init__(
        self, problem: DerivationProblem, groups: Sequence[list[int]], fractions: bool
    ) -> None:
        self.network, self.fixed, self.do = problem.network, problem.fixed, problem.do
        self.fractions = fractions
        many = sum(map(len, groups)) > _LISTED
        named = [group for group in groups if many and len(group) > 2]
        self.shorthand = {numbered("e", n): group for n, group in enumerate(named, start=1)}

    def names(self, variables: Iterable[int]) -> list[Expression]:
        return list(map(label, self.network.labels(variables)))

    def terms(self, variables: Iterable[int], states: Assignment) -> list[Expression]:
        names, labels = self.network.variables, self.network.states
        return [
            takes(names[v], labels[v][states[v]]) if v in states else label(names[v])
            for v in variables
        ]

    def probability(
        self, event: Sequence[int], given: Sequence[int] = (), free: Sequence[int] = ()
    ) -> Expression:
        """P(event | given), with the variables in `free` bare even if they have a state."""
        states = {v: self.fixed[v] for v in (*event, *given) if v in self.fixed and v not in free}
        setting = [call("do", self.terms(self.do, self.do))] if self.do else []
        return call("P", self._shortened(event, states), setting + self._shortened(given, states))

    def cpd(self, v: int, states: Assignment) -> Expression:
        """The CPD of `v`, at those of its variables that have `states`."""
        states = {**states, **self.do}
        return call("P", self.terms([v], states), self.terms(self.network.parents[v], states))

    def number(self, value: Fraction) -> Expression:
        return written(value, self.fractions)

    def _shortened(self, variables: Sequence[int], states: Assignment) -> list[Expression]:
        left = dict.fromkeys(variables)
        symbols: list[Expression] = []
        for symbol, group in self.shorthand.items():
            if all(v in left for v in group):
                symbols.append(symbol)
                for v in group:
                    del left[v]
        return self.terms(left, states) + symbols


def written(value: Fraction, fractions: bool) -> Expression:
    """A fraction, a short decimal, or a long decimal's first digits and an ellipsis."""
    if fractions:
        return fraction(value)
    digits, whole = decimal(value, _DIGITS)
    return digits if whole else decimal(value)[0]


def in_fractions(numbers: str, cpds: Iterable[ExactFactor]) -> bool:
    """Whether to work in fractions. "auto" does if the entries read best so and stay short."""
    if numbers not in ("auto", "fractions", "decimals"):
        raise PgmextError(f"numbers must be 'auto', 'fractions' or 'decimals', not {numbers!r}.")
    denominators = [{entry.denominator for entry in cpd.values.flat} for cpd in cpds]
    digits = sum(log10(lcm(*of_cpd)) for of_cpd in denominators)  # no denominator gets longer
    if numbers == "fractions" and digits > _LONGEST:
        raise PgmextError(f"These fractions can run to {digits:,.0f} digits. Ask for decimals.")
    if numbers != "auto":
        return numbers == "fractions"
    every = set().union(*denominators)
    if any(10**30 % denominator for denominator in every):  # as in 1/3, which no decimal spells
        return digits <= 12
    return max(every) <= _SIMPLE and digits <= 6


def recurs(network: Network) -> bool:
    """Whether a CPD holds a simple fraction, such as 1/3, that no decimal spells."""
    entries = (p for v in network.order for p in ExactFactor.of_cpd(network, v).values.flat)
    return any(p.denominator < 100 and 10**6 % p.denominator for p in entries)


def cpd_table(network: Network, v: int, fractions: bool) -> Table:
    """The CPD of `v` in the very numbers that a derivation starts from, a row a distribution."""
    cpd, rows = ExactFactor.of_cpd(network, v), []
    for states in configurations(network, network.parents[v]):
        entries = (written(p, fractions) for p in cpd.given(states).values)
        rows.append([*network.decode(states).values(), *entries])
    parents = network.labels(network.parents[v])
    given = parents if network.cards[v] <= 3 and len(parents) <= 2 else "…" * bool(parents)
    header = [conditional(f"{network.variables[v]}={state}", *given) for state in network.states[v]]
    return Table([*parents, *header], rows)
