import pytest

from pgmext.core import Network, PgmextError
from pgmext.reasons import most_probable
from tests.networks import gene
from tests.reasons.causes import binary


def test_without_evidence_all_three_genes_are_inactive():
    (best,) = most_probable(gene()).configurations
    assert best.assignment == dict.fromkeys("ABC", "inactive")
    assert best.probability == pytest.approx(0.441)


def test_the_lectures_best_configuration_beats_the_marginals_picks():
    result = most_probable(gene(), {"C": "active"})
    found = result.configurations[0].probability, result.one_by_one.probability
    assert found == pytest.approx((147 / 403, 81 / 403))


def test_the_other_variables_are_summed_out_when_some_are_named():
    (best,) = most_probable(gene(), {"C": "active"}, variables=["A"]).configurations
    assert (best.assignment, best.probability) == ({"A": "active"}, pytest.approx(207 / 403))


def test_the_marginals_picks_can_be_impossible_together():
    network = Network("AB", ["xyz", "pq"], [(), (0,)], [[0.4, 0.3, 0.3], [[1, 0], [0, 1], [0, 1]]])
    assert "would pick B=q instead, and that configuration is impossible" in str(
        most_probable(network)
    )


def test_a_probability_too_small_for_a_float_is_still_printed():
    coins = binary(**{f"coin{at}": ("", 0.5) for at in range(1100)})
    assert "Its probability is 7.4e-332." in str(most_probable(coins))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"evidence": dict.fromkeys("ABC", "active")}, "No variable is left"),
        ({"evidence": {"A": "active"}, "variables": ["A"]}, "both queried and observed"),
        ({"k": 0}, "at least 1"),
    ],
)
def test_a_bad_question_is_refused_with_the_cause(arguments, message):
    with pytest.raises(PgmextError, match=message):
        most_probable(gene(), **arguments)
