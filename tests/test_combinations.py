"""Every kind of model with every kind of evidence, in every function that takes both."""

import json
import pickle
from functools import cache

import numpy as np
import pandas as pd
import pytest
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork, DiscreteMarkovNetwork, DynamicBayesianNetwork

import pgmext as px

# A chain: cause → target → sign. The sign's last state rules out the target's first.
PRIOR = np.array([0.3, 0.7])
TARGET = np.array([[0.9, 0.1], [0.2, 0.8]])
SIGN = np.array([[0.6, 0.4, 0.0], [0.1, 0.3, 0.6]])
BINS = list(pd.interval_range(0, 30, 3))
PLAIN = {"C": ["a", "b"], "T": ["y", "n"], "S": ["low", "mid", "high"]}
LABELS = {
    "integers": {2: [1, 0], 0: [2, 1], 1: [2, 0, 1]},
    "tuples": {
        ("c", 1): [(0, 1), (1, 0)],
        ("t", 0): [("y",), ("n",)],
        ("s", 0): [(0,), (1,), (2,)],
    },
    "booleans": PLAIN | {"C": [True, False], "T": [False, True]},
    "markup": {"<b>": ["*", "_"], "$t^{": ["$a$", "\\"], "s|&%": ["a,b", "c=d", "e:f"]},
    "bins": PLAIN | {"T": BINS[:2], "S": BINS},
    "dynamic": {("T", 0): ["y", "n"], ("T", 1): ["y", "n"], ("S", 1): PLAIN["S"]},
}
KINDS = ["plain", "captions", "engine", "markov", *LABELS]
FINDINGS = {  # the finding on a sign with these states, and its likelihood
    "state": (lambda states: states[1], [0, 1, 0]),
    "set": (lambda states: {states[0], states[2]}, [1, 0, 1]),
    "not": (lambda states: px.Not(states[0]), [0, 1, 1]),
    "likelihood": (lambda states: dict(zip(states, [2, 9, 5], strict=True)), [2, 9, 5]),
}


def cpd(states, values, variable, *parents):
    names = {v: states[v] for v in (variable, *parents)}
    cards = [len(states[v]) for v in parents]
    return TabularCPD(
        variable, len(states[variable]), np.atleast_2d(values).T, parents, cards, names
    )


@cache
def chain(kind):
    states = LABELS.get(kind, PLAIN)
    cause, target, sign = states
    cpds = [cpd(states, PRIOR, cause), cpd(states, TARGET, target, cause)]
    cpds.append(cpd(states, SIGN, sign, target))
    if kind == "markov":
        model = DiscreteMarkovNetwork([(cause, target), (target, sign)])
        model.add_factors(*(each.to_factor() * 3 for each in cpds))
        return model, states
    if kind == "dynamic":
        model = DynamicBayesianNetwork([(cause, target), (cause, ("S", 0))])
        cpds.append(cpd(states | {("S", 0): states[sign]}, SIGN, ("S", 0), cause))
    else:
        model = DiscreteBayesianNetwork([(cause, target), (target, sign)])
    model.add_cpds(*cpds)
    if kind == "captions":
        model.nodes["T"]["annotation"] = px.Annotation("Tumour", state_captions=("Yes", "No"))
        model.nodes["S"]["annotation"] = px.Annotation("Size", bounds=(0, 10, 20, 30))
    return (px.ExactInference(model) if kind == "engine" else model), states


def loss_on(variable, states):
    """One action, whose risk is the probability of the first state."""
    return pd.DataFrame([[1, 0]], ["act"], pd.Index(states, name=variable, tupleize_cols=False))


def answers(kind, target, evidence, **do):
    """Each function's result, with the probability that it gives the target's first state."""
    model, states = chain(kind)
    states = states.get(target, ["y", "n"])
    engine, first = model if kind == "engine" else px.ExactInference(model), states[0]
    yield None, engine.query([target], evidence, **do).values[0]
    yield (result := px.explain(model, target, evidence, **do)), result.posterior[first]
    indicator = {"first": ([target], lambda state: state == first)}
    yield (result := px.moments(model, indicator, evidence, **do)), result.mean["first"]
    if kind == "markov":
        return
    yield (result := px.derive(model, {target: first}, evidence, **do)), float(result.value)
    yield (result := px.sensitivity(model, {target: first}, evidence, **do)), result.probability
    loss = loss_on(target, states)
    yield (result := px.decide(model, loss, evidence, **do)), result.risks["act"]
    loss.loc["other"] = [0, 1000]  # so knowing the target would save the whole risk
    yield (result := px.next_measurement(model, None, loss, evidence, **do)), result.ceiling


