"""All the posteriors of a network with many unobserved noisy findings, as in diagnosis.

In one contraction tree, such findings would tie all their causes together. But each alone is cheap:
its draws are independent given its parents, so P(no stronger than s) is the expectation of a
product with a term for each parent. A selector variable picks among many such products, and its
posterior gives all their expectations in one pass.
"""

from collections.abc import Sequence

import numpy as np

from pgmext.core import Evidence, Floats, Gate, progress
from pgmext.engine.engine import Engine, Posteriors
from pgmext.engine.model import CodedFactor

_FEW = 8  # so many gates stay in the tree
_AT_ONCE = 128


def marginals_by_parts(
    engine: Engine, evidence: Evidence, variables: Sequence[int] | None
) -> Posteriors:
    """`Engine.marginals`, with the unobserved and childless gates taken apart from the rest."""
    if len(engine.network.gates) <= _FEW:
        return engine.marginals(evidence, variables)
    rest, leaves = parts(engine, evidence, variables)
    posteriors = engine.marginals(evidence, rest)
    for start in progress(range(0, len(leaves), _AT_ONCE), "Noisy findings"):
        posteriors.distributions |= _of_leaves(engine, evidence, leaves[start : start + _AT_ONCE])
    return posteriors


def parts(
    engine: Engine, evidence: Evidence, variables: Sequence[int] | None
) -> tuple[Sequence[int] | None, list[int]]:
    """The `variables` that one contraction tree serves, and the gates that are taken apart."""
    network = engine.network
    if len(network.gates) <= _FEW:
        return variables, []
    asked = range(len(network)) if variables is None else variables
    leaves = [v for v in asked if v in network.gates and not (v in evidence or network.children[v])]
    return sorted(set(asked).difference(leaves)), leaves


def _of_leaves(engine: Engine, evidence: Evidence, leaves: list[int]) -> dict[int, list[float]]:
    network, model = engine.network, engine.model
    # The selector's first state is the empty product. A leaf has one for each grade but the top.
    starts = np.cumsum([1, *(network.cards[v] - 1 for v in leaves)]).tolist()
    terms = {u: np.ones((network.cards[u], starts[-1])) for v in leaves for u in network.parents[v]}
    for v, start, end in zip(leaves, starts, starts[1:], strict=False):
        for u, link in zip(network.parents[v], network.gates[v].links, strict=True):
            terms[u][:, start:end] = _at_most(network.gates[v], link)

    selector = len(model.cards)
    factors = [CodedFactor((u, selector), values) for u, values in terms.items()]
    part, places = model.part([*terms, *evidence], starts[-1:], factors)
    findings = {places[v]: finding for v, finding in evidence.items()}
    means = Engine(part, engine.max_memory).joint([places[selector]], findings)

    distributions = {}
    for v, start, end in zip(leaves, starts, starts[1:], strict=False):
        gate = network.gates[v]
        cumulative = means[start:end] / means[0] * _at_most(gate, gate.draws[-1])
        rising = np.diff(cumulative, prepend=0, append=1).clip(0, 1)
        distributions[v] = (rising[::-1] if gate.weakest else rising).tolist()
    return distributions


def _at_most(gate: Gate, draws: Floats) -> Floats:
    """P(no stronger than each state), from the weakest to the second strongest."""
    return (draws[..., ::-1] if gate.weakest else draws).cumsum(axis=-1)[..., :-1]
