import math
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pgmpy.factors.discrete import DiscreteFactor, TabularCPD

import pgmext as px
from pgmext.bridge import to_model
from pgmext.core import Annotation, Network
from pgmext.engine import as_engine
from tests.networks import gene, naive_bayes, random_evidence

STATES = ["active", "inactive"]


@pytest.fixture
def engine():
    return px.ExactInference(to_model(gene()))


@pytest.mark.parametrize(
    ("variable", "evidence", "expected"),
    [
        ("C", {}, 403 / 1000),
        ("C", {"A": "active"}, 69 / 100),
        ("A", {"C": "active"}, 207 / 403),
        ("A", {"C": "active", "B": "active"}, 27 / 76),
        ("A", {"C": "active", "B": "inactive"}, 18 / 25),
    ],
)
def test_the_lectures_gene_values(engine, variable, evidence, expected):
    found = engine.query([variable], evidence).get_value(**{variable: "active"})
    assert found == pytest.approx(expected)
    assert engine.marginals(evidence)[variable]["active"] == pytest.approx(expected)


def test_the_lectures_fruit_values():
    engine = px.ExactInference(px.example_network("fruit"))
    assert math.exp(engine.log_probability({"Fruit": "apple"})) == pytest.approx(11 / 20)
    assert engine.marginals({"Fruit": "orange"})["Box"]["red"] == pytest.approx(2 / 3)
    assert engine.marginals({"Fruit": "apple"})["Box"]["red"] == pytest.approx(2 / 11)


def test_the_best_configuration_is_not_each_marginals_best(engine):
    ranked = engine.most_probable({"C": "active"}, k=9)
    assert ranked[0].assignment == {"A": "inactive", "B": "active"}
    assert [403 * best.probability for best in ranked] == pytest.approx([147, 126, 81, 49])
    assert engine.most_probable()[0].probability == pytest.approx(441 / 1000)


def test_separate_tables_when_not_joint(engine):
    found = engine.query(["B", "A"], {"C": "active"}, joint=False)
    assert [403 * factor.values[0] for factor in found.values()] == pytest.approx([228, 207])


def test_virtual_evidence_is_matched_by_label_and_multiplies(engine):
    backwards = TabularCPD("A", 2, [[0.1], [0.7]], state_names={"A": STATES[::-1]})
    again = DiscreteFactor(["A"], [2], [2, 1], {"A": STATES})
    assert_allclose(engine.query(["A"], virtual_evidence=[backwards]).values, [0.75, 0.25])
    assert_allclose(engine.query(["A"], virtual_evidence=[backwards, again]).values, [6 / 7, 1 / 7])
    assert engine.map_query(virtual_evidence=[backwards]).keys() == {"A", "B", "C"}


@pytest.mark.parametrize(
    ("virtual", "message"),
    [
        ([DiscreteFactor(["A"], [2], [1, 1])], "state_names"),
        ([DiscreteFactor(["A"], [2], [1, -1], {"A": STATES})], "not negative"),
        ([DiscreteFactor(["A"], [2], [0, 0], {"A": STATES})], "probability zero"),
        ([DiscreteFactor(["A", "B"], [2, 2], [1] * 4)], "one variable"),
        ({"A": [0.2, 0.8]}, "list of TabularCPD"),
    ],
)
def test_bad_virtual_evidence_names_its_fault(engine, virtual, message):
    with pytest.raises(px.PgmextError, match=message):
        engine.query(["C"], virtual_evidence=virtual)


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda e: e.query(["a"]), "Unknown variable 'a'. Did you mean 'A'"),
        (lambda e: e.query(["A"], {"C": "activ"}), "Did you mean 'active'"),
        (lambda e: e.query(["A"], {"C": 0}), "Unknown state 0"),
        (lambda e: e.query(["A"], {"A": "active"}), "A cannot be both queried and observed"),
        (lambda e: e.map_query(["A"], {"A": "active"}), "both queried and observed"),
        (lambda e: e.query(["A"], None, None, "MinFill", False), "elimination_order by its name"),
        (lambda e: e.query([]), "at least one"),
        (lambda e: e.marginals(["C"]), "mapping"),
        (lambda e: e.marginals(pd.DataFrame({"C": ["active"]})), "not a DataFrame"),
        (lambda e: e.marginals(pd.Series({"A": "active", "C": np.nan})), "'C' is given as nan"),
        (lambda e: e.marginals({"C": "active"})["C"], "'C' is observed"),
        (lambda e: e.marginals()["c"], "Did you mean 'C'"),
        (lambda e: e.most_probable(k=0), "at least 1"),
        (lambda e: e.predict_proba(pd.DataFrame({"D": [1]})), "Unknown variable 'D'"),
        (lambda e: e.impute(pd.DataFrame({"A": ["on"]}, [7])), "'on' in row 7, column 'A'"),
        (lambda e: e.score_samples(pd.DataFrame(), on_impossible="skip"), "raise, nan"),
    ],
)
def test_bad_input_names_its_fault(engine, ask, message):
    with pytest.raises(px.PgmextError, match=message):
        ask(engine)


