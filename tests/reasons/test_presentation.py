"""What every report of a query does alike: captions, the model's name, and kinds of finding."""

import pytest

import pgmext as px
from pgmext.bridge import to_model
from pgmext.core import Annotation, Network
from pgmext.io import find_network
from pgmext.reasons import most_probable
from tests.networks import gene

SEEN = {"Reporter": "glows"}
QUESTIONS = {
    "explain": lambda model: px.explain(model, "First", SEEN),
    "mpe": lambda model: most_probable(model, SEEN, 2),
    "sensitivity": lambda model: px.sensitivity(model, {"First": "active"}, SEEN),
    "dsep": lambda model: px.trace_dseparation(model, "First", "Second", SEEN),
    "dsep under do": lambda model: px.trace_dseparation(model, "First", "Reporter", do="Second"),
    "sets": lambda model: px.adjustment_sets(model, "First", "Reporter"),
    "check": lambda model: px.check_adjustment(model, "First", "Second", "Reporter"),
}


@pytest.fixture(scope="module")
def assay():
    plain, reporter = gene(), Annotation("Reporter", state_captions=("glows", "dark"))
    captions = {0: Annotation("First"), 1: Annotation("Second"), 2: reporter}
    names = ["id_a", "id_b", "id_c"]
    network = Network(names, plain.states, plain.parents, plain.cpds, "Assay", captions)
    return to_model(network)


@pytest.fixture(scope="module", params=QUESTIONS)
def result(request, assay):
    return QUESTIONS[request.param](assay)


@pytest.mark.parametrize(
    "ask",
    [
        lambda model: most_probable(model, SEEN).configurations[0],
        lambda model: px.moments(model, lambda id_a: id_a == "active", SEEN),
        lambda model: px.explaining_away(model, {"First": "active"}, SEEN, {"Second": "active"}),
    ],
)
def test_a_result_with_no_summary_prints_captions_too(assay, ask):
    text = str(ask(assay))
    assert ("Reporter=glows" in text, "id_" in text) == (True, False)


def test_captions_are_taken_and_shown_in_place_of_names(result):
    text = result.to_markdown()
    assert ("First" in text, "Reporter" in text, "id_" in text.replace("\\", "")) == (
        True,
        True,
        False,
    )


def test_only_a_saved_report_names_its_model(result):
    assert ("Model: Assay" in result.to_markdown(), "Assay" in str(result)) == (True, False)


def test_a_command_names_the_model_by_its_file(cli, tmp_path):
    px.write_network(to_model(gene()), tmp_path / "assay.bif")
    out = cli("mpe", str(tmp_path / "assay.bif"), "--format", "markdown").out
    assert "Model: assay.bif, with 3 variables." in out


def test_a_saved_report_names_every_state_of_a_long_finding():
    network = Network("AB", [range(9), "xy"], [(), ()], [[1 / 9] * 9, [0.5, 0.5]])
    text = px.explain(network, "B", {"A": px.Not(0)}).render()
    assert "Evidence: A∈{1, 2, 3, 4, 5, 6, 7, 8}." in text


@pytest.mark.parametrize(
    ("x", "y", "known", "reasons"),
    [
        ("tub", "lung", "xray", ["either's descendant xray is partly observed"]),
        ("tub", "lung", "either", ["either is partly observed"]),
        ("tub", "xray", "either", ["either is partly observed"]),
    ],
)
def test_a_variable_with_a_likelihood_is_not_called_observed(x, y, known, reasons):
    trace = px.trace_dseparation(find_network("asia"), x, y, {known: {"yes": 2, "no": 1}})
    assert [step.reason for step in trace.open_path.steps] == reasons


def test_a_variable_that_is_set_is_not_called_observed():
    trace = px.trace_dseparation(find_network("asia"), "lung", "bronc", do="smoke")
    assert trace.paths[0].reason == "blocked at smoke (tail-to-tail, set)"


@pytest.mark.parametrize(
    "ask",
    [
        lambda model, evidence: px.sensitivity(model, {"lung": "yes"}, evidence),
        lambda model, evidence: px.moments(model, lambda lung: lung == "yes", evidence),
    ],
)
def test_impossible_evidence_is_narrowed(ask):
    with pytest.raises(px.ImpossibleEvidenceError) as raised:
        ask(find_network("asia"), {"either": "no", "tub": "yes", "xray": "no"})
    assert raised.value.conflict == {"tub": "yes", "either": "no"}
