"""However a table was saved, it gives the same data or an error that says what would settle it."""

import gzip
import pickle
import random
import re
import sys

import numpy as np
import pandas as pd
import pytest

import pgmext as px
from pgmext.io import read_data
from pgmext.io.settings import AmbiguousTableError
from pgmext.io.tables import formats
from tests.io.samples import INPUTS
from tests.networks import gene

CLEAN = (INPUTS / "genes.csv").read_text().replace("inactive", "éteint")
GENES = pd.read_csv(INPUTS / "genes.csv", dtype="category")
HEADER, _, BODY = CLEAN.partition("\n")


def rows(frame):
    return [list(frame.columns), *frame.astype(object).where(frame.notna(), None).values.tolist()]


@pytest.mark.parametrize("model", [None, gene()])
@pytest.mark.parametrize("name", ["genes.csv", "genes-spreadsheet.csv", "genes-typed.csv"])
def test_the_twelve_rows_come_out_of_each_file(name, model):
    pd.testing.assert_frame_equal(read_data(INPUTS / name, model), GENES)


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.replace(",", mark) for mark in (";", "\t", "|", " , ")),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\n\n", ",,\n", "\n  \n", "\n,,\n")),
        *(CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")),
        gzip.compress(CLEAN.encode(), mtime=0),
        CLEAN.rstrip(),
        CLEAN.replace("é", "e\u0301", 3),
        re.sub(r"\w+", r' "\g<0>"', CLEAN),
        re.sub(r"(?m)^(?=.)", ",", CLEAN),
        "Screen\n" + CLEAN,
        "\n\nScreen, March\nsecond run\n\n" + CLEAN.replace(",", ";"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Exported by,lab\nRun,2\n\n" + CLEAN,
    ],
    ids=lambda content: ascii(content[:24]),
)
def test_the_way_a_csv_file_is_saved_changes_nothing(content, file):
    assert rows(read_data(file("a.csv", content))) == [x.split(",") for x in CLEAN.split()]


@pytest.mark.parametrize(
    ("content", "settings", "asked"),
    [
        ("Genes,,Effect\n" + CLEAN, {"header": 2}, "header=2"),
        ("by,the,lab\n\n" + CLEAN, {"header": 3}, "header=3"),
        (f"{HEADER}\n(on),(on),(on)\n{BODY}", {"skip": [2]}, "skip=[2]"),
        (CLEAN + "Total,3,4\n", {"skip": [14]}, "skip=[14]"),
        (CLEAN + "\nSource: a lecture\n", {"skip": [15]}, "skip=[15]"),
        (CLEAN + "\nSource: a lecture\nPrinted today\n", {"skip": [15, 16]}, "skip=[15, 16]"),
        (CLEAN + "Total,3,4\n\nSource: a lecture\n", {"skip": [14, 16]}, "skip=[14, 16]"),
        (CLEAN.replace(",", " "), {"separator": " "}, "separator=' '"),
    ],
    ids=lambda value: ascii(value)[:24],
)
def test_an_ambiguous_file_names_the_setting_that_settles_it(content, settings, asked, file):
    path = file("a.csv", content)
    with pytest.raises(AmbiguousTableError, match=re.escape(asked)):
        read_data(path)
    assert rows(read_data(path, **settings)) == [line.split(",") for line in CLEAN.split()]


@pytest.mark.parametrize("text", [BODY, "0.5,1\n1.5,2\n", "x\n1,5\n2,5\n", "A\nx\ny\nx,n\ny,m\n"])
def test_a_row_of_data_is_never_taken_for_the_header(text, file):
    with pytest.raises(AmbiguousTableError, match="a row must name the columns"):
        read_data(file("a.csv", text))


@pytest.mark.parametrize("text", ["1\n2\n3\n", "yes\nno\nyes\n", "p1,yes,3\np2,no,4\np3,yes,5\n"])
def test_a_missing_header_is_noticed_in_one_column_and_beside_identifiers(text, file):
    with pytest.raises(AmbiguousTableError, match="header=1"):
        read_data(file("a.csv", text))


def test_an_inch_mark_opens_no_quoted_cell(file):
    frame = read_data(file("a.csv", 'Pipes, 2024\nload;size\n1,5;12"\n2,5;8"'))
    assert rows(frame) == [["load", "size"], [1.5, '12"'], [2.5, '8"']]


