import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from pgmext.io import read_data

IMPOSSIBLE = "lung,either\nyes,yes\nyes,no\n"


@pytest.fixture
def predict(cli, tmp_path):
    def run(network, rows, *options):
        (tmp_path / "rows.csv").write_text(rows)
        return cli("predict", network, tmp_path / "rows.csv", *options)

    return run


def table(outcome):
    return pd.read_csv(io.StringIO(outcome.out))


def test_posteriors_follow_each_row(predict):
    result = table(predict("gene", "B,C\n,active\nactive,active\n", "--variables", "A"))
    assert list(result) == ["B", "C", "A=active", "A=inactive"]
    assert_allclose(result["A=active"], [207 / 403, 27 / 76])


def test_every_variable_is_answered_by_default(predict):
    result = table(predict("gene", "A\nactive\n"))
    assert_allclose(result.iloc[0, 1:].astype(float), [0.3, 0.7, 0.3, 0.7, 0.69, 0.31])


def test_imputing_gives_the_best_joint_states(predict):
    outcome = predict("gene", "B,C\n,active\n", "--impute")
    assert outcome.out.split() == ["B,C,A", "active,active,inactive"]


def test_the_score_is_of_the_observed_cells_even_when_imputing(predict):
    result = table(predict("gene", "C\nactive\n", "--score", "--impute"))
    assert_allclose(np.exp(result["log_probability"]), 0.403)


def test_other_columns_are_copied_as_they_are_and_named(predict):
    rows = ["007,active,OK", "7,active,late", "12345678901234567890123,active,"]
    outcome = predict("gene", "\n".join(["id,C,note", *rows]), "--score")
    assert [line.rpartition(",")[0] for line in outcome.out.split()[1:]] == rows
    assert "only copied: 'id', 'note'" in outcome.err


def test_identifiers_are_written_back_as_they_came(predict):
    ids = ["250.10", "250.1", "+4915112345678", "NA", "1e5", "?", "Ab", "ab"]
    outcome = predict("gene", "id,C\n" + "".join(f"{x},active\n" for x in ids))
    assert [line.partition(",")[0] for line in outcome.out.split()[1:]] == ids


def test_a_copied_formula_stays_text(predict):
    outcome = predict("gene", "id,C\n=1+1,active\n")
    assert "\n'=1+1," in outcome.out and "apostrophe" in outcome.err


@pytest.mark.parametrize("columns", [["B", "C"], ["C"]])
@pytest.mark.parametrize("empty", range(3))
def test_an_empty_row_gets_its_line_with_the_prior(empty, columns, predict):
    rows = pd.DataFrame("active", range(3), columns)
    rows.iloc[empty] = None
    answers = table(predict("gene", rows.to_csv(index=False), "--variables", "A"))["A=active"]
    assert np.isclose(answers, 0.3).tolist() == [row == empty for row in range(3)]


def test_a_last_row_of_which_nothing_is_known_is_no_note(predict):
    rows = "id,notes,C\n1,,active\n2,,inactive\n3,,active\nnew,call back,\n"
    assert table(predict("gene", rows, "--variables", "A"))["A=active"][3] == pytest.approx(0.3)


def test_a_copied_cell_keeps_its_spaces_beside_quoted_ones(predict):
    out = predict("gene", 'note,C\n"a, b",active\n  x ,active\n', "--variables", "A").out
    assert out.splitlines()[2].startswith("  x ,active,")


def test_a_label_is_no_evidence_for_itself(predict):
    result = table(predict("gene", "A,C\nactive,active\ninactive,active\n", "--variables", "A"))
    assert_allclose(result["A=active"], 207 / 403)


def test_an_unknown_state_can_be_taken_as_missing(predict):
    outcome = predict("gene", "C\nodd\nactive\n", "--variables", "A", "--on-unknown", "missing")
    assert_allclose(table(outcome)["A=active"], [0.3, 207 / 403])
    assert "the unknown state 'odd' of 'C' as missing (1 cell)" in outcome.err


def test_the_report_holds_the_answers_and_what_was_assumed(predict, tmp_path):
    predict("gene", "B,C\n?,active\n", "--variables", "A", "--report", tmp_path / "report.txt")
    report = (tmp_path / "report.txt").read_text()
    assert "0.514" in report and "as missing" in " ".join(report.split())


def test_identifiers_that_differ_in_letter_case_stay_apart(predict, tmp_path):
    predict("gene", "id,C\nab1,active\nAB1,active\n", "--output", tmp_path / "out.csv")
    assert read_data(tmp_path / "out.csv", case="keep")["id"].tolist() == ["ab1", "AB1"]


def test_an_unnamed_first_column_is_copied_too(predict):
    assert predict("gene", ",C\nann,active\n", "--score").out.split()[1].startswith("ann,active,")


def test_the_data_is_never_overwritten(predict, tmp_path):
    outcome = predict("gene", "C\nactive\n", "--output", tmp_path / "rows.csv")
    assert (outcome.status, (tmp_path / "rows.csv").read_text()) == (2, "C\nactive\n")


def test_the_table_can_go_to_a_file(predict, tmp_path):
    assert predict("gene", "C\nactive\n", "--output", tmp_path / "out.csv").out == ""
    assert_allclose(pd.read_csv(tmp_path / "out.csv")["A=active"], 207 / 403)


def test_an_impossible_row_can_be_left_empty(predict):
    result = table(predict("asia", IMPOSSIBLE, "--variables", "xray", "--on-impossible", "nan"))
    assert_allclose(result["xray=yes"], [0.98, np.nan])


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (IMPOSSIBLE, ["--variables", "xray"], "probability zero to row 3"),
        ("smoker,xray\nyes,no\n", [], "Did you mean 'smoke'"),
        ("x,y\n1,2\n", [], "found x, y"),
        ("xray\nyes\nmaybe\n", [], "'maybe' in row 3"),
        ("xray\nyes\n", ["--max-memory", "8B"], "the limit is 8 bytes"),
        ("xray\nyes\n", ["--variables", "lungs"], "Did you mean 'lung'"),
        ("xray,log_probability\nyes,1\n", ["--score"], "repeat the columns log_probability"),
    ],
)
def test_bad_input_is_one_line_and_no_table(predict, rows, options, message):
    outcome = predict("asia", rows, *options)
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert message in outcome.err
