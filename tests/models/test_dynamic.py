import pickle

import numpy as np
import pandas as pd
import pytest
from pgmpy.inference import VariableElimination
from pgmpy.models import DynamicBayesianNetwork

import pgmext as px
from pgmext.bridge import encode_model
from tests.models.builders import cpd, umbrella

SEEN = {("Umbrella", t): x for t, x in enumerate(["yes", "yes", "no", "yes", "yes"])}
STEP, SENSOR = np.array([[0.7, 0.3], [0.3, 0.7]]), np.array([[0.9, 0.1], [0.2, 0.8]])


@pytest.fixture(scope="module")
def engine():
    return px.ExactInference(umbrella())


def forward_backward(seen, first=(0.5, 0.5), step=STEP, sensor=SENSOR):
    """Rabiner's scaled recursions: the smoothed states, the expected transitions, ln P(seen)."""
    likelihoods, alphas, log, belief = sensor.T[seen], [], 0, np.array(first)
    for likelihood in likelihoods:
        log += np.log(belief @ likelihood)
        alphas.append(belief * likelihood / (belief @ likelihood))
        belief = alphas[-1] @ step
    smoothed, moves = [alphas[-1]], 0
    for alpha in alphas[-2::-1]:
        pair = alpha[:, None] * step * smoothed[-1] / (alpha @ step)
        smoothed.append(pair.sum(axis=1))
        moves += pair
    return np.array(smoothed[::-1]), moves, log


def test_smoothing_gives_the_textbooks_values(engine):
    result = engine.marginals(SEEN)
    assert list(result) == [("Rain", t) for t in range(5)]
    expected = [0.8673, 0.8204, 0.3075, 0.8204, 0.8673]
    assert [p["yes"] for p in result.values()] == pytest.approx(expected, abs=5e-5)


def test_filtering_and_prediction(engine):
    seen = {("Umbrella", 0): "yes", ("Umbrella", 1): "yes"}
    now = engine.query([("Rain", 1)], seen).values
    assert now[0] == pytest.approx(0.883, abs=5e-4)
    later = engine.query(("Rain", 4), seen).values
    assert later == pytest.approx(now @ np.linalg.matrix_power(STEP, 3))


def test_the_best_path(engine):
    assert list(engine.map_query(evidence=SEEN).values()) == ["yes", "yes", "no", "yes", "yes"]


def test_an_explanation_follows_a_path_across_time():
    result = px.explain(umbrella(), {("Rain", 2): "yes"}, SEEN)
    assert result.posterior["yes"] == pytest.approx(0.3075, abs=5e-5)
    assert str(result.findings[0].path) == "Rain[2] ← Rain[1] ← Rain[0] → Umbrella[0]"


def test_an_intervention_and_virtual_evidence_reach_later_slices(engine):
    assert engine.marginals(do={("Rain", 3): "yes"})["Umbrella", 3]["yes"] == pytest.approx(0.9)
    virtual = [cpd(("Rain", 6), [[0.8], [0.2]])]
    assert engine.marginals(virtual_evidence=virtual)["Rain", 6]["yes"] == pytest.approx(0.8)


def test_a_long_sequence_does_not_underflow(engine):
    seen = np.random.default_rng(0).integers(2, size=1500)
    result = engine.marginals({("Umbrella", t): ["yes", "no"][x] for t, x in enumerate(seen)})
    smoothed, _, log = forward_backward(seen)
    assert result.log_probability == pytest.approx(log)
    assert [p["yes"] for p in result.values()] == pytest.approx(smoothed[:, 0])


def test_rows_are_sequences(engine):
    rows = pd.DataFrame([list(SEEN.values())], columns=pd.MultiIndex.from_tuples(SEEN))
    engine = pickle.loads(pickle.dumps(engine))
    assert engine.predict_proba(rows, [("Rain", 2)]).iloc[0, 0] == pytest.approx(0.3075, abs=5e-5)
    assert engine.score_samples(rows)[0] == pytest.approx(forward_backward([0, 0, 1, 0, 0])[2])
    assert engine.impute(rows)[("Rain", 2)][0] == "no"


