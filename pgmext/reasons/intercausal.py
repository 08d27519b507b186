"""Explaining away: how news of one cause changes the belief in another, once their effect is seen.

Seeing an effect pushes the belief in a cause up or down. A rival cause *explains away* the effect
if it moves that belief back against the push, and *reinforces* it if it moves it further. For
independent causes the direction of the move is the sign of the *product synergy*, the determinant
of the effect's likelihoods. Many findings make those tiny, so all of this works in logarithms.

References
----------
M. Wellman and M. Henrion (1993), Explaining "explaining away".
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from itertools import combinations, islice, product
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from pgmext.core import (
    Captions,
    Evidence,
    Floats,
    ImpossibleEvidenceError,
    PgmextError,
    Query,
    conditional,
    decode_evidence,
    encode_evidence,
    observed_states,
    spell,
)
from pgmext.engine import Engine, ModelOrEngine, prepare
from pgmext.engine.conflicts import narrow_conflict
from pgmext.graph import Conditioned
from pgmext.reasons.beliefs import Assignment, conditioned, likelihood, shift
from pgmext.reasons.cases import Case
from pgmext.reasons.pictures import draw_beliefs
from pgmext.reasons.wording import contrast, format_log_probability, spell_given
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


class _LogOdds(NamedTuple):
    """Of the cause."""

    prior: float
    given_effect: float
    given_both: float
    given_rival: float

    @property
    def push(self) -> float:
        """What the effect does."""
        return shift(self.prior, self.given_effect)

    @property
    def move(self) -> float:
        """What the rival does after it."""
        return shift(self.given_effect, self.given_both)

    @property
    def net(self) -> float:
        """What the two do together."""
        return shift(self.prior, self.given_both)


@dataclass(frozen=True, eq=False)
class ExplainingAway(Reportable):
    """What a rival cause does to the belief in a cause. Every number is given `evidence` too.

    Attributes
    ----------
    cause, effect, rival, evidence, do : dict
    prior, given_effect, given_both, given_rival : float
        The probability of the cause: alone, given the effect, given the effect and the rival, and
        given only the rival.
    verdict : {"explains away", "reinforces", "no effect"}
        The rival explains away if it moves the cause back against the effect's push, and
        reinforces if it moves it in any other way, beyond rounding.
    likelihoods, log_likelihoods : tuple of float
        The probability of the effect given both causes, only the cause, only the rival, and
        neither. NaN where the condition is impossible.
    synergy : float or None
        The first likelihood times the last, less the product of the other two. None if one is NaN.
        Where it is too small for a float, it is the smallest float of the right sign.
    independent : bool
        Whether the causes are independent until the effect is seen. If so, the sign of `synergy`
        is the direction in which the rival moves the cause.
    """

    cause: Assignment
    effect: Assignment
    rival: Assignment
    evidence: Assignment
    do: Assignment
    prior: float
    given_effect: float
    given_both: float
    given_rival: float
    verdict: Literal["explains away", "reinforces", "no effect"]
    likelihoods: tuple[float, ...]
    log_likelihoods: tuple[float, ...]
    synergy: float | None
    independent: bool
    _odds: _LogOdds
    _engine: Engine

    def __bool__(self) -> bool:
        raise TypeError("This result has three verdicts, not two. Compare its .verdict.")

    @property
    def change(self) -> float:
        """`given_both` less `given_effect`."""
        return self.given_both - self.given_effect

    @property
    def summary(self) -> str:
        """The verdict as a sentence."""
        cause, rival = self._spell(self.cause), self._spell(self.rival)
        effect, odds = self._spell(self.effect, 2), self._odds
        others = f"given {self._given(self.evidence, 'other ')}"
        aside = f" (also {others})" if self.evidence or self.do else ""
        if self.verdict == "no effect":
            none = "no effect" + ", to one part in a billion," * bool(self.synergy)
            stays = format_probability(self.given_both)
            return f"Given {effect}, {rival} has {none} on {cause}: it stays at {stays}{aside}."
        move = f"it {self._movement(odds.given_effect, odds.given_both)}"
        if self.verdict == "reinforces":
            idle = "" if odds.push else ", which alone does not move the cause"
            return f"{rival} reinforces {effect}{idle}: {move}{aside}."
        where = "above" if odds.net > 0 else "below" if odds.net else "back to"
        still = "still " if odds.net * odds.push > 0 else ""
        start = (
            contrast(self.prior, self.given_both)[0] if odds.net else format_probability(self.prior)
        )
        prior = f"its {start} {others} alone" if aside else "the prior"
        return f"{rival} explains away {effect}: {move}, {still}{where} {prior}."

    def _movement(self, before: float, after: float) -> str:
        """A change in the cause's log odds, told in probabilities unless those round alike."""
        verb, cause = "raises" if after > before else "lowers", self._spell(self.cause)
        start, end = contrast(_probability(before), _probability(after))
        if start == end:
            return f"{verb} the log odds of {cause} from {before:.6g} to {after:.6g}"
        return f"{verb} {cause} from {start} to {end}"

    def report(self) -> Report:
        stages = {
            "prior": self.prior,
            f"given {self._spell(self.effect)}": self.given_effect,
            f"and {self._spell(self.rival)}": self.given_both,
        }
        rows = [(stage, format_probability(p), Bar(p)) for stage, p in stages.items()]
        return Report(
            [
                Heading(conditional(self._spell(self.cause), self._given(self.evidence))),
                Table([""] * 3, rows),
                Sentence(self.summary),
                *self._reasons(),
                Figure("The open paths between the causes, and the final beliefs.", self.plot),
            ]
        )

    def plot(self) -> matplotlib.figure.Figure:
        """The open paths between the causes, with the beliefs given the effect and the rival."""
        network, findings = self._engine.network, self.evidence | self.effect | self.rival
        title = conditional(self._spell(self.cause), self._given(findings))
        graph, cause, rival = self._given_effect()
        paths = list(islice(graph.open_paths(cause, rival), 5))
        query = Query(
            network, cause, {}, encode_evidence(network, findings), network.encode(self.do)
        )
        return draw_beliefs(self._engine, query, paths, "cause", title)

    def _spell(self, findings: Assignment, most: int = 3) -> str:
        return spell(Captions(self._engine.network).findings(findings), most)

    def _given(self, findings: Assignment, kind: str = "") -> str:
        return spell_given(self._engine.network, findings, self.do, kind)

    def _given_effect(self) -> tuple[Conditioned, list[int], list[int]]:
        network = self._engine.network
        seen = encode_evidence(network, self.evidence | self.effect)
        graph = conditioned(network, seen, network.encode(self.do))
        return graph, network.select(self.cause), network.select(self.rival)

    def _reasons(self) -> Iterator[Block]:
        graph, cause, rival = self._given_effect()
        if graph.open_path(cause, rival) is None:
            yield Sentence(f"The two are d-separated: {graph.why_separated(cause, rival)}.")
        elif not self.independent:
            yield Sentence(
                f"The two are dependent even before the effect is seen: {self._spell(self.rival)} "
                f"alone {self._movement(self._odds.prior, self._odds.given_rival)}. "
                "So the effect's likelihood is not the whole reason."
            )
        elif self.synergy is None or np.sign(self.synergy) != np.sign(self._odds.move):
            yield Sentence("One of the two is already certain or impossible, to within rounding.")
        else:
            yield from self._synergy_blocks()

    def _synergy_blocks(self) -> Iterator[Block]:
        cause, rival, odds = self._spell(self.cause), self._spell(self.rival), self._odds
        both, only_cause, only_rival, neither = map(format_log_probability, self.log_likelihoods)
        yield Heading(f"Why: the likelihood of {self._spell(self.effect)}", 2)
        rows = [[cause, both, only_cause], ["otherwise", only_rival, neither]]
        yield Table(["", rival, "otherwise"], rows)
        synergy = _determinant(self.log_likelihoods)
        value = f"{synergy:.2e}" if 0 < abs(synergy) < 1e-300 else format_number(synergy)
        sign = "positive" if synergy > 0 else "negative" if synergy else "zero"
        bearing = ("no evidence about", "evidence for", "evidence against")[int(np.sign(odds.net))]
        if odds.net * odds.push > 0:
            degree = {"explains away": "weaker", "reinforces": "stronger", "no effect": "the same"}
            bearing = f"{degree[self.verdict]} {bearing}"
        yield Sentence(
            f"The product synergy, {both} × {neither} − {only_cause} × {only_rival} = {value}, "
            f"is {sign}: with {rival}, the effect is {bearing} {cause}. "
            "The causes are otherwise independent, so that is the whole reason."
        )


