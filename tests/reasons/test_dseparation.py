import gc
import json
import pickle
from itertools import pairwise

import networkx as nx
import pytest

import pgmext as px
from pgmext.bridge import to_model
from tests.networks import gene

LECTURE = nx.DiGraph([("a", "e"), ("f", "e"), ("f", "b"), ("e", "c")])


def diamonds(count):
    """A chain of diamonds, with 2**count paths from 0 to `count`."""
    return nx.DiGraph(
        edge for at in range(count) for s in "lr" for edge in pairwise([at, f"{s}{at}", at + 1])
    )


@pytest.mark.parametrize(
    ("edges", "role", "blocked_when_observed"),
    [
        (["ca", "cb"], "tail-to-tail", True),
        (["ac", "cb"], "head-to-tail", True),
        (["bc", "ca"], "head-to-tail", True),
        (["ac", "bc"], "head-to-head", False),
    ],
)
@pytest.mark.parametrize("observed", [False, True])
def test_the_three_ways_that_arrows_meet(edges, role, blocked_when_observed, observed):
    result = px.trace_dseparation(nx.DiGraph(map(tuple, edges)), "a", "b", ["c"] * observed)
    (step,) = result.paths[0].steps
    blocked = observed == blocked_when_observed
    assert (step.role, step.blocks, result.separated) == (role, blocked, blocked)


def test_the_lectures_path_is_opened_by_the_colliders_descendant():
    result = px.trace_dseparation(LECTURE, "a", "b", given="c")
    assert [(step.node, step.opened_by) for step in result.open_path.steps] == [
        ("e", "c"),
        ("f", None),
    ]


def test_the_lectures_path_is_blocked_at_f_and_at_e_too():
    result = px.trace_dseparation(LECTURE, "a", "b", given="f")
    assert result.separated
    assert [step.node for step in result.paths[0].blockers] == ["e", "f"]


def test_every_path_and_verdict_agrees_with_dagitty(reference_data):
    graphs = json.loads((reference_data / "dagitty_paths.json").read_text())
    for published in graphs.values():
        graph = nx.empty_graph(published["nodes"], nx.DiGraph)
        graph.add_edges_from((a, b) for a, _, b in published["edges"])
        for query in published["queries"]:
            result = px.trace_dseparation(graph, query["x"], query["y"], query["z"], max_paths=300)
            assert result.separated == query["dseparated"]
            assert result.truncated == (query["paths"] is None)
            if not result.truncated:
                ours = [
                    (str(p).replace("→", "->").replace("←", "<-"), p.open) for p in result.paths
                ]
                assert sorted(ours) == sorted((p["path"], p["open"]) for p in query["paths"])


def test_pgmpys_models_and_dags_are_graphs():
    from pgmpy.base import DAG

    for graph in (to_model(gene()), DAG([("A", "C"), ("B", "C")], latents={"B"})):
        assert px.trace_dseparation(graph, "A", "B", "C").open_path.nodes == ("A", "C", "B")


def test_sets_are_connected_if_any_two_members_are():
    result = px.trace_dseparation(LECTURE, {"a", "c"}, ["b"])
    assert [(str(path), path.open) for path in result.paths] == [
        ("c ← e ← f → b", True),
        ("a → e ← f → b", False),
    ]


def test_a_tuple_can_be_one_node():
    graph = nx.DiGraph([((0, 0), (0, 1)), ((0, 1), (1, 1))])
    assert px.trace_dseparation(graph, (0, 0), (1, 1), given=(0, 1)).separated


@pytest.mark.parametrize(("max_paths", "truncated"), [(0, True), (7, True), (8, False), (9, False)])
def test_a_listing_is_truncated_only_if_a_path_is_left_out(max_paths, truncated):
    result = px.trace_dseparation(diamonds(3), 0, 3, max_paths=max_paths)
    assert (len(result.paths), result.truncated) == (min(max_paths, 8), truncated)
    assert ("listing stopped" in str(result)) == truncated


def test_two_to_the_hundred_blocked_paths_get_a_verdict_and_a_hundred_listed():
    result = px.trace_dseparation(diamonds(100), 0, 100, given=50)
    assert (result.separated, len(result.paths), result.truncated) == (True, 100, True)


def test_the_report_of_a_very_long_path_shows_its_blocker_on_one_screen():
    text = str(px.trace_dseparation(nx.path_graph(5000, nx.DiGraph), 0, 4999, given=3000))
    assert "3000 is observed" in text
    assert len(text) < 1000


def test_later_changes_to_the_graph_do_not_reach_the_result():
    graph = LECTURE.copy()
    result = px.trace_dseparation(graph, "a", "b")
    graph.add_edge("a", "b")
    assert len(result.paths) == 1


def test_a_result_can_be_pickled_before_its_paths_are_listed():
    copy = pickle.loads(pickle.dumps(px.trace_dseparation(LECTURE, "a", "b", "c")))
    assert [str(path) for path in copy.paths] == ["a → e ← f → b"]


def test_json_holds_the_paths():
    data = json.loads(px.trace_dseparation(LECTURE, "a", "b", "c").render("json"))
    assert (data["separated"], data["truncated"]) == (False, False)
    assert data["paths"][0]["steps"][0] == {
        "node": "e",
        "role": "head-to-head",
        "observed": False,
        "blocks": False,
        "opened_by": "c",
    }


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((LECTURE, "a", "B"), "Did you mean 'b'"),
        ((LECTURE, "a", "a"), "'a' is in both x and y"),
        ((LECTURE, "a", "b", ["b"]), "'b' is in both y and given"),
        ((LECTURE, [], "b"), "x is empty"),
        ((LECTURE, "a", "b", (), -1), "max_paths"),
        ((list(LECTURE.edges), "a", "b"), "DiGraph"),
        ((nx.cycle_graph(3, nx.DiGraph), 0, 1), "cycle"),
    ],
)
def test_a_bad_query_is_refused_with_the_cause(arguments, message):
    with pytest.raises(px.PgmextError, match=message):
        px.trace_dseparation(*arguments)
    assert gc.isenabled()


def test_a_state_that_the_model_lacks_is_refused():
    with pytest.raises(px.PgmextError, match="Unknown state 'nonsense'"):
        px.trace_dseparation(px.example_network("asia"), "lung", "tub", {"either": "nonsense"})


def test_a_bare_graph_takes_any_state():
    graph = nx.DiGraph([("a", "c"), ("b", "c")])
    assert not px.trace_dseparation(graph, "a", "b", {"c": "anything"}).separated
