"""Arithmetic on factors, CPDs and joint distributions, where the user's own code calls it."""

from functools import partial, reduce
from math import prod
from numbers import Real
from typing import Any

import numpy as np

from pgmext import reference
from pgmext.bridge import encode_frame
from pgmext.core import Floats, check_memory, listing
from pgmext.crosscheck.calls import Call
from pgmext.crosscheck.comparisons import TOLERANCE, Comparisons, close, equal, holds, worst_entry
from pgmext.crosscheck.conditions import Conditions, state_code
from pgmext.crosscheck.copies import FactorCopy, States, markov_network, states_of
from pgmext.crosscheck.coverage import NotCovered, judges

INSTEAD = "Give every factor the same states in the same order, or use pgmext.reference.Factor."
JOINT = "JointProbabilityDistribution"
SUMS = "sum __add__ __radd__"

# pgmpy's own arithmetic is never judged: there is far too much of it.
judges_factors = partial(judges, "factors.discrete", inner=False)


def same_factor(answer: FactorCopy, states: States, values: Floats) -> Comparisons:
    """Hold a factor against `values`, which has an axis for each of `states`."""
    right = FactorCopy(answer.kind, dict(states), values)
    yield equal("the states", answer.state_sets, right.state_sets)
    size = np.where(np.isfinite(values), np.abs(values), 0)
    tolerance = TOLERANCE * size + 1e-15 * size.max()
    yield worst_entry(right.entry, answer.over(states), values, tolerance)


@judges_factors("DiscreteFactor", f"product __mul__ __rmul__ {SUMS} divide __truediv__")
@judges("factors", "base", "factor_product factor_divide", inner=False)
def combine(call: Call, answer: Any) -> Comparisons:
    """the product, sum or quotient of the entries that match by label; 0/0 is 0"""
    operands = call["*"] or [call.receiver, *call.arguments.values()]
    operands = [x for x in operands if isinstance(x, FactorCopy | Real) and not isinstance(x, bool)]
    if not isinstance(answer, FactorCopy):
        raise NotCovered("Only discrete factors are covered.")
    states = states_of([x for x in operands if isinstance(x, FactorCopy)])
    check_memory(16 * prod(map(len, states.values())), "The product", call.max_memory)
    arrays = [x.over(states) if isinstance(x, FactorCopy) else x for x in operands]
    if "div" in call.method:
        values = np.where(arrays[0] == 0, 0, arrays[0] / arrays[1])
    else:
        values = np.asarray(reduce(np.add if call.method in SUMS.split() else np.multiply, arrays))
    yield from same_factor(answer, states, values)


@judges("factors", "base", "factor_sum_product", inner=False)
def sum_product(call: Call, answer: Any) -> Comparisons:
    """variable elimination"""
    states, kept = states_of(call["factors"]), call["output_vars"]
    network = markov_network(call["factors"], states)
    product = Conditions(network, max_memory=call.max_memory)
    values = product.posterior(network.select(kept)) * np.exp(product.log_weight({}))
    yield from same_factor(answer, {name: states[name] for name in kept}, values)


@judges("factors", "FactorDict", "from_dataframe")
def contingency_tables(call: Call, answer: Any) -> Comparisons:
    """counts"""
    for names in call["marginals"]:
        data = encode_frame(call.data[list(names)].astype(object))
        states = dict(zip(data.variables, data.states, strict=True))
        yield from same_factor(answer[names], states, reference.counts(data, range(len(names))))


@judges_factors("DiscreteFactor TabularCPD", "marginalize maximize reduce normalize")
@judges_factors(JOINT, "marginal_distribution conditional_distribution")
def eliminate(call: Call, answer: Any) -> Comparisons:
    """the sum, maximum or slice; a CPD or a conditional distribution is normalised afterwards"""
    factor = call.receiver
    states, values = _observed(factor, call["values"] or ())
    gone = call["variables"] or ()
    if call.method == "marginal_distribution":
        gone = set(states) - ({gone} if isinstance(gone, str) else set(gone))
    axes = tuple(axis for axis, name in enumerate(states) if name in gone)
    values = np.asarray(values.max(axes) if call.method == "maximize" else values.sum(axes))
    if factor.is_cpd and call.method != "maximize":
        values = values / values.sum(axis=0)
    elif call.method in ("normalize", "conditional_distribution"):
        values = values / values.sum()
    yield from same_factor(answer, {x: states[x] for x in states if x not in gone}, values)


@judges_factors("DiscreteFactor", "get_value")
def entry(call: Call, answer: Any) -> Comparisons:
    """the entry"""
    yield close("the entry", answer, _observed(call.receiver, call.arguments.items())[1], 0)


@judges_factors("DiscreteFactor", "assignment")
def assignment(call: Call, answer: Any) -> Comparisons:
    """the configuration at each position, with the last variable changing fastest"""
    states = call.receiver.states
    for position, actual in zip(call["index"], answer, strict=True):
        codes = np.unravel_index(position, call.receiver.values.shape)
        right = [(name, states[name][code]) for name, code in zip(states, codes, strict=True)]
        yield equal(f"configuration {position}", actual, right)


@judges_factors("TabularCPD", "reorder_parents")
def reorder_parents(call: Call, answer: Any) -> Comparisons:
    """the same entries and states, in the new order"""
    cpd = call.receiver
    states = {name: cpd.states[name] for name in (cpd.variables[0], *call["new_order"])}
    right = cpd.over(states)
    if not call["inplace"]:
        answer = FactorCopy(cpd.kind, states, answer.reshape(right.shape))
    yield equal("the order of the variables", answer.variables, list(states))
    yield from same_factor(answer, states, right)


@judges_factors("DiscreteFactor", "__eq__ __ne__")
def is_equal(call: Call, answer: Any) -> Comparisons:
    """the same entries by label; pgmpy may overlook a difference within its own tolerance"""
    factor, other = call.receiver, call["other"]
    same = near = isinstance(other, FactorCopy) and factor.state_sets == other.state_sets
    if same:
        values = other.over(factor.states)
        same = np.array_equal(factor.values, values)
        near = np.allclose(values, factor.values, 2e-5, call["atol"] or 1e-8)
    actual = bool(answer) == (call.method == "__eq__")
    yield holds("equality", actual, same, actual in (same, near))


@judges_factors(JOINT, "check_independence")
def is_independent(call: Call, answer: Any) -> Comparisons:
    """whether P(x, y, z) P(z) = P(x, z) P(y, z)"""
    xs, ys, given = set(call["event1"]), set(call["event2"]), call["event3"] or ()
    findings, given = ((), set(given)) if call["condition_random_variable"] else (given, set())
    states, values = _observed(call.receiver, findings)

    def marginal(names: set[Any]) -> Floats:
        axes = tuple(axis for axis, name in enumerate(states) if name not in names | given)
        return values.sum(axes, keepdims=True) / values.sum()

    sides = marginal(xs | ys) * marginal(set()), marginal(xs) * marginal(ys)
    exactly, nearly = np.allclose(*sides, 1e-12, 0), np.allclose(*sides, 2e-5, 1e-8)
    subject = f"independent ({listing(xs)}; {listing(ys)})"
    yield holds(subject, answer, exactly, answer in (exactly, nearly))


def _observed(factor: FactorCopy, findings: Any) -> tuple[States, Floats]:
    codes = {name: state_code(factor.states[name], state) for name, state in findings}
    index = tuple(codes.get(name, slice(None)) for name in factor.states)
    states = {name: labels for name, labels in factor.states.items() if name not in codes}
    return states, factor.values[*index, ...]
