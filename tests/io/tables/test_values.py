"""What cells mean: missing values, numbers, dates, letter case and a model's states."""

import re

import pandas as pd
import pytest

import pgmext as px
from pgmext.core import Network
from pgmext.io import read_data, read_table
from pgmext.io.settings import AmbiguousTableError
from tests.io.samples import INPUTS
from tests.networks import gene


@pytest.fixture
def column(file):
    """Read cells as the column X, beside a column of row numbers; None is a missing value."""

    def read(cells, states=None, reader=read_data, **settings):
        path = file("a.csv", "n;X\n" + "".join(f"{n};{cell}\n" for n, cell in enumerate(cells)))
        if states:
            settings["model"] = Network("X", [states], [()], [[1 / len(states)] * len(states)])
        return [None if pd.isna(value) else value for value in reader(path, **settings)["X"]]

    return read


def test_none_is_a_state_and_whole_numbers_stay_whole():
    frame = px.read_data(INPUTS / "none-is-a-state.csv")
    assert list(frame["Pain"].cat.categories) == ["Mild", "None", "Severe"]
    assert repr(frame["Dose"].cat.categories.tolist()) == "[0, 1, 2]"
    assert frame.isna().sum().tolist() == [1, 1]


@pytest.mark.parametrize("mark", ["", " ", "?", "NA", "N/A", "NaN", " n/a ", "nan", "#DIV/0!"])
def test_a_mark_for_a_missing_value(mark, column):
    assert column(["x", mark]) == ["x", None]


@pytest.mark.parametrize("state", ["None", "none", "null", "Na", "-", "unknown", "'tis"])
def test_a_state_that_looks_like_something_else(state, column):
    assert column(["x", state]) == ["x", state]


def test_a_model_turns_a_missing_value_mark_into_a_state(column):
    assert column(["NA", "?", "n/a", "NaN", ""], ["NA", "?", "N/A"]) == [
        "NA",
        "?",
        "N/A",
        None,
        None,
    ]


def test_sodium_in_the_model_leaves_na_missing(column):
    assert column(["Na", "NA"], ["Na", "K"]) == ["Na", None]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "1.0", "1,0", "+2", "1e1", ""], [1, 1, 1, 2, 10, None]),
        (["0,5", "2", "−1,25"], [0.5, 2.0, -1.25]),
        (["1.234,5", "1 234,5", "1.500"], [1234.5, 1234.5, 1500.0]),
        (["1,234.5", "1,500"], [1234.5, 1500.0]),
        (["1.500", "0.250"], [1.5, 0.25]),
        (["9007199254740993", ""], [9007199254740993, None]),
        (["007", "7"], ["007", "7"]),
        (["1", "2", "3+"], ["1", "2", "3+"]),
    ],
)
def test_numbers(cells, values, column):
    assert repr(column(cells)) == repr(values)


@pytest.mark.parametrize(("decimal", "value"), [(".", 1500), (",", 1.5)])
def test_a_comma_that_could_be_either_asks(decimal, value, column):
    with pytest.raises(AmbiguousTableError, match=r"'1,500' in row 3, column 'X'.*decimal="):
        column(["2", "1,500"])
    assert column(["2", "1,500"], decimal=decimal) == [2, value]


@pytest.mark.parametrize(("decimal", "cells"), [(".", ["1,2", "3"]), (",", ["1.1", "1.10"])])
def test_a_given_decimal_mark_leaves_codes_with_the_other_as_text(decimal, cells, column):
    assert column(cells, decimal=decimal) == cells


def test_numeric_states_are_in_numeric_order(file):
    assert list(read_data(file("a.csv", "X\n10\n9\n"))["X"].cat.categories) == [9, 10]


@pytest.mark.parametrize(
    "cells",
    [
        ["Yes", "Yes", "yes", "YES"],
        ["No", "No", "no", "NO"],
        ["out of range", "out of range", "OUT OF RANGE", "Out  of\u00a0range"],
        ["active", "active", "active.", "ａｃｔｉｖｅ"],
    ],
)
def test_a_word_typed_in_several_ways_is_its_commonest_spelling(cells, column):
    assert set(column(cells)) == {cells[0]}


