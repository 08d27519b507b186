"""Captions, positions and the like are not lost on the way."""

import pickle
from dataclasses import replace

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pgmext as px
from pgmext.bridge import as_network, to_model
from pgmext.core import Annotation, Network
from pgmext.io import load_diagram, load_network, save_network
from tests.io.samples import INPUTS, LABELLED, edited

HEAT = Annotation(
    "Body heat",
    "By mouth,\nat rest",
    ("Normal", "Fever"),
    (80.0, 30.0),
    (35.0, 38.0, 1e999),
    "observation",
)
FLU = Annotation("Flu", position=(200.0, 150.0), role="target", latent=True)
TEXT = st.text(" \n\r\t\"'\\;,(){}<>&%=/*n\x00\x85\ud800é]", max_size=5)


def clinic(heat=HEAT):
    cpds = [[[0.2, 0.8], [0.9, 0.1]], [0.1, 0.9]]
    states = [["low", "high"], ["yes", "no"]]
    return Network(["Node1", "Node2"], states, [(1,), ()], cpds, "clinic", {0: heat, 1: FLU})


@pytest.mark.parametrize("format", LABELLED)
@settings(max_examples=40, derandomize=True, database=None, deadline=None)
@given(TEXT, TEXT, TEXT, st.sampled_from([(), HEAT.bounds, (-1e999, 0.0, 0.0), (9.0, 5.0, 1e-9)]))
def test_any_annotation_reads_back(format, tmp_path_factory, caption, description, state, bounds):
    heat = replace(
        HEAT, caption=caption, description=description, state_captions=("a", state), bounds=bounds
    )
    path = tmp_path_factory.getbasetemp() / f"annotated.{format}"
    save_network(clinic(heat), path)
    assert load_network(path).annotations == {0: heat, 1: FLU}


@pytest.mark.parametrize(
    ("format", "pieces"),
    [
        (
            "xdsl",
            ["<name>Flu</name>", "<position>20 5 140 55<", 'diagtype="target"', "<comment>By"],
        ),
        ("net", ['label = "Flu"', "position = (200 30)", "(35.0 38.0 infinity)", 'HR_Desc = "By']),
        ("xmlbif", ["<PROPERTY>position = (80.0, 30.0)<"]),
        ("bif", ["property position = (80.0, 30.0);"]),
    ],
)
def test_a_field_goes_where_the_formats_own_tools_look(format, pieces, tmp_path):
    save_network(clinic(), path := tmp_path / f"a.{format}")
    assert [piece for piece in pieces if piece not in path.read_text()] == []


@pytest.mark.parametrize("format", ["net", "xmlbif", "xdsl", "bif"])
def test_pgmpy_opens_an_annotated_file(format, tmp_path):
    from pgmpy import readwrite

    save_network(clinic(), path := tmp_path / f"a.{format}")
    model = getattr(readwrite, f"{format.upper()}Reader")(str(path)).get_model()
    assert model.get_cpds("Node1").get_value(Node1="high", Node2="yes") == 0.8


@pytest.mark.parametrize("format", ["net", "bifxml", "xdsl", "bif"])
def test_pyagrum_opens_an_annotated_file(format, tmp_path):
    save_network(clinic(), path := tmp_path / f"a.{format}")
    theirs = pytest.importorskip("pyagrum").loadBN(str(path))
    assert theirs.size() == 2 and theirs.sizeArcs() == 1


@pytest.mark.parametrize("format", LABELLED)
def test_a_file_of_release_0_1_has_no_annotations(format):
    assert load_network(INPUTS / "written" / f"0.1.{format}").annotations == {}


def test_uai_names_the_annotations_that_it_loses(tmp_path):
    network = Network(["var_0"], [[0]], [()], [[1]], annotations={0: FLU})
    with pytest.warns(UserWarning, match="no place for captions, latent marks, positions, roles"):
        save_network(network, tmp_path / "a.uai")


def test_genie_describes_a_node_inside_a_submodel():
    annotation = load_diagram(INPUTS / "umbrella.xdsl").network.annotation(0)
    assert annotation == Annotation(
        "Rain today", "By noon,\nat home", (), (50, 40.5), (), "observation"
    )


def test_hugin_counts_positions_upwards(reference_data):
    network = load_network(reference_data / "networks" / "hugin_chest_clinic.net")
    cause, symptom = (network.variable(x) for x in ("Visit to Asia?", "Dyspnoea?"))
    assert network.annotation(cause).position[1] < network.annotation(symptom).position[1]


