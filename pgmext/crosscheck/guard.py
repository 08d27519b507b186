"""Running pgmpy without letting it exhaust the machine.

How much pgmpy allocates depends on its heuristics and on the order of Python's sets, so no model
of it would stay right. Instead, each place where it builds a factor, or starts on a search that
grows faster than the network, is asked for the size first.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from decimal import Decimal
from math import prod
from typing import Any

import numpy as np
from networkx import find_cliques
from opt_einsum import contract_path

from pgmext.core import TooLargeError, format_bytes
from pgmext.crosscheck.patching import inside, load, patch_lock, patched, silenced

BYTES_AN_ENTRY = 24  # pgmpy copies a factor to normalise it, and keeps what it was made from


@dataclass
class Budget:
    """What one call may use: bytes at a time, and entries of arithmetic in all."""

    max_memory: float
    work: float

    def spend(self, entries: int, work: float = 0) -> None:
        if BYTES_AN_ENTRY * entries > self.max_memory:
            raise TooLargeError(
                f"It would build a factor of {Decimal(entries):.2g} entries, "
                f"past the memory limit of {format_bytes(self.max_memory)}."
            )
        if (work or entries) > self.work:
            raise TooLargeError("It would take too long.")
        self.work -= work or entries


@contextmanager
def guarded(budget: Budget) -> Iterator[None]:
    """Make pgmpy, in this thread, raise `TooLargeError` where it would pass the budget."""
    thread = threading.get_ident()

    def guard(path: str, careful: Callable[..., Any]) -> Any:
        owner, _, name = path.rpartition(".")
        original = getattr(load(owner), name)

        def call(*args: Any, **options: Any) -> Any:
            if threading.get_ident() != thread:
                return original(*args, **options)
            return careful(budget, original, *args, **options)

        return patched(load(owner), name, call)

    with patch_lock, inside("hidden"), silenced(), ExitStack() as patches:
        # pgmpy's samplers draw from numpy's global generator, which is the user's.
        patches.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
        for path, careful in _CAREFUL.items():
            patches.enter_context(guard(path, careful))
        yield


def _contract(budget: Budget, contract: Any, *operands: Any, **options: Any) -> Any:
    path, plan = contract_path(*operands, **options)
    overhead = 10_000 * (50 + len(operands))  # which bounds a call that makes thousands of queries
    budget.spend(int(plan.largest_intermediate), overhead + int(plan.opt_cost) // 10)
    return contract(*operands, **options | {"optimize": path})


def _product(budget: Budget, product: Any, *args: Any, **options: Any) -> Any:
    cards: dict[Any, int] = {}
    for factor in (*args, *options.values()):
        if hasattr(factor, "variables"):
            cards.update(zip(factor.variables, factor.values.shape, strict=True))
    budget.spend(prod(cards.values()))
    return product(*args, **options)


def _triangulate(budget: Budget, triangulate: Any, graph: Any, *args: Any, **options: Any) -> Any:
    budget.spend(0, 2000 * len(graph) ** 3)  # it lists all cliques for each pair of variables
    chordal = triangulate(graph, *args, **options)
    cards = graph.get_cardinality()
    entries = sum(prod(int(cards[name]) for name in clique) for clique in find_cliques(chordal))
    budget.spend(entries, 100 * entries)  # calibration copies and compares them over and over
    return chordal


def _check_model(budget: Budget, check: Any, model: Any) -> Any:
    budget.spend(0, 5 * len(model) ** 2)  # it finds each CPD by going through them all
    return check(model)


def _sample(budget: Budget, sample: Any, sampler: Any, *args: Any, **options: Any) -> Any:
    size = options.get("size", 0)  # rejection sampling never ends if the evidence is impossible
    budget.spend(size, len(sampler.model) * (200_000 + 100 * size))
    return sample(sampler, *args, **options)


def _order(budget: Budget, order: Any, heuristic: Any, *args: Any, **options: Any) -> Any:
    budget.spend(0, 200 * len(heuristic.bayesian_model) ** 2)  # each step scores every variable
    return order(heuristic, *args, **options)


# By function of pgmpy, the one that runs it within a budget.
_CAREFUL: dict[str, Callable[..., Any]] = {
    "inference.ExactInference.contract": _contract,
    "factors.discrete.DiscreteFactor.product": _product,
    "models.DiscreteMarkovNetwork.triangulate": _triangulate,
    "models.DiscreteBayesianNetwork.check_model": _check_model,
    "sampling.BayesianModelSampling.forward_sample": _sample,
    "inference.EliminationOrder.BaseEliminationOrder.get_elimination_order": _order,
}
