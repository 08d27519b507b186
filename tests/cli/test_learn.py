import json
import subprocess
import sys
from pathlib import Path

import pytest

from pgmext import reference
from pgmext.io import load_network
from tests.structure.tables import gene_population, sample, with_gaps

INPUTS = Path(__file__).parents[1] / "inputs"


@pytest.fixture
def table(tmp_path):
    gene_population().to_csv(tmp_path / "genes.csv", index=False)
    return tmp_path / "genes.csv"


@pytest.mark.parametrize("method", ["score", "constraint", "average"])
def test_a_file_with_missing_values_becomes_a_network_that_explain_can_use(cli, tmp_path, method):
    data, model = tmp_path / "gappy.csv", tmp_path / "model.bif"
    with_gaps(gene_population(), 0.15).to_csv(data, index=False)
    outcome = cli("learn", data, "--method", method, "--output", model)
    assert "learned by EM from all rows" in outcome.out
    network = load_network(model)
    assert network.parents == ((), (), (0, 1))
    found = reference.probability(network, {"A": "active"}, {"C": "active"})
    assert found == pytest.approx(207 / 403, abs=0.04)
    assert cli("explain", model, "A", "--given", "C=active").status == 0


@pytest.mark.parametrize("name", ["genes-spreadsheet.csv", "genes-typed.csv"])
def test_an_untidy_file_gives_the_same_report_as_a_clean_one(cli, name):
    clean = cli("learn", INPUTS / "genes.csv")
    assert cli("learn", INPUTS / name).out == clean.out
    assert "12 rows of 3 variables" in clean.out


def test_an_identifier_is_named_and_left_out(cli, table):
    sample("gene", 500).to_csv(table, index_label="id")
    report = cli("learn", table).out
    assert "Left out as an identifier: 'id'." in report
    assert "500 rows of 3 variables" in report
    assert "'id'" not in cli("learn", table, "--drop", "id").out


def test_required_and_forbidden_edges_are_kept(cli, table, tmp_path):
    rules = "--require", "A->B", "--forbid", "A->C", "C->A"
    found = cli("learn", table, *rules, "--format", "json", "--output", tmp_path / "model.net")
    edges = {edge["parent"] + edge["child"] for edge in json.loads(found.out)["edges"]}
    assert edges in ({"AB", "BC"}, {"AB", "CB"})


@pytest.mark.parametrize("method", ["score", "constraint", "average"])
def test_every_method_keeps_the_tiers(cli, table, tmp_path, method):
    model = tmp_path / "model.bif"
    cli("learn", table, "--method", method, "--tiers", "C", "A,B", "--output", model)
    parents = load_network(model).parents
    assert (parents[2], 2 in parents[0], 2 in parents[1]) == ((), True, True)


@pytest.mark.parametrize("method", ["score", "constraint", "average"])
def test_a_column_of_counts_gives_the_report_of_the_rows(cli, table, tmp_path, method):
    gene_population().value_counts().sort_index().to_csv(counts := tmp_path / "counts.csv")
    weighted = cli("learn", counts, "--method", method, "--weights", "count")
    assert weighted.out == cli("learn", table, "--method", method).out != ""


def test_why_reports_one_pair(cli, table):
    out = cli("learn", table, "--method", "constraint", "--why", "B", "A").out
    assert out.startswith("B and A are not adjacent: the chi-square test")


def test_the_report_goes_to_its_own_file(cli, table, tmp_path):
    assert cli("learn", table, "--method", "average", "--report", tmp_path / "r.json").out == ""
    assert json.loads((tmp_path / "r.json").read_text())["edge_probabilities"][0][2] > 0.5


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--method", "constraint", "--max-parents", "2"], "--max-parents does not apply"),
        (["--why", "A", "B"], "--why does not apply to --method score"),
        (["--drop", "Z"], "Unknown column 'Z'"),
        (["--require", "A"], "Expected an edge"),
        (["--score", ""], "Unknown score"),
        (["--output", "model.png"], "png"),
    ],
)
def test_bad_options_get_one_line(cli, table, words, message):
    status, out, err = cli("learn", table, *words)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_the_report_cannot_overwrite_the_data(cli, table):
    before = table.read_bytes()
    assert cli("learn", table, "--report", table, "--format", "text").status == 2
    assert table.read_bytes() == before


def test_neither_pgmpy_nor_scikit_learn_is_imported(table, tmp_path):
    command = "-X", "importtime", "-m", "pgmext", "learn", table, "--output", tmp_path / "m.bif"
    run = subprocess.run([sys.executable, *command], capture_output=True, text=True, check=True)
    assert "pgmpy" not in run.stderr
    assert "sklearn" not in run.stderr


@pytest.mark.parametrize("both_ways", ["A->C->A", "A->C; C->A"])
def test_forbidden_edges_may_form_a_cycle_in_one_word(cli, table, both_ways):
    learned = json.loads(cli("learn", table, "--forbid", both_ways, "--format", "json").out)
    assert {"A", "C"} not in [{edge["parent"], edge["child"]} for edge in learned["edges"]]
