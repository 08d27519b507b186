"""Works a query out as a teacher would, and writes down each step.

Findings that cannot matter go first. Bayes' rule then turns round those that lie downstream of
the query. What is left are probabilities of effects given causes, which the sum rule and the
factorisation reduce to table cells: in one line if that is short, or else a variable at a time.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from math import prod
from typing import TypeAlias

from pgmext.core import Evidence, Network, listing
from pgmext.graph import Conditioned
from pgmext.reasons.buckets import Bucket, configurations, fill_buckets, require_affordable
from pgmext.reasons.notation import Notation
from pgmext.reasons.relevance import Needs, needs
from pgmext.reference import Factor, product, table_factor
from pgmext.report import Sentence, Table
from pgmext.report.equations import (
    Expression,
    Ratio,
    Script,
    call,
    fraction,
    label,
    plus,
    row,
    summed,
    times,
)

_LINE = 36  # the most numbers to put into one step
_ROWS = 16  # the most rows of a table of intermediate results
_CELL = 12  # the most numbers to put into one of its cells
_CHAIN = 3  # the most factors for which the product rule and the independences are separate steps

Term: TypeAlias = tuple[list[int], list[int]]
"""The two sides of a conditional probability."""


@dataclass(frozen=True)
class Step:
    """One equality of a derivation: `quantity` equals `expression`, by `rule`.

    Attributes
    ----------
    quantity, expression : Expression
        Each has ``text()``, ``latex()`` and ``mathml()``.
    rule : str
    reason : str
        For an independence, the paths and what blocks them.
    """

    quantity: Expression
    expression: Expression
    rule: str
    reason: str = ""


class Solver:
    """Solves one query. `lines` holds what it wrote."""

    def __init__(
        self, network: Network, query: Evidence, evidence: Evidence, max_length: int
    ) -> None:
        self.network, self.max_length = network, max_length
        self.event, self.given, self.fixed = list(query), list(evidence), {**query, **evidence}
        self.needs = needs(network, self.event, self.given)
        require_affordable(10 * sum(network.cpds[v].size for v in self.needs.tables))
        self.tables = {
            v: table_factor(network, v, exact=True).observe(evidence) for v in self.needs.tables
        }
        groups = [self.needs.effects, self.needs.context, self.needs.separated]
        cells = (cell for table in self.tables.values() for cell in table.values.flat)
        self.write = Notation(network, self.fixed, groups, cells)
        self.quantity = self.write.probability(self.event, self.given)
        self.lines: list[Step | Sentence | Table] = []
        self._factors_named = 0

    def solve(self) -> Fraction:
        event, effects, context = self.event, self.needs.effects, self.needs.context
        (_, given), reason = self._simplified((event, self.given))
        if reason:
            self._step(self.quantity, self.write.probability(event, given), "independence", reason)
        if not effects:
            return self._forward(self.quantity, (event, given), self.fixed).values.item()
        joint, bottom = (event + effects, context), (effects, context)
        if self._fits_a_line(self.needs, event):
            if self._allows_bayes():
                return self._quotient([(effects, event + context), (event, context)], "Bayes' rule")
        elif prod(self.network.shape(event)) <= _ROWS:
            return self._normalise(joint, bottom)
        return self._quotient([joint], "product rule")

    def _allows_bayes(self) -> bool:
        """Whether the likelihood is defined, and needs no Bayes' rule of its own."""
        factors = [table.observe(self.fixed) for table in self.tables.values()]
        likelihood = needs(self.network, self.needs.effects, self.event + self.needs.context)
        return bool(product(factors).values.any()) and not likelihood.effects

    def _quotient(self, top: list[Term], rule: str) -> Fraction:
        """The terms of `top` over the probability of the effects, each worked out on its own."""

        def layout(parts: Sequence[Expression], sign: str = "·") -> Expression:
            return Ratio(times(*parts[:-1], sign=sign), parts[-1])

        terms = [*top, (self.needs.effects, self.needs.context)]
        self._step(self.quantity, layout([self.write.probability(*t) for t in terms]), rule)
        simpler, reasons = zip(*map(self._simplified, terms), strict=True)
        written = [self.write.probability(*term) for term in simpler]
        if any(reasons):
            self._step(self.quantity, layout(written), "independence", *reasons)
        values = []
        for quantity, (event, given) in zip(written, simpler, strict=True):
            states = {v: self.fixed[v] for v in event + given}
            if len(tables := needs(self.network, event, given).tables) == 1:
                values.append(self.tables[tables[0]].observe(states).values.item())
            else:
                values.append(self._forward(quantity, (event, given), states).values.item())
        numbers = layout([self.write.number(value) for value in values], "×")
        self._step(self.quantity, numbers, "numbers put in")
        return self._conclude(self.quantity, prod(values[:-1]) / values[-1])

    def _normalise(self, joint: Term, bottom: Term) -> Fraction:
        """The joint for every state of the query in one elimination, and then one state's share."""
        top, each = self.write.probability(*joint), self.write.probability(*joint, free=self.event)
        self._step(self.quantity, Ratio(top, self.write.probability(*bottom)), "product rule")
        self._step(
            self.quantity, Ratio(top, summed(self.write.names(self.event), each)), "sum rule"
        )
        factor = self._forward(each, joint, {v: self.fixed[v] for v in self.given})
        share, values = factor.observe(self.fixed).values.item(), factor.over(self.event).ravel()
        numbers = Ratio(self.write.number(share), plus(*map(self.write.number, values)))
        self._step(self.quantity, numbers, "numbers put in")
        return self._conclude(self.quantity, share / values.sum())

    def _forward(self, quantity: Expression, term: Term, states: Evidence) -> Factor:
        """A probability that needs no Bayes' rule, as a factor over what `states` leaves free."""
        event, given = term
        need = needs(self.network, event, given)
        factors = [self.tables[v].observe(states) for v in need.tables]
        free = [v for v in event if v not in states]
        if len(factors) > self.max_length:
            return self._summarise(quantity, factors, need.hidden, free)

        over = self.write.names(need.hidden)
        unset = free + need.hidden  # a variable of the query is summed over in a denominator
        if need.hidden:
            inner = self.write.probability(event + need.hidden, given, unset)
            self._step(quantity, summed(over, inner), "sum rule")
        cells = [self.write.cell(v, states) for v in need.tables]
        if given and 1 < len(factors) <= _CHAIN:
            chain = [([v], need.tables[at + 1 :] + given) for at, v in enumerate(need.tables)]
            links = [self.write.probability(*link, unset) for link in chain]
            self._step(quantity, summed(over, times(*links)), "product rule")
            if any(reasons := [self._simplified(link)[1] for link in chain]):
                self._step(quantity, summed(over, times(*cells)), "independence", *reasons)
        elif len(factors) > 1:
            self._step(quantity, summed(over, times(*cells)), "factorisation")

        if self._fits_a_line(need, free):
            return self._calculate(quantity, factors, need.hidden)
        return self._eliminate(quantity, factors, cells, need.hidden)

    def _eliminate(
        self,
        quantity: Expression,
        factors: list[Factor],
        names: list[Expression],
        hidden: list[int],
    ) -> Factor:
        buckets, left = fill_buckets(self.network, factors, hidden)
        if buckets:
            self._say("Sum out one variable at a time, from only the factors that mention it.")
        for bucket in buckets:
            members = [factors[number] for number in bucket.members]
            scope = [v for v in _scope(members) if v != bucket.variable]
            self._factors_named += 1
            name = Script(label("f"), row(str(self._factors_named)))
            names.append(call(name, self.write.names(scope)) if scope else name)
            body = times(*(names[number] for number in bucket.members))
            rule = f"summing out {self.network.variables[bucket.variable]}"
            self._step(names[-1], summed(self.write.names([bucket.variable]), body), rule)
            factors.append(self._calculate(names[-1], members, [bucket.variable]))
        if buckets:
            self._step(quantity, times(*(names[number] for number in left)), "the factors left")
        return self._calculate(quantity, [factors[number] for number in left], [])

    def _summarise(
        self, quantity: Expression, factors: list[Factor], hidden: list[int], free: list[int]
    ) -> Factor:
        buckets, left = fill_buckets(self.network, factors, hidden)
        sentence = f"The factorisation has {len(factors):,} tables, too many to write out."
        for bucket in buckets:
            factors.append(product([factors[n] for n in bucket.members]).sum_out(bucket.variable))
        self._say(sentence + self._course_of(buckets, factors))
        result = product([factors[number] for number in left])
        if free:
            self._tabulate(quantity, result)
        else:
            self._conclude(quantity, result.values.item(), "variable elimination")
        return result

    def _course_of(self, buckets: list[Bucket], factors: list[Factor]) -> str:
        if not buckets:
            return " No variable is left to sum out, so their cells are multiplied."
        order = listing(self.network.variables[bucket.variable] for bucket in buckets)
        largest = max(factor.values.size for factor in factors[-len(buckets) :])
        return (
            f" Summing out one variable at a time, in the order {order}, "
            f"makes no factor of more than {largest:,} cells."
        )

    def _calculate(self, quantity: Expression, factors: list[Factor], over: list[int]) -> Factor:
        """Put the numbers into the product of `factors`, summed over some variables."""
        result = reduce(Factor.sum_out, over, product(factors))
        count = prod(self.network.shape(over)) * len(factors)
        if result.scope:
            self._tabulate(quantity, result, factors if 1 < count <= _CELL else [], over)
            return result
        if 1 < count <= _LINE:
            self._step(quantity, self._numbers(factors, over), "numbers put in")
            if over and len(factors) > 1:
                self._step(quantity, self._numbers([product(factors)], over), "arithmetic")
        self._conclude(quantity, result.values.item(), "arithmetic" if count > 1 else "the table")
        return result

    def _numbers(self, factors: Sequence[Factor], over: Sequence[int]) -> Expression:
        terms = []
        for states in configurations(self.network, over):
            cells = (self.write.number(f.observe(states).values.item()) for f in factors)
            terms.append(times(*cells, sign="×"))
        return plus(*terms)

    def _tabulate(
        self,
        quantity: Expression,
        result: Factor,
        factors: Sequence[Factor] = (),
        over: Sequence[int] = (),
    ) -> None:
        if result.values.size > _ROWS:
            self._say(f"{quantity.text()} has {result.values.size:,} cells, too many to list.")
            return
        rows = []
        for states in configurations(self.network, result.scope):
            cells = [*map(str, self.network.decode(states).values())]
            if factors:
                cells.append(self._numbers([f.observe(states) for f in factors], over).text())
            rows.append([*cells, self.write.number(result.observe(states).values.item()).text()])
        names = [str(self.network.variables[v]) for v in result.scope]
        self.lines.append(
            Table([*names, *["numbers put in"][: len(factors)], quantity.text()], rows)
        )

    def _conclude(
        self, quantity: Expression, value: Fraction, rule: str = "arithmetic"
    ) -> Fraction:
        exact = quantity is self.quantity and value.denominator < 10**12
        result = fraction(value) if exact else self.write.number(value)
        if not (self.lines and getattr(self.lines[-1], "expression", None) == result):
            self._step(quantity, result, rule)
        return value

    def _simplified(self, term: Term) -> tuple[Term, str]:
        """The term without the given variables that are d-separated from it, and why they are."""
        event, given = term
        separated = dict.fromkeys(needs(self.network, event, given).separated)
        kept = [v for v in given if v not in separated]
        return (event, kept), _independence(self.network, event, list(separated), kept)

    def _fits_a_line(self, need: Needs, free: Sequence[int]) -> bool:
        terms = prod(self.network.shape([*need.hidden, *free]))
        return len(need.tables) <= self.max_length and terms * len(need.tables) <= _LINE

    def _step(self, quantity: Expression, expression: Expression, rule: str, *reasons: str) -> None:
        self.lines.append(Step(quantity, expression, rule, " ".join(filter(None, reasons))))

    def _say(self, sentence: str) -> None:
        self.lines.append(Sentence(sentence))


def _independence(network: Network, xs: list[int], ys: list[int], given: list[int]) -> str:
    """A sentence on why `xs` and `ys` are independent; empty if there are no `ys`."""
    if not ys:
        return ""
    x, y, z = (listing((network.variables[v] for v in part), most=5) for part in (xs, ys, given))
    why = Conditioned(network, given).why_separated(xs, ys)
    verb = "is" if len(xs) == 1 else "are"
    return f"{x} {verb} independent of {y}{f' given {z}' if given else ''}: {why}."


def _scope(factors: Sequence[Factor]) -> list[int]:
    return list(dict.fromkeys(v for factor in factors for v in factor.scope))
