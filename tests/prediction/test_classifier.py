import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

import pgmext as px
from pgmext.core import Labels
from pgmext.prediction.conditional_likelihood import ConditionalLikelihood
from pgmext.prediction.second_parents import Attribute
from tests.prediction.samples import patients, risk, split


@parametrize_with_checks([px.NetworkClassifier()])
def test_scikit_learns_conventions(estimator, check):
    check(estimator)


@pytest.fixture(scope="module")
def fitted():
    return px.NetworkClassifier().fit(*split(patients(2000, missing=0.1)))


def test_the_model_gives_the_same_probabilities_with_any_values_missing(fitted):
    X, network = split(patients(25, seed=1, missing=0.4))[0], px.as_network(fitted.model_)
    expected = [
        px.reference.probability(network, {"ill": "yes"}, row.dropna().to_dict())
        for _, row in X.iterrows()
    ]
    assert fitted.report_.edges
    assert fitted.predict_proba(X)[:, 1] == pytest.approx(expected)


def test_with_no_evidence_it_gives_the_base_rate(fitted):
    nothing = pd.DataFrame([[None] * 3], columns=["age", "sex", "pressure"])
    rate = (patients(2000)["ill"] == "yes").mean()
    assert fitted.predict_proba(nothing)[0, 1] == pytest.approx(rate)


def test_probabilities_are_near_the_true_risk(fitted):
    X = split(patients(1000, seed=1))[0]
    assert np.abs(fitted.predict_proba(X)[:, 1] - risk(X)).mean() < 0.04


def test_copies_of_an_attribute_do_not_make_it_surer():
    def copied(data):
        noise = np.random.default_rng(0).normal(size=(len(data), 8))
        return split(data)[0].join(pd.DataFrame(noise + data[["age"]].to_numpy()).add_prefix("age"))

    train, test = patients(2000), patients(1000, seed=1)
    p = px.NetworkClassifier().fit(copied(train), train["ill"]).predict_proba(copied(test))
    assert np.abs(p[:, 1] - risk(test)).mean() < 0.05


def test_noise_is_predicted_at_the_base_rate():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(2200, 50)), rng.integers(2, size=2200)
    p = px.NetworkClassifier().fit(X[:200], y[:200]).predict_proba(X[200:])
    assert log_loss(y[200:], p) < np.log(2) + 0.02


def test_an_edge_learns_what_no_attribute_shows_alone():
    X = pd.DataFrame(np.random.default_rng(0).integers(2, size=(400, 4)), columns=list("abcd"))
    classifier = px.NetworkClassifier().fit(X, X["a"] ^ X["b"])
    assert classifier.report_.edges == [("a", "b")]
    assert log_loss(X["a"] ^ X["b"], classifier.predict_proba(X)) < 0.02


def test_the_gradient_is_that_of_the_objective():
    rng = np.random.default_rng(0)
    classes, weights = rng.integers(3, size=60), rng.random(60) * 2
    attributes = [
        Attribute(rng.integers(-1, len(states), 60), Labels(states), classes, weights, 3)
        for states in ("ab", range(4), "xyz")
    ]
    objective = ConditionalLikelihood(attributes, [None, 0, 1])
    point = rng.random(objective.size)
    numeric = approx_fprime(point, lambda x: objective(x)[0], 1e-7)
    assert objective(point)[1] == pytest.approx(numeric, abs=1e-4)


def test_a_new_state_is_missing_and_counted(fitted):
    rows = pd.DataFrame({"age": [50, 50], "sex": ["other", None], "pressure": [120, 120]})
    with pytest.warns(
        UserWarning, match="1 cell with a state that training never showed, in 'sex'"
    ):
        first, second = fitted.predict_proba(rows)
    assert first == pytest.approx(second)
    assert fitted.unknown_cells(rows).to_dict() == {"age": 0, "sex": 1, "pressure": 0}


def test_an_identifier_is_left_out_and_then_not_looked_at():
    X, y = split(patients().reset_index())
    with pytest.warns(UserWarning, match="identifier: 'index'"):
        classifier = px.NetworkClassifier().fit(X, y)
    assert classifier.predict_proba(X.assign(index="?")) == pytest.approx(
        classifier.predict_proba(X)
    )


def test_the_target_among_the_attributes_is_refused():
    with pytest.raises(px.PgmextError, match="Drop the target from X"):
        px.NetworkClassifier().fit(patients(), patients()["ill"])


def test_it_works_in_a_grid_search_over_a_pipeline():
    pipeline = make_pipeline(FunctionTransformer(), px.NetworkClassifier())
    grid = GridSearchCV(pipeline, {"networkclassifier__bins": [2, 8]}, scoring="neg_log_loss", cv=3)
    assert grid.fit(*split(patients(1500, missing=0.1))).best_params_ == {
        "networkclassifier__bins": 8
    }


def test_a_pickled_classifier_can_be_explained_as_it_is(fitted):
    case = {"age": 70, "sex": "male", "pressure": 140}
    explanation = px.explain(pickle.loads(pickle.dumps(fitted)), "ill", case)
    assert explanation.posterior["yes"] == pytest.approx(
        fitted.predict_proba(pd.DataFrame([case]))[0, 1]
    )


def test_the_order_of_the_columns_does_not_count():
    X, y = split(patients(120))
    one, other = (px.NetworkClassifier().fit(x, y).predict_proba(x) for x in (X, X.iloc[:, ::-1]))
    assert one == pytest.approx(other, abs=1e-6)


def test_weights_may_be_named_by_their_column():
    X = pd.DataFrame({"a": [0, 0, 1, 1] * 5})
    y, weights = [0, 1, 0, 1] * 5, [9, 1, 1, 4] * 5
    named = px.NetworkClassifier().fit(X.assign(n=weights), y, sample_weight="n")
    given = px.NetworkClassifier().fit(X, y, sample_weight=weights)
    assert named.predict_proba(X) == pytest.approx(given.predict_proba(X))
