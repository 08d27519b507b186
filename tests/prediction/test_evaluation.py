import json
from math import log

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline

import pgmext as px
from pgmext.core import Annotation, Network
from tests.prediction.samples import patients, split

TEST = Network(
    ["ill", "test"], [["no", "yes"], ["-", "+"]], [[], [0]], [[0.5, 0.5], [[0.8, 0.2], [0.2, 0.8]]]
)
ROWS = pd.DataFrame({"test": list("++-+--"), "ill": ["yes", "yes", "yes", "no", "no", None]})


def test_the_scores_are_those_worked_by_hand():
    result = px.evaluate(TEST, ROWS, "ill")
    assert result.log_loss == pytest.approx(-(3 * log(0.8) + 2 * log(0.2)) / 5)
    assert result.base_log_loss == pytest.approx(-0.6 * log(0.6) - 0.4 * log(0.4))
    assert (result.auc, result.accuracy) == pytest.approx((3.5 / 6, 0.6))
    assert result.confusion.to_numpy().tolist() == [[1, 1], [1, 2]]


def test_the_report_says_what_was_not_scored_or_used():
    report = " ".join(str(px.evaluate(TEST, ROWS.assign(note="x"), "ill")).split())
    assert "If it learned from any of them, these figures flatter it." in report
    assert "no better than the base rate" in report
    assert "Not used: 'note'." in report
    assert "for having no ill: 1 row" in report


@pytest.mark.parametrize("target", ["N1", "Flu"])
def test_the_report_shows_captions_and_the_attributes_keep_the_names(target):
    notes = {0: Annotation("Flu", state_captions=("well", "sick")), 2: Annotation("Season")}
    states, cpds = [["s0", "s1"], "-+", "ab"], [*TEST.cpds, [0.5, 0.5]]
    network = Network(["N1", "test", "N3"], states, [[], [0], []], cpds, annotations=notes)
    rows = pd.DataFrame({"test": ROWS["test"], "N1": ROWS["ill"].map({"no": "s0", "yes": "s1"})})
    result = px.evaluate(network, rows, target)
    report = " ".join(str(result).split())
    assert report.startswith("Predictions of Flu")
    assert "unobserved: 'Season'. Not scored, for having no Flu" in report
    assert report.endswith("predicted well sick well 1 1 sick 1 2")
    assert result.plot().axes[1].get_xlabel() == "predicted probability of Flu=sick"
    assert (result.target, list(result.probabilities)) == ("N1", ["s0", "s1"])


def test_a_weight_is_a_repeated_row():
    weights = [3, 0, 1, 2, 1, 1]
    weighted = px.evaluate(TEST, ROWS.assign(n=weights), "ill", sample_weight="n")
    repeated = px.evaluate(TEST, ROWS.loc[ROWS.index.repeat(weights)], "ill")
    for score in ("rows", "log_loss", "auc", "accuracy", "base_log_loss"):
        assert getattr(weighted, score) == pytest.approx(getattr(repeated, score))


def test_folds_give_what_scikit_learns_do():
    data, folds = patients(missing=0.1), StratifiedKFold(5, shuffle=True, random_state=0)
    expected = cross_val_predict(
        px.NetworkClassifier(), *split(data), cv=folds, method="predict_proba"
    )
    result = px.evaluate(px.NetworkClassifier(), data, "ill")
    assert result.probabilities.to_numpy() == pytest.approx(expected)


