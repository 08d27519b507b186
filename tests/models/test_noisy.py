import math
import pickle
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from pgmpy.factors.discrete import NoisyORCPD
from pgmpy.inference import VariableElimination
from pgmpy.models import DiscreteBayesianNetwork

import pgmext as px
from pgmext import reference
from tests.models.builders import assemble, cpd, diagnosis, root

GRADES = {"G": ["none", "mild", "high"]}


def mixed(link=0.6, leak=0.1):
    """Every kind of gate, with gates as the parents of gates and of a full CPD."""
    grades = {"C": {"True": {"mild": 0.5, "high": 0.2}}, "Or": {"True": {"high": 0.7}}}
    return assemble(
        [
            *map(root, "ABC", [0.2, 0.5, 0.7]),
            px.noisy_or("Or", {"C": 0.3, "A": link, "B": 0.9}, leak),
            px.noisy_max("G", grades, {"mild": 0.05}, state_names=GRADES),
            px.noisy_and("And", {"G": 0.8, "B": 0.4}, 0.02, state_names=GRADES),
            cpd("Seen", [[0.9, 0.3], [0.1, 0.7]], ["And"], ["True", "False"]),
        ]
    )


@pytest.fixture(scope="module")
def wide():
    strengths = {f"X{i}": 0.1 + i / 1000 for i in range(500)}
    model = DiscreteBayesianNetwork([(name, "Y") for name in strengths])
    model.add_cpds(*(root(name, 0.01) for name in strengths), px.noisy_or("Y", strengths, 0.05))
    return model, 0.95 * math.prod(1 - 0.01 * p for p in strengths.values())


def test_noisy_or_is_pgmpys():
    theirs = NoisyORCPD("Y", [0.6, 0.3, 0.9], list("ABC"))
    assert px.noisy_or("Y", {"A": 0.6, "B": 0.3, "C": 0.9}) == theirs


def test_strengths_of_one_give_the_logic_gates():
    certain = {"A": 1, "B": 1}
    assert px.noisy_or("Y", certain).get_values()[0].tolist() == [1, 1, 1, 0]
    assert px.noisy_and("Y", certain).get_values()[0].tolist() == [1, 0, 0, 0]


def test_noisy_max_multiplies_cumulative_probabilities():
    at_most = np.array([0.3, 0.8, 1]) * [0.3, 0.3, 1] * [0.95, 1, 1]
    assert mixed().get_cpds("G").values[:, 0, 0].cumsum() == pytest.approx(at_most)


@pytest.mark.parametrize("states", [["no", "yes"], [0, 1], [False, True], ["Absent", "Present"]])
def test_the_absent_state_is_known_by_its_name_and_not_its_place(states):
    gate = px.noisy_or("Y", {"A": 0.8}, state_names={"Y": states, "A": states[::-1]})
    assert gate.get_values()[1].tolist() == [0.8, 0]


@pytest.mark.parametrize(
    ("build", "problem"),
    [
        (lambda: px.noisy_or("Y", {"A": 1}, state_names={"A": ["lo", "hi"]}), "absent={'A'"),
        (lambda: px.noisy_or("Y", {"A": 1.2}), "probability for 'A'"),
        (lambda: px.noisy_or("Y", {"A": 1}, math.nan), "probability for 'leak'"),
        (lambda: px.noisy_or("Y", [0.5]), "Expected a dict"),
        (lambda: px.noisy_or("Y", {"Y": 0.5}), "more than once"),
        (lambda: px.noisy_or("G", {"A": 1}, state_names=GRADES), "use noisy_max"),
        (lambda: px.noisy_max("G", {}, {"mild": 0.6, "high": 0.6}, state_names=GRADES), "to 1.2"),
        (lambda: px.noisy_max("G", {"A": {"Ture": {}}}, state_names=GRADES), "Did you mean"),
    ],
)
def test_bad_parameters_are_explained(build, problem):
    with pytest.raises(px.PgmextError, match=problem):
        build()


@pytest.mark.parametrize(
    "evidence", [{}, {"Or": "False"}, {"G": "none", "Seen": "True"}, {"And": "True", "Or": "True"}]
)
def test_answers_are_those_of_the_full_cpds(evidence):
    engine, full = px.ExactInference(mixed()), VariableElimination(mixed())
    result = engine.marginals(evidence)
    assert set(result) == set(mixed()) - set(evidence)
    for name, posterior in result.items():
        assert list(posterior.values()) == pytest.approx(full.query([name], evidence).values)
    best = full.query(list(result), evidence).values.max()
    assert engine.most_probable(evidence)[0].probability == pytest.approx(best)


