import networkx as nx
import numpy as np
import pandas as pd
import pytest
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork

from pgmext.bridge import as_dag, as_network, decode_frame, encode_frame, to_model
from pgmext.core import PgmextError
from tests.networks import awkward_network


def two_nodes(parent_states):
    model = DiscreteBayesianNetwork([("A", "B")])
    model.add_cpds(
        TabularCPD("A", 3, [[0.2], [0.3], [0.5]], state_names={"A": list("xyz")}),
        TabularCPD("B", 2, [[0.1, 0.2, 0.3], [0.9, 0.8, 0.7]], ["A"], [3], parent_states),
    )
    return model


@pytest.mark.parametrize("seed", range(10))
def test_a_trip_through_pgmpy_changes_nothing(seed):
    network = awkward_network(np.random.default_rng(seed))
    model = to_model(network)
    back = as_network(model)
    assert model.check_model()
    assert (back.variables, back.states) == (network.variables, network.states)
    assert back.parents == network.parents
    assert all(map(np.array_equal, back.cpds, network.cpds))


def test_a_parents_states_in_another_order_are_matched_by_label():
    assert as_network(two_nodes({"A": list("yzx")})).cpds[1][:, 0].tolist() == [0.3, 0.1, 0.2]


def test_a_parents_states_are_never_matched_by_position():
    with pytest.raises(PgmextError, match=r"gives 'A' the states \[0, 1, 2\]"):
        as_network(two_nodes({}))


def test_a_missing_table_is_named():
    with pytest.raises(PgmextError, match="no CPD for A, B"):
        as_network(DiscreteBayesianNetwork([("A", "B")]))


def test_a_table_that_disagrees_with_the_graph_is_named():
    model = two_nodes({"A": list("xyz")})
    model.remove_edge("A", "B")
    with pytest.raises(PgmextError, match=r"'B' is conditioned on \[A\]"):
        as_network(model)


def test_an_undirected_graph_is_refused():
    with pytest.raises(PgmextError, match="not Graph"):
        as_dag(nx.path_graph(3))


@pytest.mark.parametrize("dtype", ["float64", "Int64", "object", "category", "Float32"])
def test_every_column_type_gives_the_same_codes(dtype):
    data = encode_frame(pd.DataFrame({"Dose": pd.Series([2, None, 1, 2], dtype=dtype)}))
    assert (repr(data.states), data.codes.tolist()) == ("((1, 2),)", [[1, -1, 0, 1]])


def test_declared_states_keep_their_order_and_a_missing_column_is_all_gaps():
    frame = pd.DataFrame({"B": pd.Categorical(["x", "z"], ["unused", "x", "z"])})
    data = encode_frame(frame, "AB", {"A": "pq", "B": "zyx"})
    assert data.codes.tolist() == [[-1, -1], [2, 0]]


def test_many_states_do_not_overflow_their_codes():
    frame = pd.DataFrame({"A": np.arange(300), "B": np.arange(300) % 128})
    assert decode_frame(encode_frame(frame)).astype(int).equals(frame)


def test_a_repeated_column_is_refused():
    with pytest.raises(PgmextError, match="'A' appears more than once"):
        encode_frame(pd.DataFrame([[1, 2]], columns=["A", "A"]))
