"""Exact inference, in Bayesian, Markov and dynamic networks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from math import exp
from typing import Any

import numpy as np

from pgmext import reference
from pgmext.core import ImpossibleEvidenceError, conditional
from pgmext.crosscheck.call_record import Call
from pgmext.crosscheck.comparisons import (
    Comparison,
    Comparisons,
    NotCovered,
    any_of,
    close,
    equal,
    worst_entry,
)
from pgmext.crosscheck.conditions import IMPOSSIBLE, Conditions
from pgmext.crosscheck.coverage import judges
from pgmext.reference.causal import meets_adjustment

INSTEAD = "Ask pgmext.ExactInference(model) instead."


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
        factor = factors[name].labelled(network.states_by_label)  # these engines number the states
        yield _factor(conditions, [network.variable(name)], factor)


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
    subject = conditions.subject("max marginal", variables)

    def readings() -> Iterator[float]:
        if variables and call.model.is_directed:
            for among in (network.ancestors([*variables, *conditions.evidence]), everything):
                yield _scaled(_peaks(conditions, variables, among)).max()
        else:
            peak = float(_peaks(conditions, [], everything))
            yield exp(peak - conditions.log_weight({}))
            yield exp(peak)

    try:
        yield any_of(
            close(subject, answer, x, conditions.tolerance * max(x, 1)) for x in readings()
        )
    except ImpossibleEvidenceError:
        yield Comparison(subject, float(answer), IMPOSSIBLE)


@judges(
    "inference",
    "BeliefPropagation",
    "calibrate max_calibrate",
    stored="clique_beliefs sepset_beliefs",
)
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
        values = belief.over({name: network.states_by_label[name] for name in belief.states})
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
    network = conditions.network
    states = {network.variables[v]: network.states[v] for v in variables}
    right = {name: set(labels) for name, labels in states.items()}
    subject = conditions.subject("the states of", variables)
    labels = equal(subject, getattr(factor, "state_sets", {}), right)
    if not labels.agrees:
        return labels
    values = factor.over(states)
    if not network.directed:  # pgmpy gives weights, by convention
        if not values.any() and conditions.log_weight({}) == -np.inf:
            return labels
        values = values / values.sum()
    return conditions.compare(variables, values)


def _peaks(conditions: Conditions, variables: Sequence[int], among: Any) -> Any:
    evidence = conditions.evidence
    others = sorted(set(among) - evidence.keys() - set(variables))
    return reference.max_marginal(
        conditions.network, variables, evidence, others, conditions.max_memory
    )


def _scaled(logarithms: Any) -> Any:
    weights = np.exp(logarithms - logarithms.max())
    return weights / weights.sum()
