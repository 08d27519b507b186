import numpy as np
import pandas as pd
import pytest

from pgmext.core.intervals import intervals_of, locate


@pytest.mark.parametrize("right", [True, False])
@pytest.mark.parametrize("spelling", [lambda interval: interval, str])
def test_numbers_fall_where_pandas_cuts_them(right, spelling):
    x = np.arange(-6, 6, 0.25)
    cut = pd.cut(x, [-np.inf, -2.5, 0, 1, 4], right=right)
    assert locate(intervals_of(map(spelling, cut.categories)), x).tolist() == cut.codes.tolist()


@pytest.mark.parametrize(
    ("states", "numbers", "codes"),
    [
        (["'(-inf--1.5]'", "'(-1.5-6.15]'", "'(6.15-inf)'"], [-1.5, 6.15, 7], [0, 1, 2]),
        (["-inf - 0", "0 - 10", "10 - 20"], [-3, 0, 10, 20, 21], [0, 1, 2, 2, -1]),
        (["10 to 20", "0 to 10"], [0, 10], [1, 0]),
        (["18-30", "31-50", "51+"], [17, 30, 30.5, 31, 99], [-1, 0, -1, 1, 2]),
        (["<5", ">5"], [4, 5, 6], [0, -1, 1]),
        (["below -1", "-1 to 2", "2 or more"], [-2, -1, 2], [0, 1, 2]),
        (["Under 18", "18 to 65", "Over 65"], [17, 18, 65, 66], [0, 1, 1, 2]),
        (["≤ 5", "> 5"], [5, 5.1], [0, 1]),
        (["0", "0-2", "3+"], [0, 1, 3], [0, 1, 2]),
        (["1e-3 - 1e-2", "1e-2 - 1"], [0.005, 0.5], [0, 1]),
    ],
)
def test_numbers_find_intervals_as_tools_and_people_spell_them(states, numbers, codes):
    assert locate(intervals_of(states), numbers).tolist() == codes


@pytest.mark.parametrize(
    "states", [[1, 2], ["1,5", "6,7"], ["2020-01", "2020-02"], ["0-2", "1-3"], ["<5", "unknown"]]
)
def test_other_states_are_no_intervals(states):
    assert intervals_of(states) is None
