"""A model and what is known of it, in the words of a report."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass

from pgmext.core import Captions, Network, Query, listing, spell
from pgmext.report import Heading, Sentence

_IN_HEADING = 4  # findings


@dataclass(frozen=True)
class Situation:
    """A query's model and evidence, with variables and states by their captions."""

    query: Query

    @property
    def network(self) -> Network:
        return self.query.network

    def name(self, label: Hashable) -> str:
        return Captions(self.network).variable(label)

    def names(self, labels: Iterable[Hashable], most: int = 12) -> str:
        return listing(map(self.name, labels), most)

    def state(self, label: Hashable, state: Hashable) -> str:
        """A state of the variable `label`; for None, an action that is no variable's state."""
        return str(state if label is None else Captions(self.network).finding(label, state))

    def opening(self, title: str) -> Iterator[Heading | Sentence]:
        """A heading that names the model and the evidence, then any that it had no room for."""
        captioned = Captions(self.network).findings
        findings, settings = captioned(self.query.findings), captioned(self.query.settings)
        model = self.network.name and f" in {self.network.name}"
        given = spell(findings, _IN_HEADING, settings)
        yield Heading(f"{title}{model}{given and f', given {given}'}")
        if (count := max(len(findings), len(settings))) > _IN_HEADING:
            yield Sentence(f"All the evidence: {spell(findings, count, settings)}.")