def test_pgmpy_answers_on_the_unrolled_network_and_files_keep_it(tmp_path):
    px.write_network(px.unroll(umbrella(), 5), tmp_path / "five.bif")
    for model in (px.unroll(umbrella(), 5), px.read_network(tmp_path / "five.bif")):
        posterior = VariableElimination(model).query([("Rain", 2)], SEEN)
        assert posterior.values[0] == pytest.approx(0.3075, abs=5e-5)


def test_a_variable_that_pgmpy_has_only_in_slice_0_is_in_every_slice():
    model = DynamicBayesianNetwork([(("Act", 0), ("Lit", 1))])
    model.add_cpds(
        cpd(("Act", 0), [[0.25], [0.75]]),
        cpd(("Lit", 0), [[0], [1]]),
        cpd(("Lit", 1), [[1, 0], [0, 1]], [("Act", 0)]),
    )
    assert px.ExactInference(model).query([("Lit", 9)]).values[0] == pytest.approx(0.25)


@pytest.mark.parametrize(
    ("target", "problem"),
    [
        ("Rain", r"such as \('Rain', 0\)"),
        (("Rain", -1), "counted from 0"),
        (("Rian", 2), "Did you mean 'Rain'"),
        (("Rain", 10**9), "the limit is 1,000,000"),
    ],
)
def test_a_bad_variable_is_explained(engine, target, problem):
    with pytest.raises(px.PgmextError, match=problem):
        engine.query([target])


def test_a_generator_of_variables_is_not_used_up_in_silence(engine):
    with pytest.raises(px.PgmextError, match="is not one"):
        engine.query(("Rain", t) for t in range(3))


def test_the_columns_that_pgmpy_simulates_are_learned_from():
    model = umbrella()
    model.cpds = [x.get_random(x.variable, x.variables[1:], seed=1) for x in model.cpds]
    model.initialize_initial_state()
    data = model.simulate(20, 3, seed=0, show_progress=False)
    counts = px.PriorCountEstimator().fit(model, data).counts_
    assert [frame.to_numpy().sum() for frame in counts.values()] == [20, 60, 40]


def test_separation_is_traced_at_any_slice_without_cpds():
    graph = DynamicBayesianNetwork([(("Rain", 0), ("Rain", 1))])
    assert px.trace_dseparation(graph, ("Rain", 2), ("Rain", 9), ("Rain", 5)).separated
    assert not px.trace_dseparation(graph, ("Rain", 2), ("Rain", 9), ("Rain", 12)).separated


def test_two_different_cpds_for_a_variable_are_refused():
    model = umbrella()
    model.add_cpds(cpd(("Rain", 0), [[0.1], [0.9]]))
    with pytest.raises(px.PgmextError, match="two different CPDs"):
        px.ExactInference(model)


def test_what_needs_a_fixed_size_names_unroll():
    with pytest.raises(px.PgmextError, match=r"DynamicBayesianNetwork\. Pass unroll"):
        px.as_network(umbrella())


GENIE = """<smile id="n"><nodes>
<cpt id="Place"><state id="wet"/><state id="dry"/><probabilities>0.5 0.5</probabilities></cpt>
<cpt id="Rain" dynamic="plate"><state id="yes"/><state id="no"/>
<parents>Place</parents><probabilities>0.6 0.4 0.1 0.9</probabilities></cpt>
</nodes><dynamic numslices="4"><cpt id="Rain" order="1"><parents>Rain</parents>
<probabilities>0.8 0.2 0.4 0.6 0.3 0.7 0.05 0.95</probabilities></cpt></dynamic></smile>"""


def test_a_genie_node_off_the_plate_holds_for_all_time(tmp_path):
    (path := tmp_path / "rain.xdsl").write_text(GENIE)
    model = px.read_network(path)
    assert model.copy().check_model()
    result = px.ExactInference(model).marginals({("Rain", t): "yes" for t in range(3)})
    wet, dry = 0.6 * 0.8**2, 0.1 * 0.3**2
    assert result["Place", 0]["wet"] == pytest.approx(wet / (wet + dry))


