import itertools
import json
import math
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

from pgmext import reference
from pgmext.core import ImpossibleEvidenceError, Network, TooLargeError
from pgmext.engine import Batch, Engine, planner
from pgmext.io import find_network
from tests.networks import awkward_network, naive_bayes, random_evidence

SEEDS = range(60)


def case(seed):
    """An engine, evidence of both kinds, and the joint distribution with it multiplied in."""
    rng = np.random.default_rng(seed)
    network = awkward_network(rng)
    evidence = random_evidence(rng, network)
    evidence |= {
        v: 3 * rng.random(card) for v, card in enumerate(network.cards) if rng.random() < 0.2
    }
    joint = np.array(reference.joint_table(network))
    for v, card in enumerate(network.cards):
        finding = evidence.get(v, np.ones(card))
        weights = finding if np.ndim(finding) else np.arange(card) == finding
        joint = joint * weights.reshape([-1] + [1] * (len(network) - v - 1))
    return rng, Engine(network), evidence, joint


def marginal(joint, variables):
    return np.einsum(joint, range(joint.ndim), list(variables)) / joint.sum()


def some_variables(rng, size):
    return rng.permutation(size)[: rng.integers(1, size + 1)].tolist()


@pytest.mark.usefixtures("any_arithmetic")
class TestAgainstTheJointTable:
    def test_log_probability(self):
        for _, engine, evidence, joint in map(case, SEEDS):
            assert math.exp(engine.log_probability(evidence)) == pytest.approx(
                joint.sum(), rel=1e-12
            )

    def test_marginals(self):
        for _, engine, evidence, joint in map(case, SEEDS):
            found = engine.marginals(evidence)
            for v in range(joint.ndim):
                assert_allclose(found[v], marginal(joint, [v]), atol=1e-13)

    def test_some_marginals(self):
        for rng, engine, evidence, joint in map(case, SEEDS):
            chosen = some_variables(rng, joint.ndim)
            found = engine.marginals(evidence, chosen)
            for v in chosen:
                assert_allclose(found[v], marginal(joint, [v]), atol=1e-13)

    def test_joint_posterior_in_the_order_asked(self):
        for rng, engine, evidence, joint in map(case, SEEDS):
            chosen = some_variables(rng, joint.ndim)
            found = engine.joint(chosen, evidence)
            assert_allclose(found, marginal(joint, chosen), atol=1e-13, strict=True)

    def test_gradient_is_the_product_of_the_other_tables(self):
        for _, engine, evidence, joint in map(case, SEEDS):
            network = engine.network
            _, found = engine.gradient(evidence)
            weights = [
                (s if np.ndim(s) else np.eye(network.cards[v])[s], [v]) for v, s in evidence.items()
            ]
            for v in range(len(network)):
                tables = [
                    (table if u != v else np.ones(table.shape), network.family(u))
                    for u, table in enumerate(network.cpds)
                ]
                expected = np.einsum(*itertools.chain(*tables, *weights), network.family(v))
                assert_allclose(found[v], expected / joint.sum(), rtol=1e-10)

    @pytest.mark.parametrize("partial", [False, True])
    def test_k_best_are_distinct_and_in_order(self, partial):
        for rng, engine, evidence, joint in map(case, SEEDS):
            free = [v for v in range(joint.ndim) if v not in evidence or np.ndim(evidence[v])]
            chosen = some_variables(rng, joint.ndim) if partial else free
            table = marginal(joint, chosen)
            found = engine.most_probable(evidence, 12, chosen if partial else None)
            cells = [tuple(states[v] for v in chosen) for states, _ in found]
            expected = np.sort(table[table > 0], axis=None)[::-1][:12]
            assert len(set(cells)) == len(cells)
            assert_allclose([table[cell] for cell in cells], expected)
            assert_allclose([math.exp(log) for _, log in found], expected)


@pytest.mark.parametrize(
    "name", ["alarm", "insurance", "hailfinder", "win95pts", "pathfinder", "andes", "water", "pigs"]
)
def test_standard_networks_equal_the_reference_engine(name):
    network, rng = find_network(name), np.random.default_rng(0)
    evidence, engine = random_evidence(rng, network, 0.2), Engine(network)
    found = engine.marginals(evidence)
    for v in rng.permutation([v for v in range(len(network)) if v not in evidence])[:3].tolist():
        expected = reference.posterior(network, [v], evidence)
        assert_allclose(found[v], expected, atol=1e-12)
        assert_allclose(engine.joint([v], evidence), expected, atol=1e-12)


def test_uai_competition_answers(reference_data):
    from pgmext.io import load_network

    answers = json.loads((reference_data / "uai/answers.json").read_text())
    assert len(answers) == 10
    for name, answer in answers.items():
        engine = Engine(load_network(reference_data / f"uai/{name}.uai"))
        words = [int(w) for w in (reference_data / f"uai/{name}.uai.evid").read_text().split()]
        evidence = dict(zip(words[1::2], words[2::2], strict=True))
        found = engine.marginals(evidence)
        best, _ = next(engine.best_first(evidence))
        assert found.log_probability / math.log(10) == pytest.approx(answer["log10_pr"], abs=1e-9)
        assert best / math.log(10) == pytest.approx(answer["log10_mpe"], abs=1e-9)
        for v, expected in enumerate(answer["marginals"]):
            assert_allclose(found[v], expected, atol=1e-9, rtol=0)


