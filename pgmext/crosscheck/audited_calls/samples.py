"""Samplers and approximate inference, by a test against the exact distribution.

Each count is tested by `reference.sampling`. A call's allowance of false alarms is shared among its
counts, so the chance that a right sampler is blamed is at most `FALSE_ALARMS`, at any sample size.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from math import log
from typing import Any

import numpy as np
import pandas as pd

from pgmext import reference
from pgmext.bridge import encode_frame
from pgmext.core import Dataset, Floats, Network
from pgmext.crosscheck import comparisons
from pgmext.crosscheck.audited_calls.fits import counted
from pgmext.crosscheck.audited_calls.graphs import observable
from pgmext.crosscheck.calls import Call
from pgmext.crosscheck.comparisons import Comparison, Comparisons, equal, holds, worst_entry
from pgmext.crosscheck.conditions import Conditions
from pgmext.crosscheck.copies import FactorCopy, markov_network
from pgmext.crosscheck.coverage import NotCovered, judges
from pgmext.reference.sampling import log_bayes_factor

INSTEAD = "Ask pgmext.ExactInference(model) for the exact distribution."
FALSE_ALARMS = 1e-6


@judges("sampling", "BayesianModelSampling", "forward_sample rejection_sample", deferred=True)
@judges("models", "DiscreteBayesianNetwork DynamicBayesianNetwork", "simulate")
def sample(call: Call, answer: Any) -> Comparisons:
    """the frequencies in each family, against its CPD or its posterior"""
    if call["missing_prob"] or call["partial_samples"] is not None:
        raise NotCovered("Samples that are partly given or partly hidden are not covered.")
    answer = _wide(call, answer)
    yield from _shape(call, answer)
    yield from draws_from(Conditions.of(call), answer)


@judges("sampling", "BayesianModelSampling", "likelihood_weighted_sample")
def weighted_sample(call: Call, answer: Any) -> Comparisons:
    """the same with the findings forced, and each weight against the findings' CPD entries"""
    conditions = Conditions.of(call)
    network, evidence, tolerance = conditions.network, conditions.evidence, conditions.tolerance
    yield from _shape(call, answer)
    yield from draws_from(conditions.forcing(evidence), answer)
    codes = _coded(network, answer).codes
    entries = [network.cpds[v][*codes[list(network.family(v))]] for v in evidence]
    known = (codes[[u for v in evidence for u in network.family(v)]] >= 0).all(axis=0)
    weights = np.where(known, np.prod(entries, axis=0), np.nan)
    actual = answer["_weight"].to_numpy(float)
    yield worst_entry("the weight of row {0[0]}".format, actual, weights, tolerance * weights)


@judges("sampling", "GibbsSampling", "sample", constructor=True)
def gibbs_sample(call: Call, answer: Any) -> Comparisons:
    """each update, against the variable's distribution given its Markov blanket"""
    conditions, model = Conditions.of(call), call.model
    network, names = conditions.network, list(answer.columns)
    if len(names) < len(network):
        raise NotCovered("The chain's latent variables are not shown.")
    order = network.select(names)
    chain = answer.to_numpy(int)[:, np.argsort(order)].T  # pgmpy gives the states' positions
    factors = markov_network(model.factors, model.states).factors
    for turn, v in enumerate(order):
        touching = [reference.Factor.of(*factor) for factor in factors if v in factor[0]]
        family = [*{u for factor in touching for u in factor.scope} - {v}, v]
        weights = np.exp(reference.product(touching).over(family))
        is_updated = np.isin(range(len(chain)), order[: turn + 1])
        seen = np.where(is_updated[:, None], chain[:, 1:], chain[:, :-1])
        counts = reference.counts(Dataset(network.variables, network.states, seen), family)
        chances = weights / weights.sum(axis=-1, keepdims=True)
        name = partial(network.describe_entry, family)
        yield frequencies(name, counts, counts.sum(-1, keepdims=True), chances, len(order))


@judges("factors.discrete", "DiscreteFactor", "sample", inner=False)
def factor_sample(call: Call, answer: Any) -> Comparisons:
    """the frequency of each configuration"""
    factor = call.receiver
    counts = counted(answer, factor.states)
    yield frequencies(factor.entry, counts, call["n"], factor.values / factor.values.sum())


