import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from scipy.special import expit, xlogy

from pgmext import reference
from pgmext.bridge import encode_frame, to_cpds, to_model
from pgmext.core import MISSING, Dag, Network, PgmextError
from pgmext.parameters import Prior, em, fit_counts, fit_em
from pgmext.parameters.chunks import ChunkedData
from pgmext.parameters.incomplete_data import IncompleteData
from tests.networks import awkward_network, gene
from tests.parameters.samples import flat, gene_rows, sample_frame
from tests.parameters.trials import divergences

LECTURE = pd.DataFrame([(0, 0)] * 4 + [(1, 1)] * 2 + [(1, None)] * 6, columns=["A", "B"])
MIXTURE = Network(
    "HWXYZ",
    [(0, 1)] * 5,
    [()] + [(0,)] * 4,
    [[0.3, 0.7]] + [[[p, 1 - p], [0.2, 0.8]] for p in (0.9, 0.8, 0.9, 0.7)],
)
MIXED = sample_frame(np.random.default_rng(0), MIXTURE, 5000).drop(columns="H")


def awkward_case(seed):
    """A network, rows of which some columns have gaps, and weights of which some are zero."""
    rng = np.random.default_rng(seed)
    network = awkward_network(rng, most=6)
    missing = rng.choice([0, 0.3, 0.6, 1], (len(network), 1), p=[0.4, 0.3, 0.25, 0.05])
    missing[0] = 0.5
    return network, sample_frame(rng, network, 25, missing), rng.choice([0, 0.5, 1, 2.5], 25)


def incomplete(network, frame, weights):
    fit = fit_em(network, frame, sample_weight=weights, max_iter=1, n_init=1)
    return IncompleteData(ChunkedData(frame, weights), fit)


def enumerated(network, frame, weights):
    """The log likelihood and the expected counts, from the joint table."""
    joint, log_likelihood, mass = reference.joint_table(network), 0, 0
    for row, weight in zip(encode_frame(frame).codes.T, weights, strict=True):
        kept, index = np.zeros(joint.shape), tuple(slice(None) if s == MISSING else s for s in row)
        kept[index] = joint[index]
        log_likelihood += weight * np.log(kept.sum())
        mass += weight * kept / kept.sum()
    axes = range(len(network))
    return log_likelihood, flat(np.einsum(mass, axes, network.family(v)) for v in axes)


@pytest.mark.parametrize("seed", range(30))
def test_the_e_step_equals_enumeration(seed):
    network, frame, weights = awkward_case(seed)
    filled = incomplete(network, frame, weights).expect(flat(network.cpds))
    result = filled.log_likelihood, filled.counts
    assert_allclose(flat(result), flat(enumerated(network, frame, weights)), atol=1e-9)


def test_drawn_counts_average_to_the_expected_ones():
    rng, network = np.random.default_rng(0), gene()
    frame, weights = sample_frame(rng, network, 30, 0.4), rng.choice([0.5, 1, 7.25], 30)
    data = incomplete(network, frame, weights)
    draws = np.array([data.draw(flat(network.cpds), rng) for _ in range(300)])
    errors = draws.mean(axis=0) - enumerated(network, frame, weights)[1]
    assert (np.abs(errors) < 4 * draws.std(axis=0) / 300**0.5).all()


def test_rows_that_differ_in_one_of_many_columns_stay_apart():
    frame = pd.DataFrame(np.where(np.eye(90), 1.0, 0.0)).assign(last=[None] * 89 + [0])
    graph = Dag(frame.columns, [(90,)] * 90 + [()])
    fit = fit_em(graph, frame)
    assert_allclose(flat(fit.counts[:90]), [89, 1] * 90)


@pytest.mark.parametrize("parents", [[(), (0,)], [(1,), ()]], ids=["A->B", "B->A"])
def test_the_lectures_incomplete_rows_give_two_thirds(parents):
    network = fit_em(Dag("AB", parents), LECTURE, Prior(0)).network
    assert reference.probability(network, {"A": 1}) == pytest.approx(2 / 3, abs=1e-5)


@pytest.mark.parametrize("prior", [0, 1])
@pytest.mark.parametrize("seed", range(8))
def test_the_objective_never_falls(seed, prior):
    network, frame, weights = awkward_case(seed)
    fit = fit_em(network, frame, Prior(prior), sample_weight=weights, n_init=2, max_iter=20)
    assert all((np.diff(run.history) >= 0).all() for run in fit.runs)
    cpds, seen = flat(fit.network.cpds), weights > 0
    reached = enumerated(fit.network, frame[seen], weights[seen])[0] + xlogy(prior, cpds).sum()
    assert reached >= fit.history[-1] - 1e-9
    assert not fit.converged or reached < fit.history[-1] + 1e-3


