"""Netica's files give the beliefs that Netica gave."""

import re

import pytest

import pgmext as px
from pgmext import reference
from pgmext.core import Annotation
from pgmext.io import load_network, read_evidence
from tests.io.samples import INPUTS, edited

GARDEN = "garden.dne"


@pytest.mark.parametrize("name", ["AirID_2009", "Challenge_2v5", "ChestClinic", "Vehicles", "coma"])
def test_a_file_gives_its_stored_beliefs_given_its_findings(name, reference_data):
    path = reference_data / "netica" / f"{name}.dne"
    network = load_network(path)
    evidence = read_evidence(path, network)
    text = path.read_text("latin-1")
    stored = re.findall(r"(?s)\nnode (\w+) \{(?:(?!\nnode ).)*?belief = \((.*?)\)", text)
    assert len(stored) == text.count("belief = ") >= len(network) - 1
    for variable, belief in stored:
        states = network.states[network.variable(variable)]
        if variable in evidence:
            beliefs = [state == evidence[variable] for state in states]
        else:
            beliefs = [reference.probability(network, {variable: x}, evidence) for x in states]
        assert beliefs == pytest.approx(list(map(float, belief.split(","))), abs=1e-5), variable


def test_the_old_form_of_asia_gives_the_published_marginal(reference_data):
    network = load_network(reference_data / "netica" / "asia.dnet")
    assert reference.probability(network, {"Dyspnea": "Present"}) == pytest.approx(0.436, abs=1e-4)


def test_the_garden_is_wet_three_times_in_ten():
    network = load_network(INPUTS / GARDEN)
    assert reference.probability(network, {"Mow": "later"}) == pytest.approx(0.3)


def test_titles_comments_centres_and_levels_are_annotations():
    assert load_network(INPUTS / GARDEN).annotations == {
        0: Annotation(
            "Rain (mm)", 'Measured at "noon",\nby the gate', (), (120, 40), (0, 2.5, 1e999)
        ),
        2: Annotation(state_captions=("", "Wet, all over")),
    }


@pytest.mark.parametrize(
    ("fields", "states"),
    [
        ("discrete = FALSE; levels = (0, 2.5, INFINITY);", ("0 to 2.5", "2.5 to INFINITY")),
        ("discrete = FALSE; levels = (9, 0, 0);", ("0 to 9", "0")),
        ("discrete = TRUE; levels = (2020, 2030);", ("2020", "2030")),
        ('levels = (1, 5); statetitles = ("Year 1", "Year 5");', ("Year 1", "Year 5")),
        ('states = ("a, b", "c d", );', ("a, b", "c d")),
        ("numstates = 2;", ("state0", "state1")),
    ],
)
def test_states_go_by_what_netica_shows(fields, states, file):
    text = f"bnet N {{ node A {{ {fields} probs = (1, 0); }}; }};"
    assert load_network(file("a.txt", text)).states == (states,)


@pytest.mark.parametrize(
    "fields",
    [
        "discrete = FALSE; levels = (0, 10, 20); functable = (10, 3.5);",
        "discrete = FALSE; levels = (20, 10, 0); functable = (3.5, 10);",
        "levels = (1, 0); states = (a, b); functable = (0, 1);",
        "states = (a, b); probs = ((#1), (1, 0));",
    ],
)
def test_a_value_or_an_index_stands_for_its_state(fields, file):
    text = f"""bnet N {{ node A {{ states = (x, y); probs = (0.5, 0.5); }};
        node B {{ parents = (A); {fields} }}; }};"""
    assert load_network(file("a.dne", text)).cpds[1].tolist() == [[0, 1], [1, 0]]


@pytest.mark.parametrize(
    ("old", "new", "findings"),
    [
        ("evidence = yes", "evidence = #0", {"Wet": "no"}),
        ("probs = (0.8)", "probs = (0.8); value = 7", {"Rain": "2.5 to INFINITY", "Wet": "yes"}),
    ],
)
def test_each_kind_of_finding_is_read(old, new, findings, file):
    path = edited(file, GARDEN, old, new)
    assert read_evidence(path, load_network(path)) == findings


@pytest.mark.parametrize(
    "field", ["likelihood = (1, 0.5)", "evidence = (1, 0)", "evidence = ~no", "findings = no"]
)
def test_a_finding_that_is_not_one_state_is_refused(field, file):
    path = edited(file, GARDEN, "evidence = yes", field)
    with pytest.raises(px.ParseError, match="line 27: expected one state as the finding on 'Wet'"):
        read_evidence(path, load_network(path))


def test_a_caption_broken_to_fit_its_box_is_asked_for_on_one_line(file):
    network = load_network(edited(file, GARDEN, "Rain (mm)", r"Rain\n  at noon"))
    assert network.variable("Rain at noon") == 0


def test_findings_about_another_network_are_refused():
    with pytest.raises(px.ParseError, match="line 27: Unknown variable 'Wet'"):
        read_evidence(INPUTS / GARDEN, px.example_network("gene"))


def test_a_root_without_a_cpd_is_uniform_and_says_so(file):
    with pytest.warns(UserWarning, match="'Rain' has no CPD"):
        network = load_network(edited(file, GARDEN, "probs = (0.8);", ""))
    assert network.cpds[0].tolist() == [0.5, 0.5]


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("a {" * 101, "100 levels"),
        ("node A { numstates = 99999999999; }; };", "1,048,576 states"),
    ],
    ids=["nesting", "states"],
)
def test_a_file_past_a_limit_is_refused(text, limit, file):
    with pytest.raises(px.TooLargeError, match=limit):
        load_network(file("a.dne", "bnet N {" + text))


def test_a_finding_on_a_state_that_the_node_lacks_is_refused(file):
    path = edited(file, GARDEN, "Wet { states = (no, yes)", "Wet { states = (no, , yes)")
    with pytest.raises(px.ParseError, match="expected a state of 'Wet'"):
        read_evidence(path, load_network(INPUTS / GARDEN))
