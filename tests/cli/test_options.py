import pytest
import typer
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork

import pgmext as px
from pgmext.cli.options import parse_assignment, parse_size, parse_variables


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
