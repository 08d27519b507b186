"""How a derivation writes probabilities and numbers."""

from collections.abc import Iterable, Sequence
from fractions import Fraction

from pgmext.core import Evidence, Network
from pgmext.report.equations import (
    Expression,
    call,
    decimal,
    fraction,
    label,
    row,
    subscript,
    takes,
)

_SIMPLE = 20  # CPDs in halves, tenths or twentieths read best as fractions
_SHORT = 10**6  # the largest denominator to print in the middle of a calculation
_DIGITS = 10  # the longest decimal to print whole
_LISTED = 5  # the most findings to spell out wherever they occur


class QueryNotation:
    """Writes the probabilities of one query.

    A variable appears with its state if it has one in `fixed`, and bare if it is summed over.

    Parameters
    ----------
    network : Network
    fixed : mapping
        The states of the target and of the evidence.
    groups : sequence of list of int
        Findings that stay together throughout. A long group is written as one symbol.
    entries : iterable of Fraction
        The CPDs' entries, which decide between fractions and decimals.
    """

    def __init__(
        self,
        network: Network,
        fixed: Evidence,
        groups: Sequence[list[int]],
        entries: Iterable[Fraction],
    ) -> None:
        self.network, self.fixed = network, fixed
        many = sum(map(len, groups)) > _LISTED
        named = [group for group in groups if many and len(group) > 2]
        self.shorthand = {
            subscript(label("e"), row(str(i))): group for i, group in enumerate(named, start=1)
        }
        self.fractions = all(
            entry.denominator <= _SIMPLE or not decimal(entry, _DIGITS)[1] for entry in entries
        )

    def names(self, variables: Iterable[int]) -> list[Expression]:
        return [label(self.network.variables[v]) for v in variables]

    def terms(self, variables: Iterable[int], states: Evidence) -> list[Expression]:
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
        return call("P", self._shortened(event, states), self._shortened(given, states))

    def cpd(self, v: int, states: Evidence) -> Expression:
        """The CPD of `v`, at those of its variables that have `states`."""
        return call("P", self.terms([v], states), self.terms(self.network.parents[v], states))

    def number(self, value: Fraction) -> Expression:
        """The number exactly if it is short, or else its first digits and an ellipsis."""
        digits, whole = decimal(value, _DIGITS)
        if value.denominator <= _SHORT and (self.fractions or not whole):
            return fraction(value)
        return digits if whole else decimal(value)[0]

    def _shortened(self, variables: Sequence[int], states: Evidence) -> list[Expression]:
        left = dict.fromkeys(variables)
        symbols: list[Expression] = []
        for symbol, group in self.shorthand.items():
            if all(v in left for v in group):
                symbols.append(symbol)
                for v in group:
                    del left[v]
        return self.terms(left, states) + symbols
