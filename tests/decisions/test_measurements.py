import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import entropy

import pgmext as px
from pgmext import reference
from tests.decisions.cases import Case, treatment
from tests.networks import gene
from tests.reasons.causes import binary

ON, OFF = "active", "inactive"


def test_information_matches_the_entropies_of_the_joint_table():
    for seed in range(50):
        case = Case(seed, intervene=False)
        network, target = case.network, case.variables[0]
        ranking = px.next_measurement(network, network.variables[target], evidence=case.findings)
        expected = {}
        for v in set(range(len(network))) - {target, *case.evidence}:
            joint = reference.posterior(network, [target, v], case.evidence)
            a, b, both = (entropy(p, base=2) for p in (joint.sum(0), joint.sum(1), joint.ravel()))
            expected[network.variables[v]] = a + b - both
        assert ranking.values.to_dict() == pytest.approx(expected, abs=1e-12)
        assert ranking.values.is_monotonic_decreasing
        assert ("Measure" in str(ranking)) == (max(expected.values(), default=0) > 1e-13)


@pytest.mark.parametrize("intervene", [False, True])
def test_the_fall_in_risk_and_each_outcomes_action_match_enumeration(intervene):
    changes = 0
    for seed in range(120 if intervene else 40):
        case = Case(seed, intervene)
        network = case.network
        ranking = px.next_measurement(network, None, case.loss, case.findings, sets=case.sets)
        now, total = case.risks()
        expected, actions = {}, {}
        for v in set(range(len(network))) - {*case.variables, *case.evidence, *case.later}:
            name = network.variables[v]
            expected[name] = now.min()
            for code, state in enumerate(network.states[v]):
                risks, chance = case.risks({v: code})
                expected[name] -= chance / total * risks.min()
                if chance:
                    actions[name, state] = case.actions[risks.argmin()]
        assert ranking.values.to_dict() == pytest.approx(expected, abs=1e-12)
        assert {(o.candidate, o.state): o.action for o in ranking.outcomes.itertuples()} == actions
        assert json.loads(ranking.render("json"))["current"] == case.actions[now.argmin()]
        changes += "then" in str(ranking)
    assert changes > 2


def test_no_gain_is_negative_and_a_separated_candidates_is_exactly_zero():
    separated = 0
    for seed in range(60):
        case = Case(seed, intervene=False)
        network, target = case.network, case.network.variables[case.variables[0]]
        for about in ({"loss": case.loss}, {"target": target}):
            ranking = px.next_measurement(network, evidence=case.findings, **about)
            targets = network.select(list(ranking.targets))
            for name, value in ranking.values.items():
                assert value >= 0
                if reference.d_separated(network, targets, [network.variable(name)], case.evidence):
                    assert value == 0
                    separated += 1
    assert separated > 20


def test_costs_come_off_the_fall_in_risk():
    # Seeing C active turns waiting (2.07) into treating (1.198).
    ranking = px.next_measurement(gene(), loss=treatment(), costs={"C": 1, "B": 0.05})
    assert list(ranking.values.items()) == [("B", -0.05), ("C", pytest.approx(0.872 - 1))]
    assert ranking.best is None
    assert "treat if active; wait if inactive" in str(ranking)


def test_tests_that_change_the_action_only_together_are_called_useless_only_alone():
    network = binary(D=("", 0.1), T1=("D", [0.2, 0.8]), T2=("D", [0.2, 0.8]))
    loss = pd.DataFrame([[0, 1], [1, 0]], ["healthy", "ill"]).rename_axis(columns="D")
    assert px.decide(network, loss, {"T1": 1, "T2": 1}).action == "ill"
    text = " ".join(str(px.next_measurement(network, loss=loss)).split())
    assert "No single measurement is worth making." in text
    assert "No result of measuring any one of T1, T2 alone could change the action." in text


def test_rounding_error_is_not_information():
    for prior in np.linspace(0.05, 0.95, 19):
        network = binary(A=("", prior), B=("", 0.5), C=("AB", [[0.1, 0.7], [0.7, 0.1]]))
        assert px.next_measurement(network, "A").best is None


def test_one_cost_applies_to_every_candidate():
    ranking = px.next_measurement(gene(), loss=treatment(), costs=0.5)
    assert ranking.values.to_dict() == pytest.approx({"C": 0.372, "B": -0.5})


def test_measuring_the_target_itself_reaches_the_ceiling():
    by_risk = px.next_measurement(gene(), loss=treatment(), candidates="A")
    assert (by_risk.values["A"], by_risk.ceiling) == pytest.approx((2.4, 2.4))
    by_bits = px.next_measurement(gene(), "A", candidates=["A"])
    assert (by_bits.values["A"], by_bits.ceiling) == pytest.approx([entropy([3, 7], base=2)] * 2)


def test_each_outcome_shows_the_state_that_it_would_make_most_probable():
    outcome = px.next_measurement(gene(), "A", candidates=["C"]).outcomes.iloc[0].tolist()
    assert outcome == ["C", ON, pytest.approx(0.403), ON, pytest.approx(207 / 403)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "Give a target"),
        ({"target": "A", "costs": {"C": 1}}, "need a loss"),
        ({"target": "A", "loss": {"C": ON}}, "Give findings as evidence="),
        ({"target": "B", "loss": treatment()}, "not about 'B'"),
        ({"target": "A", "evidence": {"C": ON}, "candidates": ["C"]}, "already observed: C"),
        ({"loss": treatment(), "costs": {"c": 1}}, "Did you mean 'C'"),
        ({"loss": treatment(), "costs": {"C": np.nan}}, "number from zero up"),
        (
            {"loss": pd.Series({ON: 1, OFF: 0}).rename_axis("A"), "sets": "B", "candidates": "C"},
            "can change C",
        ),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(px.PgmextError, match=message):
        px.next_measurement(gene(), **arguments)


def test_the_target_may_be_a_list_of_one_as_in_explain():
    assert px.next_measurement(gene(), ["A"]).best == "C"