@pytest.mark.parametrize("cells", [["AA", "Aa", "aa"], ["AABB", "aabb"], ["R/r", "r/r"]])
def test_genotypes_are_merged_only_when_asked(cells, column):
    assert column(cells) == cells
    assert len(set(column(cells, case="merge"))) == 1


@pytest.mark.parametrize(
    "cells",
    [["m", "M"], ["Co", "CO"], ["mPa", "MPa"], ["gene a", "gene A"], ["heartrate", "HeartRate"]],
)
def test_case_that_could_be_either_asks(cells, column):
    with pytest.raises(AmbiguousTableError, match=r"column 'X' holds .* case={'X': 'keep'}"):
        column(cells)
    assert column(cells, case={"X": "keep"}) == cells
    assert column(cells, case="merge") == cells[:1] * 2


@pytest.mark.parametrize(
    ("cells", "states", "values"),
    [
        (["YES", " no"], ["Yes", "No"], ["Yes", "No"]),
        (["yes", "Yes"], ["Yes", "yes"], ["yes", "Yes"]),
        (["Y", "y"], ["y", "n"], ["y", "y"]),
        (["1.0", "2"], [1, 2], [1, 2]),
        (["1.0", "0,50"], ["1", "0.5"], ["1", "0.5"]),
        (["1,500"], [1.5, 3.0], [1.5]),
        (["TRUE", "false"], [False, True], [True, False]),
        (["(0, 1]"], [pd.Interval(0, 1)], [pd.Interval(0, 1)]),
    ],
)
def test_cells_take_the_models_labels(cells, states, values, column):
    assert repr(column(cells, states)) == repr(values)


@pytest.mark.parametrize(
    ("cell", "states", "near"),
    [
        ("activ", ["active", "off"], "'active'"),
        ("YES", ["yes", "Yes"], "'yes' or 'Yes'"),
        ("aa", ["AA", "BB"], "'AA'"),
    ],
)
def test_a_stranger_is_named_with_its_row_column_and_near_matches(cell, states, near, column):
    message = f"Unknown state {cell!r} in row 4, column 'X'. Did you mean {near}?"
    with pytest.raises(px.ParseError, match=re.escape(message)):
        column([states[0], states[0], cell], states)


def test_a_column_has_every_declared_state_in_order(file):
    frame = read_data(file("a.csv", "lvfailure\nfalse\n"), px.example_network("alarm"))
    assert list(frame["LVFAILURE"].cat.categories) == ["TRUE", "FALSE"]


def test_a_column_that_is_no_variable_is_kept(file):
    assert list(read_data(file("a.csv", "id,A,a\n7,active,x\n"), gene())) == ["id", "A", "a"]


def test_an_id_beside_a_model_keeps_its_spellings(file):
    frame = read_data(file("a.csv", "id,A\nab1,active\nAB1,active\n007,active\n"), gene())
    assert list(frame["id"]) == ["ab1", "AB1", "007"]


def test_identifiers_keep_their_letter_case(column):
    ids = ["abc", "ABC", *(f"key{n}" for n in range(1000))]
    assert column(ids) == ids


def test_a_file_for_another_model_is_refused():
    with pytest.raises(px.ParseError, match=r"variables \(A, B, C\), found Pain, Dose"):
        read_data(INPUTS / "none-is-a-state.csv", gene())


def test_read_table_types_each_column(file):
    frame = read_table(file("a.csv", ";n;x;when\nup;1;0,5;2024-01-02\nUP;2;?;\n"))
    assert list(frame) == ["", "n", "x", "when"] and list(frame[""]) == ["up", "UP"]
    assert [frame[name].dtype.kind for name in ("n", "x", "when")] == ["i", "f", "M"]


def test_read_table_reads_an_accountants_negatives(column):
    assert column(["2", "(1,5)", "3-"], reader=read_table) == [2, -1.5, -3]


