import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import pgmext as px
from pgmext.core import Dag, ImpossibleEvidenceError, Network, PgmextError, TooLargeError
from pgmext.parameters import Prior, credible_interval, fit_counts, fit_em, query_posterior
from tests.networks import gene
from tests.parameters.samples import gene_rows, sample_frame
from tests.parameters.trials import COVERAGE, coverage

AB = Dag("AB", [(), (0,)])
A, B, C = ({name: "active"} for name in "ABC")


@pytest.mark.parametrize("level", [0.5, 0.95, 0.999])
def test_one_entry_has_its_exact_beta_interval(level):
    interval = credible_interval(fit_counts(gene(), gene_rows()), C, A | {"B": "inactive"}, level)
    assert_allclose([interval.low, interval.high], stats.beta(3, 2).interval(level))


def test_a_tiny_probability_keeps_its_digits():
    fit = fit_counts(Dag("A", [()]), pd.DataFrame({"A": [0, 1]}), sample_weight=[1e12, 3])
    interval = credible_interval(fit, {"A": 1})
    assert_allclose([interval.low, interval.high], stats.gamma(4, scale=1e-12).interval(0.95), 1e-3)


def test_the_derivative_method_agrees_with_drawing_networks():
    rng = np.random.default_rng(0)
    fit = fit_counts(gene(), sample_frame(rng, gene(), 300))
    gammas = [rng.gamma(counts + 1, size=(100_000, *counts.shape)) for counts in fit.counts]
    a, b, c = (draws / draws.sum(axis=-1, keepdims=True) for draws in gammas)
    joint = np.einsum("na,nb,nab->na", a, b, c[..., 0])
    answers = joint[:, 0] / joint.sum(axis=1)
    interval = credible_interval(fit, A, C)
    expected = [answers.mean(), answers.std(), *np.quantile(answers, [0.025, 0.975])]
    assert_allclose([interval.mean, interval.std, interval.low, interval.high], expected, 0.01)


def test_shares_of_the_variance_follow_the_closed_form():
    # P(B=1) = (1 - a) b0 + a b1, with a = 1/4 from 8 counts, b0 = 1/3 from 6 and b1 = 1/2 from 2.
    frame = pd.DataFrame([(0, 0)] * 4 + [(0, 1)] * 2 + [(1, 0), (1, 1)], columns=["A", "B"])
    parts = np.array([9 / 16 * 2 / 9 / 7, 1 / 16 / 4 / 3, 1 / 36 * 3 / 16 / 9])
    needs = credible_interval(fit_counts(AB, frame, Prior(0)), {"B": 1}).needs
    assert [(x.distribution, x.rows) for x in needs] == [
        ("P(B | A=0)", 6),
        ("P(B | A=1)", 2),
        ("P(A)", 8),
    ]
    assert_allclose([need.share for need in needs], parts / parts.sum())


def test_distributions_that_cannot_matter_need_no_data():
    needs = credible_interval(fit_counts(gene(), gene_rows()), A, B).needs
    assert [need.distribution for need in needs] == ["P(A)"]


def test_a_certain_answer_has_no_width():
    expert = Network("AB", [(0, 1)] * 2, AB.parents, [[0.5, 0.5], np.eye(2)])
    fit = fit_counts(AB, pd.DataFrame({"A": [0, 1], "B": [0, 1]}), Prior(None, 2, expert))
    answers = [credible_interval(fit, {"A": state}, {"B": 1}) for state in (0, 1)]
    assert_allclose([(x.low, x.high) for x in answers], [(0, 0), (1, 1)])


INCOMPLETE = pd.DataFrame({"A": 0, "B": [0] * 3 + [1] * 7 + [None] * 40})


def test_missing_values_add_no_certainty():
    # Taking EM's expected counts for real ones would halve the width.
    interval = credible_interval(fit_em(AB, INCOMPLETE), {"B": 1}, data=INCOMPLETE)
    assert_allclose([interval.low, interval.high], stats.beta(8, 4).interval(0.95), atol=0.025)


def test_the_fits_weights_are_remembered():
    frame = pd.DataFrame({"A": 0, "B": [0, 1, None]})
    fit = fit_em(AB, frame, sample_weight=[3, 7, 10])
    interval = credible_interval(fit, {"B": 1}, data=frame)
    assert_allclose([interval.low, interval.high], stats.beta(8, 4).interval(0.95), atol=0.025)


def test_missing_values_raise_a_distributions_share_of_the_variance():
    rows = [(a, b) for a in (0, 1) for b in (0, 1)] * 10 + [
        (0, 0),
        (0, 1),
        (1, None),
        (1, None),
    ] * 40
    frame = pd.DataFrame(rows, columns=["A", "B"])
    need = credible_interval(fit_em(AB, frame), {"B": 1}, data=frame).needs[0]
    assert need.given == {"A": 1}
    assert need.share == pytest.approx(103 / (103 + 23), abs=0.05)


def test_a_chain_that_is_cut_short_says_so(monkeypatch):
    monkeypatch.setattr(query_posterior, "_MOST", 50)
    interval = credible_interval(fit_em(AB, INCOMPLETE), {"B": 1}, data=INCOMPLETE)
    assert not interval.converged and "had not settled" in str(interval)


