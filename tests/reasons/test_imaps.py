import networkx as nx
import numpy as np
import pytest
from pgmpy.factors.discrete import DiscreteFactor

import pgmext as px
from course_models import fruit_joint
from pgmext import reference
from pgmext.bridge import as_network
from tests.networks import awkward_network, gene


def joint_of(network):
    states = {name: list(own) for name, own in zip(network.variables, network.states, strict=True)}
    return DiscreteFactor(list(states), network.cards, reference.joint_table(network), states)


def factorises(graph, network):
    """Whether the product of the graph's conditional distributions gives the joint table back."""
    joint = reference.joint_table(network)
    product = np.ones_like(joint)
    for name in graph:
        family = network.select([name, *graph.predecessors(name)])
        margin = joint.sum(tuple(set(range(joint.ndim)) - set(family)), keepdims=True)
        product = product * margin / np.maximum(margin.sum(family[0], keepdims=True), 1e-300)
    return np.allclose(product, joint, rtol=1e-7, atol=0)


def reordered(count):
    for seed in range(count):
        rng = np.random.default_rng(seed)
        network = awkward_network(rng, most=6)
        order = [network.variables[v] for v in rng.permutation(len(network))]
        yield network, order, px.network_from_joint(joint_of(network), order)


def test_the_chain_rule_gives_the_same_joint_in_any_order():
    for network, order, model in reordered(40):
        expected = reference.joint_table(network).transpose(network.select(order))
        assert reference.joint_table(as_network(model)) == pytest.approx(expected, abs=1e-12)
        assert all(order.index(parent) < order.index(child) for parent, child in model.edges)


def test_no_edge_of_the_result_can_go():
    for network, _, model in reordered(40):
        for edge in model.edges:
            graph = nx.DiGraph(model)
            graph.remove_edge(*edge)
            assert not factorises(graph, network)


def test_the_fruit_boxes_turned_round_hold_the_lectures_posteriors():
    model = px.network_from_joint(fruit_joint(), ["Fruit", "Box"])
    assert model.check_model()
    assert model.get_cpds("Box").get_value(Box="red", Fruit="apple") == pytest.approx(2 / 11)


def test_a_dependence_among_rare_events_keeps_its_edge():
    rare = DiscreteFactor(["A", "B"], [2, 2], [[0.5, 1e-14], [0.5, 3e-14]])
    assert list(px.network_from_joint(rare).edges) == [("A", "B")]


def test_the_verdict_and_the_spare_edges_match_the_factorisation():
    verdicts = set()
    for seed in range(80):
        rng = np.random.default_rng(seed)
        network = awkward_network(rng, most=5)
        order = [network.variables[v] for v in rng.permutation(len(network))]
        graph = nx.DiGraph({name: [] for name in order})
        graph.add_edges_from(
            (a, b) for at, b in enumerate(order) for a in order[:at] if rng.random() < 0.6
        )
        check = px.check_imap(graph, joint_of(network))
        assert check.ok == bool(check) == factorises(graph, network)
        assert check.ok == (check.factorisation_error < 1e-12)
        spare = [e for e in graph.edges if factorises(nx.restricted_view(graph, [], [e]), network)]
        assert set(check.spare_edges) == set(spare)
        verdicts.add(check.ok)
    assert verdicts == {True, False}


def test_a_failed_independence_shows_its_cell():
    check = px.check_imap(nx.DiGraph(["AC", "CB"]), joint_of(gene()))
    example = check.independencies[0].counterexample
    assert example.states == {"B": "active", "C": "active", "A": "inactive"}
    assert (example.given_all, example.given_parents) == pytest.approx((147 / 196, 228 / 403))
    assert "P(B=active | C=active, A=inactive) = 0.750, but" in str(check)


@pytest.mark.parametrize(
    ("order", "message"),
    [
        (["Box"], "has Fruit, but the order does not"),
        (["Box", "Fruit", "Box"], "'Box' appears more than once"),
        (["Box", "fruit"], "Did you mean 'Fruit'"),
        ({"Box", "Fruit"}, "A set has no order"),
    ],
)
def test_a_bad_order_is_named(order, message):
    with pytest.raises(px.PgmextError, match=message):
        px.network_from_joint(fruit_joint(), order)


@pytest.mark.parametrize(
    ("values", "message"), [([3, 1], "sums to 4"), ([1.5, -0.5], "negative"), ([np.nan, 1], "NaN")]
)
def test_a_table_that_is_no_distribution_is_refused(values, message):
    with pytest.raises(px.PgmextError, match=message):
        px.network_from_joint(DiscreteFactor(["A"], [2], values))
