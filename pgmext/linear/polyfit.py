"""What the ``polyfit`` command adds to a comparison: the rows left out, and predictions."""

from collections.abc import Sequence

import pandas as pd

from pgmext.core import PgmextError, check_level, count_of, listing
from pgmext.linear.comparison import PolynomialComparison, format_interval
from pgmext.report import Blocks, Heading, Reportable, Table


class PolyfitResult(Reportable):
    """A comparison, the count of rows that it left out, and predictions `at` each x as typed."""

    def __init__(
        self, comparison: PolynomialComparison, left_out: int, at: Sequence[str], level: float
    ) -> None:
        check_level(level)
        self.comparison, self.left_out, self.level = comparison, left_out, level
        x, typed = comparison.points.x_encoder, pd.Series(at, dtype=object)
        try:
            inputs = x.encode(typed)
        except PgmextError:
            dated = isinstance(comparison.origin, pd.Timestamp)
            kind = "dates such as 2024-01-31" if dated else "finite numbers"
            raise PgmextError(
                f"To predict at {x.name!r}, give {kind}, not {listing(at)}."
            ) from None
        self.predictions = comparison.predict(typed, level).set_axis(pd.Index(at, name="at"))
        self._beyond = list(typed[comparison.model.is_beyond(inputs[:, None])])

    def _blocks(self) -> Blocks:
        title, *blocks = self.comparison.report(self.level).blocks
        yield title
        if self.left_out:
            yield f"Left out {count_of(self.left_out, 'row')} with an empty cell."
        yield from blocks
        if self.predictions.empty:
            return
        x, y_name = self.comparison.points.x_encoder, self.comparison.points.y_name
        rows = ([typed, *format_interval(*ends)] for typed, *ends in self.predictions.itertuples())
        yield Heading(f"New values of {y_name}, averaged over degrees", 2)
        yield Table([x.name, "mean", f"{100 * self.level:g}% from", "to"], rows)
        if self._beyond:
            yield (
                f"Beyond the data ({listing(self._beyond)}), this holds only if {y_name} goes on "
                "following a polynomial."
            )

    def _facts(self) -> dict[str, object]:
        return self.comparison.to_dict() | {
            "weights": self.comparison.weights(level=self.level),
            "left_out": self.left_out,
            "level": self.level,
            "predictions": self.predictions,
        }