def test_commands_unroll_a_file_to_its_own_number_of_slices(tmp_path, cli):
    (path := tmp_path / "rain.xdsl").write_text(GENIE)
    outcome = cli("explain", path, "Rain[3]=yes", "--given", "Rain[2]=no", "Place[0]=dry")
    assert "0.050" in outcome.out


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ('order="1"', 'order="2"', "only the slice before"),
        ("<parents>Rain", "<parents>Place", "on the plate, found 'Place'"),
        ("0.05 0.95", "0.05", "expected 8 numbers"),
        ("0.05 0.95", "0.5 0.95", "sums to 1.45"),
    ],
)
def test_a_bad_dynamic_file_is_refused(old, new, problem, tmp_path):
    (path := tmp_path / "rain.xdsl").write_text(GENIE.replace(old, new))
    with pytest.raises(px.ParseError, match=problem):
        px.read_network(path)


def test_a_file_saved_by_smile(reference_data):
    engine = px.ExactInference(px.read_network(reference_data / "networks/genie_dynamic.xdsl"))
    sahara = 0.01 * 0.001 + 0.99 * 0.01
    expected = (0.7 * 0.7 + 0.3 * 0.3 + sahara) / 2
    assert engine.query([("Rain", 1)]).values[0] == pytest.approx(expected)


def sequences(**words):
    """A row for each word, a column for each letter; a dot is a missing value."""
    states = {"y": "yes", "n": "no", ".": None}
    return pd.DataFrame(
        {
            (name, t): [states[word[t]] for word in rows]
            for name, rows in words.items()
            for t in range(len(rows[0]))
        }
    )


def learned(estimator):
    """P(yes) by variable, for each configuration of its parents."""
    return {x.variable: x.get_values()[0].tolist() for x in estimator.parameters_}


WEATHER = sequences(Rain=["yynn", "nny."], Umbrella=["yyny", "nnn."])


@pytest.mark.parametrize("kind", [px.PriorCountEstimator, px.MissingDataEM])
def test_every_slice_is_counted_and_a_sequence_may_end_early(kind):
    cpds = learned(kind(prior_counts=0).fit(umbrella(), WEATHER))
    assert cpds["Rain", 0] == pytest.approx([1 / 2])
    assert cpds["Rain", 1] == pytest.approx([1 / 2, 1 / 3], abs=1e-5)
    assert cpds["Umbrella", 0] == cpds["Umbrella", 1] == pytest.approx([2 / 3, 1 / 4], abs=1e-5)


def test_a_shared_cpd_gets_its_prior_once_and_is_reported_once():
    estimator = px.PriorCountEstimator({("Umbrella", 1): 1}).fit(umbrella(), WEATHER)
    assert learned(estimator)["Umbrella", 0] == pytest.approx([3 / 5, 2 / 6])
    text = str(estimator.report())
    assert "counting 7 slices" in text
    assert "Umbrella[1]" not in text


def test_chunks_of_different_lengths_and_weights_add_up():
    chunks = [sequences(Rain=[x], Umbrella=[x]) for x in ("yy", "ynn")]
    chunks[0]["n", ""], chunks[1]["n", ""] = 3, 1
    estimator = px.PriorCountEstimator(0).fit(umbrella(), chunks, sample_weight="n")
    assert learned(estimator)["Rain", 1] == pytest.approx([3 / 4, 0])
    assert "not used" not in str(estimator.report())


