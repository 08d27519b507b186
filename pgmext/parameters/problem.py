"""What counting and EM both start from: a graph, its states and a prior."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from pgmext.bridge.outlines import Outline, as_outline
from pgmext.core import Dag, Labels, Network, PgmextError, check_memory, listing, whole_number
from pgmext.parameters.priors import Prior
from pgmext.parameters.sources import Source
from pgmext.parameters.tally import Tally, check_size, tally_chunk, union


@dataclass(frozen=True, eq=False)
class Problem:
    """A graph with every state that is declared anywhere, and a prior."""

    outline: Outline
    prior: Prior

    @classmethod
    def pose(
        cls,
        model: Any,
        prior: Prior | None,
        state_names: Mapping[Any, Iterable[Any]] | None,
        latent_card: Mapping[Any, int] | None = None,
    ) -> Self:
        """States come from the arguments, or else the model's tables, or else the prior."""
        outline, prior = as_outline(model), prior or Prior()
        dag = outline.dag
        if not len(dag):
            raise PgmextError("The model has no variables, so there is nothing to learn.")
        named = {
            name: _state_names(name, own)
            for name, own in _by_variable(dag, state_names, "state_names").items()
        }
        states = prior.states(dag) | outline.states | named
        cards = _by_variable(dag, latent_card, "latent_card")
        for name, card in cards.items():
            whole_number(card, f"The latent_card of {name!r}", least=1)
            if name in named and len(named[name]) != card:
                raise PgmextError(
                    f"{name!r} has {len(named[name])} state_names, but a latent_card of {card}."
                )
            if len(states.get(name, ())) != card:
                check_memory(256 * card, f"Giving {name!r} {card:,} states")
                states[name] = Labels(range(card))
        return cls(Outline(dag, states, outline.latents.union(cards)), prior)

    def tally(self, source: Source, remedy_for_gaps: str = "") -> Tally:
        """Read the data once."""
        return source.total(partial(tally_chunk, self.outline, remedy_for_gaps=remedy_for_gaps))

    def network(self, tally: Tally) -> Network:
        """The network to be learned, with uniform tables."""
        dag, states = self.outline.dag, tally.states
        if imagined := self.prior.imaginary_rows(self.outline):
            states = tuple(map(union, states, imagined.states))
        stateless = [name for name, own in zip(dag.variables, states, strict=True) if not own]
        if stateless and not tally.rows:
            raise PgmextError(
                f"The data has no rows, and no states are declared for {listing(stateless)}."
            )
        states = tuple(own or Labels((0, 1)) for own in states)
        cards = list(map(len, states))
        check_size(dag, cards)
        tables = [
            np.full([cards[u] for u in (*parents, v)], 1 / cards[v])
            for v, parents in enumerate(dag.parents)
        ]
        return Network(dag.variables, states, dag.parents, tables, getattr(dag, "name", ""))


def _by_variable(dag: Dag, given: Any, argument: str) -> dict[Hashable, Any]:
    if not isinstance(given, Mapping | None):
        raise PgmextError(f"{argument} must be a dict by variable, not {given!r}.")
    return {
        dag.variables[dag.variables.code(name, "variable", f" in {argument}")]: value
        for name, value in (given or {}).items()
    }


def _state_names(name: Hashable, given: Any) -> Labels:
    listed = isinstance(given, Iterable) and not isinstance(given, str | set | frozenset)
    states = Labels(given.tolist() if hasattr(given, "tolist") else given) if listed else Labels()
    if not states:
        raise PgmextError(f"The state_names of {name!r} must be a list of states, not {given!r}.")
    states.require_distinct("state", f" in the state_names of {name!r}")
    return states
