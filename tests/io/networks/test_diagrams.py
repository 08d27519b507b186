"""Influence diagrams in each format that holds them."""

import pytest

import pgmext as px
from pgmext.io import load_diagram, load_network
from tests.io.samples import INPUTS, edited

UMBRELLAS = [f"umbrella.{end}" for end in ("dne", "net", "xdsl", "xml")]


@pytest.mark.parametrize("name", UMBRELLAS)
def test_each_format_gives_the_same_diagram(name):
    diagram = load_diagram(INPUTS / name)
    assert diagram.variables == ("Rain", "Take", "Comfort")
    assert diagram.kinds == ("chance", "decision", "utility")
    assert diagram.parents == ((), (0,), (0, 1))
    assert diagram.network.cpds[0].tolist() == [0.7, 0.3]
    assert diagram.utilities[2].tolist() == [[100, 20], [-5, 70]]


@pytest.mark.parametrize("name", UMBRELLAS)
def test_a_diagram_read_as_a_network_names_its_own_reader(name):
    with pytest.raises(px.ParseError, match=r"'Take' is a decision node.*read_diagram"):
        load_network(INPUTS / name)


def test_utilities_without_a_decision_are_left_aside_by_name(file):
    path = edited(file, "umbrella.net", "decision Take", "node Take")
    with pytest.warns(UserWarning, match="leaves aside Comfort"):
        assert load_network(path).variables == ("Rain", "Take")


def mau(name, parents, weights):
    return f'<mau id="{name}"><parents>{parents}</parents>{weights}</mau>'


def test_the_weights_of_nested_utilities_multiply_and_add(file):
    inner = mau("Inner", "Comfort", "<weights>3</weights>")
    total = mau("Total", "Inner Comfort", "<weights>2 -4</weights>")
    path = edited(file, "umbrella.xdsl", "</nodes>", f"{inner}{total}</nodes>")
    assert load_diagram(path).utilities[2].tolist() == [[200, 40], [-10, 140]]


@pytest.mark.parametrize(
    ("name", "old", "new", "problem"),
    [
        ("xdsl", "</nodes>", mau("M", "Comfort", "<expression/>") + "</nodes>", "an expression"),
        ("xdsl", "</nodes>", mau("M", "Rain", "<weights>1</weights>") + "</nodes>", "'Rain'"),
        ("net", "(Take | Rain)", "(Take | Comfort)", "'Comfort' cannot be a parent"),
        ("net", "-5", "1e999", "needs a finite number"),
        ("dne", "-5", "@undef", "the utility 'Comfort' at Rain=yes, Take=no, found it empty"),
        ("dne", "functable = (100", "other = (100", "expected utilities for 'Comfort'"),
    ],
)
def test_utilities_that_cannot_be_added_up_are_refused(name, old, new, problem, file):
    with pytest.raises(px.ParseError, match=problem):
        load_diagram(edited(file, f"umbrella.{name}", old, new))
