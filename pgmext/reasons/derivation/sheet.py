"""A query as an exercise: the graph, the CPDs and the question, with the solution kept apart."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from math import prod
from typing import TYPE_CHECKING, Any

import numpy as np

from pgmext import bridge, core
from pgmext.core import Floats, Network, Query, listing, spell
from pgmext.engine import ModelOrEngine, prepare
from pgmext.reasons.derivation.elimination import intended
from pgmext.reasons.derivation.notation import Numbers, cpd_table, recurs, written
from pgmext.reasons.derivation.problem import caption_key, captioned
from pgmext.reasons.derivation.solution import Derivation, derive
from pgmext.report import Blocks, Edge, Figure, Heading, Node, Report, Reportable, draw_graph

if TYPE_CHECKING:
    from pgmpy.models import DiscreteBayesianNetwork

_WHOLE = 200  # the most entries of a network that is shown whole
_MOST_ENTRIES = 5_000
_MAX_LENGTH = 40  # a solution writes out more than `derive` does by default


@dataclass(frozen=True)
class QuestionSheet(Reportable):
    """An exercise. No form of its report holds anything of the solution.

    Attributes
    ----------
    solution : Derivation
        A document of its own.
    model : DiscreteBayesianNetwork
        The network on the sheet.
    """

    solution: Derivation = field(repr=False)
    _network: Network = field(repr=False)
    _report: Report = field(repr=False)

    @property
    def model(self) -> DiscreteBayesianNetwork:
        return bridge.to_model(self._network)

    def report(self) -> Report:
        return self._report

    def _facts(self) -> dict[str, Any]:
        return self._report.to_dict()


def question_sheet(
    model: ModelOrEngine,
    target: Any,
    evidence: Mapping[Any, Any] | None = None,
    *,
    do: Mapping[Any, Any] | None = None,
    order: Sequence[Any] | None = None,
    numbers: Numbers = "auto",
    seed: int | None = None,
    max_memory: float | None = None,
) -> QuestionSheet:
    """Set a query as an exercise, with its worked solution as a separate document.

    Parameters
    ----------
    model : DiscreteBayesianNetwork or ExactInference
        Past 200 entries, the sheet has only the variables that are named and their ancestors.
    target, evidence, do, order, numbers, max_memory
        As for `derive`.
    seed : int, optional
        Make this variant: the same graph and states, with new CPDs in round numbers. What was
        impossible or certain stays so, and nothing else becomes so. A parent of a two-state
        variable never comes to work the other way.

    Returns
    -------
    QuestionSheet

    Raises
    ------
    TooLargeError
        If the sheet would list more than 5,000 entries.

    See Also
    --------
    derive, parse_network

    Examples
    --------
    >>> import pgmext as px
    >>> sheet = px.question_sheet(px.example_network("gene"), {"A": "active"}, {"C": "active"})
    >>> sheet.report().blocks[-1].text, sheet.solution.value
    ('Find P(A=active | C=active). Show your working.', Fraction(207, 403))
    """
    order = list(order) if isinstance(order, Iterator) else order  # it is read more than once
    whole = prepare(model, None, None, about=[target, evidence, do])[1].network
    asked = core.encode_query(whole, target, evidence, do)
    first = [] if order is None else whole.select(order)
    network = _shown(whole, [*asked.targets, *asked.evidence, *asked.do, *first])
    variant = ""
    if seed is not None:
        core.whole_number(seed, "seed", least=0)
        rng, variant = np.random.default_rng(seed), f", variant {seed}"
        network = network.with_cpds(_varied(cpd, rng) for cpd in network.cpds)
    solution = derive(
        network,
        target,
        evidence,
        do=do,
        order=order,
        numbers=numbers,
        max_length=_MAX_LENGTH,
        max_memory=max_memory,
    )
    fractions = solution.numbers == "fractions" or (numbers == "auto" and recurs(network))
    shown = captioned(network)
    asked = replace(core.encode_query(network, target, evidence, do), network=shown)
    question = " ".join(_question(asked, network.select(whole.labels(first)), fractions))
    given = _givens(shown, fractions, len(network) < len(whole))
    sheet = Report([Heading(f"Exercise{variant}"), *given, Heading("Question", 2), question])
    key = Report([Heading(f"Solution{variant}"), question, *solution.report().blocks[1:]])
    return QuestionSheet(replace(solution, _report=key), network, sheet)


def _givens(network: Network, fractions: bool, is_part: bool) -> Blocks:
    arrows = [f"{network.variables[u]} → {network.variables[v]}" for u, v in network.edges]
    graph = f"the edge{'s' * (len(arrows) > 1)} {', '.join(arrows)}" if arrows else "no edges"
    part = " It is the part of a larger one that the question needs." if is_part else ""
    yield f"A Bayesian network has {graph}, and the CPDs below.{part}"
    yield caption_key(network, network.order)
    names = enumerate(map(str, network.variables))
    nodes = [Node(name, position=network.annotation(v).position) for v, name in names]
    yield Figure("The network.", partial(draw_graph, nodes, [Edge(*e) for e in network.edges]))
    yield from (cpd_table(network, v, fractions) for v in network.order)


def _shown(network: Network, named: list[int]) -> Network:
    """A small network whole, and of a large one what `named` depends on."""
    sizes = [prod(network.shape(network.family(v))) for v in range(len(network))]
    kept = range(len(network)) if sum(sizes) <= _WHOLE else sorted(network.ancestors(named))
    if (entries := sum(sizes[v] for v in kept)) > _MOST_ENTRIES:
        raise core.TooLargeError(
            f"The sheet would list {entries:,} entries; the limit is {_MOST_ENTRIES:,}. "
            "Ask about variables with fewer ancestors."
        )
    if len(kept) == len(network):
        return network
    codes = {v: code for code, v in enumerate(kept)}
    return Network(
        network.labels(kept),
        [network.states[v] for v in kept],
        [[codes[u] for u in network.parents[v]] for v in kept],
        [network.given[v] for v in kept],
        annotations={codes[v]: network.annotation(v) for v in kept},
    )


def _varied(cpd: Floats, rng: np.random.Generator) -> Floats:
    """New distributions. Those that were alike stay alike, and the others differ if they can."""
    distinct, places = np.unique(cpd.reshape(-1, cpd.shape[-1]), axis=0, return_inverse=True)
    drawn: list[list[float]] = []
    for distribution in distinct:
        for _ in range(20):
            if (friendly := _friendly(distribution, rng)) not in drawn:
                break
        drawn.append(friendly)
    if cpd.shape[-1] == 2:
        drawn.sort()  # as `distinct` is, so that no cause comes to work the other way
    return np.array(drawn)[places.ravel()].reshape(cpd.shape)


def _friendly(distribution: Floats, rng: np.random.Generator) -> list[float]:
    """Tenths, or finer parts for many states, with the same zeros and the same ranking."""
    possible = np.flatnonzero(distribution)
    parts = next(n for n in (10, 20, 100, 1000, 10_000) if n >= 2 * len(possible))
    cuts = np.sort(rng.choice(parts - 1, len(possible) - 1, replace=False)) + 1
    ranked = sorted(rng.permutation(possible), key=distribution.__getitem__)
    friendly = np.zeros(len(distribution))
    friendly[ranked] = np.sort(np.diff([0, *cuts, parts])) / parts
    return list(friendly)


def _question(query: Query, order: list[int], fractions: bool) -> Iterator[str]:
    network, most = query.network, _MOST_ENTRIES  # a question leaves nothing out
    given = []
    for name, finding in query.findings.items():
        if isinstance(finding, dict):
            weights = (f"{written(intended(w), fractions)} for {s}" for s, w in finding.items())
            yield f"A report on {name} has the likelihood {', '.join(weights)}."
            given.append(f"the report on {name}")
        else:
            given.append(spell({name: finding}, most))
    event = network.describe(query.states) or listing(network.labels(query.targets), most)
    probability = core.conditional(event, spell({}, most, query.settings), *given)
    yield f"Find {probability}." if query.states else f"Find the distribution {probability}."
    if names := listing(network.labels(order), most):
        yield f"Use variable elimination, in an order that starts with {names}."
        yield "Give the size of each factor that you make."
    yield "Show your working."
