import json
import re
from fractions import Fraction

import numpy as np
import pytest

import pgmext as px
from pgmext import reference
from pgmext.core import Network
from pgmext.reasons.derivation import elimination
from tests.networks import gene
from tests.reasons.test_derivation import (
    OFF,
    ON,
    check_every_printed_step,
    naive_bayes,
    random_query,
)


def weighed(network, findings):
    """The network with an observed child for each likelihood, named as a derivation names it."""
    children = [np.column_stack([weights, 1 - weights]) for weights in findings.values()]
    return Network(
        [*network.variables, *(f"{network.variables[v]}*" for v in findings)],
        [*network.states, *[("yes", "no")] * len(findings)],
        [*network.parents, *([v] for v in findings)],
        [*network.cpds, *children],
    )


def random_derivation(seed):
    rng = np.random.default_rng(seed)
    network, query, evidence = random_query(rng)
    free = [v for v in range(len(network)) if network.variables[v] not in {*query, *evidence}]
    free = rng.permutation(free).tolist()
    do = {free.pop(): 0} if free and rng.random() < 0.5 else {}
    soft = {v: rng.integers(1, 4, network.cards[v]) / 4 for v in free[: rng.integers(3)]}
    likelihoods = {
        network.variables[v]: dict(zip(network.states[v], weights, strict=True))
        for v, weights in soft.items()
    }
    order = [network.variables[v] for v in free[rng.integers(2) :]] if rng.random() < 0.5 else None
    solution = px.derive(
        network,
        query if rng.random() < 0.5 else list(query),
        evidence | likelihoods,
        do=network.decode(do),
        order=order,
        numbers=str(rng.choice(["auto", "decimals"])),
        max_length=int(rng.choice([2, 12, 12, 12])),
    )
    stars = {f"{name}*": "yes" for name in likelihoods}
    return weighed(network, soft), evidence | stars, order, solution


@pytest.fixture(scope="module")
def derivations():
    possible = []
    for seed in range(150):
        try:
            possible.append(random_derivation(seed))
        except px.ImpossibleEvidenceError:  # the intervention can rule a finding out
            continue
    assert len(possible) > 120
    return possible


def test_every_printed_step_equals_the_one_before_whatever_the_options(derivations):
    for network, _, _, solution in derivations:
        check_every_printed_step(network, solution)


def test_every_answer_is_the_references(derivations):
    for network, evidence, _, solution in derivations:
        settings = network.encode(solution.do).items()
        cut = network.intervene({v: np.eye(network.cards[v])[state] for v, state in settings})
        answers = [(solution.query, solution.value)]
        if isinstance(solution.value, dict):
            assert sum(solution.value.values()) == 1
            answers = [
                (dict(zip(solution.query, key if solution.query[1:] else [key], strict=True)), p)
                for key, p in solution.value.items()
            ]
        for event, p in answers:
            assert p == reference.probability(cut, event, evidence, exact=True)


def test_variables_are_eliminated_in_the_order_given(derivations):
    ordered = [(order, solution) for _, _, order, solution in derivations if order]
    assert len(ordered) > 15
    for order, solution in ordered:
        assert [factor.variable for factor in solution.factors[: len(order)]] == order


def test_fractions_and_decimals_are_never_mixed(derivations):
    kinds = set()
    for *_, solution in derivations:
        latex = " ".join(step.expression.latex() for step in solution.steps)
        fractions = bool(re.search(r"dfrac\{\d+\}\{\d\d+\}|dfrac\{\d+\}\{[2-9]\}", latex))
        kinds.add((fractions, bool(re.search(r"\d\.\d", latex))))
    assert kinds - {(False, False)} == {(True, False), (False, True)}


def test_a_bad_order_makes_a_factor_over_every_leaf():
    leaf = [[0.9, 0.1], [0.2, 0.8]]
    star = Network("HABCD", ["xy"] * 5, [[], *[[0]] * 4], [[0.5, 0.5], *[leaf] * 4])
    assert [f.size for f in px.derive(star, "D", order=list("HABC")).factors] == [16, 8, 4, 2]
    assert [f.size for f in px.derive(star, "D", order=list("ABCH")).factors] == [2, 2, 2, 2]


@pytest.mark.parametrize(
    ("options", "line"),
    [({}, "9/10 × 3/10 + 7/10 × 7/10"), ({"numbers": "decimals"}, "0.9 × 0.3 + 0.7 × 0.7")],
)
def test_numbers_are_written_as_asked(options, line):
    assert line in str(px.derive(gene(), {"C": ON}, {"B": ON}, **options))


def test_weights_above_one_are_scaled_exactly():
    solution = px.derive(gene(), {"A": ON}, {"A": {ON: 7, OFF: 3}})
    assert solution.value == Fraction(1, 2)


