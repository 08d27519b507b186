import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pgmpy.base import DAG
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork
from pgmpy.parameter_estimator import DiscreteBayesianEstimator
from sklearn.exceptions import ConvergenceWarning

import pgmext as px
from pgmext.bridge import as_network, to_model
from tests.networks import gene
from tests.parameters.samples import flat, gene_rows, in_chunks, sample_frame

BOTH = pytest.mark.parametrize("kind", [px.PriorCountEstimator, px.MissingDataEM])
INCOMPLETE = sample_frame(np.random.default_rng(0), gene(), 50, 0.3)


def graph(**options):
    return DiscreteBayesianNetwork([("A", "C"), ("B", "C")], **options)


@BOTH
def test_pgmpys_fit_gives_the_lectures_cpd(kind):
    model = graph().fit(gene_rows(), estimator=kind(prior_counts=1))
    assert model.check_model()
    assert_allclose(model.get_cpds("C").get_values()[0], [2 / 3, 3 / 5, 2 / 4, 1 / 8])


@BOTH
def test_a_weighted_equivalent_sample_equals_pgmpys_bdeu(kind):
    weights, theirs = np.arange(12) / 4, DiscreteBayesianEstimator(equivalent_sample_size=7)
    models = (
        graph().fit(gene_rows(), estimator=estimator, sample_weight=weights)
        for estimator in (kind(equivalent_sample_size=7), theirs)
    )
    assert_allclose(*(flat(as_network(model).cpds) for model in models))


@BOTH
def test_the_models_own_order_of_states_and_parents_is_kept(kind):
    states = {"C": ["silenced", "inactive", "active"]} | dict.fromkeys("AB", ("active", "inactive"))
    states = {name: list(own) for name, own in states.items()}
    model = graph()
    model.add_cpds(TabularCPD("C", 3, np.full((3, 4), 1 / 3), ["B", "A"], [2, 2], states))
    cpd = model.fit(gene_rows(), estimator=kind(0)).get_cpds("C")
    assert (cpd.variables, cpd.state_names["C"]) == (["C", "B", "A"], states["C"])
    assert_allclose(cpd.get_values()[2], [1, 1 / 2, 2 / 3, 0])


@BOTH
def test_the_estimators_own_fit_changes_neither_model_nor_data(kind):
    model, frame = to_model(gene()), gene_rows()
    kind().fit(model, frame)
    assert frame.equals(gene_rows())
    assert_allclose(flat(as_network(model).cpds), flat(gene().cpds))


@BOTH
def test_chunks_pass_through_pgmpys_fit(kind):
    model = graph().fit(in_chunks(gene_rows(), 5), estimator=kind())
    assert model.get_cpds("A").values[0] == pytest.approx(5 / 14)


@BOTH
def test_a_clone_keeps_the_options(kind):
    options = {"prior_counts": 2, "equivalent_sample_size": 3, "state_names": {"A": [0]}}
    assert options.items() <= kind(**options).clone().get_params().items()


@BOTH
def test_a_fitted_estimator_can_be_pickled(kind):
    estimator = pickle.loads(pickle.dumps(kind().fit(graph(), gene_rows())))
    assert px.credible_interval(estimator, {"A": "active"}).mean == pytest.approx(5 / 14)


@BOTH
def test_an_unfitted_estimator_says_so(kind):
    with pytest.raises(px.PgmextError, match="Expected a fitted"):
        kind().report()


def test_labels_need_not_be_text():
    frame = pd.DataFrame({("x", 0): [(1, 2), (3, 4), (3, 4)], 7: [True, False, False]})
    estimator = px.PriorCountEstimator(0).fit(DAG([(("x", 0), 7)]), frame)
    assert estimator.state_names_ == {("x", 0): [(1, 2), (3, 4)], 7: [False, True]}
    assert estimator.counts_[7].to_numpy().tolist() == [[0, 2], [1, 0]]


def test_counting_points_latent_variables_to_em():
    with pytest.raises(px.PgmextError, match="MissingDataEM"):
        graph(latents={"B"}).fit(gene_rows()[["A", "C"]], estimator=px.PriorCountEstimator())


@pytest.mark.parametrize("size", [1, 5, 12])
def test_partial_fits_over_any_split_equal_one_fit(size):
    model, estimator = graph(), px.PriorCountEstimator(equivalent_sample_size=8)
    for rows in in_chunks(gene_rows()[::-1], size):
        estimator.partial_fit(model, rows)
    assert model.check_model()
    assert_allclose(model.get_cpds("C").get_values()[0], [2 / 3, 3 / 5, 2 / 4, 1 / 8])


