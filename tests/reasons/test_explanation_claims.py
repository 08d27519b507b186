"""Each number and sentence of an explanation, against the full joint distribution."""

import math
import re
from functools import cache
from itertools import combinations

import numpy as np
import pytest

import pgmext as px
from pgmext.core import Annotation, Network, decode_evidence, spell
from pgmext.io import find_network
from pgmext.report import format_probability
from tests.networks import awkward_network, gene, random_evidence
from tests.reasons.causes import binary, naive_bayes


def by_state(network, target, evidence):
    """P(target, evidence), by the definition."""
    operands = [x for v, cpd in enumerate(network.cpds) for x in (cpd, network.family(v))]
    for v, finding in evidence.items():
        operands += [finding if np.ndim(finding) else np.eye(network.cards[v])[finding], [v]]
    return np.einsum(*operands, [target], optimize="greedy")


def shapley(value, players):
    count, value = len(players), cache(value)
    return [
        sum(
            (value(frozenset({*some, v})) - value(frozenset(some)))
            / (count * math.comb(count - 1, size))
            for size in range(count)
            for some in combinations([u for u in players if u != v], size)
        )
        for v in players
    ]


def cut(network, parent, child):
    parent, child = network.variable(parent), network.variable(child)
    prior = px.ExactInference(network).marginals()[network.variables[parent]]
    axis, cpds = network.parents[child].index(parent), list(network.cpds)
    mean = np.average(cpds[child], axis, [prior[s] for s in network.states[parent]], keepdims=True)
    cpds[child] = np.broadcast_to(mean, cpds[child].shape)
    return network.with_cpds(cpds)


def weight(network, result, finding):
    def log_odds(evidence):
        p = px.ExactInference(network).marginals(evidence)[result.target][result.state]
        return math.log(p / (1 - p))

    others = {v: f for v, f in result.evidence.items() if v != finding.variable}
    return log_odds(result.evidence) - log_odds(others)


@pytest.fixture(scope="module")
def cases():
    """With states, sets and likelihoods, on the target too, and now and then an intervention."""
    rng, cases = np.random.default_rng(2), []
    while len(cases) < 80:
        model = network = awkward_network(rng, most=8)
        target, forced = rng.integers(len(model), size=2).tolist()
        do = {forced: int(rng.integers(model.cards[forced]))} if forced > target else {}
        if do:
            network = model.intervene({forced: np.eye(model.cards[forced])[do[forced]]})
        evidence = {v: s for v, s in random_evidence(rng, network, 0.6).items() if v not in do}
        for v in evidence:
            if v == target or (rng.random() < 0.3 and model.cards[v] > 1):
                evidence[v] = rng.uniform(0.1, 3, model.cards[v])
        if evidence:
            question = model.variables[target], decode_evidence(model, evidence)
            cases.append(
                (network, target, evidence, px.explain(model, *question, do=model.decode(do)))
            )
    return cases


def test_shares_are_shapley_values_by_the_definition(cases):
    for network, target, evidence, result in cases:

        def value(some, network=network, target=target, evidence=evidence, result=result):
            joint = by_state(network, target, {v: evidence[v] for v in some})
            return joint[network.state(target, result.state)] / joint.sum()

        expected = shapley(value, list(evidence))
        assert [f.share for f in result.findings] == pytest.approx(expected, abs=1e-12)


def test_the_least_expected_finding_is_named_with_its_probability(cases):
    for network, target, evidence, result in cases:
        whole, chances = by_state(network, target, evidence).sum(), []
        for v, finding in evidence.items():
            rest = by_state(network, target, {u: f for u, f in evidence.items() if u != v}).sum()
            chances.append(whole / rest / (finding.max() if np.ndim(finding) else 1))
        least = result.least_expected
        assert [f.probability for f in result.findings] == pytest.approx(chances)
        assert least.probability == pytest.approx(min(chances))
        name, chance = spell({least.variable: least.state}), format_probability(least.probability)
        assert re.search(f"{re.escape(name)}.* (is|was) (at most )?{chance}", str(result))


def test_the_warning_comes_exactly_when_something_is_improbable(cases):
    for *_, result in cases:
        improbable = result.least_expected.probability < 0.05 or result.conflict > math.log(10)
        assert ("may be a wrong reading" in str(result)) == improbable


