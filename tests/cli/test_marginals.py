import json
import subprocess
import sys

import pytest

from pgmext.core import Annotation, Network
from pgmext.engine import Engine, prepare
from pgmext.reasons.diagnosis import differential
from tests.networks import gene
from tests.reasons.whatifs import cases


def answer(cli, words):
    return json.loads(cli("marginals", *words.split(), "--format", "json").out)


def ranked(cli, words):
    return [(each["variable"], each["state"]) for each in answer(cli, words)["ranking"]]


def test_the_posteriors_are_the_lectures(cli):
    posteriors = answer(cli, "gene --given C=active")["probabilities"]
    assert {v: 403 * p["active"] for v, p in posteriors.items()} == pytest.approx(
        {"A": 207, "B": 228}
    )


def test_priors_posteriors_and_their_order_are_true_under_any_finding():
    for case in cases(80):
        engine, query = prepare(case.network, list(case.event), case.evidence, case.do)
        result = differential(engine, query, [(case.target, None)])
        codes = [case.network.state(case.target, each.state) for each in result.ranking]
        posterior = sorted(case.posterior(case.target), reverse=True)
        prior = case.posterior(case.target, findings=False)[codes]
        assert [each.posterior for each in result.ranking] == pytest.approx(posterior)
        assert [each.prior for each in result.ranking] == pytest.approx(prior)
        assert ("under the intervention" in str(result)) == bool(case.do)
        assert all(name in result.report().blocks[1].text for name in [*case.evidence, *case.do])


def test_among_several_diseases_their_absence_is_not_ranked(cli):
    order = ranked(cli, "asia tub,lung bronc --given xray=yes")
    assert order == [("bronc", "yes"), ("lung", "yes"), ("tub", "yes")]


def test_the_state_set_apart_is_the_likeliest_beforehand_whatever_its_name():
    states = [["no", "yes"], ["krank", "gesund"], ["a", "b"]]
    network = Network(
        ["Alive", "Leber", "Coin"], states, [()] * 3, [[0.1, 0.9], [0.2, 0.8], [0.5, 0.5]]
    )
    result = differential(
        *prepare(network, list(network.variables), {}, {}), [(v, None) for v in range(3)]
    )
    assert [each.state for each in result.usual] == ["yes", "gesund"]
    assert [each.state for each in result.ranking] == ["a", "b", "krank", "no"]


def test_states_marked_as_faults_are_ranked_however_likely():
    marks = {v: Annotation(faults=(False, True)) for v in range(2)}
    network = Network("AB", ["xy"] * 2, [(), ()], [[0.1, 0.9], [0.8, 0.2]], "", marks)
    result = differential(*prepare(network, ["A", "B"], {}, {}), [(0, None), (1, None)])
    assert [(each.variable, each.state) for each in result.ranking] == [("A", "y"), ("B", "y")]


def test_one_variable_has_all_its_states_ranked(cli):
    assert ranked(cli, "asia tub") == [("tub", "no"), ("tub", "yes")]


def test_a_hypothesis_may_be_any_state_or_several(cli):
    order = ranked(cli, "alarm CVP!=NORMAL CVP=NORMAL")
    assert order == [("CVP", "NORMAL"), ("CVP", ["LOW", "HIGH"])]


def test_marked_targets_are_ranked_unless_they_are_observed():
    plain, marks = gene(), dict.fromkeys([0, 1], Annotation(role="target"))
    network = Network(plain.variables, plain.states, plain.parents, plain.cpds, "", marks)
    result = differential(*prepare(network, None, {"B": "active"}), [])
    assert {each.variable for each in result.ranking} == {"A"}


def test_a_state_of_probability_zero_can_be_set_and_checked(cli):
    words = "asia xray=yes --given tub=no lung=no --do either=yes --check"
    status, out, _ = cli("marginals", *words.split())
    assert (status, "0.980" in out, "and the reference engine agree" in out) == (0, True, True)


def test_one_wrong_posterior_fails_the_check(cli, monkeypatch):
    right = Engine.marginals

    def wrong(*args):
        posteriors = right(*args)
        posteriors.distributions[1] = [0.5, 0.5]
        return posteriors

    monkeypatch.setattr(Engine, "marginals", wrong)
    assert cli("marginals", "gene", "--check").status == 1


def test_a_markov_network_gets_its_posteriors_and_partition_function(cli, tmp_path):
    (path := tmp_path / "pair.uai").write_text("MARKOV 2 2 2 1 2 0 1 4 1 2 3 4")
    status, out, _ = cli("marginals", path, "--check", "--plot", tmp_path / "pair.svg")
    assert (status, "0.700" in out, "ln Z is 2.30259" in out) == (0, True, True)


def test_a_saved_report_names_its_model_and_evidence_and_columns(cli, tmp_path):
    cli("marginals", "asia", "tub", "--given", "xray=yes", "--report", tmp_path / "case.md")
    text = (tmp_path / "case.md").read_text()
    assert all(words in text for words in ("in asia", "Given xray=yes", "The prior is"))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("asia tub --given tub=yes", "both queried and observed"),
        ("asia tub=yes:1,no:2", "is no hypothesis"),
        ("asia --given xray=no lung=yes either=no", "lung=yes, either=no cannot hold together"),
        ("gene --given A=active B=active --do C=active", "No variable is left"),
        ("alarm --max-memory 20B", "the limit is 20 bytes"),
    ],
)
def test_bad_input_is_named(cli, words, message):
    status, _, err = cli("marginals", *words.split())
    assert (status, message in err) == (2, True), err


def test_it_starts_without_the_slow_imports():
    script = (
        "import atexit, sys; from pgmext.cli import main;"
        "atexit.register(lambda: print({'pgmpy', 'pandas', 'scipy', 'numba'} & set(sys.modules)));"
        "main(['marginals', 'alarm', 'HYPOVOLEMIA', '--given', 'BP=LOW'])"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert done.stdout.split()[-1] == b"set()"
