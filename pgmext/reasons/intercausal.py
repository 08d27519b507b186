"""Explaining away: how news of one cause changes the belief in another, once their effect is seen.

References
----------
M. Wellman and M. Henrion (1993), Explaining "explaining away".
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import combinations, islice
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from pgmext.bridge import Model
from pgmext.core import Evidence, Floats, PgmextError, spell
from pgmext.engine import Engine, Queries, as_engine
from pgmext.graph import Conditioned, Path
from pgmext.reasons.pictures import draw_paths
from pgmext.reasons.questions import (
    ROUNDING,
    Assignment,
    belief_box,
    contrast,
    spell_findings,
    spell_given,
    weight,
)
from pgmext.report import (
    Bar,
    Block,
    Figure,
    Heading,
    Report,
    Reportable,
    Sentence,
    Table,
    format_number,
    format_probability,
)

if TYPE_CHECKING:
    import matplotlib.figure


@dataclass(frozen=True, eq=False)
class ExplainingAway(Reportable):
    """What a rival cause does to the belief in a cause. Every number is given `evidence` too.

    Attributes
    ----------
    cause, effect, rival, evidence : dict
    prior, given_effect, given_both, given_rival : float
        The probability of the cause: alone, given the effect, given the effect and the rival, and
        given only the rival.
    verdict : {"explains away", "reinforces", "no effect"}
        Whether `given_both` is below or above `given_effect`, beyond rounding.
    likelihoods : tuple of float
        The probability of the effect given both causes, only the cause, only the rival, and
        neither. NaN where the condition is impossible.
    synergy : float or None
        The first likelihood times the last, less the product of the other two. None if one is NaN.
    independent : bool
        Whether the causes are independent until the effect is seen. If so, the sign of `synergy`
        decides the verdict.
    """

    cause: Assignment
    effect: Assignment
    rival: Assignment
    evidence: Assignment
    prior: float
    given_effect: float
    given_both: float
    given_rival: float
    verdict: Literal["explains away", "reinforces", "no effect"]
    likelihoods: tuple[float, ...]
    synergy: float | None
    independent: bool
    _engine: Engine

    @property
    def change(self) -> float:
        """`given_both` less `given_effect`."""
        return self.given_both - self.given_effect

    @property
    def summary(self) -> str:
        """The verdict as a sentence."""
        cause, effect, rival = spell(self.cause), spell(self.effect, 2), spell(self.rival)
        before, after = contrast(self.given_effect, self.given_both)
        others = f"given {spell_findings(self.evidence, 'other ')}"
        aside = f" (also {others})" if self.evidence else ""
        if self.verdict == "no effect":
            stays = format_probability(self.given_both)
            return f"Given {effect}, {rival} has no effect on {cause}: it stays at {stays}{aside}."
        if self.verdict == "reinforces":
            rise = f"it raises {cause} from {before} to {after}{aside}"
            return f"{rival} reinforces {effect}: {rise}."
        if math.isclose(self.given_both, self.prior, rel_tol=ROUNDING):
            where, start = "back to", after
        else:
            where = "still above" if self.given_both > self.prior else "below"
            start = contrast(self.prior, self.given_both)[0]
        prior = f"its {start} {others} alone" if self.evidence else "the prior"
        fall = f"it lowers {cause} from {before} to {after}, {where} {prior}"
        return f"{rival} explains away {effect}: {fall}."

    def report(self) -> Report:
        stages = {
            "prior": self.prior,
            f"given {spell(self.effect)}": self.given_effect,
            f"and {spell(self.rival)}": self.given_both,
        }
        rows = [(stage, format_probability(p), Bar(p)) for stage, p in stages.items()]
        return Report(
            [
                Heading(spell_given(spell(self.cause), self.evidence)),
                Table([""] * 3, rows),
                Sentence(self.summary),
                *self._reasons(),
                Figure("The open paths between the causes, and the final beliefs.", self.plot),
            ]
        )

    def plot(self) -> matplotlib.figure.Figure:
        """The open paths between the causes, with the beliefs given the effect and the rival."""
        network = self._engine.network
        observed = self.evidence | self.effect | self.rival
        evidence = network.encode(observed)
        title = spell_given(spell(self.cause), observed)
        content = partial(belief_box, self._engine, evidence)
        graph = Conditioned(network, evidence)
        return draw_paths(graph, list(self.cause), self._open_paths(), "cause", title, content)

    def _given_effect(self) -> tuple[Conditioned, list[int], list[int]]:
        network = self._engine.network
        graph = Conditioned(network, network.encode(self.evidence | self.effect))
        return graph, network.select(self.cause), network.select(self.rival)

    def _open_paths(self) -> list[Path]:
        graph, cause, rival = self._given_effect()
        return list(islice(graph.open_paths(cause, rival), 5))

    def _reasons(self) -> Iterator[Block]:
        graph, cause, rival = self._given_effect()
        if graph.open_path(cause, rival) is None:
            yield Sentence(f"The two are d-separated: {graph.why_separated(cause, rival)}.")
        elif not self.independent:
            before, after = contrast(self.prior, self.given_rival)
            yield Sentence(
                f"The two are dependent even before the effect is seen: {spell(self.rival)} alone "
                f"takes {spell(self.cause)} from {before} to {after}. "
                "So the effect's likelihood is not the whole reason."
            )
        elif self.synergy is None:
            yield Sentence("One of the two is already certain or impossible.")
        else:
            yield from self._synergy_blocks(self.synergy)

    def _synergy_blocks(self, synergy: float) -> Iterator[Block]:
        cause, rival = spell(self.cause), spell(self.rival)
        both, only_cause, only_rival, neither = map(format_probability, self.likelihoods)
        yield Heading(f"Why: the likelihood of {spell(self.effect)}", 2)
        rows = [[cause, both, only_cause], ["otherwise", only_rival, neither]]
        yield Table(["", rival, "otherwise"], rows)
        sign, strength = {
            "explains away": ("negative", "weaker evidence"),
            "reinforces": ("positive", "stronger evidence"),
            "no effect": ("zero", "the same evidence"),
        }[self.verdict]
        yield Sentence(
            f"The product synergy, {both} × {neither} − {only_cause} × {only_rival} = "
            f"{format_number(synergy)}, is {sign}: with {rival}, the effect is {strength} for "
            f"{cause}. The causes are otherwise independent, so that is the whole reason."
        )


def explaining_away(
    model: Model | Queries,
    cause: Mapping[Any, Any],
    effect: Mapping[Any, Any],
    rival: Mapping[Any, Any],
    evidence: Mapping[Any, Any] | None = None,
    max_memory: float | None = None,
) -> ExplainingAway:
    """Say whether `rival` explains away `effect` as evidence for `cause`, and why.

    Parameters
    ----------
    model : DiscreteBayesianNetwork or ExactInference
    cause, rival : mapping
        One variable and its state each. That state is set against all the others together.
    effect : mapping
        One or more findings: a common effect, or descendants of one.
    evidence : mapping, optional
        Other findings, which hold throughout.
    max_memory : float
        The most bytes that a query may need.

    Returns
    -------
    ExplainingAway

    Examples
    --------
    >>> import pgmext as px
    >>> gene = px.example_network("gene")
    >>> result = explaining_away(gene, {"A": "active"}, {"C": "active"}, {"B": "active"})
    >>> result.verdict, round(result.given_both, 3), round(result.synergy, 2)
    ('explains away', 0.355, -0.33)
    """
    engine = as_engine(model, max_memory)
    network = engine.network
    given = {"cause": cause, "effect": effect, "rival": rival, "evidence": evidence}
    coded = {role: network.encode(assignment) for role, assignment in given.items()}
    for role in ("cause", "rival"):
        if len(coded[role]) != 1:
            raise PgmextError(
                f"The {role} must be one variable and its state, not {given[role]!r}."
            )
    if not coded["effect"]:
        raise PgmextError("The effect must hold at least one variable and its state.")
    for first, second in combinations(coded, 2):
        if shared := coded[first].keys() & coded[second]:
            raise PgmextError(
                f"{network.variables[min(shared)]!r} is in both the {first} and the {second}. "
                "A variable can have only one of these roles."
            )
    return weigh_rival(engine, *coded.values())


def weigh_rival(
    engine: Engine, cause: Evidence, effect: Evidence, rival: Evidence, evidence: Evidence
) -> ExplainingAway:
    """`explaining_away` on codes."""
    ((a, state),), ((b, rival_state),) = cause.items(), rival.items()
    seen = {**evidence, **effect}
    given_both = engine.joint([a], {**seen, **rival})
    before, after = engine.joint([a, b], evidence), engine.joint([a, b], seen)
    prior, given_effect = before.sum(axis=1), after.sum(axis=1)
    given_rival = engine.joint([a], {**evidence, **rival})

    chance = math.exp(engine.log_probability(seen) - engine.log_probability(evidence))
    cells = [_against_the_rest(table, state, rival_state) for table in (before, after)]
    likelihoods = np.divide(chance * cells[1], cells[0], np.full(4, np.nan), where=cells[0] > 0)
    change = weight(given_effect, given_both, state)
    decode = engine.network.decode
    return ExplainingAway(
        cause=decode(cause),
        effect=decode(effect),
        rival=decode(rival),
        evidence=decode(evidence),
        prior=float(prior[state]),
        given_effect=float(given_effect[state]),
        given_both=float(given_both[state]),
        given_rival=float(given_rival[state]),
        verdict="explains away" if change < 0 else "reinforces" if change else "no effect",
        likelihoods=tuple(np.minimum(likelihoods, 1).tolist()),
        synergy=None if np.isnan(likelihoods).any() else _cross_difference(likelihoods),
        independent=not _cross_difference(cells[0]),
        _engine=engine,
    )


def _against_the_rest(table: Floats, row: int, column: int) -> Floats:
    """The mass at both, only the `row`, only the `column` and neither."""
    rows, columns = np.arange(table.shape[0]) == row, np.arange(table.shape[1]) == column
    return np.array([table[r][:, c].sum() for r in (rows, ~rows) for c in (columns, ~columns)])


def _cross_difference(cells: Floats) -> float:
    """The determinant of a flat two-by-two table: zero if it is only rounding."""
    along, across = float(cells[0] * cells[3]), float(cells[1] * cells[2])
    return 0.0 if math.isclose(along, across, rel_tol=ROUNDING) else along - across
