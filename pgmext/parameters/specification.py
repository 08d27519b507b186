"""What is settled before the data is read: the graph, the declared states and the prior."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from pgmext.bridge import encode_model, to_cpds
from pgmext.bridge.annotations import annotations_of
from pgmext.bridge.unfitted import as_unfitted
from pgmext.core import Floats, Labels, Network, PgmextError, check_memory, listing, whole_number
from pgmext.core.dynamic import DynamicNetwork, Timed, as_timed, repeats
from pgmext.core.intervals import BoundedStates
from pgmext.parameters.chunks import ChunkedData
from pgmext.parameters.observed_counts import ObservedCounts, check_size, count_chunk, union
from pgmext.parameters.priors import Prior
from pgmext.parameters.sequences import count_sequences, pooled

_INIT_CPDS = "init_cpds, which is read like prior_counts"


class Specification:
    """An `unfitted` model with every state that is declared anywhere, and a prior.

    States come from `state_names`, or else the model's CPDs, or else `init_cpds` or the prior.

    Attributes
    ----------
    repeats : dict
        In a dynamic network, the variables of slice 1 that share a CPD with their twin in slice 0.
        All the counts and pseudo-counts of such a CPD are kept in slice 0.
    width : int
        The number of variables; in a dynamic network, of those in one slice.
    latent_card : dict
    """

    def __init__(
        self,
        model: Any,
        prior: Prior | None = None,
        state_names: Mapping[Any, Iterable[Any]] | None = None,
        max_memory: float | None = None,
        latent_card: Mapping[Any, int] | None = None,
        init_cpds: Any = None,
    ) -> None:
        self.unfitted = unfitted = as_unfitted(model)
        self._model, self.prior, self.max_memory = model, prior or Prior(), max_memory
        dag, self.dynamic = unfitted.dag, unfitted.dynamic
        self.repeats = repeats(dag) if self.dynamic else {}
        self.width = len(dag) // 2 if self.dynamic else len(dag)
        if not len(dag):
            raise PgmextError("The model has no variables, so there is nothing to learn.")
        given = self._by_variable(state_names, "state_names")
        named = {name: _state_names(name, states) for name, states in given.items()}
        with _within(_INIT_CPDS):
            self._start = _as_prior(init_cpds)
            initial_states = self._start.states(dag)
        states: dict[Hashable, Labels] = {}
        for declared in (self.prior.states(dag), initial_states, unfitted.states, named):
            states |= self._both_slices(declared)
        self.latent_card = self._by_variable(latent_card, "latent_card")
        for name, card in self.latent_card.items():
            whole_number(card, f"The latent_card of {name!r}", least=1)
            if name in named and len(named[name]) != card:
                raise PgmextError(
                    f"{name!r} has {len(named[name])} state_names, but a latent_card of {card}."
                )
            if len(states.get(name, ())) != card:
                check_memory(256 * card, f"Giving {name!r} {card:,} states")
                states[name] = Labels(range(card))
        names = list(states)
        for v, annotation in annotations_of(model, names, states.values()).items():
            states[names[v]] = BoundedStates.of(states[names[v]], annotation.bounds)
        latents = [*self._both_slices(dict.fromkeys(unfitted.latents)), *self.latent_card]
        self.unfitted = replace(unfitted, states=states, latents=latents)

    def count(self, data: ChunkedData, remedy: str = "") -> ObservedCounts:
        """Read the data once. Where there is a `remedy` to offer, a missing value is an error."""
        count = count_sequences if self.dynamic else count_chunk
        return data.total(partial(count, self.unfitted, remedy))

    def lay_out(self, observed: ObservedCounts) -> tuple[Network, list[Floats]]:
        """The network to be learned, with uniform CPDs, and the pseudo-count of each entry."""
        dag, pseudo_rows = self.unfitted.dag, None
        if self.prior.rows is not None:
            with _within("the rows of prior_counts"):
                pseudo_rows = self.count(ChunkedData(self.prior.rows), "They must be complete.")
        seen = map(union, observed.states, (pseudo_rows or observed).states)
        states = dict(zip(dag.variables, seen, strict=True))
        if not observed.rows and (stateless := [name for name in states if not states[name]]):
            raise PgmextError(
                f"The data has no rows, and no states are declared for {listing(stateless)}."
            )
        labels = [known or Labels((0, 1)) for known in states.values()]
        shapes = check_size(dag, list(map(len, labels)))
        uniform = [np.full(shape, 1 / shape[-1]) for shape in shapes]
        kind = DynamicNetwork if self.dynamic else Network
        annotations = annotations_of(self._model, dag.variables, labels)
        network = kind(dag.variables, labels, dag.parents, uniform, dag.name, annotations)
        pseudo_counts = self._pooled(self.prior, network)
        if pseudo_rows:
            pseudo_counts = list(map(np.add, pseudo_counts, pseudo_rows.over(network.states)))
        for v in self.unfitted.static:  # nothing off the diagonal is ever counted
            pseudo_counts[v] = np.eye(network.cards[v])
        return network, pseudo_counts

    def initial_cpds(self, network: Network) -> list[Floats]:
        """`init_cpds` in the shapes of `network`: not normalised, and zero where none is given."""
        with _within(_INIT_CPDS):
            return self._pooled(self._start, network)

    def learned(self, network: Network, cpds: list[Floats]) -> Network:
        """`network` with `cpds`, of which the shared ones are read from slice 0."""
        return network.with_cpds(cpds[self.repeats.get(v, v)] for v in range(len(cpds)))

    def _pooled(self, prior: Prior, network: Network) -> list[Floats]:
        counts = prior.pseudo_counts(network, self.max_memory)
        return pooled(network, counts) if self.dynamic else counts

    def _both_slices(self, given: Mapping[Any, Any]) -> Mapping[Any, Any]:
        """In a dynamic network, what is said of a name or of one slice holds for both slices."""
        if not self.dynamic:
            return given
        names = {(as_timed(key) or [key])[0]: value for key, value in given.items()}
        return {Timed(name, t): value for name, value in names.items() for t in (0, 1)}

    def _by_variable(self, given: Any, argument: str) -> dict[Hashable, Any]:
        if not isinstance(given, Mapping | None):
            raise PgmextError(f"{argument} must be a dict by variable, not {given!r}.")
        names, items = self.unfitted.dag.variables, self._both_slices(given or {}).items()
        return {names[names.code(name, "variable", f" in {argument}")]: x for name, x in items}


@contextmanager
def _within(argument: str) -> Iterator[None]:
    try:
        yield
    except PgmextError as error:
        raise type(error)(f"In {argument}: {error}") from None


def _as_prior(init_cpds: Any) -> Prior:
    """A prior whose pseudo-counts are in proportion to the given CPDs."""
    if hasattr(init_cpds, "cpds"):
        if isinstance(network := encode_model(init_cpds), DynamicNetwork):
            return Prior(to_cpds(network))
        return Prior(equivalent_sample_size=1, expert=init_cpds)
    if not isinstance(init_cpds, Mapping | list | tuple | None):
        kind = type(init_cpds).__name__
        raise PgmextError(f"Expected a model, a list of TabularCPD or a dict, not {kind}.")
    return Prior(init_cpds or 0)


def _state_names(name: Hashable, given: Any) -> Labels:
    listed = isinstance(given, Iterable) and not isinstance(given, str | set | frozenset)
    states = Labels(given.tolist() if hasattr(given, "tolist") else given) if listed else Labels()
    if not states:
        raise PgmextError(f"The state_names of {name!r} must be a list of states, not {given!r}.")
    states.require_distinct("state", f" in the state_names of {name!r}")
    return states
