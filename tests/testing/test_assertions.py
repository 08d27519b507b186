import pytest
from hypothesis import Phase, find, settings
from pgmpy.inference import VariableElimination

from pgmext.testing import assert_agrees, assert_same_network, strategies
from tests.crosscheck.cases import AB, network, nudged, plant


def test_assert_agrees_fails_with_the_report(monkeypatch):
    plant(monkeypatch, VariableElimination, "map_query", lambda best: dict.fromkeys(best, 1))
    with pytest.raises(AssertionError, match="map_query disagrees"):
        assert_agrees(network(AB), engine=VariableElimination)


def test_assert_same_network_sees_a_changed_table():
    changed = network(AB)
    nudged(changed.get_cpds("B"))
    with pytest.raises(AssertionError, match=r"P\(B=0 \| A=0\) +0.9 +0.900001"):
        assert_same_network(network(AB), changed)


def test_assert_same_network_sees_an_idle_edge():
    a, b = (network({**AB, "B": table}) for table in (("", [0.3]), ("A", [0.3, 0.3])))
    with pytest.raises(AssertionError, match="edge A → B"):
        assert_same_network(a, b)


@pytest.mark.parametrize(
    "awkward",
    [
        lambda n: 1 in n.cards,
        lambda n: any(list(own) != sorted(own) for own in n.parents),
        lambda n: any(not table.all() for table in n.cpds),
        lambda n: (
            len({t.tobytes() for t in n.cpds if t.size > 4}) < sum(t.size > 4 for t in n.cpds)
        ),
    ],
    ids=["one state", "unsorted parents", "zeros", "repeated tables"],
)
def test_the_strategies_reach_the_awkward_cases(awkward):
    quick = settings(database=None, derandomize=True, phases=[Phase.generate], max_examples=300)
    assert awkward(find(strategies.networks(), awkward, settings=quick))
