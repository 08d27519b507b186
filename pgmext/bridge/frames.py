"""DataFrames to `Dataset`, and back."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pgmext.core import MISSING, Dataset, Floats, Integers, Labels, Network, PgmextError, unknown
from pgmext.core.arrays import code_type
from pgmext.core.intervals import Interval, as_number, intervals_of, locate

_AS_MISSING = "To treat it as a missing value, set on_unknown='missing' (--on-unknown missing)."


def encode_frame(
    frame: pd.DataFrame,
    variables: Iterable[Hashable] | None = None,
    states: Mapping[Hashable, Iterable[Hashable]] | Network | None = None,
    *,
    on_unknown: str | None = None,
) -> Dataset:
    """Code a DataFrame's cells as integers.

    Parameters
    ----------
    frame : DataFrame
        NaN, None and NA are missing values.
    variables : iterable of hashable, optional
        The variables to code, in order; the frame's columns by default. One without a column is
        all missing. A column that is no variable is an error.
    states : mapping or Network, optional
        Declared states by variable. Where they are intervals, by their names or by a network's
        bounds, a number finds its own. Any other variable takes its column's categories or, where
        the column is not categorical, its sorted values.
    on_unknown : {"error", "missing"}, optional
        What to make of a value that is not among the declared states. With "error" the message
        names this setting, so leave it out unless the user can set it.

    Examples
    --------
    >>> data = encode_frame(pd.DataFrame({"Dose": [2, None, 1]}))
    >>> data.states, data.codes.tolist()
    (((1, 2),), [[1, -1, 0]])
    >>> encode_frame(pd.DataFrame({"Age": [63, 8]}), states={"Age": ["<18", "18+"]}).codes
    array([[1, 0]], dtype=int8)
    """
    if not isinstance(frame, pd.DataFrame):
        raise PgmextError(f"Expected a pandas DataFrame, not {type(frame).__name__}.")
    if on_unknown not in (None, "error", "missing"):
        raise PgmextError(f"on_unknown must be 'error' or 'missing', not {on_unknown!r}.")
    names = Labels(frame.columns if variables is None else variables)
    positions = [names.code(column, "variable", " among the columns") for column in frame.columns]
    Labels(names[v] for v in positions).require_distinct("column")
    columns = dict(zip(positions, (column for _, column in frame.items()), strict=True))
    declared = states.states_by_label if isinstance(states, Network) else states or {}
    labels = [Labels(declared.get(name, ())) for name in names]
    coded: dict[int, Integers] = {}
    undeclared, unknown_cells = [], 0
    for v, column in sorted(columns.items()):
        if isinstance(states, Network):
            intervals = states.intervals(states.variable(names[v]))
        else:
            intervals = intervals_of(labels[v])
        if intervals:
            coded[v], unknown_rows = _locate(column, labels[v], intervals)
        else:
            indices, values = _factorize(column)
            if names[v] not in declared:
                is_categorical = isinstance(column.dtype, pd.CategoricalDtype)
                labels[v] = Labels(values if is_categorical else sorted_states(values))
                undeclared += [] if is_categorical else [v]
            coded[v], unknown_rows = _recode(indices, list(map(labels[v].find, values)), labels[v])
        unknown_cells += len(unknown_rows)
        if len(unknown_rows) and on_unknown != "missing":
            row = unknown_rows[0]
            indices, values = _factorize(column)
            value = values[indices[row]]
            where = f" in row {column.index[row]}, column {column.name!r}"
            error = unknown(value, labels[v], "state", where)
            raise PgmextError(f"{error} {_AS_MISSING}") if on_unknown else error
    codes = np.full((len(names), len(frame)), MISSING, code_type(max(map(len, labels), default=0)))
    for v, column_codes in coded.items():
        codes[v] = column_codes
    return Dataset(names, tuple(labels), codes, tuple(undeclared), unknown_cells)


def decode_frame(data: Dataset, index: pd.Index | None = None) -> pd.DataFrame:
    """The data as a DataFrame of categoricals."""
    columns = {}
    for v, states in enumerate(map(label_index, data.states)):
        if states.hasnans:
            name = data.variables[v]
            raise PgmextError(f"A state of {name!r} is None or NaN: a missing value to pandas.")
        columns[v] = pd.Categorical.from_codes(data.codes[v], states)
    frame = pd.DataFrame(columns, index=index)
    frame.columns = label_index(data.variables)
    return frame


def label_index(labels: Iterable[Hashable], name: Hashable = None) -> pd.Index:
    """An index in which a tuple stays one label."""
    return pd.Index(list(labels), name=name, tupleize_cols=False)


def configuration_index(network: Network, variables: Sequence[int]) -> pd.Index:
    """Every configuration of one or more `variables`, with a level named after each."""
    levels = [label_index(network.states[v], network.variables[v]) for v in variables]
    return pd.MultiIndex.from_product(levels) if levels[1:] else levels[0]


def state_index(network: Network, variables: Sequence[int]) -> pd.MultiIndex:
    """A (variable, state) pair for each state of `variables`, in order."""
    # Levels in order of appearance keep pandas from warning about an unsorted index.
    names = network.labels(variables)
    states = [state for v in variables for state in network.states[v]]
    distinct = Labels(dict.fromkeys(states))
    owners = np.repeat(range(len(names)), network.shape(variables))
    levels, codes = [label_index(names), label_index(distinct)], [distinct.codes[s] for s in states]
    return pd.MultiIndex(levels, [owners, codes], names=["variable", "state"])


def _factorize(column: pd.Series) -> tuple[Integers, list[Any]]:
    """Each cell's position among the column's distinct values, and those values."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        indices, distinct = column.array.codes, column.array.categories
    else:
        indices, distinct = pd.factorize(column)
    values = distinct.tolist()
    if all(isinstance(value, float) and value.is_integer() for value in values):
        values = list(map(int, values))  # pandas made them floats to hold a NaN
    return indices, values


