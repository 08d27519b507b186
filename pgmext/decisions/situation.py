"""A model and what is known of it, in the words of a report."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass

from pgmext.core import Network, Query, listing, spell
from pgmext.report import Heading, Sentence

_IN_HEADING = 4  # findings


@dataclass(frozen=True)
class Situation:
    """Names variables and states by their captions, wherever a caption names only one."""

    query: Query

    @property
    def network(self) -> Network:
        return self.query.network

    def name(self, label: Hashable) -> str:
        v = self.network.variable(label)
        caption = self.network.annotation(v).caption
        return caption if caption and self.network.find_variable(caption) == v else str(label)

    def names(self, labels: Iterable[Hashable], most: int = 12) -> str:
        return listing(map(self.name, labels), most)

    def state(self, label: Hashable, state: Hashable) -> str:
        """A state of the variable `label`; for None, an action that is no variable's state."""
        if label is None:
            return str(state)
        v = self.network.variable(label)
        code, captions = self.network.state(v, state), self.network.annotation(v).state_captions
        caption = captions[code] if captions else ""
        return caption if caption and self.network.find_state(v, caption) == code else str(state)

    def captioned(self, findings: Mapping[Hashable, object]) -> dict[str, object]:
        def reword(label: Hashable, finding: object) -> object:
            if isinstance(finding, dict):
                return {self.state(label, state): weight for state, weight in finding.items()}
            if isinstance(finding, list):
                return [self.state(label, state) for state in finding]
            return self.state(label, finding)

        return {self.name(label): reword(label, finding) for label, finding in findings.items()}

    def opening(self, title: str) -> Iterator[Heading | Sentence]:
        """A heading that names the model and the evidence, then any that it had no room for."""
        findings, settings = map(self.captioned, (self.query.findings, self.query.settings))
        model = self.network.name and f" in {self.network.name}"
        given = spell(findings, _IN_HEADING, settings)
        yield Heading(f"{title}{model}{given and f', given {given}'}")
        if (count := max(len(findings), len(settings))) > _IN_HEADING:
            yield Sentence(f"All the evidence: {spell(findings, count, settings)}.")
