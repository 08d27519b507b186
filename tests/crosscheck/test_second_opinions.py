from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from pgmpy.inference import VariableElimination

from pgmext.core import Network, UndirectedNetwork
from pgmext.crosscheck import SecondOpinions, check_configuration, check_posteriors
from tests.crosscheck.cases import nudged, plant
from tests.networks import gene

ON, OFF = "active", "inactive"
C_ON = {"C": ON}


def of_a(on, off):
    return {"A": {ON: on, OFF: off}}


A_GIVEN_C = of_a(207 / 403, 196 / 403)


def test_the_lectures_posterior_is_confirmed_by_both():
    result = check_posteriors(gene(), A_GIVEN_C, C_ON)
    assert result.ok and "and the reference engine agree" in str(result)


def test_a_posterior_off_by_a_millionth_is_not():
    result = check_posteriors(gene(), of_a(207 / 403 + 1e-6, 196 / 403 - 1e-6), C_ON)
    assert not result.ok and "the reference engine is 1e-06 away" in str(result)


def test_a_joint_posterior_with_an_observed_variable_is_checked_by_both():
    result = check_posteriors(gene(), {("C", "A"): {(ON, ON): 207 / 403, (OFF, ON): 0}}, C_ON)
    assert result and len(result.errors) == 2


def test_pgmpy_is_not_said_to_confirm_a_finding_that_it_was_never_asked_about():
    result = check_posteriors(gene(), {"C": {ON: 1}}, C_ON)
    assert result and list(result.errors) == ["the reference engine"]
    assert str(result).endswith("no query about a variable that is observed or forced.")


def test_a_posterior_that_holds_nan_is_not():
    assert not check_posteriors(gene(), of_a(207 / 403, np.nan), C_ON)


@pytest.mark.parametrize(
    "posteriors",
    [
        {("A",): {ON: Fraction(3, 10)}},
        {("A",): {(ON,): Fraction(3, 10)}},
        {("C", "A"): {(ON, OFF): 0.196}},
        {("C", "A"): pd.Series({(ON, OFF): 0.196, (OFF, ON): 0.093})},
    ],
)
def test_an_event_or_a_joint_posterior_is_checked_by_both(posteriors):
    result = check_posteriors(gene(), posteriors)
    assert result and len(result.errors) == 2
    assert not check_posteriors(gene(), posteriors, {"B": ON} if len(*posteriors) > 1 else C_ON)


def test_a_check_of_no_posterior_fails():
    assert not check_posteriors(gene(), {})


def test_several_checks_are_as_good_as_the_worst():
    right, wrong = (check_posteriors(gene(), A_GIVEN_C, given) for given in (C_ON, {}))
    assert SecondOpinions.worst_of([right, right]) and not SecondOpinions.worst_of([right, wrong])


def test_pgmpy_is_blamed_when_it_alone_disagrees(monkeypatch):
    plant(monkeypatch, VariableElimination, "query", nudged)
    result = check_posteriors(gene(), A_GIVEN_C, C_ON)
    assert not result.ok and "The fault is pgmpy's" in str(result)


def test_an_error_in_pgmpy_is_a_skip(monkeypatch):
    plant(monkeypatch, VariableElimination, "query", lambda _: 1 / 0)
    result = check_posteriors(gene(), A_GIVEN_C, C_ON)
    assert result.ok and "It raised ZeroDivisionError" in str(result)


def test_each_marginals_best_state_is_not_the_best_configuration():
    assert check_configuration(gene(), {"A": OFF, "B": ON}, C_ON).ok
    assert not check_configuration(gene(), {"A": ON, "B": ON}, C_ON).ok


def test_pgmpy_is_skipped_where_it_would_build_a_huge_joint_table():
    coins = Network(range(50), [[0, 1]] * 50, [()] * 50, [[0.5, 0.5]] * 50)
    result = check_configuration(coins, dict.fromkeys(range(50), 1))
    assert result.ok and list(result.errors) == ["the reference engine"]
    assert "Not checked with pgmpy" in str(result) and "1.1e+15" in str(result)


def test_a_check_that_no_engine_could_make_fails_and_says_so():
    result = check_posteriors(gene(), A_GIVEN_C, C_ON, max_memory=1)
    assert not result and "no other engine gave an answer" in str(result)


def test_a_likelihood_is_checked_by_both():
    joint = np.array([[0.207, 0.093], [0.196, 0.504]])  # the lecture's P(A, C)
    right = of_a(*joint @ [3, 1] / (joint @ [3, 1]).sum())
    result = check_posteriors(gene(), right, {"C": {ON: 3, OFF: 1}})
    assert result and len(result.errors) == 2
    assert not check_posteriors(gene(), right, {"C": {ON: 1, OFF: 3}})


def test_forcing_an_effect_leaves_its_cause_alone():
    result = check_posteriors(gene(), of_a(0.3, 0.7), do=C_ON)
    assert result and len(result.errors) == 2
    assert not check_posteriors(gene(), A_GIVEN_C, do=C_ON)


def test_a_variable_with_a_likelihood_is_part_of_the_best_configuration():
    evidence = {"C": {ON: 1, OFF: 0.01}}
    result = check_configuration(gene(), {"A": OFF, "B": ON, "C": ON}, evidence)
    assert result and len(result.errors) == 2
    assert not check_configuration(gene(), dict.fromkeys("ABC", OFF), evidence)


def test_a_configuration_that_contradicts_the_evidence_is_wrong():
    assert not check_configuration(gene(), {"A": OFF, "B": ON, "C": OFF}, C_ON)


def test_each_marginal_is_checked():
    right, evidence = A_GIVEN_C | {"C": {ON: 1, OFF: 0}}, {"C": {ON: 2, OFF: 0}}
    assert check_posteriors(gene(), right, evidence)
    assert not check_posteriors(gene(), right | {"B": {ON: 0.5, OFF: 0.5}}, evidence)


def test_a_markov_network_is_checked_by_both():
    pair = UndirectedNetwork("ABC", ["xy"] * 3, [((0, 1), [[1, 2], [3, 4]])])
    evidence = {"B": {"x": 3, "y": 1}}
    posterior = check_posteriors(pair, {"A": {"x": 5 / 18, "y": 13 / 18}}, evidence)
    best = check_configuration(pair, {"A": "y", "B": "x"}, evidence)
    assert posterior and best and len(posterior.errors) == len(best.errors) == 2


@pytest.mark.parametrize(
    ("posteriors", "subject"),
    [
        (of_a(0.3, 0.7), "the posterior of A"),
        ({"A": {ON: 0.3}}, "the posterior of A=active"),
        ({("A", "C"): {(ON, ON): 0.207}}, "the posterior of (A=active, C=active)"),
        ({("A", "C"): {(ON, ON): 0.207, (ON, OFF): 0.093}}, "the posterior of (A, C)"),
        (of_a(0.3, 0.7) | {"C": {ON: 0.403, OFF: 0.597}}, "the posteriors of A, C"),
    ],
)
@pytest.mark.parametrize(("do", "verdict"), [({}, "Checked"), ({"A": OFF}, "Disagreement")])
def test_the_verdict_names_what_was_compared(posteriors, subject, do, verdict):
    text = str(check_posteriors(gene(), posteriors, do=do))
    assert text.startswith(verdict) and f" on {subject}." in text


def test_the_verdict_on_a_configuration_claims_only_that_it_is_the_best():
    result = check_configuration(gene(), {"A": OFF, "B": ON}, C_ON)
    assert str(result).endswith("agree exactly on which configuration is the most probable.")