def test_a_learner_gets_raw_rows_and_never_those_it_is_scored_on():
    data, seen = patients(), []
    groups = data.index // 100

    def learn(rows):
        seen.append(rows)
        return px.learn_network(rows)

    px.evaluate(learn, data, "ill", cv=GroupKFold(4).split(data, groups=groups))
    assert sorted(len(set(rows.index // 100)) for rows in seen) == [3] * 4
    assert all(rows["pressure"].dtype == float for rows in seen)


def test_weights_reach_each_fold_and_the_report_says_that_rows_stay_whole():
    data = patients().assign(n=lambda rows: np.where(rows["ill"] == "yes", 9, 1))
    result = px.evaluate(px.NetworkClassifier(), data, "ill", cv=2, sample_weight="n")
    weighted_rate = np.average(data["ill"] == "yes", weights=data["n"])  # 0.9, and 0.5 unweighted
    predicted = np.average(result.probabilities["yes"], weights=data["n"])
    assert predicted == pytest.approx(weighted_rate, abs=0.02)
    assert "stays whole" in str(result)


def test_a_search_is_cross_validated():
    result = px.evaluate(px.ScoreSearch(), patients(), "ill", cv=2)
    assert (result.folds, 0.5 < result.log_loss < result.base_log_loss) == (2, True)


def test_what_a_search_forbids_by_an_iterator_holds_in_every_fold():
    search = px.ScoreSearch(forbidden_edges=iter([("test", "ill"), ("ill", "test")]))
    rows = pd.DataFrame({"test": list("+-") * 20, "ill": ["yes", "no"] * 20})
    assert px.evaluate(search, rows, "ill").log_loss == pytest.approx(log(2))


def test_a_row_that_several_folds_score_counts_once():
    folds = [([0], [1, 2, 3]), ([0], [3, 4])]
    result = px.evaluate(lambda _: TEST, ROWS, "ill", cv=folds)
    assert result.confusion.to_numpy().tolist() == [[1, 1], [1, 1]]
    assert "Scored 4 rows in 2 folds" in str(result)


def test_splits_that_are_used_up_are_refused():
    with pytest.raises(px.PgmextError, match="cv gave no fold"):
        px.evaluate(lambda _: TEST, ROWS, "ill", cv=iter([]))


def test_the_target_cannot_hold_the_weights():
    rows = ROWS.assign(n=[1, 2] * 3)
    with pytest.raises(px.PgmextError, match="both the target and the weights"):
        px.evaluate(px.NetworkClassifier(), rows, "n", sample_weight="n")
    with pytest.raises(px.PgmextError, match="both the target and the weights"):
        px.prediction.learn_classifier(rows, "n", sample_weight="n")


def test_a_class_is_no_model():
    with pytest.raises(px.PgmextError, match=r"such as NetworkClassifier\(\), not its class"):
        px.evaluate(px.NetworkClassifier, ROWS, "ill")
    with pytest.raises(px.PgmextError, match=r"such as ScoreSearch\(\)"):
        px.learn_network(ROWS, search=px.ScoreSearch)


def test_any_fitted_classifier_is_scored_as_it_is_unless_cv_is_given():
    data = patients()
    fitted = LogisticRegression().fit(data[["age"]], data["ill"])
    result = px.evaluate(fitted, data, "ill")
    assert (result.folds, result.accuracy) == (None, fitted.score(data[["age"]], data["ill"]))
    assert px.evaluate(fitted, data[["age", "ill"]], "ill", cv=3).folds == 3


def test_an_unknown_state_is_refused_or_counted():
    rows = ROWS.replace("-", "void")
    with pytest.raises(px.PgmextError, match="on_unknown='missing'"):
        px.evaluate(TEST, rows, "ill")
    assert "lacks: 2 cells" in str(px.evaluate(TEST, rows, "ill", on_unknown="missing"))


def test_a_class_that_a_fold_never_saw_is_named():
    data = patients()
    data.loc[0, "ill"] = "gravely"
    assert "(gravely) had probability zero in 1 row" in str(
        px.evaluate(px.NetworkClassifier(), data, "ill")
    )


def test_rows_of_one_class_have_no_auc():
    result = px.evaluate(TEST, ROWS[:3], "ill")
    assert json.loads(result.render("json"))["auc"] is None
    assert "<img" in result.to_html()


def test_the_calibration_plot_shows_the_frequencies():
    points = px.evaluate(TEST, ROWS, "ill").plot().axes[1].lines[0].get_xydata()
    assert points.astype(float) == pytest.approx(np.array([[0.2, 1 / 2], [0.8, 2 / 3]]))


@pytest.mark.parametrize(
    ("model", "data", "target", "options", "message"),
    [
        (TEST, ROWS, "Ill", {}, "Did you mean 'ill'"),
        (TEST, ROWS, "ill", {"cv": 3}, "already fitted"),
        (TEST, ROWS[["ill"]], "ill", {}, "No other column"),
        (TEST, ROWS[5:], "ill", {}, "No row has a value"),
        (px.learn_network, ROWS, "ill", {}, "too few for 5 folds"),
        (px.learn_network, ROWS, "ill", {"cv": [([0, 1], [1, 2])]}, "also scores"),
        (px.learn_network, patients(), "pressure", {}, "holds no classes"),
    ],
)
def test_a_mistake_is_named(model, data, target, options, message):
    with pytest.raises(px.PgmextError, match=message):
        px.evaluate(model, data, target, **options)


def test_a_class_of_one_row_does_not_sink_the_auc():
    data = pd.DataFrame({"x": [0, 1] * 100 + [0], "y": ["a", "b"] * 100 + ["typo"]})
    assert px.evaluate(px.NetworkClassifier(), data, "y").auc > 0.98


COPIES = pd.DataFrame({"a": [0, 1] * 10, "b": [0, 1] * 10, "c": [0, 1] * 10})


def test_a_test_object_does_not_bring_its_rows_into_a_fold():
    search = px.ConstraintSearch(px.GTest(pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1]})))
    assert px.evaluate(search, COPIES[["a", "b"]], "b").log_loss == pytest.approx(-log(9 / 10))


def test_a_test_that_cannot_be_kept_to_a_fold_is_refused():
    with pytest.raises(px.PgmextError, match="cannot be kept to a fold"):
        px.evaluate(px.ConstraintSearch(px.GTest(COPIES).is_independent), COPIES, "c")


@pytest.mark.parametrize("wrap", [lambda classifier: classifier, make_pipeline])
@pytest.mark.parametrize("fitted", [False, True])
def test_the_memory_limit_reaches_a_classifier_and_leaves_it_unchanged(wrap, fitted):
    model = wrap(classifier := px.NetworkClassifier())
    if fitted:
        model.fit(COPIES[["a", "b"]], COPIES["c"])
    with pytest.raises(px.TooLargeError):
        px.evaluate(model, COPIES, "c", max_memory=1)
    assert classifier.max_memory is None


def test_the_memory_limit_reaches_the_learning_in_a_fold():
    def learn(rows, max_memory=None):
        limits.add(max_memory)
        return TEST

    limits = set()
    px.evaluate(learn, ROWS, "ill", cv=2, max_memory=1e6)
    assert limits == {1e6}


def test_learn_network_obeys_its_memory_limit_before_that_of_its_search():
    search = px.ScoreSearch(max_memory=1e9)
    with pytest.raises(px.TooLargeError):
        px.learn_network(COPIES.mask(np.eye(20, 3, dtype=bool)), search=search, max_memory=1)
    assert search.max_memory == 1e9
