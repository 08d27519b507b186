"""Importance sampling with a proposal from loopy belief propagation.

Variables are drawn parents first, each from its CPD times what its children's messages say of the
evidence below: Yuan and Druzdzel (2003), "An importance sampling algorithm based on evidence
pre-propagation" (EPIS-BN). Here a child's message also takes account of those of its other parents
that are already drawn, so the proposal explains away, and respects deterministic CPDs.

A draw's weight is its probability under the model over that under the proposal. The weighted
frequencies converge to the posterior however poor the messages are, and their standard errors are
those of self-normalised importance sampling (Owen 2013, "Monte Carlo theory, methods and examples",
chapter 9).
"""

from collections import defaultdict
from collections.abc import Iterator
from math import prod
from typing import NamedTuple

import numpy as np

from pgmext.approximate.propagation import Messages
from pgmext.core import Evidence, Floats, Integers, code_type, progress
from pgmext.engine import CodedFactor, FactorModel
from pgmext.engine.blocks import spread
from pgmext.engine.jobs import Job
from pgmext.engine.plan import Scope
from pgmext.engine.sampling import configurations, draw_states
from pgmext.engine.semirings import log

_CONTEXT = 2**11  # entries, up to which a proposal's CPD takes further parents
_FLAT = 0.1  # the most that flatter distributions take of each one in the proposal
_FLAT_DRAWS = 15  # and the most variables that one sample draws from them, on average
_ROUNDS = 3
_POOR = 0.02  # effective samples for each one drawn
_CHUNK = 2**27  # states held at once


class WeightedFrequencies(NamedTuple):
    """Each variable's weighted frequencies with their standard errors, and what they rest on."""

    posteriors: list[Floats]
    standard_errors: list[Floats]
    effective_sample_size: float
    log_probability: float