def test_marginals_are_a_mapping_of_the_unobserved(engine):
    found = engine.marginals({"C": "active"})
    assert (list(found), "C" in found, found.get("D")) == (["A", "B"], False, None)


def test_results_print_and_export(engine):
    found, best = engine.marginals({"C": "active"}), engine.most_probable({"C": "active"})[0]
    assert "0.514" in str(found)
    assert "0.365" in str(best)
    assert found.to_dict()["probabilities"]["A"]["active"] == pytest.approx(207 / 403)
    assert best.to_dict()["probability"] == pytest.approx(147 / 403)


def test_a_huge_joint_table_is_refused_before_it_is_built():
    with pytest.raises(px.TooLargeError, match="8 TiB"):
        px.ExactInference(naive_bayes(40)).query(range(1, 41))


def test_equal_tables_each_count():
    table = np.array([[0.1, 0.2], [0.6, 0.8]])
    tables = [[0.9, 0.1], [0.5, 0.5], *[np.stack([1 - table, table], -1)] * 2]
    model = to_model(Network("XEST", [(0, 1)] * 4, [(), (), (0, 1), (0, 1)], tables))
    found = px.ExactInference(model).query(["X"], {"S": 1, "T": 1, "E": 1})
    assert found.values[1] == pytest.approx(0.64)


def test_it_serves_as_the_algorithm_of_predict():
    rows = pd.DataFrame({"C": ["active", "inactive"]})
    found = to_model(gene()).predict(rows, algo=px.ExactInference)
    assert found["B"].tolist() == ["active", "inactive"]


def test_it_takes_the_elimination_order_that_pgmpys_callers_pass(engine):
    rows, given = pd.DataFrame({"C": STATES}), {"C": "active"}
    predicted = engine.model.predict(rows, algo=px.ExactInference, elimination_order="MinFill")
    assert predicted["B"].tolist() == STATES
    assert engine.map_query(["A"], given, None, "MinFill", False) == {"A": "active"}
    posterior = engine.query(["A"], given, elimination_order=["B"])
    assert posterior.values[0] == pytest.approx(207 / 403)


@pytest.mark.parametrize(
    "question", [(), (["lung"],), (["tub", "smoke"], {"dysp": "yes"}), (["dysp"], {"xray": "no"})]
)
def test_max_marginal_is_pgmpys(question):
    from pgmpy.inference import VariableElimination

    model = px.example_network("asia")
    expected = VariableElimination(model).max_marginal(*question, show_progress=False)
    assert px.ExactInference(model).max_marginal(*question) == pytest.approx(expected)


def test_virtual_evidence_on_an_observed_variable_only_weights_the_probability(engine):
    given, virtual = {"C": "active"}, [DiscreteFactor(["C"], [2], [5, 9], {"C": STATES})]
    assert math.exp(engine.log_probability(given, virtual)) == pytest.approx(5 * 0.403)
    assert engine.map_query(None, given, virtual) == {"A": "inactive", "B": "active"}


def test_a_plan_sizes_up_a_query_past_the_limit():
    plan = px.ExactInference(naive_bayes(30), max_memory=2**20).plan(range(1, 31))
    assert plan.largest_factor == 2**30
    assert plan.operations >= 2**31
    assert plan.peak_memory >= 2**33
    assert "1,073,741,824" in str(plan)


def test_a_limit_under_a_plans_peak_memory_trades_operations_for_it():
    model = px.as_network(px.example_network("water"))
    whole = px.ExactInference(model).plan()
    assert px.ExactInference(model, whole.peak_memory).plan().operations == whole.operations
    tight = px.ExactInference(model, whole.peak_memory - 1).plan()
    assert tight.operations > whole.operations
    assert tight.peak_memory < whole.peak_memory


