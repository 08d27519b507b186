"""Answers pinned in a file, so that an upgrade or an export cannot change them unnoticed."""

import json
import re
from collections.abc import Iterator
from hashlib import sha256
from itertools import accumulate, product
from math import isclose
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from pgmext.bridge import as_network
from pgmext.core import Network, ParseError, PgmextError, write_atomically

VERSION = 2  # of the file's layout and the results' fields
MOST_LINES = 10  # in a failure

# The fields that results have gained since version 1, and those that had other names in it.
_GAINED = {
    *("by_em", "can_matter", "degree_without_outliers", "edges", "effect", "effective_rows"),
    *("evidence", "factors", "fixed_by_user", "log_likelihoods", "model", "numbers", "outliers"),
    *("paths", "price", "probability", "share", "share_error", "strict", "unseen_distributions"),
}
_RENAMED = {
    "cpds": "tables",
    "distribution": "column",
    "states": "cell",
    "unseen_distributions": "empty_columns",
}
# The fields that are differences, in which version 1 may hold rounding noise in place of zero.
_DIFFERENCES = re.compile(
    r"ceiling|conflict|factorisation_error|log_probability|margin|synergy"
    r"|(covariance|gains|values): .*"
    r"|(findings|table): \d+: (change|contribution|derivative|weight)"
)


class _ResultKey(str):
    """A key that leads into a pgmext result."""


class _DifferenceKey(_ResultKey):
    """One that leads to a field in `_DIFFERENCES`."""


class Snapshot:
    """The ``pgm_snapshot`` fixture: call it with each answer to be pinned.

    Examples
    --------
    >>> from pathlib import Path
    >>> snapshot = Snapshot(Path("pinned.json"), update=True)
    >>> snapshot({"A": "active"}, "best")
    >>> snapshot.save()
    >>> Snapshot(snapshot.path)({"A": "inactive"}, "best")
    Traceback (most recent call last):
    AssertionError: 'best' is not as pinned ...
    """

    def __init__(self, path: Path, update: bool = False) -> None:
        self.path, self.update = path, update
        self.answers: dict[str, dict[str, Any]] = {}

    def __call__(self, answer: Any, name: str | None = None, tolerance: float = 1e-9) -> None:
        """Hold an answer against the pinned one, by label and whatever the order.

        Parameters
        ----------
        answer : object
            A Bayesian network, factor, DataFrame, Series, number, label or pgmext result, or a
            dict or list of them.
        name : str, optional
            By default, answers are numbered in the order given.
        tolerance : float
            Absolute, or relative for numbers above one. Zero equals only zero.
        """
        __tracebackhide__ = True
        name = f"answer {len(self.answers) + 1}" if name is None else str(name)
        if name in self.answers:
            raise PgmextError(f"This test has already used the name {name!r}.")
        entries = list(_entries(answer, ""))
        values = dict(sorted(entries, key=lambda entry: entry[0]))
        if len(values) < len(entries):
            raise PgmextError(f"Two values in {name!r} have the same labels.")
        self.answers[name] = values
        if self.update:
            return
        version, answers = self._pinned()
        pinned = answers.get(name)
        if pinned is None:
            raise AssertionError(f"{name!r} is not pinned in {self.path}. Run pytest --pgm-update.")
        if version == 1:
            values = _as_in_version_1(values, pinned, tolerance)
        changes = [
            f"  {key or 'value'}: was {pinned.get(key, 'absent')}, is {values.get(key, 'absent')}"
            for key in sorted(pinned.keys() | values.keys())
            if not (key in pinned and key in values and _same(pinned[key], values[key], tolerance))
        ]
        if changes:
            head = f"{name!r} is not as pinned in {self.path}. Values changed: {len(changes)}."
            tail = "If that is meant, run pytest --pgm-update."
            raise AssertionError("\n".join([head, *changes[:MOST_LINES], tail]))

    def save(self) -> None:
        """Write the answers, if they were to be updated."""
        if self.update and self.answers:
            content = {"version": VERSION, "answers": self.answers}
            self.path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(self.path, f"{json.dumps(content, indent=1)}\n".encode())

    def _pinned(self) -> tuple[int, dict[str, dict[str, Any]]]:
        try:
            content = json.loads(self.path.read_bytes())
        except FileNotFoundError:
            return VERSION, {}
        except ValueError as error:
            raise ParseError(f"it is not JSON: {error}", self.path) from None
        match content:
            case {"version": version, "answers": dict(answers)} if version in (1, VERSION):
                return version, answers
        raise ParseError(f"it is not a snapshot of version 1 or {VERSION}.", self.path)


