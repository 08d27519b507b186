import numpy as np
import pytest

from pgmext import PgmextError, reference
from pgmext.core import Network
from pgmext.io import find_network
from pgmext.reasons import moments
from tests.networks import awkward_network, gene, random_evidence


def test_means_and_covariances_match_enumeration():
    for seed in range(30):
        rng = np.random.default_rng(seed)
        network = awkward_network(rng, most=5)
        evidence = random_evidence(rng, network)
        names = list(network.variables)
        quantities = {name: name for name in names} | {"all": (names, lambda *x: np.prod(x) ** 0.5)}
        result = moments(network, quantities, network.decode(evidence))

        weights = reference.posterior(network, range(len(network)), evidence).ravel()
        columns = [grid.ravel() for grid in np.meshgrid(*network.states, indexing="ij")]
        columns.append(np.prod(columns, axis=0) ** 0.5)
        assert result.mean.to_numpy() == pytest.approx(np.average(columns, 1, weights))
        expected = np.cov(columns, aweights=weights, bias=True)
        assert result.covariance.to_numpy() == pytest.approx(expected, abs=1e-12)


def test_explaining_away_is_a_negative_covariance():
    on = {"a": lambda A: A == "active", "b": lambda B: B == "active"}
    covariance = moments(gene(), on, {"C": "active"}).covariance
    assert covariance.loc["a", "b"] == pytest.approx(81 / 403 - 207 / 403 * 228 / 403)


def test_a_large_mean_does_not_swamp_the_variance():
    clock = Network(["Time"], [[10**9, 10**9 + 1]], [[]], [[0.5, 0.5]])
    assert moments(clock, "Time").std["Time"] == 0.5


def test_numbers_that_a_file_spelled_as_text_count_as_numbers():
    dose = Network(["Dose"], [["0", "2.5"]], [[]], [[0.2, 0.8]])
    assert "2.00" in str(moments(dose, ["Dose"]))


def test_states_that_are_not_numbers_are_refused():
    with pytest.raises(PgmextError, match="'A' takes the value 'active'"):
        moments(gene(), "A")


def test_independent_quantities_have_a_covariance_of_exactly_zero():
    quantities = {"a": lambda tub: tub == "yes", "b": lambda bronc: bronc == "yes"}
    assert moments(find_network("asia"), quantities).covariance.loc["a", "b"] == 0


def test_a_set_cannot_say_which_variable_is_which_argument():
    with pytest.raises(PgmextError, match="no order"):
        moments(gene(), {"f": ({"A", "B"}, lambda a, b: a > b)})
