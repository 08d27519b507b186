from decimal import Decimal

import numpy as np
import pytest

import pgmext as px
from pgmext import reference
from pgmext.bridge import to_model
from tests.networks import awkward_network, forward_sample, gene
from tests.reasons.causes import binary, burglary

ON = {"A": 1}, {"C": 1}, {"B": 1}


def two_causes(table, a=0.3, b=0.3):
    return binary(A=("", a), B=("", b), C=("AB", table))


def test_the_lectures_numbers():
    result = px.explaining_away(to_model(gene()), {"A": "active"}, {"C": "active"}, {"B": "active"})
    numbers = result.prior, result.given_effect, result.given_both, result.synergy
    assert numbers == pytest.approx((0.3, 207 / 403, 27 / 76, -0.33), abs=1e-14)
    assert result.summary == (
        "B=active explains away C=active: it lowers A=active from 0.514 to 0.355, "
        "still above the prior."
    )


def test_an_absent_rival_reinforces():
    result = px.explaining_away(gene(), {"A": "active"}, {"C": "active"}, {"B": "inactive"})
    assert (result.verdict, result.given_both) == ("reinforces", pytest.approx(18 / 25))


@pytest.mark.parametrize("state", ["active", "inactive"])
def test_a_rival_that_goes_the_way_of_the_effect_reinforces_in_both_functions(state):
    findings = {"C": "inactive"}, {"B": "active"}
    (pair,) = px.explain(gene(), {"A": state}, findings[0] | findings[1]).pairs
    assert px.explaining_away(gene(), {"A": state}, *findings).verdict == "reinforces"
    assert pair.verdict == "reinforces"


def test_evidence_against_the_cause_is_told_as_such():
    result = px.explaining_away(gene(), {"A": "active"}, {"C": "inactive"}, {"B": "active"})
    assert result.summary == (
        "B=active reinforces C=inactive: it lowers A=active from 0.156 to 0.125."
    )
    assert "the effect is stronger evidence against A=active" in " ".join(str(result).split())


def test_a_rival_that_undoes_a_fall_explains_it_away():
    result = px.explaining_away(gene(), {"A": "inactive"}, {"C": "active"}, {"B": "active"})
    assert result.summary == (
        "B=active explains away C=active: it raises A=inactive from 0.486 to 0.645, "
        "still below the prior."
    )


def test_an_effect_that_does_not_move_the_cause_leaves_nothing_to_explain_away():
    result = px.explaining_away(two_causes([[0.1, 0.9], [0.9, 0.1]], b=0.5), *ON)
    assert result.verdict == "reinforces"
    assert "alone does not move the cause" in result.summary


def many_effects(count, chances):
    effects = {f"x{i}": ("AB", chances) for i in range(count)}
    network = binary(A=("", 0.3), B=("", 0.3), **effects)
    return px.explaining_away(network, {"A": 1}, dict.fromkeys(effects, 1), {"B": 1})


@pytest.mark.parametrize("count", [120, 400])
def test_the_synergy_of_many_findings_does_not_underflow(count):
    result = many_effects(count, [[0.01, 0.02], [0.02, 0.0201]])
    expected = Decimal("0.000201") ** count - Decimal("0.0004") ** count
    assert result.synergy < 0
    assert f"= {expected:.2e}, is negative" in " ".join(str(result).split())


def test_a_rival_that_is_all_but_certain_has_no_effect_only_to_within_rounding():
    result = many_effects(120, [[0.1, 0.6], [0.7, 0.9]])
    assert "no effect, to one part in a billion, on A=1" in result.summary


def test_a_cause_too_certain_for_a_float_moves_in_log_odds():
    result = many_effects(400, [[0.001, 0.01], [0.9, 0.9]])
    after = np.log(3 / 7) + 400 * np.log(90)
    assert "explains away" in result.summary
    assert "lowers the log odds of A=1" in result.summary
    assert f"to {after:.6g}, still above" in result.summary


def test_causes_that_need_each_other_reinforce():
    result = px.explaining_away(two_causes([[0.1, 0.1], [0.1, 0.9]]), *ON)
    assert (result.verdict, result.synergy) == ("reinforces", pytest.approx(0.08))


def test_a_likelihood_that_factorises_has_no_effect_whatever_the_rounding():
    result = px.explaining_away(two_causes(np.outer([0.1, 0.7], [0.3, 0.9]), 0.37, 0.11), *ON)
    assert (result.verdict, result.synergy) == ("no effect", 0)


@pytest.mark.parametrize("prior", [1e-14, 1 - 1e-12])
def test_a_cause_that_is_nearly_impossible_or_certain_is_still_explained_away(prior):
    result = px.explaining_away(two_causes([[0.1, 0.7], [0.6, 0.9]], a=prior), *ON)
    assert result.verdict == "explains away"


@pytest.mark.parametrize(
    ("table", "ending"),
    [([[0, 1], [1, 1]], "back to the prior."), ([[0.1, 0.9], [0.9, 0.1]], "below the prior.")],
)
def test_the_summary_says_where_the_belief_ends(table, ending):
    assert px.explaining_away(two_causes(table), *ON).summary.endswith(ending)


