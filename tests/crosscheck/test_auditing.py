import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
from pgmpy.base import DAG
from pgmpy.estimators import ExpectationMaximization
from pgmpy.factors.discrete import DiscreteFactor, TabularCPD
from pgmpy.inference import BeliefPropagation, VariableElimination
from pgmpy.sampling import GibbsSampling

import pgmext as px
from pgmext.crosscheck.coverage import answering_calls
from tests.crosscheck.cases import AB, COLLIDER, network, nudged, plant, require_fault, rows


def methods():
    return [
        (call := vars(owner)[method], getattr(call, "__code__", None))
        for owner, method in answering_calls()
    ]


def test_every_patch_is_undone_even_after_an_exception():
    before = methods()
    with pytest.raises(ZeroDivisionError), px.audit():
        assert methods() != before
        raise ZeroDivisionError
    assert methods() == before


def test_a_wrong_result_passes_through_unchanged(monkeypatch):
    planted = DiscreteFactor(["A"], [2], [0.5, 0.5])
    plant(monkeypatch, VariableElimination, "query", lambda _: planted)
    with px.audit() as log:
        assert VariableElimination(network(AB)).query(["A"]) is planted
    assert planted.values.tolist() == [0.5, 0.5] and not log.ok


def test_an_exception_passes_through_and_is_counted():
    with px.audit() as log, pytest.raises(ValueError, match="same variables"):
        VariableElimination(network(AB)).query(["A"], {"A": 0})
    assert (log.raised, log.checked) == (1, 0)


@pytest.mark.parametrize(
    "call",
    [
        lambda model: BeliefPropagation(model).query(["A"], {"C": 1}),
        lambda model: model.predict(rows()[["A", "B"]], n_jobs=2),
        lambda model: model.predict_probability(rows()[["A", "B"]].head(3)),
        lambda model: model.fit(rows()),
        lambda model: model.fit_update(rows()),
        lambda model: model.is_dconnected("A", "B", ["C"]),
    ],
)
def test_inner_calls_are_not_counted(call):
    with px.audit() as log:
        call(network(COLLIDER))
    assert [outcome.status for outcome in log.outcomes] == ["agreed"]


def test_the_users_own_threads_are_audited():
    engine = VariableElimination(network(AB))
    with px.audit() as log, ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda state: engine.query(["A"], {"B": state}), [0, 1] * 10))
    assert log.agreed == 20


def test_an_inner_audit_leaves_the_outer_one_running():
    engine = VariableElimination(network(AB))
    with px.audit() as outer:
        with px.audit() as inner:
            engine.query(["A"])
        engine.query(["B"])
    assert (inner.checked, outer.checked) == (1, 2)


def test_pgmexts_own_use_of_pgmpy_is_not_the_users():
    with px.audit() as log:
        px.cross_check(network(COLLIDER), engine=BeliefPropagation)
    assert log.outcomes == []


def test_what_is_too_large_is_unchecked():
    with px.audit(max_memory=10) as log:
        VariableElimination(network(AB)).query(["A"], {"B": 1})
    assert (log.unchecked, log.checked) == (1, 0)
    assert "the limit is 10 bytes" in str(log) and "Nothing was checked" in str(log)


def test_a_block_in_which_nothing_was_judged_is_not_ok():
    with px.audit() as log:
        pass
    assert not log.ok and not log and "Nothing was checked, which is not a pass" in str(log)


def test_a_judge_that_runs_out_of_memory_spoils_a_log_that_is_otherwise_ok():
    with px.audit(max_memory=10) as log:
        network(AB).is_dconnected("A", "B")
        assert log
        VariableElimination(network(AB)).query(["A"], {"B": 1})
    assert not log and "1 call had to be checked and could not be" in str(log)


def test_a_judge_that_raises_spoils_a_log_that_is_otherwise_ok(monkeypatch):
    monkeypatch.setattr(px.reference, "posterior", lambda *_: 1 / 0)
    with px.audit() as log:
        network(AB).is_dconnected("A", "B")
        VariableElimination(network(AB)).query(["A"])
    assert not log and "Its judge raised ZeroDivisionError" in str(log)


@pytest.mark.parametrize("strict", [False, True])
def test_a_call_with_no_judge_is_listed_by_name_and_fails_only_a_strict_audit(strict):
    with px.audit(strict=strict) as log:
        network(AB).is_dconnected("A", "B")
        network(AB).get_stats()
    assert (log.ok, log.unchecked) == (not strict, 1)
    assert "Unchecked, DiscreteBayesianNetwork.get_stats: It has no judge." in str(log)


def test_a_change_to_the_model_between_queries_is_seen():
    model = network(AB)
    engine = VariableElimination(model)
    with px.audit() as log:
        engine.query(["B"])
        model.get_cpds("A").values[:] = [0.5, 0.5]
        engine.query(["B"])
    assert log.agreed == 2


def test_models_with_the_same_numbers_are_each_judged_by_their_own_labels():
    with px.audit() as log:
        for states in (["no", "yes"], ["yes", "no"]):
            VariableElimination(network(AB, states)).query(["A"], {"B": "yes"})
    assert log.agreed == 2


def edit_values(model):
    model.get_cpds("A").values[:] = [0.01, 0.99]


def swap_state_names(model):
    for cpd in model.cpds:
        swapped = {name: [1, 0] for name in cpd.variables}
        cpd.store_state_names(cpd.variables, cpd.cardinality, swapped)


def remove_an_edge(model):
    model.remove_edge("A", "C")
    model.get_cpds("C").marginalize(["A"])