def test_read_table_gives_every_bit_of_a_number(column):
    values = [0.1 + 0.2, 1e-300, -123456.789e30, float("inf")]
    assert column(map(repr, values), reader=read_table) == values


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-02-01", "2024-03-13"],
        ["01/02/2024", "13/03/2024"],
        ["2/1/2024", "3/13/2024"],
        ["01.02.2024", "13.03.2024"],
        ["1 Feb 2024", "March 13, 2024"],
        ["2024-02-01T01:00+01:00", "2024-03-13 00:00:00"],
    ],
)
def test_dates(cells, column):
    assert column(cells, reader=read_table) == [pd.Timestamp(2024, 2, 1), pd.Timestamp(2024, 3, 13)]


@pytest.mark.parametrize(("dates", "month"), [("dmy", 2), ("mdy", 1)])
def test_a_date_that_could_be_either_asks(dates, month, column):
    with pytest.raises(AmbiguousTableError, match=r"'01/02/2024' in row 2.*dates='dmy'"):
        column(["01/02/2024"], reader=read_table)
    assert column(["01/02/2024"], reader=read_table, dates=dates)[0].month == month


@pytest.mark.parametrize(
    ("cells", "settings", "first"),
    [
        (["31/12/60", "31/12/70"], {"century": 1900}, "1960-12-31"),
        (["2/1/24", "3/13/99"], {"century": 1950}, "2024-02-01"),
        (["15-Jan-60"], {"century": 1950}, "1960-01-15"),
        (["24-01-15", "24-02-15"], {"dates": "ymd", "century": 2000}, "2024-01-15"),
    ],
)
def test_a_year_of_two_digits_asks(cells, settings, first, column):
    with pytest.raises(AmbiguousTableError, match=f"Pass {next(iter(settings))}="):
        column(cells, reader=read_table)
    assert column(cells, reader=read_table, **settings)[0] == pd.Timestamp(first)


@pytest.mark.parametrize("states", [None, ["3.1", "3.9"]])
def test_versions_that_spell_one_number_ask(states, column):
    with pytest.raises(AmbiguousTableError, match=r"'3\.1', '3\.10', which spell one number"):
        column(["3.1", "3.10", "3.9"], states)


def test_case_settles_whether_versions_are_one_state(column):
    assert column(["3.1", "3.10", "3.9"], case="keep") == ["3.1", "3.10", "3.9"]
    assert column(["3.1", "3.10", "3.9"], case="merge") == [3.1, 3.1, 3.9]


@pytest.mark.parametrize("text", ["x;y\n1;1.200\n2;950\n3;12.000", "x,y\n1,1.200\n2,950\n3,12.000"])
def test_a_point_that_may_part_thousands_asks(text, file):
    with pytest.raises(AmbiguousTableError, match=r"could be 1\.2 or 1200"):
        read_table(file("a.csv", text))
    assert read_table(file("a.csv", text), decimal=",")["y"].tolist() == [1200, 950, 12000]


@pytest.mark.parametrize("cells", [["1.200", "9.000"], ["1.234", "2"]])
def test_three_decimals_as_programs_write_them_are_plain(cells, file):
    path = file("a.tsv", "x\ty\n1\t{}\n2\t{}\n".format(*cells))
    assert read_table(path)["y"].tolist() == list(map(float, cells))


@pytest.mark.parametrize("mark", ["*", "."])
def test_a_doubtful_mark_asks_unless_a_model_decides(mark, column):
    with pytest.raises(AmbiguousTableError, match=re.escape(f"missing=[{mark!r}]")):
        column(["x", mark])
    assert column(["x", mark], missing=[mark]) == column(["x", mark], ["x", "y"]) == ["x", None]


def test_stars_of_a_rating_are_states(column):
    assert column(["*", "**", "***"]) == ["*", "**", "***"]


def test_missing_adds_marks_or_switches_them_off(column):
    assert column(["2", "-999", "NA"], missing=["-999"]) == [2, None, None]
    assert column(["EU", "NA", ""], missing=[]) == ["EU", "NA", None]


def test_long_whole_numbers_stay_exact_beside_a_missing_value(column):
    assert column(["", "1700000000000000100"], reader=read_table) == [None, 1700000000000000100]


def test_measurements_stay_numbers_and_are_not_declared_as_states(file):
    frame = read_data(file("a.csv", "x,y\n" + "".join(f"{n}.5,a\n" for n in range(100))))
    assert (frame["x"].dtype, frame["y"].dtype) == (float, "category")
