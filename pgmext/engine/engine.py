"""Exact inference for one set of evidence at a time.

Every query is the same four moves: get a plan (`query_plans`), slice the evidence out of the
factors, run the plan (`dense`), and read the answer from the forward pass, from the reverse pass,
or by tracing the forward pass back (`tracing`). Sums go to a circuit instead once that pays
(`compiled`). Maxima and draws never do, so ties and seeds come out alike however warm the engine.
"""

import math
from collections.abc import Collection, Iterator, Sequence
from copy import copy
from itertools import islice
from typing import Any, Self

import numpy as np

from pgmext.core import (
    MAX_MEMORY,
    Assignment,
    Evidence,
    Floats,
    Network,
    check_memory,
    memory_limit,
)
from pgmext.engine import costs, dense
from pgmext.engine.blocks import Blocks, spread
from pgmext.engine.circuit import by_factor
from pgmext.engine.compiled import Compiled, Compiler
from pgmext.engine.dense import Factors
from pgmext.engine.evidence import Likelihoods, impossible, log_scale, scaled, split, widen
from pgmext.engine.layout import Scope
from pgmext.engine.model import FactorModel
from pgmext.engine.plan import Plan
from pgmext.engine.query_plans import QueryPlan, QueryPlanner, sliced, summed_groups
from pgmext.engine.results import PlanSummary
from pgmext.engine.semirings import FLOOR, LOG_MAX, LOG_SUM, SUM, Semiring
from pgmext.engine.slicing import AnyTape, SlicedTape
from pgmext.engine.tracing import best_first, draw

_CHOICE_BYTES = 250  # to hold one variable's state in one of the k best, and its runner-up


class Posteriors:
    """Distributions by variable, and the log probability of the evidence behind them."""

    def __init__(self, log_probability: float, distributions: dict[int, list[float]]) -> None:
        self.log_probability, self.distributions = log_probability, distributions

    def __getitem__(self, v: int) -> Floats:
        return np.array(self.distributions[v])