def test_a_limit_given_beside_an_engine_wins_even_if_it_is_the_default():
    tight = px.ExactInference(gene(), max_memory=1)
    assert_allclose(as_engine(tight, 4 * 2**30).joint([0], {}), [0.3, 0.7])
    with pytest.raises(px.TooLargeError):
        as_engine(tight).joint([0], {})


def test_threads_get_the_answers_of_one_thread():
    network, rng = px.as_network(px.example_network("alarm")), np.random.default_rng(0)
    findings = [network.decode(random_evidence(rng, network)) for _ in range(60)]
    with ThreadPoolExecutor(6) as pool:
        found = list(pool.map(px.ExactInference(network).marginals, findings))
    assert found == list(map(px.ExactInference(network).marginals, findings))


def test_importing_it_shows_no_warning_of_pgmpys():
    command = [sys.executable, "-c", "import pgmext; pgmext.ExactInference"]
    assert subprocess.run(command, capture_output=True, check=True).stderr == b""


class TestTables:
    rows = pd.DataFrame({"C": ["active", None, "active"], "B": [None, None, "active"]}, [9, 2, 2])

    def test_predict_proba_keeps_the_index_and_order(self, engine):
        found = engine.predict_proba(self.rows, ["C", "A"])
        assert found.index.equals(self.rows.index)
        assert found.columns.tolist() == [(v, s) for v in "CA" for s in STATES]
        assert_allclose(found["A", "active"], [207 / 403, 0.3, 27 / 76])
        assert_allclose(found["C", "active"], [0.403, 0.403, 0.228 / 0.3])

    @pytest.mark.parametrize("copies", [1, 500])
    @pytest.mark.parametrize("variables", ["A", ["A", "B"], None])
    def test_a_label_is_not_evidence_for_itself(self, engine, variables, copies):
        rows = pd.DataFrame({"A": STATES * copies, "B": "active", "C": "active"})
        assert_allclose(engine.predict_proba(rows, variables)["A", "active"], 27 / 76)

    @pytest.mark.parametrize("variables", ["either", ["either", "lung"]])
    def test_a_label_that_the_other_cells_rule_out_is_still_predicted(self, variables):
        engine = px.ExactInference(px.example_network("asia"))
        rows = pd.DataFrame({"lung": ["yes"], "either": ["no"]})
        assert engine.predict_proba(rows, variables)["either", "yes"].tolist() == [1]

    def test_impute_gives_the_best_joint_completion(self, engine):
        found = engine.impute(self.rows)
        assert found.index.equals(self.rows.index)
        assert found.iloc[0].to_dict() == {"C": "active", "B": "active", "A": "inactive"}
        assert self.rows.isna().sum().sum() == 3

    def test_score_samples(self, engine):
        assert_allclose(np.exp(engine.score_samples(self.rows)), [0.403, 1, 0.228])

    @pytest.mark.parametrize("rows", [0, 1, 50])
    def test_a_table_with_nothing_observed(self, engine, rows):
        empty = pd.DataFrame(index=range(rows))
        assert_allclose(engine.score_samples(empty), np.zeros(rows), atol=0)
        assert_allclose(engine.predict_proba(empty)["C", "active"], np.full(rows, 0.403))
        assert engine.impute(empty)["A"].tolist() == ["inactive"] * rows

    @pytest.mark.parametrize("method", ["predict_proba", "impute", "score_samples"])
    def test_impossible_rows_are_named_unless_nan_is_asked_for(self, method):
        ask = getattr(px.ExactInference(px.example_network("asia")), method)
        rows = pd.DataFrame({"lung": "yes", "either": ["yes", "no", "no"]}, list("xyz"))
        with pytest.raises(px.ImpossibleEvidenceError, match="rows y, z"):
            ask(rows)
        gaps = pd.DataFrame(ask(rows, on_impossible="nan")).isna().any(axis=1)
        assert gaps.tolist() == [False, True, True]

    def test_any_hashable_labels(self):
        names, states = [("x", 1), 5], [[(0, 1), frozenset()], [True, "True or not"]]
        network = Network(names, states, [(), (0,)], [[0.2, 0.8], [[1, 0], [0.5, 0.5]]])
        engine, rows = px.ExactInference(to_model(network)), pd.DataFrame({5: [True, None]})
        assert engine.map_query(("x", 1), {5: "True or not"}) == {("x", 1): frozenset()}
        assert_allclose(engine.predict_proba(rows).iloc[:, 0], [1 / 3, 0.2])
        assert engine.impute(rows).iloc[0].tolist() == [True, frozenset()]