def test_a_descendant_stands_in_for_the_effect():
    result = px.explaining_away(burglary(), {"B": 1}, {"J": 1}, {"E": 1})
    calls = [0.05 + 0.85 * alarm for alarm in (0.95, 0.94, 0.29, 0.001)]
    assert (result.verdict, result.likelihoods) == ("explains away", pytest.approx(calls))


def test_several_findings_can_be_the_effect():
    result = px.explaining_away(burglary(), {"B": 1}, {"J": 1, "M": 1}, {"E": 1})
    assert result.given_effect == pytest.approx(0.284, abs=5e-4)  # Russell and Norvig's answer


def test_synergy_is_not_offered_as_the_reason_for_dependent_causes():
    network = binary(A=("", 0.3), B=("A", [0.05, 0.95]), C=("AB", [[0.1, 0.7], [0.6, 0.9]]))
    result = px.explaining_away(network, *ON)
    assert (result.verdict, result.independent) == ("reinforces", False)
    assert result.synergy == pytest.approx(-0.33)
    assert "synergy" not in str(result)


def test_an_observed_common_parent_makes_the_causes_independent_again():
    network = binary(
        Z=("", 0.5), A=("Z", [0.1, 0.8]), B=("Z", [0.2, 0.9]), C=("AB", [[0.1, 0.7], [0.6, 0.9]])
    )
    assert not px.explaining_away(network, *ON).independent
    assert "product synergy" in str(px.explaining_away(network, *ON, evidence={"Z": 1}))


def test_causes_that_stay_separated_are_said_to_be():
    network = binary(A=("", 0.3), B=("", 0.3), C=("A", [0.1, 0.9]))
    assert "d-separated: no path joins them" in str(px.explaining_away(network, *ON))


def test_a_certain_rival_has_no_synergy():
    result = px.explaining_away(two_causes([[0.1, 0.7], [0.6, 0.9]], b=1), *ON)
    assert (result.verdict, result.synergy) == ("no effect", None)
    assert "already certain" in str(result)


@pytest.fixture(scope="module")
def random_cases():
    """Results on awkward networks, each with the joint of its three events by brute force."""
    rng, cases = np.random.default_rng(0), []
    while len(cases) < 250:
        network = awkward_network(rng, most=6)
        if len(network) < 4:
            continue
        row, roles = forward_sample(rng, network, 1)[:, 0], rng.permutation(len(network)).tolist()
        findings = [{v: row[v]} for v in roles[:4]]
        result = px.explaining_away(network, *map(network.decode, findings))
        joint, states = reference.joint_table(network), np.indices(network.cards)
        cause, effect, rival, other = (states[v] == row[v] for v in roles[:4])
        events = np.zeros((2, 2, 2))
        np.add.at(events, (1 * cause, 1 * effect, 1 * rival), joint * other)
        cases.append((result, events / events.sum()))
    return cases


def test_the_three_probabilities_equal_the_joint_tables(random_cases):
    for result, events in random_cases:
        slices = events, events[:, 1], events[:, 1, 1]
        expected = [table[1].sum() / table.sum() for table in slices]
        assert [result.prior, result.given_effect, result.given_both] == pytest.approx(expected)


def test_synergy_sets_each_named_state_against_the_rest(random_cases):
    for result, events in random_cases:
        if events.sum(axis=1).all():
            expected = np.linalg.det(events[:, 1] / events.sum(axis=1))
            assert result.synergy == pytest.approx(expected, abs=1e-12)
        else:
            assert result.synergy is None


def test_a_rival_explains_away_exactly_when_it_goes_against_the_effect(random_cases):
    seen = set()
    for result, events in random_cases:
        beliefs = [
            joint[1].sum() / joint.sum() for joint in (events, events[:, 1], events[:, 1, 1])
        ]
        push, move = np.sign(np.diff(beliefs).round(13))
        expected = "explains away" if push * move < 0 else "reinforces" if move else "no effect"
        assert result.verdict == expected
        seen.add((push, move))
    assert seen >= {(1, 1), (1, -1), (-1, 1), (-1, -1), (1, 0)}


def test_the_sign_of_synergy_is_the_direction_of_the_move_for_independent_causes(random_cases):
    seen = {
        (np.sign(result.synergy), np.sign(round(result.change, 13)))
        for result, _ in random_cases
        if result.independent and result.synergy is not None
    }
    assert seen == {(-1, -1), (0, 0), (1, 1)}


def test_every_report_carries_its_verdict(random_cases):
    assert all(result.verdict in str(result) for result, _ in random_cases)


def test_a_rival_that_rules_out_the_effect_is_impossible_evidence():
    with pytest.raises(px.ImpossibleEvidenceError):
        px.explaining_away(two_causes([[0.1, 0], [0.6, 0]]), *ON)


@pytest.mark.parametrize(
    ("roles", "message"),
    [
        (({"A": 1}, {"C": 1}, {"A": 0}), "'A' is in both the cause and the rival"),
        ((*ON, {"C": 1}), "'C' is in both the effect and the evidence"),
        (({"A": 1, "B": 1}, {"C": 1}, {}), "cause must be one variable"),
        (({"A": 1}, {}, {"B": 1}), "at least one"),
        (("A", "C", "B"), "mapping from variable to state"),
    ],
)
def test_bad_roles_are_refused_with_the_cause(roles, message):
    with pytest.raises(px.PgmextError, match=message):
        px.explaining_away(two_causes([[0.1, 0.7], [0.6, 0.9]]), *roles)