def test_rows_are_answered_as_with_the_full_cpds():
    rows = pd.DataFrame(product(["True", "False", None], repeat=3), columns=["Or", "And", "A"])
    network = px.as_network(mixed())
    compact, full = px.ExactInference(network), px.ExactInference(network.with_cpds(network.cpds))
    for method in ("predict_proba", "impute"):
        pd.testing.assert_frame_equal(getattr(compact, method)(rows), getattr(full, method)(rows))


def test_impossible_evidence_names_no_auxiliary_variable():
    model = assemble([root("A", 1), px.noisy_or("Y", {"A": 1})])
    with pytest.raises(px.ImpossibleEvidenceError, match=r"zero: Y=False\."):
        px.ExactInference(model).marginals({"Y": "False"})


def test_500_parents_stay_compact_through_pgmpy_and_a_file(wide, tmp_path):
    model, absent = wide
    assert model.copy().check_model()
    px.write_network(pickle.loads(pickle.dumps(model)), path := tmp_path / "wide.xdsl")
    result = px.ExactInference(px.read_network(path)).marginals({"Y": "True"})
    expected = 0.01 * (1 - absent * 0.9 / (1 - 0.001)) / (1 - absent)
    assert result["X0"]["True"] == pytest.approx(expected)


def test_what_needs_the_full_cpd_says_so(wide, tmp_path):
    with pytest.raises(px.TooLargeError, match="'Y' has 500 parents"):
        px.write_network(wide[0], tmp_path / "wide.bif")


def test_xdsl_keeps_every_kind_of_gate_and_the_order_of_states(tmp_path):
    px.write_network(mixed(), path := tmp_path / "mixed.xdsl")
    before, after = px.as_network(mixed()), px.as_network(px.read_network(path))
    assert path.read_text().count("<noisymax") == 3
    assert after.states == before.states
    assert [x.tolist() for x in after.parameters] == [x.tolist() for x in before.parameters]


def test_another_tool_reads_the_same_distribution_without_our_properties(tmp_path):
    px.write_network(mixed(), path := tmp_path / "mixed.xdsl")
    path.write_text(path.read_text().replace("pgmext_", "other_"))
    assert px.compare_networks(mixed(), px.read_network(path))


@pytest.mark.parametrize("change", ["in place", "by pgmpy"])
def test_a_cpd_whose_values_were_changed_is_no_longer_a_gate(change):
    gate = px.noisy_or("Y", {"A": 0.8, "B": 0.5})
    if change == "in place":
        gate.values[:] = [[[0.8]], [[0.2]]]
    else:
        gate.reduce([("B", "False")])
    engine = px.ExactInference(assemble([root("A", 1), root("B", 1), gate.copy()]))
    assert engine.marginals()["Y"]["True"] == pytest.approx(0.8)


def quickscore(priors, gates, positive, negative):
    """P(findings) by Heckerman's (1989) inclusion and exclusion."""
    total = 0
    for size in range(len(positive) + 1):
        for subset in combinations(positive, size):
            absent = [gates[name] for name in (*subset, *negative)]
            term = math.prod(1 - leak for _, leak in absent)
            for disease, p in priors.items():
                term *= 1 - p + p * math.prod(1 - links.get(disease, 0) for links, _ in absent)
            total += (-1) ** size * term
    return total


def test_a_diagnosis_network_of_high_treewidth_is_answered_in_full():
    model, priors, gates = diagnosis(80, 200, 12)
    positive, negative = list(gates)[:4], list(gates)[4:54]
    evidence = dict.fromkeys(positive, "True") | dict.fromkeys(negative, "False")
    result = px.ExactInference(model, 2**26).marginals(evidence)
    total = quickscore(priors, gates, positive, negative)
    assert result.log_probability == pytest.approx(math.log(total))
    for name in ("F60", "F199"):
        expected = quickscore(priors, gates, positive, [*negative, name]) / total
        assert result[name]["False"] == pytest.approx(expected)
    disease = next(iter(gates["F0"][0]))
    expected = priors[disease] * quickscore(priors | {disease: 1}, gates, positive, negative)
    assert result[disease]["True"] == pytest.approx(expected / total)


def test_ten_positive_findings_that_share_many_causes_need_only_small_factors():
    model, _, gates = diagnosis(500, 10, 150)
    plan = px.ExactInference(model).plan("D0", dict.fromkeys(gates, "True"))
    assert plan.largest_factor <= 2 ** (10 + 3)  # the chains, a step, its cause and the target


def test_many_graded_findings_have_the_posteriors_of_their_full_cpds():
    model = mixed()
    strengths = {"G": {"mild": {"mild": 0.4}, "high": {"high": 0.5}}, "A": {"True": {"high": 0.3}}}
    for i in range(10):
        names = GRADES | {i: GRADES["G"][:: (-1) ** i]}
        model.add_edges_from([("G", i), ("A", i)])
        model.add_cpds(px.noisy_max(i, strengths, {"mild": i / 20}, state_names=names))
    result, network = px.ExactInference(model).marginals({"Seen": "False"}), px.as_network(model)
    for i in range(10):
        codes = [network.variable(i)], network.encode({"Seen": "False"})
        assert list(result[i].values()) == pytest.approx(reference.posterior(network, *codes))


