"""What the results of this package share: a model, what is known of it, and the words for both."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

from pgmext.core import Captions, Query, listing
from pgmext.report import Blocks, Heading, Reportable

_IN_HEADING = 4  # findings


@dataclass(frozen=True, eq=False)
class Advice(Reportable):
    """A result that holds under some `evidence` and `do`. Its report shows captions."""

    _query: Query

    @property
    def evidence(self) -> dict[Hashable, Any]:
        return self._query.findings

    @property
    def do(self) -> dict[Hashable, Hashable]:
        return self._query.settings

    def _facts(self) -> dict[str, object]:
        return {"evidence": self.evidence, "do": self.do, "model": self._query.network.name}

    def _name(self, variable: Hashable) -> str:
        return Captions(self._query.network).variable(variable)

    def _names(self, variables: Iterable[Hashable], most: int = 12) -> str:
        return listing(map(self._name, variables), most)

    def _state(self, variable: Hashable, state: Hashable) -> str:
        """A state of `variable`; for None, an action that is no variable's state."""
        captions = Captions(self._query.network)
        return str(state if variable is None else captions.finding(variable, state))

    def _opening(self, title: str) -> Blocks:
        """A heading that names the model and the evidence, then any that it had no room for."""
        network, findings, settings = self._query.network, self.evidence, self.do
        model = network.name and f" in {network.name}"
        given = Captions(network).spell(findings, _IN_HEADING, settings)
        yield Heading(f"{title}{model}{given and f', given {given}'}")
        if (count := max(len(findings), len(settings))) > _IN_HEADING:
            yield f"All the evidence: {Captions(network).spell(findings, count, settings)}."
