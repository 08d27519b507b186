import subprocess
import sys
from fractions import Fraction
from itertools import product
from math import log, prod

import numpy as np
import pytest

from pgmext import reference
from pgmext.core import ImpossibleEvidenceError, Network, PgmextError, TooLargeError
from tests.networks import awkward_network, gene, random_evidence

ON = "active"


def enumerated(network, evidence=None, likelihoods=None):
    """P(configuration, evidence), one cell at a time."""
    joint = np.zeros(network.cards)
    for row in product(*map(range, network.cards)):
        if all(row[v] == state for v, state in (evidence or {}).items()):
            joint[row] = prod(
                table[tuple(row[u] for u in network.family(v))]
                for v, table in enumerate(network.cpds)
            ) * prod(weights[row[v]] for v, weights in (likelihoods or {}).items())
    return joint


def questions(count):
    rng = np.random.default_rng(0)
    for _ in range(count):
        network = awkward_network(rng, most=6)
        evidence = random_evidence(rng, network)
        soft = int(rng.integers(len(network)))
        likelihoods = {soft: rng.random(network.cards[soft])}
        variables = rng.permutation(len(network))[: rng.integers(1, 4)].tolist()
        joint = enumerated(network, evidence, likelihoods)
        margin = np.einsum(joint, range(len(network)), variables)
        yield network, variables, evidence, likelihoods, margin


@pytest.mark.parametrize(
    ("event", "given", "value"),
    [
        ({"C": ON}, {}, "403/1000"),
        ({"C": ON}, {"A": ON}, "69/100"),
        ({"A": ON}, {"C": ON}, "207/403"),
        ({"A": ON}, {"C": ON, "B": ON}, "27/76"),
        ({"A": ON}, {"C": ON, "B": "inactive"}, "18/25"),
        ({"A": ON, "B": ON}, {"C": ON}, "81/403"),
        ({"C": "inactive", "A": ON}, {"C": ON}, "0"),
    ],
)
def test_the_lectures_fractions(event, given, value):
    assert reference.probability(gene(), event, given, exact=True) == Fraction(value)


def test_the_joint_table_is_the_product_of_the_tables():
    for network, *_ in questions(50):
        assert reference.joint_table(network) == pytest.approx(enumerated(network), abs=1e-14)


@pytest.mark.parametrize("exact", [False, True])
def test_posteriors_equal_enumeration(exact):
    for network, variables, evidence, likelihoods, margin in questions(150):
        found = reference.posterior(network, variables, evidence, likelihoods, exact)
        assert found.astype(float) == pytest.approx(margin / margin.sum(), abs=1e-12)


def test_the_probability_of_evidence_equals_enumeration():
    for network, _, evidence, likelihoods, margin in questions(150):
        found = reference.log_probability(network, evidence, likelihoods)
        assert found == pytest.approx(log(margin.sum()), abs=1e-12)


@pytest.mark.parametrize("exact", [False, True])
def test_the_best_configuration_reaches_the_maximum(exact):
    for network, variables, evidence, likelihoods, margin in questions(150):
        best = reference.most_probable(network, evidence, likelihoods, variables, exact)
        assert margin[tuple(best.values())] == pytest.approx(margin.max(), rel=1e-12)


def test_thousands_of_opposed_findings_do_not_underflow():
    tables = [[0.3, 0.7]] + [[[0.999, 0.001], [0.001, 0.999]]] * 4000
    network = Network(range(4001), [[0, 1]] * 4001, [()] + [(0,)] * 4000, tables)
    evidence = {v: int(v > 2000) for v in range(1, 4001)}
    assert reference.posterior(network, [0], evidence) == pytest.approx([0.3, 0.7], abs=1e-11)


@pytest.mark.parametrize("exact", [False, True])
def test_impossible_evidence_raises_even_far_from_the_query(exact):
    network = Network("AB", [[0, 1]] * 2, [(), ()], [[0.5, 0.5], [1, 0]])
    with pytest.raises(ImpossibleEvidenceError):
        reference.posterior(network, [0], {1: 1}, exact=exact)
    with pytest.raises(ImpossibleEvidenceError):
        reference.most_probable(network, {1: 1}, exact=exact)


def test_a_huge_table_is_refused_before_it_is_built():
    coins = Network(range(50), [[0, 1]] * 50, [()] * 50, [[0.5, 0.5]] * 50)
    with pytest.raises(TooLargeError, match="PiB"):
        reference.joint_table(coins)


def test_a_pgmpy_model_is_told_how_to_get_in():
    with pytest.raises(PgmextError, match="as_network"):
        reference.probability(object(), {"A": ON})


def test_each_module_is_reached_from_a_bare_import():
    code = "import pgmext as px; px.reference.counting.bic, px.reference.causal.meets_back_door"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
