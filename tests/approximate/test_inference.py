import numpy as np
import pytest

import pgmext as px
from pgmext import reference
from pgmext.approximate import importance
from pgmext.core import Network
from pgmext.io import find_network
from tests.approximate.trials import grid, leaf_findings, scored
from tests.models.builders import misconception
from tests.networks import awkward_network, gene, naive_bayes, random_evidence


@pytest.mark.parametrize("seed", range(30))
def test_estimates_are_near_the_reference_on_awkward_networks(seed, monkeypatch):
    monkeypatch.setattr(importance, "_CHUNK", 2**13)
    rng = np.random.default_rng(seed)
    network = awkward_network(rng)
    coded = random_evidence(rng, network)
    findings = network.decode(coded)
    if (v := seed % len(network)) not in coded:
        coded[v] = rng.random(network.cards[v])
        findings[network.variables[v]] = dict(zip(network.states[v], coded[v], strict=True))
    result = px.ApproximateInference(network, seed=seed).marginals(findings)
    assert result.log_probability == pytest.approx(
        reference.log_probability(network, coded), abs=0.05
    )
    for name in result:
        right = reference.posterior(network, [network.variable(name)], coded)
        estimates, errors = (
            np.array([*of[name].values()]) for of in (result, result.standard_error)
        )
        assert (abs(estimates - right) < 4.5 * errors).all()


def test_with_no_evidence_the_error_is_the_binomial_one():
    result = px.ApproximateInference(gene(), 40_000).marginals()
    assert result.effective_sample_size == pytest.approx(40_000)
    assert result.standard_error["A"]["active"] == pytest.approx(0.21**0.5 / 200, rel=0.02)
    assert "From 40,000 weighted samples, with an effective sample size of 40,000." in str(result)


def test_a_state_that_was_never_drawn_has_an_error():
    result = px.ApproximateInference(Network("A", ["xy"], [()], [[1e-9, 1 - 1e-9]])).marginals()
    assert (result["A"]["x"], result.standard_error["A"]["x"]) == (0, pytest.approx(1e-4))


def test_thousands_of_findings_do_not_underflow():
    evidence = {v: v % 2 for v in range(1, 2001)}
    result = px.ApproximateInference(naive_bayes(2000)).marginals(evidence)
    assert result[0][0] == pytest.approx(0.3, abs=0.02)


def test_an_intervention_tells_nothing_of_its_causes():
    result = px.ApproximateInference(gene()).marginals(do={"C": "active"})
    assert (list(result), result["A"]["active"]) == (["A", "B"], pytest.approx(0.3, abs=0.02))


def test_the_seed_decides_the_answer():
    first, again, other = (px.ApproximateInference(gene(), seed=s).marginals() for s in (1, 1, 2))
    assert first["A"] == again["A"] != other["A"]


def test_impossible_evidence_is_named():
    with pytest.raises(px.ImpossibleEvidenceError):
        px.ApproximateInference(find_network("asia")).marginals({"lung": "yes", "either": "no"})


def test_possible_evidence_that_no_draw_fits_is_not_called_impossible(monkeypatch):
    monkeypatch.setattr(importance.ImportanceSampler, "estimate", lambda *_: None)
    with pytest.raises(px.PgmextError, match="None of 200 samples fits") as refusal:
        px.ApproximateInference(gene(), 200).marginals({"C": "active"})
    assert not isinstance(refusal.value, px.ImpossibleEvidenceError)


def test_a_markov_network_is_refused():
    with pytest.raises(px.PgmextError, match="Markov"):
        px.ApproximateInference(misconception())


def test_uneven_weights_are_refused():
    network = grid(30)
    evidence = {v: v % 3 % 2 for v in range(0, 900, 7)}
    with pytest.raises(px.PgmextError, match="too uneven to trust"):
        px.ApproximateInference(network, 200).marginals(evidence)


def test_the_exact_engines_refusal_names_the_sampler():
    with pytest.raises(px.TooLargeError, match="ApproximateInference"):
        px.ExactInference(grid(50)).marginals()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["andes", "hepar2", "pigs", "munin1"])
def test_two_standard_errors_cover_the_exact_value_nine_times_in_ten(name):
    network, covered = find_network(name), []
    engine = px.ExactInference(network)
    for seed in range(100, 160):
        evidence = leaf_findings(network, seed)
        try:
            estimate = px.ApproximateInference(network, seed=seed).marginals(evidence)
        except px.PgmextError as error:
            assert "too uneven" in str(error)
        else:
            covered.append(scored(estimate, engine.marginals(evidence))[1])
    print(name, len(covered), np.mean(covered))
    assert len(covered) >= 54
    assert np.mean(covered) >= 0.9
