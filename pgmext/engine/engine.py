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
from typing import Self

import numpy as np

from pgmext.core import Evidence, Floats, Network, check_memory, memory_limit, observed_states
from pgmext.engine import costs
from pgmext.engine.blocks import spread
from pgmext.engine.compiled import Compiled, Compiler
from pgmext.engine.jobs import Job
from pgmext.engine.model import FactorModel
from pgmext.engine.plan import Scope
from pgmext.engine.query_plans import QueryPlanner, summed_groups
from pgmext.engine.results import PlanSummary
from pgmext.engine.semirings import FLOOR, LOG_MAX, LOG_SUM, SUM, Semiring
from pgmext.engine.slicing import AnyTape, run_within, slice_plan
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

    def __init__(self, model: Network | FactorModel, max_memory: float | None = None) -> None:
        self.max_memory = memory_limit(max_memory)
        if isinstance(model, Network):
            self.network, model = model, FactorModel.from_network(model)
        self.model = model
        self.planner = QueryPlanner(model, self.max_memory)
        self.compiler = Compiler(model, self.max_memory)

    def with_cpds(self, values: Sequence[Floats]) -> Self:
        """The same plans with other numbers in the factors, which are not checked."""
        other = copy(self)
        other.model = self.model.with_values(values)
        return other

    def plan(
        self, variables: Sequence[int] | None, evidence: Evidence, joint: bool = True
    ) -> PlanSummary:
        """What `joint` would take, or else `marginals`, which None for `variables` means too."""
        passes = costs.FORWARD if joint and variables is not None else costs.BOTH_WAYS
        job = Job(self.model, evidence, variables, passes)
        slicing = slice_plan(self.planner.query(job).plan, passes, self.max_memory)
        return PlanSummary.of(slicing, self.planner.width(job))

    def log_probability(self, evidence: Evidence) -> float:
        """The natural logarithm of P(evidence)."""
        job = Job(self.model, evidence)
        if compiled := self._compiled(job):
            total, _ = compiled.query(job)
            if total > FLOOR:
                return job.log_probability(total)
        return self._sum(job)[1]

    def joint(self, variables: Sequence[int], evidence: Evidence) -> Floats:
        """The posterior of `variables`, an axis for each."""
        check_memory(8 * math.prod(self.model.shape(variables)), "This factor", self.max_memory)
        job = Job(self.model, evidence, variables)
        if len(variables) == 1 and (compiled := self._compiled(job)):
            total, distributions = compiled.query(job)
            if total > FLOOR:
                return np.array(distributions[variables[0]])
        tape, _, seed = self._sum(job)
        return job.widen(tape.semiring.plain_product(tape.value, seed), variables)

    def log_joint(self, variables: Sequence[int], evidence: Evidence) -> Floats:
        """log P(states, evidence) for each entry of unobserved `variables`, however small."""
        job = Job(self.model, evidence, variables)
        if (joint := self._forward(job, SUM).value).min() > FLOOR:
            return np.log(joint) + job.log_scale
        return self._forward(job, LOG_SUM).value + job.log_scale

    def marginals(self, evidence: Evidence, variables: Sequence[int] | None = None) -> Posteriors:
        """The posterior of each of `variables`, or of all, from one pass forward and one back."""
        job = Job(self.model, evidence, variables, costs.BOTH_WAYS)
        if compiled := self._compiled(job):
            total, distributions = compiled.query(job)
            if total > FLOOR:
                return Posteriors(job.log_probability(total), distributions)
        tape, log_probability, seed = self._sum(job)
        distributions = self.planner.query(job).blocks.marginals(job, tape, seed)
        return Posteriors(log_probability, distributions)

    def gradient(self, evidence: Evidence) -> tuple[float, list[Floats]]:
        """log P(evidence), and its derivative by each entry of each factor, the rest held still."""
        return self._derivatives(evidence, by_logs=False)

    def families(self, evidence: Evidence) -> tuple[float, list[Floats]]:
        """log P(evidence), and the joint posterior of each factor's variables."""
        return self._derivatives(evidence, by_logs=True)

    def sample(self, evidence: Evidence, rng: np.random.Generator) -> tuple[float, dict[int, int]]:
        """log P(evidence), and a draw from the posterior of the unobserved variables."""
        tape, log_probability, _ = self._sum(Job(self.model, evidence, None, costs.SAMPLING))
        shown = self.model.variables
        return log_probability, {v: state for v, state in draw(tape, rng).items() if v in shown}

    def tape(self, evidence: Evidence) -> AnyTape:
        """The forward pass over just the factors that bear on the evidence, to be traced back."""
        return self._sum(Job(self.model, evidence, (), costs.SAMPLING, folded=False))[0]

    def most_probable(
        self, evidence: Evidence, k: int = 1, variables: Collection[int] | None = None
    ) -> list[tuple[dict[int, int], float]]:
        """The first `k` of `best_first`, each with its log probability given the evidence."""
        if k > 1:
            asked = {*(self.model.variables if variables is None else variables)}
            asked.difference_update(observed_states(evidence))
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
        job = Job(self.model, evidence, None, costs.MAX_PRODUCT)
        if variables is None:
            variables = [v for v in self.model.variables if v not in job.states]
        if len({*variables, *job.states}) == len(self.model.cards):
            tape = self._forward(job, LOG_MAX)
        else:
            tape = self._max_of_sums(job, variables, ())
        if float(tape.value) == -math.inf:
            raise job.impossible()
        for value, best in best_first(tape):
            best.update(job.states)
            yield value + job.log_scale, {v: best[v] for v in variables}

    def max_marginal(
        self, variables: Sequence[int], evidence: Evidence, others: Collection[int]
    ) -> Floats:
        """Over unobserved `variables`, normalised, with `others` maximised and the rest summed."""
        check_memory(8 * math.prod(self.model.shape(variables)), "This factor", self.max_memory)
        job = Job(self.model, evidence)
        logs = self._max_of_sums(job, [*variables, *others], tuple(variables)).value
        if logs.max() == -math.inf:
            raise job.impossible()
        return LOG_MAX.normalised(logs.ravel()).reshape(logs.shape)

    def _max_of_sums(self, job: Job, maximised: Collection[int], keep: Scope) -> AnyTape:
        """Sum out each connected group of the other variables, and only then maximise."""
        self.model.check_gates(maximised, job.states, self.max_memory)
        relevant = self.model.relevant([*maximised, *job.states, *job.likelihoods])
        scopes = self.planner.unfolded.sliced(relevant, frozenset(job.states))
        logs = self.planner.unfolded.cut(job, LOG_SUM, scopes)
        for group, border in summed_groups(scopes, maximised):
            plan = self.planner.plan_once(group, border, costs.IN_LOGS)
            factors = {f: logs.pop(f) for f in group}
            tape = run_within(self.max_memory, plan, LOG_SUM, factors, costs.FORWARD)
            for f in group:
                del scopes[f]
            scopes[min(group)], logs[min(group)] = border, tape.value
        plan = self.planner.plan_once(scopes, keep, costs.MAX_PRODUCT)
        passes = costs.FORWARD if keep else costs.MAX_PRODUCT
        return run_within(self.max_memory, plan, LOG_MAX, logs, passes)

    def _derivatives(self, evidence: Evidence, by_logs: bool) -> tuple[float, list[Floats]]:
        """log P(evidence), and its derivatives by the entries or else by their logarithms."""
        model, blocks = self.model, self.planner.unfolded
        job = Job(model, evidence, None, costs.BOTH_WAYS, folded=False)
        if compiled := self._compiled(job):
            total, gradient = compiled.gradient(job, by_logs)
            if total > FLOOR:
                return job.log_probability(total), gradient
        tape, log_probability, seed = self._sum(job)
        semiring, slopes = tape.semiring, tape.backward(seed, tape.factors)
        if by_logs:
            slopes = {f: semiring.times(tape.factors[f], slopes[f]) for f in tape.factors}
        else:  # the entries were weighted and scaled on the way in
            blocks.weigh(job, semiring, tape.plan.scopes, slopes)
            for f, divisor in model.divisors.items():
                slopes[f] = semiring.over(slopes[f], semiring.ratio(np.array(divisor), 1))
        gradient = []
        for f, scope in enumerate(model.scopes[: model.given]):
            whole = job.widen(semiring.to_probability(slopes[f]), blocks.scopes[f])
            gradient.append(spread(whole, blocks.scopes[f], scope))
        return log_probability, gradient

    def _compiled(self, job: Job) -> Compiled | None:
        """The compiled executor, if it is the better choice."""
        factors = len(self.model.scopes)
        if job.asked is not None:  # each variable brings a few ancestors
            factors = min(factors, 3 * (len(job.states) + len(job.asked)))

        def work() -> float:
            query = self.planner.query(job)
            return query.cost if query.plan.fits(job.passes, self.max_memory) else 0

        passes = job.passes + len(job.keep)
        return self.compiler.choose(self.model, passes, 1, not job.folded, factors, work)

    def _sum(self, job: Job) -> tuple[AnyTape, float, Floats]:
        """A forward pass, log P(evidence), and what to multiply by to normalise."""
        tape = self._forward(job, SUM)
        total = float(tape.value.sum() if tape.value.ndim else tape.value)
        if total > FLOOR:
            return tape, job.log_probability(total), np.array(1 / total)
        del tape
        tape = self._forward(job, LOG_SUM)
        total = float(np.logaddexp.reduce(tape.value.ravel()))
        if total == -math.inf:
            raise job.impossible()
        return tape, total + job.log_scale, np.array(-total)

    def _forward(self, job: Job, semiring: Semiring) -> AnyTape:
        blocks, idle, plan, _ = self.planner.query(job)
        factors = blocks.cut(job, semiring, plan.scopes, idle)
        return run_within(self.max_memory, plan, semiring, factors, job.passes)
