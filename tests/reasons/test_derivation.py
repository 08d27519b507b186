import json
import re
import shutil
import subprocess
from fractions import Fraction

import numpy as np
import pytest

import pgmext as px
from pgmext import reference
from pgmext.core import Network
from pgmext.io import find_network
from pgmext.report import Sentence, Table
from tests.networks import awkward_network, forward_sample, gene, random_evidence
from tests.reasons.printed_math import Reader, agree

ON, OFF = "active", "inactive"


@pytest.mark.parametrize(
    ("name", "query", "evidence", "value"),
    [
        ("gene", {"C": ON}, {}, "403/1000"),
        ("gene", {"C": ON}, {"A": ON}, "69/100"),
        ("gene", {"C": ON}, {"B": ON}, "19/25"),
        ("gene", {"A": ON}, {"C": ON}, "207/403"),
        ("gene", {"A": ON}, {"C": ON, "B": ON}, "27/76"),
        ("gene", {"A": ON}, {"C": ON, "B": OFF}, "18/25"),
        ("gene", {"A": OFF, "B": OFF, "C": OFF}, {}, "441/1000"),
        ("gene", {"A": OFF, "B": ON}, {"C": ON}, "147/403"),
        ("gene", {"A": ON, "B": ON}, {"C": ON}, "81/403"),
        ("fruit", {"Fruit": "apple"}, {}, "11/20"),
        ("fruit", {"Box": "red"}, {}, "2/5"),
        ("fruit", {"Fruit": "orange"}, {"Box": "red"}, "3/4"),
        ("fruit", {"Box": "red"}, {"Fruit": "orange"}, "2/3"),
        ("fruit", {"Box": "red"}, {"Fruit": "apple"}, "2/11"),
    ],
)
def test_the_lectures_fractions_come_out_exactly(name, query, evidence, value):
    solution = px.derive(find_network(name), query, evidence)
    assert solution.value == Fraction(value)
    assert solution.steps[-1].expression.text() == value


def test_explaining_away_is_worked_in_the_lectures_steps():
    steps = px.derive(gene(), {"A": ON}, {"C": ON, "B": ON}).steps
    rules = ["Bayes' rule", "independence", "sum rule", "product rule", "independence"]
    assert [step.rule for step in steps[:5]] == rules
    assert "A → C ← B is blocked at C" in steps[1].reason
    assert steps[5].expression.text() == "9/10 × 3/10 + 7/10 × 7/10"


@pytest.mark.parametrize(
    ("name", "target", "rule"),
    [("asia", {"dysp": "yes"}, "numbers put in"), ("gene", {"A": ON}, "the CPD")],
)
def test_the_last_step_names_the_rule_that_was_used(name, target, rule):
    assert px.derive(find_network(name), target).steps[-1].rule == rule


def random_query(rng):
    network = awkward_network(rng, most=7)
    if rng.random() < 0.7:  # short fractions, which print whole
        counts = [np.ceil(4 * table) for table in network.cpds]
        network = network.with_cpds(c / c.sum(axis=-1, keepdims=True) for c in counts)
    evidence = random_evidence(rng, network, share=rng.choice([0.3, 0.6, 1]))
    asked = rng.permutation(len(network))[: rng.choice([1, 1, 1, 2, 3])].tolist()
    query = {v: int(rng.integers(network.cards[v])) for v in asked}
    evidence = {v: state for v, state in evidence.items() if v not in query}
    return network, network.decode(query), network.decode(evidence)


def check_every_printed_step(network, solution):
    reader = Reader(network, solution.do)
    blocks = solution.report().blocks
    for block in blocks:
        text = block.text if isinstance(block, Sentence) else ""
        if found := re.fullmatch(r"Write (e.) for the findings (.*)\.", text):
            reader.shorthand[found[1]] = found[2]
    for step in solution.steps:
        quantity, expression = step.quantity.text(), step.expression.text()
        if quantity.startswith("f"):
            reader.factors.setdefault(quantity.partition("(")[0], expression)
        for states in reader.settings(reader.bare_variables(quantity)):
            expected = reader.value(quantity, states)
            assert agree(expected, reader.value(expression, states)), (quantity, expression)
    for table in (block for block in blocks if isinstance(block, Table)):
        if table.header[0] in ("summed out", "the answer"):
            continue
        names = [name for name in table.header if name in network.variables]
        for row in table.rows:
            expected = reader.value(
                table.header[-1], network.encode(dict(zip(names, row, strict=False)))
            )
            assert all(agree(expected, reader.value(cell)) for cell in row[len(names) :]), row
    if isinstance(solution.value, Fraction):
        assert reader.value(solution.steps[0].quantity.text()) == solution.value