def test_a_finding_that_cannot_matter_matters_in_no_subset(cases):
    idle = [(case, f) for case in cases for f in case[3].findings if not f.can_matter]
    assert len(idle) > 10
    for (network, target, evidence, _), finding in idle:
        v = network.variable(finding.variable)
        for size in range(len(evidence)):
            for some in combinations(evidence.keys() - {v}, size):
                a, b = (
                    by_state(network, target, {u: evidence[u] for u in s})
                    for s in (some, (*some, v))
                )
                assert a / a.sum() == pytest.approx(b / b.sum())


def test_cutting_a_path_loses_what_it_is_said_to_carry(cases):
    split = 0
    for network, _, _, result in cases:
        for finding in (f for f in result.findings if 1e-4 < abs(f.weight) < 15):
            split += len(finding.paths) > 1
            for carrier in (carrier for carrier in finding.paths if carrier.cut):
                left = weight(cut(network, *carrier.cut), result, finding) / finding.weight
                assert 1 - left == pytest.approx(carrier.lost, abs=1e-6)
    assert split


@pytest.mark.parametrize("seed", range(5))
def test_a_long_strong_path_is_preferred_to_a_short_inert_one(seed):
    rng = np.random.default_rng(seed)
    a, b, c = ([rng.uniform(0.05, 0.2), rng.uniform(0.8, 0.95)] for _ in range(3))
    network = binary(T=("", 0.3), A=("T", a), B=("A", b), F=("TB", [c, np.add(c, 1e-4)]))
    assert str(px.explain(network, "T", {"F": 1}).findings[0].path) == "T → A → B → F"


def test_sex_reaches_cirrhosis_through_pbc_and_not_by_the_inert_path():
    network = find_network("hepar2")
    signs = ["jaundice", "alcoholism", "ascites", "fatigue", "spiders", "edema"]
    evidence = dict.fromkeys(signs, "present") | {"bilirubin": "a19_7", "age": "age51_65"}
    evidence |= {"platelet": "a149_100", "albumin": "a29_0", "ama": "absent", "sex": "male"}
    result = px.explain(network, {"Cirrhosis": "decompensate"}, evidence)
    sex = result.findings[-1]
    assert sex.path.nodes[-2:] == ("PBC", "sex")
    assert abs(weight(cut(network, "sex", "PBC"), result, sex)) < 0.01 * sex.weight


def test_on_alarm_a_split_effect_loses_each_part_when_its_path_is_cut():
    network = find_network("alarm")
    result = px.explain(network, "INTUBATION", {"SAO2": "LOW", "EXPCO2": "LOW", "PRESS": "HIGH"})
    finding = max(result.findings, key=lambda finding: len(finding.paths))
    left = [weight(cut(network, *carrier.cut), result, finding) for carrier in finding.paths]
    assert len(left) > 1
    assert [carrier.lost for carrier in finding.paths] == pytest.approx(
        1 - np.array(left) / finding.weight, abs=1e-6
    )


@pytest.fixture(scope="module")
def many():
    """Forty findings of two kinds, whose shares follow from counting."""
    network = naive_bayes(*[0.8] * 25, *[0.9] * 15)
    evidence = {f"x{j}": int(j < 25) for j in range(40)}
    share = sum(
        math.comb(24, a)
        * math.comb(15, b)
        / (40 * math.comb(39, a + b))
        * (1 / (1 + 9**b / 4 ** (a + 1)) - 1 / (1 + 9**b / 4**a))
        for a in range(25)
        for b in range(16)
    )
    return network, evidence, share, px.explain(network, {"T": 1}, evidence)


def test_sampled_shares_are_within_their_stated_error(many):
    *_, share, result = many
    stated = float(re.search(r"to within (\S+)", str(result))[1])
    assert max(abs(f.share - share) for f in result.findings[:25]) <= stated <= 0.005


def test_sampled_shares_sum_to_posterior_less_prior(many):
    result = many[-1]
    assert sum(f.share for f in result.findings) == pytest.approx(
        result.posterior[1] - 0.5, abs=1e-12
    )


