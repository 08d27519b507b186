"""Noisy-MAX, of which noisy-OR and noisy-AND are cases: a CPD that grows linearly with its parents.

Each parent draws a state of the child on its own, so does a *leak* that stands for all other
causes, and the strongest draw wins. Taking the draws one at a time makes a chain of small factors,
each from the strongest so far and one parent to the new strongest.

F. Díez and M. Druzdzel (2006), "Canonical probabilistic models for knowledge engineering".
D. Heckerman (1993), "Causal independence for knowledge acquisition and inference".
"""

from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import accumulate, pairwise

import numpy as np

from pgmext.core.arrays import Floats

MAX_EXPANDED = 2**29  # bytes of full CPDs that may be built from gates


@dataclass(frozen=True, eq=False)
class Gate:
    """A noisy-MAX CPD, in codes.

    Attributes
    ----------
    draws : ndarray
        A distribution of the child for each state of each parent in turn, and last the leak's.
    shape : tuple of int
        That of the full CPD: the parents' numbers of states, then the child's.
    weakest : int
        The child's state that loses to every other: its first or its last.

    Examples
    --------
    >>> Gate(np.array([[0.8, 0.2], [0, 1], [0.5, 0.5]]), (2, 2), 1).expand()
    array([[0.9, 0.1],
           [0.5, 0.5]])
    """

    draws: Floats
    shape: tuple[int, ...]
    weakest: int

    @property
    def links(self) -> list[Floats]:
        """Each parent's rows of `draws`."""
        return [self.draws[a:b] for a, b in pairwise(accumulate(self.shape[:-1], initial=0))]

    @cached_property
    def winners(self) -> Floats:
        """One at ``[a, b, c]`` if `c` is the stronger of the states `a` and `b`."""
        states, stronger = np.arange(self.shape[-1]), np.minimum if self.weakest else np.maximum
        return np.eye(len(states))[stronger.outer(states, states)]

    def steps(self) -> list[Floats]:
        """For each parent, P(new strongest | strongest so far, parent)."""
        return [link @ self.winners for link in self.links]

    def expand(self) -> Floats:
        """The full CPD. Nothing is subtracted, so small entries keep their digits."""
        return reduce(lambda cpd, step: np.tensordot(cpd, step, 1), self.steps(), self.draws[-1])