def explaining_away(
    model: ModelOrEngine,
    cause: Mapping[Any, Any],
    effect: Mapping[Any, Any],
    rival: Mapping[Any, Any],
    evidence: Mapping[Any, Any] | None = None,
    max_memory: float | None = None,
    *,
    do: Mapping[Any, Any] | None = None,
) -> ExplainingAway:
    """Say whether `rival` explains away `effect` as evidence for `cause`, and why.

    Parameters
    ----------
    model : DiscreteBayesianNetwork or ExactInference
    cause, rival : mapping
        One variable and a state or a set of states, which is set against all the others together.
        The rival may be a likelihood too.
    effect : mapping
        One or more findings: a common effect, or descendants of one.
    evidence : mapping, optional
        Other findings, which hold throughout.
    max_memory : float
        The most bytes that a query may need.
    do : mapping, optional
        States that are set by an intervention.

    Returns
    -------
    ExplainingAway

    See Also
    --------
    explain : Finds such pairs among any findings.
    trace_dseparation : The paths that the effect opens between the causes.

    Examples
    --------
    >>> import pgmext as px
    >>> gene = px.example_network("gene")
    >>> result = explaining_away(gene, {"A": "active"}, {"C": "active"}, {"B": "active"})
    >>> result.verdict, round(result.given_both, 3), round(result.synergy, 2)
    ('explains away', 0.355, -0.33)
    """
    given = {"cause": cause, "effect": effect, "rival": rival, "evidence": evidence, "do": do}
    engine, query = prepare(model, None, None, do, max_memory, about=given.values())
    network = engine.network
    coded = {role: encode_evidence(network, findings) for role, findings in given.items()}
    for role in ("cause", "rival"):
        if len(coded[role]) != 1:
            raise PgmextError(
                f"The {role} must be one variable and its state, not {given[role]!r}."
            )
    if not coded["effect"]:
        raise PgmextError("The effect must hold at least one variable and its state.")
    if any(isinstance(f, dict) for f in decode_evidence(network, coded["cause"]).values()):
        raise PgmextError("The cause must be a state or a set of states, not a likelihood.")
    for first, second in combinations(coded, 2):
        fixing = (first, second) == ("cause", "evidence")  # a finding may leave the cause open
        if shared := coded[first].keys() & (observed_states if fixing else dict)(coded[second]):
            raise PgmextError(
                f"{network.variables[min(shared)]!r} is in both the {first} and the {second}. "
                "A variable can have only one of these roles."
            )
    return weigh_rival(
        engine, coded["cause"], coded["effect"], coded["rival"], coded["evidence"], query.do
    )


