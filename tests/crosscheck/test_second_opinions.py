import numpy as np
from pgmpy.inference import VariableElimination

from pgmext.core import Network, UndirectedNetwork
from pgmext.crosscheck import check_marginals, check_most_probable, check_query
from tests.crosscheck.cases import nudged, plant
from tests.networks import gene

A_GIVEN_C = np.array([207, 196]) / 403


def test_the_lectures_posterior_is_confirmed_by_both():
    result = check_query(gene(), [0], {2: 0}, A_GIVEN_C)
    assert result.ok and "and the reference engine agree" in str(result)


def test_a_posterior_off_by_a_millionth_is_not():
    result = check_query(gene(), [0], {2: 0}, A_GIVEN_C + np.array([1e-6, -1e-6]))
    assert not result.ok and "the reference engine is 1e-06 away" in str(result)


def test_pgmpy_is_blamed_when_it_alone_disagrees(monkeypatch):
    plant(monkeypatch, VariableElimination, "query", nudged)
    result = check_query(gene(), [0], {2: 0}, A_GIVEN_C)
    assert not result.ok and "The fault is pgmpy's" in str(result)


def test_an_error_in_pgmpy_is_a_skip(monkeypatch):
    plant(monkeypatch, VariableElimination, "query", lambda _: 1 / 0)
    result = check_query(gene(), [0], {2: 0}, A_GIVEN_C)
    assert result.ok and "It raised ZeroDivisionError" in str(result)


def test_each_marginals_best_state_is_not_the_best_configuration():
    assert check_most_probable(gene(), {2: 0}, {0: 1, 1: 0}).ok
    assert not check_most_probable(gene(), {2: 0}, {0: 0, 1: 0}).ok


def test_pgmpy_is_skipped_where_it_would_build_a_huge_joint_table():
    coins = Network(range(50), [[0, 1]] * 50, [()] * 50, [[0.5, 0.5]] * 50)
    result = check_most_probable(coins, {}, dict.fromkeys(range(50), 1))
    assert result.ok and list(result.errors) == ["the reference engine"]
    assert "Not checked with pgmpy" in str(result) and "1.1e+15" in str(result)


def test_a_check_that_no_engine_could_make_fails_and_says_so():
    result = check_query(gene(), [0], {2: 0}, A_GIVEN_C, max_memory=1)
    assert not result and "no other engine gave an answer" in str(result)


def test_a_likelihood_is_checked_by_both():
    joint = np.array([[0.207, 0.093], [0.196, 0.504]])  # the lecture's P(A, C)
    right = joint @ [3, 1] / (joint @ [3, 1]).sum()
    result = check_query(gene(), [0], {2: np.array([3.0, 1.0])}, right)
    assert result and len(result.errors) == 2
    assert not check_query(gene(), [0], {2: np.array([1.0, 3.0])}, right)


def test_forcing_an_effect_leaves_its_cause_alone():
    result = check_query(gene(), [0], {}, np.array([0.3, 0.7]), do={2: 0})
    assert result and len(result.errors) == 2
    assert not check_query(gene(), [0], {}, A_GIVEN_C, do={2: 0})


def test_a_variable_with_a_likelihood_is_part_of_the_best_configuration():
    evidence = {2: np.array([1.0, 0.01])}
    result = check_most_probable(gene(), evidence, {0: 1, 1: 0, 2: 0})
    assert result and len(result.errors) == 2
    assert not check_most_probable(gene(), evidence, {0: 1, 1: 1, 2: 1})


def test_a_configuration_that_contradicts_the_evidence_is_wrong():
    assert not check_most_probable(gene(), {2: 0}, {0: 1, 1: 0, 2: 1})


def test_each_marginal_is_checked():
    right = {0: A_GIVEN_C, 2: [1, 0]}
    assert check_marginals(gene(), {2: np.array([1.0, 0.0])}, right)
    assert not check_marginals(gene(), {2: np.array([1.0, 0.0])}, right | {1: [0.5, 0.5]})


def test_a_markov_network_is_checked_by_both():
    pair = UndirectedNetwork("ABC", ["xy"] * 3, [((0, 1), [[1, 2], [3, 4]])])
    evidence = {1: np.array([3.0, 1.0])}
    posterior = check_query(pair, [0], evidence, np.array([5, 13]) / 18)
    best = check_most_probable(pair, evidence, {0: 1, 1: 0})
    assert posterior and best and len(posterior.errors) == len(best.errors) == 2