def test_partial_fit_goes_on_from_fit_and_fit_starts_again():
    model, estimator = graph(), px.PriorCountEstimator()
    estimator.fit(model, gene_rows()).partial_fit(model, gene_rows(), np.full(12, 2))
    assert estimator.counts_["A"]["count"].tolist() == [12, 24]
    assert estimator.fit(model, gene_rows()).counts_["A"]["count"].tolist() == [4, 8]


def test_a_model_that_is_its_own_expert_is_counted_once():
    model = to_model(gene())
    estimator = px.PriorCountEstimator(equivalent_sample_size=10, expert=model)
    for rows in in_chunks(gene_rows(), 4):
        estimator.partial_fit(model, rows)
    assert model.get_cpds("A").values[0] == pytest.approx((3 + 4) / (10 + 12))


def test_a_refused_partial_fit_loses_nothing():
    model, estimator = graph(), px.PriorCountEstimator()
    estimator.partial_fit(model, gene_rows()[:6])
    with pytest.raises(px.PgmextError, match="MissingDataEM"):
        estimator.partial_fit(model, [gene_rows(), INCOMPLETE])
    estimator.partial_fit(model, gene_rows()[6:])
    assert model.get_cpds("A").values[0] == pytest.approx(5 / 14)


def test_em_warns_when_it_stops_unconverged():
    estimator = px.MissingDataEM(max_iter=2)
    with pytest.warns(ConvergenceWarning, match="stopped after 2 iterations"):
        graph().fit(INCOMPLETE, estimator=estimator)
    assert (estimator.converged_, len(estimator.history_)) == (False, 2)


def test_a_latent_variable_may_have_named_states():
    estimator = px.MissingDataEM(state_names={"B": ["x", "y", "z"]}, n_init=1)
    model = graph(latents={"B"}).fit(INCOMPLETE[["A", "C"]], estimator=estimator)
    assert model.check_model() and model.states["B"] == ["x", "y", "z"]


def test_a_fitted_model_can_be_refitted_with_more_latent_states():
    model = graph(latents={"B"})
    for card in (2, 3):
        model.fit(
            INCOMPLETE[["A", "C"]], estimator=px.MissingDataEM(latent_card={"B": card}, n_init=1)
        )
    assert model.check_model() and model.get_cardinality("B") == 3


@BOTH
def test_an_edge_with_no_direction_is_named(kind):
    frame = pd.DataFrame({"A": [0, 1] * 20, "B": [0, 1] * 20})
    with pytest.raises(px.PgmextError, match=r"'[AB]'.*'[AB]'.* no direction"):
        kind().fit(px.ConstraintSearch().fit(frame).causal_graph_, frame)


def test_a_first_batch_in_which_no_value_repeats_is_no_identifier():
    model, estimator = DiscreteBayesianNetwork([("A", "B")]), px.PriorCountEstimator()
    for _ in range(3):
        estimator.partial_fit(model, pd.DataFrame({"A": range(12), "B": 0}))
    assert estimator.counts_["A"]["count"].tolist() == [3] * 12


def test_partial_fit_refuses_an_identifier_once_it_has_too_many_values():
    model, estimator = DiscreteBayesianNetwork([("A", "B")]), px.PriorCountEstimator()
    estimator.partial_fit(model, pd.DataFrame({"A": range(40), "B": 0}))
    with pytest.raises(px.PgmextError, match="identifier, with 80 different"):
        estimator.partial_fit(model, pd.DataFrame({"A": range(40, 80), "B": 0}))


def test_em_keeps_to_the_memory_limit():
    with pytest.raises(px.TooLargeError):
        px.MissingDataEM(max_memory=1).fit(graph(), INCOMPLETE)


def test_an_experts_inference_keeps_to_the_memory_limit():
    estimator = px.PriorCountEstimator(equivalent_sample_size=1, expert=gene(), max_memory=1)
    with pytest.raises(px.TooLargeError):
        estimator.fit(graph(), gene_rows())


def test_em_resumes_from_a_fitted_model():
    model = graph().fit(INCOMPLETE, estimator=px.MissingDataEM())
    assert len(px.MissingDataEM(init_cpds=model, tol=1e-5).fit(model, INCOMPLETE).history_) == 1
