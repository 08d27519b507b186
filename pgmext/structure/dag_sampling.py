"""Exact draws of DAGs from a `DagPosterior`.

A DAG splits into layers: its roots, the roots of what is left, and so on. The layers are drawn one
after another, and then each variable's parents, which lie in earlier layers with at least one in
the layer just before (Talvitie, Vuoksenmaa and Koivisto, 2019).
"""

from collections import defaultdict

import numpy as np

from pgmext.core import Floats, Integers
from pgmext.structure.dag_posterior import DagPosterior
from pgmext.structure.subsets import halves, signs


def draw_graphs(posterior: DagPosterior, draws: int, rng: np.random.Generator) -> Integers:
    """Independent DAGs, as positions in the posterior's `masks`: shape (draws, variables)."""
    earlier, placed = _draw_layers(posterior, draws, rng)
    chosen = np.empty((draws, posterior.size), int)
    for v, (masks, logs) in enumerate(zip(posterior.masks, posterior.log_weights, strict=True)):
        step = max(1, 2**15 // len(masks))
        for start in range(0, draws, step):
            part = slice(start, start + step)
            before, within = earlier[part, v, None], placed[part, v, None]
            fits = (masks & ~within == 0) & ((masks & ~before != 0) | (within == 0))
            fitting = np.where(fits, logs, -np.inf)
            totals = np.exp(fitting - fitting.max(axis=1, keepdims=True)).cumsum(axis=1)
            thresholds = rng.random((len(fitting), 1)) * totals[:, -1:]
            chosen[part, v] = (totals > thresholds).argmax(axis=1)
    return chosen


def _draw_layers(
    posterior: DagPosterior, draws: int, rng: np.random.Generator
) -> tuple[Integers, Integers]:
    """For each draw and variable, the layers before its own: without the last, and with it."""
    earlier, placed = np.zeros((2, draws, posterior.size), int)
    # Draws that have placed the same variables share the work on their next layer.
    waiting: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    waiting[0][0] = list(range(draws))
    while (current := min(waiting)) < (1 << posterior.size) - 1:
        outside = np.flatnonzero(~current >> np.arange(posterior.size) & 1)
        unions = current + _over_subsets(np.add, 1 << outside)
        roots = _root_probabilities(posterior, outside, unions)
        for previous, group in waiting.pop(current).items():
            weights = roots
            if current:  # each root needs a parent in the last layer
                lost = posterior.log_a[previous, outside] - posterior.log_a[current, outside]
                weights = roots * _over_subsets(np.multiply, np.maximum(-np.expm1(lost), 0))
            totals = weights.cumsum()
            picks = totals.searchsorted(rng.random(len(group)) * totals[-1], "right")
            # Every variable still outside is written, and the last write stands.
            cells = np.array(group)[:, None], outside
            earlier[cells], placed[cells] = previous, current
            for draw, union in zip(group, unions[picks].tolist(), strict=True):
                waiting[union][current].append(draw)
    return earlier, placed


def _root_probabilities(posterior: DagPosterior, outside: Integers, unions: Integers) -> Floats:
    """The probability that exactly each subset of `outside` has no parent in `outside`."""
    logs = _over_subsets(np.add, posterior.log_a[unions[0], outside]) + posterior.log_g[unions]
    roots = np.exp(logs - logs[0]) * signs(len(unions))  # at least that subset, so far
    for without, with_ in halves(roots):
        without += with_
    roots[0] = 0
    return np.maximum(roots * signs(len(unions)), 0)


def _over_subsets(operation: np.ufunc, values: np.ndarray) -> np.ndarray:
    """The sum or the product of every subset of `values`."""
    results = np.full(1 << len(values), operation.identity, values.dtype)
    for v, value in enumerate(values):
        operation(results[: 1 << v], value, out=results[1 << v : 2 << v])
    return results
