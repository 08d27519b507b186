import json
import subprocess
import sys

import pytest
from pgmpy.inference import VariableElimination

import pgmext.testing.suite  # noqa: F401  (pytester would unload what is first imported inside it)
from tests.crosscheck.cases import nudged, plant, require_fault

pytest_plugins = ["pytester"]

HEAD = """
import pytest
from pgmpy.inference import VariableElimination
from tests.crosscheck.cases import AB, network
engine = VariableElimination(network(AB))
"""
ONE_OF_EACH = """
def test_wrong(): engine.query(["A"])
def test_right(): engine.map_query(["A"])
"""


@pytest.fixture
def run(pytester, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")

    def run(tests, *options):
        pytester.makepyfile(test_user=HEAD + tests)
        return pytester.runpytest_inprocess("-p", "pgmext.testing.plugin", *options)

    return run


@pytest.fixture
def wrong_queries(monkeypatch):
    plant(monkeypatch, VariableElimination, "query", nudged)


def test_the_installed_plugin_imports_nothing_heavy_unless_asked(tmp_path):
    (tmp_path / "test_light.py").write_text(
        "import sys\n"
        "def test_light():\n"
        "    assert 'pgmext.testing.plugin' in sys.modules\n"
        "    assert not {'pgmpy', 'numpy', 'pandas'} & sys.modules.keys()\n"
    )
    done = subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stdout


def test_nothing_is_audited_unless_asked(run, wrong_queries):
    run(ONE_OF_EACH).assert_outcomes(passed=2)


def test_only_the_test_that_got_a_wrong_answer_fails(run, wrong_queries, monkeypatch):
    for name in ("CI", "BUILD_NUMBER"):  # under these, pytest repeats a failure in its summary
        monkeypatch.delenv(name, raising=False)
    result = run(ONE_OF_EACH, "--pgm-audit")
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["*TabularCPD*", "1 of 2 answers agree*", "FAILED*test_wrong*"])
    assert result.stdout.str().count("model.add_cpds") == 1


def test_a_failure_opens_with_its_cause(run, wrong_queries):
    failure = run(ONE_OF_EACH, "--pgm-audit").reprec.getfailures()[0].longreprtext
    assert failure.startswith("VariableElimination.query gave a wrong answer (no known fault)")


def test_a_wrong_answer_in_a_fixture_fails_its_test(run, wrong_queries):
    tests = "@pytest.fixture\ndef prior(): engine.query(['A'])\ndef test_it(prior): pass"
    run(tests, "--pgm-audit").assert_outcomes(failed=1)


@pytest.mark.parametrize(
    "tests",
    [
        "engine.query(['A'])\ndef test_nothing(): pass",
        "@pytest.mark.xfail\ndef test_it(): engine.query(['A'])",
    ],
)
def test_a_wrong_answer_that_fails_no_test_fails_the_run(run, wrong_queries, tests):
    result = run(tests, "--pgm-audit")
    assert result.ret == pytest.ExitCode.TESTS_FAILED
    result.stdout.fnmatch_lines(["VariableElimination.query disagrees"])


def test_an_allowed_fault_passes(run):
    require_fault("map-ignores-evidence")
    tests = "def test_it(): engine.map_query(evidence={'B': 1})"
    assert run(tests, "--pgm-audit", "--pgm-allow=underflow,map-ignores-evidence").ret == 0


def test_a_mistyped_fault_is_a_usage_error(run):
    assert run("", "--pgm-audit", "--pgm-allow=underflw").ret == pytest.ExitCode.USAGE_ERROR


PINNED = "def test_prior(pgm_snapshot): pgm_snapshot(engine.query(['B']), 'prior')"


def test_a_snapshot_is_written_only_when_asked(run, pytester):
    run(PINNED).assert_outcomes(failed=1)
    assert not (pytester.path / "pgm_snapshots").exists()
    run(PINNED, "--pgm-update").assert_outcomes(passed=1)
    content = json.loads((pytester.path / "pgm_snapshots/test_user/test_prior.json").read_text())
    assert content == {"version": 2, "answers": {"prior": {"B=0": 0.74, "B=1": 0.26}}}


def test_a_snapshot_notices_an_upgrade(run, monkeypatch):
    run(PINNED, "--pgm-update")
    run(PINNED).assert_outcomes(passed=1)
    plant(monkeypatch, VariableElimination, "query", nudged)
    run(PINNED).stdout.fnmatch_lines(["*B=0: was 0.74, is 0.740001*"])


def test_a_run_in_which_nothing_was_judged_fails_and_says_so(run):
    result = run("def test_it(): pass", "--pgm-audit")
    result.assert_outcomes(passed=1)
    assert result.ret == pytest.ExitCode.TESTS_FAILED
    result.stdout.fnmatch_lines(["Nothing was checked*"])


@pytest.mark.parametrize(("option", "failed"), [("--pgm-audit", 0), ("--pgm-strict", 1)])
def test_only_a_strict_run_fails_a_test_with_an_unchecked_call(run, option, failed):
    result = run(ONE_OF_EACH + "def test_unchecked(): network(AB).get_stats()", option)
    result.assert_outcomes(passed=3 - failed, failed=failed)
