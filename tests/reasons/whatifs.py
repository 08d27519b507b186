"""Seeded questions with every kind of finding, and their answers by plain multiplication."""

from dataclasses import dataclass

import numpy as np

from pgmext.core import Network, Not
from tests.networks import awkward_network


@dataclass
class WhatIf:
    network: Network
    target: int
    evidence: dict
    do: dict
    weights: dict  # the evidence again, as a vector by code

    @property
    def event(self):
        return self.network.decode({self.target: 0})

    def joint(self, network=None, findings=True):
        network = network or self.network
        forced, operands = network.encode(self.do), []
        for v, cpd in enumerate(network.cpds):
            certain = v in forced and [np.eye(network.cards[v])[forced[v]], [v]]
            operands += certain or [cpd, list(network.family(v))]
        for v, weights in self.weights.items() if findings else ():
            operands += [weights, [v]]
        joint = np.einsum(*operands, list(range(len(network))))
        return joint / (joint.sum() or 1)

    def posterior(self, v, network=None, findings=True):
        joint = self.joint(network, findings)
        return np.einsum(joint, list(range(joint.ndim)), [v])


def cases(count, rare=False):
    """Possible ones. The target may have a likelihood, and a set state may have probability 0."""
    rng = np.random.default_rng(15)
    while count:
        network = awkward_network(rng, most=6)
        if rare:
            cpds = [cpd * rng.choice([1, 1, 1e-5], cpd.shape) for cpd in network.cpds]
            network = network.with_cpds(cpd / cpd.sum(-1, keepdims=True) for cpd in cpds)
        case = WhatIf(network, int(rng.integers(len(network))), {}, {}, {})
        for v, (name, states) in enumerate(network.states_by_label.items()):
            kinds = ["none", "likelihood", "state", "not", "do"][: 2 if v == case.target else 5]
            kind, code = rng.choice(kinds), int(rng.integers(len(states)))
            one = 1.0 * (np.arange(len(states)) == code)
            if kind == "do":
                case.do[name] = states[code]
            elif kind == "state":
                case.evidence[name], case.weights[v] = states[code], one
            elif kind == "not" and states[1:]:
                case.evidence[name], case.weights[v] = Not(states[code]), 1 - one
            elif kind == "likelihood":
                case.weights[v] = rng.uniform(0.1, 3, len(states))
                case.evidence[name] = dict(zip(states, case.weights[v].tolist(), strict=True))
        if case.joint().any():
            count -= 1
            yield case
