"""XDSL's noisy-MAX nodes.

The child's states are listed from the strongest down. The parameters hold a distribution for each
state of each parent, in the order that the strengths give, and last the leak's.
"""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from pgmext.core import Floats, Gate, Network
from pgmext.io.networks.builder import NetworkBuilder
from pgmext.io.networks.distributions import are_distributions, format_distributions
from pgmext.io.networks.xml_tree import XmlElement, leaf

REVERSED = "pgmext_reversed"  # the model lists this node's states from the weakest up


def read(
    builder: NetworkBuilder,
    name: str,
    parents: list[str],
    strengths: list[XmlElement],
    parameters: XmlElement,
) -> Gate:
    line = parameters.line
    *cards, card = builder.shape(name, parents, line, compact=True)
    values = builder.numbers(parameters.text, line)
    builder.check_count(name, (sum(cards) + 1) * card, values.size, line)
    draws = values.reshape(-1, card)
    if not are_distributions(draws):
        problem = f"expected each distribution of {name!r}'s parameters to sum to one"
        raise builder.error(problem, line)
    order, start = builder.numbers(" ".join(element.text for element in strengths), line), 0
    for count in cards:
        ranks = order[start : start + count] if strengths else np.arange(count)
        if sorted(ranks) != list(range(count)) or len(order) not in (0, sum(cards)):
            problem = f"expected the strengths of {name!r} to list each parent's states once"
            raise builder.error(problem, strengths[0].line)
        draws[start : start + count] = draws[start + np.argsort(ranks)]
        start += count
    return Gate(draws, (*cards, card), card - 1)


def write(gate: Gate) -> list[str]:
    """SMILE takes each parent's last state, in the order of the strengths, to produce nothing."""
    orders = [np.argsort(link[:, -1], kind="stable") for link in gate.links]
    draws = np.vstack([*map(np.ndarray.__getitem__, gate.links, orders), gate.draws[-1]])
    return [
        leaf("strengths", " ".join(str(state) for order in orders for state in order)),
        leaf("parameters", " ".join(format_distributions(draws))),
    ]


def reverse_states(network: Network, variables: Collection[int]) -> Network:
    """The same distribution, with the states of `variables` listed in the other order."""
    if not variables:
        return network
    steps = [slice(None, None, -1 if v in variables else 1) for v in range(len(network))]

    def reordered(v: int, cpd: Floats | Gate) -> Floats | Gate:
        *above, last = (steps[u] for u in network.family(v))
        if not isinstance(cpd, Gate):
            return cpd[*above, last]
        links = [link[step] for link, step in zip(cpd.links, above, strict=True)]
        weakest = range(network.cards[v])[last].index(cpd.weakest)
        return replace(cpd, draws=np.vstack([*links, cpd.draws[-1]])[:, last], weakest=weakest)

    states = [labels[step] for labels, step in zip(network.states, steps, strict=True)]
    cpds = map(reordered, range(len(network)), network.given)
    notes = {v: x.for_states(network.states[v], states[v]) for v, x in network.annotations.items()}
    return Network(network.variables, states, network.parents, cpds, network.name, notes)
