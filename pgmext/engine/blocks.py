"""Neighbouring small factors multiplied in advance.

A step costs the interpreter as much as a few thousand entries cost numpy, so on most networks it is
the number of steps that takes the time. Blocks cut that number several times over. They are like
the clique potentials of Lauritzen and Spiegelhalter (1988), "Local computations with probabilities
on graphical structures".
"""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache, reduce
from itertools import chain
from math import prod
from operator import itemgetter

import numpy as np

from pgmext.core import Assignment, Floats
from pgmext.engine import costs
from pgmext.engine.dense import Factors
from pgmext.engine.evidence import Likelihoods, scaled
from pgmext.engine.layout import Scope
from pgmext.engine.model import FactorModel
from pgmext.engine.plan import Tree
from pgmext.engine.semirings import Semiring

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
        self.pickers = {
            key: itemgetter(*scope) if scope else lambda _: () for key, scope in self.scopes.items()
        }

    def multiply(self, model: FactorModel, semiring: Semiring) -> Factors:
        """Each block's product, with the numbers of `model`."""

        def member(f: int, scope: Scope) -> Floats:
            return spread(model.scaled(f, model.values[f], semiring), model.scopes[f], scope)

        return {
            key: reduce(semiring.times, (member(f, scope) for f in self.members[key]))
            for key, scope in self.scopes.items()
        }

    def cut(
        self,
        products: Factors,
        keys: Iterable[int],
        semiring: Semiring,
        states: Assignment,
        likelihoods: Likelihoods,
    ) -> Factors:
        """Some of the `products`, weighted by the likelihoods and cut down to `states`."""
        if likelihoods:
            products = dict(products)
            for v, weights in likelihoods.items():
                key = self.home[v]
                weighting = spread(scaled(weights, semiring), (v,), self.scopes[key])
                products[key] = semiring.times(products[key], weighting)
        index: list[int | slice] = [slice(None)] * len(self.home)
        for v, state in states.items():
            index[v] = state
        return {key: products[key][self.pickers[key](index)] for key in keys}

    def marginals(self, key: int, joint: Floats, states: Assignment) -> dict[int, list[float]]:
        """Those of a block's unobserved residents, from the `joint` posterior of its variables."""
        free = [v for v in self.residents[key] if v not in states]
        sums, distributions, end = _axis_sums(joint, len(free)), {}, 0
        for v, card in zip(free, joint.shape[-len(free) :], strict=True):
            start, end = end, end + card
            distributions[v] = sums[start:end]
        return distributions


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
    passed = dict(span)  # those that a node hands on to the rest of the tree
    holders = Counter(chain(*model.scopes))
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
        handed = set(passed[left])
        for v in handed.intersection(passed[right]):
            holders[v] -= 1
        passed[node] = tuple([v for v in handed.union(passed[right]) if holders[v] > 1])
        if left in members:
            left, right = right, left
        if merged(left, right, node):
            continue
        children[node] = left, right
        if right in members and left in children:
            # (rest × block) × right becomes rest × (block × right).
            for rest, block in (children[left], children[left][::-1]):
                step = {*passed[rest], *passed[node]}
                if fits(step, costs.STEP_ENTRIES) and merged(block, right, left):
                    del children[left]
                    children[node], passed[left] = (rest, left), passed[block] + passed[right]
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
