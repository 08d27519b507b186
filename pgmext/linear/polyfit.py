"""Two columns of a table, fitted and reported as the ``polyfit`` command does it."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from pgmext.core import Labels, PgmextError, check_level, count_of, listing
from pgmext.linear.comparison import PolynomialComparison, compare_polynomials
from pgmext.linear.priors import GaussianPrior
from pgmext.linear.summary import format_interval
from pgmext.report import Block, Heading, Report, Reportable, Sentence, Table
from pgmext.report.jsonable import jsonable


@dataclass(frozen=True, eq=False)
class ColumnFit(Reportable):
    """A comparison, the count of rows that it left out, and predictions indexed by x as typed."""

    comparison: PolynomialComparison
    left_out: int
    level: float
    predictions: pd.DataFrame

    def report(self) -> Report:
        title, *blocks = self.comparison.report(self.level).blocks
        rows = count_of(self.left_out, "row")
        notes = [Sentence(f"Left out {rows} with an empty cell.")] if self.left_out else []
        return Report([title, *notes, *blocks, *self._predictions()])

    def to_dict(self) -> dict[str, Any]:
        extra = {"left_out": self.left_out, "level": self.level, "predictions": self.predictions}
        extra["weights"] = self.comparison.weights(level=self.level)
        return self.comparison.to_dict() | jsonable(extra)

    def _predictions(self) -> Iterator[Block]:
        if self.predictions.empty:
            return
        x, y_name = self.comparison.points.x_encoder, self.comparison.points.y_name
        rows = [[typed, *format_interval(*ends)] for typed, *ends in self.predictions.itertuples()]
        yield Heading(f"New values of {y_name}, averaged over degrees", 2)
        yield Table([x.name, "mean", f"{100 * self.level:g}% from", "to"], rows)
        index = self.predictions.index
        outside = index[self.comparison.model.is_beyond(x.encode(index)[:, None])]
        if len(outside):
            yield Sentence(
                f"Beyond the data ({listing(outside)}), this holds only if {y_name} goes on "
                "following a polynomial."
            )


def fit_columns(
    data: pd.DataFrame,
    x: str | None,
    y: str | None,
    max_degree: int | None,
    prior: GaussianPrior | None,
    new_x: Sequence[str],
    level: float,
) -> ColumnFit:
    """Compare polynomials on the rows where neither column is empty, and predict at `new_x`."""
    x_name, y_name = _chosen(Labels(data.columns), x, y)
    full = data[x_name].notna() & data[y_name].notna()
    if len(data) and not full.any():
        raise PgmextError(f"No row has both {x_name!r} and {y_name!r} filled in.")
    comparison = compare_polynomials(data[x_name][full], data[y_name][full], max_degree, prior)
    check_level(level)
    try:
        predictions = comparison.predict(pd.Series(new_x, dtype=object), level)
    except PgmextError:
        dated = isinstance(comparison.origin, pd.Timestamp)
        kind = "dates such as 2024-01-31" if dated else "finite numbers"
        raise PgmextError(f"To predict at {x_name!r}, give {kind}, not {listing(new_x)}.") from None
    predictions.index = pd.Index(new_x, name="at")
    return ColumnFit(comparison, int((~full).sum()), level, predictions)


def _chosen(columns: Labels, x: str | None, y: str | None) -> tuple[Hashable, Hashable]:
    """The named columns. In a table of two, the names may be left out."""
    named = [None if name is None else _column(columns, name) for name in (x, y)]
    if None in named and len(columns) != 2:
        raise PgmextError(f"Name the columns to fit with --x and --y. Columns: {listing(columns)}.")
    spare = (code for code in (0, 1) if code not in named)
    first, second = (columns[next(spare) if code is None else code] for code in named)
    return first, second


def _column(columns: Labels, name: str) -> int:
    """The column of that name, or the only one that differs from it in letter case alone."""
    code = columns.find_in_any_case(name)
    return columns.code(name, "column") if code is None else code
