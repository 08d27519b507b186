"""Files from other tools give their known values, and ours open in other tools."""

import gzip
import json
import subprocess
import sys
from itertools import product

import numpy as np
import pytest

import pgmext as px
from pgmext import reference
from pgmext.bridge import as_network
from pgmext.engine import Engine
from pgmext.io import find_network, load_network, read_evidence, save_network
from pgmext.io.networks.examples import standard_files
from tests.io.samples import INPUTS, everything, hard_labels, numbers
from tests.networks import gene


@pytest.mark.parametrize(
    ("name", "event"),
    [
        ("no-final-newline.bif", {"Wet": "yes"}),
        ("default-row.bif", {"Wet": "yes"}),
        ("comments.net", {"Wet": "yes"}),
        ("standard.uai", {"var_2": 1}),
        ("deterministic.xdsl", {"Mow": "later"}),
    ],
)
def test_the_garden_is_wet_three_times_in_ten(name, event):
    network = as_network(px.read_network(INPUTS / name))
    assert reference.probability(network, event) == pytest.approx(0.3, abs=1e-12)


def test_other_tools_files_give_their_published_marginals(reference_data):
    folder = reference_data / "networks"
    for name, marginals in json.loads((folder / "prior_marginals.json").read_text()).items():
        network = load_network(folder / name)
        assert set(network.variables) == set(marginals)
        for variable, states in marginals.items():
            found = {state: reference.probability(network, {variable: state}) for state in states}
            assert found == pytest.approx(states, abs=1e-12), (name, variable)


def test_an_influence_diagram_from_genie_is_refused_by_name(reference_data):
    with pytest.raises(px.ParseError, match="line 33: 'Holme_s_decision' is a decision node"):
        load_network(reference_data / "networks" / "genie_decision.xdsl")


def test_competition_files_give_their_published_probability_of_evidence(reference_data):
    folder = reference_data / "uai"
    for name, answers in json.loads((folder / "answers.json").read_text()).items():
        network = load_network(folder / f"{name}.uai")
        evidence = network.encode(read_evidence(folder / f"{name}.uai.evid", network))
        found = Engine(network).log_probability(evidence) / np.log(10)
        assert found == pytest.approx(answers["log10_pr"], abs=1e-9), name


def test_the_built_in_gene_network_is_the_lectures():
    assert everything(find_network("gene")) == everything(gene())


def test_the_built_in_fruit_network_is_the_lectures():
    found = reference.probability(find_network("fruit"), {"Box": "red"}, {"Fruit": "orange"})
    assert found == pytest.approx(2 / 3)


def test_all_24_standard_networks_are_found():
    assert len(standard_files()) == 24


@pytest.mark.parametrize(
    ("name", "nodes", "arcs", "parameters"),  # as the bnlearn repository lists them
    [("alarm", 37, 46, 509), ("child", 20, 25, 230), ("munin", 1041, 1397, 80592)],
)
def test_a_standard_network_has_its_published_size(name, nodes, arcs, parameters):
    network = find_network(name)
    free = sum(table[..., 1:].size for table in network.cpds)
    assert (len(network), len(network.edges), free) == (nodes, arcs, parameters)


def test_an_example_is_a_fresh_valid_pgmpy_model():
    px.example_network("asia").remove_node("asia")
    model = px.example_network("Asia")
    assert model.check_model() and len(model) == 8


def test_a_mistyped_example_offers_the_near_name():
    with pytest.raises(px.PgmextError, match="Did you mean 'alarm'"):
        px.example_network("alram")


def test_a_file_comes_before_a_built_in_of_its_name(file, monkeypatch):
    monkeypatch.chdir(file("alarm", (INPUTS / "comments.net").read_bytes()).parent)
    assert find_network("alarm").variables == ("Rain", "Sprinkler", "Wet")


def test_reading_a_network_imports_neither_pandas_nor_pgmpy():
    code = "import sys, pgmext.io as io; io.find_network('asia'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "pgmext.io.networks.bif" in modules and not {"pandas", "pgmpy"} & set(modules)


