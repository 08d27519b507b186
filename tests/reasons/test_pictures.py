import networkx as nx
import pytest

import pgmext as px
from pgmext.io import find_network
from pgmext.reasons import pictures
from pgmext.report.pictures import GREEN, INK, PURPLE, RED
from tests.networks import gene

LECTURE = nx.DiGraph([("a", "e"), ("f", "e"), ("f", "b"), ("e", "c")])


@pytest.fixture
def drawn(monkeypatch):
    """What a result asks to have drawn: its nodes by label, and its edges' colours."""
    monkeypatch.setattr(pictures, "draw_graph", lambda nodes, edges, *_: (nodes, edges))

    def look(result):
        nodes, edges = result.plot()
        colours = {(nodes[edge.tail].label, nodes[edge.head].label): edge.colour for edge in edges}
        return {node.label: node for node in nodes}, colours

    return look


def test_an_open_path_and_the_way_down_to_its_opener_are_coloured(drawn):
    _, colours = drawn(px.trace_dseparation(LECTURE, "a", "b", "c"))
    assert colours == {("a", "e"): GREEN, ("f", "e"): GREEN, ("f", "b"): GREEN, ("e", "c"): PURPLE}


def test_a_blocker_has_another_colour_than_evidence_against(drawn):
    evidence = {"either": "yes", "xray": "yes", "tub": "yes"}
    nodes, colours = drawn(px.explain(find_network("asia"), {"lung": "yes"}, evidence))
    assert (nodes["either"].outline, colours["tub", "either"]) == (INK, RED)


def test_blockers_are_ringed(drawn):
    nodes, _ = drawn(px.trace_dseparation(LECTURE, "a", "b", "f"))
    assert {label for label, node in nodes.items() if node.outline == INK} == {"e", "f"}


@pytest.mark.parametrize(
    "result",
    [
        px.explain(gene(), "A", {"C": "active", "B": "active"}),
        px.explaining_away(gene(), {"A": "active"}, {"C": "active"}, {"B": "active"}),
    ],
)
def test_boxes_hold_posteriors_and_observed_states(drawn, result):
    nodes, _ = drawn(result)
    assert dict(nodes["A"].bars) == pytest.approx({"active": 27 / 76, "inactive": 49 / 76})
    assert nodes["C"].note.startswith("= active")


def test_of_a_large_network_only_the_paths_are_drawn(drawn):
    nodes, _ = drawn(px.explain(find_network("alarm"), "HYPOVOLEMIA", {"CVP": "HIGH"}))
    assert set(nodes) == {"HYPOVOLEMIA", "LVEDVOLUME", "CVP"}


def test_a_very_long_path_loses_its_middle_but_not_its_blocker(drawn):
    nodes, _ = drawn(px.trace_dseparation(nx.path_graph(5000, nx.DiGraph), 0, 4999, 3000))
    assert len(nodes) < 25
    assert nodes["3000"].outline == INK


def test_a_valid_adjustment_is_drawn_with_a_path_that_it_blocks(drawn):
    nodes, colours = drawn(px.check_adjustment(find_network("asia"), "lung", "dysp", "smoke"))
    assert (nodes["smoke"].outline, colours["smoke", "bronc"]) == (INK, INK)
