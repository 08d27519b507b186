"""Works a query out as a teacher would, and writes down each step.

Findings that cannot matter go first. Bayes' rule then turns round those that lie downstream of
the target. What is left are probabilities of effects given causes, which the sum rule and the
factorisation reduce to CPD entries: in one line if that is short, or else a variable at a time.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from math import prod
from typing import TypeAlias

import numpy as np

from pgmext.core import Assignment, listing
from pgmext.graph import Conditioned
from pgmext.reasons.derivation.elimination import (
    Bucket,
    ExactFactor,
    Factors,
    configurations,
    fill_buckets,
    require_affordable,
    sum_product,
)
from pgmext.reasons.derivation.notation import QueryNotation, in_fractions
from pgmext.reasons.derivation.problem import DerivationProblem
from pgmext.reasons.derivation.relevance import Requisites, requisites
from pgmext.report import Table
from pgmext.report.equations import Expression, Ratio, call, numbered, plus, summed, times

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

    def to_dict(self) -> dict[str, str]:
        return {
            "quantity": self.quantity.text(),
            "expression": self.expression.text(),
            "latex": f"{self.quantity.latex()} = {self.expression.latex()}",
            "rule": self.rule,
            "reason": self.reason,
        }


class QuerySolver:
    """Solves one query.

    Attributes
    ----------
    working : list
        What it wrote: sentences, tables, and lists of consecutive steps about one quantity.
    buckets : list of Bucket
        One for each variable that it summed out.
    """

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
        self.working: list[list[DerivationStep] | Table | str] = []
        self.buckets: list[Bucket] = []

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
        """The requisites, with any variables that the user's order spares from being dropped."""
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
        return self._conclude(prod(values[:-1]) / values[-1])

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
            return self._conclude(share / total)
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
            return self._result(quantity, factors[0], "the CPD")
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

    def _plan(self, factors: Factors, over: list[int]) -> tuple[list[Bucket], list[int]]:
        return fill_buckets(self.network, factors, over, self.problem.order, self.max_memory)

    def _eliminate(
        self, quantity: Expression, factors: Factors, names: list[Expression], hidden: list[int]
    ) -> ExactFactor:
        """Variable elimination, with every new factor named and worked out."""
        buckets, left = self._plan(factors, hidden)
        if not buckets:
            return self._calculate(quantity, factors, [])
        order = listing(self.network.labels(b.variable for b in buckets), most=len(buckets))
        self.working.append(f"Sum out {order} in turn, each from only the factors that mention it.")
        for number, (v, members, scope) in enumerate(buckets, len(self.buckets) + 1):
            name = numbered("f", number)
            names.append(call(name, self.write.names(scope)) if scope else name)
            body = summed(self.write.names([v]), times(*(names[n] for n in members)))
            self._step(names[-1], body, f"summing out {self.network.variables[v]}")
            factors.append(self._calculate(names[-1], [factors[n] for n in members], [v]))
        self.buckets += buckets
        self._list_sizes(buckets)
        self._step(quantity, times(*(names[n] for n in left)), "the factors left")
        return self._calculate(quantity, [factors[n] for n in left], [])

    def _summarise(self, quantity: Expression, factors: Factors, hidden: list[int]) -> ExactFactor:
        """Variable elimination, with only its order and its result written down."""
        buckets, left = self._plan(factors, hidden)
        how = "No variable is left to sum out, so they are multiplied."
        if buckets:
            order = listing(self.network.labels(bucket.variable for bucket in buckets))
            largest = max(prod(self.network.shape(bucket.scope)) for bucket in buckets)
            how = (
                f"Summing out one variable at a time, in the order {order}, "
                f"makes no factor of more than {largest:,} numbers."
            )
        too_many = f"The factorisation has {len(factors):,} CPDs, too many to write out."
        self.working.append(f"{too_many} {how}")
        if buckets and self.problem.stepwise:
            self._list_sizes(buckets)
        self.buckets += buckets
        for v, members, _ in buckets:
            factors.append(sum_product([factors[n] for n in members], [v]))
        result = sum_product([factors[n] for n in left])
        return self._result(quantity, result, "variable elimination")

    def _list_sizes(self, buckets: list[Bucket]) -> None:
        network, rows = self.network, []
        for v, _, scope in buckets:
            size, over = prod(network.shape(scope)), listing(network.labels(scope)) or "nothing"
            rows.append([network.variables[v], f"{size * network.cards[v]:,}", over, f"{size:,}"])
        header = ["summed out", "size of the product", "new factor is over", "its size"]
        self.working.append(Table(header, rows))

    def _calculate(self, quantity: Expression, factors: Factors, over: list[int]) -> ExactFactor:
        """Put the numbers into the product of `factors`, summed over some variables."""
        result = sum_product(factors, over)
        count = prod(self.network.shape(over)) * len(factors)
        if result.scope and 1 < count <= _CELL and result.values.size <= _ROWS:
            rows = []
            for states in configurations(self.network, result.scope):
                numbers = self._numbers([factor.given(states) for factor in factors], over)
                total = self.write.number(result.at(states))
                rows.append([*self.network.decode(states).values(), numbers, total])
            header = [*self.network.labels(result.scope), "numbers put in", quantity]
            self.working.append(Table(header, rows))
            return result
        if not result.scope and 1 < count <= _LINE:
            self._step(quantity, self._numbers(factors, over), "numbers put in")
            if over:
                self._step(quantity, self._numbers([sum_product(factors)], over), "arithmetic")
        return self._result(quantity, result, "arithmetic" if count > 1 else "numbers put in")

    def _numbers(self, factors: Factors, over: list[int]) -> Expression:
        terms = []
        for states in configurations(self.network, over):
            terms.append(times(*(self.write.number(f.at(states)) for f in factors), sign="×"))
        return plus(*terms)

    def _result(self, quantity: Expression, result: ExactFactor, rule: str) -> ExactFactor:
        """Write down a result: as a last step, or as a table unless it is the answer."""
        if not result.scope:
            self._step(quantity, self.write.number(result.at({})), rule)
        elif quantity is self.quantity:
            pass  # the report ends with it
        elif result.values.size > _ROWS:
            self.working.append(f"{quantity} has {result.values.size:,} numbers, too many to list.")
        else:
            rows = (
                [*self.network.decode(states).values(), self.write.number(result.at(states))]
                for states in configurations(self.network, result.scope)
            )
            self.working.append(Table([*self.network.labels(result.scope), quantity], rows))
        return result

    def _conclude(self, value: Fraction) -> ExactFactor:
        return self._result(self.quantity, ExactFactor([], np.array(value, object)), "arithmetic")

    def _simplified(self, term: Term) -> tuple[Term, str]:
        """The term without the given variables that are d-separated from it, and why they are."""
        event, given = term
        if not (separated := requisites(self.graph, event, given).separated):
            return term, ""
        gone = set(separated)
        kept = [v for v in given if v not in gone]
        x, y, z = (listing(self.graph.labels(part), most=5) for part in (event, separated, kept))
        claim = f"{x} {'are' if event[1:] else 'is'} independent of {y}{f' given {z}' * bool(kept)}"
        why = Conditioned(self.graph, kept).why_separated(event, separated)
        return (event, kept), f"{claim}: {why}."

    def _fits_a_line(self, need: Requisites, free: Sequence[int]) -> bool:
        if self.problem.stepwise and need.hidden:
            return False
        terms = prod(self.network.shape([*need.hidden, *free]))
        return len(need.cpds) <= self.max_length and terms * len(need.cpds) <= _LINE

    def _step(self, quantity: Expression, expression: Expression, rule: str, *reasons: str) -> None:
        """Add a step, unless it would only repeat the one before."""
        step = DerivationStep(quantity, expression, rule, " ".join(filter(None, reasons)))
        steps = self.working[-1] if self.working else None
        if not isinstance(steps, list) or steps[-1].quantity != quantity:
            self.working.append([step])
        elif steps[-1].expression != expression:
            steps.append(step)
