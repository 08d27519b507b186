from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy.special import betaln, expit, logsumexp, softmax
from scipy.stats import chisquare

import pgmext as px
from pgmext.structure import dag_posterior, mcmc
from pgmext.structure.dag_posterior import DagPosterior, draw_graphs
from tests.structure.tables import (
    every_dag,
    plain_score,
    random_network,
    rarely_measured,
    sample,
    total,
    with_gaps,
)


def by_enumeration(frame, size=1, most=3):
    """Every DAG's log weight."""
    local = plain_score(frame, "bdeu", size)
    dags = [dag for dag in every_dag(frame.shape[1]) if max(map(len, dag)) <= most]
    return dags, np.array([total(local, dag) for dag in dags])


def edge_probabilities(dags, probabilities):
    edges = np.zeros((len(dags[0]),) * 2)
    for dag, p in zip(dags, probabilities, strict=True):
        for v, parents in enumerate(dag):
            for u in parents:
                edges[u, v] += p
    return edges


def flat_weights(size):
    masks = [np.flatnonzero(np.arange(1 << size) >> v & 1 == 0) for v in range(size)]
    return masks, [np.zeros(len(own)) for own in masks]


@pytest.mark.parametrize(
    ("size", "rows", "prior", "most"),
    [(4, 5, 1, 3), (4, 300, 10, 1), (4, 50_000, 1, 2), (5, 60, 0.5, 4), (5, 20_000, 1, 3)],
)
def test_edge_probabilities_equal_enumeration(size, rows, prior, most, monkeypatch):
    frame = sample(random_network(size, rows, 3, cards=(1, 2, 2, 3)), rows)
    dags, logs = by_enumeration(frame, prior, most)
    expected = edge_probabilities(dags, softmax(logs))
    for low in (2, size):  # with high variables and without
        monkeypatch.setattr(dag_posterior, "LOW", low)
        found = px.StructureAveraging(prior, most, n_samples=1).fit(frame).edge_probabilities_
        assert found.to_numpy() == pytest.approx(expected, abs=1e-9)


def test_equal_weights_count_the_dags_on_twelve_variables():
    robinsons_count = 521_939_651_343_829_405_020_504_063
    assert DagPosterior(*flat_weights(12)).log_total == pytest.approx(np.log(1.0 * robinsons_count))


def test_weights_a_million_logs_apart_are_summed_rightly():
    rng = np.random.default_rng(0)
    masks, _ = flat_weights(4)
    weights = [1e6 * np.bitwise_count(own) + rng.normal(size=len(own)) for own in masks]
    tables = [dict(zip(*pair, strict=True)) for pair in zip(masks, weights, strict=True)]
    logs = [total(lambda v, own: tables[v][sum(1 << u for u in own)], g) for g in every_dag(4)]
    assert DagPosterior(masks, weights).log_total == pytest.approx(logsumexp(logs), abs=1e-7)


def test_sums_that_have_gone_wrong_are_caught():
    spoiled = DagPosterior(*flat_weights(4))
    spoiled.log_g[3] += 0.1
    with pytest.raises(FloatingPointError):
        spoiled.parent_probabilities()


def test_draws_follow_the_posterior_over_whole_graphs():
    rng = np.random.default_rng(0)
    masks, _ = flat_weights(4)
    weights = [rng.normal(0, 0.5, len(own)) for own in masks]
    drawn = Counter(map(tuple, draw_graphs(DagPosterior(masks, weights), 200_000, rng).tolist()))
    graphs = [
        tuple(masks[v].tolist().index(sum(1 << u for u in own)) for v, own in enumerate(dag))
        for dag in every_dag(4)
    ]
    expected = softmax([sum(weights[v][i] for v, i in enumerate(graph)) for graph in graphs])
    assert chisquare([drawn[graph] for graph in graphs], 200_000 * expected).pvalue > 0.01


def test_three_variables_list_all_25_graphs_with_their_probabilities():
    frame = sample("gene", 40)
    dags, logs = by_enumeration(frame)
    edges = (frozenset(("ABC"[u], "ABC"[v]) for v in range(3) for u in dag[v]) for dag in dags)
    found = {frozenset(own): p for own, p in px.StructureAveraging().fit(frame).graphs_}
    assert found == pytest.approx(dict(zip(edges, softmax(logs), strict=True)), abs=1e-12)


@pytest.mark.parametrize(("size", "tolerance"), [(3, 1e-9), (5, 0.02)])
def test_a_prediction_is_a_ratio_of_marginal_likelihoods(size, tolerance):
    frame = sample(random_network(size, 4, cards=(2,)), 25)
    evidence = []
    for state in (0, 1):
        longer = frame.astype(int)
        longer.loc[len(frame)] = [state] + [1] * (size - 1)
        evidence.append(logsumexp(by_enumeration(longer)[1]))
    row = pd.DataFrame(1, ["new"], frame.columns[1:])
    found = px.StructureAveraging(n_samples=400).fit(frame).predict_proba(row, "v0")
    assert found.loc["new", "v0"].tolist() == pytest.approx(softmax(evidence), abs=tolerance)


def test_a_label_is_no_evidence_for_itself():
    frame = sample("gene", 30)
    average = px.StructureAveraging().fit(frame)
    labelled = average.predict_proba(frame[:8])
    for name in frame:
        unlabelled = average.predict_proba(frame[:8].drop(columns=name), name)
        assert labelled[name].to_numpy() == pytest.approx(unlabelled.to_numpy(), abs=1e-12)