def snapshot_path(module: Path, test: str) -> Path:
    """A test's own file. Names that a file system would spoil or confuse get a digest."""
    stem = re.sub(r"[^a-z0-9_]+", "-", test.lower())[:80].strip("-")
    if stem != test:
        stem += "-" + sha256(test.encode()).hexdigest()[:8]
    return module.parent / "pgm_snapshots" / module.stem / f"{stem}.json"


def _as_in_version_1(
    values: dict[str, Any], pinned: dict[str, Any], tolerance: float
) -> dict[str, Any]:
    """The values under their old keys, without the fields that could not be pinned then.

    A difference takes its pinned value if that is within `tolerance`, even where one is zero.
    """
    known = {head for key in pinned for head in accumulate(key.split(": "), _joined)}
    migrated = {}
    for key, value in values.items():
        head, parts = "", key.split(": ") if isinstance(key, _ResultKey) else ()
        for part in parts:
            spellings = (_joined(head, name) for name in (part, _RENAMED.get(part, part)))
            old = next(filter(known.__contains__, spellings), None)
            if old is None and part in _GAINED and (not head or head in known):
                break
            head = old or _joined(head, part)
        else:
            was = pinned.get(head)
            is_noise = isinstance(key, _DifferenceKey) and _close(was, value, tolerance)
            migrated[head or key] = was if is_noise else value
    return migrated


def _entries(answer: Any, key: str) -> Iterator[tuple[str, Any]]:
    """Each number or label in an answer, under a key made of the labels that lead to it."""
    if isinstance(answer, Network) or hasattr(answer, "cpds"):
        network = as_network(answer)
        for v, cpd in enumerate(network.cpds):
            family = network.family(v)
            axes = [(network.variables[u], network.states[u]) for u in family]
            # "table of" is how files of version 1 spell it.
            yield from _array_entries(cpd, axes, _joined(key, f"table of {network.variables[v]}"))
    elif hasattr(answer, "state_names") and hasattr(answer, "values"):
        axes = [(name, answer.state_names[name]) for name in answer.variables]
        yield from _array_entries(answer.values, axes, key)
    elif hasattr(answer, "items"):  # pandas' objects too
        for label, part in answer.items():
            yield from _entries(part, _joined(key, label))
    elif hasattr(answer, "to_dict"):
        for field, value in _entries(answer.to_dict(), ""):
            kind = _DifferenceKey if _DIFFERENCES.fullmatch(field) else _ResultKey
            yield kind(_joined(key, field)), value
    elif hasattr(answer, "adj") or hasattr(answer, "fit"):  # whose text says next to nothing
        raise PgmextError(
            f"A {type(answer).__name__} cannot be pinned whole. Pin its parts, such as "
            "set(graph.edges), model.factors or estimator.result_."
        )
    elif isinstance(answer, np.ndarray | np.generic):
        yield from _entries(answer.tolist(), key)
    elif isinstance(answer, list | tuple):
        yield from _entries(dict(enumerate(answer)), key)
    elif isinstance(answer, set | frozenset):
        yield from _entries(sorted(map(str, answer)), key)
    elif isinstance(answer, Real) and not isinstance(answer, int) and np.isfinite(float(answer)):
        yield key, float(f"{float(answer):.14g}")  # the last digits change from run to run
    else:
        yield key, answer if answer is None or isinstance(answer, int) else str(answer)


def _array_entries(values: Any, axes: list[tuple[Any, Any]], key: str) -> Iterator[tuple[str, Any]]:
    labels = product(*([f"{name}={state}" for state in states] for name, states in axes))
    for findings, value in zip(labels, np.ravel(values).tolist(), strict=True):
        yield from _entries(value, _joined(key, ", ".join(sorted(findings))))


def _joined(key: str, label: object) -> str:
    return f"{key}: {label}" if key else str(label)


def _same(pinned: Any, value: Any, tolerance: float) -> bool:
    if _close(pinned, value, tolerance):
        return (pinned == 0) == (value == 0)
    return str(pinned) == str(value)  # whole-number states come back from a file as strings


def _close(pinned: Any, value: Any, tolerance: float) -> bool:
    are_numbers = isinstance(pinned, Real) and isinstance(value, Real)
    return are_numbers and isclose(pinned, value, rel_tol=tolerance, abs_tol=tolerance)
