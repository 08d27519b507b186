"""Explaining away: how news of one cause changes the belief in another, once their effect is seen.

Seeing an effect pushes the belief in a cause up or down. A rival cause *explains away* the effect
if it moves that belief back against the push, and *reinforces* it if it moves it further. For
independent causes the direction of the move is the sign of the *product synergy*, the determinant
of the effect's likelihoods. Many findings make those tiny, so all of this works in logarithms.

References
----------
M. Wellman and M. Henrion (1993), Explaining "explaining away".
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, partial
from itertools import combinations, islice
from typing import Any, NamedTuple

import numpy as np

from pgmext.core import Assignment, Captions, Floats, PgmextError, conditional, likelihood
from pgmext.core.evidence import Evidence, decode_evidence, encode_evidence, observed_states
from pgmext.engine import Engine, ModelOrEngine, prepare
from pgmext.engine.conflicts import narrow_conflict
from pgmext.engine.semirings import log
from pgmext.graph import Conditioned
from pgmext.reasons.log_odds import shift
from pgmext.reasons.pictures import NetworkPicture
from pgmext.reasons.reporting import Findings, spell_given
from pgmext.report import Bar, Blocks, Figure, Heading, Picture, Reportable, Table, contrast
from pgmext.report.numbers import format_log_probability, format_number, format_probability


class CauseOdds(NamedTuple):
    """The log odds of the cause."""

    prior: float
    given_effect: float
    given_rival: float
    given_both: float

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
class Rivalry:
    """A cause, an effect and a rival, in codes. `evidence` and `do` hold throughout."""

    engine: Engine
    cause: Evidence
    effect: Evidence
    rival: Evidence
    evidence: Evidence
    do: Assignment

    @cached_property
    def log_joints(self) -> Floats:
        """log P(evidence, cause, rival), by three axes of two.

        They are: before or after the effect; the cause or not; the rival or not.
        """
        causes = {**self.cause, **self.rival}
        seen = {v: f / f.max() if isinstance(f, np.ndarray) else f for v, f in self.effect.items()}
        stages = self.evidence, {**self.evidence, **seen}
        joints = np.array([self.engine.log_joint(list(causes), findings) for findings in stages])
        for v, finding in causes.items():  # the second axis becomes a last one, of two
            named = likelihood(self.engine.network, v, finding)
            sides = log(np.array([named, 1 - named]).T)
            joints = np.logaddexp.reduce(joints[..., None] + sides[:, None], axis=1)
        return joints

    def graph(self) -> Conditioned:
        """The graph given the evidence and the effect."""
        return Conditioned.on(self.engine.network, {**self.evidence, **self.effect}, self.do)

    def judged(self, odds: CauseOdds) -> "ExplainingAway":
        """The result, with labels."""
        network = self.engine.network
        roles = self.cause, self.effect, self.rival, self.evidence, self.do
        cause, effect, rival, evidence, do = map(partial(decode_evidence, network), roles)
        against = odds.move * odds.push < 0
        verdict = "explains away" if against else "reinforces" if odds.move else "no effect"
        prior, given_effect, given_rival, given_both = map(_probability, odds)
        beliefs = prior, given_effect, given_both, given_rival
        return ExplainingAway(cause, effect, rival, evidence, do, *beliefs, verdict, odds, self)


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
    """

    cause: Findings
    effect: Findings
    rival: Findings
    evidence: Findings
    do: Findings
    prior: float
    given_effect: float
    given_both: float
    given_rival: float
    verdict: str
    _odds: CauseOdds
    _rivalry: Rivalry

    def __bool__(self) -> bool:
        raise TypeError("This result has three verdicts, not two. Compare its .verdict.")

    @property
    def change(self) -> float:
        """`given_both` less `given_effect`."""
        return self.given_both - self.given_effect

    @property
    def likelihoods(self) -> tuple[float, ...]:
        """P(effect) given both causes, only the cause, only the rival, and neither.

        NaN where the condition is impossible.
        """
        return tuple(map(math.exp, self.log_likelihoods))

    @cached_property
    def log_likelihoods(self) -> tuple[float, ...]:
        """The logarithms of `likelihoods`, which do not underflow."""
        before, after = self._rivalry.log_joints
        with np.errstate(invalid="ignore"):
            return tuple(np.minimum(after - before, 0).ravel().tolist())

    @property
    def synergy(self) -> float | None:
        """The first likelihood times the last, less the product of the other two.

        None if one is NaN. If it is too small for a float, it is the smallest of the right sign.
        """
        if any(map(math.isnan, self.log_likelihoods)):
            return None
        exact = self._exact_synergy
        return math.copysign(max(abs(float(exact)), math.ulp(0)), exact) if exact else 0.0

    @cached_property
    def _exact_synergy(self) -> Decimal:
        both, only_cause, only_rival, neither = self.log_likelihoods
        along, across = both + neither, only_cause + only_rival
        return Decimal(along).exp() - Decimal(across).exp() if shift(along, across) else Decimal(0)

    @property
    def independent(self) -> bool:
        """Whether the causes are independent until the effect is seen.

        If so, the sign of `synergy` is the direction in which the rival moves the cause.
        """
        (both, only_cause), (only_rival, neither) = self._rivalry.log_joints[0].tolist()
        return not shift(both + neither, only_cause + only_rival)

    @property
    def summary(self) -> str:
        """The verdict as a sentence."""
        cause, rival = self._spell(self.cause), self._spell(self.rival)
        effect, odds = self._spell(self.effect, 2), self._odds
        others = "given " + self._given(self.evidence, "other ")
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
        start, _ = contrast(self.prior, self.given_both if odds.net else self.prior)
        prior = f"its {start} {others} alone" if aside else "the prior"
        return f"{rival} explains away {effect}: {move}, {still}{where} {prior}."

    def _movement(self, before: float, after: float) -> str:
        """A change in the cause's log odds, told in probabilities unless those round alike."""
        verb, cause = "raises" if after > before else "lowers", self._spell(self.cause)
        start, end = contrast(_probability(before), _probability(after))
        if start == end:
            return f"{verb} the log odds of {cause} from {before:.6g} to {after:.6g}"
        return f"{verb} {cause} from {start} to {end}"

    def plot(self) -> Picture:
        """The open paths between the causes, with the beliefs given the effect and the rival."""
        coded = self._rivalry
        paths = list(islice(coded.graph().open_paths(coded.cause, coded.rival), 5))
        findings = {**coded.evidence, **coded.effect, **coded.rival}
        graph = Conditioned.on(coded.engine.network, findings, coded.do)
        picture = NetworkPicture(graph, list(self.cause), "cause", paths)
        picture.show_beliefs(coded.engine, findings, coded.do)
        given = self._given(self.evidence | self.effect | self.rival)
        return picture.draw(conditional(self._spell(self.cause), given))

    def _facts(self) -> dict[str, object]:
        names = "likelihoods", "log_likelihoods", "synergy", "independent"
        return {name: getattr(self, name) for name in names}

    def _blocks(self) -> Blocks:
        stages = {
            "prior": self.prior,
            f"given {self._spell(self.effect)}": self.given_effect,
            f"and {self._spell(self.rival)}": self.given_both,
        }
        yield Heading(conditional(self._spell(self.cause), self._given(self.evidence)))
        yield Table([""] * 3, ((name, format_probability(p), Bar(p)) for name, p in stages.items()))
        yield self.summary
        yield from self._reasons()
        yield Figure("The open paths between the causes, and the final beliefs.", self.plot)

    def _spell(self, findings: Findings, most: int = 3) -> str:
        return Captions(self._rivalry.engine.network).spell(findings, most)

    def _given(self, findings: Findings, kind: str = "") -> str:
        return spell_given(self._rivalry.engine.network, findings, self.do, kind)

    def _reasons(self) -> Blocks:
        graph, cause, rival = self._rivalry.graph(), self._rivalry.cause, self._rivalry.rival
        if graph.open_route(cause, rival) is None:
            yield f"The two are d-separated: {graph.why_separated(cause, rival)}."
        elif not self.independent:
            yield (
                f"The two are dependent even before the effect is seen: {self._spell(self.rival)} "
                f"alone {self._movement(self._odds.prior, self._odds.given_rival)}. "
                "So the effect's likelihood is not the whole reason."
            )
        elif self.synergy is None or np.sign(self.synergy) != np.sign(self._odds.move):
            yield "One of the two is already certain or impossible, to within rounding."
        else:
            yield from self._synergy_blocks()

    def _synergy_blocks(self) -> Blocks:
        cause, rival, odds = self._spell(self.cause), self._spell(self.rival), self._odds
        both, only_cause, only_rival, neither = map(format_log_probability, self.log_likelihoods)
        yield Heading(f"Why: the likelihood of {self._spell(self.effect)}", 2)
        rows = [[cause, both, only_cause], ["otherwise", only_rival, neither]]
        yield Table(["", rival, "otherwise"], rows)
        synergy = self._exact_synergy
        value = f"{synergy:.2e}" if 0 < abs(synergy) < 1e-300 else format_number(synergy)
        sign = "positive" if synergy > 0 else "negative" if synergy else "zero"
        bearing = ("no evidence about", "evidence for", "evidence against")[int(np.sign(odds.net))]
        if odds.net * odds.push > 0:
            degree = {"explains away": "weaker", "reinforces": "stronger", "no effect": "the same"}
            bearing = f"{degree[self.verdict]} {bearing}"
        yield (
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
    cause, effect, rival, evidence, _ = coded.values()
    rivalry = Rivalry(engine, cause, effect, rival, evidence, query.do)
    with_rival = rivalry.log_joints[..., 0]
    if with_rival[1].max() == -math.inf:
        raise narrow_conflict(engine, {**evidence, **effect, **rival}, query.settings)
    stages = *np.logaddexp.reduce(rivalry.log_joints, axis=2).tolist(), *with_rival.tolist()
    return rivalry.judged(CauseOdds(*(named - rest for named, rest in stages)))


def _probability(log_odds: float) -> float:
    return math.exp(-np.logaddexp(0, -log_odds))