def test_with_missing_values_the_average_is_near_the_sum_over_every_completion():
    frame = sample("gene", 14, seed=3)
    holes = [(0, "A"), (1, "C"), (2, "C"), (2, "B"), (5, "A")]
    logs = []
    for states in np.ndindex((2,) * len(holes)):
        for hole, state in zip(holes, states, strict=True):
            frame.loc[hole] = ["active", "inactive"][state]
        dags, own = by_enumeration(frame)
        logs.append(own)
    for hole in holes:
        frame.loc[hole] = None
    average = px.StructureAveraging().fit(frame)
    expected = edge_probabilities(dags, softmax(logsumexp(logs, axis=0)))
    assert average.edge_probabilities_.to_numpy() == pytest.approx(expected, abs=0.03)
    assert 0 < average.standard_error_ < 0.03
    assert "imputations of the missing values" in str(average)


@pytest.mark.parametrize(("seed", "agreement"), [(0, 0.5), (1, 0.6), (0, 0.75)])
def test_a_rarely_measured_column_is_weighed_by_its_observed_cells(seed, agreement):
    frame = rarely_measured(seed, agreement)[["Y", "B"]]
    local = plain_score(frame.dropna(), "bdeu", 1)
    expected = expit(np.log(2) + local(1, (0,)) - local(1, ()))  # two of three DAGs have the link
    edges = px.StructureAveraging().fit(frame).edge_probabilities_
    assert edges.to_numpy().sum() == pytest.approx(expected, abs=0.05)


def test_an_edge_out_of_a_rarely_measured_cause_is_weighed_by_its_observed_cells():
    rng = np.random.default_rng(3)
    a, b = rng.integers(2, size=(2, 2000))
    y = (rng.random(2000) < 0.2 + 0.35 * a + 0.25 * b).astype(int)
    frame = pd.DataFrame({"A": a, "B": np.where(np.arange(2000) < 150, b, np.nan), "Y": y})
    seen, unseen = np.zeros((2, 2, 2)), np.zeros((2, 2))
    np.add.at(seen, (a[:150], b[:150], y[:150]), 1)
    np.add.at(unseen, (a[150:], y[150:]), 1)
    # With B → Y: the evidence of the complete rows, times the mean likelihood of the others.
    p_b = rng.dirichlet(seen.sum(axis=(0, 2)) + 1 / 2, 200_000)
    p_y = rng.beta(seen[..., 1] + 1 / 8, seen[..., 0] + 1 / 8, (200_000, 2, 2))
    mixed = np.einsum("nb,nab->na", p_b, p_y)
    with_edge = logsumexp(np.log(mixed) @ unseen[:, 1] + np.log1p(-mixed) @ unseen[:, 0], b=5e-6)
    with_edge += (betaln(*(seen + 1 / 8).T) - betaln(1 / 8, 1 / 8)).sum()
    without = (betaln(*(seen.sum(axis=1) + unseen + 1 / 4).T) - betaln(1 / 4, 1 / 4)).sum()
    expected = expit(with_edge - without)
    assert 0.1 < expected < 0.9
    others = [("A", "B"), ("B", "A"), ("Y", "B")]
    search = px.StructureAveraging(
        n_samples=4000, required_edges=[("A", "Y")], forbidden_edges=others
    )
    assert search.fit(frame).edge_probabilities_.loc["B", "Y"] == pytest.approx(expected, abs=0.07)


def test_chains_over_small_blocks_agree_with_the_exact_sum(monkeypatch):
    monkeypatch.setattr(mcmc, "BLOCK", 4)
    monkeypatch.setattr(mcmc, "SWEEPS", 40)
    frame = sample(random_network(7, 5), 100)
    exact, chains = (px.StructureAveraging(method=m).fit(frame) for m in ("exact", "mcmc"))
    assert (exact.edge_probabilities_ - chains.edge_probabilities_).abs().max(axis=None) < 0.05
    assert exact.standard_error_ == 0 < chains.standard_error_
    assert (chains.edge_probabilities_ + chains.edge_probabilities_.T).max(axis=None) < 1 + 1e-9


def test_chains_that_disagree_give_a_warning(monkeypatch):
    monkeypatch.setattr(mcmc, "BLOCK", 1)  # so no edge can ever turn round
    monkeypatch.setattr(mcmc, "SWEEPS", 4)
    with pytest.warns(UserWarning, match="standard error"):
        average = px.StructureAveraging(method="mcmc").fit(sample("asia", 500))
    assert not average.converged_
    assert "too large to call converged" in str(average)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "rows"), [("child", 100), ("alarm", 1000), ("insurance", 1000), ("child", 20_000)]
)
def test_chains_are_within_five_hundredths_at_fifteen_variables(name, rows):
    frame = sample(name, rows).iloc[:, :15]
    exact, chains = (px.StructureAveraging(method=m).fit(frame) for m in ("exact", "mcmc"))
    assert (exact.edge_probabilities_ - chains.edge_probabilities_).abs().max(axis=None) < 0.05


@pytest.mark.slow
def test_wide_data_with_missing_values_is_averaged_by_chains():
    frame = sample(random_network(21, 0, cards=(2,)), 300)
    average = px.StructureAveraging(max_parents=2).fit(with_gaps(frame.assign(copy=frame.v0), 0.01))
    edges = average.edge_probabilities_
    assert average.method_ == "mcmc"
    assert edges.loc["v0", "copy"] + edges.loc["copy", "v0"] > 0.99


def test_the_exact_average_refuses_missing_cells():
    with pytest.raises(px.PgmextError, match="cannot be exact"):
        px.StructureAveraging(method="exact").fit(pd.DataFrame({"A": [0, 1, None]}))


def test_the_exact_average_refuses_too_many_variables():
    with pytest.raises(px.TooLargeError, match="at most 20 variables"):
        px.StructureAveraging(method="exact").fit(sample("insurance", 30))
