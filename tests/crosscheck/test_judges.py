"""Each kind of answer is accepted when it is right, and caught when an error is planted in it."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pgmpy import ci_tests, structure_score
from pgmpy.factors.discrete import TabularCPD
from pgmpy.inference import BeliefPropagation, CausalInference, VariableElimination
from pgmpy.models import DiscreteBayesianNetwork as Model
from pgmpy.parameter_estimator import DiscreteBayesianEstimator, DiscreteEM, DiscreteMLE

import pgmext as px
from pgmext.bridge.internals import BaseCITest
from pgmext.testing import strategies
from tests.crosscheck.cases import AB, COLLIDER, network, nudged, plant, rows

SOFT = [TabularCPD("C", 2, [[0.3], [0.9]])]
FEW = settings(max_examples=25, deadline=None, database=None, derandomize=True)


def flipped(states):
    return {name: 1 - state for name, state in states.items()}


def nudged_fit(estimator):
    nudged(estimator.parameters_[-1])
    return estimator


def swapped_parents(estimator):
    table = estimator.parameters_[-1]
    table.values = table.values.swapaxes(1, 2)
    return estimator


def swapped_states(estimator):
    estimator.parameters_[-1].values = estimator.parameters_[-1].values[::-1]
    return estimator


def fit(estimator, **options):
    return lambda model: model.fit(rows(), estimator=estimator, **options)


def score(name):
    return lambda model: getattr(structure_score, name)(rows()).local_score("C", ("B", "A"))


def shifted(number):
    return number + 1e-6


VE, BP, BAYES = VariableElimination, BeliefPropagation, DiscreteBayesianEstimator
DIRICHLET = {"A": [[1], [2]], "B": 3, "C": [[1, 2, 3, 4], [5, 6, 7, 8]]}
# The method that is spoiled, how, and a use of it.
CASES = {
    "query": (VE, "query", nudged, lambda m: VE(m).query(["B", "A"], {"C": 1})),
    "marginals": (VE, "query", lambda r: {"A": r["A"], "B": nudged(r["B"])},
                  lambda m: VE(m).query(["A", "B"], {"C": 1}, joint=False)),
    "lost marginal": (VE, "query", lambda r: {"A": r["A"]},
                      lambda m: VE(m).query(["A", "B"], joint=False)),
    "virtual evidence": (BP, "query", nudged, lambda m: BP(m).query(["A"], None, SOFT)),
    "map": (VE, "map_query", flipped, lambda m: VE(m).map_query(["A", "B"], {"C": 1})),
    "short map": (BP, "map_query", lambda r: {"A": r["A"]},
                  lambda m: BP(m).map_query(["A", "B"], {"C": 1})),
    "max marginal": (VE, "max_marginal", shifted, lambda m: VE(m).max_marginal(["A"], {"C": 1})),
    "best probability": (VE, "max_marginal", shifted, lambda m: VE(m).max_marginal()),
    "intervention": (CausalInference, "query", nudged,
                     lambda m: CausalInference(m).query(["C"], {"A": 1})),
    "state probability": (Model, "get_state_probability", shifted,
                          lambda m: m.get_state_probability({"C": 1})),
    "predict": (Model, "predict", lambda r: r.assign(C=1 - r["C"]),
                lambda m: m.predict(rows()[["A", "B"]], n_jobs=1)),
    "lost row": (Model, "predict", lambda r: r[1:], lambda m: m.predict(rows()[["A"]], n_jobs=1)),
    "probabilities": (Model, "predict_probability", shifted,
                      lambda m: m.predict_probability(rows()[["C"]].tail(3))),
    "counts": (DiscreteMLE, "fit", nudged_fit, fit(None)),
    "weights": (DiscreteMLE, "fit", nudged_fit, fit(None, sample_weight=np.arange(25.0))),
    "swapped parents": (DiscreteMLE, "fit", swapped_parents, fit(None)),
    "swapped states": (DiscreteMLE, "fit", swapped_states, lambda m: DiscreteMLE().fit(m, rows())),
    "bdeu prior": (BAYES, "fit", nudged_fit, fit(BAYES(equivalent_sample_size=3))),
    "k2 prior": (BAYES, "fit", nudged_fit, fit(BAYES(prior_type="K2"))),
    "own prior": (BAYES, "fit", nudged_fit, fit(BAYES(None, "dirichlet", 5, DIRICHLET))),
    "em": (DiscreteEM, "fit", nudged_fit, fit(DiscreteEM(show_progress=False))),
    "update": (BAYES, "fit", nudged_fit, lambda m: m.fit_update(rows(), 7)),
    "separation": (Model.__mro__[1], "is_dconnected", lambda r: not r,
                   lambda m: m.is_dconnected("A", "B", "C")),
    **{name: (structure_score.BaseStructureScore, "local_score", shifted, score(name))
       for name in ("LogLikelihood", "AIC", "BIC", "K2", "BDeu", "BDs")},
    "graph score": (structure_score.BaseStructureScore, "score", shifted,
                    lambda m: structure_score.BDs(rows()).score(m)),
    "statistic": (BaseCITest, "run_test", lambda r: (shifted(r[0]), r[1]),
                  lambda m: ci_tests.ChiSquare(rows()).run_test("A", "C", ["B"])),
    "p-value": (BaseCITest, "run_test", lambda r: (r[0], shifted(r[1])),
                lambda m: ci_tests.GSq(rows()).run_test("A", "C", [])),
    "verdict": (BaseCITest, "is_independent", lambda r: not r,
                lambda m: ci_tests.ChiSquare(rows())("A", "C", ["B"], 0.5)),
}  # fmt: skip


def statuses(use, model):
    with px.audit() as log:
        use(model)
    return [outcome.status for outcome in log.outcomes]


@pytest.mark.parametrize("name", CASES)
def test_a_right_answer_is_accepted(name):
    assert statuses(CASES[name][-1], network(COLLIDER)) == ["agreed"]


@pytest.mark.parametrize("name", CASES)
def test_a_planted_error_is_caught_and_blamed_on_no_known_fault(name, monkeypatch):
    owner, method, spoil, use = CASES[name]
    plant(monkeypatch, owner, method, spoil)
    with px.audit() as log:
        use(network(COLLIDER))
    assert [disagreement.fault for disagreement in log.disagreements] == [None]


@pytest.mark.parametrize("state", [0, 1])
def test_either_of_two_tied_configurations_is_accepted(state, monkeypatch):
    plant(monkeypatch, VE, "map_query", lambda _: {"A": state})
    assert statuses(lambda m: VE(m).map_query(["A"]), network({"A": ("", [0.5])})) == ["agreed"]


def test_the_tolerance_grows_by_what_the_models_rounding_can_cause():
    model = network(AB)
    model.get_cpds("B").values[:, 0] *= 1 + 3e-7
    with px.audit() as log:
        VE(model).query(["A"], {"B": 1})
    assert log.agreed == 1 and log.tolerance == pytest.approx(1e-9 + 3e-7)


def test_predictions_for_shuffled_and_repeated_index_labels_are_accepted():
    data = pd.DataFrame({"A": [1, 0, None, 1], "C": [1, 0, 1, 0]}, index=[7, 2, 7, 2])
    assert statuses(lambda m: m.predict(data, n_jobs=1), network(COLLIDER)) == ["agreed"]


def test_sorted_states_and_dropped_categories_are_accepted():
    data = pd.DataFrame({"A": pd.Categorical(["z", "a", "z"], ["z", "unused", "a"])})
    assert statuses(lambda m: m.fit(data), network({"A": ("", [0.5])})) == ["agreed"]


def test_an_adjustment_set_that_the_user_got_wrong_is_not_blamed_on_pgmpy():
    model = network({**AB, "C": ("AB", [0.1, 0.3, 0.6, 0.95])})
    found = [
        statuses(lambda m, z=z: CausalInference(m).query(["C"], {"B": 1}, None, z), model)
        for z in ({"A"}, set())
    ]
    assert found == [["agreed"], ["unchecked"]]


def hidden_cause(**settings):
    model = Model([("H", "A"), ("H", "B")], latents={"H"})
    DiscreteEM(seed=1, show_progress=False, **settings).fit(model, rows()[["A", "B"]])


def test_em_at_a_fixed_point_with_a_latent_variable_is_accepted():
    assert statuses(lambda _: hidden_cause(init_cpds="uniform"), None) == ["agreed"]


def test_em_that_was_stopped_early_is_unchecked():
    assert statuses(lambda _: hidden_cause(max_iter=1), None) == ["unchecked"]


def test_em_that_takes_wrong_steps_is_caught(monkeypatch):
    plant(monkeypatch, DiscreteEM, "fit", swapped_states)
    assert statuses(lambda _: hidden_cause(max_iter=1), None) == ["disagreed"]


@FEW
@given(strategies.models(), st.data())
def test_queries_on_awkward_networks_raise_no_false_alarm(model, data):
    evidence = data.draw(strategies.evidence(model))
    unobserved = [name for name in model if name not in evidence]
    assert statuses(lambda m: VE(m).query(unobserved, evidence), model) == ["agreed"]


@FEW
@given(strategies.models(4), st.data())
def test_fits_on_awkward_data_raise_no_false_alarm(model, data):
    frame = data.draw(strategies.frames(model))
    assert statuses(lambda m: DiscreteMLE().fit(m, frame), model) == ["agreed"]


@pytest.mark.parametrize("observed", [0, [0]])
def test_an_observed_variable_named_zero_is_observed(observed, monkeypatch):
    monkeypatch.setattr(Model.__mro__[1], "is_dconnected", lambda self, start, end, observed: True)
    with px.audit() as log:
        Model([(1, 0), (0, 2)]).is_dconnected(start=1, end=2, observed=observed)
    assert [(wrong.found, wrong.right) for wrong in log.disagreements] == [(True, False)]


def test_a_wrong_graph_score_is_quoted_as_the_user_saw_it(monkeypatch):
    plant(monkeypatch, structure_score.BaseStructureScore, "score", shifted)
    with px.audit() as log:
        seen = structure_score.BDs(rows()).score(network(COLLIDER))
    assert log.disagreements[0].found == seen


def test_a_distribution_with_no_counts_and_no_pseudo_counts_may_be_anything():
    estimator = BAYES({"A": [0, 1], "B": [0, 1]}, "dirichlet", pseudo_counts=0)
    data = pd.DataFrame({"A": [0, 0], "B": [0, 1]})
    assert statuses(lambda m: estimator.fit(m, data), network(AB)) == ["agreed"]
