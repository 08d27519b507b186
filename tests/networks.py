"""Small networks, samples and evidence for tests."""

import numpy as np

from pgmext.core import Network


def gene():
    """The lecture's three genes: A → C ← B."""
    c = np.array([[0.9, 0.6], [0.7, 0.1]])
    cpds = [[0.3, 0.7], [0.3, 0.7], np.stack([c, 1 - c], axis=-1).round(1)]
    return Network("ABC", [["active", "inactive"]] * 3, [(), (), (0, 1)], cpds, "gene")


def awkward_network(rng, most=8):
    """A network of the kind that trips engines up.

    It may have repeated cpds, unsorted parents, zeros, one-state variables, states numbered
    from 1, several components, and variables that are not in topological order.
    """
    size = int(rng.integers(1, most + 1))
    cards = rng.choice([1, 2, 2, 2, 3, 4], size)
    order = rng.permutation(size)
    parents = [()] * size
    for position, v in enumerate(order):
        count = min(position, rng.integers(0, 4))
        parents[v] = tuple(rng.permutation(order[:position])[:count].tolist())
    zeros = rng.choice([0, 0.3, 0.7])
    cpds, by_shape = [], {}
    for v in range(size):
        shape = (*cards[list(parents[v])], cards[v])
        cpd = rng.gamma(1, size=shape)
        cpd *= (rng.random(shape) >= zeros) | (cpd == cpd.max(axis=-1, keepdims=True))
        cpd /= cpd.sum(axis=-1, keepdims=True)
        cpds.append(by_shape.setdefault(shape, cpd) if rng.random() < 0.5 else cpd)
    states = [rng.permutation(np.arange(1, card + 1)).tolist() for card in cards]
    return Network([f"v{v}" for v in range(size)], states, parents, cpds)


def forward_sample(rng, network, rows):
    """Codes of shape (variables, rows), drawn from the network."""
    codes = np.zeros((len(network), rows), int)
    for v in network.order:
        distributions = network.cpds[v][tuple(codes[list(network.parents[v])])]
        codes[v] = (distributions / rng.exponential(size=(rows, network.cards[v]))).argmax(axis=-1)
    return codes


def random_evidence(rng, network, share=0.4):
    """Possible evidence on about `share` of the variables, in shuffled order."""
    row = forward_sample(rng, network, 1)[:, 0]
    return {int(v): int(row[v]) for v in rng.permutation(len(network)) if rng.random() < share}


def naive_bayes(findings):
    """A class with prior (0.3, 0.7), and findings that each copy it nine times in ten."""
    cpds = [[0.3, 0.7]] + [[[0.9, 0.1], [0.1, 0.9]]] * findings
    return Network(range(findings + 1), [(0, 1)] * len(cpds), [()] + [(0,)] * findings, cpds)