def test_a_set_and_its_complement_are_one_finding():
    survey = Network("AB", ["xyz", "uv"], [[], [0]], [[0.2, 0.3, 0.5], [[1, 0], [0, 1], [1, 0]]])
    for finding in ({"x", "y"}, px.Not("z")):
        assert px.derive(survey, {"B": "u"}, {"A": finding}).value == Fraction(2, 5)


def test_a_state_of_probability_zero_can_be_set():
    never = Network("AB", ["xy", "uv"], [[], [0]], [[1, 0], [[0.5, 0.5], [0.25, 0.75]]])
    solution = px.derive(never, {"B": "u"}, do={"A": "y"})
    assert (solution.value, solution.steps[0].rule) == (Fraction(1, 4), "truncated factorisation")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"order": ["A"]}, "names A, but what is queried"),
        ({"order": ["B", "B"]}, "a variable twice"),
        ({"order": {"B", "C"}}, "A set has no order"),
        ({"order": ["D"]}, "Unknown variable 'D'"),
        ({"numbers": "floats"}, "numbers must be"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises(px.PgmextError, match=message):
        px.derive(gene(), "A", **options)


def test_fractions_too_long_for_a_line_are_refused():
    with pytest.raises(px.PgmextError, match="Ask for decimals"):
        px.derive(naive_bayes(30), 0, dict.fromkeys(range(1, 31), "b"), numbers="fractions")


def test_the_command_takes_every_option(cli):
    line = "derive gene C --given A=active:0.7,inactive:0.3 --do B=active --order A --format json"
    solution = json.loads(cli(*line.split(), "--numbers", "decimals").out)
    assert solution["value"] == {ON: "4/5", OFF: "1/5"}
    assert solution["factors"] == [{"variable": "A", "scope": ["C"], "size": 2}]


def test_the_report_lists_each_factors_size_and_ends_with_the_distribution():
    blocks = px.derive(gene(), "C", order=["B", "A"]).report().blocks
    (sizes,) = (b.rows for b in blocks if getattr(b, "header", [""])[0] == "summed out")
    assert sizes == [["B", "8", "A, C", "4"], ["A", "4", "C", "2"]]
    assert blocks[-1].rows == [["C=active", "403/1000"], ["C=inactive", "597/1000"]]


@pytest.mark.parametrize("target", ["A=active", "A", "A=active B=inactive", "B A"])
def test_the_command_checks_its_answer(cli, target):
    outcome = cli(
        "derive", "gene", *target.split(), "--given", "C=active:0.9,inactive:0.2", "--check"
    )
    assert (outcome.status, "the reference engine agree" in outcome.out) == (0, True)


def test_the_check_fails_a_wrong_derivation(cli, monkeypatch):
    monkeypatch.setattr(elimination, "intended", lambda entry: Fraction(1, 2))
    outcome = cli("derive", "gene", "C=active", "--do", "B=active", "--check")
    assert (outcome.status, "Disagreement" in outcome.out) == (1, True)


@pytest.fixture
def clinic():
    annotations = {
        0: px.Annotation("Flu", state_captions=("ill", "well")),
        1: px.Annotation("Temperature above 38 on admission"),
        2: px.Annotation("Cough"),
    }
    cpds = [[0.1, 0.9], *[[[0.8, 0.2], [0.3, 0.7]]] * 2]
    return Network(["N0", "N1", "N2"], ["ab"] * 3, [[], [0], [0]], cpds, annotations=annotations)


def test_formulas_show_short_captions_and_a_sentence_gives_the_long(clinic):
    text = str(px.derive(clinic, {"N0": "a"}, {"N1": "a", "N2": {"a": 1, "b": 0.5}}))
    assert "Working out P(Flu=ill | N1=a, Cough*=yes)" in text
    assert "Here N1 is “Temperature above 38 on admission”." in text
    assert not any(name in text for name in ("N0", "N2"))


def test_attributes_keep_the_names_where_the_working_shows_captions(clinic):
    solution = px.derive(clinic, "Flu", order=["N1"])
    assert solution.query == ("N0",)
    assert solution.value == {"a": Fraction(1, 10), "b": Fraction(9, 10)}
    assert (solution.factors, list(solution.dropped)) == ((("N1", ("N0",), 2),), ["N2"])


def test_a_sheet_and_its_solution_call_a_variable_alike(clinic):
    sheet = px.question_sheet(clinic, {"N0": "a"}, {"N2": "b"}, order=["N1"], seed=1)
    for text in map(str, (sheet, sheet.solution)):
        assert "Find P(Flu=ill | Cough=b)." in text
        assert "Here N1 is “Temperature" in text
        assert not any(name in text for name in ("N0", "N2"))
