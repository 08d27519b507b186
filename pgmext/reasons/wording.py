"""How the explanations write findings and probabilities."""

import math
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from pgmext.core import Captions as Captions
from pgmext.core import spell
from pgmext.report import format_probability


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
