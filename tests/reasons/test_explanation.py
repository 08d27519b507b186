import json
import math

import numpy as np
import pytest

import pgmext as px
from pgmext import reference
from pgmext.bridge import to_model
from pgmext.core import Network
from pgmext.io import find_network
from tests.networks import awkward_network, gene, random_evidence
from tests.reasons.causes import binary, burglary, naive_bayes

BOTH = {"C": "active", "B": "active"}


def verdicts(result):
    return [(*pair.rival, pair.verdict, *pair.effect) for pair in result.pairs]


def test_the_lectures_numbers():
    result = px.explain(to_model(gene()), "A", BOTH)
    assert result.prior == pytest.approx({"active": 0.3, "inactive": 0.7})
    assert result.posterior["active"] == pytest.approx(27 / 76)
    assert [f.so_far["active"] for f in result.findings] == pytest.approx([207 / 403, 27 / 76])
    assert [f.without["active"] for f in result.findings] == pytest.approx([0.3, 207 / 403])
    assert result.conflict == pytest.approx(math.log(0.403 / 0.76))


def test_the_weight_of_a_finding_is_its_log_likelihood_ratio():
    assert px.explain(gene(), "A", BOTH).findings[0].weight == pytest.approx(math.log(0.9 / 0.7))


def test_the_state_that_rose_is_followed_unless_one_is_named():
    assert px.explain(gene(), "A", {"C": "inactive"}).state == "inactive"
    named = px.explain(gene(), {"A": "inactive"}, {"C": "active"})
    assert named.findings[0].change == pytest.approx(196 / 403 - 0.7)


@pytest.fixture(scope="module")
def random_cases():
    rng, cases = np.random.default_rng(1), []
    for _ in range(150):
        network = awkward_network(rng, most=10)
        evidence, target = random_evidence(rng, network, 0.6), int(rng.integers(len(network)))
        evidence.pop(target, None)
        result = px.explain(network, network.variables[target], network.decode(evidence))
        cases.append((network, target, list(evidence.items()), result))
    return cases


def test_each_findings_numbers_equal_the_reference_engines(random_cases):
    for network, target, items, result in random_cases:
        for at, finding in enumerate(result.findings):
            known = items[: at + 1], items[:at] + items[at + 1 :]
            expected = [reference.posterior(network, [target], dict(some)) for some in known]
            found = [list(finding.so_far.values()), list(finding.without.values())]
            np.testing.assert_allclose(found, expected, atol=1e-12)


def test_the_conflict_equals_the_reference_engines(random_cases):
    for network, _, items, result in random_cases:
        apart = sum(reference.log_probability(network, dict([item])) for item in items)
        expected = apart - reference.log_probability(network, dict(items))
        assert result.conflict == pytest.approx(expected, abs=1e-10)


def test_a_findings_path_is_open_given_only_the_other_findings(random_cases):
    for network, _, _, result in random_cases:
        for finding in result.findings:
            others = [v for v in result.evidence if v != finding.variable]
            trace = px.trace_dseparation(network, result.target, finding.variable, others, 10_000)
            assert finding.separated == trace.separated
            routes = [path.nodes for path in trace.paths if path.open]
            assert finding.path is None if trace.separated else finding.path.nodes in routes


def test_every_report_names_its_findings_and_is_strict_json(random_cases):
    for *_, result in random_cases:
        text = str(result)
        assert all(f"{v}={state}" in text for v, state in result.evidence.items())
        assert len(json.loads(result.render("json"))["findings"]) == len(result.evidence)


def test_a_finding_does_not_open_its_own_path():
    # T → C ← U → F is shorter, but C's only observed descendant is F.
    copy, either = [0.1, 0.9], [[0.1, 0.6], [0.7, 0.9]]
    network = binary(
        T=("", 0.5), U=("", 0.5), C=("TU", either), D=("C", copy), E=("D", copy), F=("UE", either)
    )
    assert str(px.explain(network, "T", {"F": 1}).findings[0].path) == "T → C → D → E → F"


def test_a_separated_finding_cannot_matter():
    assert "cannot matter, d-separated: A → C ← B is blocked at C" in str(
        px.explain(gene(), "A", {"B": "active"})
    )


def test_a_finding_that_a_later_one_screens_off_keeps_its_change():
    result = px.explain(burglary(), "B", {"J": 1, "A": 1})
    assert (result.findings[0].change > 0, result.findings[0].contribution) == (True, 0)
    assert "now d-separated: B → A → J is blocked at A" in str(result)


@pytest.mark.parametrize("order", ["CB", "BC"])
def test_explaining_away_is_found_in_either_order(order):
    result = px.explain(gene(), "A", dict.fromkeys(order, "active"))
    assert verdicts(result) == [("B", "explains away", "C")]


def test_explaining_away_is_found_through_descendants_of_the_rival_and_the_effect():
    result = px.explain(burglary(), "B", {"R": 1, "J": 1, "M": 1})
    assert verdicts(result) == [("R", "explains away", "J", "M")]


def test_explaining_away_is_found_for_causes_that_are_also_linked_directly():
    network = binary(A=("", 0.3), B=("A", [0.3, 0.28]), C=("AB", [[0.01, 0.9], [0.9, 0.99]]))
    assert verdicts(px.explain(network, "A", {"C": 1, "B": 1})) == [("B", "explains away", "C")]


def test_a_finding_that_would_lower_the_target_anyway_explains_nothing_away():
    network = binary(A=("", 0.3), B=("A", [0.9, 0.1]), C=("AB", [[0.1, 0.11], [0.8, 0.8]]))
    assert px.explain(network, "A", {"C": 1, "B": 1}).pairs == []


