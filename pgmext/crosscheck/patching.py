"""Finding pgmpy's names, and replacing or silencing them for a while."""

import io
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr
from contextvars import ContextVar
from functools import cache
from pkgutil import resolve_name
from types import FunctionType
from typing import Any

patch_lock = threading.RLock()
"""Held to patch or restore pgmpy, so that patches come off in the order that they went on."""

enclosing: ContextVar[str | dict[Any, Any]] = ContextVar("enclosing", default="user")
"""What this thread is inside, which decides what an audit does with a call made there.

It is the "user"'s code, an "unjudged" call of pgmpy, or work that is "hidden" from audits. Inside a
call that has a judge it is a dict, in which inner calls wait in case that judge declines.
"""


@cache
def load(name: str) -> Any:
    """A name in pgmpy, such as ``inference.VariableElimination``, or None if it is not there."""
    module, _, attribute = f"pgmpy.{name}".rpartition(".")
    try:
        with warnings.catch_warnings(action="ignore"):  # pgmpy imports its own deprecated modules
            return resolve_name(f"{module}:{attribute}")
    except (ImportError, AttributeError):
        return None


@contextmanager
def silenced() -> Iterator[None]:
    """Hide pgmpy's warnings, and the progress bars that it has no switch for."""
    with warnings.catch_warnings(action="ignore"), redirect_stderr(io.StringIO()):
        yield


@contextmanager
def inside(place: str | dict[Any, Any]) -> Iterator[None]:
    """Set `enclosing` for the block."""
    token = enclosing.set(place)
    try:
        yield
    finally:
        enclosing.reset(token)


@contextmanager
def patched(owner: Any, name: str, value: Any) -> Iterator[None]:
    """Replace an attribute that `owner` defines itself."""
    original = vars(owner)[name]
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, original)


@contextmanager
def redirected(function: Any, wrap: Callable[[Any], Any]) -> Iterator[None]:
    """Make a function behave as ``wrap(function)``, under every name by which it was imported."""
    body = FunctionType(function.__code__, function.__globals__, None, function.__defaults__)
    body.__kwdefaults__ = function.__kwdefaults__

    def forward(*args: Any, _target: Any = None, **options: Any) -> Any:
        return _target(*args, **options)

    function.__wrapped__ = target = wrap(body)  # which keeps its signature
    function.__code__, function.__kwdefaults__ = forward.__code__, {"_target": target}
    try:
        yield
    finally:
        function.__code__, function.__kwdefaults__ = body.__code__, body.__kwdefaults__
        del function.__wrapped__