@judges("inference", "ApproxInference", "query get_distribution")
def approximate_query(call: Call, answer: Any) -> Comparisons:
    """the exact posterior; for samples that were given, their frequencies, by weight if any"""
    conditions, samples = Conditions.of(call), call["samples"]
    network = conditions.network
    factors: list[FactorCopy] = list(answer.values()) if isinstance(answer, dict) else [answer]
    answered = {name for factor in factors for name in factor.states}
    yield equal("the variables", answered, set(call["variables"]))
    for factor in factors:
        variables = network.select(factor.variables)
        values = np.zeros(network.shape(variables))  # pgmpy leaves out a state that it never drew
        states = conditions.states(variables)
        codes = [list(map(states[x].index, factor.states[x])) for x in states]
        values[np.ix_(*codes)] = factor.values
        name, n = partial(conditions.entry, variables), call["n_samples"]
        if samples is None:
            hits, right = (values * n).round(), conditions.posterior(variables)
            yield frequencies(name, hits, n, right, len(factors), conditions.tolerance)
        else:
            counts = counted(samples, states, samples.get("_weight"))
            yield worst_entry(name, values, counts / counts.sum())


@judges("inference", "ApproxInference", "map_query")
def approximate_map(call: Call, answer: Any) -> Comparisons:
    """a configuration that could be drawn most often

    One of probability q is drawn as often as the best, p, with chance below exp(−n(√p − √q)²).
    """
    conditions, samples = Conditions.of(call), call["samples"]
    network = conditions.network
    variables = network.select(list(call["variables"]))
    if samples is None:
        weights = conditions.posterior(variables)
        slack = (log(weights.size / FALSE_ALARMS) / call["n_samples"]) ** 0.5
    else:
        weights = reference.counts(_coded(network, samples), variables, samples.get("_weight", 1.0))
        slack = comparisons.TOLERANCE
    chosen = weights[*map(network.encode(answer).get, variables)]
    peak = np.argwhere(weights == weights.max())[0]
    best = network.decode(dict(zip(variables, peak, strict=True)))
    plausible = weights.max() ** 0.5 - chosen**0.5 <= slack
    yield holds(conditions.subject("most probable", variables), answer, best, plausible)


def draws_from(conditions: Conditions, samples: Any, shares: int = 1) -> Comparisons:
    """Hold independent draws against a Bayesian network, on one of `shares` of the allowance.

    A variable that is no ancestor of a finding follows its CPD, whatever was drawn for its parents.
    """
    network, data = conditions.network, _coded(conditions.network, samples)
    shown = [v for v, name in enumerate(network.variables) if name in samples.columns]
    tests = shares * len(shown)
    informed = network.ancestors([*conditions.evidence, *conditions.likelihoods])
    for v in shown:
        family = [u for u in network.family(v) if u in shown]
        counts = reference.counts(data, family)
        if v in informed or len(family) < len(network.family(v)):
            name = partial(conditions.entry, family)
            trials, chances = np.array(data.rows), conditions.posterior(family)
        else:
            name = partial(network.describe_entry, family)
            trials, chances = counts.sum(-1, keepdims=True), network.cpds[v]
        comparison = frequencies(name, counts, trials, chances, tests, conditions.tolerance)
        yield comparison._replace(variables=network.labels(family))


def frequencies(
    name: Callable[[Sequence[int]], str],
    hits: Floats,
    trials: Any,
    chances: Floats,
    shares: int = 1,
    tolerance: float = comparisons.TOLERANCE,
) -> Comparison:
    """Compare the count that speaks most against its chance, once that has moved by `tolerance`."""
    hits, trials, chances = np.broadcast_arrays(hits, trials, chances)
    seen = hits / np.maximum(trials, 1)
    slack = tolerance * (chances > 0)
    nearest = np.clip(seen, chances - slack, chances + slack)
    tried = (trials > 0) & ~np.isnan(chances)
    against = np.zeros(hits.shape)
    against[tried] = log_bayes_factor(hits[tried], trials[tried], nearest[tried])
    index = tuple(map(int, np.unravel_index(against.argmax(), against.shape)))
    subject = f"{name(index)}, in {trials[index]:,.0f} draws,"
    plausible = against[index] < log(shares * hits.size / FALSE_ALARMS)
    return holds(subject, float(seen[index]), float(chances[index]), plausible)


def _wide(call: Call, samples: Any) -> Any:
    """A dynamic network's samples, with a column for each variable in each slice."""
    if isinstance(samples, np.ndarray):
        names = sorted({name for name, _ in call.model.nodes})
        columns = list(product(names, range(call["n_time_slices"])))
        return pd.DataFrame(samples.reshape(len(samples), -1), columns=columns)
    if isinstance(samples, list):
        samples = pd.concat(samples, keys=range(len(samples)))
    return samples.unstack() if samples.index.nlevels > 1 else samples


def _shape(call: Call, answer: Any) -> Comparisons:
    yield equal("the number of rows", len(answer), call["size"] or call["n_samples"])
    if not call.model.is_dynamic:
        shown = observable(call)
        yield equal("the variables drawn", shown & set(answer.columns), shown)


def _coded(network: Network, samples: Any) -> Dataset:
    columns = [name in network.variables for name in samples.columns]
    return encode_frame(samples.loc[:, columns], network.variables, network.states_by_label)
