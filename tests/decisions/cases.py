"""Random decisions, and their answers by enumeration."""

import numpy as np
import pandas as pd

from pgmext import reference
from pgmext.core import Not
from tests.networks import awkward_network, random_evidence


def treatment():
    """A loss on gene A: a needless treatment costs 4, and a missed one 10."""
    loss = pd.DataFrame({"active": [2, 10], "inactive": [4, 0]}, ["treat", "wait"])
    return loss.rename_axis(columns="A")


class Case:
    """A loss on one or two variables, with its columns shuffled."""

    def __init__(self, seed, intervene):
        self.rng = rng = np.random.default_rng(seed)
        self.network = network = awkward_network(rng, most=6)
        self.variables = rng.permutation(len(network))[: rng.integers(1, 3)].tolist()
        causes = [u for v in self.variables for u in network.parents[v]]
        self.set = int(rng.choice([*causes, rng.integers(len(network))])) if intervene else None
        self.sets = network.variables[self.set] if intervene else None
        self.later = network.descendants([self.set] if intervene else [])
        found = random_evidence(rng, network, share=0.3)
        self.evidence = {v: state for v, state in found.items() if v not in self.later}
        self.findings = network.decode(self.evidence)

        self.actions = list(network.states[self.set]) if intervene else ["x", "y", "z"]
        self.losses = rng.normal(size=(len(self.actions), *network.shape(self.variables)))
        columns = pd.MultiIndex.from_product(
            [list(network.states[v]) for v in self.variables],
            names=[network.variables[v] for v in self.variables],
        )
        columns = columns if columns.nlevels > 1 else columns.get_level_values(0)
        loss = pd.DataFrame(self.losses.reshape(len(self.actions), -1), self.actions, columns)
        self.loss = loss.iloc[:, rng.permutation(len(columns))]

    def risks(self, further=None):
        """Each action's risk, and the probability of the evidence with `further` findings."""
        network, evidence = self.network, self.evidence | (further or {})
        risks = []
        for action, losses in enumerate(self.losses):
            tables = list(network.cpds)
            if self.set is not None:
                certain = np.eye(network.cards[self.set])[action]
                tables[self.set] = np.broadcast_to(certain, tables[self.set].shape)
            world = network.with_cpds(tables)
            if not (chance := np.exp(reference.log_probability(world, evidence))):
                return np.zeros(len(self.losses)), 0
            risks.append((losses * reference.posterior(world, self.variables, evidence)).sum())
        return np.array(risks), chance


def weigh_findings(rng, network, joint, variables):
    """Possible findings of every kind on `variables`, and `joint` weighted by them."""
    findings = {}
    truth = np.unravel_index(rng.choice(joint.size, p=joint.ravel() / joint.sum()), joint.shape)
    for v in variables:
        states, kind = np.array(network.states[v], object), rng.integers(4)
        weights = (np.arange(len(states)) == truth[v]) | (kind * rng.random(len(states)) > 0.7)
        finding = [states[truth[v]], set(states[weights]), Not(*states[~weights]), None][kind]
        if finding is None:
            weights = weights * rng.uniform(0.1, 3, len(states))
            finding = dict(zip(states, weights, strict=True))
        findings[network.variables[v]] = finding
        joint = np.einsum(joint, range(joint.ndim), weights, [v], range(joint.ndim))
    return findings, joint
