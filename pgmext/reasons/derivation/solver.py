"""Works a query out as a teacher would, and writes down each step.

Findings that cannot matter go first. Bayes' rule then turns round those that lie downstream of
the target. What is left are probabilities of effects given causes, which the sum rule and the
factorisation reduce to CPD entries: in one line if that is short, or else a variable at a time.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import prod
from typing import TypeAlias

from pgmext.core import Evidence, Network, Query, listing
from pgmext.graph import Conditioned
from pgmext.reasons.derivation.elimination import (
    ExactFactor,
    configurations,
    fill_buckets,
    min_fill_order,
    require_affordable,
    sum_product,
)
from pgmext.reasons.derivation.notation import QueryNotation
from pgmext.reasons.derivation.relevance import Requisites, requisites
from pgmext.report import Sentence, Table
from pgmext.report.equations import (
    Expression,
    Ratio,
    call,
    fraction,
    label,
    plus,
    row,
    subscript,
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
class DerivationStep:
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


class QuerySolver:
    """Solves one query. `lines` holds what it wrote."""

    def __init__(self, query: Query, max_length: int, max_memory: float) -> None:
        self.network = network = query.network
        self.max_length, self.max_memory = max_length, max_memory
        self.event, self.given = list(query.event), list(query.evidence)
        self.fixed = query.event | query.evidence
        self.needs = requisites(network, self.event, self.given)
        require_affordable(10 * sum(network.cpds[v].size for v in self.needs.cpds))
        self.cpds = {
            v: ExactFactor.of_cpd(network, v).given(query.evidence) for v in self.needs.cpds
        }
        groups = [self.needs.effects, self.needs.context, self.needs.separated]
        entries = (entry for cpd in self.cpds.values() for entry in cpd.values.flat)
        self.write = QueryNotation(network, self.fixed, groups, entries)
        self.quantity = self.write.probability(self.event, self.given)
        self.lines: list[DerivationStep | Sentence | Table] = []
        self._factor_numbers = itertools.count(1)

    def solve(self) -> Fraction:
        event, effects, context = self.event, self.needs.effects, self.needs.context
        (_, given), reason = self._simplified((event, self.given))
        if reason:
            self._step(self.quantity, self.write.probability(event, given), "independence", reason)
        if not effects:
            return self._forward(self.quantity, (event, given), self.fixed).at({})
        joint, bottom = (event + effects, context), (effects, context)
        if self._fits_a_line(self.needs, event):
            if self._allows_bayes():
                return self._quotient([(effects, event + context), (event, context)], "Bayes' rule")
        elif prod(self.network.shape(event)) <= _ROWS:
            return self._normalise(joint, bottom)
        return self._quotient([joint], "product rule")

    def _allows_bayes(self) -> bool:
        """Whether the likelihood is defined, and needs no Bayes' rule of its own."""
        factors = [cpd.given(self.fixed) for cpd in self.cpds.values()]
        likelihood = requisites(self.network, self.needs.effects, self.event + self.needs.context)
        return bool(sum_product(factors).values.any()) and not likelihood.effects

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
            if len(cpds := requisites(self.network, event, given).cpds) == 1:
                values.append(self.cpds[cpds[0]].at(states))
            else:
                values.append(self._forward(quantity, (event, given), states).at({}))
        numbers = layout([self.write.number(value) for value in values], "×")
        self._step(self.quantity, numbers, "numbers put in")
        return self._conclude(self.quantity, prod(values[:-1]) / values[-1])

    def _normalise(self, joint: Term, bottom: Term) -> Fraction:
        """The joint for every state of the target in one elimination, then one state's share."""
        top, each = self.write.probability(*joint), self.write.probability(*joint, free=self.event)
        self._step(self.quantity, Ratio(top, self.write.probability(*bottom)), "product rule")
        self._step(
            self.quantity, Ratio(top, summed(self.write.names(self.event), each)), "sum rule"
        )
        factor = self._forward(each, joint, {v: self.fixed[v] for v in self.given})
        share, values = factor.at(self.fixed), factor.values.ravel()
        numbers = Ratio(self.write.number(share), plus(*map(self.write.number, values)))
        self._step(self.quantity, numbers, "numbers put in")
        return self._conclude(self.quantity, share / values.sum())

    def _forward(self, quantity: Expression, term: Term, states: Evidence) -> ExactFactor:
        """A probability that needs no Bayes' rule, as a factor over what `states` leaves free."""
        event, given = term
        need = requisites(self.network, event, given)
        factors = [self.cpds[v].given(states) for v in need.cpds]
        free = [v for v in event if v not in states]
        if len(factors) == 1 and not free:
            self._conclude(quantity, factors[0].at({}), "the CPD")
            return factors[0]
        if len(factors) > self.max_length:
            return self._summarise(quantity, factors, need.hidden)

        over = self.write.names(need.hidden)
        unset = free + need.hidden  # a target is summed over in a denominator
        if need.hidden:
            inner = self.write.probability(event + need.hidden, given, unset)
            self._step(quantity, summed(over, inner), "sum rule")
        names = [self.write.cpd(v, states) for v in need.cpds]
        if given and 1 < len(factors) <= _CHAIN:
            chain = [([v], need.cpds[i + 1 :] + given) for i, v in enumerate(need.cpds)]
            links = [self.write.probability(*link, unset) for link in chain]
            self._step(quantity, summed(over, times(*links)), "product rule")
            if any(reasons := [self._simplified(link)[1] for link in chain]):
                self._step(quantity, summed(over, times(*names)), "independence", *reasons)
        elif len(factors) > 1:
            self._step(quantity, summed(over, times(*names)), "factorisation")

        if self._fits_a_line(need, free):
            return self._calculate(quantity, factors, need.hidden)
        return self._eliminate(quantity, factors, names, need.hidden)

    def _buckets(
        self, factors: list[ExactFactor], hidden: list[int]
    ) -> tuple[dict[int, list[int]], list[int]]:
        order = min_fill_order(self.network.cards, factors, hidden)
        return fill_buckets(self.network, factors, order, self.max_memory)

    def _eliminate(
        self,
        quantity: Expression,
        factors: list[ExactFactor],
        names: list[Expression],
        hidden: list[int],
    ) -> ExactFactor:
        buckets, left = self._buckets(factors, hidden)
        if buckets:
            self._say("Sum out one variable at a time, from only the factors that mention it.")
        for v, bucket in buckets.items():
            members = [factors[number] for number in bucket]
            scope = sorted({u for factor in members for u in factor.scope} - {v})
            name = subscript(label("f"), row(str(next(self._factor_numbers))))
            names.append(call(name, self.write.names(scope)) if scope else name)
            body = summed(self.write.names([v]), times(*(names[number] for number in bucket)))
            self._step(names[-1], body, f"summing out {self.network.variables[v]}")
            factors.append(self._calculate(names[-1], members, [v]))
        if buckets:
            self._step(quantity, times(*(names[number] for number in left)), "the factors left")
        return self._calculate(quantity, [factors[number] for number in left], [])

    def _summarise(
        self, quantity: Expression, factors: list[ExactFactor], hidden: list[int]
    ) -> ExactFactor:
        buckets, left = self._buckets(factors, hidden)
        too_many = f"The factorisation has {len(factors):,} CPDs, too many to write out."
        for v, bucket in buckets.items():
            factors.append(sum_product([factors[number] for number in bucket], [v]))
        if buckets:
            order = listing(self.network.variables[v] for v in buckets)
            largest = max(factor.values.size for factor in factors[-len(buckets) :])
            self._say(
                f"{too_many} Summing out one variable at a time, in the order {order}, "
                f"makes no factor of more than {largest:,} numbers."
            )
        else:
            self._say(f"{too_many} No variable is left to sum out, so they are multiplied.")
        result = sum_product([factors[number] for number in left])
        if result.scope:
            self._tabulate(quantity, result, [], [])
        else:
            self._conclude(quantity, result.at({}), "variable elimination")
        return result

    def _calculate(
        self, quantity: Expression, factors: list[ExactFactor], over: list[int]
    ) -> ExactFactor:
        """Put the numbers into the product of `factors`, summed over some variables."""
        result = sum_product(factors, over)
        count = prod(self.network.shape(over)) * len(factors)
        if result.scope:
            self._tabulate(quantity, result, factors if 1 < count <= _CELL else [], over)
            return result
        if 1 < count <= _LINE:
            self._step(quantity, self._numbers(factors, over), "numbers put in")
            if over and len(factors) > 1:
                self._step(quantity, self._numbers([sum_product(factors)], over), "arithmetic")
        self._conclude(quantity, result.at({}), "arithmetic" if count > 1 else "numbers put in")
        return result

    def _numbers(self, factors: Sequence[ExactFactor], over: Sequence[int]) -> Expression:
        terms = []
        for states in configurations(self.network, over):
            terms.append(times(*(self.write.number(f.at(states)) for f in factors), sign="×"))
        return plus(*terms)

    def _tabulate(
        self, quantity: Expression, result: ExactFactor, factors: list[ExactFactor], over: list[int]
    ) -> None:
        if result.values.size > _ROWS:
            self._say(f"{quantity.text()} has {result.values.size:,} numbers, too many to list.")
            return
        rows = []
        for states in configurations(self.network, result.scope):
            cells = [*map(str, self.network.decode(states).values())]
            if factors:
                cells.append(self._numbers([f.given(states) for f in factors], over).text())
            rows.append([*cells, self.write.number(result.at(states)).text()])
        names = [str(self.network.variables[v]) for v in result.scope]
        self.lines.append(
            Table([*names, *["numbers put in"][: len(factors)], quantity.text()], rows)
        )

    def _conclude(
        self, quantity: Expression, value: Fraction, rule: str = "arithmetic"
    ) -> Fraction:
        exact = quantity is self.quantity and value.denominator < 10**12
        result = fraction(value) if exact else self.write.number(value)
        last = self.lines[-1] if self.lines else None
        if not (
            isinstance(last, DerivationStep)
            and (last.quantity, last.expression) == (quantity, result)
        ):
            self._step(quantity, result, rule)
        return value

    def _simplified(self, term: Term) -> tuple[Term, str]:
        """The term without the given variables that are d-separated from it, and why they are."""
        event, given = term
        separated = dict.fromkeys(requisites(self.network, event, given).separated)
        kept = [v for v in given if v not in separated]
        return (event, kept), _independence(self.network, event, list(separated), kept)

    def _fits_a_line(self, need: Requisites, free: Sequence[int]) -> bool:
        terms = prod(self.network.shape([*need.hidden, *free]))
        return len(need.cpds) <= self.max_length and terms * len(need.cpds) <= _LINE

    def _step(self, quantity: Expression, expression: Expression, rule: str, *reasons: str) -> None:
        self.lines.append(
            DerivationStep(quantity, expression, rule, " ".join(filter(None, reasons)))
        )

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
