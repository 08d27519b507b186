"""Finding pgmpy's names, and replacing them for a while."""

import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pkgutil import resolve_name
from typing import Any

patch_lock = threading.RLock()
"""Held to patch or restore pgmpy, so that patches come off in the order that they went on."""

enclosing: ContextVar[str | None] = ContextVar("enclosing", default=None)
"""Whether this thread is inside a call that is "judged" or "unjudged", or in the user's code."""


@cache
def load(name: str) -> Any:
    """A name in pgmpy, such as ``inference.VariableElimination``, or None if it is not there."""
    module, _, attribute = f"pgmpy.{name}".rpartition(".")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)  # pgmpy imports its own deprecated modules
        try:
            return resolve_name(f"{module}:{attribute}")
        except (ImportError, AttributeError):
            return None


@contextmanager
def inside(kind: str = "judged") -> Iterator[None]:
    """Keep an audit from taking the calls in the block for the user's."""
    token = enclosing.set(kind)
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
def redirected(function: Any, target: Callable[..., Any]) -> Iterator[None]:
    """Make a function call `target`, under every name by which it was already imported."""

    def forward(*args: Any, _target: Any = None, **options: Any) -> Any:
        return _target(*args, **options)

    original = function.__code__, function.__kwdefaults__
    function.__code__, function.__kwdefaults__ = forward.__code__, {"_target": target}
    function.__wrapped__ = target  # which keeps its signature
    try:
        yield
    finally:
        function.__code__, function.__kwdefaults__ = original
        del function.__wrapped__