@pytest.mark.parametrize(
    "seeds", [range(150), pytest.param(range(150, 3000), marks=pytest.mark.slow)]
)
def test_every_printed_step_equals_the_one_before(seeds):
    rules = set()
    for seed in seeds:
        rng = np.random.default_rng(seed)
        network, query, evidence = random_query(rng)
        solution = px.derive(network, query, evidence, max_length=int(rng.choice([2, 12, 12, 12])))
        assert solution.value == reference.probability(network, query, evidence, exact=True)
        check_every_printed_step(network, solution)
        assert all(step.reason for step in solution.steps if step.rule == "independence")
        rules.update(step.rule for step in solution.steps)
    assert {"Bayes' rule", "independence", "factorisation", "the factors left"} <= rules


def test_only_an_entry_of_a_cpd_is_said_to_come_from_one():
    read = 0
    for seed in range(100):
        network, query, evidence = random_query(np.random.default_rng(seed))
        steps = px.derive(network, query, evidence).steps
        for before, step in zip([None, *steps], steps, strict=False):
            if step.rule == "the CPD" and "e₁" not in step.quantity.text():
                written = before.expression if before else step.quantity
                v, *given = network.select(re.findall(r"(\w+)=", written.text()))
                assert set(given) == set(network.parents[v])
                read += 1
    assert read > 10


def test_a_finding_between_two_effects_keeps_its_observed_parent():
    # q → a → u → b ← q, and w → u: w is d-separated from q, yet u's table needs it.
    parents = [(), (0,), (1, 4), (2, 0), ()]
    rng = np.random.default_rng(0)
    tables = [rng.dirichlet([1, 1], (2,) * len(own)) for own in parents]
    network = Network("qaubw", ["xy"] * 5, parents, tables)
    check_every_printed_step(network, px.derive(network, {"q": "x"}, dict.fromkeys("aubw", "y")))


def test_the_reader_of_steps_notices_a_wrong_one():
    reader = Reader(gene())
    assert reader.value("Σ_B P(C=active | A=active, B) · P(B)") == Fraction(69, 100)
    assert not agree(reader.value("P(A=active | C=active)"), reader.value("P(A=active)"))


def test_a_dropped_variable_cannot_change_the_answer():
    for seed in range(60):
        rng = np.random.default_rng(seed)
        network, query, evidence = random_query(rng)
        solution = px.derive(network, query, evidence)
        tables = list(network.cpds)
        for v in network.select(list(solution.dropped)):
            tables[v] = rng.dirichlet(np.ones(network.cards[v]), tables[v].shape[:-1])
        kept = {name: state for name, state in evidence.items() if name not in solution.dropped}
        changed = reference.probability(network.with_cpds(tables), query, kept)
        assert changed == pytest.approx(float(solution.value), abs=1e-12)


def test_irrelevant_variables_are_dropped_with_the_reason():
    solution = px.derive(find_network("asia"), {"lung": "yes"}, {"smoke": "yes", "bronc": "yes"})
    assert "lung ← smoke → bronc is blocked at smoke" in solution.dropped["bronc"]
    assert "sums out to 1" in solution.dropped["xray"]
    assert "Drop bronc" in str(solution)


def test_a_learned_two_thirds_is_read_as_two_thirds():
    coin = Network(["Coin"], [["heads", "tails"]], [[]], [[2 / 3, 1 - 2 / 3]])
    assert px.derive(coin, {"Coin": "tails"}).value == Fraction(1, 3)


def test_a_larger_query_sums_out_one_variable_at_a_time():
    solution = px.derive(find_network("asia"), {"lung": "yes"}, {"xray": "yes", "smoke": "yes"})
    eliminated = [step.rule for step in solution.steps if step.rule.startswith("summing out")]
    assert sorted(eliminated) == [f"summing out {name}" for name in ("asia", "either", "tub")]


def test_a_long_derivation_is_summarised():
    alarm, query = find_network("alarm"), {"LVFAILURE": "TRUE"}
    evidence = {"BP": "LOW", "HRBP": "HIGH", "SAO2": "LOW"}
    solution = px.derive(alarm, query, evidence)
    assert solution.value == reference.probability(alarm, query, evidence, exact=True)
    assert len(str(solution).splitlines()) < 30
    assert len(px.derive(alarm, query, evidence, max_length=40).steps) > 20


