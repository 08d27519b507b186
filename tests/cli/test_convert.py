import re
import shutil

import pytest

from pgmext.io import load_network
from tests.io.samples import INPUTS, LABELLED, everything


@pytest.mark.parametrize("format", LABELLED)
def test_a_converted_file_holds_the_same_network(format, cli, tmp_path):
    source, target = INPUTS / "comments.net", tmp_path / f"garden.{format}"
    assert cli("convert", source, target) == (0, f"Wrote {target} (variables: 3, edges: 2).\n", "")
    assert everything(load_network(target)) == everything(load_network(source))


def test_converting_to_uai_says_that_names_are_lost(cli, tmp_path):
    status, _, err = cli("convert", "gene", tmp_path / "gene.uai")
    assert status == 0 and err.startswith("Warning: UAI has no place for names")


def test_a_file_is_not_converted_onto_itself(cli, tmp_path):
    path = shutil.copy(INPUTS / "comments.net", tmp_path)
    status, _, err = cli("convert", path, path)
    assert status == 2 and "is the file being read" in err
    assert (tmp_path / "comments.net").read_bytes() == (INPUTS / "comments.net").read_bytes()


@pytest.mark.parametrize(
    ("source", "target", "problem"),
    [
        ("alram", "a.bif", "Did you mean 'alarm'?"),
        ("absent.bif", "a.bif", "absent.bif: No such file"),
        ("gene", "a.png", "Cannot tell a network format"),
        (INPUTS / "genes.csv", "a.bif", "genes.csv, line 1: expected BIF"),
    ],
)
def test_bad_input_gives_one_line_and_writes_nothing(source, target, problem, cli, tmp_path):
    status, _, err = cli("convert", source, tmp_path / target)
    assert (status, err.count("\n"), list(tmp_path.iterdir())) == (2, 1, [])
    assert problem in err


def test_the_report_goes_to_its_own_file(cli, tmp_path):
    target, report = tmp_path / "gene.net", tmp_path / "report.txt"
    assert cli("convert", "gene", target, "--report", report) == (0, "", "")
    assert report.read_text() == f"Wrote {target} (variables: 3, edges: 2).\n"


def test_converting_from_netica_names_the_findings_that_stay_behind(cli, tmp_path):
    status, out, _ = cli("convert", INPUTS / "garden.dne", tmp_path / "garden.xdsl")
    assert status == 0 and "carried over: the findings saved on Wet" in " ".join(out.split())


@pytest.mark.parametrize(
    ("name", "text", "left"),
    [
        (
            "a.dne",
            """bnet N { node A { states = (x, y); levels = (1, 5); probs = (1, 0); numcases = 3;
            likelihood = (1, 0.5); }; };""",
            "the findings saved on A .*; case counts; the numbers attached to named states.",
        ),
        (
            "a.net",
            'node A { states = ("x"); } potential (A) { data = (1); experience = (9); }',
            "case counts.",
        ),
        (
            "a.xdsl",
            """<smile><nodes><cpt id="A" mandatory="true"><state id="x" default="true"/>
            <probabilities>1</probabilities></cpt></nodes></smile>""",
            "mandatory marks; default marks.",
        ),
    ],
)
def test_what_a_network_does_not_hold_is_named(name, text, left, cli, tmp_path):
    (tmp_path / name).write_text(text)
    _, out, _ = cli("convert", tmp_path / name, tmp_path / "b.xdsl")
    assert re.search(f"Not carried over: {left}$", " ".join(out.split()))


def test_netica_files_are_not_written(cli, tmp_path):
    status, _, err = cli("convert", "gene", tmp_path / "gene.dne")
    assert status == 2 and "gene.dne', as that format is only read" in " ".join(err.split())


def test_an_undirected_edge_counts_once(cli, tmp_path):
    (source := tmp_path / "a.uai").write_text("MARKOV 2 2 2 1 2 0 1 4 1 2 3 4")
    assert "edges: 1)" in " ".join(cli("convert", source, tmp_path / "b.uai")[1].split())


def test_a_dynamic_network_is_said_to_be_unrolled(cli, tmp_path):
    text = (INPUTS / "deterministic.xdsl").read_text()
    (source := tmp_path / "a.xdsl").write_text(text.replace('id="Mow"', 'id="Mow" dynamic="plate"'))
    assert "unrolled to 2 slices" in " ".join(cli("convert", source, tmp_path / "a.bif")[1].split())
