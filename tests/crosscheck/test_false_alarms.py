"""Whatever the sweep reports is a known fault, and stands when enumeration takes over as judge."""

import numpy as np
import pytest

import pgmext as px
from pgmext import reference
from pgmext.bridge import decode_frame
from pgmext.core import MISSING, Dataset
from pgmext.crosscheck import sweep
from pgmext.crosscheck.shrinking import shrink
from pgmext.io.networks.examples import find_network, standard_files
from tests.networks import awkward_network, forward_sample


def enumerate_instead(network, factors, summed, maximised=(), max_memory=None):
    """What `reference.eliminate` gives, from the one table of all configurations."""
    scope = sorted({v for factor in factors for v in factor.scope})
    table = np.exp(sum(factor.over(scope) for factor in factors))
    table = table.sum(axis=tuple(map(scope.index, summed)))
    scope = [v for v in scope if v not in summed]
    best = dict(zip(scope, map(int, np.unravel_index(table.argmax(), table.shape)), strict=True))
    table = table.max(axis=tuple(map(scope.index, maximised)))
    return reference.Factor.of([v for v in scope if v not in maximised], table), best


def confirm(log, monkeypatch):
    print(log.agreed, "agreed;", *(found.fault for found in log.disagreements))
    for found in log.disagreements:
        assert found.fault, found
        call = found._call
        if call["data"] is None and len(call.model.nodes) > 8:
            call, _ = shrink(call, found.fault)
        with monkeypatch.context() as patch:
            if found.fault != "underflow":  # which enumeration in plain floats has too
                patch.setattr(reference.inference, "eliminate", enumerate_instead)
            assert not call.retry()[1].agrees, found


def random_sweep(seed, monkeypatch):
    """A quarter of the sweep's calls, so that a thousand networks take a few minutes."""
    rng = np.random.default_rng(seed)
    monkeypatch.setattr(sweep, "progress", lambda calls, _: calls[rng.integers(4) :: 4])
    network, data = awkward_network(rng), None
    if seed % 4 == 0:
        codes = forward_sample(rng, network, 30)
        codes[rng.random(codes.shape) < rng.choice([0, 0.1])] = MISSING
        data = decode_frame(Dataset(network.variables, network.states, codes))
    return px.cross_check(network, data, seed)


@pytest.mark.parametrize(
    "seeds",
    [
        range(5),
        *(pytest.param(range(n, n + 100), marks=pytest.mark.slow) for n in range(0, 1000, 100)),
    ],
)
def test_random_networks(seeds, monkeypatch):
    monkeypatch.delitem(sweep.MOST_ENTRIES, "bif")  # pgmpy's reader takes a second to start
    for seed in seeds:
        log = random_sweep(seed, monkeypatch)
        assert log.checked > 5
        confirm(log, monkeypatch)


@pytest.mark.slow
@pytest.mark.parametrize("name", standard_files())
def test_standard_networks(name, monkeypatch):
    log = px.cross_check(find_network(name))
    assert log.checked > 20
    confirm(log, monkeypatch)