def test_em_reaches_the_maximum_that_a_general_optimiser_finds():
    frame = sample_frame(np.random.default_rng(1), gene(), 60, 0.5)
    rows = frame.value_counts(dropna=False, sort=False).loc[lambda counts: counts > 0]
    distinct = rows.index.to_frame(index=False).astype(frame.dtypes)

    def network(logits):
        p = np.stack([expit(logits), expit(-logits)], axis=-1)
        return gene().with_cpds([p[0], p[1], p[2:].reshape(2, 2, 2)])

    def loss(logits):
        candidate = network(logits)
        return -enumerated(candidate, distinct, rows)[0] - np.log(flat(candidate.cpds)).sum()

    best, fit = minimize(loss, np.zeros(6)), fit_em(gene(), frame)
    assert_allclose(flat(fit.network.cpds), flat(network(best.x).cpds), atol=1e-4)
    assert fit.history[-1] == pytest.approx(-best.fun)


def test_acceleration_reaches_plain_ems_optimum_in_under_half_the_passes(monkeypatch):
    def plain(step, entries, cpds):
        while True:
            yield (point := step(cpds))
            cpds = point.following

    frame = sample_frame(np.random.default_rng(0), gene(), 1000, 0.75)
    quick = fit_em(gene(), frame)
    monkeypatch.setattr(em, "squarem", plain)
    slow = fit_em(gene(), frame)
    assert_allclose(flat(quick.network.cpds), flat(slow.network.cpds), atol=1e-4)
    assert len(quick.history) < len(slow.history) / 2


@pytest.mark.parametrize("prior", [Prior(0), Prior(1), Prior(equivalent_sample_size=5)])
def test_on_complete_data_em_is_counting(prior):
    fits = (fit(gene(), gene_rows(), prior) for fit in (fit_em, fit_counts))
    assert_array_equal(*(flat(fit.network.cpds) for fit in fits))


def test_a_weight_is_so_many_copies_of_its_row():
    frame, weights = sample_frame(np.random.default_rng(0), gene(), 40, 0.3), np.arange(40) % 4
    weighted = fit_em(gene(), frame, sample_weight=weights)
    repeated = fit_em(gene(), frame.loc[frame.index.repeat(weights)])
    assert_allclose(flat(weighted.counts), flat(repeated.counts))


@pytest.mark.parametrize("prior", [0, 1e-12])
def test_an_entry_that_only_incomplete_rows_support_is_not_lost(prior):
    frame = pd.DataFrame([(0, 0), (1, 0), (None, 1)], columns=["A", "B"])
    fit = fit_em(Dag("AB", [(), (0,)]), frame, Prior(prior))
    assert reference.probability(fit.network, {"B": 1}) == pytest.approx(1 / 3, abs=1e-5)


def test_stopping_early_is_said_plainly():
    fit = fit_em(gene(), sample_frame(np.random.default_rng(0), gene(), 50, 0.5), max_iter=3)
    assert (fit.converged, len(fit.history)) == (False, 3)
    assert "EM stopped after 3 iterations without converging" in str(fit)


@pytest.mark.parametrize(
    ("frame", "options"), [(MIXED, {"latent_card": {"H": 2}}), (MIXED.assign(H=None), {})]
)
def test_a_latent_class_is_recovered_up_to_its_order(frame, options):
    h, *children = fit_em(Dag("HWXYZ", MIXTURE.parents), frame, **options).network.cpds
    ordered = [table[h.argsort()] for table in (h, *children)]
    assert_allclose(flat(ordered), flat(MIXTURE.cpds), atol=0.03)


@pytest.mark.parametrize("seed", range(2))
def test_an_expert_fixes_which_latent_state_is_which(seed):
    prior = Prior(equivalent_sample_size=10, expert=MIXTURE)
    fit = fit_em(MIXTURE, MIXED, prior, latent_card={"H": 2}, seed=seed)
    assert fit.network.cpds[0][0] == pytest.approx(0.3, abs=0.03)


@pytest.mark.parametrize("seed", range(3))
def test_the_best_run_is_kept(seed):
    rows = MIXED[:50].assign(H=pd.Categorical([None] * 50, [0, 1]))[list("HWXYZ")]
    fit = fit_em(MIXTURE, rows, Prior(0), n_init=6, max_iter=3, seed=seed)
    ends = [run.history[-1] for run in fit.runs]
    assert len(set(ends)) == 6 and fit.history[-1] == max(ends)
    assert enumerated(fit.network, rows, np.ones(50))[0] >= max(ends)


def test_chunks_give_the_latent_states_in_the_same_order():
    rows = MIXED[:400].assign(H=None)
    whole, pieces = (fit_em(MIXTURE, data) for data in (rows, [rows[:150], rows[150:]]))
    assert_allclose(flat(pieces.network.cpds), flat(whole.network.cpds), atol=1e-8)


def test_a_cpd_that_no_cell_bears_on_is_uniform_and_not_random():
    fit = fit_em(gene(), gene_rows().assign(B=None, C=None), Prior(0))
    assert_allclose(flat(fit.network.cpds), [1 / 3, 2 / 3] + [0.5] * 10)


