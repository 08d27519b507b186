"""The known faults of pgmpy, as faults.toml lists them."""

import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from pgmext.core import unknown


@dataclass(frozen=True)
class Fault:
    """An entry of faults.toml, whose head says what each field means."""

    name: str
    kind: str
    summary: str
    instead: str
    code: str
    calls: str = ""
    right: str = ""
    may_refuse: bool = False


@cache
def _read() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("faults.toml").read_text("utf-8"))


def prelude() -> str:
    """The code that every case starts with."""
    return _read()["prelude"]


@cache
def faults() -> dict[str, Fault]:
    return {name: Fault(name, **fields) for name, fields in _read()["faults"].items()}


def fault_names(names: str | Iterable[str]) -> tuple[str, ...]:
    """One name or several, checked against the catalogue."""
    names = (names,) if isinstance(names, str) else tuple(names)
    for name in names:
        if name not in faults():
            raise unknown(name, list(faults()), "fault")
    return names
