"""No call of pgmpy that gives an answer goes unseen."""

import inspect
import pkgutil
from fnmatch import fnmatchcase
from importlib import import_module
from importlib.metadata import version
from unittest.mock import Mock

import numpy as np
import pgmpy
import pytest
from pgmpy.base import DAG
from pgmpy.causal_discovery import PC
from pgmpy.ci_tests import ChiSquare
from pgmpy.estimators.CITests import chi_square
from pgmpy.factors.discrete import DiscreteFactor, TabularCPD
from pgmpy.inference import CausalInference
from pgmpy.prediction import NaiveAdjustmentRegressor
from pgmpy.sampling import BayesianModelSampling
from pgmpy.structure_score import BIC

import pgmext as px
from pgmext.crosscheck.coverage import NO_ANSWER, definer, judged_calls
from tests.crosscheck.cases import AB, network, plant, rows
from tests.crosscheck.pages import DOCS, PAGES

pytestmark = pytest.mark.filterwarnings("ignore")
PATTERNS = " ".join(NO_ANSWER["calls"].values()).split()
SKIPPED = tuple(f"pgmpy.{name}" for names in NO_ANSWER["modules"].values() for name in names)
as_catalogued = pytest.mark.skipif(version("pgmpy") != "1.1.2", reason="The lists are for 1.1.2.")


def public_calls(package=pgmpy):
    """By name, the function behind each public call. This walk is not the audit's own."""
    for entry in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
        if entry.name.startswith(SKIPPED):
            continue
        module = import_module(entry.name)
        if entry.ispkg:
            yield from public_calls(module)
        for name, member in inspect.getmembers(module):
            if getattr(member, "__module__", None) != entry.name:
                continue
            if inspect.isfunction(member) and name[0] != "_":
                yield f"{entry.name.rpartition('.')[2]}.{name}", member
            for attribute in (
                inspect.classify_class_attrs(member) if inspect.isclass(member) else ()
            ):
                is_own = attribute.defining_class is member and "method" in attribute.kind
                if is_own and (attribute.name[0] != "_" or attribute.name == "__call__"):
                    function = getattr(attribute.object, "__func__", attribute.object)
                    yield f"{member.__name__}.{attribute.name}", function


def test_every_public_call_is_watched_or_listed_as_giving_no_answer():
    with px.audit():
        calls = [
            (name, function.__code__.co_filename)
            for name, function in public_calls()
            if hasattr(function, "__code__")
        ]
    unwatched = [name for name, source in calls if "crosscheck" not in source]
    assert len(calls) > 500
    assert [name for name in unwatched if not any(fnmatchcase(name, p) for p in PATTERNS)] == []


@as_catalogued
def test_the_list_of_calls_with_no_answer_has_nothing_idle():
    names = [name for name, _ in public_calls()] + ["DAG.__eq__", "Independencies.__ne__"]
    assert [p for p in PATTERNS if not any(fnmatchcase(name, p) for name in names)] == []


@as_catalogued
def test_every_judge_is_for_a_call_that_exists():
    assert [call for call in judged_calls() if call[0] is None or not definer(*call)] == []


@as_catalogued
@pytest.mark.parametrize("name", PAGES)
def test_the_manuals_page_is_current(name):
    assert (DOCS / name).read_text("utf-8") == PAGES[name](), "Run python -m tests.crosscheck.pages"


def outcomes(log):
    return [outcome[:2] for outcome in log.outcomes]


def test_a_function_that_was_imported_before_the_audit_is_seen():
    with px.audit() as log:
        chi_square("A", "C", ["B"], rows(), significance_level=0.05)
    assert outcomes(log) == [("CITests.chi_square", "agreed")]


def test_an_audit_opens_though_a_test_has_mocked_a_function(monkeypatch):
    monkeypatch.setattr("pgmpy.estimators.CITests.g_sq", Mock())
    with px.audit() as log:
        network(AB).is_dconnected("A", "B")
    assert log


def test_a_function_keeps_its_signature_under_audit():
    before = inspect.signature(chi_square)
    with px.audit():
        assert inspect.signature(chi_square) == before