def assert_all_give(weights, results):
    probabilities = [probability for _, probability in results]
    assert probabilities == pytest.approx([weights[0] / sum(weights)] * len(probabilities))


@pytest.mark.parametrize("finding", FINDINGS)
@pytest.mark.parametrize("kind", KINDS)
def test_every_function_gives_the_posterior(kind, finding):
    _, target, sign = states = chain(kind)[1]
    spelled, likelihood = FINDINGS[finding]
    results = answers(kind, target, {sign: spelled(states[sign])})
    assert_all_give(PRIOR @ TARGET * (SIGN @ likelihood), results)


@pytest.mark.parametrize("kind", ["bins", "captions"])
def test_a_number_in_a_pandas_row_finds_its_interval(kind):
    assert_all_give(PRIOR @ TARGET * SIGN[:, 1], answers(kind, "T", pd.Series({"S": 15})))


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "markov"])
def test_an_intervention_combines_with_a_likelihood_on_the_target(kind):
    cause, target, _ = states = chain(kind)[1]
    evidence = {target: dict(zip(states[target], [3, 1], strict=True))}
    assert_all_give(
        TARGET[1] * [3, 1], answers(kind, target, evidence, do={cause: states[cause][1]})
    )


def test_a_dynamic_target_may_lie_past_the_evidence():
    assert_all_give((TARGET @ TARGET @ TARGET)[0], answers("dynamic", ("T", 3), {("T", 0): "y"}))


def test_a_dynamic_network_is_unrolled_for_adjustment():
    assert px.adjustment_sets(chain("dynamic")[0], ("S", 2), ("S", 3)).sets == [
        {("T", 2)},
        {("T", 3)},
    ]


def test_a_dynamic_network_is_unrolled_for_explaining_away():
    roles = {("T", 2): "y"}, {("T", 3): "y"}, {("S", 2): "high"}
    assert px.explaining_away(chain("dynamic")[0], *roles).given_both == 0


@pytest.mark.parametrize("kind", KINDS)
def test_every_result_survives_pickling_and_is_strict_json(kind):
    _, target, sign = states = chain(kind)[1]
    for result, _ in list(answers(kind, target, {sign: px.Not(states[sign][0])}))[1:]:
        restored = pickle.loads(pickle.dumps(result))
        assert json.dumps(restored.to_dict(), allow_nan=False) == json.dumps(result.to_dict())
        assert (str(restored), restored.to_latex()) == (str(result), result.to_latex())


LOSS = loss_on("C", PLAIN["C"])


@pytest.mark.parametrize(
    "ask",
    [
        lambda model, evidence: px.explain(model, "C", evidence),
        lambda model, evidence: px.decide(model, LOSS, evidence),
        lambda model, evidence: px.next_measurement(model, "C", evidence=evidence),
        lambda model, evidence: px.next_measurement(model, loss=LOSS, evidence=evidence),
        lambda model, evidence: px.InfluenceDiagram(
            model, {"D": []}, {"U": LOSS.rename_axis(index="D")}
        ).solve(evidence),
    ],
)
def test_impossible_evidence_is_named_by_its_captions(ask):
    with pytest.raises(px.ImpossibleEvidenceError, match="Tumour=Yes, Size=high cannot") as error:
        ask(chain("captions")[0], {"T": "y", "S": 25})
    assert error.value.conflict == {"T": "y", "S": "high"}


@pytest.mark.parametrize("kind", ["integers", "tuples", "booleans", "markup", "bins"])
def test_a_classifier_learns_classes_of_any_kind(kind):
    model, (_, target, _) = chain(kind)
    data = px.ExactInference(model).sample(200, seed=0)
    result = px.evaluate(px.NetworkClassifier(), data, target, cv=2)
    assert result.log_loss == pytest.approx(px.evaluate(model, data, target).log_loss, abs=0.06)


def test_a_state_that_pandas_takes_for_missing_is_not_sampled():
    model = DiscreteBayesianNetwork()
    model.add_node("A")
    model.add_cpds(cpd({"A": [None, "x"]}, PRIOR, "A"))
    with pytest.raises(px.PgmextError, match="state of 'A' is None or NaN"):
        px.ExactInference(model).sample(1)
