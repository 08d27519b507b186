"""The data that a search is given: checked, and reduced to its distinct rows."""

import warnings
from collections.abc import Hashable, Iterable, Mapping, Sequence
from math import ceil
from typing import Any

import numpy as np
import pandas as pd

from pgmext.bridge import encode_frame, require_discrete
from pgmext.core import MISSING, Dataset, Floats, Labels, PgmextError, TooLargeError, count_of
from pgmext.parameters.chunks import Chunk
from pgmext.structure.counting import RowCounter

MAX_COLUMNS = 2000
MAX_STATES = 1024  # an edge between two such columns fills the largest CPD that a search proposes


class SearchData(RowCounter):
    """Counted rows, with the labels of their variables and states.

    Attributes
    ----------
    missing : ndarray
        How many values of each variable are missing.
    rare : set of int
        The variables that miss over half their values.
    """

    def __init__(self, data: Dataset, weights: Floats | None = None) -> None:
        super().__init__(data.codes, data.cards, weights)
        self.variables, self.states = data.variables, data.states
        self.missing = np.zeros(len(self))
        self.missing[self.incomplete] = (self.codes[self.incomplete] == MISSING) @ self.weights
        self.rare = set(np.flatnonzero(self.missing > self.total / 2).tolist())

    def select(self, variables: Sequence[int]) -> "SearchData":
        """Some columns alone."""
        names, states = [self.variables[v] for v in variables], [self.states[v] for v in variables]
        columns = Dataset(Labels(names), tuple(states), self.codes[list(variables)])
        return SearchData(columns, self.weights)

    def describe(self) -> str:
        """The size of the data, in a sentence."""
        size = f"{count_of(round(self.total), 'row')} of {count_of(len(self), 'variable')}"
        if missing := self.missing.sum():
            size += f", with {count_of(ceil(missing), 'missing value')}"
        return f"The data has {size}."


def discrete_data(
    frame: pd.DataFrame,
    states: Mapping[Hashable, Iterable[Hashable]] | None = None,
    sample_weight: Any = None,
) -> SearchData:
    """Code a DataFrame, with any declared `states`, or say why a search cannot take it."""
    weights = None
    if sample_weight is not None:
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
    return SearchData(data, weights)


def split_weights(
    frame: pd.DataFrame, sample_weight: Any, target: Hashable = None
) -> tuple[pd.DataFrame, Floats]:
    """A DataFrame without any column of weights, and the weight of each row."""
    if not isinstance(frame, pd.DataFrame):
        raise PgmextError(f"Expected a pandas DataFrame, not {type(frame).__name__}.")
    Labels(frame.columns).require_distinct("column")
    if isinstance(sample_weight, str) and sample_weight == target:
        raise PgmextError(f"Column {target!r} cannot be both the target and the weights.")
    weights = Chunk(frame, sample_weight).weights()
    others = frame.drop(columns=[sample_weight] if isinstance(sample_weight, str) else [])
    return others, np.ones(len(frame)) if weights is None else weights


def _weighted_rows(frame: pd.DataFrame, sample_weight: Any) -> tuple[pd.DataFrame, Floats]:
    """The rows whose weight is not zero, without any column of weights, and their weights."""
    frame, weights = split_weights(frame, sample_weight)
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
            stacklevel=5,
        )
    return frame.loc[weights > 0], weights[weights > 0]