def test_the_seed_decides_the_starts():
    fits = (fit_em(MIXTURE, MIXED.assign(H=None), max_iter=2, seed=seed) for seed in (1, 1, 2))
    one, same, other = (fit.history for fit in fits)
    assert one == same != other


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "no column for H.*declared latent"),
        ({"latent_card": {"h": 2}}, "Unknown variable 'h' in latent_card"),
        ({"latent_card": {"H": 0}}, "latent_card of 'H' must be a whole number"),
        ({"latent_card": {"H": 2, "W": 2}}, "the data shows W"),
        ({"latent_card": {"H": 3}, "state_names": {"H": [0, 1]}}, "2 state_names, but"),
        ({"max_iter": 0}, "max_iter must be"),
        ({"n_init": 1.5}, "n_init must be"),
        ({"tol": np.nan}, "tol must be"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(PgmextError, match=message):
        fit_em(MIXTURE, MIXED, **options)


@pytest.mark.parametrize("gaps", ["index random", "by other values"])
def test_em_is_closer_to_alarm_than_available_case_counts(gaps):
    by_em, by_available_cases, _ = divergences(gaps, rows=1000)
    assert by_em < 0.8 * by_available_cases


@pytest.mark.parametrize("name", ["breast-cancer", "house-votes-84", "mushroom", "primary-tumor"])
def test_em_converges_on_real_missing_values_and_counts_every_row(reference_data, name):
    arcs = json.loads((reference_data / "bnlearn" / f"{name}.json").read_text())["arcs"]
    frame = pd.read_csv(reference_data / "data" / f"{name}.csv", dtype=str)
    fit = fit_em(nx.DiGraph(arcs), frame)
    assert fit.converged and fit.missing_cells
    assert_allclose([counts.sum() for counts in fit.counts], len(frame))


@pytest.mark.parametrize("name", ["breast-cancer", "house-votes-84", "mushroom", "primary-tumor"])
def test_naive_bayes_on_real_missing_values_equals_bnlearns(reference_data, name):
    known = json.loads((reference_data / "bnlearn" / f"{name}.json").read_text())
    known = known["naive_bayes_all_rows"]
    frame = pd.read_csv(reference_data / "data" / f"{name}.csv", dtype=str)
    graph = nx.DiGraph([(known["class"], x) for x in known["mle"] if x != known["class"]])
    prior, states = Prior(equivalent_sample_size=1), {x: known["states"][x] for x in graph}
    network = fit_em(graph, frame, prior, state_names=states).network
    for variable, table in known["bayes_iss1"].items():
        assert_allclose(network.cpds[network.variable(variable)].T.ravel(), table["values"])


def test_a_dependence_through_a_variable_that_is_only_seen_alone_is_found():
    rows = [(0, None, 0), (1, None, 1)] * 200 + [(None, 0, None), (None, 1, None)] * 5
    fit = fit_em(Dag("ABC", [(), (0,), (1,)]), pd.DataFrame(rows, columns=[*"ABC"]))
    assert reference.posterior(fit.network, [2], {0: 1})[1] > 0.98


START = Network("AB", [(0, 1)] * 2, [(), (0,)], [[0.5, 0.5], [[0.9, 0.1], [0.3, 0.7]]])


@pytest.mark.parametrize(
    "given",
    [START, to_model(START), to_cpds(START), dict(zip("AB", to_cpds(START), strict=True))],
    ids=["network", "model", "list", "dict"],
)
def test_one_step_from_given_cpds_is_the_textbooks(given):
    # P(A=0 | B=0) is 9/12 and P(A=0 | B=1) is 1/8.
    frame = pd.DataFrame({"A": None, "B": [0] * 4 + [1] * 8})
    fit = fit_em(Dag("AB", START.parents), frame, Prior(0), init_cpds=given, max_iter=1)
    assert_allclose(fit.counts[1], [[3, 1], [1, 7]])


@pytest.mark.parametrize("order", [[0, 1], [1, 0]])
def test_given_cpds_name_and_order_a_latent_variables_states(order):
    columns = pd.Index(["rare", "common"], name="H")
    given = {"W": pd.DataFrame(MIXTURE.cpds[1][order].T, columns=columns)}
    given |= {x: pd.DataFrame(np.full((2, 2), 0.5), columns=columns) for x in "XYZ"}
    fit = fit_em(Dag("HWXYZ", MIXTURE.parents), MIXED.assign(H=None), init_cpds=given)
    assert fit.network.states[0] == ("rare", "common")
    assert_allclose(fit.network.cpds[0], MIXTURE.cpds[0][order], atol=0.03)


def test_a_zero_in_the_start_does_not_bind_the_result():
    start = START.with_cpds([[1, 0], [[1, 0], [1, 0]]])
    fit = fit_em(Dag("AB", [(1,), ()]), LECTURE, Prior(0), init_cpds=start)
    assert reference.probability(fit.network, {"A": 1}) == pytest.approx(2 / 3, abs=1e-5)


@pytest.mark.parametrize(
    ("given", "message"),
    [("random", "not str"), ({"D": 1}, "Unknown variable 'D'"), ({"B": [1, 2, 3]}, "shape")],
)
def test_a_bad_start_is_named(given, message):
    with pytest.raises(PgmextError, match=f"In init_cpds.*{message}"):
        fit_em(START, LECTURE, init_cpds=given)