def sorted_states(values: list[Any]) -> list[Any]:
    """The order of states that nobody declared."""
    try:
        return sorted(values)
    except TypeError:
        return sorted(values, key=repr)


def as_floats(column: pd.Series) -> Floats:
    """A column of numbers, with NaN for a missing value."""
    if column.dtype in ("float32", "Float32"):  # whose 2.3 must not fall below a cut point of 2.3
        indices, distinct = pd.factorize(column)
        decimals = np.asarray(distinct, np.float32).astype(str).astype(float)
        return np.append(decimals, np.nan)[indices]
    return column.to_numpy(np.float64, na_value=np.nan)


def _locate(
    column: pd.Series, states: Labels, intervals: list[Interval]
) -> tuple[Integers, Integers]:
    """`_recode` where a cell may also be a number. As in a single query, a state's name wins."""
    if column.dtype.kind in "iuf" and all(as_number(state) is None for state in states):
        positions = locate(intervals, numbers := as_floats(column))
        return positions, np.flatnonzero((positions == MISSING) & ~np.isnan(numbers))
    indices, values = _factorize(column)
    holders = locate(intervals, np.array(list(map(as_number, values)), float)).tolist()
    codes = [
        holder if (code := states.find(value)) is None and holder != MISSING else code
        for value, holder in zip(values, holders, strict=True)
    ]
    return _recode(indices, codes, states)


def _recode(
    indices: Integers, codes: list[int | None], states: Labels
) -> tuple[Integers, Integers]:
    """Each cell's code, from each value's, and the rows that are missing for holding no state."""
    strangers = [index for index, code in enumerate(codes) if code is None]
    unknown_rows = np.flatnonzero(np.isin(indices, strangers) if strangers else [])
    if codes == list(range(len(codes))):
        return indices.astype(code_type(len(states)), copy=False), unknown_rows
    lookup = [MISSING if code is None else code for code in (*codes, None)]
    return np.array(lookup, code_type(len(states))).take(indices), unknown_rows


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