def weigh_rival(
    engine: Engine,
    cause: Evidence,
    effect: Evidence,
    rival: Evidence,
    evidence: Evidence,
    do: Mapping[int, int],
    case: Case | None = None,
) -> ExplainingAway:
    """`explaining_away` on codes. A `case` that holds all of them answers more quickly."""
    scaled = {v: f / f.max() if isinstance(f, np.ndarray) else f for v, f in effect.items()}
    seen = {**evidence, **scaled}
    case = case or Case(engine, next(iter(cause)), {**seen, **rival}.items())
    named = {v: likelihood(engine.network, v, finding) for v, finding in {**cause, **rival}.items()}
    before, after = (_log_joint(case, named, known) for known in (evidence, seen))
    if after[:, 0].max() == -math.inf:
        raise narrow_conflict(engine, {**seen, **rival}, engine.network.decode(do))
    alone, with_effect = (np.logaddexp.reduce(joint, axis=1) for joint in (before, after))
    stages = alone, with_effect, after[:, 0], before[:, 0]
    odds = _LogOdds(*(float(named - rest) for named, rest in stages))
    with np.errstate(invalid="ignore"):
        logs = tuple(np.minimum(after - before, 0).ravel().tolist())
    synergy = None
    if not np.isnan(logs).any():
        exact = _determinant(logs)
        synergy = math.copysign(max(abs(float(exact)), math.ulp(0)), exact) if exact else 0.0
    against = odds.move * odds.push < 0
    decode = partial(decode_evidence, engine.network)
    return ExplainingAway(
        cause=decode(cause),
        effect=decode(effect),
        rival=decode(rival),
        evidence=decode(evidence),
        do=decode(do),
        prior=_probability(odds.prior),
        given_effect=_probability(odds.given_effect),
        given_both=_probability(odds.given_both),
        given_rival=_probability(odds.given_rival),
        verdict="explains away" if against else "reinforces" if odds.move else "no effect",
        likelihoods=tuple(map(math.exp, logs)),
        log_likelihoods=logs,
        synergy=synergy,
        independent=not _determinant(before.ravel().tolist()),
        _odds=odds,
        _engine=engine,
    )


def _log_joint(case: Case, named: dict[int, Floats], evidence: Evidence) -> Floats:
    """log P(cause or not, rival or not, evidence), two by two, with the named states first."""
    joint = np.full((2, 2), -math.inf)
    for sides in product((0, 1), repeat=2):
        masks = {
            v: (1 - named[v] if side else named[v]) * evidence.get(v, 1)
            for v, side in zip(named, sides, strict=True)
        }
        with suppress(ImpossibleEvidenceError):
            placed = {case.places[v]: finding for v, finding in {**evidence, **masks}.items()}
            joint[sides] = case.engine.log_probability(placed)
    return joint


def _determinant(logs: Sequence[float]) -> Decimal:
    """Of a two-by-two matrix, from its logarithms row by row: zero if it is only rounding."""
    along, across = logs[0] + logs[3], logs[1] + logs[2]
    return Decimal(along).exp() - Decimal(across).exp() if shift(along, across) else Decimal(0)


def _probability(log_odds: float) -> float:
    return math.exp(-np.logaddexp(0, -log_odds))
