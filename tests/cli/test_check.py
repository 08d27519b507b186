import json
from pathlib import Path

import pytest
from pgmpy.inference import VariableElimination

from pgmext.crosscheck import diagnosis, sweep
from pgmext.crosscheck.known_faults import Fault
from tests.crosscheck.cases import plant

INPUTS = Path(__file__).parents[1] / "inputs"


def test_check_passes_on_the_lectures_network(cli):
    status, out, err = cli("check", "gene", "--format", "json")
    assert (status, err) == (0, "")
    assert json.loads(out)["calls"]["save and load bif"]["agreed"] == 1


def test_check_fails_on_a_disagreement_and_reads_data(cli, monkeypatch):
    monkeypatch.delitem(sweep.MOST_ENTRIES, "bif")
    plant(monkeypatch, VariableElimination, "max_marginal", lambda peak: peak / 2)
    status, out, _ = cli("check", "gene", "--data", INPUTS / "genes.csv")
    assert status == 1 and "max_marginal disagrees" in out and "DiscreteMLE.fit" in out


@pytest.mark.parametrize(
    "words",
    ["check nowhere.bif", "check gene --allow x", "check gene --read case=keep", "diff gene none"],
)
def test_bad_input_gets_one_line(cli, words):
    status, _, err = cli(*words.split())
    assert status == 2 and err.count("\n") == 1


def test_diff_passes_on_two_spellings_of_one_network(cli):
    status, out, _ = cli("diff", INPUTS / "default-row.bif", INPUTS / "no-final-newline.bif")
    assert status == 0 and out.startswith("The same distribution")


def test_diff_fails_on_different_networks(cli):
    assert cli("diff", "gene", "fruit").status == 1


@pytest.mark.parametrize(("options", "status"), [((), 1), (("--allow", "underflow"), 0)])
def test_doctor_says_what_to_call_instead(cli, monkeypatch, options, status):
    fault = Fault("underflow", "raises", "It divides.", "Multiply instead.", "1 / 0")
    monkeypatch.setattr(diagnosis, "faults", lambda: {"underflow": fault})
    outcome = cli("doctor", *options)
    assert outcome.status == status and "Multiply instead." in outcome.out
