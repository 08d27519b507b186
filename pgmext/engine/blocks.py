"""Neighbouring small factors multiplied in advance.

A step costs the interpreter as much as a few thousand entries cost numpy, so on most networks it is
the number of steps that takes the time. Blocks cut that number several times over. They are like
the clique potentials of Lauritzen and Spiegelhalter (1988), "Local computations with probabilities
on graphical structures".
"""

from collections.abc import Iterable
from functools import lru_cache, reduce
from itertools import filterfalse
from math import prod
from operator import itemgetter
from typing import Any

import numpy as np

from pgmext.core import Floats
from pgmext.engine import costs
from pgmext.engine.dense import Factors
from pgmext.engine.jobs import Job, scaled
from pgmext.engine.model import FactorModel
from pgmext.engine.plan import Scope, Scopes, Tree, separators
from pgmext.engine.semirings import Semiring
from pgmext.engine.slicing import AnyTape

_MOST_AXES = 16  # one-state variables add axes but no entries


class Blocks:
    """A model's factors in groups. `members` has each group's factors under its key.

    A block's `residents` are the variables whose home is one of its factors. They come last in its
    scope, and `home` gives each variable's block.
    """

    def __init__(self, model: FactorModel, members: dict[int, Scope]) -> None:
        self.members = members
        self.key_of = {f: key for key, group in members.items() for f in group}
        self.home = {v: self.key_of[f] for v, f in model.home.items()}
        self.residents: dict[int, list[int]] = {}
        self.scopes: dict[int, Scope] = {}
        for key, group in members.items():
            self.residents[key] = [v for f in group for v in model.scopes[f] if model.home[v] == f]
            outside = [v for f in group for v in model.scopes[f] if self.home[v] != key]
            self.scopes[key] = (*dict.fromkeys(outside), *self.residents[key])
        # Each picks a block's index out of one for all the variables, which ends in an ellipsis.
        self._pickers = {key: itemgetter(*scope, -1) for key, scope in self.scopes.items()}
        self._products: dict[Semiring, tuple[FactorModel, Factors]] = {}  # with the latest numbers

    def sliced(self, keys: Iterable[int], fixed: frozenset[int]) -> dict[int, Scope]:
        """The scopes of some blocks without the `fixed` variables."""
        return {key: tuple(filterfalse(fixed.__contains__, self.scopes[key])) for key in keys}

    def cut(
        self, job: Job, semiring: Semiring, scopes: Scopes, idle: Iterable[int] = ()
    ) -> Factors:
        """The products of some blocks, cut down to their `scopes` and weighted by the evidence."""
        model, products = self._products.get(semiring, (None, {}))
        if model is not job.model:
            self._products[semiring] = job.model, (products := {})
        for key in filterfalse(products.__contains__, scopes):
            products[key] = self._multiply(key, job.model, semiring)
        index: list[Any] = [slice(None)] * len(self.home) + [...]
        for v in idle:
            index[v] = 0
        for v, state in job.states.items():
            index[v] = state
        factors = {key: products[key][self._pickers[key](index)] for key in scopes}
        self.weigh(job, semiring, scopes, factors)
        return factors

    def weigh(self, job: Job, semiring: Semiring, scopes: Scopes, factors: Factors) -> None:
        """Multiply each likelihood into the one of `factors` that is its variable's home."""
        for v, weights in job.likelihoods.items():
            key = self.home[v]
            weighting = spread(scaled(weights, semiring), (v,), scopes[key])
            factors[key] = semiring.times(factors[key], weighting)

    def marginals(self, job: Job, tape: AnyTape, seed: Floats) -> dict[int, list[float]]:
        """Those asked, each from its block's joint posterior: the block times its derivative."""
        cards, asked = job.model.cards, job.model.variables if job.asked is None else job.asked
        wanted = {self.home[v] for v in asked if v not in job.states}
        derivatives, distributions = tape.backward(seed, wanted), {}
        for key in wanted:
            joint = tape.semiring.plain_product(tape.factors[key], derivatives[key])
            free = [v for v in self.residents[key] if v not in job.states]
            sums, start = _axis_sums(joint, len(free)), 0
            for v in free:
                distributions[v] = sums[start : start + cards[v]]
                start += cards[v]
        for v, state in job.states.items():
            distributions[v] = [0.0] * cards[v]
            distributions[v][state] = 1.0
        return {v: distributions[v] for v in asked}

    def _multiply(self, key: int, model: FactorModel, semiring: Semiring) -> Floats:
        members = (
            spread(model.scaled(f, model.values[f], semiring), model.scopes[f], self.scopes[key])
            for f in self.members[key]
        )
        return reduce(semiring.times, members)


def spread(values: Floats, axes: Scope, scope: Scope) -> Floats:
    """A factor over `axes`, ready to broadcast against one over `scope`."""
    if axes == scope:
        return values
    order = [axes.index(v) for v in scope if v in axes]
    return values.transpose(order)[tuple([slice(None) if v in axes else None for v in scope])]


def fold(model: FactorModel, tree: Tree) -> tuple[Blocks, Tree]:
    """Group the factors that `tree` multiplies in turn, and give the tree over those groups."""
    members: dict[int, Scope] = {f: (f,) for f in range(len(model.scopes))}
    span = dict(enumerate(model.scopes))  # a block's variables
    handed = separators(tree, span, ()) | span
    children: dict[int, tuple[int, int]] = {}
    most = min(costs.BLOCK_ENTRIES, costs.ALL_BLOCK_ENTRIES // len(members))

    def fits(variables: set[int], entries: int) -> bool:
        return len(variables) <= _MOST_AXES and prod(model.shape(variables)) <= entries

    def merged(first: int, second: int, key: int) -> bool:
        """Make one block of two, if it is small enough."""
        if not (first in members and fits(both := {*span[first], *span[second]}, most)):
            return False
        members[key], span[key] = members.pop(first) + members.pop(second), tuple(both)
        return True

    for left, right, node in tree:
        if left in members:
            left, right = right, left
        if merged(left, right, node):
            continue
        children[node] = left, right
        if right in members and left in children:
            # (rest × block) × right becomes rest × (block × right).
            for rest, block in (children[left], children[left][::-1]):
                step = {*handed[rest], *handed[node]}
                if fits(step, costs.STEP_ENTRIES) and merged(block, right, left):
                    del children[left]
                    children[node], handed[left] = (rest, left), (*handed[block], *handed[right])
                    break
    return Blocks(model, members), [(*pair, node) for node, pair in children.items()]


def _axis_sums(values: Floats, axes: int) -> list[float]:
    """For each of the last `axes` axes in turn, the sums over all the others, at most one."""
    shape = values.shape[-axes:]
    entries = prod(shape)
    values = values.reshape(-1, entries)
    values = values[0] if len(values) == 1 else np.add.reduce(values)
    if axes == 1:
        return np.minimum(values, 1.0).tolist()
    if entries * sum(shape) <= 2**13:
        return np.minimum(_incidence(shape).dot(values), 1.0).tolist()
    half = axes // 2
    front = np.add.reduce(values.reshape(*shape[:half], -1), -1)
    return _axis_sums(front, half) + _axis_sums(values.reshape(shape), axes - half)


@lru_cache(maxsize=512)
def _incidence(shape: Scope) -> Floats:
    """A row for each state of each axis, with ones at the entries that have that state."""
    entries = np.arange(prod(shape))
    matrix, start = np.zeros((sum(shape), len(entries))), 0
    for card, states in zip(shape, np.unravel_index(entries, shape), strict=True):
        matrix[start + states, entries] = 1
        start += card
    return matrix
