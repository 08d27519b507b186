"""How the explanations write findings and probabilities."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from pgmext.core import Network, spell
from pgmext.graph import Path
from pgmext.report import format_probability


@dataclass(frozen=True)
class Captions:
    """Labels as a reader should see them: by their captions, where those tell them apart."""

    network: Network

    def variable(self, name: Hashable) -> str:
        v = self.network.variable(name)
        caption = self.network.annotation(v).caption
        return caption if caption and self.network.find_variable(caption) == v else str(name)

    def finding(self, name: Hashable, finding: Any) -> Any:
        """A state, a list of states, or a likelihood by state."""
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

    def path(self, path: Path, width: int) -> str:
        return replace(path, nodes=tuple(map(self.variable, path.nodes))).spell(width)


def spell_findings(
    evidence: Mapping[Any, Any], kind: str = "", do: Mapping[Any, Any] | None = None
) -> str:
    """A few findings by name, or many by their number, after any intervention."""
    findings = spell(evidence) if len(evidence) <= 3 else f"{len(evidence):,} {kind}findings"
    return ", ".join(filter(None, [spell({}, do=do), findings]))


def contrast(first: float, second: float) -> tuple[str, str]:
    """Two probabilities, with the digits that it takes to tell them apart.

    >>> contrast(0.51364, 0.51358)
    ('0.51364', '0.51358')
    """
    spellings = [(format_probability(first), format_probability(second))]
    spellings += [(f"{first:#.{digits}g}", f"{second:#.{digits}g}") for digits in range(3, 17)]
    return next((pair for pair in spellings if pair[0] != pair[1]), spellings[0])


def format_log_probability(log_probability: float) -> str:
    """The probability with this logarithm, even where it is too small for a float.

    >>> format_log_probability(-1), format_log_probability(-1000)
    ('0.368', '5.1e-435')
    """
    if -math.inf < log_probability < -690:
        return f"{Decimal(log_probability).exp():.1e}"
    return format_probability(math.exp(log_probability))
