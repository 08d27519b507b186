"""Several results as one."""

from dataclasses import dataclass, replace
from typing import Any

from pgmext.report.blocks import Block, Heading
from pgmext.report.reportable import Report, Reportable


@dataclass(frozen=True)
class _Joined(Reportable):
    first: Reportable
    sections: dict[str, Reportable]

    def report(self) -> Report:
        blocks: list[Block] = list(self.first.report().blocks)
        for section in self.sections.values():
            for block in section.report().blocks:
                blocks.append(replace(block, level=2) if isinstance(block, Heading) else block)
        return Report(blocks)

    def to_dict(self) -> dict[str, Any]:
        return self.first.to_dict() | {key: part.to_dict() for key, part in self.sections.items()}


def join(first: Reportable, /, **sections: Reportable | None) -> Reportable:
    """One result followed by others, as sections of its report and as keys of its JSON.

    Parameters
    ----------
    first : Reportable
    **sections : Reportable or None
        None is left out.

    Examples
    --------
    >>> from pgmext.report import Sentence
    >>> both = join(Report([Sentence("Heads.")]), check=Report([Sentence("Agreed.")]))
    >>> print(both)
    Heads.
    <BLANKLINE>
    Agreed.
    >>> list(both.to_dict())
    ['blocks', 'check']
    """
    given = {key: section for key, section in sections.items() if section is not None}
    return _Joined(first, given) if given else first