class Engine:
    """Exact inference on a `Network` or any `FactorModel`, in codes. Threads may share it.

    P(evidence) here is the product of the factors and the likelihoods as given, summed over the
    states that the evidence allows. With no evidence, that is the partition function.

    Examples
    --------
    >>> network = Network("AB", [(0, 1)] * 2, [(), (0,)], [[0.8, 0.2], [[0.9, 0.1], [0.1, 0.9]]])
    >>> Engine(network).marginals({1: 1})[0].round(3)
    array([0.308, 0.692])
    >>> Engine(network).joint([0], {1: np.array([1.0, 3.0])}).round(3)
    array([0.632, 0.368])
    """

    network: Network
    """Only where the engine was made from one."""

    def __init__(self, model: Network | FactorModel, max_memory: float = MAX_MEMORY) -> None:
        max_memory = memory_limit(max_memory)
        if isinstance(model, Network):
            self.network, model = model, FactorModel.from_network(model)
        self.model, self.max_memory = model, max_memory
        self.planner = QueryPlanner(model, max_memory)
        self.compiler = Compiler(model, max_memory)
        self._products: dict[tuple[Blocks, Semiring], Factors] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_products": {}}

    def with_cpds(self, values: Sequence[Floats]) -> Self:
        """The same plans with other numbers in the factors, which are not checked."""
        other = copy(self)
        other.model = self.model.with_values(values)
        return other

    def plan(self, variables: Sequence[int] | None, evidence: Evidence) -> PlanSummary:
        """What `joint` would take or, with None for `variables`, `marginals`."""
        states, likelihoods = self._split(evidence)
        keep = tuple([v for v in variables or () if v not in states])
        passes = costs.BOTH_WAYS if variables is None else costs.FORWARD
        query = self._plan(states, likelihoods, variables, passes, keep)
        return PlanSummary.of(self.planner.slicing(query.plan, passes), self.max_memory)

    def log_probability(self, evidence: Evidence) -> float:
        """The natural logarithm of P(evidence)."""
        states, likelihoods = self._split(evidence)
        if compiled := self._compiled(states, likelihoods, (), costs.FORWARD):
            total, _ = compiled.query(states, likelihoods, ())
            if total > FLOOR:
                return self._log(total, states, likelihoods)
        return self._sum(self._plan(states, likelihoods, (), costs.FORWARD), states, likelihoods)[1]

    def joint(self, variables: Sequence[int], evidence: Evidence) -> Floats:
        """The posterior of `variables`, an axis for each."""
        check_memory(8 * math.prod(self.model.shape(variables)), "This factor", self.max_memory)
        states, likelihoods = self._split(evidence)
        keep = tuple([v for v in variables if v not in states])
        alone = len(variables) == 1
        if alone and (compiled := self._compiled(states, likelihoods, keep, costs.FORWARD, keep)):
            total, posteriors = compiled.query(states, likelihoods, variables)
            if total > FLOOR:
                return np.array(posteriors[variables[0]])
        query = self._plan(states, likelihoods, keep, costs.FORWARD, keep)
        tape, _, seed = self._sum(query, states, likelihoods)
        posterior = tape.semiring.to_probability(tape.semiring.times(tape.value, seed))
        return widen(self.model, posterior, variables, states)

    def marginals(self, evidence: Evidence, variables: Sequence[int] | None = None) -> Posteriors:
        """The posterior of each of `variables`, or of all, from one pass forward and one back."""
        states, likelihoods = self._split(evidence)
        if compiled := self._compiled(states, likelihoods, variables, costs.BOTH_WAYS):
            total, posteriors = compiled.query(states, likelihoods, variables)
            if total > FLOOR:
                return Posteriors(self._log(total, states, likelihoods), posteriors)
        query = self._plan(states, likelihoods, variables, costs.BOTH_WAYS)
        tape, log_probability, seed = self._sum(query, states, likelihoods)
        cards, home, shown = self.model.cards, query.blocks.home, self.model.variables
        wanted = {home[v] for v in (shown if variables is None else variables) if v not in states}
        derivatives = tape.backward(seed, wanted)
        times, to_probability = tape.semiring.times, tape.semiring.to_probability
        distributions: dict[int, list[float]] = {}
        for key in wanted:
            joint = to_probability(times(tape.factors[key], derivatives[key]))
            distributions |= query.blocks.marginals(key, joint, states)
        for v, state in states.items():
            distributions[v] = [0.0] * cards[v]
            distributions[v][state] = 1.0
        if len(shown) < len(cards):
            distributions = {v: values for v, values in distributions.items() if v in shown}
        return Posteriors(log_probability, distributions)

    def gradient(self, evidence: Evidence) -> tuple[float, list[Floats]]:
        """log P(evidence), and its derivative by each entry of each factor, the rest held still."""
        states, likelihoods = self._split(evidence)
        if compiled := self._compiled(states, likelihoods, None, costs.BOTH_WAYS, folded=False):
            total, slopes = compiled.gradient(states, likelihoods)
            if total > FLOOR:
                gradient = by_factor(slopes, self.model)
                for f, divisor in self.model.divisors.items():
                    gradient[f] /= divisor
                return self._log(total, states, likelihoods), gradient[: self.model.given]
        tape, log_probability, derivatives = self._derivatives(states, likelihoods)
        semiring = tape.semiring
        for v, weights in likelihoods.items():
            f = self.model.home[v]
            weighting = spread(scaled(weights, semiring), (v,), tape.plan.scopes[f])
            derivatives[f] = semiring.times(derivatives[f], weighting)
        for f, divisor in self.model.divisors.items():
            derivatives[f] = semiring.over(derivatives[f], semiring.ratio(np.array(divisor), 1))
        return log_probability, self._by_factor(derivatives, semiring, states)

    def families(self, evidence: Evidence) -> tuple[float, list[Floats]]:
        """log P(evidence), and the joint posterior of each factor's variables."""
        states, likelihoods = self._split(evidence)
        if compiled := self._compiled(states, likelihoods, None, costs.BOTH_WAYS, folded=False):
            total, slopes = compiled.gradient(states, likelihoods)
            if total > FLOOR:
                families = by_factor(slopes * compiled.entries, self.model)
                return self._log(total, states, likelihoods), families[: self.model.given]
        tape, log_probability, derivatives = self._derivatives(states, likelihoods)
        terms = {f: tape.semiring.times(tape.factors[f], derivatives[f]) for f in tape.factors}
        return log_probability, self._by_factor(terms, tape.semiring, states)

    def sample(self, evidence: Evidence, rng: np.random.Generator) -> tuple[float, dict[int, int]]:
        """log P(evidence), and a draw from the posterior of the unobserved variables."""
        states, likelihoods = self._split(evidence)
        query = self._plan(states, likelihoods, None, costs.SAMPLING)
        tape, log_probability, _ = self._sum(query, states, likelihoods)
        shown = len(self.model.variables)
        return log_probability, {v: state for v, state in draw(tape, rng).items() if v < shown}

    def tape(self, evidence: Evidence) -> AnyTape:
        """The forward pass over just the factors that bear on the evidence, to be traced back."""
        states, likelihoods = self._split(evidence)
        query = self._plan(states, likelihoods, (), costs.SAMPLING, folded=False)
        return self._sum(query, states, likelihoods)[0]

    def most_probable(
        self, evidence: Evidence, k: int = 1, variables: Collection[int] | None = None
    ) -> list[tuple[dict[int, int], float]]:
        """The first `k` of `best_first`, each with its log probability given the evidence."""
        if k > 1:
            asked = {*(self.model.variables if variables is None else variables)}
            asked.difference_update(split(evidence)[0])
            k = min(k, math.prod(self.model.shape(asked)))
            check_memory(_CHOICE_BYTES * k * len(asked), f"Listing the best {k:,}", self.max_memory)
        total = self.log_probability(evidence)
        ranked = islice(self.best_first(evidence, variables), k)
        return [(states, min(0.0, value - total)) for value, states in ranked]

    def best_first(
        self, evidence: Evidence, variables: Collection[int] | None = None
    ) -> Iterator[tuple[float, dict[int, int]]]:
        """log P(states, evidence) and those states, for each configuration from the best down.

        By default of all the unobserved variables (MPE). Any others are summed out (marginal MAP).
        """
        states, likelihoods = self._split(evidence)
        if variables is None:
            variables = [v for v in self.model.variables if v not in states]
        if len({*variables, *states}) == len(self.model.cards):
            query = self._plan(states, likelihoods, None, costs.MAX_PRODUCT)
            tape = self._forward(query, LOG_MAX, states, likelihoods)
        else:
            tape = self._max_of_sums(variables, states, likelihoods)
        if tape.value == -math.inf:
            raise impossible(self.model, states, likelihoods)
        for value, best in best_first(tape):
            best.update(states)
            yield value + self._log_scale(likelihoods), {v: best[v] for v in variables}

    def max_marginal(
        self, variables: Sequence[int], evidence: Evidence, others: Collection[int]
    ) -> Floats:
        """Over unobserved `variables`, normalised, with `others` maximised and the rest summed."""
        check_memory(8 * math.prod(self.model.shape(variables)), "This factor", self.max_memory)
        states, likelihoods = self._split(evidence)
        logs = self._max_of_sums([*variables, *others], states, likelihoods, tuple(variables)).value
        if logs.max() == -math.inf:
            raise impossible(self.model, states, likelihoods)
        return LOG_MAX.normalised(logs.ravel()).reshape(logs.shape)

    def _max_of_sums(
        self,
        variables: Collection[int],
        states: Assignment,
        likelihoods: Likelihoods,
        keep: Scope = (),
    ) -> AnyTape:
        """Sum out each connected group of the other variables, and only then maximise."""
        self.model.check_gates(variables, states, self.max_memory)
        planner, relevant = self.planner, self.model.relevant([*variables, *states, *likelihoods])
        scopes = sliced(planner.unfolded, relevant, frozenset(states))
        logs = self._slices(planner.unfolded, scopes, LOG_SUM, states, likelihoods)
        for group, border in summed_groups(scopes, variables):
            plan = planner.search(group, border, costs.IN_LOGS)
            tape = self._run(plan, LOG_SUM, {f: logs.pop(f) for f in group}, costs.FORWARD)
            for f in group:
                del scopes[f]
            scopes[min(group)], logs[min(group)] = border, tape.value
        plan = planner.search(scopes, keep, costs.MAX_PRODUCT)
        return self._run(plan, LOG_MAX, logs, costs.FORWARD if keep else costs.MAX_PRODUCT)

    def _split(self, evidence: Evidence) -> tuple[Assignment, Likelihoods]:
        states, likelihoods = split(evidence)
        return self.model.entail(states), likelihoods

    def _plan(
        self,
        states: Assignment,
        likelihoods: Likelihoods,
        variables: Collection[int] | None,
        passes: int,
        keep: Scope = (),
        folded: bool = True,
    ) -> QueryPlan:
        needed = None if variables is None else frozenset(variables).union(likelihoods)
        return self.planner.plan(frozenset(states), needed, keep, passes, folded)

    def _compiled(
        self,
        states: Assignment,
        likelihoods: Likelihoods,
        variables: Collection[int] | None,
        passes: int,
        keep: Scope = (),
        folded: bool = True,
    ) -> Compiled | None:
        """The compiled executor, if it is the better choice than this `_plan`."""
        factors = len(self.model.scopes)
        if variables is not None:  # each variable brings a few ancestors
            factors = min(factors, 3 * (len(states) + len(variables)))

        def work() -> float:
            query = self._plan(states, likelihoods, variables, passes, keep, folded)
            return query.cost() if query.plan.fits(passes, self.max_memory) else 0

        least = costs.QUERY + costs.FACTOR * factors
        return self.compiler.choose(self.model, passes + len(keep), 1, not folded, least, work)

    def _derivatives(
        self, states: Assignment, likelihoods: Likelihoods
    ) -> tuple[AnyTape, float, Factors]:
        """Both passes with no blocks folded, so that each factor has a derivative of its own."""
        query = self._plan(states, likelihoods, None, costs.BOTH_WAYS, folded=False)
        tape, log_probability, seed = self._sum(query, states, likelihoods)
        return tape, log_probability, tape.backward(seed, tape.factors)

    def _by_factor(self, arrays: Factors, semiring: Semiring, states: Assignment) -> list[Floats]:
        """Arrays over the sliced, unfolded blocks, in the shapes of the given factors."""
        model, shaped = self.model, []
        for f, scope in enumerate(model.scopes[: model.given]):
            axes, values = self.planner.unfolded.scopes[f], semiring.to_probability(arrays[f])
            shaped.append(spread(widen(model, values, axes, states), axes, scope))
        return shaped

    def _sum(
        self, query: QueryPlan, states: Assignment, likelihoods: Likelihoods
    ) -> tuple[AnyTape, float, Floats]:
        """A forward pass, log P(evidence), and what to multiply by to normalise."""
        tape = self._forward(query, SUM, states, likelihoods)
        total = float(tape.value.sum() if tape.value.ndim else tape.value)
        if total > FLOOR:
            return tape, self._log(total, states, likelihoods), np.array(1 / total)
        del tape
        tape = self._forward(query, LOG_SUM, states, likelihoods)
        total = float(np.logaddexp.reduce(tape.value.ravel()))
        if total == -math.inf:
            raise impossible(self.model, states, likelihoods)
        return tape, total + self._log_scale(likelihoods), np.array(-total)

    def _forward(
        self, query: QueryPlan, semiring: Semiring, states: Assignment, likelihoods: Likelihoods
    ) -> AnyTape:
        if query.idle:
            states = dict.fromkeys(query.idle, 0) | dict(states)
        factors = self._slices(query.blocks, query.plan.scopes, semiring, states, likelihoods)
        return self._run(query.plan, semiring, factors, query.passes)

    def _run(self, plan: Plan, semiring: Semiring, factors: Factors, passes: int) -> AnyTape:
        """The one place where a single query meets its memory limit."""
        if plan.fits(passes, self.max_memory):
            return dense.forward(plan, semiring, factors, recorded=passes > costs.FORWARD)
        slicing = self.planner.slicing(plan, passes)
        slicing.check(semiring, self.max_memory)
        return SlicedTape(slicing, semiring, factors)

    def _slices(
        self,
        blocks: Blocks,
        keys: Collection[int],
        semiring: Semiring,
        states: Assignment,
        likelihoods: Likelihoods,
    ) -> Factors:
        """The blocks, weighted by the likelihoods and cut down to the observed states."""
        products = self._products.get((blocks, semiring))
        if products is None:
            products = self._products[blocks, semiring] = blocks.multiply(self.model, semiring)
        return blocks.cut(products, keys, semiring, states, likelihoods)

    def _log(self, total: float, states: Assignment, likelihoods: Likelihoods) -> float:
        """log P(evidence), from the value of a forward pass."""
        certain = not (states or likelihoods or self.model.divisors)  # whatever the rounding
        return 0.0 if certain else math.log(total) + self._log_scale(likelihoods)

    def _log_scale(self, likelihoods: Likelihoods) -> float:
        """The logarithm of all that was divided out to keep every number at most one."""
        return sum(map(log_scale, likelihoods.values()), self.model.log_scale)
