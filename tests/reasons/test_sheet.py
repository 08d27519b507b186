import pickle
import shutil
import subprocess
from fractions import Fraction

import numpy as np
import pytest

import pgmext as px
from pgmext import reference
from pgmext.core import Network
from pgmext.io import find_network
from pgmext.report import Table
from tests.networks import gene
from tests.reasons.test_derivation import ON, random_query


def as_printed(sheet, like):
    """The network that a student would copy from the sheet."""
    tables = [block for block in sheet.report().blocks if isinstance(block, Table)]
    cpds = {}
    for v, table in zip(like.order, tables, strict=True):
        entries = [[Fraction(cell) for cell in row[len(like.parents[v]) :]] for row in table.rows]
        cpds[v] = np.array(entries, float).reshape(like.cpds[v].shape)
    return like.with_cpds(cpds[v] for v in range(len(like)))


@pytest.fixture(scope="module")
def variants():
    queries = [random_query(np.random.default_rng(seed)) for seed in range(40)]
    return [(*q, px.question_sheet(*q, seed=seed)) for seed, q in enumerate(queries)]


def test_the_solution_follows_from_the_numbers_on_the_sheet(variants):
    for _, query, evidence, sheet in variants:
        printed = as_printed(sheet, px.as_network(sheet.model))
        assert sheet.solution.value == reference.probability(printed, query, evidence, exact=True)


def test_a_variant_keeps_states_and_zeros_and_has_round_numbers(variants):
    for network, _, _, sheet in variants:
        varied = px.as_network(sheet.model)
        for v, name in enumerate(varied.variables):
            old, new = network.cpds[network.variable(name)], varied.cpds[v]
            assert list(varied.states[v]) == list(network.states[network.variable(name)])
            assert np.array_equal(old == 0, new == 0)
            assert np.allclose(20 * new, np.round(20 * new))


def test_a_variant_keeps_the_likelier_state_at_least_as_likely():
    for seed in range(20):
        active = px.question_sheet(gene(), "C", seed=seed).model.get_cpds("C").values[0].ravel()
        assert active[:3].min() >= 0.5 >= active[3]


def test_no_cause_works_the_other_way_in_a_variant():
    burglary = px.parse_network("""
        Burglary: true = .001; false
        Quake: true = .002; false
        Alarm | Burglary, Quake: true = .95 .5 .29 .001; false""")
    for seed in range(20):
        rings = px.question_sheet(burglary, "Alarm", seed=seed).model.get_cpds("Alarm").values[0]
        assert (np.diff(rings.ravel()) < 0).all()


def test_a_seed_gives_one_variant_and_seeds_give_many():
    sheets = [px.question_sheet(gene(), {"A": ON}, {"C": ON}, seed=s) for s in [0, *range(20)]]
    assert str(sheets[0]) == str(sheets[1])
    assert len({sheet.solution.value for sheet in sheets}) > 15


@pytest.mark.parametrize("format", ["text", "markdown", "latex", "json"])
def test_the_sheet_holds_nothing_of_the_solution(format):
    sheet = px.question_sheet(gene(), {"A": ON}, {"C": ON})
    assert "403" in sheet.solution.render(format)
    assert not any(word in sheet.render(format) + repr(sheet) for word in ("403", "0.51", "Bayes'"))


def test_the_question_states_every_finding_and_the_order():
    findings = {"HRBP": px.Not("LOW"), "HISTORY": {"TRUE": 0.8, "FALSE": 0.1}}
    sheet = px.question_sheet(
        find_network("alarm"), "LVFAILURE", findings, do={"HR": "LOW"}, order=["HISTORY"]
    )
    assert (
        sheet.report()
        .blocks[-1]
        .text.startswith(
            "A report on HISTORY has the likelihood 0.8 for TRUE, 0.1 for FALSE. Find the "
            "distribution P(LVFAILURE | do(HR=LOW), HRBP∈{NORMAL, HIGH}, the report on HISTORY). "
            "Use variable elimination, in an order that starts with HISTORY"
        )
    )


def test_a_large_network_is_cut_to_what_the_question_needs():
    sheet = px.question_sheet(find_network("alarm"), {"LVFAILURE": "TRUE"}, {"HISTORY": "TRUE"})
    assert set(sheet.model) == {"LVFAILURE", "HISTORY"}
    assert sheet.solution.value == Fraction(450, 450 + 95)


def test_a_variant_of_a_whole_network_is_not_called_a_part():
    assert "larger" not in str(px.question_sheet(gene(), "C", seed=0))


def test_a_third_stays_exact_on_the_sheet_where_the_solution_does_not_use_it():
    network = px.parse_network("A: x = 0.123; y\nB | A: x = 1/3 1/2; y")
    assert "1/3" in str(px.question_sheet(network, "A"))


def test_an_order_may_be_an_iterator():
    sheet = px.question_sheet(gene(), "C", order=reversed("AB"))
    assert [factor.variable for factor in sheet.solution.factors] == ["B", "A"]


def test_a_sheet_too_long_to_hand_out_is_refused():
    wide = Network("AB", [range(80)] * 2, [[], [0]], [[1 / 80] * 80, np.eye(80)])
    with pytest.raises(px.TooLargeError, match="6,480 entries"):
        px.question_sheet(wide, "B")


def test_the_command_does_not_write_the_solution_over_the_sheet(cli, tmp_path):
    both = tmp_path / "a.txt"
    assert cli("sheet", "gene", "A", "--report", both, "--solution", both).status == 2


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="no LaTeX compiler")
def test_the_commands_two_documents_compile(cli, tmp_path):
    line = "sheet asia lung --given xray=yes:0.8,no:0.1 --do smoke=yes --order tub --seed 1"
    cli(*line.split(), "--report", tmp_path / "sheet.tex", "--solution", tmp_path / "key.tex")
    for name in ("sheet.tex", "key.tex"):
        command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", name]
        run = subprocess.run(
            command, cwd=tmp_path, capture_output=True, text=True, errors="replace"
        )
        assert (run.returncode, "Overfull" in run.stdout) == (0, False), run.stdout


def test_a_sheet_survives_pickling():
    sheet = px.question_sheet(gene(), {"A": ON}, {"C": ON})
    assert str(pickle.loads(pickle.dumps(sheet))) == str(sheet)