def hide_a_variable(model):
    model.latents = {"A"}


def ask_about_c(model):
    return VariableElimination(model).query(["C"])


def ask_for_trails(model):
    return model.active_trail_nodes("C")


@pytest.mark.parametrize(
    ("edit", "ask", "method"),
    [
        (edit_values, ask_about_c, "query"),
        (swap_state_names, ask_about_c, "query"),
        (remove_an_edge, ask_about_c, "query"),
        (remove_an_edge, ask_for_trails, "active_trail_nodes"),
        (hide_a_variable, ask_for_trails, "active_trail_nodes"),
    ],
)
def test_after_an_edit_the_old_answer_is_wrong_and_the_new_one_right(
    monkeypatch, edit, ask, method
):
    model = network(COLLIDER)
    old = ask(model)
    answers = iter([old, old])
    owner = VariableElimination if method == "query" else DAG
    plant(monkeypatch, owner, method, lambda new: next(answers, new))
    with px.audit() as log:
        ask(model)
        edit(model)
        ask(model)
        ask(model)
    statuses = [outcome.status for outcome in log.outcomes if outcome.call.endswith(method)]
    assert statuses == ["agreed", "disagreed", "agreed"]


def test_states_that_python_holds_equal_are_not_taken_for_the_last_models(tmp_path):
    with px.audit() as log:
        for states in ([0, 1], [False, True]):
            network(AB, states).save(str(tmp_path / "model.bif"))
    assert log.agreed == 2


SOFT = [TabularCPD("C", 2, [[0.3], [0.9]])]


@pytest.mark.parametrize(
    ("kind", "soft"),
    [(BeliefPropagation, None), (BeliefPropagation, SOFT), (VariableElimination, SOFT)],
)
def test_an_engine_that_has_copied_its_model_is_still_judged_on_the_users(kind, soft):
    model = network(COLLIDER)
    engine = kind(model)
    with px.audit() as log:
        for _ in range(2):
            engine.query(["B"], virtual_evidence=soft)
        edit_values(model)
        stale = engine.query(["A"]).values[1] == pytest.approx(0.2)
    assert (log.checked, len(log.disagreements)) == (3, stale)


def test_an_edit_to_the_engines_own_copy_is_seen():
    engine = VariableElimination(network(COLLIDER))
    with px.audit() as log:
        engine.query(["A"], virtual_evidence=SOFT)
        edit_values(engine.model)
        assert engine.query(["A"]).values[1] == pytest.approx(0.99)
    assert log.agreed == 2


def test_a_sampler_built_before_an_edit_is_judged_on_the_edited_model():
    model = network(COLLIDER)
    with px.audit() as log:
        sampler = GibbsSampling(model)
        edit_values(model)
        sampler.sample(size=300, seed=0)
    assert [wrong.call for wrong in log.disagreements] == ["GibbsSampling.sample"]


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_em_built_before_an_edit_is_judged_on_the_edited_graph():
    model = network(COLLIDER)
    with px.audit() as log:
        estimator = ExpectationMaximization(model, rows())
        model.remove_edge("A", "C")
        estimator.get_parameters(show_progress=False)
    assert [wrong.subject for wrong in log.disagreements] == ["the parents of C"]


def test_an_audit_keeps_no_engine_alive():
    with px.audit():
        engine, sampler = BeliefPropagation(network(AB)), GibbsSampling(network(AB))
        engine.query(["A"])
    references = [weakref.ref(engine), weakref.ref(sampler)]
    del engine, sampler
    gc.collect()
    assert [reference() for reference in references] == [None, None]


def test_a_memory_limit_that_is_no_number_is_refused():
    with pytest.raises(px.PgmextError, match="number of bytes"), px.audit(max_memory="1GB"):
        pass


def test_queries_after_virtual_evidence_are_still_about_the_users_model():
    engine = VariableElimination(network(COLLIDER))
    with px.audit() as log:
        engine.query(["A"], virtual_evidence=[TabularCPD("C", 2, [[0.3], [0.9]])])
        engine.query(["A"], virtual_evidence=[TabularCPD("B", 2, [[0.6], [0.1]])])
        engine.map_query(["A"], {"C": 1}, show_progress=False)
    assert log.agreed == 3


def test_queries_after_a_mistyped_state_are_still_about_the_users_model():
    engine = BeliefPropagation(network({**AB, "C": ("B", [0.3, 0.8])}))
    with px.audit() as log:
        with pytest.raises((KeyError, ValueError)):
            engine.query(["C"], {"B": "mistyped"})
        engine.query(["B"])
    assert log.agreed == 1


@pytest.mark.parametrize(("allow", "ok"), [((), False), ("map-ignores-evidence", True)])
def test_a_known_fault_fails_unless_it_is_allowed_by_name(allow, ok):
    require_fault("map-ignores-evidence")
    with px.audit(allow) as log:
        VariableElimination(network(AB)).map_query(evidence={"B": 1})
    assert (log.ok, log.disagreements[0].fault) == (ok, "map-ignores-evidence")


def test_allowing_a_fault_hides_no_other_error(monkeypatch):
    plant(monkeypatch, VariableElimination, "query", nudged)
    with px.audit(["equal-factors", "underflow"]) as log:
        VariableElimination(network(AB)).query(["A"], {"B": 1}, elimination_order="MinFill")
    assert not log.ok and log.disagreements[0].fault is None


def test_a_mistyped_fault_is_refused():
    with pytest.raises(px.PgmextError, match="Did you mean 'underflow'"), px.audit("underflw"):
        pass
