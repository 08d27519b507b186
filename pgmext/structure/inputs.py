"""Checks on the data that a search is given."""

from collections.abc import Hashable, Iterable, Mapping

import pandas as pd

from pgmext.bridge import UnusableColumnError, encode_frame, require_discrete
from pgmext.core import Dataset, PgmextError, TooLargeError

MAX_COLUMNS = 2000
MAX_STATES = 1024  # an edge between two such columns fills the largest CPD that a search proposes


def discrete_data(
    frame: pd.DataFrame | Dataset, states: Mapping[Hashable, Iterable[Hashable]] | None = None
) -> Dataset:
    """Code a DataFrame, with any declared `states`, or say why a search cannot take it."""
    data = frame if isinstance(frame, Dataset) else encode_frame(frame, states=states)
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
    return data
