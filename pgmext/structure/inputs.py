"""The data that a search is given: checked, and reduced to its distinct rows."""

import warnings
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pgmext.bridge import encode_frame, require_discrete
from pgmext.core import MISSING, Dag, Dataset, Floats, Labels, PgmextError, TooLargeError
from pgmext.structure.counting import RowCounter

if TYPE_CHECKING:
    from pgmext.parameters import Fit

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

    @property
    def missing_shares(self) -> Floats:
        """The share of each variable's values that are missing."""
        return (self.codes == MISSING) @ self.weights / self.total

    @property
    def rare(self) -> set[int]:
        """The variables that miss over half their values."""
        return set(np.flatnonzero(self.missing_shares > 0.5).tolist())

    def counter(self) -> RowCounter:
        return RowCounter(self.codes, self.cards, self.weights)

    def fit_cpds(self, dag: Dag, max_memory: float) -> "Fit":
        """The CPDs of `dag` from these rows."""
        from pgmext.parameters import fit_em

        return fit_em(dag, self, sample_weight=self.weights, max_memory=max_memory)

    def select(self, variables: Sequence[int]) -> "SearchData":
        """Some columns alone."""
        names, states = [self.variables[v] for v in variables], [self.states[v] for v in variables]
        columns = Dataset(Labels(names), tuple(states), self.codes[list(variables)])
        return self.of(columns, self.weights)


def _plain(count: float) -> float:
    return int(count) if count == int(count) else float(count)


def discrete_data(
    frame: pd.DataFrame,
    states: Mapping[Hashable, Iterable[Hashable]] | None = None,
    sample_weight: Any = None,
) -> SearchData:
    """Code a DataFrame, with any declared `states`, or say why a search cannot take it."""
    weights = None
    if sample_weight is not None and isinstance(frame, pd.DataFrame):
        frame, weights = _weighted_rows(frame, sample_weight)
    data = encode_frame(frame, states=states)
    if not data.codes.size:
        raise PgmextError(f"The data has no {'rows' if data.variables else 'columns'}.")
    if len(data.variables) > MAX_COLUMNS:
        raise TooLargeError(
            f"A search takes at most {MAX_COLUMNS:,} columns, "
            f"and the data has {len(data.variables):,}."
        )
    observed = data.rows - data.missing
    if weights is not None:
        observed = np.maximum(observed, [weights[codes != MISSING].sum() for codes in data.codes])
    require_discrete((data.variables[v], data.states[v], observed[v]) for v in data.undeclared)
    for name, card, cells in zip(data.variables, data.cards, observed, strict=True):
        if not cells:
            raise PgmextError(f"Column {name!r} is empty: leave it out.")
        if card > MAX_STATES:
            raise TooLargeError(
                f"Column {name!r} declares {card:,} categories, "
                f"and a search takes at most {MAX_STATES:,}."
            )
    return SearchData.of(data, weights)


def _weighted_rows(frame: pd.DataFrame, sample_weight: Any) -> tuple[pd.DataFrame, Floats]:
    """The rows whose weight is not zero, without any column of weights, and their weights."""
    from pgmext.parameters.chunks import Chunk

    weights = np.asarray(Chunk(frame, sample_weight).weights())
    if weights.sum() < min(2, len(frame)):  # at one row, BIC charges nothing for an edge
        raise PgmextError(
            f"A weight counts as that many rows, and these sum to {weights.sum():g}. "
            "Scale them to sum to the number of observations."
        )
    if (weights % 1).any() and weights.mean() > 2:
        warnings.warn(
            f"A weight counts as that many rows, so these {len(frame):,} count as "
            f"{weights.sum():,.0f}. Divide survey weights by their mean, or noise will pass for "
            "dependence.",
            stacklevel=2,
        )
    columns = [sample_weight] if isinstance(sample_weight, str) else []
    return frame.drop(columns=columns).loc[weights > 0], weights[weights > 0]
