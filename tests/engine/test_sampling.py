import io
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

import pgmext as px
from pgmext import reference
from pgmext.engine import Engine, sampling
from pgmext.io import find_network
from tests.approximate.trials import grid
from tests.networks import awkward_network, gene, naive_bayes, random_evidence


def assert_drawn_from(codes, joint):
    """No configuration's count is in a one-in-a-billion tail."""
    counts = np.bincount(np.ravel_multi_index(codes, joint.shape), minlength=joint.size)
    n, p = codes.shape[1], joint.ravel().clip(0, 1)
    assert np.minimum(binom.cdf(counts, n, p), binom.sf(counts - 1, n, p)).min() > 1e-9


@pytest.mark.parametrize("seed", range(30))
def test_whole_rows_follow_the_joint_posterior(seed, monkeypatch):
    monkeypatch.setattr(sampling, "_SCRATCH", 2**14)
    rng = np.random.default_rng(seed)
    network = awkward_network(rng, most=6)
    evidence = random_evidence(rng, network, 0.3)
    evidence.setdefault(0, rng.random(network.cards[0]))
    free = [v for v in range(len(network)) if not isinstance(evidence.get(v), int)]
    codes = sampling.posterior_draws(Engine(network), evidence, 20_000, rng)
    assert all((codes[v] == evidence[v]).all() for v in range(len(network)) if v not in free)
    if free:
        assert_drawn_from(codes[free], reference.posterior(network, free, evidence))


def test_draws_past_max_memory_come_from_every_slice_in_no_order():
    network, evidence = grid(10), {99: 1, 98: 0}
    engine = Engine(network, 150_000)
    assert isinstance(engine.tape(evidence), sampling.SlicedTape)
    rng = np.random.default_rng(0)
    codes = np.hstack(
        [sampling.posterior_draws(engine, evidence, 300, rng)[:, :100] for _ in range(10)]
    )
    for v in [*engine.tape(evidence).slicing.fixed, 89]:
        assert_drawn_from(codes[[v]], reference.posterior(network, [v], evidence))


def test_evidence_too_unlikely_for_floats_is_sampled():
    rows = px.ExactInference(naive_bayes(2000)).sample(5000, {v: v % 2 for v in range(1, 2001)})
    assert (rows[0] == 0).mean() == pytest.approx(0.3, abs=0.03)


def test_rows_are_labelled_seeded_and_obey_an_intervention():
    engine = px.ExactInference(gene())
    rows = engine.sample(5000, do={"C": "active"})
    assert rows["C"].value_counts().to_dict() == {"active": 5000, "inactive": 0}
    assert (rows["A"] == "active").mean() == pytest.approx(0.3, abs=0.03)
    assert rows.equals(engine.sample(5000, do={"C": "active"}))
    assert not rows.equals(engine.sample(5000, seed=1, do={"C": "active"}))


def test_impossible_evidence_has_no_draws():
    with pytest.raises(px.ImpossibleEvidenceError):
        px.ExactInference(find_network("asia")).sample(1, {"lung": "yes", "either": "no"})


def test_a_sample_past_max_memory_is_refused():
    with pytest.raises(px.TooLargeError, match="A sample of"):
        px.ExactInference(gene()).sample(10**10)


def test_the_command_writes_the_lectures_posterior(cli):
    drawn = cli("sample", "gene", "-n", 9000, "--given", "C=active", "--do", "B=active")
    rows = pd.read_csv(io.StringIO(drawn.out))
    assert (len(rows), set(rows["B"])) == (9000, {"active"})
    assert (rows["A"] == "active").mean() == pytest.approx(27 / 76, abs=0.02)


def test_the_commands_report_says_what_was_drawn(cli, tmp_path):
    cli("sample", "gene", "-n", 3, "--given", "C=active", "--report", tmp_path / "drawn.txt")
    expected = "Drew 3 rows from gene given C=active, with seed 0."
    assert (tmp_path / "drawn.txt").read_text().strip() == expected


@pytest.mark.parametrize("evidence", [{}, {"xray": "yes", "dysp": "no"}])
def test_a_sample_keeps_within_max_memory(evidence):
    engine = px.ExactInference(px.example_network("asia"), max_memory=2**22)
    engine.sample(1, evidence)
    tracemalloc.start()
    try:
        engine.sample(150_000, evidence)
        assert tracemalloc.get_traced_memory()[1] < 2**22
    finally:
        tracemalloc.stop()
