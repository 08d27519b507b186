import math
import re
from itertools import product

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from pgmpy.factors.discrete import DiscreteFactor
from pgmpy.models import DiscreteMarkovNetwork, FactorGraph, LinearGaussianBayesianNetwork

import pgmext as px
from pgmext.engine import LabelledInference
from pgmext.io import find_network
from tests.models.builders import misconception

Z = 7_201_840


def weight(**fixed):
    """The misconception model's product of factors, summed over the other variables."""
    factors, total = misconception().factors, 0
    for states in product((0, 1), repeat=4):
        row = dict(zip("ABCD", states, strict=True))
        if fixed.items() <= row.items():
            total += math.prod(f.values[*map(row.get, f.variables)] for f in factors)
    return total


def factor_graph():
    graph, factors = FactorGraph(), misconception().factors
    graph.add_edges_from([(name, factor) for factor in factors for name in factor.variables])
    graph.add_factors(*factors)
    return graph


@pytest.mark.parametrize("build", [misconception, factor_graph])
def test_posteriors_and_z_are_the_textbooks(build):
    engine = px.ExactInference(build())
    assert engine.log_partition() == pytest.approx(math.log(Z))
    assert engine.query(["B"]).values == pytest.approx([0.264, 0.736], abs=1e-3)
    result = engine.marginals({"C": 0})
    assert list(result) == ["A", "B", "D"]
    assert result["B"][1] == pytest.approx(weight(B=1, C=0) / weight(C=0))


def test_probabilities_are_divided_by_z_and_the_partition_function_is_not():
    engine, expected = px.ExactInference(misconception()), math.log(weight(A=1) / Z)
    assert engine.log_partition({"A": 1}) == pytest.approx(math.log(weight(A=1)))
    assert engine.log_probability({"A": 1}) == pytest.approx(expected)
    assert engine.marginals({"A": 1}).log_probability == pytest.approx(expected)
    assert engine.marginals().log_probability == 0
    rows = pd.DataFrame({"A": [1, None]})
    assert engine.score_samples(rows).tolist() == pytest.approx([expected, 0])
    assert engine.max_marginal() == pytest.approx(5_000_000 / Z)


def test_the_best_configuration_and_rows():
    engine, best = px.ExactInference(misconception()), {"A": 0, "B": 1, "C": 1, "D": 0}
    (first,) = engine.most_probable()
    assert (first.assignment, first.probability) == (best, pytest.approx(5_000_000 / Z))
    rows = pd.DataFrame({"A": [0] * 50})
    assert engine.impute(rows).iloc[7].to_dict() == best
    assert engine.predict_proba(rows, "B")["B", 1][7] == pytest.approx(
        weight(A=0, B=1) / weight(A=0)
    )


def test_z_past_the_largest_float_does_not_overflow():
    engine = px.ExactInference(misconception(1e200))
    assert engine.log_partition() == pytest.approx(math.log(Z) + 800 * math.log(10))


def test_factors_that_list_states_in_other_orders_are_matched_by_name():
    model = DiscreteMarkovNetwork()
    model.add_node("A")
    model.add_factors(
        DiscreteFactor(["A"], [2], [1, 2], {"A": ["x", "y"]}),
        DiscreteFactor(["A"], [2], [4, 1], {"A": ["y", "x"]}),
    )
    assert px.ExactInference(model).marginals()["A"]["y"] == pytest.approx(8 / 9)


@pytest.mark.parametrize("values", [[-1, 2], [np.nan, 1], [np.inf, 1], [0, 0]])
def test_a_bad_factor_is_named(values):
    model = misconception()
    model.add_factors(DiscreteFactor(["C"], [2], values))
    with pytest.raises(px.PgmextError, match=r"factor over \[C\]"):
        px.ExactInference(model)


def test_an_explanation_has_normalised_numbers():
    result = px.explain(misconception(), {"A": 0}, {"B": 1, "D": 0})
    assert result.posterior[0] == pytest.approx(weight(A=0, B=1, D=0) / weight(B=1, D=0))
    assert result.log_probability == pytest.approx(math.log(weight(B=1, D=0) / Z))
    apart = weight(B=1) * weight(D=0) / Z
    assert result.conflict == pytest.approx(math.log(apart / weight(B=1, D=0)))


def test_no_sentence_gives_an_edge_a_direction():
    evidence = {"C": 0, "B": 1, "D": 0}
    results = (
        px.explain(factor_graph(), "A", evidence),
        px.trace_dseparation(factor_graph(), *"ACB"),
    )
    for text in map(str, results):
        assert not re.search(r"→|←|d-sep|d-con|collider|cause\b|parent|head|tail|CPD", text)