def read_with_pgmpy(path):
    from pgmpy import readwrite

    reader = getattr(readwrite, f"{path.suffix[1:].upper()}Reader")
    return as_network(reader(str(path)).get_model())


def by_name(network):
    return {
        name: ([network.variables[u] for u in network.parents[v]], network.given_cpds[v].tolist())
        for v, name in enumerate(network.variables)
    }


@pytest.mark.parametrize("format", ["net", "xmlbif", "xdsl", "bif"])
def test_pgmpy_reads_our_numbers(format, tmp_path):
    network = find_network("survey")
    save_network(network, tmp_path / f"survey.{format}")
    assert by_name(read_with_pgmpy(tmp_path / f"survey.{format}")) == by_name(network)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["alarm", "child", "hailfinder", "insurance", "win95pts"])
def test_a_standard_network_reads_as_pgmpy_reads_it(name, file):
    path = file("packed.bif", gzip.decompress(standard_files()[name].read_bytes()))
    assert numbers(load_network(path)) == numbers(read_with_pgmpy(path))


@pytest.mark.parametrize("format", ["bif", "net", "bifxml"])
@pytest.mark.parametrize("name", ["child", "hard labels"])
def test_pyagrum_reads_our_numbers(name, format, tmp_path):
    pyagrum = pytest.importorskip("pyagrum")
    network = find_network(name) if name == "child" else hard_labels()
    network = network.with_cpds(table.round(12) for table in network.cpds)
    save_network(network, tmp_path / f"ours.{format}")
    theirs = pyagrum.loadBN(str(tmp_path / f"ours.{format}"))
    for v, table in enumerate(network.cpds):
        names = [theirs.variable(u).name() for u in network.family(v)]
        cells = product(*map(range, table.shape))
        found = [theirs.cpt(v)[dict(zip(names, cell, strict=True))] for cell in cells]
        assert found == pytest.approx(table.ravel(), abs=1e-7)


def test_an_xdsl_file_from_pyagrum_holds_what_pyagrum_held(tmp_path):
    pyagrum = pytest.importorskip("pyagrum", "3.3")
    theirs = pyagrum.fastBN("A[2]->C<-B[3];D[2]->C")
    pyagrum.saveBN(theirs, str(tmp_path / "theirs.xdsl"))
    cpd = px.read_network(tmp_path / "theirs.xdsl").get_cpds("C")
    for states in product("01", "012", "01", "01"):
        entry = dict(zip("ABCD", states, strict=True))
        assert cpd.get_value(**entry) == pytest.approx(theirs.cpt("C")[entry], abs=1e-5)


def test_a_uai_file_from_pyagrum_is_refused_only_where_the_order_of_parents_matters(tmp_path):
    pyagrum = pytest.importorskip("pyagrum", "3.3")
    pyagrum.saveBN(pyagrum.fastBN("A->B->C"), str(tmp_path / "chain.uai"))
    pyagrum.saveBN(pyagrum.fastBN("A->C<-B"), str(tmp_path / "collider.uai"))
    assert load_network(tmp_path / "chain.uai").parents == ((), (0,), (1,))
    with pytest.raises(px.ParseError, match=r"line 6: .* pyAgrum reverses UAI's order"):
        load_network(tmp_path / "collider.uai")


def test_an_xdsl_file_from_an_untried_pyagrum_is_refused(file):
    text = (INPUTS / "deterministic.xdsl").read_text()
    cpt = '<cpt id="X"><state id="x"/><parents>Rain Wet</parents><probabilities/></cpt>'
    signature = '<extensions><genie app="aGrUM 9"/></extensions>'
    signed = text.replace("</nodes>", f"{cpt}</nodes>{signature}")
    with pytest.raises(px.ParseError, match="order of parents in a file from 'aGrUM 9'"):
        load_network(file("signed.xdsl", signed))
