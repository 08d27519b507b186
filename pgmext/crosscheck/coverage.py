"""Which of pgmpy's calls give an answer, and which of those have a judge.

The calls are found by walking the installed pgmpy, so one that nobody thought of is counted as
unchecked and never goes unseen. Only those in no_answer.toml are left out.
"""

import re
import tomllib
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from fnmatch import translate
from functools import cache
from importlib import import_module
from importlib.resources import files
from inspect import isclass, isfunction
from itertools import chain, product
from pkgutil import iter_modules
from typing import Any, NamedTuple

from pgmext.core import PgmextError
from pgmext.crosscheck.comparisons import Comparisons
from pgmext.crosscheck.patching import load

NO_ANSWER = tomllib.loads(files(__package__).joinpath("no_answer.toml").read_text("utf-8"))
PUBLIC = re.compile(r"[^_].*|__(call|eq|ne|r?(add|sub|mul|truediv))__")
# In these packages a subclass is another formula, so it does not inherit its parent's judge.
FORMULAS = re.compile(r"pgmpy\.(ci_tests|metrics|structure_score|estimators\.StructureScore)")


class NotCovered(PgmextError):
    """There is no definition to hold this call's answer against."""


class Judge(NamedTuple):
    """A function that yields comparisons for a call and its answer, and how to use it.

    Attributes
    ----------
    compare : callable
    stored : str
        The attributes in which the call leaves its answer, if it does not return it.
    constructor : bool
        Whether it needs arguments that the constructor does not keep.
    inner : bool
        Whether it also judges the calls that pgmpy makes inside an unjudged one.
    deferred : bool
        Whether an inner call can still be judged when the outer one has ended and its judge has
        declined: no caller changes the receiver or its data.
    writes : bool
        Whether the call writes a file, and so must not be made again.
    """

    compare: Callable[[Any, Any], Comparisons]
    stored: str = ""
    constructor: bool = False
    inner: bool = True
    deferred: bool = False
    writes: bool = False


_entries: dict[tuple[str, str], Judge] = {}


def judges(package: str, owners: str, methods: str, **options: Any) -> Callable[[Any], Any]:
    """Enter a function as the `Judge` of each of `methods`, on each class or module in `owners`."""

    def enter(compare: Any) -> Any:
        for owner, method in product(owners.split(), methods.split()):
            _entries[f"{package}.{owner}", method] = Judge(compare, **options)
        return compare

    return enter


@cache
def judged_calls() -> dict[tuple[Any, str], Judge]:
    """The judges, by class or module and method."""
    package = import_module("pgmext.crosscheck.audited_calls")
    for family in iter_modules(package.__path__, f"{package.__name__}."):
        import_module(family.name)
    return {(load(owner), method): judge for (owner, method), judge in _entries.items()}


@cache
def judge_of(kind: Any, method: str, owner: Any = None) -> Judge | None:
    """The judge of a method of the class or module `kind`, as `owner` defines it."""
    owner = owner or definer(kind, method)
    for base in getattr(kind, "__mro__", [kind]):
        judge = judged_calls().get((base, method))
        applies = base is kind or not FORMULAS.match(base.__module__)
        if judge and applies and definer(base, method) is owner:
            return judge
    return None


def definer(kind: Any, method: str) -> Any:
    """The class or module whose definition of `method` applies to `kind`."""
    return next((base for base in getattr(kind, "__mro__", [kind]) if method in vars(base)), None)


def call_name(kind: Any, method: str) -> str:
    return f"{kind.__name__.rpartition('.')[2]}.{method}"


@cache
def answering_calls() -> list[tuple[Any, str]]:
    """Each public method and function of pgmpy that gives an answer, with its class or module."""
    silent = re.compile("|".join(map(translate, " ".join(NO_ANSWER["calls"].values()).split())))
    judged = {(definer(kind, method), method) for kind, method in judged_calls()}
    calls = dict.fromkeys(call for module in _modules("pgmpy") for call in _public_calls(module))
    return [call for call in calls if call in judged or not silent.match(call_name(*call))]


def _public_calls(module: Any) -> Iterator[tuple[Any, str]]:
    def is_own(value: Any) -> bool:
        return getattr(value, "__module__", None) == module.__name__

    classes = [value for value in vars(module).values() if isclass(value) and is_own(value)]
    for owner in (module, *classes):
        for name, value in vars(owner).items():
            is_call = isfunction(getattr(value, "__func__", value))
            if is_call and PUBLIC.fullmatch(name) and (isclass(owner) or is_own(value)):
                yield owner, name


def _modules(name: str) -> list[Any]:
    """A package and all below it, except what needs a library that is not installed."""
    modules = []
    with warnings.catch_warnings(action="ignore"), suppress(ImportError):
        modules.append(import_module(name))
        for child in iter_modules(getattr(modules[0], "__path__", ()), f"{name}."):
            if child.name.removeprefix("pgmpy.") not in chain(*NO_ANSWER["modules"].values()):
                modules += _modules(child.name)
    return modules