def test_a_report_on_many_findings_is_the_same_in_any_order(many):
    network, evidence, _, result = many
    assert str(px.explain(network, {"T": 1}, dict(reversed(evidence.items())))) == str(result)


def test_no_share_that_is_left_out_exceeds_the_one_named(many):
    result = many[-1]
    named = float(re.search(r"other 30 findings is (\S+)", str(result))[1])
    assert abs(named) == pytest.approx(sorted(abs(f.share) for f in result.findings)[29], rel=0.01)


def test_a_saved_report_names_its_model_and_every_finding(many):
    text = many[-1].to_markdown()
    assert "with 41 variables" in text
    assert all(f"{v}={state}" in text for v, state in many[1].items())


def test_impossible_evidence_is_narrowed_to_a_smallest_conflict():
    rng, narrowed = np.random.default_rng(3), 0
    for _ in range(150):
        network = awkward_network(rng, most=8)
        evidence = {v: int(rng.integers(network.cards[v])) for v in range(1, len(network))}
        if by_state(network, 0, evidence).any():
            continue
        with pytest.raises(px.ImpossibleEvidenceError) as raised:
            px.explain(network, network.variables[0], network.decode(evidence))
        conflict, narrowed = network.encode(raised.value.conflict), narrowed + 1
        fewer = combinations(evidence.items(), len(conflict) - 1)
        assert raised.value.smallest
        assert not by_state(network, 0, conflict).any()
        assert all(by_state(network, 0, dict(some)).any() for some in fewer)
    assert narrowed > 10


def test_a_rival_may_be_a_likelihood():
    active = {"active": 0.8, "inactive": 0.2}
    result = px.explaining_away(gene(), {"A": "active"}, {"C": "active"}, {"B": active})
    joint = by_state(gene(), 0, {2: 0, 1: np.array([0.8, 0.2])})
    assert (result.verdict, result.given_both) == (
        "explains away",
        pytest.approx(joint[0] / joint.sum()),
    )


def test_the_check_covers_a_likelihood_and_an_intervention(cli):
    words = "explain asia lung --given xray=yes:0.9,no:0.2 dysp!=no --do smoke=yes --check"
    status, out, _ = cli(*words.split())
    assert (status, "do(smoke=yes)" in out, "agree" in out) == (0, True, True)


def test_a_report_shows_captions():
    plain, caption = gene(), {2: Annotation("Gene C", state_captions=("on", "off"))}
    network = Network(plain.variables, plain.states, plain.parents, plain.cpds, "", caption)
    assert re.search("Gene C=on .* A → Gene C", str(px.explain(network, "A", {"C": "active"})))


@pytest.mark.parametrize("seed", range(4))
def test_sampled_shares_on_alarm_are_near_the_exact_ones(seed, monkeypatch):
    network, rng = find_network("alarm"), np.random.default_rng(seed)
    findings = network.decode(random_evidence(rng, network, 1))
    del findings["CATECHOL"]
    question = network, "CATECHOL", dict(list(findings.items())[:18])
    sampled = px.explain(*question)
    monkeypatch.setattr("pgmext.reasons.explanation.shapley.MOST_EXACT", 18)
    monkeypatch.setattr("pgmext.reasons.explanation.subsets.MOST_ENTRIES", 2**19)
    exact = [finding.share for finding in px.explain(*question).findings]
    assert 0 < sampled.share_error <= 0.005
    assert [f.share for f in sampled.findings] == pytest.approx(exact, abs=sampled.share_error)


@pytest.mark.parametrize("seed", range(3))
def test_shares_sampled_in_levels_are_near_the_exact_ones(seed, monkeypatch):
    network, rng = find_network("alarm"), np.random.default_rng(seed)
    findings = list(network.decode(random_evidence(rng, network, 1)).items())
    rng.shuffle(findings)
    question = network, findings[0][0], dict(findings[1:17])
    monkeypatch.setattr("pgmext.reasons.explanation.shapley.MOST_EXACT", 16)
    monkeypatch.setattr("pgmext.reasons.explanation.subsets.MOST_ENTRIES", 2**17)
    exact = [finding.share for finding in px.explain(*question).findings]
    # So that a network as small as this has levels too.
    for name, value in {"MOST_EXACT": 3, "_SAVING": 1.2, "_FACTOR_WORK": 1}.items():
        monkeypatch.setattr(f"pgmext.reasons.explanation.shapley.{name}", value)
    sampled = px.explain(*question)
    assert 0 < sampled.share_error <= 0.005
    assert [f.share for f in sampled.findings] == pytest.approx(exact, abs=sampled.share_error)


