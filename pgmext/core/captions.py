"""Captions in place of names, for reports and pictures."""

from collections.abc import Hashable, Mapping
from copy import copy
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pgmext.core.dag import Dag
from pgmext.core.labels import Labels
from pgmext.core.network import Network
from pgmext.core.wording import spell

Graph = TypeVar("Graph", bound=Dag, covariant=True)


@dataclass(frozen=True)
class Captions(Generic[Graph]):
    """Labels as a reader should see them: by their captions, where those tell them apart."""

    network: Graph

    def relabelled(self) -> Graph:
        """The network with captions for labels, so that whatever describes its codes shows them.

        >>> from pgmext.core import Annotation
        >>> flu = Annotation("Flu", state_captions=("ill", "well"))
        >>> network = Network(["N1"], [["s0", "s1"]], [()], [[0.1, 0.9]], annotations={0: flu})
        >>> Captions(network).relabelled().describe({0: 0}), network.describe({0: 0})
        ('Flu=ill', 'N1=s0')
        """
        if not self.network.annotations:
            return self.network
        shown = copy(self.network)
        shown.variables = Labels(map(self.variable, self.network.variables))
        if isinstance(shown, Network):
            states = zip(self.network.variables, shown.states, strict=True)
            shown.states = tuple(Labels(self.finding(name, list(x))) for name, x in states)
        return shown

    def variable(self, name: Hashable) -> str:
        v = self.network.variable(name)
        caption = self.network.annotation(v).caption
        return caption if caption and self.network.find_variable(caption) == v else str(name)

    def finding(self, name: Hashable, finding: Any) -> Any:
        """A state, a list of states, or a likelihood by state."""
        if not isinstance(self.network, Network):
            return finding
        if isinstance(finding, list):
            return [self.finding(name, state) for state in finding]
        if isinstance(finding, dict):
            return {self.finding(name, state): weight for state, weight in finding.items()}
        v = self.network.variable(name)
        code, captions = self.network.state(v, finding), self.network.annotation(v).state_captions
        apart = captions and self.network.find_state(v, captions[code]) == code
        return captions[code] if apart else finding

    def findings(self, findings: Mapping[Any, Any]) -> dict[Hashable, Any]:
        if not self.network.annotations:
            return dict(findings)
        return {self.variable(name): self.finding(name, f) for name, f in findings.items()}

    def spell(
        self, findings: Mapping[Any, Any], most: int = 3, do: Mapping[Any, Any] | None = None
    ) -> str:
        """`core.spell`, by captions."""
        return spell(self.findings(findings), most, self.findings(do or {}))
