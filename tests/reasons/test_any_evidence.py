"""Every kind of finding, and interventions, against a joint that is multiplied out by hand."""

import re
from itertools import product

import networkx as nx
import numpy as np
import pytest

import pgmext as px
from pgmext.core import Network, PgmextError
from pgmext.reasons import most_probable
from tests.networks import gene
from tests.reasons.whatifs import cases

ACTIVE = "active"


def test_moments_are_those_of_the_weighted_joint():
    for case in cases(60):
        name, states = case.network.variables[case.target], case.network.states[case.target]
        result = px.moments(case.network, name, case.evidence, do=case.do)
        assert result.mean[name] == pytest.approx(case.posterior(case.target) @ states)


def test_configurations_and_the_one_by_one_pick_have_their_true_probabilities():
    for case in cases(150):
        result, joint = most_probable(case.network, case.evidence, 2, do=case.do), case.joint()
        assert result.configurations[0].probability == pytest.approx(joint.max())
        for completion in (*result.configurations, result.one_by_one):
            states = case.network.encode(completion.assignment)
            index = tuple(states.get(v, slice(None)) for v in range(joint.ndim))
            assert completion.probability == pytest.approx(joint[index].sum())


def moved(network, row, value):
    """The network with one entry of a sensitivity's table at `value`, the rest in proportion."""
    v, cpds = network.variable(row.variable), [cpd.copy() for cpd in network.cpds]
    given, state = network.encode(row.given), network.state(v, row.state)
    distribution = cpds[v][tuple(given[u] for u in network.parents[v])]
    distribution[state] = 0
    if not distribution.any():
        distribution[np.arange(len(distribution)) != state] = 1
    distribution *= (1 - value) / distribution.sum()
    distribution[state] = value
    return network.with_cpds(cpds)


def test_a_sensitivity_curve_is_the_answer_of_the_changed_network():
    for case in cases(60):
        result = px.sensitivity(case.network, case.event, case.evidence, do=case.do)
        assert not set(result.table["variable"]) & set(case.do)
        for row in result.table.iloc[::3].itertuples():
            answer = case.posterior(case.target, moved(case.network, row, 0.37))[0]
            assert result.curve(row.variable, row.state, row.given)(0.37) == pytest.approx(answer)
            if not row.derivative:
                assert answer == pytest.approx(result.probability)


def test_the_sentences_of_a_sensitivity_report_are_true():
    moves = 0
    for case in cases(150, rare=True):
        result = px.sensitivity(case.network, case.event, case.evidence, do=case.do)
        text, table = " ".join(str(result).split()), result.stable_ranges()
        steps = np.minimum(table["value"], 1 - table["value"]).clip(upper=0.01)
        free, moving = steps > 1e-14, table["derivative"] != 0
        assert list(table["effect"]) == pytest.approx(list(table["derivative"] * steps), abs=1e-9)
        assert table["effect"].abs().is_monotonic_decreasing
        left_out = re.search(r"Zeros and ones, (\d+) of those", text)
        assert int(left_out[1] if left_out else 0) == (moving & ~free).sum()
        shown = [block.rows for block in result.report().blocks if hasattr(block, "rows")]
        assert not {row[1] for rows in shown for row in rows} & {"0.000", "1.000"}
        down = (table["value"] - table["low"]).where(table["low"] > 0)
        up = (table["high"] - table["value"]).where(table["high"] < 1)
        distances = (np.fmin(down, up) / steps)[free].dropna()
        assert ("No one entry" in text) == distances.empty
        if move := re.search(r"smallest move.* from ([\d.e-]+) to ([\d.e-]+)\.$", text):
            start, end = map(float, move.groups())
            assert start != end
            nearest = table.loc[distances.index[distances <= distances.min() * (1 + 1e-6)]]
            assert np.isclose(nearest["value"], start, rtol=0.01).any()
            moves += 1
    assert moves > 40


def test_a_rare_entry_is_ranked_by_its_relative_change():
    # By derivative, the cause that is a million times rarer would lead.
    effect = [[[1, 0], [0.1, 0.9]], [[0.5, 0.5], [0.05, 0.95]]]
    cpds = [[1 - 1e-3, 1e-3], [1 - 1e-9, 1e-9], effect]
    network = Network(["common", "rare", "harm"], [["no", "yes"]] * 3, [(), (), (0, 1)], cpds)
    rows = px.sensitivity(network, {"harm": "yes"}).report().blocks[1].rows
    assert rows[0][:4] == ["P(common=yes)", "0.001", "+0.500", "+5.00e-04"]
    assert rows[2][:2] == ["P(rare=yes)", "1.00e-09"]


def test_the_cpd_of_a_variable_that_is_set_has_no_curve():
    with pytest.raises(PgmextError, match="'B' is set"):
        px.sensitivity(gene(), {"C": ACTIVE}, do={"B": ACTIVE}).curve("B", ACTIVE)


def test_d_separation_is_that_of_a_cut_graph_with_an_observed_child_for_each_likelihood():
    verdicts = set()
    for case in cases(200):
        names, coded = case.network.variables, case.weights.items()
        graph = nx.empty_graph(names, nx.DiGraph)
        graph.add_edges_from((names[a], names[b]) for a, b in case.network.edges)
        graph.remove_edges_from(list(graph.in_edges(case.do)))
        soft = [names[v] for v, weights in coded if weights[weights > 0].tolist() != [1]]
        graph.add_edges_from((name, f"{name}'") for name in soft)
        given = {f"{name}'" if name in soft else name for name in [*case.evidence, *case.do]}
        for x, y in product([names[case.target]], set(names) - given - {names[case.target]}):
            result = px.trace_dseparation(case.network, x, y, case.evidence, do=case.do)
            assert result.separated == nx.is_d_separator(graph, x, y, given)
            verdicts.add(result.separated)
    assert len(verdicts) == 2


@pytest.mark.parametrize(
    ("words", "heading"),
    [
        ("gene A B --given C=active:0.9,inactive:0.2", "d-connected given a likelihood on C"),
        ("asia smoke either --given lung=yes:0.9,no:0.2", "d-connected given a likelihood on lung"),
        ("asia smoke either --given lung!=no", "d-separated given lung"),
        ("gene A B --do C", "d-separated given do(C)"),
    ],
)
def test_the_dsep_command_reads_findings(cli, words, heading):
    assert heading in cli("dsep", *words.split()).out


def test_the_mpe_command_checks_under_any_finding(cli):
    given = ["--given", "xray=yes:0.8,no:0.1", "lung=no", "tub=no"]
    status, out, _ = cli("mpe", "asia", *given, "--do", "either=yes", "--check")
    assert (status, "and the reference engine agree" in out) == (0, True)