def test_a_descendant_of_the_effect_is_no_rival():
    either, tracks_b = [[0.01, 0.9], [0.9, 0.99]], [[0.1, 0.1], [0.9, 0.9]]
    network = binary(A=("", 0.1), B=("", 0.1), C=("AB", either), D=("BC", tracks_b))
    assert px.explain(network, "A", {"C": 1, "D": 1}).pairs == []


def test_the_first_of_two_sufficient_rivals_explains_away():
    either = np.ones((2, 2, 2))
    either[0, 0, 0] = 0
    network = binary(A=("", 0.1), B=("", 0.1), D=("", 0.1), C=("ABD", either))
    result = px.explain(network, "A", {"C": 1, "B": 1, "D": 1})
    assert verdicts(result) == [("B", "explains away", "C")]


def test_opposed_symptoms_conflict_and_explain_nothing_away():
    result = px.explain(naive_bayes(0.99, 0.99), "T", {"x0": 1, "x1": 0})
    assert (result.conflict, result.pairs) == (pytest.approx(math.log(0.25 / 0.0099)), [])


def test_a_strong_finding_comes_first_though_the_others_had_left_no_doubt():
    network = naive_bayes(*[0.6] * 199, 0.999)
    result = px.explain(network, "T", dict.fromkeys(network.variables[1:], 1))
    assert result.strongest[0].variable == "x199"


def test_findings_too_improbable_for_a_float_cancel_out():
    network = naive_bayes(*[1 - 1e-6] * 120)
    result = px.explain(network, "T", {f"x{at}": at // 60 for at in range(120)})
    assert result.posterior[1] == pytest.approx(0.5)
    assert result.findings[0].without[1] == pytest.approx(1 - 1e-6, abs=1e-9)


def test_two_hundred_findings_fit_a_screen_with_the_rest_counted():
    network = find_network("pigs")
    items = list(random_evidence(np.random.default_rng(0), network, 0.6).items())
    result = px.explain(
        network, network.variables[items[200][0]], network.decode(dict(items[:200]))
    )
    lines = str(result).splitlines()
    assert len(lines) <= 32
    assert any(line.startswith(f"{200 - len(result.leading)} other findings") for line in lines)


def test_the_unlikely_states_of_a_large_target_share_a_row():
    network = Network(["T"], [range(100)], [()], [np.full(100, 0.01)])
    assert str(px.explain(network, "T")).splitlines()[-1].startswith("92 other states  0.920")


def test_impossible_evidence_raises_though_it_is_separated_from_the_target():
    network = binary(T=("", 0.5), A=("", 0.5), B=("A", [0, 1]))
    with pytest.raises(px.ImpossibleEvidenceError):
        px.explain(network, "T", {"A": 0, "B": 1})


@pytest.mark.parametrize(
    ("target", "message"),
    [("C", "both queried and observed"), (["A", "B"], "one variable"), ("a", "Did you mean 'A'")],
)
def test_a_bad_target_is_refused_with_the_cause(target, message):
    with pytest.raises(px.PgmextError, match=message):
        px.explain(gene(), target, {"C": "active"})


def test_a_query_past_the_memory_limit_is_refused():
    with pytest.raises(px.TooLargeError):
        px.explain(gene(), "A", {"C": "active"}, max_memory=20)


@pytest.mark.parametrize("evidence", [{}, {"xray": "yes"}, {"tub": "yes", "bronc": "no"}])
def test_independent_findings_have_a_conflict_of_exactly_zero(evidence):
    assert px.explain(find_network("asia"), "lung", evidence).conflict == 0


def test_a_finding_that_was_certain_has_a_log_probability_of_exactly_zero():
    network = binary(T=("", 0.3), A=("T", [0.1, 0.7]), B=("A", [1, 1]))
    assert px.explain(network, "T", {"B": 1}).log_probability == 0


def test_the_same_findings_give_the_same_numbers_one_query_at_a_time(random_cases, monkeypatch):
    monkeypatch.setattr("pgmext.reasons.explanation.subsets.MOST_ENTRIES", 0)

    def numbers(result):
        each = ((f.share, f.change, f.contribution, f.probability) for f in result.findings)
        return [result.conflict, *sum(each, ()), *(pair.change for pair in result.pairs)]

    for network, _, _, result in random_cases[:60]:
        again = px.explain(network, result.target, result.evidence)
        assert numbers(again) == pytest.approx(numbers(result), abs=1e-12)


def test_paths_lose_the_same_one_gradient_at_a_time(monkeypatch):
    def losses():
        findings = dict.fromkeys(["xray", "dysp", "asia"], "yes")
        result = px.explain(px.example_network("asia"), "lung", findings)
        return {(str(c.path), c.cut): c.lost for f in result.findings for c in f.paths}

    together = losses()
    monkeypatch.setattr("pgmext.reasons.explanation.carrying_paths._MOST_TOGETHER", 0)
    assert len(together) == 4
    assert losses() == pytest.approx(together)


def test_a_tolerance_may_be_any_of_numpys_numbers():
    result = px.explain(
        px.example_network("gene"), "A", {"C": "active"}, tolerance=np.float32(0.01)
    )
    assert result.posterior["active"] == pytest.approx(207 / 403)


def test_shortened_paths_show_where_they_part():
    start, left, right, end = (letter * 40 for letter in "slre")
    copy, either = [[0.9, 0.1], [0.1, 0.9]], [[[0.9, 0.1], [0.5, 0.5]], [[0.5, 0.5], [0.1, 0.9]]]
    cpds = [[0.5, 0.5], copy, copy, either]
    network = Network([start, left, right, end], [(0, 1)] * 4, [(), (0,), (0,), (1, 2)], cpds)
    text = str(px.explain(network, start, {end: 1}))
    assert f"by {start} → {left} → {end}" in text
    assert f"by {start} → {right} → {end}" in text
