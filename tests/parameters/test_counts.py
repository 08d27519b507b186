import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pgmext.core import Entries
from pgmext.parameters.counts import count_families, count_family
from tests.networks import awkward_network, forward_sample


@pytest.mark.parametrize("cards", [(2, 3), (127, 1), (8, 16), (1, 128), (100, 100, 4), (200, 200)])
def test_counts_equal_a_plain_loop_across_integer_widths(cards):
    rng = np.random.default_rng(0)
    codes = np.array([rng.integers(-1, card, 500) for card in cards])
    codes[:, 0] = np.subtract(cards, 1)
    codes = codes.astype(np.min_scalar_type(-max(cards) - 1))
    weights, expected = rng.random(500), np.zeros(cards)
    for row, weight in zip(codes.T, weights, strict=True):
        if row.min() >= 0:
            expected[tuple(row)] += weight
    assert_allclose(count_family(codes, cards, range(len(cards)), weights), expected)


@pytest.mark.parametrize("seed", range(10))
def test_families_counted_together_equal_those_counted_alone(seed):
    rng = np.random.default_rng(seed)
    network = awkward_network(rng, most=15)
    codes, weights = forward_sample(rng, network, 3000), rng.random(3000)
    codes[0, ::7] = -1
    families = [network.family(v) for v in range(len(network))]
    together = count_families(codes, network.cards, families, weights)
    for family, counts in zip(families, together, strict=True):
        assert_allclose(counts, count_family(codes, network.cards, family, weights))


def test_counting_leaves_the_codes_alone():
    codes = np.array([[1, -1], [1, 0]], np.int8)
    count_family(codes, (2, 2), (0, 1))
    assert codes.tolist() == [[1, -1], [1, 0]]


def test_a_column_is_located_by_variable_and_parent_states():
    cells = Entries([(2,), (2, 3, 4), (5,)])
    assert [cells.locate(at) for at in (0, 1, 6, 7)] == [(0, ()), (1, (0, 0)), (1, (1, 2)), (2, ())]


def test_drawn_columns_have_the_dirichlet_mean_and_variance():
    counts, cells = np.array([0.5, 1.5, 3]), Entries([(20_000, 3)])
    (draws,) = cells.split(cells.draw(np.tile(counts, 20_000), np.random.default_rng(0)))
    mean = counts / 5
    assert_allclose([draws.mean(axis=0), draws.var(axis=0)], [mean, mean * (1 - mean) / 6], 0.04)


def test_a_drawn_cell_is_zero_only_where_its_count_is():
    counts = np.tile([1e-9, 0, 1e-9], 50)
    assert_array_equal(Entries([(50, 3)]).draw(counts, np.random.default_rng(0)) > 0, counts > 0)
