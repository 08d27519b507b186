"""Hypothesis strategies for the networks, evidence and data that trip engines up.

On plain random networks nearly everything is right. These have repeated CPDs, unsorted parents,
zeros, one-state variables, states numbered from 1, several components, evidence in any order, and
configurations that the data never shows. They shrink towards few variables and round numbers.

Examples
--------
>>> from hypothesis import given, settings, strategies as st
>>> import pgmext as px
>>> @settings(max_examples=5, deadline=None, database=None)
... @given(models(), st.data())
... def test_evidence_is_possible(model, data):
...     assert px.ExactInference(model).log_probability(data.draw(evidence(model))) > -1000
>>> test_evidence_is_possible()
"""

from collections.abc import Hashable
from math import prod
from typing import TYPE_CHECKING, Any

import numpy as np

from pgmext.bridge import Model, as_network, decode_frame, to_model
from pgmext.core import MISSING, Dataset, Floats, Network, require

if TYPE_CHECKING:
    from hypothesis import strategies as st
else:
    st = require("hypothesis.strategies", "test")

MOST_PARENTS = 3


@st.composite
def networks(draw: st.DrawFn, max_variables: int = 6) -> Network:
    """Networks for `pgmext.reference` and any other function of pgmext. They need no pgmpy.

    Examples
    --------
    >>> from hypothesis import find
    >>> len(find(networks(2), lambda network: network.edges))
    2
    """
    size = draw(st.integers(1, max_variables))
    cards = [draw(st.sampled_from([2, 2, 2, 3, 1, 4])) for _ in range(size)]
    order = draw(st.permutations(range(size)))
    parents: dict[int, list[int]] = {}
    cpds: dict[int, Floats] = {}
    for v in order:
        twins = [u for u in parents if cards[u] == cards[v]]
        repeats = draw(st.booleans())
        if twins and repeats:
            twin = draw(st.sampled_from(twins))
            parents[v], cpds[v] = parents[twin], cpds[twin]
        else:
            earlier = st.sampled_from(list(parents)) if parents else st.nothing()
            most = min(len(parents), MOST_PARENTS)
            parents[v] = draw(st.lists(earlier, unique=True, max_size=most))
            cpds[v] = _cpd(draw, [cards[u] for u in (*parents[v], v)])
    states = [draw(_states(card)) for card in cards]
    each = range(size)
    return Network(
        [f"v{v}" for v in each], states, [parents[v] for v in each], [cpds[v] for v in each]
    )


def models(max_variables: int = 6) -> st.SearchStrategy[Any]:
    """`networks`, as pgmpy models.

    Examples
    --------
    >>> from hypothesis import find
    >>> find(models(1), lambda model: True).check_model()
    True
    """
    return networks(max_variables).map(to_model)


@st.composite
def evidence(draw: st.DrawFn, model: Model) -> dict[Hashable, Hashable]:
    """Possible findings, by label and in any order, that leave a variable or more unobserved.

    Examples
    --------
    >>> from hypothesis import find
    >>> import pgmext as px
    >>> len(find(evidence(px.example_network("fruit")), bool))
    1
    """
    network = as_network(model)
    row, order = _row(draw, network), draw(st.permutations(range(len(network))))
    return network.decode({v: row[v] for v in order[draw(st.integers(1, len(network))) :]})


@st.composite
def frames(draw: st.DrawFn, model: Model, max_rows: int = 12, gaps: bool = False) -> Any:
    """A DataFrame of a few possible rows, with some cells missing if `gaps` is true.

    Examples
    --------
    >>> from hypothesis import find
    >>> import pgmext as px
    >>> find(frames(px.example_network("fruit")), lambda frame: True).shape
    (1, 2)
    """
    network = as_network(model)
    rows = [_row(draw, network) for _ in range(draw(st.integers(1, max_rows)))]
    codes = np.array([[row[v] for row in rows] for v in range(len(network))])
    if gaps:
        codes.flat[draw(st.lists(st.integers(0, codes.size - 1)))] = MISSING
    return decode_frame(Dataset(network.variables, network.states, codes))


def _cpd(draw: st.DrawFn, shape: list[int]) -> Floats:
    numbers = st.lists(st.integers(0, 9), min_size=prod(shape), max_size=prod(shape))
    weights = np.reshape(draw(numbers), shape)
    weights += ~weights.any(axis=-1, keepdims=True)
    return weights / weights.sum(axis=-1, keepdims=True)


def _states(card: int) -> st.SearchStrategy[Any]:
    spellings = [range(card), range(1, card + 1), ["no", "yes", "maybe", "None"][:card]]
    return st.sampled_from(spellings).flatmap(st.permutations)


def _row(draw: st.DrawFn, network: Network) -> dict[int, int]:
    row: dict[int, int] = {}
    for v in network.order:
        distribution = network.cpds[v][tuple(row[u] for u in network.parents[v])]
        row[v] = draw(st.sampled_from(np.flatnonzero(distribution).tolist()))
    return row
