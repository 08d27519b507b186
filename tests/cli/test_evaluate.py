"""The commands on a file with numbers in it."""

import io
import json
import subprocess
import sys

import pandas as pd
import pytest

import pgmext as px
from pgmext.core import Annotation, Network
from pgmext.io import load_network, save_network
from tests.prediction.samples import patients, split


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    patients(missing=0.05).to_csv("p.csv", index=False)
    ages = Network(
        ["age", "ill"],
        [["young", "old"], ["no", "yes"]],
        [[], [0]],
        [[0.7, 0.3], [[0.75, 0.25], [0.5, 0.5]]],
        annotations={0: Annotation(bounds=(0, 60.5, 120))},
    )
    save_network(ages, "ages.xdsl")


def test_learn_with_a_target_saves_the_classifiers_network(cli):
    assert "cut points" in cli("learn", "p.csv", "--target", "ILL", "--output", "m.bif").out
    expected = px.NetworkClassifier().fit(*split(px.read_data("p.csv")))
    assert px.compare_networks(load_network("m.bif"), expected.model_).ok


@pytest.mark.parametrize(
    "command", [["learn"], ["learn", "--target", "ill"], ["fit", "--edges", "age->pressure"]]
)
def test_bins_and_cuts_are_obeyed_and_reported(cli, command):
    out = cli(
        command[0],
        "p.csv",
        *command[1:],
        "--bins",
        "2",
        "--cuts",
        "age=40,62.5",
        "--output",
        "m.net",
    ).out
    states = load_network("m.net").states_by_label
    assert (states["age"], len(states["pressure"])) == (
        ("below 40", "40 to 62.5", "62.5 or more"),
        2,
    )
    assert "40, 62.5" in out


@pytest.mark.parametrize(
    ("method", "learner"), [("classifier", px.NetworkClassifier()), ("score", px.learn_network)]
)
def test_evaluate_cross_validates_what_learn_builds(cli, method, learner):
    out = cli(
        "evaluate",
        "p.csv",
        "--target",
        "ill",
        "--method",
        method,
        "--folds",
        "2",
        "--format",
        "json",
    ).out
    expected = px.evaluate(learner, patients(missing=0.05), "ill", cv=2)
    assert json.loads(out)["log_loss"] == pytest.approx(expected.log_loss)


def test_a_target_can_be_cut_into_classes(cli):
    assert "60 or more" in cli("evaluate", "p.csv", "--target", "age", "--cuts", "age=60").out


def test_a_network_is_scored_and_refitted_by_its_bounds(cli, tmp_path):
    (tmp_path / "few.csv").write_text("age;ill\n60,4;no\n60,5;no\n61;yes\n3;no\n")
    scores = json.loads(
        cli("evaluate", "ages.xdsl", "few.csv", "--target", "ill", "--format", "json").out
    )
    assert scores["auc"] == pytest.approx(2.5 / 3)
    cli("fit", "ages.xdsl", "few.csv", "--prior-counts", "0", "--output", "new.xdsl")
    assert load_network("new.xdsl").cpds[1].tolist() == [[1, 0], [0.5, 0.5]]
    assert load_network("new.xdsl").find_state(0, 61) == 1


def test_the_target_may_be_named_by_its_caption(cli):
    ages = load_network("ages.xdsl")
    ages.annotations[1] = Annotation("Has the flu")
    save_network(ages, "flu.xdsl")
    out = cli("evaluate", "flu.xdsl", "p.csv", "--target", "Has the flu").out
    assert out.startswith("Predictions of Has the flu")


def test_predict_writes_numbers_as_they_came_and_imputes_a_bin(cli, tmp_path):
    (tmp_path / "new.csv").write_text("age,ill\n63.50,\n7,no\n,no\n")
    out = cli("predict", "ages.xdsl", "new.csv", "--variables", "ill", "--impute").out
    table = pd.read_csv(io.StringIO(out), dtype={"age": str})
    assert table["age"].tolist() == ["63.50", "7", "young"]
    assert table["ill=yes"].tolist() == pytest.approx([0.5, 0.25, 0.325])


@pytest.mark.parametrize("command", [["predict"], ["evaluate", "--target", "ill"]])
def test_a_number_in_no_interval_names_the_flag_that_takes_it_as_missing(cli, tmp_path, command):
    (tmp_path / "new.csv").write_text("age,ill\n999,no\n7,yes\n")
    refused = cli(*command, "ages.xdsl", "new.csv")
    assert (refused.status, "--on-unknown missing" in refused.err) == (2, True)
    taken = cli(*command, "ages.xdsl", "new.csv", "--on-unknown", "missing")
    assert (taken.status, "as missing (1 cell)" in taken.err) == (0, True)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("learn p.csv --target ill --score k2", "--score does not apply to --target"),
        ("learn p.csv --target pressure", "holds no classes"),
        ("learn p.csv --target il", "Did you mean 'ill'"),
        ("learn p.csv --cuts 40,50", "Expected COLUMN=X,Y"),
        ("learn p.csv --bins age=3 --cuts age=50", "given twice"),
        ("learn p.csv --cuts sex=1", "is no number"),
        ("fit ages.xdsl p.csv --bins 3", "belong to --edges"),
        ("evaluate ages.xdsl p.csv --target ill --folds 3", "takes DATA alone"),
    ],
)
def test_a_mistake_is_named(cli, words, message):
    outcome = cli(*words.split())
    assert (outcome.status, message in outcome.err) == (2, True)


def test_learn_imports_neither_pgmpy_nor_scikit_learn():
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "pgmext",
        "learn",
        "p.csv",
        "--target",
        "ill",
    ]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert [name in imports for name in ("pandas", " pgmpy", " sklearn")] == [True, False, False]


def test_predict_refuses_numbers_under_a_misspelt_name(cli, tmp_path):
    (tmp_path / "new.csv").write_text("ages,ill\n63,no\n")
    assert "Did you mean 'age'?" in cli("predict", "ages.xdsl", "new.csv").err
