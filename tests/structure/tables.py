"""Tables for the structure tests, and the plain judges that they are held against."""

import json
from functools import cache
from itertools import combinations, permutations, product

import numpy as np
import pandas as pd

from pgmext import reference
from pgmext.bridge import decode_frame, encode_frame
from pgmext.core import Dataset, Network
from pgmext.io import find_network
from tests.networks import forward_sample

BNLEARN_TABLES = "asia breast-cancer house-votes-84 lizards mushroom primary-tumor sachs".split()  # noqa: SIM905


def sample(network, rows, seed=0):
    """A DataFrame drawn from a network, or from the built-in one of that name."""
    network = find_network(network) if isinstance(network, str) else network
    codes = forward_sample(np.random.default_rng(seed), network, rows)
    return decode_frame(Dataset(network.variables, network.states, codes))


def gene_population():
    """A thousand rows in exactly the gene network's proportions."""
    network = find_network("gene")
    times = np.round(1000 * reference.joint_table(network)).astype(int)
    codes = np.indices(times.shape).reshape(3, -1).repeat(times.ravel(), axis=1)
    return decode_frame(Dataset(network.variables, network.states, codes))


def random_network(size, seed, most_parents=2, cards=(2, 3)):
    rng = np.random.default_rng(seed)
    order, cards = rng.permutation(size), rng.choice(cards, size)
    parents = [[] for _ in order]
    for place, v in enumerate(order):
        parents[v] = rng.permutation(order[:place])[: rng.integers(most_parents + 1)].tolist()
    tables = [rng.dirichlet([0.6] * cards[v], cards[own]) for v, own in enumerate(parents)]
    return Network([f"v{v}" for v in range(size)], map(range, cards), parents, tables)


def with_gaps(frame, share, seed=0):
    return frame.mask(np.random.default_rng(seed).random(frame.shape) < share)


def bnlearn_case(folder, name):
    """bnlearn's answers for a table, and the rows and columns that it was given."""
    answers = json.loads((folder / "bnlearn" / f"{name}.json").read_text())
    path = folder / "data" / answers["data"]
    frame = pd.read_csv(path, dtype=str, keep_default_na=False, na_values=[""]).dropna()
    return answers, frame[list(answers["states"])]


def plain_score(frame, name, *settings):
    """The reference engine's score of a family, by variable codes."""
    data = encode_frame(frame)
    rule = getattr(reference, name)
    return cache(lambda v, parents: rule(reference.counts(data, [*parents, v]), *settings))


@cache
def every_dag(size):
    """Each DAG once, as a tuple of parent tuples."""
    found = set()
    for order in permutations(range(size)):
        before = [sorted(order[: order.index(v)]) for v in range(size)]
        choices = [[c for k in range(size) for c in combinations(own, k)] for own in before]
        found.update(product(*choices))
    return sorted(found)


def total(local, dag):
    return sum(local(v, tuple(parents)) for v, parents in enumerate(dag))


def equivalence_class(dag):
    """pgmpy's pattern of a `Dag`, as arcs with an undirected edge entered both ways."""
    from pgmext.bridge.graphs import to_dag

    return set(to_dag(dag).to_pdag().edges)


def hamming_distance(first, second):
    """The pairs on which the patterns of two DAGs differ."""
    return len({frozenset(arc) for arc in equivalence_class(first) ^ equivalence_class(second)})


def rarely_measured(seed, agreement=0.75, measured=250, rows=5000):
    """A and B each tend to agree with Y, and B is observed in few rows."""
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=rows)
    a, b = (y ^ (rng.random(rows) > p) for p in (0.75, agreement))
    return pd.DataFrame({"Y": y, "A": a, "B": np.where(np.arange(rows) < measured, b, np.nan)})


def rare_mediator(seed, rows=3000):
    """The chain A → B → M → C, with M observed in one row of twelve."""
    rng, frame = np.random.default_rng(seed), {}
    values = rng.random(rows) < 0.5
    for name, noise in zip("ABMC", [0, 0.4, 0.2, 0.25], strict=True):
        frame[name] = values = values ^ (rng.random(rows) < noise)
    return pd.DataFrame(frame).assign(M=np.where(np.arange(rows) % 12, np.nan, frame["M"]))
