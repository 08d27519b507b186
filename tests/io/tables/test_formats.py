"""Typed files keep their types, and text files their letters."""

import datetime

import numpy as np
import pandas as pd
import pytest

from pgmext.cli.tables import open_data
from pgmext.io import read_data, read_table


@pytest.mark.parametrize(
    ("word", "encoding"),
    [
        *(("Łódź", "cp1250"), ("Москва", "cp1251"), ("Αθήνα", "cp1253"), ("東京", "cp932")),
        *((word, "cp1252") for word in ("año", "fièvre", "£5", "Tromsø", "größer")),
    ],
)
def test_a_windows_code_page_is_found(word, encoding, file):
    path = file("a.csv", f"City,n\n{word},1\nother,2\n".encode(encoding))
    assert read_data(path)["City"][0] == word


@pytest.mark.parametrize("word", ["Tromsø", "naïve", "Bodø", "Noël", "août", "Ærø", "µg", "à"])
def test_a_western_file_with_one_accented_word_is_western(word, file):
    path = file("a.csv", f"city,n\n{word},a\nOslo,b\n".encode("cp1252"))
    assert read_data(path)["city"][0] == word


@pytest.fixture
def parquet(tmp_path):
    pytest.importorskip("pyarrow")

    def write(**columns):
        pd.DataFrame(columns).to_parquet(tmp_path / "a.parquet")
        return tmp_path / "a.parquet"

    return write


@pytest.mark.parametrize("reader", [read_data, read_table])
@pytest.mark.parametrize(
    "values",
    [
        ["3.1", "3.10", "NA"],
        ["1", "2"],
        ["Yes", "yes", " no"],
        [True, False],
        [pd.Timestamp(2024, 1, 2)],
    ],
)
def test_parquet_keeps_its_values(values, reader, parquet):
    assert repr(reader(parquet(v=values))["v"].tolist()) == repr(values)


@pytest.mark.parametrize("reader", [read_data, read_table])
def test_a_float32_keeps_its_digits(reader, parquet):
    assert reader(parquet(v=np.float32([0.1, 2.5])))["v"].tolist() == [0.1, 2.5]


def test_parquet_keeps_ordered_categories(parquet):
    column = pd.Categorical(["1", "3"], ["3", "2", "1"], ordered=True)
    assert read_data(parquet(v=column))["v"].dtype == column.dtype


def test_categories_that_parquet_does_not_store_are_named(parquet, capsys):
    frame = open_data(parquet(v=pd.Categorical([3, 1], [3, 2, 1])))
    assert frame["v"].tolist() == [3, 1]
    assert "sorted the states of 'v'" in capsys.readouterr().err


def test_a_folder_written_by_dask_is_read_in_order(tmp_path):
    dask = pytest.importorskip("dask.dataframe")
    frame = pd.DataFrame({"n": range(24), "A": ["x", "y"] * 12})
    dask.from_pandas(frame, npartitions=12).to_parquet(tmp_path / "parts")
    assert read_table(tmp_path / "parts").to_dict("list") == frame.to_dict("list")


def test_merged_cells_hold_the_merged_value(tmp_path):
    pytest.importorskip("python_calamine")
    book = pytest.importorskip("openpyxl").Workbook()
    day = datetime.datetime(2024, 1, 2)
    for row in ["Trial"], ["A", "B", "C"], ["x", "p", day], [None, "q", day], ["y", None, day]:
        book.active.append(row)
    for cells in "A1:C1", "A3:A4", "A5:B5":
        book.active.merge_cells(cells)
    book.save(tmp_path / "a.xlsx")
    columns = read_table(tmp_path / "a.xlsx").to_dict("list")
    assert columns == {"A": ["x", "x", "y"], "B": ["p", "q", "y"], "C": [day] * 3}