@pytest.mark.parametrize("format", LABELLED)
@pytest.mark.parametrize("name", ["genie_covid", "genie_diagnosis", "genie_firingsquad"])
def test_a_genie_file_keeps_all_but_half_pixels(name, format, reference_data, tmp_path):
    network = load_network(reference_data / "networks" / f"{name}.xdsl")
    save_network(network, tmp_path / f"a.{format}")
    for v, copy in load_network(tmp_path / f"a.{format}").annotations.items():
        assert copy.position == pytest.approx(network.annotations[v].position, abs=1)
        assert replace(copy, position=None) == replace(network.annotations.pop(v), position=None)
    assert not network.annotations


def test_a_position_that_makes_no_sense_is_passed_over(file):
    path = edited(file, "comments.net", "node Wet {", "node Wet { position = (nan 1);")
    assert load_network(path).annotation(2).position is None


def test_state_captions_follow_states_that_another_tool_has_moved(tmp_path):
    save_network(clinic(), path := tmp_path / "a.bif")
    path.write_text(path.read_text().replace("{ low, high }", "{ high, low }"))
    assert load_network(path).annotation(0).state_captions == ("Fever", "Normal")


@pytest.mark.parametrize(
    "passage", [lambda m: m, lambda m: m.copy().copy(), lambda m: pickle.loads(pickle.dumps(m))]
)
def test_annotations_stay_with_the_pgmpy_model(passage):
    model = passage(to_model(clinic()))
    assert model.latents == {"Node2"}
    assert as_network(model).annotations == {0: HEAT, 1: FLU}


def test_the_models_own_latents_decide():
    model = to_model(clinic())
    model.latents = {"Node1"}
    assert [x.latent for x in as_network(model).annotations.values()] == [True, False]


def test_a_refit_that_sorts_the_states_keeps_what_each_means():
    model = to_model(clinic())
    model.latents, model.cpds = set(), []
    network = as_network(
        model.fit(pd.DataFrame({"Node1": ["low", "high"], "Node2": ["yes", "no"]}))
    )
    assert network.states[0] == ("high", "low")
    assert [network.state(0, label) for label in ("Fever", 39, 36)] == [0, 0, 1]


def test_a_refit_by_pgmext_keeps_the_annotations():
    model = to_model(clinic())
    model.latents = set()
    data = pd.DataFrame({"Node1": ["low", "high"], "Node2": ["yes", "no"]})
    assert as_network(model.fit(data, px.PriorCountEstimator())).annotation(0) == HEAT


@pytest.mark.parametrize(
    "fields", [{"role": "boss"}, {"position": (1,)}, {"bounds": (0, 2, 1)}, {"caption": 1}]
)
def test_a_senseless_annotation_is_refused(fields):
    with pytest.raises(px.PgmextError):
        Annotation(**fields)


def test_an_annotation_for_another_number_of_states_is_refused():
    model = px.example_network("gene")
    model.nodes["A"]["annotation"] = Annotation(bounds=(0, 1))
    with pytest.raises(px.PgmextError, match="annotation of 'A': 2 states take"):
        as_network(model)


GENIE = """<smile id="{id}"><nodes><cpt id="Pump" diagtype="target"><state id="ok"/>
<state id="worn" fault="true"/><probabilities>0.9 0.1</probabilities></cpt></nodes>
<extensions><genie app="{app}" name="{name}"/></extensions></smile>"""


@pytest.mark.parametrize("format", ["bif", "net", "xmlbif", "xdsl"])
def test_fault_marks_come_back_from_every_format(format, file, tmp_path):
    model = px.read_network(file("pump.xdsl", GENIE.format(id="P", app="GeNIe", name="P")))
    px.write_network(model, path := tmp_path / f"again.{format}")
    assert load_network(path).annotation(0).faults == (False, True)
    assert ('<state id="worn" fault="true" />' in path.read_text()) == (format == "xdsl")


def test_fault_marks_follow_their_states():
    assert Annotation(faults=(True, False, False)).for_states("abc", "bac").faults[1]


@pytest.mark.parametrize(
    ("id", "app", "name", "title"),
    [
        ("Unnamed", "SMILE", "Unnamed", ""),
        ("Network2", "GeNIe", "Water pumps", "Water pumps"),
        ("Pumps", "GeNIe", "Water pumps", "Pumps"),
        ("Network1", "pgmext", "Network1", "Network1"),
    ],
)
def test_an_id_that_genie_made_up_is_no_name(id, app, name, title, file):
    assert load_network(file("a.xdsl", GENIE.format(id=id, app=app, name=name))).name == title
