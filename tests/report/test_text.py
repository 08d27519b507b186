import os
import subprocess
import sys
from fractions import Fraction

import pytest

from pgmext import PgmextError
from pgmext.report import Bar, Code, Equation, Figure, Heading, Report, Sentence, Table
from pgmext.report.equations import Ratio, fraction, label, plus, row, times
from tests.report.awkward import labelled


def lines(*blocks):
    return str(Report(blocks)).split("\n")


def test_blocks_are_laid_out_plainly():
    table = Table(["", "P", ""], [["on", "0.25", Bar(0.25)], ["[off]", "10.5", Bar(0)]])
    assert lines(Heading("Lamp"), table, Heading("Why", 2), Sentence("One."), Sentence("Two.")) == [
        "Lamp",
        "          P",
        "on     0.25  █████",
        "[off]  10.5",
        "",
        "Why",
        "One.",
        "",
        "Two.",
    ]


def test_several_titles_are_underlined():
    assert lines(Heading("One"), Heading("Two")) == ["One", "===", "", "Two", "==="]


def test_wide_and_combining_characters_line_up():
    table = Table(["", ""], [["遺伝", "a"], ["e\u0301", "b"], ["gene", "c"]])
    assert lines(table) == ["遺伝  a", "e\u0301     b", "gene  c"]


@pytest.mark.parametrize("cell", ["-1.2e-04", "+0.2", ">0.999", "95%", "27/76", "[0.1, 2]", "-inf"])
def test_numbers_are_aligned_on_the_right(cell):
    assert Table(["n"], [[cell], [""], ["–"]]).numeric == [True]


@pytest.mark.parametrize("cell", ["x1", "1st", "5 → 15", "1=2", "info"])
def test_other_cells_are_aligned_on_the_left(cell):
    assert Table(["n"], [[cell], ["1"]]).numeric == [False]


def test_control_characters_are_spelled_out():
    text = "a\x1b[2J\rb\u202e"
    blocks = [Heading(text), Sentence(text), Code(text), Table([""], [[text]])]
    assert set(lines(*blocks)) == {r"a\x1b[2J\rb\u202e", ""}


def test_terminal_width_changes_nothing(monkeypatch):
    monkeypatch.setenv("COLUMNS", "20")
    narrow = str(labelled())
    monkeypatch.setenv("COLUMNS", "300")
    assert str(labelled()) == narrow


@pytest.mark.parametrize(("share", "width"), [(-1, 0), (float("nan"), 0), (0.5, 10), (7, 20)])
def test_bars_stay_within_their_column(share, width):
    assert lines(Table([""], [[Bar(share)]])) == ["█" * width]


def test_reasons_line_up_beside_their_steps():
    steps = [(row("a + b"), "sum rule"), (fraction(Fraction(1, 2)), "numbers")]
    assert lines(Equation(row("p"), steps)) == [
        "p",
        "  = a + b   [sum rule]",
        "  = 1/2     [numbers]",
    ]


def test_long_sum_breaks_between_its_terms():
    _, *sum_lines = lines(Equation(row("p"), [(plus(*[row("P(a | b, c)")] * 30), "")]))
    assert max(map(len, sum_lines)) <= 100
    assert all(line.rstrip(" +").endswith(")") for line in sum_lines)


def test_a_sign_inside_a_label_is_no_place_to_break():
    product = times(*[label("low - high")] * 30)
    _, *rest = lines(Equation(row("p"), [(Ratio(product, product), "")]))
    assert len(rest) > 5
    assert all(line.endswith(("high", "high)")) for line in rest)


def test_an_expression_of_the_users_own_is_laid_out_too():
    class Long:
        def text(self):
            return "word " * 30 + "end"

        latex = mathml = text

    report = Report([Equation(Long(), [(Long(), "why")])])
    assert max(map(len, str(report).splitlines())) <= 100
    assert report.to_html().count("end<") == 2


def test_code_keeps_its_lines():
    assert lines(Code("if a:\n\n    b\n")) == ["if a:", "", "    b"]


def test_figures_are_not_drawn():
    assert lines(Sentence("Text."), Figure("Never.", lambda: 1 / 0)) == ["Text."]


def test_ragged_table_is_refused():
    with pytest.raises(PgmextError, match="1 cells under 2"):
        Table(["a", "b"], [["1"]])


@pytest.mark.parametrize(
    ("encoding", "printed"),
    [
        ("utf-8", ["A → é  █████", "Ж      █"]),
        ("cp1252", ["A -> é  #####", r"\u0416  #"]),
        ("ascii", [r"A -> \xe9  #####", r"\u0416     #"]),
    ],
)
def test_print_suits_the_output_and_files_keep_everything(tmp_path, encoding, printed):
    script = f"""
from pgmext.report import Bar, Report, Table
report = Report([Table(["", ""], [["A → é", Bar(0.25)], ["Ж", Bar(0.05)]])])
print(report)
report.save({str(tmp_path / "saved.txt")!r})
"""
    (tmp_path / "script.py").write_text(script, "utf-8")
    environment = os.environ | {"PYTHONIOENCODING": encoding}
    output = subprocess.check_output([sys.executable, tmp_path / "script.py"], env=environment)
    assert output.decode(encoding).splitlines() == printed
    assert (tmp_path / "saved.txt").read_text("utf-8") == "A → é  █████\nЖ      █\n"
