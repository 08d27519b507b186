import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pgmext as px
from pgmext import reference
from pgmext.core import Network
from pgmext.testing import strategies
from tests.networks import gene

FEW = settings(max_examples=40, deadline=None, database=None, derandomize=True)


def pair(a, b, parents=((), (0,))):
    return Network("AB", [[0, 1]] * 2, parents, [a, b])


def shuffled(network, rng):
    order = rng.permutation(len(network)).tolist()
    states = [rng.permutation(card) for card in network.cards]
    parents, tables = [], []
    for v in order:
        axes = rng.permutation(len(network.parents[v])).tolist()
        parents.append([order.index(network.parents[v][axis]) for axis in axes])
        table = network.cpds[v][np.ix_(*(states[u] for u in network.family(v)))]
        tables.append(table.transpose(*axes, len(axes)))
    labels = [[network.states[v][s] for s in states[v]] for v in order]
    return Network([network.variables[v] for v in order], labels, parents, tables)


@FEW
@given(strategies.networks())
def test_the_order_of_nodes_states_and_parents_does_not_matter(network):
    result = px.compare_networks(network, shuffled(network, np.random.default_rng(0)))
    assert result.ok and not (result.edges or result.cells)


@FEW
@given(strategies.networks(), st.integers(0, 1000))
def test_the_verdict_is_that_of_the_joint_tables(network, seed):
    rng, tables = np.random.default_rng(seed), [table.copy() for table in network.cpds]
    table = tables[rng.integers(len(network))]
    column = tuple(rng.integers(card) for card in table.shape[:-1])
    table[column] = np.roll(table[column], 1)
    other = network.with_cpds(tables)
    same = np.allclose(reference.joint_table(network), reference.joint_table(other), 0, 1e-12)
    assert px.compare_networks(network, other).ok == same


def test_a_reversed_edge_can_give_the_same_distribution():
    forward = pair([0.4, 0.6], [[0.25, 0.75], [0.75, 0.25]])
    backward = pair([[2 / 11, 9 / 11], [2 / 3, 1 / 3]], [0.55, 0.45], [(1,), ()])
    result = px.compare_networks(forward, backward)
    assert result.ok and result.disagreements == []
    assert [edge[:3] for edge in result.edges] == [("edge A → B", "present", "reversed")]


def test_equal_marginals_are_not_the_same_distribution():
    linked = pair([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]])
    result = px.compare_networks(pair([0.5, 0.5], [0.5, 0.5], [(), ()]), linked)
    assert not result.ok and result.moved is None


@pytest.mark.parametrize(("chance", "same"), [(0, True), (1e-12, False)])
def test_a_column_matters_unless_it_cannot_occur(chance, same):
    a, b = (pair([1 - chance, chance], [[0.5, 0.5], [p, 1 - p]]) for p in (0.2, 0.7))
    assert px.compare_networks(a, b).ok == same


def test_the_possible_differs_from_the_impossible():
    a, b = (pair([1 - p, p], np.eye(2)) for p in (1e-10, 0))
    assert not px.compare_networks(a, b).ok


@pytest.mark.parametrize(("tolerance", "same"), [(1e-9, False), (1e-5, True)])
def test_a_millionth_is_a_difference_unless_the_tolerance_is_wider(tolerance, same):
    a, b = (pair([p, 1 - p], np.eye(2)) for p in (0.3, 0.300001))
    assert px.compare_networks(a, b, tolerance).ok == same


def test_the_cell_that_changed_and_the_marginal_that_moves_are_named():
    tables = [table.copy() for table in gene().cpds]
    tables[2][1, 1] = [0.2, 0.8]
    result = px.compare_networks(gene(), gene().with_cpds(tables))
    assert result.cells[0][:3] == ("P(C=active | A=inactive, B=inactive)", 0.1, 0.2)
    assert result.moved == ("C", "active", pytest.approx(0.403), pytest.approx(0.403 + 0.049))


def test_other_variables_and_states_are_named():
    a = Network("AB", ["xy", "xy"], [(), ()], [[1, 0]] * 2)
    b = Network("AC", ["xz", "xy"], [(), ()], [[1, 0]] * 2)
    subjects = [found.subject for found in px.compare_networks(a, b).disagreements]
    assert subjects == ["states of A", "variable B", "variable C"]


def test_whole_number_states_equal_their_spellings():
    a, b = (Network("A", [states], [()], [[0.3, 0.7]]) for states in ([1, 2], ["1", "2"]))
    assert px.compare_networks(a, b).ok


@pytest.mark.parametrize("tolerance", [-1, float("nan"), 1])
def test_a_senseless_tolerance_is_refused(tolerance):
    with pytest.raises(px.PgmextError, match="tolerance"):
        px.compare_networks(gene(), gene(), tolerance)


@pytest.mark.parametrize("tolerance", [-1, float("nan"), "1e-9", None])
def test_a_tolerance_that_is_no_small_number_is_refused(tolerance):
    with pytest.raises(px.PgmextError, match="tolerance must be at least 0"):
        px.compare_networks(gene(), gene(), tolerance=tolerance)


def test_a_comparison_is_as_true_as_its_verdict():
    gene = px.example_network("gene")
    assert px.compare_networks(gene, gene)
    assert not px.compare_networks(gene, px.example_network("fruit"))


def test_networks_too_large_to_compare_are_not_called_different():
    old, new = px.example_network("gene"), px.example_network("gene")
    new.get_cpds("A").values[:] = [0.4, 0.6]
    result = px.compare_networks(old, new, max_memory=1)
    assert not result and str(result).startswith("Not shown to be the same")
