import shutil
import subprocess
from itertools import product

import pytest

from pgmext.report import Equation, Report, Sentence, Table
from pgmext.report.equations import Ratio, call, label, row, summed, takes, times
from pgmext.report.latex import escape, escape_math
from tests.report.awkward import LABELS, labelled, oversized

SLOW = pytest.mark.slow


def compiled(report, folder, engine="pdflatex"):
    """The log of one run."""
    if not shutil.which(engine):
        pytest.skip(f"{engine} is not installed")
    report.save(folder / "my report 100%.tex")
    (folder / "my report 100%.tex").rename(folder / "report.tex")
    command = [engine, "-interaction=nonstopmode", "-halt-on-error", "report.tex"]
    run = subprocess.run(command, cwd=folder, capture_output=True, timeout=300)
    assert run.returncode == 0, run.stdout[-2000:]
    return (folder / "report.log").read_text(errors="replace")


def printed(report, folder):
    """The text of the PDF."""
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not installed")
    compiled(report, folder)
    return subprocess.check_output(["pdftotext", "-layout", folder / "report.pdf", "-"]).decode()


@pytest.mark.parametrize(
    "engine",
    ["pdflatex", pytest.param("xelatex", marks=SLOW), pytest.param("lualatex", marks=SLOW)],
)
def test_awkward_report_compiles_and_fits_the_page(tmp_path, engine):
    log = compiled(Report([*oversized().blocks, *labelled().blocks]), tmp_path, engine)
    assert "Overfull" not in log
    assert "Missing character" not in log


@SLOW
@pytest.mark.parametrize("engine", ["pdflatex", "xelatex"])
def test_every_character_of_the_common_blocks_compiles(tmp_path, engine):
    codes = [*range(0x530), *range(0x1D00, 0x2800), 0xFEFF, 0xD800, 0x10FFFF]
    report = Report([Sentence(" ".join(map(chr, codes)))])
    assert "Missing character" not in compiled(report, tmp_path, engine)


def test_labels_come_out_of_the_pdf_as_typed(tmp_path):
    labels = [label for label in LABELS if label.isascii() and "'" not in label]
    text = printed(Report([Table([""], [[label] for label in labels])]), tmp_path)
    assert [label for label in labels if label.replace(" ", "") not in text.replace(" ", "")] == []


def test_wide_table_is_dealt_over_several_that_repeat_the_first_column(tmp_path):
    header = ["name", *(f"c{n}" for n in range(40))]
    text = printed(Report([Table(header, [["first", *["0.123"] * 40]])]), tmp_path)
    assert text.count("name") == text.count("first") > 1
    assert text.count("0.123") == 40


@pytest.mark.parametrize(("letter", "tables"), [("i", 1), ("W", 3)])
def test_columns_are_measured_and_not_counted(tmp_path, letter, tables):
    text = printed(Report([Table([""] * 13, [["first", *[letter * 7] * 12]])]), tmp_path)
    assert text.count("first") == tables


def test_wide_cpd_repeats_all_its_parents(tmp_path):
    header = ["Season", "Sprinkler", "Rain", *(f"P(Wetness=level{n})" for n in range(12))]
    rows = [[*states, *["0.083"] * 12] for states in product("01", repeat=3)]
    text = printed(Report([Table(header, rows)]), tmp_path)
    assert text.count("Season") == text.count("Sprinkler") == text.count("Rain") > 1
    assert text.count("0.083") == 8 * 12


@pytest.mark.parametrize(
    "table",
    [
        Table([f"c{n}" for n in range(300)], [["0.123"] * 300]),
        Table(["a", "b"], [["W" * 1900, "x"]]),
        Table(["(a)", "", "[b]"], [["(0, 1]", "", " "], ["", "", ""]]),
        Table(
            [f"LONG_NAME_{n}" for n in range(9)], ([*row, 0.5] for row in product("01", repeat=8))
        ),
    ],
    ids=[
        "more columns than TeX aligns",
        "wider than TeX measures",
        "brackets and blanks",
        "parents",
    ],
)
def test_extreme_table_compiles_and_fits_the_page(tmp_path, table):
    assert "Overfull" not in compiled(Report([table]), tmp_path)


def test_heading_of_a_narrow_column_breaks_between_variable_and_state(tmp_path):
    header = ["parent", *(f"P(VENTALV=NORMAL{n} | …)" for n in range(8))]
    text = printed(Report([Table(header, [["low", *["0.125"] * 8]])]), tmp_path)
    assert text.count("P(VENTALV=") == text.count("NORMAL") == 8


def test_a_sum_over_many_variables_fits_the_page(tmp_path):
    total = summed([label(f"STROKEVOLUME{n}") for n in range(25)], row("x"))
    assert "Overfull" not in compiled(Report([Equation(row("p"), [(total, "")])]), tmp_path)


LONG = [f"Position_of_the_cartridge_on_the_pressing_in_plug_imprecise_{n}" for n in range(3)]
FINDING = call("P", [takes(LONG[0], LONG[1])])


def test_long_names_and_numbers_fit_the_page_in_sums_and_fractions(tmp_path):
    total = summed([label(name) for name in LONG], FINDING)
    steps = [total, Ratio(FINDING, total), Ratio(row("7" * 300), Ratio(total, FINDING))]
    report = Report([Equation(row("p"), [(step, "") for step in steps])])
    assert "Overfull" not in compiled(report, tmp_path)


def test_a_wide_numerator_is_broken_into_lines_and_not_shrunk(tmp_path):
    ratio = Ratio(times(*map(label, LONG)), row("2"))
    text = printed(Report([Equation(row("p"), [(ratio, "")])]), tmp_path)
    assert sum("imprecise" in line for line in text.splitlines()) == 3


def test_special_characters_are_escaped():
    assert escape("50% & \\a_b\n") == r"50\% \& \textbackslash{}a\_b\textbackslash{}n"


def test_math_keeps_commands_out_of_text():
    assert escape_math("a%<b") == r"\text{a}\%{<}\text{b}"
