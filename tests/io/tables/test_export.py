"""Text that is written to CSV is never a formula, and reads back unchanged."""

import csv
import io

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pgmext as px
from pgmext.io import read_data, write_data
from tests.io.samples import INPUTS

HARD = ["=1+1", "-1", "+", "@a", "\t=A1", "'", "'=x", "NA", "", " x", "yes", "Yes", "1.50", "a;b"]
TEXTS = st.sampled_from(HARD) | st.text("=-'\",;|\t\r\n aA?é", max_size=5)


def hard_table():
    """The table in ``inputs/written``."""
    return pd.DataFrame({"=Text": [*HARD, None], "Dose": pd.array([*range(-7, 7), None])})


def cells(frame):
    return list(frame), frame.astype(object).where(frame.notna(), None).values.tolist()


@pytest.mark.parametrize("name", ["a.csv", "a.tsv.gz"])
@settings(max_examples=50, derandomize=True, database=None, deadline=None)
@given(data=st.data())
def test_any_text_reads_back(name, tmp_path_factory, data):
    names = data.draw(st.lists(TEXTS.filter(bool), min_size=1, max_size=3, unique=True))
    row = st.tuples(*(st.none() | TEXTS.filter(name.__ne__) for name in names))
    frame = pd.DataFrame(data.draw(st.lists(row, min_size=1, max_size=6)), columns=names)
    path = tmp_path_factory.getbasetemp() / name
    write_data(frame, path)
    assert cells(read_data(path)) == cells(frame)


def test_no_text_starts_as_a_formula_does():
    write_data(hard_table()[["=Text"]], stream := io.StringIO())
    written = [row[0] for row in csv.reader(io.StringIO(stream.getvalue()))]
    assert len(written) == 16 and not any(text.startswith(tuple("=+-@\t\r")) for text in written)


def test_a_table_written_by_release_0_1_still_opens():
    assert cells(read_data(INPUTS / "written" / "0.1.csv")) == cells(hard_table())


def test_plain_text_and_numbers_are_written_plainly():
    frame = pd.DataFrame([["1", -0.25, 1.0], ["2", 1e-20, None]])
    frame.columns = pd.MultiIndex.from_tuples([("id", ""), ("A", "on"), ("A", "off")])
    write_data(frame, stream := io.StringIO())
    assert stream.getvalue() == "id,A=on,A=off\n1,-0.25,1\n2,1e-20,\n"


@pytest.mark.parametrize("name", ["a.xlsx", "a.json", "a.html"])
def test_csv_is_not_written_under_another_formats_name(tmp_path, name):
    with pytest.raises(px.PgmextError, match="written as CSV"):
        write_data(hard_table(), tmp_path / name)
