"""Checks that fail a test with their whole report."""

from collections.abc import Iterable
from typing import Any

from pgmext.bridge import Model
from pgmext.crosscheck import compare_networks, cross_check


def assert_agrees(
    model: Model,
    data: Any = None,
    seed: int = 0,
    engine: type | None = None,
    allow: str | Iterable[str] = (),
    *,
    max_memory: float | None = None,
) -> None:
    """Fail unless `pgmext.cross_check`, which takes the same arguments, finds nothing wrong.

    Examples
    --------
    >>> import pgmext as px
    >>> assert_agrees(px.example_network("gene"), engine=px.ExactInference)
    """
    __tracebackhide__ = True
    log = cross_check(model, data, seed, engine, allow, max_memory=max_memory)
    if not log:
        raise AssertionError(str(log))


def assert_same_network(a: Model, b: Model, tolerance: float = 1e-9) -> None:
    """Fail unless two networks have the same variables, states, edges and CPDs, in any order.

    This asks more than ``compare_networks(a, b).ok``, which is content with the same distribution.

    Examples
    --------
    >>> import pgmext as px
    >>> assert_same_network(px.example_network("gene"), px.example_network("gene"))
    """
    __tracebackhide__ = True
    comparison = compare_networks(a, b, tolerance)
    if comparison.labels or comparison.edges or comparison.cells:
        raise AssertionError(f"The networks differ.\n\n{comparison}")
