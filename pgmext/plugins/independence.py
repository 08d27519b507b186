"""Tests of conditional independence that pgmpy's own searches accept."""

from collections.abc import Hashable, Iterable
from math import sqrt
from typing import ClassVar

import pandas as pd

from pgmext.bridge import encode_frame
from pgmext.bridge.internals import BaseCITest
from pgmext.core import PgmextError
from pgmext.structure.counting import RowCounter
from pgmext.structure.independence import one_test


class _TestPlugin(BaseCITest):
    """A test's answer never passes through an attribute, so threads can share one object."""

    _tags: ClassVar = {"data_types": ("discrete",)}
    _statistic: ClassVar[str]

    def __init__(self, data: pd.DataFrame) -> None:
        coded = encode_frame(data)
        if not coded.codes.size:
            raise PgmextError("The data is empty.")
        self.data = data
        self._labels, self._counter = coded.variables, RowCounter(coded.codes, coded.cards)
        self._known: dict[tuple[int, ...], list[float]] = {}
        super().__init__()

    def is_independent(
        self, X: Hashable, Y: Hashable, Z: Iterable[Hashable] = (), significance_level: float = 0.05
    ) -> bool:
        """Whether the p-value is at least `significance_level`."""
        return self.run_test(X, Y, Z)[1] >= significance_level

    def run_test(self, X: Hashable, Y: Hashable, Z: Iterable[Hashable] = ()) -> tuple[float, float]:
        """The statistic and the p-value for `X` against `Y` given `Z`."""
        names = X, Y, *([Z] if isinstance(Z, str) else Z)
        codes = [self._labels.code(name, "variable") for name in names]
        if len(set(codes)) < len(codes):
            raise PgmextError(f"The test of {X!r} against {Y!r} names a variable twice.")
        x, y, *given = key = (*sorted(codes[:2]), *sorted(codes[2:]))
        if key not in self._known:
            outcomes = one_test(self._counter, self._statistic, x, y, given)
            self._known[key] = [part.item() for part in outcomes]
        statistic, dof, p_value, rows = self._known[key]
        self.statistic_, self.p_value_ = statistic, p_value
        self.dof_, self.rows_ = int(dof), int(rows)
        narrowest = min(self._counter.cards[x], self._counter.cards[y])
        self.effect_size_ = sqrt(statistic / max(rows * (narrowest - 1), 1))  # Cramér's V
        return statistic, p_value


class ChiSquare(_TestPlugin):
    """Pearson's chi-square test of conditional independence, with no continuity correction.

    Empty rows and columns add no degrees of freedom, and with none left p is 1. Each test uses the
    rows that are complete for its variables.

    Parameters
    ----------
    data : DataFrame

    Attributes
    ----------
    statistic_, dof_, p_value_, effect_size_, rows_
        Those of the last test.

    See Also
    --------
    GTest, ConstraintSearch

    Examples
    --------
    >>> test = ChiSquare(pd.DataFrame({"X": [0, 1] * 5, "Y": [0, 1] * 5}))
    >>> test("X", "Y", [], significance_level=0.05), test.statistic_, test.dof_
    (False, 10.0, 1)
    """

    _statistic = "chi_square"


class GTest(_TestPlugin):
    """The likelihood-ratio test of conditional independence. In all else it is `ChiSquare`.

    Parameters
    ----------
    data : DataFrame

    See Also
    --------
    ChiSquare, ConstraintSearch

    Examples
    --------
    >>> statistic, p = GTest(pd.DataFrame({"X": [0, 1] * 5, "Y": [0, 1] * 5})).run_test("X", "Y")
    >>> round(statistic, 3)  # 20 log 2
    13.863
    """

    _statistic = "g_sq"
