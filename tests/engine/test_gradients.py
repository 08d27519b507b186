import numpy as np
import pytest
from numpy.testing import assert_allclose

from pgmext.engine import Engine, row_gradients
from pgmext.io import find_network
from tests.networks import awkward_network, gene


@pytest.mark.parametrize("seed", range(20))
def test_each_row_has_the_gradient_that_it_has_alone(seed):
    rng = np.random.default_rng(seed)
    network = awkward_network(rng)
    chosen = rng.permutation(len(network))[:3].tolist()
    rows = {v: rng.random((network.cards[v], 4)) for v in chosen}
    rows = {v: weights / weights.max(axis=0) for v, weights in rows.items()}
    engine = Engine(network)
    logs, slopes = row_gradients(engine, rows)
    assert slopes.keys() == network.ancestors(chosen)
    for row in range(4):
        log, gradient = engine.gradient({v: weights[:, row] for v, weights in rows.items()})
        assert logs[row] == pytest.approx(log)
        for f, slope in slopes.items():
            assert_allclose(slope[..., row], gradient[f])


def test_an_impossible_row_is_left_to_single_queries():
    assert row_gradients(Engine(gene()), {2: np.array([[1.0, 0], [0, 0]])}) is None


def test_rows_past_the_memory_limit_are_left_to_single_queries():
    rows = {2: np.ones((2, 100))}
    assert row_gradients(Engine(gene()), rows)
    assert row_gradients(Engine(gene(), 2000), rows) is None


def test_a_wide_model_is_left_to_single_queries():
    water = find_network("water")
    rows = {v: np.ones((card, 4)) for v, card in enumerate(water.cards)}
    assert row_gradients(Engine(water), rows) is None
