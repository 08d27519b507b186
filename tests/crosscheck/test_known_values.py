"""The value that the audit calls right for a known fault is one worked out without it."""

import numpy as np
import pandas as pd
import pytest
from pgmpy.base import DAG
from pgmpy.inference import CausalInference
from pgmpy.prediction import DoubleMLRegressor
from scipy import stats
from statsmodels.multivariate.cancorr import CanCorr

import pgmext as px
from pgmext.crosscheck.known_faults import faults, prelude
from pgmext.crosscheck.patching import silenced
from pgmext.reference.gaussian import canonical_correlations, f_ratio
from tests.crosscheck.cases import require_fault

SMOOTHED = [0.8673, 0.8204, 0.3075, 0.8204, 0.8673]  # the umbrella world, by forward-backward
# A disagreement is about one entry of a binary distribution, which may be either.
RIGHT = {
    "dbn-several-slices": SMOOTHED,
    "dbn-interface-evidence": [0.7],
    "dbn-fit": [1 / 3, 2 / 3],  # of six transitions: 0→0 once, 0→1 twice, 1→0 once, 1→1 twice
    "dbn-sample": [0.5 * 0.58 / 0.5],  # two days keep the weather with chance 0.7² + 0.3²
    "dbn-copied-cpd": [0.2, 0.8],
    "markov-virtual-evidence": [0.2 * 0.82 / (0.2 * 0.82 + 0.8 * 0.18)],
    "virtual-intervention": [0.5],
    "em-smoothing": [3 / 5, 2 / 3, 3 / 4],
    "gibbs-numbered-states": [0.18 / 0.26, 0.02 / 0.74, 0.1],
}


def disagreement(code):
    with px.audit() as log, silenced():
        exec(prelude() + code, names := {})
    return log.disagreements[0], names


def case(name):
    require_fault(name)
    return disagreement(faults()[name].code)


@pytest.mark.parametrize("name", RIGHT)
def test_a_probability(name):
    right = case(name)[0].right
    assert np.isclose([right, 1 - right], np.array(RIGHT[name])[:, None], atol=1e-4).any()


def test_weighted_samples_estimate_the_posterior():
    right = case("approximate-weights")[0].right
    assert max(right, 1 - right) == pytest.approx(0.692, abs=0.04)


@pytest.mark.parametrize("name", ["adjustment-descendant", "adjustment-pairs", "dconnected-zero"])
def test_a_verdict(name):
    wrong, _ = case(name)
    assert (wrong.found, wrong.right) == (True, False)


def test_a_gaussian_prediction_is_the_regression_line():
    assert case("gaussian-rounding")[0].right == pytest.approx(0.3e-4)


def test_a_partial_correlation_is_that_of_the_residuals():
    require_fault("pearson-no-intercept")
    code = faults()["pearson-no-intercept"].code.replace("significance_level=0.05", "boolean=False")
    wrong, names = disagreement(code)
    precision = np.linalg.inv(names["data"].cov())
    r = -precision[0, 1] / np.sqrt(precision[0, 0] * precision[1, 1])
    assert wrong.right == pytest.approx(2 * stats.t.sf(abs(r) * np.sqrt(47 / (1 - r**2)), 47))


def test_a_fault_in_a_score_is_caught_inside_a_metric():
    require_fault("bds-unseen")
    wrong, _ = disagreement(
        "from pgmpy.metrics import StructureScore\n"
        "data = pd.DataFrame({'A': [0, 0, 1], 'B': [0, 0, 1], 'C': [0, 1, 1]})\n"
        "StructureScore('bds')(data, DAG([('A', 'C'), ('B', 'C')]))"
    )
    assert wrong.fault == "bds-unseen"


def test_contraction_is_not_applied_to_a_larger_condition():
    require_fault("closure-contraction")
    premises = "Independencies(['A', 'B', 'C'], ['A', 'D', ['B', 'C', 'E']])"
    wrong, _ = disagreement(premises + ".entails(Independencies(['A', 'D', 'C']))")
    assert (wrong.found, wrong.right, wrong.fault) == (True, False, "closure-contraction")


@pytest.mark.parametrize(
    ("test", "name"), [("WilksLambda", "Wilks' lambda"), ("PillaiTrace", "Pillai's trace")]
)
def test_the_f_approximations_are_those_of_statsmodels(test, name):
    x, y = np.split(np.random.default_rng(0).normal(size=(40, 5)), [2], axis=1)
    table = CanCorr(y, x).corr_test().stats_mv
    right = table.loc[name, ["Value", "Num DF", "Den DF", "F Value"]].tolist()
    assert f_ratio(test, canonical_correlations(x, y) ** 2, 40, 2, 3) == pytest.approx(right)


def test_double_machine_learning_must_predict_an_exact_line():
    require_fault("double-ml-prediction")
    graph = DAG(
        [("Z", "X"), ("X", "Y")], roles={"exposures": "X", "outcomes": "Y", "adjustment": "Z"}
    )
    data = pd.DataFrame({"X": [0, 1, 1, 2], "Z": [0, 0, 1, 1]})
    with px.audit() as log:
        DoubleMLRegressor(graph, n_folds=1).fit(data, 2 * data["X"]).predict(data[3:])
    [wrong] = log.disagreements
    assert (wrong.fault, wrong.right) == ("double-ml-prediction", pytest.approx(4))


def test_a_script_keeps_the_order_of_the_row_labels_that_its_fault_needs():
    require_fault("iv-row-labels")
    with px.audit() as log:
        exec(prelude() + faults()["iv-row-labels"].code, {})
    with px.audit() as again:
        exec(log.disagreements[0].script, {})
    assert [wrong.fault for wrong in again.disagreements] == ["iv-row-labels"]


def test_a_path_between_a_crossed_pair_is_not_blamed_on_adjusting_for_a_descendant():
    require_fault("adjustment-pairs")
    graph = DAG([("x1", "y1"), ("x1", "z"), ("z", "x2"), ("y2", "z")])
    with px.audit() as log:
        CausalInference(graph).is_valid_adjustment_set(["x1", "x2"], ["y1", "y2"], ["z"])
    assert [wrong.fault for wrong in log.disagreements] == ["adjustment-pairs"]
