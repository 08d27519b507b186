"""When the engine compiles, and that nothing is given up when it does.

The other files' brute-force comparisons also run compiled, through `any_arithmetic`.
"""

import math
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pgmext import reference
from pgmext.core import MISSING, ImpossibleEvidenceError, Network
from pgmext.engine import Batch, Engine, compiled, costs, dense
from pgmext.io import find_network
from tests.networks import awkward_network, forward_sample, gene, naive_bayes, random_evidence


@pytest.fixture
def compilations(monkeypatch):
    """The circuits that get compiled."""
    circuits, compile_circuit = [], compiled.Circuit

    def record(*args):
        circuits.append(compile_circuit(*args))
        return circuits[-1]

    monkeypatch.setattr(compiled, "Circuit", record)
    return circuits


def patchy_rows(network, rows):
    rng = np.random.default_rng(0)
    codes = forward_sample(rng, network, rows)
    return np.where(rng.random(codes.shape) < 0.6, MISSING, codes)


def run(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.check_output(command, env=os.environ | environment, text=True).split()


def test_a_few_queries_and_a_small_table_do_not_import_numba():
    code = """
import sys, numpy as np
from pgmext.engine import Batch, Engine
from pgmext.io import find_network
engine = Engine(find_network("alarm"))
for v in range(37):
    engine.marginals({v: 0})
Batch(engine).expected_counts(np.random.default_rng(0).integers(-1, 2, (37, 1000)))
print("numba" in sys.modules)
"""
    assert run(code) == ["False"]


def test_an_engine_compiles_once_when_it_has_been_asked_enough(compilations, monkeypatch):
    monkeypatch.setattr(costs, "NUMBA", 1e7)
    engine, counts = Engine(gene()), []
    for _ in range(2000):
        engine.marginals({2: 0})
        counts.append(len(compilations))
    assert (counts[50], counts[-1]) == (0, 1)


def test_one_large_table_repays_compiling_at_once(compilations):
    network = find_network("water")
    Batch(Engine(network)).predictions(patchy_rows(network, 3000), range(len(network)))
    assert len(compilations) == 1


def test_an_engine_that_is_asked_once_does_not_compile_though_numba_is_paid_for(
    compilations, monkeypatch
):
    monkeypatch.setattr(costs, "NUMBA", 0)
    Engine(find_network("alarm")).marginals({})
    assert not compilations


@pytest.mark.usefixtures("compiling")
class TestCompiled:
    def test_awkward_networks_equal_the_reference_engine(self, monkeypatch):
        for seed in range(40):
            rng = np.random.default_rng(seed)
            network = awkward_network(rng, most=30)
            evidence, engine = random_evidence(rng, network, 0.2), Engine(network)
            engine.marginals({})
            with monkeypatch.context() as patch:
                patch.delattr(dense, "forward")
                posteriors = engine.marginals(evidence)
                for v in [v for v in range(len(network)) if v not in evidence][-3:]:
                    expected = reference.posterior(network, [v], evidence)
                    assert_allclose(posteriors[v], expected, atol=1e-12)
                    assert_allclose(engine.joint([v], evidence), expected, atol=1e-12)

    def test_zeros_and_equal_entries_cost_nothing(self, compilations):
        copy = Network("AB", [range(50)] * 2, [(), (0,)], [np.full(50, 0.02), np.eye(50)])
        Engine(copy).marginals({})
        products, *_ = compilations[0].code
        assert len(products) <= 3 * 50

    def test_other_numbers_share_one_circuit_whatever_was_zero_or_equal(self, compilations):
        network = Network("AB", [(0, 1)] * 2, [(), (0,)], [[0.5, 0.5], np.eye(2)])
        batch, codes = Batch(Engine(network)), np.array([[MISSING], [1]])
        for p in (0.0, 0.1, 0.5, 0.9):
            cpds = [np.array([0.2, 0.8]), np.array([[1 - p, p], [0.75, 0.25]])]
            _, (counts, _) = batch.with_cpds(cpds).expected_counts(codes)
            assert_allclose(counts, np.array([p, 1]) / (p + 1))
        assert len(compilations) == 1

    def test_the_gradient_by_an_entry_of_zero_is_not_lost(self):
        engine = Engine(Network("AB", [(0, 1)] * 2, [(), (0,)], [[0.2, 0.8], np.eye(2)]))
        engine.marginals({})
        assert_allclose(engine.gradient({1: 1})[1][1], [[0, 0.25], [0, 1]])

    def test_a_variable_asked_twice_gets_its_likelihood_once(self):
        known = np.ones((1, 1), bool)
        rows = Batch(Engine(gene())).subsets({0: np.array([1.0, 3.0])}, known, 0)[1]
        twice = Engine(gene()).marginals({0: np.array([1.0, 3.0])}, [0, 0])[0]
        assert_allclose([rows[:, 0], twice], [[0.125, 0.875]] * 2)

    def test_what_underflows_is_answered_in_full(self):
        posteriors = Engine(naive_bayes(1000)).marginals({v: v % 2 for v in range(1, 1001)})
        assert_allclose(posteriors[0], [0.3, 0.7])
        assert posteriors.log_probability == pytest.approx(500 * math.log(0.09))

    def test_impossible_evidence_is_named(self):
        network = Network("ABC", [(0, 1)] * 3, [(), (0,), ()], [[0.5, 0.5], np.eye(2), [0.2, 0.8]])
        with pytest.raises(ImpossibleEvidenceError, match="A=0, B=1"):
            Engine(network).joint([2], {0: 0, 1: 1})

    def test_no_circuit_is_made_past_the_memory_limit(self, compilations):
        Engine(find_network("insurance"), max_memory=2**20).marginals({})
        assert not compilations

    def test_any_number_of_threads_gives_the_same_digits(self, monkeypatch):
        network, answers = find_network("alarm"), []
        batch, codes = Batch(Engine(network)), patchy_rows(network, 1003)
        monkeypatch.setattr(costs, "CHUNK", 0)
        for threads in (1, 2, 5):
            monkeypatch.setattr("pgmext.engine.kernel.THREADS", threads)
            logs, counts = batch.expected_counts(codes)
            posteriors = batch.predictions(codes, range(len(network)))
            answers.append(np.concatenate([logs, *counts, posteriors], axis=None))
        assert_array_equal(answers[1:], [answers[0]] * 2)

    def test_threads_that_share_an_engine_share_its_circuit(self, compilations):
        network, rng = find_network("alarm"), np.random.default_rng(0)
        engine, findings = Engine(network), [random_evidence(rng, network) for _ in range(200)]
        with ThreadPoolExecutor(6) as pool:
            together = [answer.distributions for answer in pool.map(engine.marginals, findings)]
        assert together == [engine.marginals(evidence).distributions for evidence in findings]
        assert len(compilations) == 1

    def test_a_warm_batch_can_be_pickled(self):
        batch, codes = Batch(Engine(gene())), np.array([[MISSING], [MISSING], [0]])
        batch.log_probabilities(codes)
        assert_allclose(np.exp(pickle.loads(pickle.dumps(batch)).log_probabilities(codes)), 0.403)

    def test_read_only_codes_and_weights_are_taken(self):
        codes, weights = np.broadcast_to(np.int8(0), (3, 9)), np.broadcast_to(2, 9)
        assert_allclose(Batch(Engine(gene())).expected_counts(codes, weights)[1][0], [18, 0])

    def test_ties_and_draws_do_not_depend_on_how_warm_the_engine_is(self):
        network = Network(
            "ABC", [range(3)] * 3, [(), (0,), (1,)], [[1 / 3] * 3, *[(1 - np.eye(3)) / 2] * 2]
        )
        cold, warm = Engine(network), Engine(network)
        warm.marginals({})
        assert [s for _, s in cold.best_first({})] == [s for _, s in warm.best_first({})]
        assert cold.sample({}, np.random.default_rng(0)) == warm.sample(
            {}, np.random.default_rng(0)
        )


AT_ONCE = """
from pgmext.engine import Engine, compiled, costs
from pgmext.io import find_network
costs.NUMBA = costs.COMPILE = costs.COMPILE_FACTOR = 0
print(f"{Engine(find_network('asia')).marginals({})[0][0]:.4f}", bool(compiled._kernel()))
"""


def test_the_dense_executor_carries_on_where_numba_is_switched_off():
    assert run(AT_ONCE, NUMBA_DISABLE_JIT="1") == ["0.0100", "False"]


@pytest.mark.slow
def test_the_kernel_loads_with_nowhere_to_keep_a_cache(tmp_path):
    (tmp_path / "file").touch()
    nowhere = {
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
        "NUMBA_CACHE_DIR": str(tmp_path / "file" / "cache"),
    }
    assert run(AT_ONCE, **nowhere) == ["0.0100", "True"]
