"""Captions in place of names, for reports and pictures."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

from pgmext.core.dag import Dag
from pgmext.core.network import Network
from pgmext.core.wording import spell


@dataclass(frozen=True)
class Captions:
    """Labels as a reader should see them: by their captions, where those tell them apart."""

    network: Dag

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
