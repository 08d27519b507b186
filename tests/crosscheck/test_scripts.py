import ast
import contextlib
import json

import pandas as pd
import pytest
from pgmpy.inference import VariableElimination

import pgmext as px
from pgmext.bridge import to_model
from pgmext.core import Network
from pgmext.crosscheck.fault_matching import CAUSES
from pgmext.crosscheck.known_faults import faults, prelude
from pgmext.crosscheck.patching import silenced
from tests.crosscheck.cases import AB, TWINS, network, nudged, plant, require_fault


def audited(code):
    with px.audit() as log, silenced():
        exec(code, {})
    return log.disagreements


@pytest.mark.parametrize("name", [name for name in CAUSES if not faults()[name].right])
def test_a_known_fault_is_named_and_its_script_repeats_it(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    require_fault(name)
    [original] = audited(prelude() + faults()[name].code)
    assert original.fault == name
    assert ("Not shrunk" in original.script) == original.call.endswith(".save")
    assert [again.fault for again in audited(original.script)] == [name]


@pytest.mark.parametrize("name", [name for name in CAUSES if faults()[name].right])
def test_a_known_fault_that_the_doctor_tries_by_its_value_is_named_too(name):
    require_fault(name)
    assert name in [wrong.fault for wrong in audited(prelude() + faults()[name].code)]


def test_a_fault_in_a_large_network_is_shrunk_to_the_variables_that_matter():
    require_fault("equal-factors")
    evidence = {"BP": "LOW", "HREKG": "HIGH", "HRSAT": "HIGH", "SAO2": "LOW", "HR": "HIGH"}
    engine = VariableElimination(px.example_network("alarm"))
    with px.audit() as log:
        engine.query(["ERRCAUTER"], evidence, elimination_order="MinFill", show_progress=False)
    exec(log.disagreements[0].script, names := {})
    assert set(names["model"]) == {"ERRCAUTER", "HR", "HREKG", "HRSAT"}


def test_a_shrunk_call_still_asks_about_a_variable():
    require_fault("map-ignores-evidence")
    model = to_model(
        Network("AB", [[0, 1]] * 2, [(), (0,)], [[0.6, 0.4], [[0.9, 0.1], [0.1, 0.9]]])
    )
    with px.audit() as log:
        VariableElimination(model).map_query(evidence={"B": 1}, show_progress=False)
    assert log.disagreements[0].script.rstrip().endswith("right is A=1.")


def test_data_is_shrunk_to_a_few_rows():
    require_fault("k2-unseen-parents")
    data = pd.DataFrame([[0, 0, 0, 5], [0, 0, 1, 6], [1, 1, 2, 7]] * 100, columns=list("ABCD"))
    code = f"from pgmpy.structure_score import K2; import pandas as pd; data = {data.to_dict()}\n"
    [found] = audited(code + "K2(pd.DataFrame(data)).local_score('C', ('A', 'B'))")
    exec(found.script, names := {})
    assert 1 <= len(names["data"]) <= 3 and "D" not in names["data"]


def test_labels_stay_text_and_only_pgmpy_is_imported(monkeypatch):
    name, states = "x')\nimport os #", ['"""\n1/0', pd.Interval(0, 5)]
    model = to_model(Network([name], [states], [[]], [[0.3, 0.7]]))
    plant(monkeypatch, VariableElimination, "query", nudged)
    with px.audit() as log:
        VariableElimination(model).query([name])
    script = log.disagreements[0].script
    exec(script, names := {})
    assert names["answer"].state_names == {name: [states[0], "(0, 5]"]}
    imports = [n for n in ast.walk(ast.parse(script)) if isinstance(n, ast.Import | ast.ImportFrom)]
    assert all(node.module.startswith("pgmpy.") for node in imports)


def test_the_script_shows_the_call_as_it_was_made(monkeypatch):
    plant(
        monkeypatch, VariableElimination, "query", lambda r: nudged(r) if r.values[1] > 0.5 else r
    )
    evidence = {"B": 1}
    with px.audit() as log:
        VariableElimination(network(AB)).query(["A"], evidence)
    evidence["B"] = 0
    assert "evidence={'B': 1}" in log.disagreements[0].script


def test_a_fault_that_does_not_happen_again_says_so(monkeypatch):
    with contextlib.ExitStack() as stack:
        plant(stack.enter_context(monkeypatch.context()), VariableElimination, "query", nudged)
        log = stack.enter_context(px.audit())
        VariableElimination(network(AB)).query(["A"])
    assert "did not happen again" in log.disagreements[0].script


def test_a_disagreement_gives_both_values_in_every_format(monkeypatch):
    plant(monkeypatch, VariableElimination, "query", nudged)
    with px.audit() as log:
        VariableElimination(network(AB)).query(["B"])
    [found] = json.loads(log.render("json"))["disagreements"]
    assert abs(found["found"] - found["right"]) == pytest.approx(1e-6)
    assert found["right"] in (pytest.approx(0.74), pytest.approx(0.26))
    for text in (str(log), log.to_markdown(), log.to_html(), log.to_latex()):
        assert "ExactInference" in text and "TabularCPD" in text


def test_a_wrong_prediction_is_shown_on_its_own_row():
    require_fault("equal-factors")
    data = pd.DataFrame({"S": [0, 0, 1], "T": [1, 1, 1], "E": [0, 1, 1]})
    with px.audit() as log:
        network(TWINS).predict(data, n_jobs=1)
    exec(log.disagreements[0].script, names := {})
    assert names["data"].to_numpy().tolist() == [[1, 1, 1]]
