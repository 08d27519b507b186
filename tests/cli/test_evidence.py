"""Findings as people mistype them."""

import pytest

from pgmext.cli.evidence import parse_assignment
from pgmext.core import Network, PgmextError, decode_evidence, encode_evidence
from tests.networks import gene

STATES = [["<30", "30-60", ">=60"], [0, 1, 2], ["low", "normal", "high"]]
NETWORK = Network(["age", "count", "rate"], STATES, [()] * 3, [[0.2, 0.3, 0.5]] * 3)


@pytest.mark.parametrize(
    ("typed", "findings"),
    [
        ("rate=low, normal", {"rate": ["low", "normal"]}),
        ("rate=low, count=0,2", {"rate": "low", "count": [0, 2]}),
        ("rate!=low rate!=high", {"rate": "normal"}),
        ("age=<30,>=60", {"age": ["<30", ">=60"]}),
        ("count=0:1, 1:2, 2:3", {"count": {0: 1, 1: 2, 2: 3}}),
    ],
)
def test_findings_are_read_as_they_were_meant(typed, findings):
    coded = encode_evidence(NETWORK, parse_assignment(NETWORK, typed.split()))
    assert decode_evidence(NETWORK, coded) == findings


@pytest.mark.parametrize(
    "typed", ["count=0,1,1", "age=0.1,0.3,0.9", "age=1,234.5", "age=1,234,567"]
)
def test_weights_and_grouped_digits_are_not_taken_for_states(typed):
    with pytest.raises(PgmextError, match="nor a list of states"):
        parse_assignment(NETWORK, [typed])


def test_a_misspelt_variable_after_a_comma_is_named_as_one():
    with pytest.raises(PgmextError, match="Unknown variable 'cont'"):
        parse_assignment(NETWORK, ["rate=low,cont=1"])


def test_an_excluded_state_is_recorded_once():
    assert parse_assignment(gene(), ["A!=active"])["A"].states == ("active",)