def test_a_path_is_printed_bare_only_if_it_carries_nearly_all(cases):
    alarm = find_network("alarm")
    signs = {"BP": "LOW", "CVP": "HIGH", "HRBP": "HIGH", "HREKG": "LOW", "HRSAT": "HIGH"}
    leads = set()
    for result in [px.explain(alarm, "HYPOVOLEMIA", signs), *(case[3] for case in cases)]:
        for finding in (f for f in result.leading if f.weight and f.path and f.path.forward):
            lead = path_cell(result, finding).partition(f"{result.target} ")[0].strip()
            losses = [carrier.lost for carrier in finding.paths]
            leads.add(lead[-2:])
            assert (lead == "") == (len(losses) == 1 and abs(losses[0] - 1) < 0.1)
    assert {"", "s:", "by"} <= leads


def path_cell(result, finding):
    name = spell({finding.variable: finding.state})
    table = next(b for b in result.summary().blocks if "share" in getattr(b, "header", ()))
    return next(row[-1] for row in table.rows if row[0] == name)


def test_an_edge_carries_the_shares_for_and_against_apart():
    result = px.explain(gene(), "A", {"C": "active", "B": "active"})
    against = (27 / 76 - 207 / 403) / 2
    edges = sorted((edge.parent, edge.child, edge.share) for edge in result.edges)
    shares = [against, 27 / 76 - 0.3 - against, against]
    assert edges == [(v, "C", pytest.approx(x)) for v, x in zip("AAB", shares, strict=True)]


def test_a_finding_said_to_add_nothing_to_the_rest_adds_nothing():
    network = binary(T=("", 0.5), A=("T", [0, 1]), B=("T", [0.2, 0.8]))
    text = str(px.explain(network, "T", {"A": 1, "B": 1}))
    assert re.findall("adds nothing to the rest: (.*)", text) == ["T → B"]


def test_a_conflict_is_not_called_smallest_when_the_search_was_given_up(monkeypatch):
    monkeypatch.setattr("pgmext.engine.conflicts._MOST_CORRECTIONS", 0)
    with pytest.raises(px.ImpossibleEvidenceError, match="a smaller conflict may") as raised:
        px.explain(find_network("asia"), "tub", {"xray": "no", "lung": "yes", "either": "no"})
    assert not raised.value.smallest


def test_the_waterfall_hatches_what_is_against_and_ends_at_the_posterior():
    pytest.importorskip("matplotlib")
    figure = px.explain(gene(), "A", {"C": "active", "B": "active"}).plot_waterfall()
    bars = figure.axes[0].patches
    assert [bool(bar.get_hatch()) for bar in bars] == [False, False, True, False]
    assert bars[2].get_x() + bars[2].get_width() == pytest.approx(27 / 76)


def test_paths_that_pull_opposite_ways_are_marked_by_their_own_direction():
    """Low pressure is a sign of hypovolemia, and of heart failure, which explains high CVP away."""
    signs = {"BP": "LOW", "CVP": "HIGH", "HRBP": "HIGH", "HISTORY": "TRUE"}
    result = px.explain(find_network("alarm"), {"HYPOVOLEMIA": "TRUE"}, signs)
    assert "raises it via HYPOVOLEMIA → STROKEVOLUME → CO → BP" in str(result)
    assert "lowers it via HYPOVOLEMIA → LVEDVOLUME ← LVFAILURE → STROKEVOLUME" in str(result)
    by_size = sorted(result.edges, key=lambda edge: abs(edge.share))
    shares = {(edge.parent, edge.child): edge.share for edge in by_size}  # the larger of two
    assert shares["HYPOVOLEMIA", "STROKEVOLUME"] > 0 > shares["LVFAILURE", "STROKEVOLUME"]