def test_the_report_gives_the_question_and_the_interval():
    text = str(credible_interval(fit_counts(gene(), gene_rows()), C, A | B, 0.9))
    # Beta(2, 1) has the distribution function x².
    assert "P(C=active | A=active, B=active)" in text
    assert "0.667, with a 90% credible interval from 0.224 to 0.975" in text


@pytest.mark.parametrize(("data", "message"), [(None, "Pass the data"), (INCOMPLETE[1:], "differ")])
def test_after_em_the_fitted_data_is_required(data, message):
    with pytest.raises(PgmextError, match=message):
        credible_interval(fit_em(AB, INCOMPLETE), {"B": 1}, data=data)


def test_one_row_and_no_prior_is_not_certainty():
    with pytest.raises(PgmextError, match=r"P\(C \| A=active, B=active\), which has no pseudo"):
        credible_interval(fit_counts(gene(), gene_rows(), Prior(0)), C, A | B)


def test_no_prior_is_needed_where_every_state_was_seen():
    interval = credible_interval(fit_counts(gene(), gene_rows(), Prior(0)), A)
    assert_allclose([interval.low, interval.high], stats.beta(4, 8).interval(0.95))


def test_impossible_evidence_is_refused():
    fit = fit_counts(AB, pd.DataFrame({"A": [0], "B": [0]}), Prior({"A": {0: 1, 1: 0}, "B": 1}))
    with pytest.raises(ImpossibleEvidenceError):
        credible_interval(fit, {"B": 0}, {"A": 1})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([A, C, 95], "between 0 and 1"),
        ([{}], "at least one variable"),
        ([A, A], "both queried and observed"),
        (["A"], "Give a state for the target A"),
    ],
)
def test_a_bad_question_is_named(arguments, message):
    with pytest.raises(PgmextError, match=message):
        credible_interval(fit_counts(gene(), gene_rows()), *arguments)


@pytest.mark.slow
def test_an_interval_through_a_latent_variable_agrees_with_importance_sampling():
    rng, seen = np.random.default_rng(0), np.array([[[14, 3], [2, 3]], [[3, 2], [3, 10]]])
    rows = pd.DataFrame(np.argwhere(seen).repeat(seen.ravel(), axis=0), columns=list("XYZ"))
    tables = rng.dirichlet([1, 1], (2_000_000, 7))
    h, x, y, z = tables[:, 0], tables[:, 1:3], tables[:, 3:5], tables[:, 5:]
    joint = np.einsum("nh,nhx,nhy,nhz->nxyz", h, x, y, z)
    weights = np.exp((seen * np.log(8 * joint)).sum(axis=(1, 2, 3)))
    answers = joint[:, 1, 1].sum(axis=1) / joint[:, :, 1].sum(axis=(1, 2))
    expected = np.quantile(answers, [0.025, 0.975], weights=weights, method="inverted_cdf")
    fit = fit_em(Dag("HXYZ", [(), (0,), (0,), (0,)]), rows, latent_card={"H": 2})
    interval = credible_interval(fit, {"X": 1}, {"Y": 1}, data=rows)
    assert_allclose([interval.low, interval.high], expected, atol=0.25 * interval.std)


@pytest.mark.slow
@pytest.mark.parametrize("trial", COVERAGE, ids=str)
def test_intervals_cover_networks_drawn_from_the_prior(trial):
    assert 0.93 <= coverage(*trial) <= 0.97


def test_many_findings_are_counted_in_the_question_as_explain_counts_them():
    rows = pd.DataFrame({name: [0, 1] for name in "ABCDE"})
    fit = fit_counts(Dag("ABCDE", [(), *[(0,)] * 4]), rows)
    interval = credible_interval(fit, {"A": 1}, dict.fromkeys("BCDE", 1))
    assert interval.question == "P(A=1 | 4 findings)"


def test_filled_in_cells_are_not_counted_as_rows():
    (need,) = credible_interval(fit_em(AB, INCOMPLETE), {"B": 1}, data=INCOMPLETE).needs
    assert (need.distribution, need.rows) == ("P(B | A=0)", 10)


def test_the_memory_limit_is_honoured():
    with pytest.raises(TooLargeError):
        credible_interval(fit_counts(gene(), gene_rows()), A, C, max_memory=1)


def test_the_report_says_that_it_assumes_the_graph():
    interval = credible_interval(fit_counts(gene(), gene_rows()), C)
    assert "assumes that the graph is right" in str(interval)


def test_the_advice_for_a_learned_model_leads_to_its_interval():
    data = pd.DataFrame({"age": range(20, 80)})
    model, young = px.learn_network(data, bins={"age": [40]}), {"age": "below 40"}
    with pytest.raises(PgmextError, match=r"MissingDataEM\(\)\.fit\(model, data\)"):
        credible_interval(model, young, data=data)
    interval = credible_interval(px.MissingDataEM().fit(model, data), young, data=data)
    assert_allclose([interval.low, interval.high], stats.beta(21, 41).interval(0.95))