def test_it_stands_for_its_model_in_other_functions(engine):
    assert str(px.derive(engine, {"A": "active"}, {"C": "active"}).value) == "207/403"
    assert px.trace_dseparation(engine, "A", "B").separated
    assert px.explain(engine, "A", {"C": "active"}).posterior["active"] == pytest.approx(207 / 403)


@pytest.mark.parametrize(
    ("finding", "weights"),
    [
        ({"active", "inactive"}, (1, 1)),
        (px.Not("active"), (0, 1)),
        ({"active": 4, "inactive": 1}, (4, 1)),
    ],
)
def test_a_finding_of_any_kind_weighs_the_lectures_numbers(finding, weights):
    engine = px.ExactInference(px.example_network("gene"))
    right = 0.3 * np.dot(weights, [0.69, 0.31]) / np.dot(weights, [0.403, 0.597])
    assert engine.query(["A"], {"C": finding}).values[0] == pytest.approx(right)
    assert engine.marginals({"C": finding})["A"]["active"] == pytest.approx(right)


def test_an_intervention_tells_nothing_of_its_causes_even_where_they_rule_it_out():
    engine = px.ExactInference(px.example_network("asia"))
    result = engine.marginals({"lung": "yes"}, do={"either": "no"})
    assert (result["xray"]["yes"], result["tub"]["yes"]) == pytest.approx((0.05, 0.0104))
    assert str(result).startswith("Marginals given do(either=no), lung=yes")


def test_a_posterior_holds_all_that_pgmpys_constructor_would_give_it(engine):
    posterior = engine.query(["B", "A"], {"C": "active"})
    built = DiscreteFactor(["B", "A"], [2, 2], posterior.values, {"B": STATES, "A": STATES})
    np.testing.assert_equal(vars(posterior), vars(built))


def test_interventions_in_turn_each_get_their_own_answer():
    engine = px.ExactInference(px.example_network("asia"))
    answers = [engine.marginals(do={"smoke": x})["lung"]["yes"] for x in ("yes", "yes", "no")]
    assert answers == pytest.approx([0.1, 0.1, 0.01])


def test_an_intervention_takes_a_single_state():
    with pytest.raises(px.PgmextError, match="'smoke' needs a single state here, one of yes, no"):
        px.ExactInference(px.example_network("asia")).marginals(do={"smoke": {"yes", "no"}})


def test_printed_answers_show_captions_and_their_numbers_keep_the_names():
    captions = {v: Annotation(name, state_captions=("yes", "no")) for v, name in enumerate("FG")}
    cpds = [[0.9, 0.1], [[0.5, 0.5]] * 2]
    network = Network(["N1", "N2"], [["s0", "s1"]] * 2, [(), (0,)], cpds, annotations=captions)
    engine, evidence = px.ExactInference(network), {"N2": "s1"}
    marginals, (best,) = engine.marginals(evidence), engine.most_probable(evidence)
    for answer in (marginals, best, px.ApproximateInference(network).marginals(evidence)):
        assert re.search(r"F +yes", str(answer))
        assert "given G=no" in str(answer)
    assert (marginals["N1"]["s0"], best.assignment) == (pytest.approx(0.9), {"N1": "s0"})


def test_a_plan_says_that_its_query_will_be_refused_in_the_words_of_the_refusal():
    engine = px.ExactInference(px.example_network("asia"), max_memory=4)
    with pytest.raises(px.TooLargeError) as refused:
        engine.marginals()
    assert f"It will be refused. {refused.value}" in str(engine.plan())
    assert "second" not in str(engine.plan())
    assert not px.ExactInference(px.example_network("asia"), max_memory=300).plan().refusal


def test_a_plans_width_is_the_treewidth_of_small_networks():
    asia = px.ExactInference(px.example_network("asia"))
    assert asia.plan().width == 2
    assert asia.plan("tub").width == 1
    assert asia.plan("asia").width == 0
    assert px.ExactInference(px.example_network("alarm")).plan().width == 4


def test_a_plan_counts_the_variable_of_virtual_evidence():
    engine = px.ExactInference(px.example_network("gene"))
    reading = TabularCPD("C", 2, [[0.8], [0.2]], state_names={"C": ["active", "inactive"]})
    assert (engine.plan("A").width, engine.plan("A", None, [reading]).width) == (0, 2)


def test_a_max_marginal_takes_an_intervention():
    engine = px.ExactInference(px.example_network("gene"))
    assert engine.max_marginal(["A"], do={"C": "active"}) == pytest.approx(0.7)