@pytest.mark.parametrize("evidence", [{"Seen": "True"}, {"Or": "False"}, {"G": "none"}])
def test_sensitivity_to_a_link_and_a_leak_is_that_of_rebuilding_the_gate(evidence):
    result = px.sensitivity(mixed(), {"A": "True"}, evidence)
    for given, moved in [({"A": "True"}, mixed(link=0.25)), ({}, mixed(leak=0.25))]:
        expected = VariableElimination(moved).query(["A"], evidence).values[0]
        assert result.curve("Or", "True", given)(0.25) == pytest.approx(expected)


def test_an_explanation_in_a_diagnosis_network_of_high_treewidth():
    model, priors, gates = diagnosis(80, 200, 12)
    disease, case = next(iter(gates["F0"][0])), (gates, ["F0"], ["F1", "F2"])
    result = px.explain(model, disease, {"F0": "True", "F1": "False", "F2": "False"})
    ratio = quickscore(priors | {disease: 1}, *case) / quickscore(priors, *case)
    assert result.posterior["True"] == pytest.approx(priors[disease] * ratio)
    assert f"{disease} → F0" in str(result)


@pytest.mark.slow
def test_findings_that_are_tractable_only_when_observed_are_given_shares():
    model, priors, gates = diagnosis(80, 50, 20)
    disease, negative = next(iter(gates["F0"][0])), list(gates)[1:]
    result = px.explain(model, {disease: "True"}, {"F0": "True"} | dict.fromkeys(negative, "False"))
    case = gates, ["F0"], negative
    ratio = quickscore(priors | {disease: 1}, *case) / quickscore(priors, *case)
    shares = sum(finding.share for finding in result.findings)
    assert shares == pytest.approx(priors[disease] * (ratio - 1))


def test_sensitivity_in_a_diagnosis_network_of_high_treewidth():
    model, priors, gates = diagnosis(80, 200, 12)
    (links, leak), evidence = gates["F0"], {"F0": "True", "F1": "False"}
    disease = next(iter(links))
    curve = px.sensitivity(model, {disease: "True"}, evidence).curve(
        "F0", "True", {disease: "True"}
    )
    case = gates | {"F0": (links | {disease: 0.5}, leak)}, ["F0"], ["F1"]
    ratio = quickscore(priors | {disease: 1}, *case) / quickscore(priors, *case)
    assert curve(0.5) == pytest.approx(priors[disease] * ratio)


def test_sensitivity_names_link_strengths(wide):
    model, absent = wide
    result = px.sensitivity(model, {"Y": "True"})
    leak = result.table.query("variable == 'Y' and state == 'True'").iloc[0]
    assert (leak["given"], leak["derivative"]) == ({}, pytest.approx(absent / 0.95))
    assert "link A=True → Or=True" in str(px.sensitivity(mixed(), {"Or": "True"}).report())


def test_learning_says_that_it_replaces_a_noisy_cpd():
    model = diagnosis(3, 1, 3)[0]
    with pytest.warns(UserWarning, match="a full CPD replaces the noisy one of F0"):
        estimator = px.PriorCountEstimator().fit(model, px.ExactInference(model).sample(20))
    assert "a full CPD replaces the noisy one of F0" in str(estimator.report())


def test_a_gate_too_wide_to_learn_is_refused_by_its_parents():
    model = diagnosis(60, 1, 60)[0]
    with pytest.raises(px.TooLargeError, match=r"in full \(that of 'F0' has 60 parents\)"):
        px.PriorCountEstimator().fit(model, px.ExactInference(model).sample(20))


def test_the_best_configuration_of_a_wide_gate_is_refused_with_its_cause():
    engine, cause = px.ExactInference(diagnosis(60, 1, 60)[0]), "CPD of 'F0' in full, which with"
    with pytest.raises(px.TooLargeError, match=f"{cause} 59 unobserved parents"):
        engine.map_query(evidence={"F0": "True", "D0": "False"})
    with pytest.raises(px.TooLargeError, match=f"{cause} 60 unobserved parents"):
        engine.impute(pd.DataFrame({"F0": ["True"]}))


@pytest.mark.parametrize(("variables", "finding"), [(None, "False"), (["D0", "D1"], "True")])
def test_a_wide_gate_that_stays_compact_has_a_best_configuration(variables, finding):
    best = px.ExactInference(diagnosis(60, 1, 60)[0]).map_query(variables, {"F0": finding})
    assert set(best.values()) == {"False"}
