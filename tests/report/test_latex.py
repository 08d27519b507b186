import shutil
import subprocess

import pytest

from pgmext.report import Report, Sentence, Table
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


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="pdftotext is not installed")
def test_labels_come_out_of_the_pdf_as_typed(tmp_path):
    labels = [label for label in LABELS if label.isascii() and "'" not in label]
    compiled(Report([Table([""], [[label] for label in labels])]), tmp_path)
    text = subprocess.check_output(["pdftotext", "-layout", tmp_path / "report.pdf", "-"]).decode()
    assert [label for label in labels if label.replace(" ", "") not in text.replace(" ", "")] == []


def test_wide_table_is_dealt_over_several_that_repeat_the_first_column():
    header = ["name", *(f"c{n}" for n in range(40))]
    source = Report([Table(header, [["first", *["0.123"] * 40]])]).to_latex()
    assert source.count("\n\\shortrows{") == source.count("first &") > 1
    assert source.count("0.123") == 40


def test_special_characters_are_escaped():
    assert escape("50% & \\a_b\n") == r"50\% \& \textbackslash{}a\_b\textbackslash{}n"


def test_math_keeps_commands_out_of_text():
    assert escape_math("a%<b") == r"\text{a}\%{<}\text{b}"
