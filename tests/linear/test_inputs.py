from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from pgmext import PgmextError, TooLargeError, compare_polynomials

X, Y = [0, 1, 2, 3, 4], [1.0, 3.1, 4.9, 7.2, 8.8]
DAYS = pd.date_range("2024-02-27", periods=5)


@pytest.mark.parametrize(
    "x",
    [
        range(5),
        dict.fromkeys(X).keys(),
        np.arange(5, dtype=np.uint8)[:, None],
        np.arange(5, dtype=np.float32),
        pd.Series(X, list("abcde"), dtype="Int64"),
        pd.Series(X, dtype="category"),
        pd.DataFrame({"dose": X}),
        list(map(Decimal, X)),
        DAYS,
        DAYS.tz_localize("Asia/Tokyo"),
        DAYS.to_numpy().astype("datetime64[D]"),
        DAYS.to_period("D"),
        list(DAYS.date),
        list(DAYS),
        DAYS - DAYS[0],
    ],
)
def test_every_kind_of_column_gives_the_same_fit(x):
    expected = compare_polynomials(X, Y).predict(X).to_numpy()
    assert compare_polynomials(x, Y).predict(x).to_numpy() == approx(expected)


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        (X, [1, np.nan, 3, None, 5], r"y is missing \(NaN\) in rows 1, 3"),
        (X, pd.array([1, 2, 3, None, 5]), r"y is missing \(NaN\) in row 3"),
        (X, np.ma.masked_equal(X, 2), r"y is missing \(NaN\) in row 2"),
        (pd.Series([1, 2, -np.inf, 4, 5], name="dose"), Y, "dose is infinite in row 2"),
        ([*DAYS[:4], pd.NaT], Y, r"x is missing \(NaN\) in row 4"),
        (pd.to_datetime([None] * 5), Y, r"x is missing \(NaN\) in rows 0, 1"),
        (X, Y[:4], "same length, not 5 and 4"),
        ([], [], "no rows"),
        ([1], [2], "at least two points"),
        (["1", "2", "many", "4", "5"], Y, "x must hold numbers, but row 2 has 'many'"),
        (X, np.array(Y) * 1j, "y must hold numbers"),
        (X, np.array([*Y[:4], np.complex128(1j)], object), "y must hold numbers, but row 4"),
        ([*DAYS[:4], DAYS[4].tz_localize("UTC")], Y, "mixes dates with a time zone"),
        (X, DAYS, "y must hold numbers"),
        (np.ones((5, 2)), Y, "x must be one column"),
        (pd.Series(X), pd.Series(Y)[::-1], "different orders"),
    ],
)
def test_bad_columns_are_named(x, y, message):
    with pytest.raises(PgmextError, match=message):
        compare_polynomials(x, y)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_degree": -1}, "max_degree must be a whole number"),
        ({"max_degree": 2.5}, "max_degree must be a whole number"),
        ({"prior": (1, 1)}, "prior must be a GaussianPrior"),
        ({"degree_prior": [1, -1, 1]}, "none negative"),
        ({"degree_prior": [0, 0]}, "not all zero"),
        ({"degree_prior": 3}, "as a list"),
        ({"degree_prior": {0.5: 1}}, "whole number"),
        ({"degree_prior": {7: 1}}, "allow degrees up to 4"),
        ({"degree_prior": [1, 1], "max_degree": 3}, "ends at degree 1"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(PgmextError, match=message):
        compare_polynomials(X, Y, **options)


def test_absurd_degree_is_refused():
    with pytest.raises(TooLargeError, match="up to 50"):
        compare_polynomials(range(100), range(100), max_degree=10**9)


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda result: result.predict([1], level=95), "level must lie between 0 and 1"),
        (lambda result: result.predict([1], degree=5), "the highest is 4"),
        (lambda result: result.predict(DAYS), "must hold numbers"),
        (lambda result: result.predict([np.nan]), "missing"),
        (lambda result: result.predict([1e200]), "too far beyond"),
        (lambda result: result.least_squares(-1), "whole number"),
        (lambda result: result.sample_weights(-1), "count"),
    ],
)
def test_bad_questions_are_named(ask, message):
    with pytest.raises(PgmextError, match=message):
        ask(compare_polynomials(X, Y))


def test_fit_to_dates_does_not_take_a_number_for_one():
    with pytest.raises(PgmextError, match="holds dates"):
        compare_polynomials(DAYS, Y).predict([2024])


def test_one_instant_predicts_alike_however_it_is_written():
    result = compare_polynomials(DAYS.tz_localize("Asia/Tokyo"), Y)
    spellings = ["2024-02-29", "2024-02-28T15:00Z", np.datetime64("2024-02-29", "ns")]
    expected = compare_polynomials(X, Y).predict(2)["mean"][0]
    assert [result.predict(at)["mean"][0] for at in spellings] == approx([expected] * 3)


def test_prediction_keeps_the_index_of_a_series():
    assert list(compare_polynomials(X, Y).predict(pd.Series([1, 2], ["a", "b"])).index) == [
        "a",
        "b",
    ]


def test_prediction_of_nothing_is_empty():
    assert compare_polynomials(X, Y).predict([]).shape == (0, 3)


def test_callers_arrays_are_left_alone():
    x, y = np.array(X, float), np.array(Y)
    compare_polynomials(x, y).predict(x)
    assert (list(x), list(y)) == (X, Y)


NANOSECONDS = 17 * 10**17 + 100 * np.arange(5)


@pytest.mark.parametrize(
    "x",
    [
        NANOSECONDS,
        -NANOSECONDS,
        NANOSECONDS.astype(np.uint64) * 10,
        pd.Series(NANOSECONDS, dtype="Int64"),
        [int(value) + 10**30 for value in NANOSECONDS],
        NANOSECONDS.astype(str),
        pd.to_datetime(NANOSECONDS),
    ],
)
def test_long_integers_keep_their_last_digits(x):
    expected = compare_polynomials(X, Y).predict(X).to_numpy()
    assert compare_polynomials(x, Y).predict(x).to_numpy() == approx(expected)


def test_coefficients_of_long_integers_count_from_the_origin():
    result = compare_polynomials(NANOSECONDS, [1, 3, 5, 7, 9])
    assert (result.origin, list(result.least_squares(1))) == (17 * 10**17, approx([1, 0.02]))


def test_long_integers_that_were_already_rounded_still_show_their_trend():
    steps = np.arange(30)
    assert compare_polynomials(1.7e18 + 100.0 * steps, 2 * steps).best_degree == 1


def test_a_date_typed_to_the_nanosecond_keeps_it():
    result = compare_polynomials(pd.to_datetime(NANOSECONDS), [1, 3, 5, 7, 9])
    assert result.predict(["2023-11-14T22:13:20.000000150"])["mean"][0] == approx(4)


def test_responses_that_floats_would_merge_are_refused():
    with pytest.raises(PgmextError, match="Subtract 1700000000000000000"):
        compare_polynomials(X, NANOSECONDS)


def test_dates_in_several_time_zones_count_as_instants():
    x = [*DAYS[:4].tz_localize("UTC"), DAYS[4].tz_localize("UTC").tz_convert("Asia/Tokyo")]
    assert compare_polynomials(x, Y).least_squares(1) == approx(np.polyfit(X, Y, 1)[::-1])


def test_fit_to_dates_with_no_time_zone_does_not_guess_one():
    with pytest.raises(PgmextError, match="no time zone"):
        compare_polynomials(DAYS, Y).predict(["2024-02-28T15:00Z"])