def test_em_on_a_hidden_state_ends_at_a_fixed_point_of_baum_welch():
    rng = np.random.default_rng(1)
    rain = (rng.random((6, 30)) < 0.15).cumsum(axis=1) % 2
    seen = rain ^ (rng.random(rain.shape) < 0.15)
    data = sequences(Umbrella=["".join("yn"[x] for x in row) for row in seen])
    graph = DynamicBayesianNetwork([(("Rain", 0), ("Rain", 1)), (("Rain", 0), ("Umbrella", 0))])
    em = px.MissingDataEM(1, latent_card={"Rain": 2}, init_cpds=umbrella(), tol=1e-9)
    first, sensor, step, _ = (x.values.T for x in em.fit(graph, data).parameters_)
    runs = [forward_backward(row, first, step, sensor) for row in seen]
    moves = 1 + sum(run[1] for run in runs)
    sightings = 1 + sum(run[0].T @ np.eye(2)[row] for run, row in zip(runs, seen, strict=True))
    assert step == pytest.approx(moves / moves.sum(axis=1, keepdims=True))
    assert sensor == pytest.approx(sightings / sightings.sum(axis=1, keepdims=True))
    prior = sum(np.log(x).sum() for x in (first, step, sensor))
    assert em.history_[-1] == pytest.approx(sum(run[2] for run in runs) + prior)
    assert "from 180 slices: Rain is never observed" in str(em.report())


@pytest.mark.parametrize(
    ("data", "problem"),
    [
        (sequences(Rain=["y.y"], Umbrella=["yyy"]), r"\('Rain', 1\) is missing in row 0.*DataEM"),
        (WEATHER.drop(columns=[("Rain", 0), ("Umbrella", 0)]), "counted from 0"),
        (pd.DataFrame({"Rain": ["yes"], "Umbrella": ["no"]}), r"columns \(name, slice\)"),
        (sequences(Rain=["yy"]), "no column for Umbrella"),
        (WEATHER.replace("no", "nope"), "Unknown state 'nope'"),
    ],
)
def test_data_that_cannot_be_counted_is_explained(data, problem):
    with pytest.raises(px.PgmextError, match=problem):
        px.PriorCountEstimator().fit(umbrella(), data)


def sited():
    """A site that holds for all time, as GeNIe's nodes off the plate do, and a sensor of it."""
    model = DynamicBayesianNetwork([(("Site", 0), ("Site", 1)), (("Site", 0), ("Wet", 0))])
    model.add_cpds(
        cpd(("Site", 0), [[0.5], [0.5]]),
        cpd(("Site", 1), np.eye(2), [("Site", 0)]),
        cpd(("Wet", 0), [[0.9, 0.2], [0.1, 0.8]], [("Site", 0)]),
    )
    return model


@pytest.mark.parametrize(
    ("estimator", "hidden"),
    [
        (px.PriorCountEstimator(), []),
        (px.MissingDataEM(), [1, 2, 3]),
        (px.MissingDataEM(latent_card={"Site": 2}, n_init=2), [0, 1, 2, 3]),
        (px.MissingDataEM(latent_card={"Site": 2}, init_cpds=sited()), [0, 1, 2, 3]),
    ],
)
def test_learning_keeps_a_static_variable_in_its_state(estimator, hidden):
    rows = px.ExactInference(px.unroll(sited(), 4)).sample(40)
    estimator.fit(sited(), rows.drop(columns=[("Site", t) for t in hidden]))
    (step,) = (x for x in estimator.parameters_ if x.variable == ("Site", 1))
    assert step.values.tolist() == [[1, 0], [0, 1]]
    assert "In one state for all slices, as in the model: Site." in str(estimator.report())


def test_data_in_which_a_static_variable_changes_is_refused():
    rows = pd.DataFrame({("Site", 0): ["no", "no"], ("Site", 2): [None, "yes"], ("Wet", 1): "no"})
    with pytest.raises(px.PgmextError, match="'Site' changes in row 1"):
        px.MissingDataEM().fit(sited(), rows)


@pytest.mark.parametrize("label", ["Rain", "Rain[3]"])
def test_a_network_of_fixed_length_says_which_slices_it_has(label):
    with pytest.raises(px.PgmextError, match=r"Name a slice from 0 to 2, as in Rain\[0\]"):
        encode_model(umbrella()).unroll(3).variable(label)
