"""Data in memory, in chunks or in a Dask DataFrame. Counts add, so all three are sums."""

import sys
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial, reduce
from operator import add
from os import PathLike
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from pgmext.bridge import decode_frame, encode_frame
from pgmext.core import Dataset, Floats, Labels, PgmextError, listing, progress, suggestion, unknown

T = TypeVar("T")

_FAN_IN = 8  # results that one Dask task adds up


@dataclass(frozen=True, eq=False)
class Chunk:
    """Some of the rows, and the place of their chunk among the others."""

    frame: pd.DataFrame
    sample_weight: Any
    number: int = 0

    def encode(
        self, variables: Labels, states: Mapping[Hashable, Labels], latents: Iterable[Hashable]
    ) -> Dataset:
        """The columns of `variables`, of which only `latents` may be absent."""
        columns = self.frame.columns.tolist()
        codes = [variables.find(column) for column in columns]
        present = {*codes, *map(variables.find, latents)}
        if absent := [name for v, name in enumerate(variables) if v not in present]:
            raise PgmextError(
                f"The data has no column for {listing(absent)}."
                f"{suggestion(absent[0], self.other_columns(variables))} "
                f"Columns: {listing(columns) or 'none'}. "
                "A variable that is never observed must be declared latent."
            )
        used = [v is not None for v in codes]
        return encode_frame(self.frame if all(used) else self.frame.loc[:, used], variables, states)

    def other_columns(self, variables: Labels) -> list[Hashable]:
        """The columns that hold neither a variable nor the weights."""
        weight = [self.sample_weight] if isinstance(self.sample_weight, str) else []
        columns = self.frame.columns.tolist()
        return [name for name in columns if variables.find(name) is None and name not in weight]

    def weights(self) -> Floats | None:
        """The checked weight of each row."""
        given, index = self.sample_weight, self.frame.index
        if given is None:
            return None
        if isinstance(given, str):
            if given not in self.frame:
                raise unknown(given, self.frame.columns.tolist(), "column", " for the weights")
            given = self.frame[given]
        elif isinstance(given, pd.Series) and _reordered(given.index, index):
            raise PgmextError(
                "sample_weight lists the data's rows in another order. Pass "
                "weights.loc[data.index] to match by label, or weights.to_numpy() by position."
            )
        try:
            weights = np.asarray(given, np.float64)
        except (TypeError, ValueError) as error:
            raise PgmextError(f"The weights must be numbers: {error}.") from None
        if weights.shape != index.shape:
            raise PgmextError(
                f"Expected a weight for each of the {len(index):,} rows, "
                f"not an array of shape {weights.shape}."
            )
        if (bad := ~(np.isfinite(weights) & (weights >= 0))).any():
            raise PgmextError(
                f"Row {index[bad.argmax()]} has the weight {weights[bad.argmax()]:g}. "
                "Weights must be finite and not negative."
            )
        return weights


class ChunkedData:
    """The rows to learn from.

    Parameters
    ----------
    data : DataFrame, Dataset, Dask DataFrame, iterable of DataFrame, or a function returning one
    sample_weight : array_like or str, optional
        A weight for each row of a DataFrame, or the name of the column that holds them.
    repeated : bool
        The rows will be read many times, so refuse a generator or a reader before using it up.

    Attributes
    ----------
    whole : Chunk or None
        All the rows, if they are in memory.
    """

    def __init__(self, data: Any, sample_weight: Any = None, repeated: bool = False) -> None:
        self._data = decode_frame(data) if isinstance(data, Dataset) else data
        self.sample_weight = sample_weight
        self.whole = None
        if isinstance(self._data, pd.DataFrame):
            self.whole = Chunk(self._data, sample_weight)
        elif isinstance(data, str | PathLike):
            raise PgmextError(f"Expected data, not the path {str(data)!r}. Use read_data(path).")
        elif not (isinstance(data, Iterable) or callable(data)):
            raise _not_data(data)
        elif not isinstance(sample_weight, str | None):
            raise PgmextError(
                "With chunks or Dask, sample_weight must be the name of a column of weights."
            )
        elif repeated and isinstance(data, Iterator):
            raise PgmextError(
                "EM reads the chunks once an iteration, and an iterator can be read only once. "
                "Pass a list of DataFrames, or a function that starts reading afresh, "
                "such as lambda: pd.read_csv(path, chunksize=100_000)."
            )
        dask = sys.modules.get("dask.dataframe")  # no data can be Dask's unless it is imported
        self._partitions = data.to_delayed() if dask and isinstance(data, dask.DataFrame) else []

    def total(self, job: Callable[[Chunk], T]) -> T:
        """The sum of `job` over the chunks, with one of them in memory at a time."""
        if self.whole is not None:
            return job(self.whole)
        if not self._partitions:
            return reduce(add, map(job, self._chunks()))
        from dask.delayed import delayed

        run, add_up = delayed(job), delayed(partial(reduce, add))
        parts = enumerate(self._partitions)
        sums = [run(delayed(Chunk)(part, self.sample_weight, number)) for number, part in parts]
        while len(sums) > 1:
            sums = [add_up(sums[i : i + _FAN_IN]) for i in range(0, len(sums), _FAN_IN)]
        return sums[0].compute()

    def _chunks(self) -> Iterator[Chunk]:
        frames = self._data if isinstance(self._data, Iterable) else self._data()
        if not isinstance(frames, Iterable):
            raise _not_data(frames)
        number = None
        for number, frame in enumerate(progress(frames, "Chunks")):
            if not isinstance(frame, pd.DataFrame):
                raise _not_data(frames, f" of {type(frame).__name__}")
            yield Chunk(frame, self.sample_weight, number)
        if number is None:
            raise PgmextError("The data gave no chunks. Was it an iterator that is used up?")


def _reordered(one: pd.Index, other: pd.Index) -> bool:
    return not one.equals(other) and len(one) == len(other) and bool(one.isin(other).all())


def _not_data(data: Any, holding: str = "") -> PgmextError:
    return PgmextError(
        "Expected a pandas DataFrame, an iterable of them or a Dask DataFrame, "
        f"not {type(data).__name__}{holding}."
    )
