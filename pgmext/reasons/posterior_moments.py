"""Expectations and covariances under a posterior.

A quantity that depends on a few variables needs only their joint posterior: E[f] = Σ f(x) P(x | e).
A covariance needs the joint of two quantities' variables, so the full joint is never built.
"""

import inspect
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import combinations_with_replacement, product
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from pgmext.bridge import label_index
from pgmext.core import Captions, Floats, Network, PgmextError, check_memory
from pgmext.engine import ModelOrEngine, prepare
from pgmext.engine.conflicts import narrowing
from pgmext.reasons.reporting import Findings
from pgmext.report import Blocks, Heading, Reportable, Table, format_number


@dataclass(frozen=True, eq=False)
class PosteriorMoments(Reportable):
    """The first two moments of some numeric quantities.

    Attributes
    ----------
    evidence : dict
    mean : Series
    covariance : DataFrame
    do : dict
    """

    evidence: Findings
    mean: pd.Series
    covariance: pd.DataFrame
    do: Findings
    _network: Network

    @property
    def std(self) -> pd.Series:
        """The standard deviations."""
        return pd.Series(np.sqrt(np.diag(self.covariance)), self.mean.index, name="std")

    def _blocks(self) -> Blocks:
        given = Captions(self._network).spell(self.evidence, 12, self.do)
        names, covariance = list(self.mean.index), self.covariance.to_numpy()
        numbers = np.column_stack([self.mean.to_numpy(), covariance.diagonal() ** 0.5, covariance])
        rows = [[name, *map(format_number, row)] for name, row in zip(names, numbers, strict=True)]
        yield Heading(f"Moments given {given}" if given else "Moments")
        yield Table(["", "mean", "std", *(f"covariance with {name}" for name in names)], rows)


def moments(
    model: ModelOrEngine,
    quantities: Any,
    evidence: Mapping[Any, Any] | None = None,
    *,
    do: Mapping[Any, Any] | None = None,
    max_memory: float | None = None,
) -> PosteriorMoments:
    """The expectation and covariance of numeric variables, or of functions of variables.

    Parameters
    ----------
    model : DiscreteBayesianNetwork or ExactInference
    quantities : hashable, list or mapping
        One or more variables whose states are numbers. Or a mapping from a name of your choice to
        such a variable, to a function whose parameters without defaults are named after variables
        and receive their states, or to a pair of a list of variables and a function of them.
    evidence : mapping, optional
    do : mapping, optional
        States set by intervention.
    max_memory : float
        In bytes.

    Returns
    -------
    PosteriorMoments

    See Also
    --------
    decide : The action whose loss has the least expectation.

    Examples
    --------
    >>> import pgmext as px
    >>> on = {"a": lambda A: A == "active", "b": (["B"], lambda state: state == "active")}
    >>> result = px.moments(px.example_network("gene"), on, {"C": "active"})
    >>> print(round(result.mean["a"], 3), round(result.covariance.loc["a", "b"], 3))
    0.514 -0.09
    """
    if callable(quantities):
        quantities = {"f": quantities}
    is_named = isinstance(quantities, Mapping)
    about = [_as_function(f)[0] for f in quantities.values()] if is_named else [quantities]
    engine, query = prepare(model, None, evidence, do, max_memory, markov=True, about=about)
    network = query.network
    if not is_named:
        quantities = {name: name for name in network.labels(network.select(quantities))}
    if not quantities:
        raise PgmextError("Give at least one variable or function.")
    factors = [_tabulated(network, name, f, engine.max_memory) for name, f in quantities.items()]

    joint = cache(lambda *scope: engine.joint(scope, query.evidence))
    with narrowing(engine, query):
        means = [np.vdot(joint(*scope), values) for scope, values in factors]
    covariance = np.zeros((len(factors), len(factors)))
    for i, j in combinations_with_replacement(range(len(factors)), 2):
        axis = {v: index for index, v in enumerate(dict.fromkeys(factors[i][0] + factors[j][0]))}
        operands: list[Any] = [joint(*axis), list(axis.values())]
        for k in (i, j):  # centred first, so that a large mean costs no digits
            operands += [factors[k][1] - means[k], [axis[v] for v in factors[k][0]]]
        covariance[i, j] = covariance[j, i] = np.einsum(*operands, [])
    std = np.sqrt(covariance.diagonal())
    covariance[np.abs(covariance) < 1e-14 * np.outer(std, std)] = 0  # it is only rounding
    names = label_index(quantities)
    mean, matrix = pd.Series(means, names, name="mean"), pd.DataFrame(covariance, names, names)
    return PosteriorMoments(query.findings, mean, matrix, query.settings, network)


def _as_function(quantity: Any) -> tuple[Any, Any]:
    """The variables that a quantity names, and the function of their states."""
    if callable(quantity):
        parameters = inspect.signature(quantity).parameters.values()
        return [p.name for p in parameters if p.default is p.empty], quantity
    if isinstance(quantity, tuple) and len(quantity) == 2 and callable(quantity[1]):
        if isinstance(quantity[0], set | frozenset):
            raise PgmextError("A set has no order. Give a function's variables in a list.")
        return quantity
    return [quantity], lambda state: state


def _tabulated(
    network: Network, name: Hashable, quantity: Any, max_memory: float
) -> tuple[list[int], Floats]:
    """The variables that a quantity depends on, and its value for each of their configurations."""
    labels, function = _as_function(quantity)
    scope = network.select(labels)
    check_memory(8 * prod(network.shape(scope)), f"Tabulating {name!r}", max_memory)
    values = np.empty(network.shape(scope))
    for index, states in enumerate(product(*(network.states[v] for v in scope))):
        value = function(*states)
        try:
            values.flat[index] = number = float(value)
        except (TypeError, ValueError):
            number = np.nan
        if not np.isfinite(number):
            raise PgmextError(
                f"{name!r} takes the value {value!r}, which is not a finite number. "
                "Give a function from states to numbers."
            )
    return scope, values
