"""From a model and a question in labels to an engine and a query in codes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from pgmext import bridge
from pgmext.core import DynamicNetwork, Evidence, Query, encode_query
from pgmext.engine.engine import Engine

if TYPE_CHECKING:
    from pgmpy.factors.discrete import DiscreteFactor

Findings: TypeAlias = Mapping[Any, Any] | None
VirtualEvidence: TypeAlias = "Sequence[DiscreteFactor] | None"
ModelOrEngine: TypeAlias = "bridge.Model | CodedModel"


class CodedModel:
    """A model of any kind in codes, with its engines."""

    def __init__(self, model: bridge.Model, max_memory: float | None = None) -> None:
        self.coded_network = bridge.encode_model(model)
        self._engine = Engine(self.coded_network, max_memory)
        self._unrolled: dict[int, CodedModel] = {}
        self._intervened: dict[Any, Engine] = {}

    @cached_property
    def _log_z(self) -> float:
        return 0.0 if self.coded_network.directed else self._engine.log_probability({})

    def _reaching(self, *mentions: Any) -> CodedModel:
        """Itself or, for a dynamic network, its unrolling up to the last slice in `mentions`."""
        if not isinstance(network := self.coded_network, DynamicNetwork):
            return self
        slices = network.reach(*mentions)
        if (unrolled := self._unrolled.get(slices)) is None:
            unrolled = CodedModel(network.unroll(slices), self._engine.max_memory)
            self._unrolled = {slices: unrolled}  # the latest only, or filtering would hoard them
        return unrolled

    def _plain(
        self, evidence: Findings, do: Findings, virtual: VirtualEvidence
    ) -> dict[int, int] | None:
        """The evidence in codes, if it is only states that are spelled as they were declared.

        On a small network, `_prepare` would take longer than a compiled query does.
        """
        network = self.coded_network
        if (
            type(evidence) is not dict
            or do is not None
            or virtual is not None
            or type(network) is DynamicNetwork
        ):
            return None
        codes, labels = network.variables.codes, network.states
        try:
            return {(v := codes[name]): labels[v].codes[state] for name, state in evidence.items()}
        except (KeyError, TypeError):
            return None

    def _prepare(
        self, target: Any, evidence: Findings, do: Findings = None, virtual: VirtualEvidence = None
    ) -> tuple[Engine, Query, Evidence]:
        """`prepare`, and the query's findings and pgmpy's virtual evidence as one mapping."""
        if target is None and (plain := self._plain(evidence, do, virtual)) is not None:
            return self._engine, Query(self.coded_network, [], {}, {**plain}, {}), plain
        if virtual is None:
            engine, query = prepare(self, target, evidence, do, markov=True)
            return engine, query, query.evidence
        factors = list(virtual) if isinstance(virtual, Iterable) else [virtual]
        scopes = (getattr(factor, "variables", None) for factor in factors)
        reaching = self._reaching(target, evidence, do, *scopes)
        engine, query = prepare(reaching, target, evidence, do, markov=True)
        likelihoods = bridge.as_likelihoods(query.network, factors)
        for v in likelihoods.keys() & query.evidence:
            finding, states = query.evidence[v], np.arange(len(likelihoods[v]))
            likelihoods[v] *= states == finding if isinstance(finding, int) else finding
        return engine, query, {**query.evidence, **likelihoods}


def prepare(
    model: ModelOrEngine,
    target: Any,
    evidence: Findings,
    do: Findings = None,
    max_memory: float | None = None,
    *,
    markov: bool = False,
    about: Iterable[Any] = (),
) -> tuple[Engine, Query]:
    """A coded query, and an engine for the network as its intervention leaves it.

    A dynamic network is unrolled to the last slice that is named, in `about` too. A Markov network
    is refused unless `markov` is set; its engine's log probabilities still include
    ``log_probability({})``.
    """
    if not isinstance(model, CodedModel):
        model = CodedModel(model, max_memory)
    model = model._reaching(target, evidence, do, *about)
    engine = as_engine(model, max_memory, markov=markov)
    query = encode_query(engine.network, target, evidence, do)
    if query.do:  # the latest intervention keeps its engine, with its plans and circuits
        key = frozenset(query.do.items()), engine.max_memory
        engine = model._intervened.get(key) or Engine(query.network, engine.max_memory)
        model._intervened = {key: engine}
    return engine, query


def as_engine(
    model: ModelOrEngine, max_memory: float | None = None, *, markov: bool = False
) -> Engine:
    """A new engine for a model, or the already planned one inside an `ExactInference`.

    With no `max_memory`, the limit is that of the `ExactInference`, or else 4 GiB.
    """
    if not isinstance(model, CodedModel):
        model = CodedModel(model, max_memory)
    engine = model._engine
    if engine.network.directed or not markov:
        bridge.require_bayesian(engine.network)
    if max_memory is None or max_memory == engine.max_memory:
        return engine
    return Engine(engine.network, max_memory)