def test_the_separator_is_the_mark_that_every_row_has(file):
    frame = read_data(file("a.csv", "gene,tags\n" + "x|y,a;b\n" * 30))
    assert rows(frame) == [["gene", "tags"], *[["x|y", "a;b"]] * 30]


@pytest.mark.parametrize("title", ["", "Weights, 2024\n"])
@pytest.mark.parametrize("width", [2, 90])
@pytest.mark.parametrize("mark", ";|\t")
@pytest.mark.parametrize(("cell", "value"), [("2,25", 2.25), ("Smith, J", "Smith, J")])
def test_a_comma_in_every_cell_is_no_separator(cell, value, mark, width, title, file):
    names = [f"c{number}" for number in range(width)]
    text = title + mark.join(names) + f"\n{mark.join([cell] * width)}" * 30
    assert rows(read_data(file("a.csv", text))) == [names, *[[value] * width] * 30]


def test_two_marks_that_part_every_row_evenly_ask(file):
    path = file("a.csv", "load, kg\tsize, m\n2,25\t1,5\n2,25\t1,5")
    with pytest.raises(AmbiguousTableError, match=r"may part the cells. Pass separator='\\t'"):
        read_data(path)
    assert rows(read_data(path, separator="\t")) == [["load, kg", "size, m"], *[[2.25, 1.5]] * 2]


def test_a_mark_that_the_header_lacks_does_not_make_it_a_title(file):
    path = file("a.csv", "name,tags\n" + "".join(f"p{n};q{n},t{n};u{n}\n" for n in range(30)))
    with pytest.raises(AmbiguousTableError, match="Pass separator=','"):
        read_data(path)


def test_rows_may_be_numbered_by_numpy(file):
    path = file("a.csv", "Genes\nA\nx\ny\nz\nx")
    assert rows(read_data(path, header=np.int64(2), skip=np.array([4, 5]))) == [["A"], ["x"], ["x"]]


def test_a_header_of_years_beside_a_name_is_a_header(file):
    assert rows(read_data(file("a.csv", "id,2023,2024\np1,3,4\n")))[0] == ["id", "2023", "2024"]


@pytest.mark.parametrize(
    ("text", "model", "header"),
    [
        ("A,B\nx,y\nx,z\nw,y\n\nC,D,E\np,q,r\np,r,s\np,r,s\n", None, 6),
        ("A,B\n1,2\n3,4\n\nC,D,E\np,q,r\np,r,s\np,r,s\n", None, 5),
        ("A,B\nactive,active\nA,B,C\nactive,active,active\n", gene(), 3),
    ],
)
def test_data_above_the_header_is_left_out_only_when_asked(text, model, header, file):
    path = file("a.csv", text)
    with pytest.raises(AmbiguousTableError, match=f"data above it, in row 2 .* header={header} "):
        read_data(path, model)
    assert len(read_data(path, model, header=header)) == text.count("\n") - header


def test_a_title_may_be_ruled_off(file):
    frame = read_data(file("a.csv", "Screen\n-----\n2024\n-----\n" + CLEAN))
    assert rows(frame) == [line.split(",") for line in CLEAN.split()]


def test_the_headers_of_joined_files_are_no_observations(file):
    path = file("a.csv", f"{HEADER}\n{BODY * 10}" * 3)
    with pytest.raises(AmbiguousTableError, match=r"the header, repeated. Pass skip=\[122, 243\]"):
        read_data(path)
    assert rows(read_data(path, skip=[122, 243]))[1:] == [x.split(",") for x in BODY.split()] * 30


def test_a_second_header_can_be_chosen(file):
    path = file("a.csv", "Details,Values\nPain,Dose\nlow,0\nlow,1\nhigh,2\n")
    with pytest.raises(AmbiguousTableError, match="header=2 if it names the columns"):
        read_data(path)


def test_a_model_finds_the_header_below_anything(file):
    path = file("a.csv", "Genes,Genes,Effect\n" + (INPUTS / "genes.csv").read_text().lower())
    pd.testing.assert_frame_equal(read_data(path, gene()), GENES)


def test_a_case_file_parted_by_spaces_names_the_separator(file):
    path = file("a.cas", "// ~->[CASE-1]->~\n\nIDnum  A       B\n1      active  *\n")
    with pytest.raises(AmbiguousTableError, match="separator=' '"):
        read_data(path, gene())
    assert rows(read_data(path, gene(), separator=" "))[1] == [1, "active", None]