class ImportanceSampler:
    """A proposal for the posterior of a Bayesian network's `model`, and weighted draws from it."""

    def __init__(self, model: FactorModel, evidence: Evidence) -> None:
        job = Job(model, evidence)
        self.model, self.observed = model, job.states
        self._rank = {v: position for position, v in enumerate(reversed(model.home))}
        relevant = set(model.relevant([*job.states, *job.likelihoods]))
        self._cpds = {v: self._observed_cpd(v) for v in self._rank}
        factors = [cpd for v, cpd in self._cpds.items() if model.home[v] in relevant]
        factors += [CodedFactor((v,), weights) for v, weights in job.likelihoods.items()]
        self._messages = Messages(model.cards, factors)
        self._children: dict[int, list[int]] = defaultdict(list)
        for f, (scope, _, child) in enumerate(factors):
            for v in {*scope} - {child}:
                self._children[v].append(f)

    def propagate(self) -> None:
        """Send the messages down and up once more, and make the proposal from them."""
        self._messages.sweep()
        self._proposal: list[tuple[Scope, Floats]] = []
        self._log_weights = [
            (scope, log(values)) for scope, values, child in self._messages.factors if child is None
        ]
        for v, cpd in self._cpds.items():
            if cpd.child is not None:
                self._add(v, cpd)

    def estimate(self, n: int, rng: np.random.Generator) -> WeightedFrequencies | None:
        """The estimate from `n` draws, or None if not one of them fits the evidence."""
        cards = self.model.shape(self.model.variables)
        starts = np.cumsum([0, *cards])
        sums, peak = np.zeros((2, starts[-1])), -np.inf  # of weights, and of their squares
        for codes, logs in self._chunks(n, rng):
            if (highest := max(peak, logs.max())) > -np.inf:
                sums *= np.exp((peak - highest) * np.array([[1], [2]]))
                powers, peak = np.exp(np.outer([1, 2], logs - highest)), highest
                for v, card in enumerate(cards):
                    states = codes[v].astype(np.intp)
                    for total, weights in zip(sums, powers, strict=True):
                        total[starts[v] : starts[v + 1]] += np.bincount(states, weights, card)
        total, squares = sums[:, : cards[0]].sum(axis=1)
        if not total:
            return None
        p, effective = np.minimum(sums[0] / total, 1), total**2 / squares
        variance = (sums[1] * (1 - p) ** 2 + (squares - sums[1]).clip(0) * p**2) / total**2
        # One more draw could fall anywhere, so a state that was never drawn has an error too.
        errors = np.sqrt(variance + effective**-2)
        ends, log_probability = starts[1:-1], float(peak + np.log(total / n))
        return WeightedFrequencies(
            np.split(p, ends), np.split(errors, ends), float(effective), log_probability
        )

    def _chunks(self, n: int, rng: np.random.Generator) -> Iterator[tuple[Integers, Floats]]:
        """Codes of shape (variables, draws), and the logarithms of their weights."""
        cards = self.model.cards
        width = min(2**15, _CHUNK // len(cards) + 1)
        for start in progress(range(0, n, width), "Samples"):
            size = min(width, n - start)
            codes = np.empty((len(cards), size), code_type(max(cards)))
            logs = np.zeros(size)
            for v, state in self.observed.items():
                codes[v] = state
            for (*context, v), cpd in self._proposal:
                rows = configurations(codes, context, cpd.shape[:-1])
                codes[v] = draw_states(cpd, rows, rng.random(size))
            for scope, values in self._log_weights:
                logs += values.take(configurations(codes, scope, values.shape))
            yield codes, logs

    def _observed_cpd(self, v: int) -> CodedFactor:
        """The CPD of `v` with the observed states sliced out."""
        f, observed = self.model.home[v], self.observed
        scope = self.model.scopes[f]
        values = self.model.values[f][(*(observed.get(u, slice(None)) for u in scope), ...)]
        free = tuple(u for u in scope if u not in observed)
        return CodedFactor(free, values, None if v in observed else v)

    def _add(self, v: int, cpd: CodedFactor) -> None:
        """Give `v` its CPD in the proposal, and the weights that make up for it."""
        if v not in self._children:
            self._proposal.append((cpd.scope, cpd.values))
            return
        factors, scope = self._messages.factors, cpd.scope
        spouses = {u for f in self._children[v] for u in factors[f].scope} - {*scope}
        for u in sorted(spouses, key=self._rank.__getitem__):
            if self._rank[u] < self._rank[v] and prod(self.model.shape((u, *scope))) <= _CONTEXT:
                scope = (u, *scope)
        logs = prior = spread(log(cpd.values), cpd.scope, scope)
        for f in self._children[v]:
            kept = tuple(u for u in factors[f].scope if u in scope)
            logs = logs + spread(log(self._messages.summed(f, kept)), kept, scope)
        # Where no state fits the evidence any more, the weight will be zero whatever is drawn.
        logs = np.where(logs.max(axis=-1, keepdims=True) > -np.inf, logs, prior)
        logs -= logs.max(axis=-1, keepdims=True)
        # Around loops, messages count evidence twice. Two flatter distributions keep tails heavy.
        flatter = _normalised(logs / 5) + _normalised(np.where(logs > -np.inf, prior, logs))
        share = min(_FLAT, _FLAT_DRAWS / len(self._children))
        proposal = (1 - share) * _normalised(logs) + share * flatter / 2
        self._proposal.append((scope, proposal))
        self._log_weights.append((scope, prior - np.log(np.where(proposal > 0, proposal, 1))))


def estimate_posteriors(
    model: FactorModel, evidence: Evidence, n: int, rng: np.random.Generator
) -> WeightedFrequencies | None:
    """The estimate from `n` draws, or None if not one of them fits the evidence.

    Messages grow overconfident as they circle, so they go round again only if the weights are poor.
    """
    sampler, estimates = ImportanceSampler(model, evidence), []
    for _ in range(_ROUNDS):
        sampler.propagate()
        if estimate := sampler.estimate(n, rng):
            estimates.append(estimate)
            if estimate.effective_sample_size > _POOR * n:
                break
    return max(estimates, key=lambda estimate: estimate.effective_sample_size, default=None)


def _normalised(logs: Floats) -> Floats:
    weights = np.exp(logs)
    return weights / weights.sum(axis=-1, keepdims=True)
