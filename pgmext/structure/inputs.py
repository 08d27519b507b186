"""The data that a search is given: checked, and reduced to its distinct rows."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from pgmext.bridge import UnusableColumnError, encode_frame, require_discrete
from pgmext.core import MISSING, Dataset, Floats, Labels, PgmextError, TooLargeError
from pgmext.structure.counting import RowCounter

MAX_COLUMNS = 2000
MAX_STATES = 1024  # an edge between two such columns fills the largest CPD that a search proposes


@dataclass(frozen=True, eq=False)
class SearchData(Dataset):
    """Distinct rows in sorted order, with how often each occurs."""

    weights: Floats = field(kw_only=True)

    @classmethod
    def of(cls, data: Dataset, weights: Floats | None = None) -> "SearchData":
        if not data.rows:
            return cls(data.variables, data.states, data.codes, weights=np.zeros(0))
        counter = RowCounter(data.codes, data.cards, weights)
        return cls(data.variables, data.states, counter.codes, weights=counter.float_weights)

    @property
    def total(self) -> float:
        """The number of rows, with their repeats."""
        return _plain(self.weights.sum())

    @property
    def missing_cells(self) -> float:
        return _plain((self.codes == MISSING).sum(axis=0) @ self.weights)

    def counter(self) -> RowCounter:
        return RowCounter(self.codes, self.cards, self.weights)

    def select(self, variables: Sequence[int]) -> "SearchData":
        """Some columns alone."""
        names, states = [self.variables[v] for v in variables], [self.states[v] for v in variables]
        columns = Dataset(Labels(names), tuple(states), self.codes[list(variables)])
        return self.of(columns, self.weights)


def _plain(count: float) -> float:
    return int(count) if count == int(count) else float(count)


def discrete_data(
    frame: pd.DataFrame, states: Mapping[Hashable, Iterable[Hashable]] | None = None
) -> SearchData:
    """Code a DataFrame, with any declared `states`, or say why a search cannot take it."""
    data = encode_frame(frame, states=states)
    if not data.codes.size:
        raise PgmextError(f"The data has no {'rows' if data.variables else 'columns'}.")
    if len(data.variables) > MAX_COLUMNS:
        raise TooLargeError(
            f"A search takes at most {MAX_COLUMNS:,} columns, "
            f"and the data has {len(data.variables):,}."
        )
    observed = data.rows - data.missing
    require_discrete((data.variables[v], data.states[v], observed[v]) for v in data.undeclared)
    for name, card, cells in zip(data.variables, data.cards, observed, strict=True):
        if not cells:
            raise UnusableColumnError(f"Column {name!r} is empty: leave it out.")
        if card > MAX_STATES:
            raise TooLargeError(
                f"Column {name!r} declares {card:,} categories, "
                f"and a search takes at most {MAX_STATES:,}."
            )
    return SearchData.of(data)