def test_an_unnamed_first_column_is_the_index(file):
    frame = read_data(file("a.csv", ",A,B\n\nr1,x,y\nr2,y,y\nr3,x,x\n"))
    assert (list(frame.index), list(frame.columns)) == (["r1", "r2", "r3"], ["A", "B"])


@pytest.mark.parametrize("title", ["", "A title\n\n"])
def test_a_single_column_is_read_whole(title, file):
    frame = read_data(file("a.csv", title + "Pain level\n" + "very low\nhigh\n" * 3))
    assert rows(frame) == [["Pain level"], *[["very low"], ["high"]] * 3]


@pytest.mark.parametrize("model", [None, gene()])
@pytest.mark.parametrize("columns", [["B", "C"], ["C"]])
@pytest.mark.parametrize("empty", [[0], [1], [1, 2]])
def test_a_row_of_empty_cells_keeps_the_next_in_its_place(empty, columns, model, file):
    frame = pd.DataFrame("active", range(4), columns)
    frame.iloc[empty] = None
    assert rows(read_data(file("a.csv", frame.to_csv(index=False)), model)) == rows(frame)


def test_spacing_that_is_left_out_is_logged(caplog):
    read_data(INPUTS / "genes-spreadsheet.csv")
    assert "left out the title row 1, left out the empty row 10." in caplog.text


def test_a_row_of_declared_gaps_is_kept(file):
    assert rows(read_data(file("a.csv", "A,B\nx,y\n?,?\n")))[1:] == [["x", "y"], [None, None]]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("", "found an empty file"),
        ("A,B\n", "expected rows of data below the header"),
        ("A,B,C\nx,y,z\nx,z\nx,y,\n", "expected 3 cells in row 3, as in the header, found 2"),
        ('A,B\n"x\ny",\nx\n', "expected 2 cells in row 3"),
        ("A,B\nx,y\nx,y,z\n", "expected 2 cells in row 3, as in the header, found 3"),
        ("A,B,\nx,y,\nx,y,z\n", "expected a name for column 3, which row 3 fills"),
        ("A,B\n" + "x,y\n" * 200 + "x,y,z,z\n", "row 202 has too many cells"),
        ('A,B\nx,y\nx,"y\nx,y\n', "EOF inside string"),
        ("A,B,A\nx,y,z\n", "the column 'A' appears more than once"),
        ("PK\x03\x04 and no more", "expected an Excel workbook|'tables' extra"),
        ("PAR1\x15 and no more", "expected a Parquet file|'tables' extra"),
    ],
    ids=lambda value: ascii(value)[:24],
)
def test_a_malformed_table_names_the_cause(text, problem, file):
    with pytest.raises(px.PgmextError, match=problem):
        read_data(file("a.csv", text))


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ({"sheet": 1}, "sheet does not apply"),
        ({"header": 0}, "count rows from 1"),
        ({"header": 99}, "row 99, which is empty"),
        ({"skip": 2}, "a list of rows"),
        ({"skip": [99]}, "cannot skip row 99"),
        ({"separator": "ab"}, "one character"),
        ({"encoding": "klingon"}, "Unknown encoding"),
        ({"case": "upper"}, "'keep', 'merge'"),
        ({"case": {"D": "keep"}}, "Unknown column 'D'"),
    ],
)
def test_a_setting_is_never_ignored(settings, problem):
    with pytest.raises(px.PgmextError, match=problem):
        read_data(INPUTS / "genes.csv", **settings)


def test_another_code_page_is_read_when_named(file):
    frame = read_data(file("a.csv", "Ответ\nда\n".encode("cp1251")), encoding="cp1251")
    assert rows(frame) == [["Ответ"], ["да"]]


def test_the_error_survives_a_trip_between_processes():
    error = AmbiguousTableError("it is unclear.", "a.csv", ("header", 2, "if so"))
    assert str(pickle.loads(pickle.dumps(error))) == "a.csv: it is unclear. Pass header=2 if so."


def test_a_long_table_is_the_short_one_repeated(file):
    frame = read_data(file("a.csv", f"Title\n{HEADER}\n{BODY * 1000}"))
    assert rows(frame)[1:] == [line.split(",") for line in BODY.split()] * 1000