def naive_bayes(findings):
    tables = [[0.5, 0.5], *[[[0.001, 0.999], [0.003, 0.997]]] * findings]
    return Network(range(findings + 1), ["ab"] * (findings + 1), [[], *[[0]] * findings], tables)


def test_an_answer_of_thousands_of_digits_prints_in_every_format():
    findings = 1500
    solution = px.derive(
        naive_bayes(findings), {0: "a"}, dict.fromkeys(range(1, findings + 1), "b")
    )
    assert solution.value == Fraction(999**findings, 999**findings + 997**findings)
    assert len(str(solution)) < 2000
    assert len(json.loads(solution.render("json"))["value"]) > 8000
    assert len(repr(solution)) < 2000


def test_a_query_too_large_for_exact_arithmetic_is_refused():
    network = find_network("munin1")
    leaves = [v for v in range(len(network)) if not network.children[v]]
    row = forward_sample(np.random.default_rng(0), network, 1)
    evidence = network.decode({v: int(row[v, 0]) for v in leaves})
    with pytest.raises(px.TooLargeError, match="5,000,000 operations"):
        px.derive(network, network.decode({network.order[0]: 0}), evidence)


def test_fractions_past_the_memory_limit_are_refused():
    with pytest.raises(px.TooLargeError, match="exact fractions needs"):
        px.derive(find_network("alarm"), {"BP": "LOW"}, max_memory=50_000)


def test_impossible_findings_raise_even_where_they_are_irrelevant():
    with pytest.raises(px.ImpossibleEvidenceError):
        px.derive(find_network("asia"), {"asia": "yes"}, {"tub": "yes", "either": "no"})


@pytest.mark.parametrize(
    ("query", "evidence", "message"),
    [
        ({}, {}, "target is empty"),
        (None, {}, "target is empty"),
        ({"A": "activ"}, {}, "Did you mean 'active'"),
        ({"A": ON}, {"A": ON}, "both queried and observed"),
    ],
)
def test_a_bad_query_is_named(query, evidence, message):
    with pytest.raises(px.PgmextError, match=message):
        px.derive(gene(), query, evidence)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="no LaTeX compiler")
def test_the_latex_compiles_with_special_characters_in_labels(tmp_path):
    asia = find_network("asia")
    names = [f"{name}_1 & {mark}" for name, mark in zip(asia.variables, "%#$^~\\{<", strict=True)]
    network = Network(names, [["50%", "a_b"]] * 8, asia.parents, asia.cpds)
    solution = px.derive(network, {names[3]: "50%"}, {names[6]: "a_b", names[2]: "50%"})
    solution.save(tmp_path / "solution.tex")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "solution.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert run.returncode == 0, run.stdout


def test_the_command_prints_the_working(cli):
    outcome = cli("derive", "gene", "A=active", "--given", "C=active", "B=active")
    assert outcome.status == 0
    assert "[Bayes' rule]" in outcome.out
    assert outcome.out.endswith("27/76 ≈ 0.355.\n")


def test_the_command_asks_for_all_states_or_none(cli):
    outcome = cli("derive", "gene", "A", "B=active")
    assert (outcome.status, "Give a state for A too" in outcome.err) == (2, True)


@pytest.mark.parametrize("max_length", [0, None, "12"])
def test_max_length_is_a_whole_number_from_one(max_length):
    with pytest.raises(px.PgmextError, match="max_length must be a whole number of at least 1"):
        px.derive(px.example_network("gene"), {"A": "active"}, max_length=max_length)


@pytest.mark.parametrize(
    ("numbers", "answer"), [("auto", "403/1000 = 0.403"), ("decimals", "0.403")]
)
def test_an_exact_decimal_is_not_called_approximate(numbers, answer):
    assert str(px.derive(gene(), {"C": ON}, numbers=numbers)).endswith(f"The answer is {answer}.")


def test_impossible_evidence_is_narrowed_to_the_findings_that_clash():
    findings = {"smoke": "yes", "lung": "yes", "either": "no"}
    with pytest.raises(px.PgmextError, match="lung=yes") as raised:
        px.derive(px.example_network("asia"), "tub", findings)
    assert "smoke" not in str(raised.value)
