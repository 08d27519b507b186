import pytest
import typer
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork

import pgmext as px
from pgmext.cli.evidence import parse_assignment
from pgmext.cli.options import parse_size, parse_variables
from pgmext.core import Network, PgmextError, decode_evidence, encode_evidence
from pgmext.io import find_network


@pytest.fixture
def commas():
    """A network whose labels hold the marks that part findings."""
    model = DiscreteBayesianNetwork()
    for name, states in {"Age": ["(0,5]", "x,B=on"], "B": ["on", "off"], "u,v": ["a", "b"]}.items():
        model.add_node(name)
        model.add_cpds(TabularCPD(name, 2, [[0.5], [0.5]], state_names={name: states}))
    return px.as_network(model)


@pytest.mark.parametrize(
    "words",
    [["Age=(0,5]", "B=on"], ["Age=(0,5],B=on"], ["Age=(0,5],", "B=on"], ["B=on, Age=(0,5]"]],
)
def test_findings_are_parted_by_spaces_or_commas(commas, words):
    assert parse_assignment(commas, words) == {"Age": "(0,5]", "B": "on"}


def test_a_declared_state_is_never_split(commas):
    assert parse_assignment(commas, ["Age=x,B=on"]) == {"Age": "x,B=on"}


def test_a_declared_name_is_never_split(commas):
    assert parse_variables(commas.variables, ["u,v", "Age,B"]) == ["u,v", "Age", "B"]


@pytest.mark.parametrize(
    "command",
    [
        "explain gene A --given C=active{}B=active",
        "mpe gene --variables A{}B",
        "decide gene --on A --candidates B{}C",
        "predict gene rows.csv --variables A{}B",
    ],
)
def test_commands_take_commas_as_they_take_spaces(cli, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rows.csv").write_text("B,C\nactive,active\n")
    spaced, joined = (cli(*command.format(mark).split()) for mark in " ,")
    assert joined.status == 0
    assert joined.out == spaced.out


@pytest.mark.parametrize(
    ("text", "size"), [("4GiB", 4 * 2**30), ("1.5 gb", 1.5e9), ("500M", 5e8), ("4096", 4096)]
)
def test_a_memory_limit_is_read_in_binary_or_decimal_units(text, size):
    assert parse_size(text) == size


@pytest.mark.parametrize("text", ["", "0", "-1", "lots", "4 GiB please"])
def test_a_memory_limit_that_is_no_size_is_refused(text):
    with pytest.raises(typer.BadParameter, match="no size"):
        parse_size(text)


@pytest.mark.parametrize(
    ("word", "evidence"),
    [
        ("HR=LOW,NORMAL,BP=LOW", {"HR": ["LOW", "NORMAL"], "BP": "LOW"}),
        ("BP=LOW, HR!=HIGH", {"BP": "LOW", "HR": ["LOW", "NORMAL"]}),
        ("HR!=HIGH,LOW", {"HR": "NORMAL"}),
        ("HR=LOW:0.1,HIGH:2,NORMAL:0", {"HR": {"LOW": 0.1, "NORMAL": 0, "HIGH": 2}}),
    ],
)
def test_every_kind_of_finding_can_be_typed(word, evidence):
    alarm = find_network("alarm")
    coded = encode_evidence(alarm, parse_assignment(alarm, [word]))
    assert decode_evidence(alarm, coded) == evidence


def test_states_with_commas_can_be_listed(commas):
    assert parse_assignment(commas, ["Age=(0,5],x,B=on"]) == {"Age": ["(0,5]", "x,B=on"]}


def test_a_decimal_comma_is_not_taken_for_two_numbers():
    network = Network(["dose"], [["<3", ">=3"]], [()], [[0.5, 0.5]])
    with pytest.raises(PgmextError, match="Write a number as"):
        parse_assignment(network, ["dose=2,5"])
