"""What the engine computes on: a product of factors over discrete variables.

A factor may be marked with a variable over which it sums to one, as a CPD does over its child.
If no other factor holds that variable and the query does not touch it, summing it out leaves one,
so the factor can be dropped, and perhaps its parents' after it. These are the barren nodes of
Shachter (1986), "Evaluating influence diagrams". In a Bayesian network every factor can go that
way; the factors that never can are *permanent*.

Each variable has a *home*: the factor that is dropped with it, or else the first permanent factor
that holds it. Each permanent factor is divided by a constant, so that it sums to at most one over
the variables at home in it. Then, as in a Bayesian network, no partial sum of products exceeds one.
So nothing can overflow, and an underflow costs less than 1e-307: see `semirings.FLOOR`.
"""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from copy import copy
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from pgmext.core import Floats, Network, PgmextError, TooLargeError, UndirectedNetwork
from pgmext.engine.plan import Scope
from pgmext.engine.semirings import Semiring


class CodedFactor(NamedTuple):
    """Non-negative `values`, an axis for each variable in `scope`, that sum to one over `child`.

    The mark is trusted. Leave it None for any other factor.
    """

    scope: Scope
    values: Floats
    child: int | None = None


class FactorModel:
    """A distribution proportional to a product of factors. A variable may be in any number of them.

    Parameters
    ----------
    cards
        Each variable's number of states.
    factors
    auxiliary
        How many of the variables, the last ones, are always summed out and show in no result.
    decode
        Turns coded states into labels, for messages.

    Attributes
    ----------
    variables : range
        Those that are not auxiliary.
    scopes, values : list
        Of the `given` factors, and then of a factor of ones for each variable that needs a home.
    sweep : list of float
        Each variable's turn in an elimination order to try where greedy ones do badly. Along
        chains that run side by side, as slices and gates do, its width is about their number.
    divisors : dict
        By permanent factor. `log_scale` is the logarithm of their product.

    Examples
    --------
    >>> model = FactorModel([2, 2], [CodedFactor((0, 1), np.array([[3.0, 1.0], [1.0, 3.0]]))])
    >>> model.home, model.divisors
    ({0: 0, 1: 0}, {0: 8.0})
    """

    def __init__(
        self,
        cards: Sequence[int],
        factors: Sequence[CodedFactor],
        *,
        auxiliary: int = 0,
        decode: Callable[[Mapping[int, int]], Mapping[Any, Any]] = dict,
    ) -> None:
        self.cards, self.decode, self.given = tuple(cards), decode, len(factors)
        self.variables = range(len(cards) - auxiliary)
        if not self.variables:
            raise PgmextError("The network has no variables.")
        self.scopes = [factor.scope for factor in factors]
        self.values = [factor.values for factor in factors]
        self.home = self._barren([factor.child for factor in factors])
        self._permanent = sorted(set(range(self.given)).difference(self.home.values()))
        for f in self._permanent:
            for v in self.scopes[f]:
                self.home.setdefault(v, f)
        for v in sorted(set(range(len(cards))).difference(self.home)):
            self.home[v] = len(self.scopes)
            self._permanent.append(len(self.scopes))
            self.scopes.append((v,))
            self.values.append(np.ones(cards[v]))
        self.sweep: list[float] = list(range(len(cards)))
        self._chains: Mapping[int, tuple[int, Sequence[int]]] = {}
        self._rescale()

    @classmethod
    def from_network(cls, network: Network) -> Self:
        """In a Bayesian network, factor ``v`` is the CPD of variable ``v``.

        A gate becomes a chain: an auxiliary variable holds the leak's draw, one for each parent
        holds the strongest draw so far, and the last of those is the child itself.
        """
        if isinstance(network, UndirectedNetwork):
            factors = [CodedFactor(scope, values) for scope, values in network.factors]
            return cls(network.cards, factors, decode=network.decode)
        factors = [CodedFactor(network.family(v), p, v) for v, p in enumerate(network.parameters)]
        cards, chains = list(network.cards), {}
        for v, gate in network.gates.items():
            # With the parents in one order in every chain, k chains have treewidth about k.
            steps = sorted(zip(network.parents[v], gate.steps(), strict=True))
            chain = range(len(cards), len(cards) + len(steps))
            cards += [cards[v]] * len(steps)
            first = chain[0] if steps else v
            factors.append(CodedFactor((first,), gate.draws[-1], first))
            for (before, after), (parent, step) in zip(pairwise([*chain, v]), steps, strict=True):
                factors.append(CodedFactor((before, parent, after), step, after))
            factors[v], chains[v] = factors.pop(), (gate.weakest, chain)
        model = cls(cards, factors, auxiliary=len(cards) - len(network), decode=network.decode)
        model._chains = chains
        for v, (_, chain) in chains.items():  # each goes just before the parent that it meets
            model.sweep[chain.start : chain.stop] = [u - 0.5 for u in sorted(network.parents[v])]
        return model

    def part(
        self, variables: Iterable[int], cards: Sequence[int], factors: Iterable[CodedFactor]
    ) -> tuple["FactorModel", dict[int, int]]:
        """What bears on `variables`, with more `factors`, and each variable's code in that model.

        New variables have `cards` states. In `factors`, their codes follow those of this model.
        """
        relevant = self.relevant(variables)
        kept = sorted({v for f in relevant for v in self.scopes[f]})
        added = range(len(self.cards), len(self.cards) + len(cards))
        places = {v: place for place, v in enumerate([*kept, *added])}
        children = {self.home[v]: v for v in kept if self.home[v] not in self.divisors}
        old = [(self.scopes[f], self.values[f], children.get(f)) for f in relevant]
        recoded = [
            CodedFactor(tuple([places[v] for v in scope]), values, places.get(child))
            for scope, values, child in [*old, *factors]
        ]
        part = FactorModel([*self.shape(kept), *cards], recoded)
        part.sweep[: len(kept)] = [self.sweep[v] for v in kept]
        part._chains = {
            places[v]: (weakest, [places[u] for u in chain])
            for v, (weakest, chain) in self._chains.items()
            if v in places
        }
        return part, places

    def entail(self, states: Mapping[int, int]) -> Mapping[int, int]:
        """`states`, and those that they force on auxiliary variables.

        If a gate's child is in its weakest state, so was every draw. Its chain then falls apart
        into a factor for each parent: Heckerman (1989), "A tractable inference algorithm for
        diagnosing multiple diseases".
        """
        if not self._chains:
            return states
        entailed = dict(states)
        for v in self._chains.keys() & states:
            weakest, chain = self._chains[v]
            if states[v] == weakest:
                entailed.update(dict.fromkeys(chain, weakest))
        return entailed

    def check_gates(
        self, maximised: Collection[int], states: Mapping[int, int], limit: float
    ) -> None:
        """Refuse a maximum over so many of a gate's parents that their factor passes `limit` bytes.

        A chain is summed out before any maximum is taken, and that builds the full CPD.
        """
        if not self._chains:
            return
        free = set(maximised).difference(states)
        for v in self._chains.keys() & self.relevant([*free, *states]):
            weakest, chain = self._chains[v]
            parents = free.intersection(self.scopes[f][1] for f in [*chain, v][1:])
            if states.get(v) != weakest and 8 * math.prod(self.shape(parents)) > limit:
                (name,) = self.decode({v: weakest})
                raise TooLargeError(
                    f"A best configuration needs the noisy CPD of {name!r} in full, which with "
                    f"{len(parents):,} unobserved parents is past max_memory. Ask for posteriors, "
                    "or for the best configuration of fewer variables."
                )

    def by_parameter(self, network: Network, gradient: list[Floats]) -> list[Floats]:
        """A gradient by the factors of `from_network`, as one by ``network.parameters``."""
        slopes = gradient[: len(network)]
        for v, gate in network.gates.items():
            leak, *steps = (gradient[f] for f in (*self._chains[v][1], v))
            by_parent = dict(zip(sorted(network.parents[v]), steps, strict=True))
            in_order = map(by_parent.__getitem__, network.parents[v])
            links = [np.einsum("axc,abc->xb", step, gate.winners) for step in in_order]
            slopes[v] = np.vstack([*links, leak])
        return slopes

    def with_values(self, values: Sequence[Floats]) -> Self:
        """The same scopes and marks with other numbers."""
        other = copy(self)
        other.values = [*values, *self.values[self.given :]]
        other._rescale()
        return other

    def zeros(self) -> list[Floats]:
        """An array for each of the given factors."""
        return [np.zeros(values.shape) for values in self.values[: self.given]]

    def shape(self, variables: Iterable[int]) -> Scope:
        """The shape of a factor over `variables`."""
        return tuple(map(self.cards.__getitem__, variables))

    def relevant(self, variables: Iterable[int] | None) -> list[int]:
        """The factors, at least one, that bear on `variables`; for None, all of them."""
        if variables is None:
            return list(range(len(self.scopes)))
        home, scopes = self.home, self.scopes
        root = next(reversed(home.values()))  # the last to be dropped has no parents
        queue = list({*self._permanent, *map(home.__getitem__, variables)} or {root})
        kept = set(queue)
        for f in queue:
            for v in scopes[f]:
                if (above := home[v]) not in kept:
                    kept.add(above)
                    queue.append(above)
        return sorted(kept)

    def scaled(self, f: int, values: Floats, semiring: Semiring) -> Floats:
        """Entries of factor `f` as the passes take them."""
        if f in self.divisors:
            return semiring.ratio(values, self.divisors[f])
        return semiring.from_probability(values)

    def _barren(self, children: list[int | None]) -> dict[int, int]:
        """The factors that a query about nothing would drop, by child, from the leaves up."""
        holders = [0] * len(self.cards)
        for scope in self.scopes:
            for v in scope:
                holders[v] += 1
        # A child marked twice keeps two holders, so neither of its factors goes.
        marked = {child: f for f, child in enumerate(children) if child is not None}
        leaves = [v for v in marked if holders[v] == 1]
        for leaf in leaves:
            for v in self.scopes[marked[leaf]]:
                holders[v] -= 1
                if holders[v] == 1 and v in marked:
                    leaves.append(v)
        return {v: marked[v] for v in leaves}

    def _rescale(self) -> None:
        self.divisors: dict[int, float] = {}
        for f in self._permanent:
            axes = tuple(axis for axis, v in enumerate(self.scopes[f]) if self.home[v] == f)
            with np.errstate(over="ignore"):
                divisor = float(self.values[f].sum(axes).max())
            if not (math.isfinite(divisor) and self.values[f].min() >= 0):
                raise PgmextError(f"Factor {f} needs non-negative entries with a finite sum.")
            self.divisors[f] = divisor or 1.0
        self.log_scale = math.fsum(map(math.log, self.divisors.values()))