@pytest.mark.parametrize("seed", range(5))
def test_separation_is_disconnection_once_the_observed_are_removed(seed):
    graph, given = nx.gnp_random_graph(9, 0.3, seed), [2, 3, 4]
    rest = graph.subgraph(set(graph) - set(given))
    result = px.trace_dseparation(graph, 0, 1, given, max_paths=10_000)
    assert result.separated != nx.has_path(rest, 0, 1)
    assert {p.nodes for p in result.paths} == set(map(tuple, nx.all_simple_paths(graph, 0, 1)))
    assert {p.nodes for p in result.paths if p.open} == set(
        map(tuple, nx.all_simple_paths(rest, 0, 1))
    )


@pytest.mark.parametrize(
    "call",
    [
        px.as_network,
        lambda model: px.sensitivity(model, {"A": 0}),
        lambda model: px.derive(model, {"A": 0}),
        lambda model: px.explaining_away(model, {"A": 0}, {"B": 0}, {"C": 0}),
        lambda model: px.ExactInference(model).marginals(do={"A": 0}),
        lambda model: px.PriorCountEstimator().fit(model, pd.DataFrame({"A": [0]})),
    ],
)
def test_what_needs_directions_says_so(call):
    with pytest.raises(px.PgmextError, match=r"needs a Bayesian network.*Markov network"):
        call(misconception())


@pytest.mark.parametrize(
    "call",
    [
        px.ExactInference,
        lambda model: px.explain(model, "A"),
        lambda model: px.write_network(model, "never.bif"),
        lambda model: px.MissingDataEM().fit(model, pd.DataFrame({"A": [0], "B": [1]})),
    ],
)
def test_a_gaussian_model_is_refused_by_name(call):
    with pytest.raises(px.PgmextError, match="A LinearGaussianBayesianNetwork is not handled"):
        call(LinearGaussianBayesianNetwork([("A", "B")]))


def test_a_uai_file_has_the_last_variable_change_fastest(tmp_path):
    (path := tmp_path / "m.uai").write_text("MARKOV 3 2 3 2 2 2 0 1 0 6 1 2 3 4 5 6 1 10")
    engine = px.ExactInference(px.read_network(path))
    assert engine.marginals()["var_0"][0] == pytest.approx(6 / 21)
    assert engine.log_partition() == pytest.approx(math.log(21 * 10 * 2))


def test_uai_gives_the_factors_back_and_other_formats_refuse(tmp_path):
    model = misconception(1 / 3)
    with pytest.warns(UserWarning, match="no place for names"):
        px.write_network(model, tmp_path / "m.uai")
    again = px.read_network(tmp_path / "m.uai")
    assert again.check_model()
    assert [f.values.tolist() for f in again.factors] == [f.values.tolist() for f in model.factors]
    with pytest.raises(px.PgmextError, match=r"only \.uai"):
        px.write_network(model, tmp_path / "m.bif")


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("MARKOV 1 2 1 1 0 2 1 -1", "none negative"),
        ("MARKOV 1 2 1 2 0 0 4 1 1 1 1", "found one twice"),
        ("MARKOV 1 2 1 1 0 3 1 1 1", "the size of factor 0"),
        ("MARKOV 1 99999999999 0", "variables that the factors hold"),
    ],
)
def test_a_bad_uai_file_is_refused(text, problem, tmp_path):
    (path := tmp_path / "m.uai").write_text(text)
    with pytest.raises(px.ParseError, match=problem):
        px.read_network(path)


SLOW = ["Alchemy_11", "DBN_11", "Grids_11", "Segmentation_11", "linkage_16", "linkage_23"]


@pytest.mark.parametrize(
    "name", ["CSP_12", "Grids_12", *(pytest.param(x, marks=pytest.mark.slow) for x in SLOW)]
)
def test_competition_instances_have_the_published_answers(name, reference_data):
    path = reference_data / f"markov/{name}.uai"
    engine = LabelledInference(find_network(path))
    log10_z = float(path.with_suffix(".uai.PR").read_text().split()[-1])
    assert engine.log_partition() / math.log(10) == pytest.approx(log10_z, rel=1e-5)
    ours = [x for p in engine.marginals().values() for x in (len(p), *p.values())]
    published = list(map(float, path.with_suffix(".uai.MAR").read_text().split()[2:]))
    assert ours == pytest.approx(published, abs=2e-6)
