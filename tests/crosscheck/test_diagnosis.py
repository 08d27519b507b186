from dataclasses import replace
from importlib.metadata import version

import pytest
from pgmpy.base import DAG
from pgmpy.inference import VariableElimination

import pgmext as px
from pgmext.crosscheck import diagnosis
from pgmext.crosscheck.diagnosis import examine
from pgmext.crosscheck.fault_matching import CAUSES
from pgmext.crosscheck.known_faults import Fault, faults
from tests.crosscheck.cases import nudged, plant

SOUND = Fault("sound", "wrong", "", "", "VariableElimination(network(AB)).query(['A'])")


@pytest.mark.skipif(version("pgmpy") != "1.1.2", reason="The catalogue was drawn from 1.1.2.")
def test_each_case_shows_its_own_kind_of_fault():
    found = px.doctor()
    assert found.absent == []
    for finding in found.disagreements:
        raised = finding.observed.startswith("It raises")
        assert raised == (faults()[finding.fault].kind == "raises"), finding
        assert "could not be checked" not in finding.observed, finding


def test_a_case_is_judged_by_what_it_gives(monkeypatch):
    assert not examine(SOUND).present
    plant(monkeypatch, VariableElimination, "query", nudged)
    assert examine(SOUND).present


def test_a_mended_fault_is_absent(monkeypatch):
    monkeypatch.setattr(VariableElimination, "map_query", lambda self, evidence: {"A": 1})
    monkeypatch.setattr(DAG, "is_iequivalent", lambda self, other: True)
    assert not examine(faults()["map-ignores-evidence"]).present
    assert not examine(faults()["iequivalent-edge-order"]).present


@pytest.mark.parametrize("may_refuse", [False, True])
def test_an_error_is_a_fault_unless_the_case_calls_for_one(may_refuse):
    assert examine(replace(SOUND, code="1 / 0", may_refuse=may_refuse)).present != may_refuse


@pytest.mark.parametrize(("cells", "present"), [(1000, False), (1_000_000, True)])
def test_memory_is_measured(cells, present):
    assert examine(replace(SOUND, kind="memory", code=f"np.ones({cells})")).present == present


def test_the_doctor_is_content_once_each_fault_found_is_allowed(monkeypatch):
    broken = replace(faults()["underflow"], code="1 / 0")
    monkeypatch.setattr(diagnosis, "faults", lambda: {"underflow": broken, "sound": SOUND})
    assert not px.doctor().ok and px.doctor("underflow").ok


def test_every_fault_that_can_be_named_is_in_the_catalogue():
    assert set(CAUSES) == {name for name, fault in faults().items() if fault.calls}
