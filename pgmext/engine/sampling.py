"""Independent draws from an exact posterior, many at a time.

The evidence and its ancestors are drawn by tracing one forward pass back (Dawid 1992), so unlikely
evidence costs no more than likely evidence. Every other variable is barren, and is drawn from its
CPD given its parents: the forward sampling of Henrion (1988), "Propagating uncertainty in Bayesian
networks by probabilistic logic sampling".
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from pgmext.core import Evidence, Floats, Integers, check_memory, code_type, observed_states
from pgmext.engine.dense import Tape
from pgmext.engine.engine import Engine
from pgmext.engine.slicing import AnyTape, SlicedTape
from pgmext.engine.tracing import trace

_SCRATCH = 2**21  # entries of scratch space in a traceback
_BYTES = 128  # of max_memory for each of those, which is copied several times
_ROWS = 2**16  # of barren variables, drawn at once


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
    states = np.zeros(len(uniform), code_type(weights.shape[-1]))
    for threshold in thresholds:
        states += uniform >= threshold[rows]
    return states


def posterior_draws(
    engine: Engine, evidence: Evidence, n: int, rng: np.random.Generator
) -> Integers:
    """Codes of shape (variables, n)."""
    model = engine.model
    dtype = code_type(max(model.cards))
    size = n * (2 * len(model.cards) * dtype.itemsize + 8)  # a DataFrame's copy, and positions
    check_memory(size, f"A sample of {n:,}", engine.max_memory)
    codes = np.empty((len(model.cards), n), dtype)
    observed = model.entail(observed_states(evidence))
    for v, state in observed.items():
        codes[v] = state
    drawn = set(observed)
    for draws, states in _tracebacks(engine.tape(evidence), n, rng, engine.max_memory):
        drawn.update(states)
        for v, column in states.items():
            codes[v, draws] = column
    barren = [v for v in reversed(model.home) if v not in drawn]  # parents first
    for draws in _batches(n, min(_ROWS, engine.max_memory / _BYTES)):
        batch = codes[:, draws]
        for v in barren:
            cpd, parents = model.values[model.home[v]], model.scopes[model.home[v]][:-1]
            rows = configurations(batch, parents, cpd.shape[:-1])
            batch[v] = draw_states(cpd, rows, rng.random(len(rows)))
    return codes[: len(model.variables)]


def _batches(n: int, most: float) -> list[slice]:
    width = max(1, int(most))
    return [slice(start, min(n, start + width)) for start in range(0, n, width)]


def _tracebacks(
    tape: AnyTape, n: int, rng: np.random.Generator, max_memory: float
) -> Iterator[tuple[Any, dict[int, Any]]]:
    """Positions in the sample, and the states of the tape's variables there."""
    if isinstance(tape, SlicedTape):
        counts = rng.multinomial(n, tape.semiring.normalised(tape.terms))
        shares = np.split(rng.permutation(n), counts.cumsum())
        for number in counts.nonzero()[0].tolist():
            for draws, states in _tracebacks(tape.run(number), counts[number], rng, max_memory):
                yield shares[number][draws], tape.states(number) | states
        return
    cards, steps = tape.plan.cards, tape.plan.steps
    options = max((tape.plan.size(layout.groups[2]) for _, _, layout in steps), default=1)
    for draws in _batches(n, min(_SCRATCH / options, max_memory / _BYTES / (options + len(cards)))):
        yield draws, _traceback(tape, draws.stop - draws.start, rng)


def _traceback(tape: Tape, n: int, rng: np.random.Generator) -> dict[int, Any]:
    semiring = tape.semiring

    def choose(worth: Floats) -> Integers:
        weights = semiring.to_probability(semiring.over(worth, worth.max(axis=-1, keepdims=True)))
        return draw_states(weights, slice(None), rng.random(n)).astype(np.intp)

    return trace(tape, choose)
