"""Any result as the dictionaries, lists, strings and finite numbers of strict JSON."""

import dataclasses
import math
import sys
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any

from pgmext import core


def public_fields(result: Any) -> dict[str, Any]:
    """A dataclass's fields, but for those named with an underscore or marked ``repr=False``."""
    fields = dataclasses.fields(result) if dataclasses.is_dataclass(result) else ()
    return {f.name: getattr(result, f.name) for f in fields if f.repr and f.name[0] != "_"}


def jsonable(value: Any) -> Any:
    """`value` in JSON's types.

    NaN becomes None. An infinity becomes a string that Python's ``float`` and JavaScript's
    ``Number`` read back, and a fraction one that ``Fraction`` does. A DataFrame becomes its rows.

    >>> jsonable({1: (0.5, math.nan), "1": -math.inf})
    {'1': [0.5, None], "'1'": '-Infinity'}
    """
    pandas = sys.modules.get("pandas")  # no value can be its object unless it is imported
    match value:
        case None | bool() | int() | str():
            return value
        case float() if math.isinf(value):
            return "Infinity" if value > 0 else "-Infinity"
        case float():
            return None if math.isnan(value) else float(value)
        case complex():
            return jsonable({"real": value.real, "imag": value.imag})
        case _ if pandas and isinstance(value, pandas.DataFrame):
            return _rows(value)
        case _ if pandas and isinstance(value, pandas.Series):
            return _object(value.index, value)
        case _ if pandas and (value is pandas.NA or value is pandas.NaT):
            return None
        case _ if hasattr(value, "to_dict"):
            return jsonable(value.to_dict())
        case Mapping():
            return _object(value, value.values())
        case _ if dataclasses.is_dataclass(value):
            return jsonable(public_fields(value))
        case tuple() if hasattr(value, "_asdict"):
            return jsonable(value._asdict())
        case Set():
            return sorted(map(jsonable, value), key=str)
        case _ if hasattr(value, "dtype") and hasattr(value, "tolist"):
            # numpy would leave a long double as it is, and make a date a count of nanoseconds.
            plain = {"f": float, "c": complex, "M": str, "m": str}.get(value.dtype.kind)
            return jsonable((value.astype(plain) if plain else value).tolist())
        case Sequence() if not isinstance(value, bytes):
            return list(map(jsonable, value))
        case core.Dag(variables=names):
            edges = [(names[parent], names[child]) for parent, child in value.edges]
            return jsonable({"nodes": names, "edges": edges})
        case _ if hasattr(value, "nodes") and hasattr(value, "edges"):
            return jsonable({"nodes": list(value.nodes), "edges": list(value.edges)})
    return str(value)


def _rows(frame: Any) -> list[dict[str, Any]]:
    index = frame.index
    if index.names == [None] and list(index) == list(range(len(index))):
        return [_object(frame.columns, row) for row in frame.itertuples(index=False, name=None)]
    name = "index" if index.name is None else index.name
    return [_object([name, *frame.columns], row) for row in frame.itertuples(name=None)]


def _object(labels: Iterable[Any], values: Iterable[Any]) -> dict[str, Any]:
    """Keys must be strings, so labels that are spelled alike are quoted, or else numbered."""
    labels = list(labels)
    names = [label if isinstance(label, str) else str(_plain(label)) for label in labels]
    uses = Counter(names)
    entries: dict[str, Any] = {}
    copies: Counter[str] = Counter()
    for label, name, value in zip(labels, names, values, strict=True):
        key = name = repr(name) if uses[name] > 1 and isinstance(label, str) else name
        while key in entries:
            copies[name] += 1
            key = f"{name} ({copies[name] + 1})"
        entries[key] = jsonable(value)
    return entries


def _plain(label: Any) -> Any:
    """A label whose spelling depends on neither the hash seed nor numpy's types."""
    if isinstance(label, tuple):
        return tuple(map(_plain, label))
    if isinstance(label, frozenset):
        return sorted(map(_plain, label), key=str)
    return label.tolist() if hasattr(label, "tolist") else label
