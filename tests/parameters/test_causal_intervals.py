"""Credible intervals under likelihoods and interventions, against draws from the posterior."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import pgmext as px

GRAPH = nx.DiGraph(["zx", "zy", "xy"])


def confounded(rows, rng):
    z = rng.random(rows) < 0.4
    x = rng.random(rows) < 0.1 + 0.7 * z
    y = rng.random(rows) < 0.2 + 0.2 * x + 0.5 * z
    return pd.DataFrame({"z": z, "x": x, "y": y}).astype(int)


@pytest.mark.parametrize("weighed", [None, "z", "y"])
def test_the_interval_is_that_of_the_adjustment_formula_under_beta_draws(weighed):
    rng = np.random.default_rng(0)
    data = confounded(10_000, rng)

    def draws(column):
        chance = rng.beta(1 + column.sum(), 1 + (1 - column).sum(), 100_000)
        return np.array([1 - chance, chance])

    weights = {"z": np.ones(2), "y": np.ones(2)} | {weighed: np.array([3, 0.5])}
    outcomes = np.array([draws(data.y[(data.x == 1) & (data.z == z)]) for z in (0, 1)])
    mass = np.einsum("zn,zyn,z,y->yn", draws(data.z), outcomes, weights["z"], weights["y"])
    evidence = {weighed: {0: 3, 1: 0.5}} if weighed else None
    estimator = px.PriorCountEstimator(1).fit(GRAPH, data)
    interval = px.credible_interval(estimator, {"y": 1}, evidence, do={"x": 1})
    expected = np.quantile(mass[1] / mass.sum(axis=0), [0.025, 0.975])
    assert [interval.low, interval.high] == pytest.approx(expected, abs=0.0015)
    assert "x" not in {need.variable for need in interval.needs}
    assert "do(x=1)" in interval.question and "not as trials" in str(interval)


def test_a_setting_that_no_row_shows_is_as_unsure_as_the_prior():
    data = pd.DataFrame({"x": pd.Categorical([0] * 500, [0, 1]), "y": [0, 1] * 250})
    estimator = px.PriorCountEstimator(1).fit(nx.DiGraph(["xy"]), data)
    interval = px.credible_interval(estimator, {"y": 1}, do={"x": 1})
    assert [interval.low, interval.high, interval.needs[0].rows] == pytest.approx([0.025, 0.975, 0])


def test_missing_values_are_imputed_without_the_intervention():
    rng = np.random.default_rng(1)
    data = confounded(10_000, rng).astype("Int64")
    data["z"] = data.z.mask(rng.random(len(data)) < 0.5)
    estimator = px.MissingDataEM(1).fit(GRAPH, data)
    interval = px.credible_interval(estimator, {"y": 1}, data=data, do={"x": 1})
    by_doing, by_seeing = 0.4 + 0.5 * 0.4, 0.4 + 0.5 * 0.32 / 0.38
    assert interval.low < by_doing < interval.high < by_seeing
