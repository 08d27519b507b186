"""Linear Gaussian networks."""

from collections.abc import Hashable, Sequence
from functools import partial
from itertools import combinations_with_replacement
from typing import Any

import networkx as nx
import numpy as np
from scipy.special import chdtr, chdtrc, ndtr

from pgmext.crosscheck.audited_calls.samples import FALSE_ALARMS
from pgmext.crosscheck.audited_calls.scores import numbers
from pgmext.crosscheck.calls import Call
from pgmext.crosscheck.comparisons import Comparisons, close, equal, holds, phrase, worst_entry
from pgmext.crosscheck.coverage import judges
from pgmext.reference.gaussian import Normal, joint_normal, residuals

INSTEAD = "Rescale the variables to deviations near one, or use pgmext.reference.gaussian."
RELATIVE = 1e-6  # of a deviation; pgmpy rounds the joint distribution to eight decimals
_MODEL = "LinearGaussianBayesianNetwork"


@judges("models", _MODEL, "to_joint_gaussian")
def joint(call: Call, answer: Any) -> Comparisons:
    """the closed form"""
    names, normal = normal_of(call)
    yield from _moments(names, Normal(*answer), normal, np.sqrt(normal.covariance.diagonal()))


@judges("models", _MODEL, "predict predict_probability")
def predict(call: Call, answer: Any) -> Comparisons:
    """the conditional normal distribution"""
    names, normal = normal_of(call)
    known = [name for name in names if name in call.data.columns]
    asked = list(answer.columns if call.method == "predict" else answer[0])
    yield equal("the variables", set(asked), set(names) - set(known))
    given = normal.given(list(map(names.index, known)), numbers(call.data, known))
    index = list(map(names.index, asked))
    right = Normal(given.mean[:, index], given.covariance[np.ix_(index, index)])
    moments = (answer.to_numpy(), right.covariance) if call.method == "predict" else answer[1:]
    scale = np.sqrt(normal.covariance.diagonal()[index])
    yield from _moments(asked, Normal(*moments), right, scale)


@judges("models", _MODEL, "log_likelihood")
def log_likelihood(call: Call, answer: Any) -> Comparisons:
    """the normal density"""
    names, normal = normal_of(call)
    right = normal.log_density(numbers(call.data, names))
    yield close("the log likelihood", answer, right, RELATIVE * (abs(right) + call.data.size))


@judges("models", _MODEL, "fit", stored="cpds")
@judges("parameter_estimator", "LinearGaussianMLE", "fit", stored="parameters_")
def fit(call: Call, answer: Any) -> Comparisons:
    """least squares"""
    cpds = {cpd.settings["variable"]: cpd.settings for cpd in answer}
    yield equal("the variables with a CPD", set(cpds), set(call.model.nodes))
    for name, cpd in cpds.items():
        yield equal(f"the parents of {name}", set(cpd["evidence"]), set(call.model.parents[name]))
        response, predictors = numbers(call.data, [name])[:, 0], numbers(call.data, cpd["evidence"])
        left = residuals(response, predictors)
        tolerance = RELATIVE * response.std() + 1e-12 * abs(response).max()
        fitted = cpd["beta"][0] + predictors @ cpd["beta"][1:]
        row_name = partial("the fitted {} in row {[0]}".format, name)
        yield worst_entry(row_name, fitted, response - left, tolerance)
        spent = 0 if call["std_estimator"] == "mle" else 1 + len(cpd["evidence"])
        if len(left) > spent:
            yield close(f"the deviation of {name}", cpd["std"], left.std(ddof=spent), tolerance)


@judges("models", _MODEL, "simulate")
def simulate(call: Call, answer: Any) -> Comparisons:
    """the mean and variance of each variable and of each sum of two, by exact tests"""
    names, normal = normal_of(call)
    evidence, scale = call["evidence"] or {}, np.sqrt(normal.covariance.diagonal())
    normal = normal.given(list(map(names.index, evidence)), np.array(list(evidence.values())))
    yield equal("the number of rows", len(answer), call["n_samples"])
    shown = [v for v, name in enumerate(names) if name in answer.columns]
    values = answer[[names[v] for v in shown]].to_numpy(float)
    pairs = list(combinations_with_replacement(range(len(shown)), 2))
    level = FALSE_ALARMS / (4 * len(pairs))  # two tests, each with two tails
    for pair in map(list, map(set, pairs)):
        index = [shown[i] for i in pair]
        # In a sum, each variable is measured in its own deviations.
        weights = 1 / np.where(scale[index], scale[index], 1) if index[1:] else np.ones(1)
        subject = " + ".join(str(names[v]) for v in index) + ", standardised," * len(index[1:])
        sums, mean = values[:, pair] @ weights, normal.mean[index] @ weights
        sums = sums[~np.isnan(sums)]  # pgmpy hides values at random
        variance = weights @ normal.covariance[np.ix_(index, index)] @ weights
        prior_deviation = float(weights @ scale[index])
        if len(sums) and variance <= RELATIVE * prior_deviation**2:  # observed or forced
            worst = sums[abs(sums - mean).argmax()]
            yield close(subject, worst, mean, 0.01 * prior_deviation + 1e-9 * abs(float(mean)))
        elif n := len(sums):
            z = (sums.mean() - mean) * np.sqrt(n / variance)
            yield holds(f"the mean of {subject}", sums.mean(), mean, ndtr(-abs(z)) > level)
            spread = np.mean((sums - mean) ** 2)
            tails = chdtr(n, n * spread / variance), chdtrc(n, n * spread / variance)
            yield holds(f"the variance of {subject}", spread, variance, min(tails) > level)


def normal_of(call: Call) -> tuple[list[Hashable], Normal]:
    """The variables in pgmpy's order, and their distribution after any interventions."""
    graph = nx.DiGraph()
    graph.add_nodes_from(call.model.nodes)
    graph.add_edges_from(call.model.edges)
    names = list(nx.topological_sort(graph))
    intercepts, deviations = np.zeros((2, len(names)))
    weights = np.zeros((len(names), len(names)))
    cpds = [cpd.settings for cpd in (*call.model.factors, *(call["virtual_intervention"] or ()))]
    for name, value in (call["do"] or {}).items():
        cpds.append({"variable": name, "beta": [value], "std": 0, "evidence": []})
    for cpd in cpds:
        v = names.index(cpd["variable"])
        intercepts[v], deviations[v], weights[v] = cpd["beta"][0], cpd["std"], 0
        weights[v, list(map(names.index, cpd["evidence"]))] = cpd["beta"][1:]
    return names, joint_normal(intercepts, weights, deviations)


def _moments(names: list[Hashable], actual: Normal, right: Normal, scale: Any) -> Comparisons:
    def mean(index: Sequence[int]) -> str:
        return f"the mean of {names[index[-1]]}"

    def covariance(index: Sequence[int]) -> str:
        return phrase("the covariance", [names[v] for v in index])

    yield worst_entry(mean, actual.mean, right.mean, RELATIVE * (scale + np.abs(right.mean)))
    slack = RELATIVE * np.outer(scale, scale)
    yield worst_entry(covariance, actual.covariance, right.covariance, slack)
