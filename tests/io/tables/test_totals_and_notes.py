"""Totals, notes and second tables ask, in any language, and rows that only resemble them do not."""

import re

import numpy as np
import pandas as pd
import pytest

from pgmext.io import read_data, read_table
from pgmext.io.settings import AmbiguousTableError

POINTS = "".join(f"p{x},{x},{2 * x + 1}\n" for x in range(1, 13))
GROUPS = "A,B,n\nN,x,10\nN,y,20\nN total,,30\nE,x,7\nE total,,7\nS,x,5\nS,y,15\nS total,,20\n"
LOSS = "action,sick,well\ntreat,{},{}\nwait,{},{}\nTotal,{},{}\n"
NAMED = "name,x,y\nann,1,4\nbob,5,2\ncy,7,9\n"


@pytest.mark.parametrize(
    ("text", "skip"),
    [
        *(
            (f"id,x,y\n{POINTS}{last}\n", [14])
            for last in ("Mean,6.5,14", ",78,168", "合計,78,168")
        ),
        (f"id,x,y\n{POINTS}Total,78,168\nSource: a lecture\n", [14, 15]),
        (f"id,x,y\n{POINTS}Summe,78,168\nMittel,6.5,14\n", [14, 15]),
        (f"id,x,y\nWorld,78,168\n{POINTS}", [2]),
        (f"id,x,y\nname,s,m\n{POINTS}Total,78,168\n", [2, 15]),
        (f"id,x,y\n{POINTS}Mean,6.5,14\nSD,3.6,7.2\n", [14, 15]),
        ("x,y\n1,3\n2,5\n4,9\nMean,5.67\n", [5]),
        ("x,y\n1,3\n2,5\n4,9\n,17\n", [5]),
        ("id,y\n1,3\n2,5\n3,9\nMax,9\nMin,3\n", [5, 6]),
        (GROUPS, [4, 6, 9]),
        (GROUPS + "Grand total,,57\n", [4, 6, 9, 10]),
        (GROUPS.replace(" total", ""), [4, 6, 9]),
        (LOSS.format(0, 10, 100, 0, 100, 10), [4]),
        (LOSS.format(0, 1, 1, 0, 1, 1), [4]),
        (LOSS.format(-50, 10, 0, 5, -50, 15), [4]),
        (LOSS.format(1, 10, 2, 5, 3, 15), [4]),
        (LOSS.format(0, 10, 0, 5, 0, 15), [4]),
        ("guess,x,y,z\nred,-1,0,0\ngreen,0,-1,0\nblue,0,0,-1\nSumme,-1,-1,-1\n", [5]),
        (NAMED + "Total,13,0.87\n", [5]),
        (NAMED + "Moyenne,4.33,5\n", [5]),
        ("A,B,n\nx,p,10\nx,q,20\ny,p,30\ny,q,40\nAll,All,100\n", [6]),
        ("A,share\nx,33.3\ny,33.3\nx,11.1\ny,22.2\nAll,100\n", [6]),
        ("region;n\nNorth;1,5\nSouth;2,25\nTotal;3,75\n", [4]),
        ("x,y\n1,3\n2,5\n4,9\n7,17\n", [5]),
        ("A,B\nx,y\nx,z\n\nC,D\np,q\np,r\n", [5, 6, 7]),
        ("x,y\n1,2\n2,5\n4,6\n,\nSecond run,\nx2,y2\n1,3\n", [6, 7, 8]),
    ],
    ids=lambda value: ascii(value)[-30:],
)
def test_a_row_that_may_be_no_data_asks(text, skip, file):
    path = file("a.csv", text)
    with pytest.raises(AmbiguousTableError, match=re.escape(f"skip={skip} ")):
        read_table(path)
    filled = [line for line in text.split("\n") if line.strip(",")]
    assert len(read_table(path, skip=skip)) == len(filled) - 1 - len(skip)


def test_a_long_second_table_is_skipped_as_a_range(file):
    with pytest.raises(AmbiguousTableError, match=r"skip=range\(5, 106\)"):
        read_data(file("a.csv", "A,B\nx,y\nx,z\n\nC,D\n" + "p,q\n" * 100))


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n1,2\n2,4\n3,6\n",
        "x,y\n0,0\n1,2\n2,4\n3,6\n",
        "name,n\nann,1\nbob,2\ncy,3\n",
        "children,n\n0,40\n1,31\n2,22\n3+,9\n",
        "id,x,y\np1,1,2\np2,2,4\np3,3,6\n",
        "action,sick,well\ntreat,0,10\nwait,10,0\ntest,5,5\n",
        "action,sick,well\ntreat,0,10\nwait,100,0\ntest,100,5\n",
        "name,x,y\nann,0,0\nbob,0,0\ncy,0,0\n",
        "x,y\n" + "".join(f"{2**n},{3 * 2**n}\n" for n in range(10)),
        "name,rate\nann,4\nbob,2\ncy,6\ndora,4\neve,1\n",
        "A,n,m\nx,1,4\nx,5,0\nx,6,4\n",
        "A,B\n" + "x,y\n" * 9 + "z,w\n",
        "A,n\nx,1\nTotal,7\ny,2\nTotal,5\n",
    ],
    ids=lambda text: ascii(text)[:30],
)
def test_chance_arithmetic_does_not_ask(text, file):
    assert len(read_table(file("a.csv", text))) == text.count("\n") - 1


def test_plain_random_data_never_asks(file):
    rng = np.random.default_rng(0)
    for _ in range(150):
        rows = rng.integers(5, 40)
        columns = {
            "id": [f"case{n}" for n in range(rows)],
            "rating": rng.integers(1, 6, rows),
            "flag": rng.integers(0, 2, rows),
            "height": rng.normal(170, 9, rows).round(1),
            "colour": rng.choice(["red", "green", "blue"], rows),
        }
        frame = pd.DataFrame(columns)[rng.permutation(list(columns))[: rng.integers(1, 6)]]
        assert read_table(file("a.csv", frame.to_csv(index=False))).shape == frame.shape


def test_a_header_above_a_remark_is_not_taken_for_a_title(file):
    path = file("a.csv", "Smoker,\nyes,checked\nno,\nno,")
    with pytest.raises(AmbiguousTableError, match="header=1 if row 1 is"):
        read_data(path)
    assert read_data(path, header=1)["Smoker"].tolist() == ["yes", "no", "no"]


@pytest.mark.parametrize(("mark", "settings"), [("\t", {}), (",", {}), (" ", {"separator": " "})])
def test_the_row_labels_of_r_are_the_index(mark, settings, file):
    text = '"A"\t"B"\n"1"\t"x"\t"u"\n"2"\t"y"\t"v"'.replace("\t", mark)
    frame = read_data(file("a.txt", text), **settings)
    assert frame.to_dict() == {"A": {1: "x", 2: "y"}, "B": {1: "u", 2: "v"}}


def test_decimal_commas_between_commas_are_no_row_labels(file):
    with pytest.raises(AmbiguousTableError, match=r"found 3.* header=1 if the first column holds"):
        read_table(file("a.csv", "x,y\n1,2,5\n2,3,5\n"))
