"""``--read`` takes exactly what an error about an ambiguous table tells the user to type."""

import re
import shlex

import pytest

import pgmext as px
from pgmext.cli.tables import open_data, open_table
from tests.io.samples import INPUTS


@pytest.mark.parametrize(
    ("opener", "text", "shape"),
    [
        (open_data, "Sex = gender,B\nm,x\nM,y\n", (2, 2)),
        (open_data, "A,B\nx,1\ny,2\nx,3\nTotal,6\n", (3, 2)),
        (open_data, "A B\nx y\ny x\n", (2, 2)),
        (open_table, "1,2\n3,4\n", (1, 2)),
        (open_table, "x;y\n1,500;2\n", (1, 2)),
        (open_table, "x,y\n01/02/2024,2\n", (1, 2)),
    ],
)
def test_each_setting_that_an_error_offers_settles_it(opener, text, shape, file):
    path = file("a.csv", text)
    with pytest.raises(px.ParseError) as error:
        opener(path)
    offers = re.findall(r"--read ('[^']*'|\S+)", str(error.value))
    shapes = [opener(path, read=shlex.split(offer)).shape for offer in offers]
    assert shapes[0] == shape


@pytest.mark.parametrize(
    ("words", "problem"),
    [
        (["header"], "Expected SETTING=VALUE"),
        (["haeder=2"], "Did you mean 'header'?"),
        (["dates=dmy"], "Unknown setting 'dates'"),
        (["header=two"], "'two' is no row"),
        (["case=keep", "case:A=merge"], "gives case twice"),
    ],
)
def test_a_bad_setting_is_refused(words, problem):
    with pytest.raises(px.PgmextError, match=re.escape(problem)):
        open_data(INPUTS / "genes.csv", read=words)


@pytest.mark.parametrize(
    ("command", "text"),
    [
        ("polyfit", "x,y\n1,2\n2,3\n3,5\n"),
        ("course counts --data", "A,B,C\nactive,active,active\n"),
        ("course decisions --loss", "action,active,inactive\nrun,1,1\n"),
    ],
)
def test_a_report_never_replaces_the_table_that_was_read(command, text, cli, file):
    path = file("table.txt", text)
    outcome = cli(*command.split(), path, "--output", path)
    assert (outcome.status, path.read_text()) == (2, text)


def test_one_line_says_what_was_left_out_or_assumed(file, capsys):
    path = file("a.csv", "Trial\nPain,Dose\nmild,1\n,\nMILD,?\nmild,2\n")
    assert list(open_data(path).index) == [3, 5, 6]
    assert capsys.readouterr().err == (
        f"{path}: left out the title row 1, left out the empty row 4, "
        "read 'MILD' as 'mild', read '?' as missing.\n"
    )


def test_a_plain_file_needs_no_line(capsys):
    open_data(INPUTS / "genes.csv")
    assert capsys.readouterr().err == ""


def test_a_column_that_is_not_used_raises_no_question(file):
    path = file("a.csv", "x,y,day,sex\n1,2,01/02/24,m\n2,5,01/03/24,M\n")
    assert open_table(path, used=["X", "y"])["y"].tolist() == [2, 5]
    assert list(open_data(path, drop=["day,sex"])) == ["x", "y"]
    assert open_data(path, used=["Y"])["Y"].tolist() == [2, 5]


def test_a_range_of_rows_can_be_skipped(file):
    assert len(open_data(INPUTS / "genes.csv", read=["skip=2,5-13"])) == 2
