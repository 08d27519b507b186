"""Exact inference for one set of evidence at a time."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from copy import copy
from itertools import islice
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from pgmext.core import (
    MAX_MEMORY,
    Evidence,
    Floats,
    ImpossibleEvidenceError,
    Network,
    PgmextError,
    check_memory,
    spell,
)
from pgmext.engine.blocks import Blocks, axis_sums, spread
from pgmext.engine.plan import Factors, Tape
from pgmext.engine.routes import Route, Router
from pgmext.engine.semirings import FLOOR, LOG_MAX, LOG_SUM, SUM, Semiring
from pgmext.engine.tracing import best_first, draw

Likelihoods: TypeAlias = Mapping[int, Floats] | None
"""Virtual evidence: by variable, a weight for each state."""

_ALL = slice(None)
_CHOICE_BYTES = 250  # to hold one variable's state in one of the k best, and its runner-up


class Posteriors:
    """Distributions by variable, and the log probability of the evidence behind them."""

    def __init__(self, log_probability: float, distributions: dict[int, list[float]]) -> None:
        self.log_probability, self.distributions = log_probability, distributions

    def __getitem__(self, v: int) -> Floats:
        return np.array(self.distributions[v])


class ByTable(NamedTuple):
    """The log probability of the evidence, and a number for every table cell."""

    log_probability: float
    tables: list[Floats]


class Configuration(NamedTuple):
    """States by variable, and their log probability given the evidence."""

    states: dict[int, int]
    log_probability: float


class Engine:
    """Exact inference on an integer-coded network. It is safe to share between threads.

    A query drops the tables that cannot matter, slices the evidence out of the rest, and multiplies
    what is left along a `Route`.

    Examples
    --------
    >>> network = Network("AB", [(0, 1)] * 2, [(), (0,)], [[0.8, 0.2], [[0.9, 0.1], [0.1, 0.9]]])
    >>> Engine(network).marginals({1: 1})[0].round(3)
    array([0.308, 0.692])
    """

    def __init__(self, network: Network, max_memory: float = MAX_MEMORY) -> None:
        if not len(network):
            raise PgmextError("The network has no variables.")
        if not (isinstance(max_memory, int | float | np.number) and max_memory > 0):
            raise PgmextError(f"max_memory must be a number of bytes, not {max_memory!r}.")
        self.network, self.max_memory = network, max_memory
        self.cpds: Sequence[Floats] = network.cpds
        self.router = Router(network, max_memory)
        self._products: dict[tuple[Blocks, Semiring], Factors] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_products": {}}

    def with_cpds(self, tables: Sequence[Floats]) -> Self:
        """The same routes with other numbers, which are not checked."""
        other = copy(self)
        other.cpds = tables
        return other

    def log_probability(self, evidence: Evidence, likelihoods: Likelihoods = None) -> float:
        """The natural logarithm of P(evidence)."""
        route = self.router.route(frozenset(evidence), frozenset(likelihoods or ()), (), 1)
        return self._sum(route, evidence, likelihoods)[1]

    def joint(
        self, variables: Sequence[int], evidence: Evidence, likelihoods: Likelihoods = None
    ) -> Floats:
        """The posterior of `variables`, an axis for each."""
        check_memory(8 * math.prod(self.network.shape(variables)), "This table", self.max_memory)
        keep = tuple([v for v in variables if v not in evidence])
        route = self.router.route(frozenset(evidence), _needed(keep, likelihoods), keep, 1)
        tape, _, seed = self._sum(route, evidence, likelihoods)
        posterior = tape.semiring.to_probability(tape.semiring.times(tape.value, seed))
        return self._widen(posterior, variables, evidence)

    def marginals(
        self,
        evidence: Evidence,
        likelihoods: Likelihoods = None,
        variables: Sequence[int] | None = None,
    ) -> Posteriors:
        """The posterior of each of `variables`, or of all, from one pass forward and one back."""
        route = self.router.route(frozenset(evidence), _needed(variables, likelihoods), (), 3)
        tape, log_probability, seed = self._sum(route, evidence, likelihoods)
        cards, home = self.network.cards, route.blocks.home
        asked = range(len(cards)) if variables is None else variables
        wanted = {home[v] for v in asked if v not in evidence}
        derivatives = tape.backward(seed, wanted)
        times, to_probability = tape.semiring.times, tape.semiring.to_probability
        distributions = {}
        for key in wanted:
            free = [v for v in route.blocks.members[key] if v not in evidence]
            sums = axis_sums(to_probability(times(tape.factors[key], derivatives[key])), len(free))
            end = 0
            for v in free:
                start, end = end, end + cards[v]
                distributions[v] = sums[start:end]
        for v, state in evidence.items():
            distributions[v] = [0.0] * cards[v]
            distributions[v][state] = 1.0
        return Posteriors(log_probability, distributions)

    def gradient(self, evidence: Evidence, likelihoods: Likelihoods = None) -> ByTable:
        """The derivative of log P(evidence) by each table cell, the other cells held still."""
        found = self._by_table(evidence, likelihoods, lambda tape, v, derivative: derivative)
        for v, weights in (likelihoods or {}).items():
            found.tables[v] = found.tables[v] * (weights / weights.max())
        return found

    def families(self, evidence: Evidence) -> ByTable:
        """The posterior of each variable together with its parents."""
        return self._by_table(
            evidence, None, lambda tape, v, slope: tape.semiring.times(tape.factors[v], slope)
        )

    def _by_table(
        self,
        evidence: Evidence,
        likelihoods: Likelihoods,
        read: Callable[[Tape, int, Floats], Floats],
    ) -> ByTable:
        route = self.router.route(frozenset(evidence), None, (), 3, False)
        tape, log_probability, seed = self._sum(route, evidence, likelihoods)
        derivatives = tape.backward(seed, route.scopes)
        tables = [
            self._widen(tape.semiring.to_probability(read(tape, v, derivatives[v])), axes, evidence)
            for v, axes in route.blocks.scopes.items()
        ]
        return ByTable(log_probability, tables)

    def sample(self, evidence: Evidence, rng: np.random.Generator) -> tuple[float, dict[int, int]]:
        """log P(evidence), and a draw from the posterior of the unobserved variables."""
        route = self.router.route(frozenset(evidence), None, (), 1)
        tape, log_probability, _ = self._sum(route, evidence, None)
        return log_probability, draw(tape, rng)

    def most_probable(
        self,
        evidence: Evidence,
        likelihoods: Likelihoods = None,
        k: int = 1,
        variables: Collection[int] | None = None,
    ) -> list[Configuration]:
        """The `k` best configurations of `variables`, with the other unobserved ones summed out."""
        if k > 1:
            asked = set(range(len(self.network)) if variables is None else variables) - {*evidence}
            k = min(k, math.prod(self.network.shape(asked)))
            check_memory(_CHOICE_BYTES * k * len(asked), f"Listing the best {k:,}", self.max_memory)
        total = self.log_probability(evidence, likelihoods)
        return [
            Configuration(states, min(0.0, value - total))
            for value, states in islice(self.best_first(evidence, likelihoods, variables), k)
        ]

    def best_first(
        self,
        evidence: Evidence,
        likelihoods: Likelihoods = None,
        variables: Collection[int] | None = None,
    ) -> Iterator[tuple[float, dict[int, int]]]:
        """log P(states, evidence) and those states, for each configuration from the best down."""
        free = [v for v in range(len(self.network)) if v not in evidence]
        if variables is None or set(variables).issuperset(free):
            route = self.router.route(frozenset(evidence), None, (), 4)
            tape = self._forward(route, LOG_MAX, evidence, likelihoods)
        else:
            tape = self._max_of_sums(variables, evidence, likelihoods)
        if tape.value == -math.inf:
            raise self._impossible(evidence)
        order = free if variables is None else variables
        for value, states in best_first(tape):
            states.update(evidence)
            yield value + _scale(likelihoods), {v: states[v] for v in order}

    def _max_of_sums(
        self, variables: Collection[int], evidence: Evidence, likelihoods: Likelihoods
    ) -> Tape:
        """Sum out each connected group of the other variables, and only then maximise."""
        router, observed = self.router, frozenset(evidence)
        relevant = router.relevant(observed, _needed(variables, likelihoods))
        scopes = router.scopes(relevant, observed)
        logs = self._slices(router.tables, scopes, LOG_SUM, evidence, likelihoods)
        hidden = set(relevant).difference(variables, evidence)
        while hidden:
            group, members = {}, [hidden.pop()]
            for v in members:
                for key in (v, *self.network.children[v]):
                    if key in scopes:
                        group[key] = scopes.pop(key)
                        members += hidden.intersection(group[key])
                        hidden.difference_update(group[key])
            keep = tuple(sorted(set().union(*group.values()).difference(members)))
            tape = router.search(group, keep, 20).forward(LOG_SUM, {k: logs.pop(k) for k in group})
            scopes[members[0]], logs[members[0]] = keep, tape.value
        return router.search(scopes, (), 4).forward(LOG_MAX, logs)

    def _sum(
        self, route: Route, evidence: Evidence, likelihoods: Likelihoods
    ) -> tuple[Tape, float, Floats]:
        """A forward pass, log P(evidence), and what to multiply by to normalise."""
        tape = self._forward(route, SUM, evidence, likelihoods)
        total = float(tape.value.sum() if tape.value.ndim else tape.value)
        if total > FLOOR:
            certain = not (evidence or likelihoods)  # whatever rounding made of it
            log_total = 0.0 if certain else math.log(total) + _scale(likelihoods)
            return tape, log_total, np.array(1 / total)
        del tape
        tape = self._forward(route, LOG_SUM, evidence, likelihoods)
        total = float(np.logaddexp.reduce(tape.value.ravel()))
        if total == -math.inf:
            raise self._impossible(evidence)
        return tape, total + _scale(likelihoods), np.array(-total)

    def _forward(
        self, route: Route, semiring: Semiring, evidence: Evidence, likelihoods: Likelihoods
    ) -> Tape:
        if route.idle:
            evidence = dict.fromkeys(route.idle, 0) | dict(evidence)
        factors = self._slices(route.blocks, route.scopes, semiring, evidence, likelihoods)
        return route.plan.forward(semiring, factors)

    def _slices(
        self,
        blocks: Blocks,
        keys: Collection[int],
        semiring: Semiring,
        evidence: Evidence,
        likelihoods: Likelihoods,
    ) -> Factors:
        """The blocks, weighted by the likelihoods and cut down to the evidence."""
        products = self._products.get((blocks, semiring))
        if products is None:
            products = self._products[blocks, semiring] = blocks.multiply(self.cpds, semiring)
        if likelihoods:
            products = dict(products)
            for v, weights in likelihoods.items():
                key, scaled = blocks.home[v], weights / (weights.max() or 1)
                factor = spread(semiring.from_probability(scaled), (v,), blocks.scopes[key])
                products[key] = semiring.times(products[key], factor)
        index: list[int | slice] = [_ALL] * len(self.network)
        for v, state in evidence.items():
            index[v] = state
        return {key: products[key][blocks.pickers[key](index)] for key in keys}

    def _widen(self, values: Floats, variables: Sequence[int], evidence: Evidence) -> Floats:
        """Undo the slicing, with zeros at the states that were not observed."""
        if values.ndim == len(variables):
            return values
        table = np.zeros(self.network.shape(variables))
        table[tuple([evidence.get(v, _ALL) for v in variables])] = values
        return table

    def _impossible(self, evidence: Evidence) -> ImpossibleEvidenceError:
        findings = spell(self.network.decode(evidence), most=12)
        return ImpossibleEvidenceError(
            f"The evidence has probability zero: {findings or 'no state fits its likelihoods'}."
        )


def _needed(variables: Collection[int] | None, likelihoods: Likelihoods) -> frozenset[int] | None:
    return None if variables is None else frozenset(variables).union(likelihoods or ())


def _scale(likelihoods: Likelihoods) -> float:
    """The log of what the likelihoods were divided by, to keep every number at most one."""
    return sum(math.log(weights.max()) for weights in likelihoods.values()) if likelihoods else 0.0
