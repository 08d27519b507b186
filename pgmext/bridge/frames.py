"""DataFrames to `Dataset`, and back."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pgmext.core import MISSING, Dataset, Integers, Labels, Network, PgmextError, unknown


def encode_frame(
    frame: pd.DataFrame,
    variables: Iterable[Hashable] | None = None,
    states: Mapping[Hashable, Iterable[Hashable]] | None = None,
) -> Dataset:
    """Code a table's cells as integers.

    Parameters
    ----------
    frame : DataFrame
        NaN, None and NA are gaps.
    variables : iterable of hashable, optional
        The variables to code, in order; the frame's columns by default. One without a column is
        all gaps. A column that is no variable is an error.
    states : mapping, optional
        Declared states by variable. Any other variable takes its column's categories or, where
        the column is not categorical, its sorted values.

    Examples
    --------
    >>> data = encode_frame(pd.DataFrame({"Dose": [2, None, 1]}))
    >>> data.states, data.codes.tolist()
    (((1, 2),), [[1, -1, 0]])
    """
    if not isinstance(frame, pd.DataFrame):
        raise PgmextError(f"Expected a pandas DataFrame, not {type(frame).__name__}.")
    names = Labels(frame.columns if variables is None else variables)
    positions = [names.code(column, "variable", " among the columns") for column in frame.columns]
    Labels(names[v] for v in positions).require_distinct("column")
    columns = dict(zip(positions, (column for _, column in frame.items()), strict=True))
    declared = states or {}
    own = [Labels(declared.get(name, ())) for name in names]
    rows: dict[int, Integers] = {}
    for v, name in enumerate(names):
        if v in columns:
            found, values = _factorize(columns[v])
            if name not in declared:
                categorical = isinstance(columns[v].dtype, pd.CategoricalDtype)
                own[v] = Labels(values if categorical else sorted_states(values))
            rows[v] = _recode(columns[v], found, values, own[v])
    codes = np.full((len(names), len(frame)), MISSING, _code_type(max(map(len, own), default=0)))
    for v, row in rows.items():
        codes[v] = row
    return Dataset(names, tuple(own), codes)


def decode_frame(data: Dataset, index: pd.Index | None = None) -> pd.DataFrame:
    """The data as a DataFrame of categoricals."""
    columns = {
        v: pd.Categorical.from_codes(codes, label_index(states))
        for v, (states, codes) in enumerate(zip(data.states, data.codes, strict=True))
    }
    frame = pd.DataFrame(columns, index=index)
    frame.columns = label_index(data.variables)
    return frame


def label_index(labels: Iterable[Hashable], name: Hashable = None) -> pd.Index:
    """An index in which a tuple stays one label."""
    return pd.Index(list(labels), name=name, tupleize_cols=False)


def state_index(network: Network, variables: Sequence[int]) -> pd.MultiIndex:
    """A (variable, state) pair for each state of `variables`, in order."""
    # Levels in order of appearance keep pandas from warning about an unsorted index.
    names = [network.variables[v] for v in variables]
    states = [state for v in variables for state in network.states[v]]
    distinct = Labels(dict.fromkeys(states))
    return pd.MultiIndex(
        [label_index(names), label_index(distinct)],
        [
            np.repeat(range(len(names)), network.shape(variables)),
            [distinct.codes[s] for s in states],
        ],
        names=["variable", "state"],
    )


def _code_type(states: int) -> np.dtype[Any]:
    return np.min_scalar_type(-states - 1)


def _factorize(column: pd.Series) -> tuple[Integers, list[Any]]:
    """Each cell's position among the column's distinct values, and those values."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        found, distinct = column.array.codes, column.array.categories
    else:
        found, distinct = pd.factorize(column)
    values = distinct.tolist()
    if all(isinstance(value, float) and value.is_integer() for value in values):
        values = list(map(int, values))  # pandas made them floats to fit a gap in
    return found, values


def sorted_states(values: list[Any]) -> list[Any]:
    """The order of states that nobody declared."""
    try:
        return sorted(values)
    except TypeError:
        return sorted(values, key=repr)


def _recode(column: pd.Series, found: Integers, values: list[Any], states: Labels) -> Integers:
    codes = [states.find(value) for value in values]
    if codes == list(range(len(values))):
        return found.astype(_code_type(len(states)), copy=False)
    strangers = [position for position, code in enumerate(codes) if code is None]
    if strangers and (wrong := np.isin(found, strangers)).any():
        row = int(wrong.argmax())
        where = f" in row {column.index[row]}, column {column.name!r}"
        raise unknown(values[found[row]], states, "state", where)
    lookup = [MISSING if code is None else code for code in (*codes, None)]
    return np.array(lookup, _code_type(len(states))).take(found)


def distinct_rows(codes: Integers, cards: Sequence[int]) -> tuple[Integers, Integers]:
    """Each distinct row of `codes` (variables, rows) once, and every row's position among those.

    >>> distinct_rows(np.array([[1, -1, 1], [0, 0, 0]]), [2, 2])[1]
    array([0, 1, 0])
    """
    keys, bound = np.zeros(codes.shape[1], np.int64), 1
    for column, card in zip(codes, cards, strict=True):
        if bound * (card + 1) > 2**62:  # number the keys afresh before they overflow
            keys, bound = pd.factorize(keys)[0], len(keys)
        keys *= card + 1
        keys += column
        bound *= card + 1
    groups, distinct = pd.factorize(keys)
    members = np.empty(len(distinct), np.intp)
    members[groups] = np.arange(len(groups))
    return codes.take(members, axis=1), groups
