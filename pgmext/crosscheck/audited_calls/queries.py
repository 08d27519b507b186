"""Exact inference, in Bayesian, Markov and dynamic networks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from math import exp
from typing import Any

import numpy as np

from pgmext import reference
from pgmext.core import ImpossibleEvidenceError, conditional
from pgmext.crosscheck.calls import Call
from pgmext.crosscheck.comparisons import Comparison, Comparisons, any_of, close, equal, worst_entry
from pgmext.crosscheck.conditions import IMPOSSIBLE, Conditions
from pgmext.crosscheck.coverage import NotCovered, judges
from pgmext.reference.causal import meets_adjustment

INSTEAD = "Ask pgmext.ExactInference(model) instead."
BELIEFS = "clique_beliefs sepset_beliefs"


@judges("inference", "VariableElimination BeliefPropagation CausalInference", "query")
def query(call: Call, answer: Any) -> Comparisons:
    """variable elimination in logarithms; for `do`, without the edges into the forced variables"""
    conditions = Conditions.of(call)
    network, forced = conditions.network, set(conditions.forced)
    variables = network.select(list(call["variables"]))
    if forced and call["adjustment_set"] is not None:
        adjusted = {*network.select(list(call["adjustment_set"])), *conditions.evidence} - forced
        if not meets_adjustment(call.model.network, forced, set(variables), adjusted):
            raise NotCovered("The adjustment set is not valid, which is no fault of pgmpy's.")
    if isinstance(answer, dict):
        for v in variables:
            yield _factor(conditions, [v], answer.get(network.variables[v]))
    else:
        yield _factor(conditions, variables, answer)


@judges("inference", "DBNInference", "query backward_inference forward_inference")
@judges("inference", "BeliefPropagationWithMessagePassing", "query")
def marginals(call: Call, answer: Any) -> Comparisons:
    """the same, on the unrolled network or factor graph; forward inference sees no later slice"""
    if call["args"] == "potential":
        raise NotCovered("The answer is a message, not a posterior.")
    conditions, factors = Conditions.of(call), answer[0] if call["get_messages"] else answer
    network, evidence = conditions.network, conditions.evidence
    for name in call["variables"]:
        if call.method == "forward_inference":
            earlier = network.select([x for x in call["evidence"] or () if x[1] <= name[1]])
            conditions = replace(conditions, evidence={v: evidence[v] for v in earlier})
        v, factor = network.variable(name), factors[name]
        is_numbered = factor.state_sets == {name: set(range(network.cards[v]))}  # by convention
        yield (_values if is_numbered else _factor)(conditions, [v], factor)


@judges("inference", "VariableElimination BeliefPropagation", "map_query")
def map_query(call: Call, answer: Any) -> Comparisons:
    """the MAP configuration, or any that ties with it"""
    conditions = Conditions.of(call)
    unobserved = [v for v in range(len(conditions.network)) if v not in conditions.evidence]
    asked = conditions.network.select(list(call["variables"] or ()))
    yield conditions.compare_best(asked or unobserved, answer)


@judges("inference", "VariableElimination", "max_marginal")
def max_marginal(call: Call, answer: Any) -> Comparisons:
    """the largest entry of the max-marginal; with no variables, the MPE's probability

    pgmpy does not define the number, so each sensible reading is accepted: with or without the
    variables that are no ancestor of any named, and given the evidence or together with it.
    """
    conditions = Conditions.of(call)
    network, everything = conditions.network, range(len(conditions.network))
    variables = network.select(list(call["variables"] or ()))
    subject, tolerance = conditions.subject("max marginal", variables), conditions.tolerance

    def readings() -> Iterator[float]:
        if variables and call.model.is_directed:
            for among in (network.ancestors([*variables, *conditions.evidence]), everything):
                yield _scaled(_peaks(conditions, variables, among)).max()
        else:
            peak = float(_peaks(conditions, [], everything))
            yield exp(peak - conditions.log_weight({}))
            yield exp(peak)

    try:
        yield any_of(close(subject, answer, x, tolerance * max(x, 1)) for x in readings())
    except ImpossibleEvidenceError:
        yield Comparison(subject, float(answer), IMPOSSIBLE)


@judges("inference", "BeliefPropagation", "calibrate max_calibrate", stored=BELIEFS)
def calibration(call: Call, answer: Any) -> Comparisons:
    """each belief's marginal or max-marginal"""
    conditions = Conditions.of(call)
    network, (cliques, sepsets) = conditions.network, answer
    for belief in filter(None, [*cliques.values(), *sepsets.values()]):
        variables = network.select(belief.variables)
        if call.method == "calibrate":
            right = conditions.posterior(variables)
        else:
            right = _scaled(_peaks(conditions, variables, range(len(network))))
        values = belief.over(conditions.states(variables))
        name = partial(conditions.entry, variables)
        yield worst_entry(name, values / values.sum(), right, conditions.tolerance)


@judges("models", "DiscreteBayesianNetwork", "get_state_probability")
def state_probability(call: Call, answer: Any) -> Comparisons:
    """variable elimination"""
    conditions = Conditions.of(call)
    states = conditions.network.encode(call["states"])
    subject = conditional(conditions.network.describe(states))
    yield close(subject, answer, exp(conditions.log_weight(states)), conditions.tolerance)


def _factor(conditions: Conditions, variables: Sequence[int], factor: Any) -> Comparison:
    right = {name: set(labels) for name, labels in conditions.states(variables).items()}
    subject = conditions.subject("the states of", variables)
    labels = equal(subject, getattr(factor, "state_sets", {}), right)
    return _values(conditions, variables, factor) if labels.agrees else labels


def _values(conditions: Conditions, variables: Sequence[int], factor: Any) -> Comparison:
    values = factor.over(conditions.states(variables))
    if conditions.network.directed:
        return conditions.compare(variables, values)
    if not values.any() and conditions.log_weight({}) == -np.inf:
        return equal("the weights", 0, 0)
    return conditions.compare(variables, values / values.sum())  # weights, by pgmpy's convention


def _peaks(conditions: Conditions, variables: Sequence[int], among: Any) -> Any:
    network, evidence = conditions.network, conditions.evidence
    others = sorted(set(among) - evidence.keys() - set(variables))
    return reference.max_marginal(network, variables, evidence, others, conditions.max_memory)


def _scaled(logarithms: Any) -> Any:
    weights = np.exp(logarithms - logarithms.max())
    return weights / weights.sum()
