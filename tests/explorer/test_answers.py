import re
from itertools import combinations
from pathlib import Path

import pytest

import pgmext as px
from pgmext.core import MAX_MEMORY, Network, UndirectedNetwork
from pgmext.explorer.answers import Answers
from pgmext.explorer.scenario import Scenario
from pgmext.io import find_network

INPUTS = Path(__file__).parents[1] / "inputs"


def answers(source):
    return Answers(find_network(source), source, MAX_MEMORY)


def words(answer):
    return " ".join(block.get("text", "") for block in answer["blocks"])


def test_copied_lines_run_whatever_the_labels(awkward):
    cause, test, age = map(str, awkward.variables)
    scenario = Scenario(
        {test: {"'''": 1, "\\": 0}},
        {age: "old"},
        cause,
        "</script>",
        [cause, test],
        Scenario({age: ["middle", "old"]}),
    )
    exec(Answers(awkward, "", MAX_MEMORY).python(scenario)["code"], names := {"model": awkward})
    assert names["marginals"][cause]["</script>"] == pytest.approx(0.27 / 0.41)
    assert names["pinned"][7]["old"] == pytest.approx(0.454 / 0.695)


def test_a_dynamic_file_is_unrolled_and_a_dynamic_model_is_refused_by_name(tmp_path):
    (path := tmp_path / "rain.xdsl").write_text("""<smile id="n"><nodes>
        <cpt id="Rain" dynamic="plate"><state id="yes"/><state id="no"/>
        <probabilities>0.5 0.5</probabilities></cpt></nodes>
        <dynamic numslices="3"><cpt id="Rain" order="1"><parents>Rain</parents>
        <probabilities>0.7 0.3 0.3 0.7</probabilities></cpt></dynamic></smile>""")
    page, scenario = answers(str(path)), Scenario({"Rain[0]": "yes"}, target="Rain[1]")
    assert page.beliefs(scenario)["bars"][2] == ["0.580", "0.420"]
    exec(page.python(scenario)["code"], names := {})
    assert names["marginals"]["Rain", 2]["yes"] == pytest.approx(0.58)
    with pytest.raises(px.PgmextError, match=r"not a DynamicBayesianNetwork\. Pass unroll"):
        px.explore(px.read_network(path))


def test_labels_that_read_alike_are_refused():
    with pytest.raises(px.PgmextError, match="Two labels read '1'"):
        px.explore(Network("A", [[1, "1"]], [()], [[0.5, 0.5]]))


def test_an_influence_diagram_is_refused_by_name():
    diagram = px.InfluenceDiagram.__new__(px.InfluenceDiagram)
    with pytest.raises(px.PgmextError, match="InfluenceDiagram"):
        px.explore(diagram)


def test_a_markov_network_is_explored_without_interventions():
    factors = [((0, 1), [[3, 1], [1, 3]]), ((1, 2), [[3, 1], [1, 3]])]
    page = Answers(UndirectedNetwork("ABC", ["xy"] * 3, factors), "", MAX_MEMORY)
    scenario = Scenario(
        {"B": "x"}, target="A", ends=["A", "C"], boxes=dict.fromkeys("AB", (99, 40))
    )
    assert page.beliefs(scenario)["bars"][0] == ["0.750", "0.250"]
    assert page.explanation(scenario)["waterfall"] == pytest.approx([0.5, 0.75])
    assert "A and C are separated given B" in words(page.trace(scenario))
    assert len(page.layout(scenario)["edges"]) == 1
    assert page.check(scenario)["ok"]
    with pytest.raises(px.PgmextError, match="needs a Bayesian network"):
        page.beliefs(Scenario(do={"B": "x"}))


def test_rare_states_keep_their_digits_and_only_certainty_reads_zero_or_one():
    network = Network("AB", ["xyz"] * 2, [(), ()], [[1e-9, 1 - 1e-9, 0], [0.00252, 0, 0.99748]])
    bars = Answers(network, "", MAX_MEMORY).beliefs(Scenario())["bars"]
    assert bars == [["1.00e-09", ">0.999999", "0.000"], ["0.00252", "0.000", "0.997"]]


def test_a_wrong_answer_fails_the_check(monkeypatch):
    page = answers("asia")
    outcome = page._side(Scenario())
    outcome.posteriors[outcome.query.network.variable("lung")][:] = 0.5
    monkeypatch.setattr(page, "_side", lambda _: outcome)
    verdicts = [page.check(Scenario(target=target))["ok"] for target in (None, "lung", "tub")]
    assert verdicts == [False, False, True]


def test_a_comparison_lists_only_what_moved():
    comparison = answers("asia").beliefs(Scenario({"asia": "yes"}, pinned=Scenario()))["comparison"]
    moved = [row[0].partition("=")[0] for row in comparison["blocks"][-1]["rows"]]
    assert moved == ["tub", "either", "xray", "dysp"]


def test_an_impossible_pinned_scenario_leaves_the_bars():
    answer = answers("asia").beliefs(Scenario(pinned=Scenario({"lung": "yes", "either": "no"})))
    assert "bars" in answer
    assert re.match("Nothing can be compared.*lung=yes, either=no", answer["comparison"]["error"])


def test_a_report_with_an_observed_target_gives_every_posterior_and_the_other_tabs():
    scenario = Scenario({"lung": "yes"}, target="lung", ends=["tub", "smoke"], pinned=Scenario())
    html = answers("asia").report(scenario)["html"]
    for part in ("0.909", "Compared with the pinned scenario", "tub and smoke are d-separated"):
        assert part in html
    assert html.count("About this report") <= 1


def test_a_trace_is_told_in_captions_and_ends_with_its_paths(awkward):
    trace = Answers(awkward, "", MAX_MEMORY).trace(Scenario(ends=[awkward.variables[0], "7"]))
    assert "and Age are d-connected" in words(trace)
    assert "About this report" not in words(trace)
    assert trace["edges"] == [[0, 1, True], [1, 2, True]]


@pytest.mark.parametrize("source", ["hepar2", "munin"])
def test_a_wide_network_is_folded_to_suit_a_screen_with_its_edges_still_downward(source):
    page = answers(source)
    boxes = {v["name"]: (180, 80) for v in page.outline(Scenario())["variables"]}
    layout = page.layout(Scenario(boxes=boxes))
    xs, ys = zip(*layout["centres"], strict=True)
    assert 0.7 < (max(xs) - min(xs)) / (max(ys) - min(ys)) < 2.5
    assert all(ys[parent] < ys[child] for parent, child, _ in layout["edges"])


@pytest.mark.parametrize("source", ["asia", "alarm", "hepar2", str(INPUTS / "annotated.net")])
def test_no_boxes_overlap(source):
    page = answers(source)
    boxes = {v["name"]: (180, 80) for v in page.outline(Scenario())["variables"]}
    centres = page.layout(Scenario(boxes=boxes))["centres"]
    assert all(abs(x - u) > 180 or abs(y - v) > 80 for (x, y), (u, v) in combinations(centres, 2))