def test_a_table_is_the_same_across_the_chunks_of_pandas(file):
    frame = read_data(file("a.csv", "A,B\n" + "x,y\n" * 300_000 + "a,y\n" * 300_000))
    assert frame["A"].tolist() == ["x"] * 300_000 + ["a"] * 300_000


@pytest.mark.parametrize("before", range(2**18 - 2, 2**18 + 1))
def test_a_long_row_is_noticed_wherever_a_chunk_starts(before, file):
    with pytest.raises(px.ParseError, match=f"in row {before + 2},"):
        read_data(file("a.csv", "A,B\n" + "x,y\n" * before + "x,y,z\nx,y\n"))


def test_too_many_cells_are_refused_before_they_are_read(monkeypatch):
    monkeypatch.setattr(formats, "MAX_CELLS", 30)
    with pytest.raises(px.TooLargeError, match="13 rows of 3 columns"):
        read_data(INPUTS / "genes.csv")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("trials", [100, pytest.param(4000, marks=pytest.mark.slow)])
def test_any_text_gives_a_table_or_a_clear_error(trials, file):
    rng, read = random.Random(0), 0
    pieces = [*",,,,;\t\n\n\n\r\"' ?", "A", "B", "a", "yes", "1", "1,5", "1.500", "Total", "(g)"]
    for _ in range(trials):
        path = file("a.csv", "".join(rng.choices(pieces, k=rng.randrange(30))))
        try:
            read += len(rng.choice([read_data, px.io.read_table])(path)) > 0
        except px.PgmextError as error:
            assert "a.csv" in str(error)
    assert 0 < read < trials


def workbook(path, **sheets):
    pytest.importorskip("python_calamine")
    book = pytest.importorskip("openpyxl").Workbook()
    for name, cells in sheets.items():
        sheet = book.create_sheet(name)
        for row in cells:
            sheet.append(row)
    book.save(path)
    return path


def test_a_workbook_reads_as_its_csv_would(tmp_path):
    cells = [["Trial"], [], [None, "Pain", "Dose", "Flag"], [None, "None", 0, True]]
    cells += [[None, "mild ", None, 1], [], [None, "MILD", "2", False], [None, "NA", 2.0, "#N/A"]]
    assert rows(read_data(workbook(tmp_path / "a.xlsx", trial=cells))) == [
        ["Pain", "Dose", "Flag"],
        ["None", 0, "True"],
        ["mild", None, "1"],
        ["mild", 2, "False"],
        [None, 2, None],
    ]


def test_a_stray_cell_in_the_far_corner_is_refused_at_once(tmp_path):
    pytest.importorskip("python_calamine")
    book = pytest.importorskip("openpyxl").Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(px.TooLargeError, match="1,048,576 rows of 16,384 columns"):
        read_data(tmp_path / "a.xlsx")


def test_an_old_workbook_is_read():
    pytest.importorskip("python_calamine")
    pd.testing.assert_frame_equal(read_data(INPUTS / "genes.xls"), GENES)


@pytest.mark.parametrize("sheet", ["two", "TWO", 3])
def test_one_of_several_sheets_must_be_named(sheet, tmp_path):
    path = workbook(tmp_path / "a.xlsx", one=[["A"], ["x"]], two=[["B"], ["y"]])
    with pytest.raises(AmbiguousTableError, match=r"several sheets: one, two\. Pass sheet="):
        read_data(path)
    assert rows(read_data(path, sheet=sheet)) == [["B"], ["y"]]


def test_parquet_keeps_declared_categories_and_rows_of_gaps(tmp_path):
    pytest.importorskip("pyarrow")
    pain = pd.Categorical(["high", None, "low"], ["low", "mid", "high"])
    pd.DataFrame({"Pain": pain, "Dose": [1, None, 2]}).to_parquet(tmp_path / "a.parquet")
    frame = read_data(tmp_path / "a.parquet")
    assert repr(rows(frame)[1:]) == "[['high', 1], [None, None], ['low', 2]]"
    assert list(frame["Pain"].cat.categories) == ["low", "mid", "high"]


def test_a_missing_extra_is_named(file, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow.dataset", None)
    with pytest.raises(px.PgmextError, match="needs pyarrow, from the 'tables' extra"):
        read_data(file("a.parquet", "PAR1\x15"))