def test_the_inner_calls_of_a_call_with_no_judge_are_judged(monkeypatch):
    plant(monkeypatch, DAG, "active_trail_nodes", lambda trails: {x: set() for x in trails})
    with px.audit() as log:
        CausalInference(DAG([("Z", "X"), ("X", "Y")])).get_ivs("X", "Y")
    assert set(outcomes(log)) == {
        ("DAG.active_trail_nodes", "disagreed"),
        ("CausalInference.get_ivs", "unchecked"),
    }


def test_the_inner_calls_of_a_call_whose_judge_declines_are_judged(monkeypatch):
    def own_test(X, Y, Z, **_):
        return ChiSquare(rows()).run_test(X, Y, Z)[1] > 0.05

    plant(monkeypatch, definer(ChiSquare, "run_test"), "run_test", lambda pair: (pair[0], -1.0))
    with px.audit() as log:
        PC("stable", own_test, show_progress=False).fit(rows())
    assert set(outcomes(log)) == {("ChiSquare.run_test", "disagreed"), ("PC.fit", "unchecked")}


def test_samples_are_judged_as_they_were_before_their_caller_hid_some():
    hidden = TabularCPD("B*", 2, [[0.5], [0.5]])
    with px.audit() as log:
        network(AB).simulate(500, missing_prob=hidden, seed=0, show_progress=False)
    assert outcomes(log) == [
        ("BayesianModelSampling.forward_sample", "agreed"),
        ("DiscreteBayesianNetwork.simulate", "unchecked"),
    ]


def test_a_regressor_is_not_held_to_a_fit_that_a_later_one_replaced():
    graph = DAG([("A", "C")], roles={"exposures": "A", "outcomes": "C"})
    data, regressor = rows().astype(float), NaiveAdjustmentRegressor(graph)
    with px.audit():
        regressor.fit(data[["A"]], data["C"])
    regressor.fit(data[["A"]], data["C"] + 1)
    with px.audit() as log:
        regressor.predict(data[["A"]])
    assert outcomes(log) == [("NaiveAdjustmentRegressor.predict", "unchecked")]


def test_a_graph_is_left_as_it_was():
    """scikit-learn's checks of an estimator hash its parameters before and after `fit`."""
    plain, audited = DAG([("A", "B")]), DAG([("A", "B")])
    plain.get_ancestors("B")
    with px.audit():
        audited.get_ancestors("B")
    assert vars(audited).keys() == vars(plain).keys()


def test_a_subclass_of_a_score_is_not_held_to_its_parents_formula():
    class Stricter(BIC):
        def _local_score(self, variable, parents):
            return super()._local_score(variable, parents) - len(parents)

    with px.audit() as log:
        Stricter(rows()).local_score("C", ("A",))
    assert outcomes(log) == [("Stricter.local_score", "unchecked")]


def test_an_iterator_is_left_for_pgmpy_to_read():
    with px.audit() as log:
        cut = DAG([("Z", "X")]).do(iter(["X"]))
    assert not cut.edges and outcomes(log) == [("DAG.do", "unchecked")]


def test_a_call_in_place_is_judged_on_what_it_started_from():
    factor = DiscreteFactor(["A", "B"], [2, 2], [1, 2, 3, 4])
    with px.audit() as log:
        factor.marginalize(["A"])
    assert log and factor.values.tolist() == [4, 6]


def test_shrinking_a_sampler_leaves_the_users_random_numbers_alone(monkeypatch):
    plant(monkeypatch, BayesianModelSampling, "forward_sample", lambda data: data.assign(A=1))
    with px.audit() as log:
        BayesianModelSampling(network(AB)).forward_sample(100, seed=1, show_progress=False)
    before = np.random.get_state()[1:3]  # noqa: NPY002
    assert "Not shrunk" not in log.disagreements[0].script
    np.testing.assert_equal(np.random.get_state()[1:3], before)  # noqa: NPY002


def test_a_wrong_file_is_neither_written_again_nor_named_in_its_script(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with px.audit() as log:
        network({**AB, "A": ("", [1e-10])}).save("mine.net")
    written = (tmp_path / "mine.net").read_bytes()
    assert "mine.net" not in log.disagreements[0].script
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [written]
