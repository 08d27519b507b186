"""Independent draws from an exact posterior, many at a time.

The evidence and its ancestors are drawn by tracing one forward pass back (Dawid 1992), so unlikely
evidence costs no more than likely evidence. Every other variable is barren, and is drawn from its
CPD given its parents: the forward sampling of Henrion (1988), "Propagating uncertainty in Bayesian
networks by probabilistic logic sampling".
"""

from collections.abc import Iterator, Sequence
from math import prod
from typing import Any

import numpy as np

from pgmext.core import Evidence, Floats, Integers, check_memory, observed_states
from pgmext.engine.dense import Tape
from pgmext.engine.engine import Engine
from pgmext.engine.slicing import AnyTape, SlicedTape
from pgmext.engine.tracing import trace

_SCRATCH = 2**21  # entries of scratch space in a traceback


def configurations(codes: Integers, scope: Sequence[int], shape: Sequence[int]) -> Any:
    """Each draw's flat position in an array of this `shape` over `scope`."""
    positions = np.zeros(codes.shape[1], np.intp)
    for v, card in zip(scope, shape, strict=True):
        positions *= card
        positions += codes[v]
    return positions


def draw_states(weights: Floats, rows: Any, uniform: Floats) -> Integers:
    """A state for each `uniform` number, from its row of `weights`, by the inverse of the CDF."""
    cumulative = weights.reshape(-1, weights.shape[-1]).cumsum(axis=1)
    thresholds = (cumulative[:, :-1] / cumulative[:, -1:]).T
    states = np.zeros(len(uniform), np.min_scalar_type(-weights.shape[-1]))
    for threshold in thresholds:
        states += uniform >= threshold[rows]
    return states


def posterior_draws(
    engine: Engine, evidence: Evidence, n: int, rng: np.random.Generator
) -> Integers:
    """Codes of shape (variables, n)."""
    model = engine.model
    dtype = np.min_scalar_type(-max(model.cards))
    check_memory(len(model.cards) * n * dtype.itemsize, f"A sample of {n:,}", engine.max_memory)
    codes = np.empty((len(model.cards), n), dtype)
    observed = model.entail(observed_states(evidence))
    for v, state in observed.items():
        codes[v] = state
    drawn = set(observed)
    for draws, states in _tracebacks(engine.tape(evidence), n, rng):
        drawn.update(states)
        for v, column in states.items():
            codes[v, draws] = column
    for v in reversed(model.home):  # parents first
        if v not in drawn:
            cpd, parents = model.values[model.home[v]], model.scopes[model.home[v]][:-1]
            rows = configurations(codes, parents, cpd.shape[:-1])
            codes[v] = draw_states(cpd, rows, rng.random(n))
    return codes[: len(model.variables)]


def _tracebacks(
    tape: AnyTape, n: int, rng: np.random.Generator
) -> Iterator[tuple[Any, dict[int, Any]]]:
    """Positions in the sample, and the states of the tape's variables there."""
    if isinstance(tape, SlicedTape):
        slices = rng.choice(len(tape.terms), n, p=tape.semiring.normalised(tape.terms))
        for number in np.unique(slices).tolist():
            positions = np.flatnonzero(slices == number)
            for draws, states in _tracebacks(tape.run(number), len(positions), rng):
                yield positions[draws], tape.states(number) | states
        return
    cards = tape.plan.cards
    options = [prod(cards[v] for v in layout.groups[2]) for _, _, layout in tape.plan.steps]
    width = max(1, _SCRATCH // max(options, default=1))
    for start in range(0, n, width):
        yield slice(start, start + width), _traceback(tape, min(width, n - start), rng)


def _traceback(tape: Tape, n: int, rng: np.random.Generator) -> dict[int, Any]:
    semiring = tape.semiring

    def choose(worth: Floats) -> Integers:
        weights = semiring.to_probability(semiring.over(worth, worth.max(axis=-1, keepdims=True)))
        return draw_states(weights, slice(None), rng.random(n)).astype(np.intp)

    return trace(tape, choose)
