import json

import pytest
from pytest import approx

SQUARES = "dose,growth\n" + "".join(f"{x},{x * x + 1}\n" for x in range(8))


@pytest.fixture
def polyfit(cli, tmp_path):
    def run(text, *args):
        (tmp_path / "data.csv").write_text(text)
        return cli("polyfit", tmp_path / "data.csv", *args)

    return run


def test_named_columns_are_fitted(polyfit):
    text = "note,growth,dose\n" + "".join(f",{x * x + 1},{x}\n" for x in range(8))
    status, out, _ = polyfit(text, "--x", "dose", "--y", "growth")
    assert status == 0
    assert "Given 8 points, degree 2 is the most probable" in out


@pytest.mark.parametrize(
    ("args", "names"), [([], ("dose", "growth")), (["--y", "DOSE"], ("growth", "dose"))]
)
def test_two_columns_need_no_names(polyfit, args, names):
    data = json.loads(polyfit(SQUARES, *args, "--format", "json").out)
    assert (data["x"], data["y"]) == names


def test_rows_with_an_empty_cell_are_left_out_and_counted(polyfit):
    text = SQUARES + "9,\n,3\n"
    assert "Left out 2 rows with an empty cell." in polyfit(text).out
    data = json.loads(polyfit(text, "--format", "json").out)
    assert (data["rows"], data["left_out"]) == (8, 2)


def test_predictions_are_made_at_the_values_typed(polyfit):
    data = json.loads(polyfit(SQUARES, "--at", "-2", "2.5", "--format", "json").out)
    assert {row["at"]: row["mean"] for row in data["predictions"]} == approx({"-2": 5, "2.5": 7.25})


def test_extrapolation_is_pointed_out(polyfit):
    assert "Beyond the data (9)" in polyfit(SQUARES, "--at", "7", "9").out


def test_dates_serve_as_x(polyfit):
    text = "day,size\n" + "".join(f"2024-03-{day:02},{3 * day}\n" for day in range(1, 9))
    data = json.loads(polyfit(text, "--at", "2024-03-10", "--format", "json").out)
    assert data["predictions"][0]["mean"] == approx(30)


def test_gaussian_prior_is_used(polyfit):
    args = "--weight-variance", 3, "--noise-variance", 1, "--format", "json"
    [row] = json.loads(polyfit("x,y\n5,2\n", *args).out)["table"]
    assert row["log_evidence"] == approx(-2.1120857)  # log N(2; 0, 4)


def test_figure_is_written(polyfit, tmp_path):
    polyfit(SQUARES, "--plot", tmp_path / "fit.png")
    assert (tmp_path / "fit.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("text", "args", "message"),
    [
        (SQUARES, ["--x", "does"], "Did you mean 'dose'?"),
        ("a,b,c\n1,2,3\n", [], "--x and --y. Columns: a, b, c"),
        (SQUARES + "8,lots\n", [], "'lots'"),
        (SQUARES + "8,inf\n", [], "growth is infinite in row 10"),
        ("a,b\n1,\n,2\n", [], "No row has both"),
        (SQUARES, ["--at", "soon"], "give finite numbers, not soon"),
        (SQUARES, ["--at", "1e200"], "too far beyond the data"),
        (SQUARES, ["--level", "95"], "between 0 and 1"),
        (SQUARES, ["--noise-variance", "1"], "Give both"),
    ],
)
def test_bad_input_gets_one_line_and_status_two(polyfit, text, args, message):
    status, out, err = polyfit(text, *args)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


@pytest.mark.parametrize("extra", ["", ",7\n"])
@pytest.mark.parametrize("written", ["1700000000000000{:03}", "2023-11-14T22:13:20.000000{:03}"])
def test_nanoseconds_keep_their_last_digits(polyfit, written, extra):
    text = "t,y\n" + extra + "".join(f"{written.format(100 * k)},{2 * k}\n" for k in range(9))
    data = json.loads(polyfit(text, "--at", written.format(250), "--format", "json").out)
    assert (data["best_degree"], data["predictions"][0]["mean"]) == (1, approx(5))


def test_repeated_rows_count_once(polyfit):
    rows = "1,2.3\n2,3.6\n3,6.4\n4,7.9\n5,10.5\n6,11.7\n"
    once, twice = (polyfit("x,y\n" + rows * k, "--at", "7", "--format", "json") for k in (1, 2))
    assert json.loads(twice.out)["predictions"][0]["high"] == approx(
        json.loads(once.out)["predictions"][0]["high"]
    )


def test_an_outlier_is_named(polyfit):
    assert "(dose = 8, growth = 650) is an outlier" in polyfit(SQUARES + "8,650\n").out


def test_report_is_saved(polyfit, tmp_path):
    polyfit(SQUARES, "--report", tmp_path / "fit.txt")
    assert "degree 2 is the most probable" in (tmp_path / "fit.txt").read_text("utf-8")
