"""Works a query out as a teacher would, and writes down each step.

Findings that cannot matter go first. Bayes' rule then turns round those that lie downstream of
the target. What is left are probabilities of effects given causes, which the sum rule and the
factorisation reduce to CPD entries: in one line if that is short, or else a variable at a time.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from math import prod
from typing import NamedTuple, TypeAlias

import numpy as np

from pgmext.core import Assignment, Dag, listing
from pgmext.graph import Conditioned
from pgmext.reasons.derivation.elimination import (
    ExactFactor,
    configurations,
    fill_buckets,
    min_fill_order,
    require_affordable,
    sum_product,
)
from pgmext.reasons.derivation.notation import QueryNotation, in_fractions
from pgmext.reasons.derivation.problem import DerivationProblem
from pgmext.reasons.derivation.relevance import Requisites, requisites
from pgmext.report import Sentence, Table
from pgmext.report.equations import (
    Expression,
    Ratio,
    call,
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


class IntermediateFactor(NamedTuple):
    """What summing out `variable` leaves: `size` numbers over `scope`."""

    variable: Hashable
    scope: tuple[Hashable, ...]
    size: int


class QuerySolver:
    """Solves one query. `lines` holds what it wrote, and `made` the factors that it made."""

    def __init__(
        self, problem: DerivationProblem, numbers: str, max_length: int, max_memory: float
    ) -> None:
        self.problem, self.network, self.graph = problem, problem.network, problem.graph
        self.event, self.given, self.fixed = problem.event, problem.given, problem.fixed
        self.max_length, self.max_memory = max_length, max_memory
        self.needs = requisites(self.graph, self.event, self.given)
        self._spared = [] if set(problem.order) <= set(self.needs.hidden) else problem.order
        if self._spared:  # the user wants to see summed out what could be dropped
            self.needs = replace(self._requisites(self.event + self.given, []), effects=self.given)
        require_affordable(10 * sum(self.network.cpds[v].size for v in self.needs.cpds))
        self.cpds = {v: problem.cpd(v) for v in self.needs.cpds}
        groups = [self.needs.effects, self.needs.context, self.needs.separated]
        self.write = QueryNotation(problem, groups, in_fractions(numbers, self.cpds.values()))
        self.quantity = self.write.probability(self.event, self.given)
        self.lines: list[DerivationStep | Sentence | Table] = []
        self.made: list[IntermediateFactor] = []

    def solve(self) -> ExactFactor:
        """The answer, over those variables of the event that have no state."""
        event, effects, context = self.event, self.needs.effects, self.needs.context
        given = self.given
        if self.needs.separated:
            (_, given), reason = self._simplified((event, given))
            self._step(self.quantity, self.write.probability(event, given), "independence", reason)
        if not effects:
            return self._forward(self.quantity, (event, given), self.fixed)
        joint, bottom = (event + effects, context), (effects, context)
        if event[0] not in self.fixed:
            return self._normalise(joint, bottom)
        if self._fits_a_line(self.needs, event):
            if self._allows_bayes():
                return self._quotient([(effects, event + context), (event, context)], "Bayes' rule")
        elif prod(self.network.shape(event)) <= _ROWS:
            return self._normalise(joint, bottom)
        return self._quotient([joint], "product rule")

    def _requisites(self, event: list[int], given: list[int]) -> Requisites:
        need = requisites(self.graph, event + self._spared, given)
        return replace(need, hidden=sorted(need.hidden + self._spared))

    def _allows_bayes(self) -> bool:
        """Whether the likelihood is defined, and needs no Bayes' rule of its own."""
        factors = [cpd.given(self.fixed) for cpd in self.cpds.values()]
        likelihood = requisites(self.graph, self.needs.effects, self.event + self.needs.context)
        return bool(sum_product(factors).values.any()) and not likelihood.effects

    def _quotient(self, top: list[Term], rule: str) -> ExactFactor:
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
            if len(cpds := self._requisites(event, given).cpds) == 1 and not self.problem.do:
                values.append(self.cpds[cpds[0]].at(states))
            else:
                values.append(self._forward(quantity, (event, given), states).at({}))
        numbers = layout([self.write.number(value) for value in values], "×")
        self._step(self.quantity, numbers, "numbers put in")
        return self._conclude(self.quantity, prod(values[:-1]) / values[-1])

    def _normalise(self, joint: Term, bottom: Term) -> ExactFactor:
        """The joint for every state of the target in one elimination, then each one's share."""
        top, each = self.write.probability(*joint), self.write.probability(*joint, free=self.event)
        self._step(self.quantity, Ratio(top, self.write.probability(*bottom)), "product rule")
        marginal = summed(self.write.names(self.event), each)
        self._step(self.quantity, Ratio(top, marginal), "sum rule")
        factor = self._forward(each, joint, {v: self.fixed[v] for v in self.given})
        terms = plus(*map(self.write.number, factor.values.flat[:_LINE]))
        total = factor.values.sum()
        if self.event[0] in self.fixed:
            share = factor.at(self.fixed)
            self._step(self.quantity, Ratio(self.write.number(share), terms), "numbers put in")
            return self._conclude(self.quantity, share / total)
        if factor.values.size <= _LINE:
            self._step(self.quantity, Ratio(top, terms), "numbers put in")
        self._step(self.quantity, Ratio(top, self.write.number(total)), "arithmetic")
        return ExactFactor(factor.scope, factor.values / total)

    def _forward(self, quantity: Expression, term: Term, states: Assignment) -> ExactFactor:
        """A probability that needs no Bayes' rule, as a factor over what `states` leaves free."""
        event, given = term
        need = self._requisites(event, given)
        factors = [self.cpds[v].given(states) for v in need.cpds]
        free = [v for v in event if v not in states]
        if len(factors) == 1 and not self.problem.do:
            if free:
                self._step(quantity, self.write.cpd(need.cpds[0], states), "the CPD")
                self._tabulate(quantity, factors[0], [], [])
                return factors[0]
            return self._conclude(quantity, factors[0].at({}), "the CPD")
        if len(factors) > self.max_length:
            return self._summarise(quantity, factors, need.hidden)

        over = self.write.names(need.hidden)
        unset = free + need.hidden  # a target is summed over in a denominator
        if need.hidden:
            inner = self.write.probability(event + need.hidden, given, unset)
            self._step(quantity, summed(over, inner), "sum rule")
        names = [self.write.cpd(v, states) for v in need.cpds]
        if self.problem.do:
            self._step(quantity, summed(over, times(*names)), "truncated factorisation")
        elif given and 1 < len(factors) <= _CHAIN:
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
        order = min_fill_order(self.network.cards, factors, hidden, self.problem.order)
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
            order = listing((self.network.variables[v] for v in buckets), most=len(buckets))
            self._say(f"Sum out {order} in turn, each from only the factors that mention it.")
        for v, bucket in buckets.items():
            members = [factors[number] for number in bucket]
            scope = sorted({u for factor in members for u in factor.scope} - {v})
            name = subscript(label("f"), row(str(len(self.made) + 1)))
            names.append(call(name, self.write.names(scope)) if scope else name)
            body = summed(self.write.names([v]), times(*(names[number] for number in bucket)))
            self._step(names[-1], body, f"summing out {self.network.variables[v]}")
            factors.append(self._calculate(names[-1], members, [v]))
            self._record(v, factors[-1])
        if buckets:
            self._list_sizes(len(buckets))
            self._step(quantity, times(*(names[number] for number in left)), "the factors left")
        return self._calculate(quantity, [factors[number] for number in left], [])

    def _summarise(
        self, quantity: Expression, factors: list[ExactFactor], hidden: list[int]
    ) -> ExactFactor:
        buckets, left = self._buckets(factors, hidden)
        too_many = f"The factorisation has {len(factors):,} CPDs, too many to write out."
        for v, bucket in buckets.items():
            factors.append(sum_product([factors[number] for number in bucket], [v]))
            self._record(v, factors[-1])
        if buckets:
            order = listing(self.network.variables[v] for v in buckets)
            largest = max(factor.values.size for factor in factors[-len(buckets) :])
            self._say(
                f"{too_many} Summing out one variable at a time, in the order {order}, "
                f"makes no factor of more than {largest:,} numbers."
            )
            if self.problem.stepwise:
                self._list_sizes(len(buckets))
        else:
            self._say(f"{too_many} No variable is left to sum out, so they are multiplied.")
        result = sum_product([factors[number] for number in left])
        if result.scope:
            self._tabulate(quantity, result, [], [])
        else:
            self._conclude(quantity, result.at({}), "variable elimination")
        return result

    def _record(self, v: int, factor: ExactFactor) -> None:
        names = self.network.variables
        scope = tuple(names[u] for u in factor.scope)
        self.made.append(IntermediateFactor(names[v], scope, factor.values.size))

    def _list_sizes(self, count: int) -> None:
        rows = []
        for name, scope, size in self.made[-count:]:
            product = size * self.network.cards[self.network.variable(name)]
            rows.append([str(name), f"{product:,}", listing(scope) or "nothing", f"{size:,}"])
        header = ["summed out", "size of the product", "new factor is over", "its size"]
        self.lines.append(Table(header, rows))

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
        if quantity is self.quantity and not (factors and result.values.size <= _ROWS):
            return  # the answer is listed at the end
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
        working = ["numbers put in"] if factors else []
        self.lines.append(Table([*names, *working, quantity.text()], rows))

    def _conclude(
        self, quantity: Expression, value: Fraction, rule: str = "arithmetic"
    ) -> ExactFactor:
        result = self.write.number(value)
        last = self.lines[-1] if self.lines else None
        if not (
            isinstance(last, DerivationStep)
            and (last.quantity, last.expression) == (quantity, result)
        ):
            self._step(quantity, result, rule)
        return ExactFactor([], np.array(value, object))

    def _simplified(self, term: Term) -> tuple[Term, str]:
        """The term without the given variables that are d-separated from it, and why they are."""
        event, given = term
        separated = dict.fromkeys(requisites(self.graph, event, given).separated)
        kept = [v for v in given if v not in separated]
        return (event, kept), _independence(self.graph, event, list(separated), kept)

    def _fits_a_line(self, need: Requisites, free: Sequence[int]) -> bool:
        if self.problem.stepwise and need.hidden:
            return False
        terms = prod(self.network.shape([*need.hidden, *free]))
        return len(need.cpds) <= self.max_length and terms * len(need.cpds) <= _LINE

    def _step(self, quantity: Expression, expression: Expression, rule: str, *reasons: str) -> None:
        reason = " ".join(filter(None, reasons))
        self.lines.append(DerivationStep(quantity, expression, rule, reason))

    def _say(self, sentence: str) -> None:
        self.lines.append(Sentence(sentence))


def _independence(graph: Dag, xs: list[int], ys: list[int], given: list[int]) -> str:
    """A sentence on why `xs` and `ys` are independent; empty if there are no `ys`."""
    if not ys:
        return ""
    x, y, z = (listing((graph.variables[v] for v in part), most=5) for part in (xs, ys, given))
    why = Conditioned(graph, given).why_separated(xs, ys)
    verb = "is" if len(xs) == 1 else "are"
    return f"{x} {verb} independent of {y}{f' given {z}' if given else ''}: {why}."
