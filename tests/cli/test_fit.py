import json
import re

import pytest
from numpy.testing import assert_allclose
from scipy.stats import beta

from pgmext.io import load_network
from tests.parameters.samples import GENES


@pytest.fixture
def incomplete(tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text("A,B\n" + "0,0\n" * 4 + "1,1\n" * 2 + "1,?\n" * 6)
    return path


@pytest.mark.parametrize("name", ["genes", "genes-spreadsheet", "genes-typed"])
def test_complete_data_is_counted_into_the_output_file(cli, tmp_path, name):
    outcome = cli("fit", "gene", GENES.with_stem(name), "--output", tmp_path / "out.bif")
    assert "counting 12 rows: no cell is missing" in outcome.out
    c = load_network(tmp_path / "out.bif").cpds[2]
    assert_allclose(c[..., 0].ravel(), [2 / 3, 3 / 5, 2 / 4, 1 / 8])


def test_missing_values_call_for_em_and_are_counted(cli, tmp_path, incomplete):
    output = tmp_path / "out.net"
    outcome = cli("fit", incomplete, "--edges", "A->B", "--prior-counts", 0, "--output", output)
    assert "by EM from 12 rows: 6 of 24 cells (25.0%) are missing" in outcome.out
    assert_allclose(load_network(output).cpds[0], [1 / 3, 2 / 3])


def test_stopping_unconverged_is_said(cli, incomplete):
    assert "without converging" in cli("fit", incomplete, "--edges", "B->A", "--max-iter", 1).out


def test_the_steps_are_shown_on_request(cli, tmp_path):
    command = ["fit", "gene", GENES, "--output", tmp_path / "out.bif"]
    assert "5/14" not in cli(*command).out
    assert "5/14" in cli(*command, "--steps").out


def test_weights_and_an_equivalent_sample_reach_the_cpds(cli, tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text("A;n\nx;2,5\ny;5,5\n")
    options = ["--weights", "n", "--equivalent-sample-size", 2, "--format", "json"]
    (table,) = json.loads(cli("fit", path, "--edges", "A", *options).out)["cpds"]
    assert table["probabilities"] == pytest.approx([0.35, 0.65])


def test_edges_may_be_typed_in_another_letter_case(cli):
    assert "P(c | a, b)" in cli("fit", GENES, "--edges", "a->c<-b").out


def test_a_name_that_fits_two_columns_is_not_guessed(cli, tmp_path):
    (tmp_path / "rows.csv").write_text("Ab,aB\nx,y\n")
    assert "more than once" in cli("fit", tmp_path / "rows.csv", "--edges", "ab").err


@pytest.mark.parametrize(("word", "states"), [("H", [0, 1]), ("H=3", [0, 1, 2])])
def test_a_latent_variable_gets_its_states(cli, word, states):
    outcome = cli("fit", GENES, "--edges", "H->A", "H->C", "--latent", word, "--format", "json")
    assert json.loads(outcome.out)["cpds"][0]["states"] == states


def test_a_latent_variable_of_a_network_keeps_its_states(cli, tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text("A,C\nactive,active\ninactive,active\n")
    outcome = cli("fit", "gene", path, "--latent", "B", "--format", "json")
    assert json.loads(outcome.out)["cpds"][1]["states"] == ["active", "inactive"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([GENES], "Expected NETWORK DATA"),
        (["gene", GENES, "--edges", "A->B"], "with --edges"),
        ([GENES, "--edges", "A->B->C->D"], "no column for D"),
        ([GENES, "--edges", "A->B->A"], "cycle"),
        (["gene", GENES, "--prior-counts=-1"], "not negative"),
        (["gene", GENES, "--latent", "A"], "shows A"),
        ([GENES, "--edges", "H->A", "--latent", "H=2", "H=3"], "names 'H' twice"),
        ([GENES, "--edges", "H->A", "--latent", "H=3", "H"], "names 'H' twice"),
    ],
)
def test_bad_input_is_one_line_and_writes_nothing(cli, tmp_path, arguments, message):
    outcome = cli("fit", *arguments, "--output", tmp_path / "out.bif")
    assert (outcome.status, outcome.err.count("\n")) == (2, 1)
    assert message in outcome.err and not list(tmp_path.iterdir())


def test_an_answer_is_given_with_its_error_bars(cli, tmp_path):
    path = tmp_path / "tosses.csv"
    path.write_text("Coin,n\nheads,7\ntails,3\n")
    question = ["--ask", "Coin=heads", "--level", 0.9, "--format", "json"]
    outcome = cli("fit", path, "--edges", "Coin", "--weights", "n", *question)
    interval = json.loads(outcome.out)["interval"]
    assert_allclose([interval["low"], interval["high"]], beta(8, 4).interval(0.9))


def test_error_bars_allow_for_missing_values(cli, incomplete):
    outcome = cli("fit", incomplete, "--edges", "A->B", "--ask", "B=1", "--given", "A=1")
    assert "How sure is P(B=1 | A=1)?" in outcome.out
    assert "allows for the missing values" in outcome.out


def test_evidence_without_a_question_is_refused(cli, incomplete):
    assert "Add --ask" in cli("fit", incomplete, "--edges", "A->B", "--given", "A=1").err


def test_a_refused_question_writes_no_network(cli, tmp_path):
    output = tmp_path / "out.bif"
    assert cli("fit", "gene", GENES, "--ask", "A=activ", "--output", output).status == 2
    assert not output.exists()


def test_an_id_column_is_refused_as_a_parent(cli, tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text("id,B\n" + "".join(f"{row},{row % 2}\n" for row in range(300)))
    assert "'id' looks like an identifier" in cli("fit", path, "--edges", "id->B").err


def test_the_report_is_saved_in_the_format_of_its_suffix(cli, tmp_path):
    path = tmp_path / "report.json"
    cli("fit", "gene", GENES, "--ask", "A=active", "--report", path)
    saved = json.loads(path.read_text())
    assert (saved["rows"], saved["interval"]["mean"]) == (12, pytest.approx(5 / 14))


def test_the_memory_limit_reaches_em(cli, incomplete):
    assert (
        "the limit is 1 byte" in cli("fit", incomplete, "--edges", "B->A", "--max-memory", "1").err
    )


def test_an_intervention_on_a_child_leaves_the_interval_of_its_parent(cli):
    plain, intervened = (
        cli("fit", "gene", GENES, "--ask", "A=active", *do).out for do in ([], ["--do", "C=active"])
    )
    assert "P(A=active | do(C=active))" in intervened
    assert re.findall(r"0\.\d+", intervened)[:3] == re.findall(r"0\.\d+", plain)[:3] != []


def test_a_dynamic_network_is_refused(cli, reference_data):
    outcome = cli("fit", reference_data / "networks/genie_dynamic.xdsl", GENES)
    assert (outcome.status, "share their CPDs" in outcome.err) == (2, True)
