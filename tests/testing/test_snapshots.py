import json
from pathlib import Path

import pandas as pd
import pytest
from pgmpy.base import DAG
from pgmpy.factors.discrete import DiscreteFactor

import pgmext as px
from pgmext.testing.snapshots import Snapshot, snapshot_path
from tests.crosscheck.cases import COLLIDER, network, rows

NAN = float("nan")


@pytest.fixture
def pinned(tmp_path):
    def pin(answer):
        snapshot = Snapshot(tmp_path / "pinned.json", update=True)
        snapshot(answer)
        snapshot.save()
        return Snapshot(snapshot.path)

    return pin


def factor(states, values):
    return DiscreteFactor(["A"], [2], values, {"A": states})


SWAPPED = [0.1, 0.6, 0.3, 0.95]
# An answer, the same one written otherwise, and a different one.
ANSWERS = [
    (0.3, 0.3 + 1e-12, 0.300001),
    (1e-10, 1e-10, 0.0),
    (NAN, NAN, 0.5),
    ({"A": 1, "B": "x"}, {"B": "x", "A": "1"}, {"A": 1}),
    (
        factor(["x", "y"], [0.3, 0.7]),
        factor(["y", "x"], [0.7, 0.3]),
        factor(["y", "x"], [0.3, 0.7]),
    ),
    (pd.DataFrame({"A": [1, 2]}), pd.DataFrame({"A": [1, 2]})[::-1], pd.DataFrame({"A": [2, 1]})),
    (
        network(COLLIDER),
        network({**COLLIDER, "C": ("BA", SWAPPED)}),
        network({**COLLIDER, "C": ("AB", SWAPPED)}),
    ),
]


@pytest.mark.parametrize(("answer", "same", "different"), ANSWERS)
def test_values_are_matched_by_label(pinned, answer, same, different):
    pinned(answer)(same)
    with pytest.raises(AssertionError, match="not as pinned"):
        pinned(answer)(different)


@pytest.mark.parametrize("content", ["{", "[]", '{"version": 3, "answers": {}}'])
def test_a_file_of_another_kind_or_version_is_refused(tmp_path, content):
    (tmp_path / "pinned.json").write_text(content)
    with pytest.raises(px.ParseError):
        Snapshot(tmp_path / "pinned.json")(0.5)


def test_labels_that_would_hide_a_value_are_refused(pinned):
    with pytest.raises(px.PgmextError, match="same labels"):
        pinned(pd.Series([0.1, 0.2], index=["a", "a"]))


@pytest.mark.parametrize(
    "make",
    [
        lambda: DAG([("A", "B")]),
        lambda: network(COLLIDER).to_markov_model(),
        lambda: px.PriorCountEstimator(1).fit(network(COLLIDER), rows()),
    ],
)
def test_an_object_whose_text_would_hide_a_change_is_refused(pinned, make):
    with pytest.raises(px.PgmextError, match="cannot be pinned whole"):
        pinned(make())


def test_each_test_has_its_own_file_inside_the_folder():
    tests = ["test_it[a/b]", "test_it[a b]", "test_it[A b]", "test_it[../../x]"]
    paths = {snapshot_path(Path("test_user.py"), test) for test in tests}
    assert len({str(path).lower() for path in paths}) == len(tests)
    assert {path.parent for path in paths} == {Path("pgm_snapshots/test_user")}


INPUTS = Path(__file__).parents[1] / "inputs"
BOTH = {"C": "active", "B": "active"}


def released(kind):
    return Snapshot(INPUTS / "written" / f"0.1-{kind}.json")


def test_what_the_first_release_pinned_passes_though_results_have_gained_and_renamed_fields():
    gene, data = px.example_network("gene"), pd.read_csv(INPUTS / "genes.csv")
    loss = pd.DataFrame({"active": [0, 5], "inactive": [1, 0]}, ["x", "y"]).rename_axis(columns="A")
    results = {
        "explain": px.explain(gene, "A", BOTH),
        "decide": px.decide(gene, loss, BOTH),
        "fit": px.PriorCountEstimator(1).fit(gene, data).result_,
    }
    for kind, result in results.items():
        released(kind)(result)
    with pytest.raises(AssertionError, match="tables: 0: counts: 0: was 4"):
        released("fit")(px.PriorCountEstimator(1).fit(gene, data[1:]).result_)


def test_an_old_snapshot_still_notices_another_finding():
    with pytest.raises(AssertionError, match="evidence: B: was active, is absent"):
        released("explain")(px.explain(px.example_network("gene"), "A", {"C": "active"}))


def test_a_users_own_key_is_never_taken_for_a_new_field(tmp_path):
    (path := tmp_path / "old.json").write_text('{"version": 1, "answers": {"a": {"risk": 1}}}')
    with pytest.raises(AssertionError, match="price: was absent, is 2"):
        Snapshot(path)({"risk": 1, "price": 2}, "a")


def with_noise(pinned, answer, key, version, noise=4.4e-16):
    """A snapshot of `answer` that holds `noise` where the answer has zero."""
    path = pinned(answer).path
    values = json.loads(path.read_text())["answers"]["answer 1"]
    assert values[key] == 0
    answers = {"answer 1": values | {key: noise}}
    path.write_text(json.dumps({"version": version, "answers": answers}))
    return Snapshot(path)


def independent_findings():
    return px.explain(px.example_network("gene"), "C", {"A": "active", "B": "active"})


def idle_measurements():
    evidence = {"bronc": "no", "tub": "yes"}
    return px.next_measurement(px.example_network("asia"), "smoke", evidence=evidence)


@pytest.mark.parametrize(
    ("ask", "key"),
    [
        (independent_findings, "conflict"),
        (idle_measurements, "gains: xray"),
        (idle_measurements, "values: xray"),
    ],
)
def test_only_version_1_may_hold_rounding_noise_for_a_difference_of_zero(pinned, ask, key):
    answer = ask()
    with_noise(pinned, answer, key, version=1)(answer)
    with pytest.raises(AssertionError, match=f"{key}: was 4.4e-16, is 0"):
        with_noise(pinned, answer, key, version=2)(answer)
    with pytest.raises(AssertionError, match=f"{key}: was 1e-06, is 0"):
        with_noise(pinned, answer, key, version=1, noise=1e-6)(answer)


def test_in_version_1_a_probability_of_zero_equals_only_zero_whatever_its_labels(pinned):
    model = network({"A": ("", [0.5]), "B": ("A", [0, 1])}, ["conflict", "weight"])
    answer = {"gains": px.explain(model, "B", {"A": "weight"}), "conflict": 0.0}
    for key in ("gains: posterior: conflict", "conflict"):
        with pytest.raises(AssertionError, match=f"{key}: was 4.4e-16, is 0"):
            with_noise(pinned, answer, key, version=1)(answer)
