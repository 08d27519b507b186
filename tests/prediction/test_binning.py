import numpy as np
import pandas as pd
import pytest

import pgmext as px
from pgmext.bridge import encode_frame, to_model
from pgmext.core import Annotation, Network
from pgmext.prediction import bin_columns
from tests.prediction.samples import patients


def states(values, bins=None, **options):
    binned, _ = bin_columns(pd.DataFrame({"x": values}), bins, **options)
    return binned["x"].cat.categories.tolist()


def test_cut_points_are_round_numbers_near_the_quantiles():
    assert states(np.linspace(0.13, 99.2, 1000), 2) == ["below 50", "50 or more"]


@pytest.mark.parametrize("scale", [1e-12, 1e-3, 1, -7e5, 1e22])
@pytest.mark.parametrize("dtype", ["float64", "float32", "Float64"])
def test_a_number_finds_by_name_the_bin_that_it_was_put_in(scale, dtype):
    numbers = np.random.default_rng(0).normal(size=500).round(1) * scale
    raw = pd.DataFrame({"x": [*numbers, np.inf, -np.inf, None]}, dtype=dtype)
    binned, _ = bin_columns(raw, 10)
    found = encode_frame(raw, states={"x": binned["x"].cat.categories}).codes[0]
    assert found.tolist() == binned["x"].cat.codes.tolist()
    assert np.bincount(found[:-1]).min() > 15


def test_ties_leave_no_bin_empty():
    binned, _ = bin_columns(pd.DataFrame({"x": [0.0] * 300 + list(range(1, 101))}), 10)
    assert binned["x"].value_counts().min() > 0


def test_a_weight_is_a_repeated_row():
    values, weights = np.arange(40) + 0.5, np.arange(40) // 8
    assert states(values, sample_weight=weights) == states(values.repeat(weights)) != states(values)


def test_few_numbers_categoricals_and_digits_as_text_stay_states():
    codes = pd.Series(list(range(30)) * 4)
    data = pd.DataFrame(
        {"month": codes % 12, "zip": codes.astype("category"), "job": codes.astype(str)}
    )
    assert not bin_columns(data)[1]


def test_identifiers_and_empty_columns_are_left_out_but_unique_incomes_are_binned():
    rows = np.arange(60)
    data = pd.DataFrame(
        {
            "row": rows,
            "PatientId": rows // 2 * 977,
            "paid": rows**2 * 31,
            "name": [f"p{n}" for n in rows],
            "x": np.nan,
        }
    )
    binned, binning = bin_columns(data)
    assert (list(binned), list(binning.cut_points)) == (["paid"], ["paid"])
    assert list(binning.left_out) == ["row", "PatientId", "name", "x"]


def test_percentages_as_text_are_not_taken_for_states():
    with pytest.raises(px.PgmextError, match="'0%' in row 0 is no number"):
        states([f"{n}%" for n in range(30)] * 3)


def test_a_stray_word_among_numbers_is_named():
    with pytest.raises(px.PgmextError, match="'6o' in row 90 is no number"):
        states([*map(str, range(30))] * 3 + ["6o"])


@pytest.mark.parametrize(
    "bins", [1, 2.5, "5", [1, 2], {"x": []}, {"x": [2, 1]}, {"x": [1, np.nan]}, {"y": 3}]
)
def test_bad_bins_are_refused(bins):
    with pytest.raises(px.PgmextError):
        states(np.linspace(0, 1, 50), bins)


def test_the_data_is_not_changed():
    data = patients()
    bin_columns(data, {"sex": None})
    pd.testing.assert_frame_equal(data, patients())


@pytest.fixture(scope="module")
def model():
    return px.learn_network(patients(missing=0.05), bins={"age": [45, 62.5]})


def test_learn_network_finds_the_dependence_and_reports_the_bins(model):
    assert {"age", "pressure"} in map(set, model.edges)
    assert model.states["age"] == ["below 45", "45 to 62.5", "62.5 or more"]
    assert "45, 62.5" in str(model.report_)


def test_learn_network_takes_a_search_with_knowledge_and_leaves_it_unfitted():
    search = px.ConstraintSearch(required_edges=[("sex", "age")])
    with pytest.warns(UserWarning, match="Left out as an identifier: 'index'"):
        learned = px.learn_network(patients().reset_index(), search=search)
    assert (learned.has_edge("sex", "age"), hasattr(search, "result_")) == (True, False)


@pytest.mark.parametrize("suffix", ["bif", "xmlbif", "net", "xdsl"])
def test_bins_survive_a_file(model, suffix, tmp_path):
    px.write_network(model, tmp_path / f"m.{suffix}")
    engine = px.ExactInference(px.read_network(tmp_path / f"m.{suffix}"))
    by_name = px.reference.probability(
        px.as_network(model), {"ill": "yes"}, {"age": "62.5 or more"}
    )
    assert engine.marginals({"age": 62.5})["ill"]["yes"] == pytest.approx(by_name)


def test_uai_says_that_it_loses_the_bins(model, tmp_path):
    with pytest.warns(UserWarning, match="UAI"):
        px.write_network(model, tmp_path / "m.uai")


@pytest.mark.parametrize("method", ["predict_proba", "impute", "score_samples"])
def test_a_dataframe_of_numbers_is_answered_as_its_bins_are(model, method):
    raw = pd.DataFrame({"age": [-3, 45, 62.4, 200, None]})
    named = pd.DataFrame({"age": ["below 45", "45 to 62.5", "45 to 62.5", "62.5 or more", None]})
    answer = getattr(px.ExactInference(model), method)
    assert answer(raw).equals(answer(named))


@pytest.mark.parametrize("method", ["predict_proba", "impute", "score_samples"])
def test_an_unknown_state_names_the_setting_that_takes_it_as_missing(model, method):
    answer, rows = getattr(px.ExactInference(model), method), pd.DataFrame({"age": [50, "old"]})
    with pytest.raises(px.PgmextError, match=r"'old' in row 1.*on_unknown='missing'"):
        answer(rows)
    assert answer(rows, on_unknown="missing").equals(answer(pd.DataFrame({"age": [50, None]})))


def test_a_binned_model_is_refitted_from_raw_numbers(model):
    raw = patients(seed=1)
    named = raw.assign(
        age=pd.cut(raw["age"], [0, 45, 62.5, 99], right=False, labels=model.states["age"])
    )
    from_raw, from_named = (
        px.MissingDataEM().fit(model, rows).parameters_ for rows in (raw, named)
    )
    assert from_raw == from_named


def test_a_model_with_bounds_is_refitted_from_raw_numbers_with_missing_values():
    bounds = {0: Annotation(bounds=(0, 60, 120))}
    cpds = [[0.5, 0.5], [[0.5, 0.5]] * 2]
    ages = to_model(Network(["age", "ill"], [["young", "old"], "ny"], [[], [0]], cpds, "", bounds))
    rows = pd.DataFrame({"age": [7, 59.5, 60, None], "ill": ["n", "n", "y", "y"]})
    fit = px.MissingDataEM(prior_counts=0).fit(ages, rows).result_
    assert fit.network.cpds[0] == pytest.approx([0.5, 0.5], abs=1e-3)
    assert fit.network.cpds[1] == pytest.approx(np.eye(2), abs=1e-3)


def test_a_value_that_most_rows_share_has_a_bin_to_itself():
    spent = pd.DataFrame({"x": [0.0] * 1710 + [*np.linspace(3.3, 900, 90)]})
    counts = bin_columns(spent)[0]["x"].value_counts(sort=False).tolist()
    assert counts[0] == 1710
    assert counts[1:] == pytest.approx([30, 30, 30], abs=12)