def test_thousands_of_findings_for_one_class_then_the_other_do_not_underflow():
    engine = Engine(naive_bayes(4001))
    evidence = {v: int(v <= 2000) for v in range(1, 4001)}
    found = engine.marginals(evidence)
    assert_allclose(found[0], [0.3, 0.7], rtol=1e-10)
    assert_allclose(engine.joint([4001], evidence), [0.34, 0.66], rtol=1e-10)
    assert found.log_probability == pytest.approx(2000 * math.log(0.09), rel=1e-13)
    assert engine.most_probable(evidence)[0][0] == {0: 1, 4001: 1}


@pytest.mark.parametrize(
    "ask",
    [
        lambda engine, evidence: engine.joint([2], evidence),
        lambda engine, evidence: engine.marginals(evidence, [2]),
        lambda engine, evidence: next(engine.best_first(evidence, [2])),
        Engine.marginals,
        Engine.gradient,
        Engine.log_probability,
        Engine.most_probable,
    ],
)
def test_impossible_evidence_raises_even_in_an_unrelated_part(ask):
    network = Network("ABC", [(0, 1)] * 3, [(), (0,), ()], [[0.5, 0.5], np.eye(2), [0.2, 0.8]])
    with pytest.raises(ImpossibleEvidenceError, match="A=0, B=1"):
        ask(Engine(network), {0: 0, 1: 1})


def grid(side):
    cells = list(itertools.product(range(side), repeat=2))
    parents = [[side * i + j - step for step, k in ((1, j), (side, i)) if k] for i, j in cells]
    tables = [np.broadcast_to([0.25, 0.75], (2,) * (len(own) + 1)) for own in parents]
    return Network(cells, [(0, 1)] * len(cells), parents, tables)


def test_work_past_the_memory_limit_is_refused_with_its_size():
    with pytest.raises(TooLargeError, match=r"needs [\d.]+ [KM]iB; the limit is 9.77 KiB"):
        Engine(grid(12), max_memory=10_000).marginals({})


def test_an_easy_question_is_answered_on_an_intractable_network():
    engine = Engine(grid(36))
    assert_allclose(engine.joint([37], {0: 1}), [0.25, 0.75])
    with pytest.raises(TooLargeError):
        engine.marginals({})


def test_a_hopeless_grid_is_refused_before_any_slow_search(monkeypatch):
    monkeypatch.setattr(planner, "HEURISTICS", [lambda *_: pytest.fail("a heuristic ran")])
    with pytest.raises(TooLargeError, match="treewidth"):
        Engine(grid(100)).marginals({})


def test_labels_too_costly_to_leave_unsliced_are_predicted_one_by_one():
    batch = Batch(Engine(grid(8), max_memory=5000))
    assert_allclose(batch.predictions(np.zeros((64, 1), int), range(64)).T, [[0.25, 0.75] * 64])


def test_an_answer_does_not_depend_on_earlier_queries():
    network, rng = find_network("hailfinder"), np.random.default_rng(0)
    used, evidence = Engine(network), random_evidence(rng, network)
    for _ in range(10):
        used.marginals(random_evidence(rng, network))
    fresh, again = Engine(network).marginals(evidence), used.marginals(evidence)
    assert all((fresh[v] == again[v]).all() for v in range(len(network)))


def test_a_used_engine_can_be_pickled():
    engine = Engine(naive_bayes(2))
    engine.marginals({})
    assert_allclose(pickle.loads(pickle.dumps(engine)).joint([1], {}), [0.34, 0.66])


def test_a_huge_k_lists_all_of_a_small_network_and_is_refused_on_a_large_one():
    assert len(Engine(naive_bayes(2)).most_probable({}, k=10**30)) == 8
    with pytest.raises(TooLargeError, match="best 1,000,000,000"):
        Engine(naive_bayes(40)).most_probable({}, k=10**9)


def test_networks_of_many_blocks_equal_the_reference_engine():
    for seed in range(60):
        rng = np.random.default_rng(seed)
        network = awkward_network(rng, most=45)
        chosen, engine = rng.permutation(len(network))[:2].tolist(), Engine(network)
        evidence = {v: s for v, s in random_evidence(rng, network, 0.2).items() if v not in chosen}
        expected = reference.posterior(network, chosen, evidence)
        assert_allclose(engine.joint(chosen, evidence), expected, atol=1e-12)
        assert_allclose(engine.marginals(evidence)[chosen[0]], marginal(expected, [0]), atol=1e-12)


def test_a_log_joint_tells_an_entry_that_underflows_from_one_that_is_ruled_out():
    cpds = [[1 / 3] * 3, *[[[0.5, 0.5], [1e-200, 1], [0, 1]]] * 2]
    network = Network("ABC", [range(3), (0, 1), (0, 1)], [(), (0,), (0,)], cpds)
    expected = [-math.log(12), -math.log(3) - 400 * math.log(10), -math.inf]
    assert_allclose(Engine(network).log_joint([0], {1: 0, 2: 0}), expected)
