"""Cases for samplers, and how an estimate is scored."""

import numpy as np

from pgmext.core import Network
from tests.networks import forward_sample


def grid(side):
    """Binary variables with random CPDs, each a child of its upper and left neighbours."""
    rng, cells = np.random.default_rng(0), range(side * side)
    parents = [[v - side] * (v >= side) + [v - 1] * (v % side > 0) for v in cells]
    cpds = [rng.dirichlet([1, 1], (2,) * len(family)) for family in parents]
    return Network(cells, [(0, 1)] * len(cells), parents, cpds)


def leaf_findings(network, seed):
    """Twenty leaves, as one sampled case shows them."""
    rng = np.random.default_rng(seed)
    case = forward_sample(rng, network, 1)[:, 0]
    leaves = [v for v in range(len(network)) if not network.children[v]]
    return network.decode({v: case[v] for v in rng.permutation(leaves)[:20]})


def scored(estimate, exact):
    """The rms error, and the share of uncertain states that are within two standard errors."""
    p, q, error = (
        np.array([result[v][state] for v in exact for state in exact[v]])
        for result in (exact, estimate, estimate.standard_error)
    )
    uncertain = (p > 1e-3) & (p < 1 - 1e-3)
    return np.sqrt(np.mean((p - q) ** 2)), np.mean((abs(p - q) <= 2 * error)[uncertain])
