"""An answer with its reasons: what each finding did to a target, and along which path."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from pgmext.core import PgmextError
from pgmext.engine import ModelOrEngine, prepare
from pgmext.reasons.attribution import FEW, Attribution, FindingEffect
from pgmext.reasons.beliefs import Assignment, Distribution
from pgmext.reasons.intercausal import ExplainingAway
from pgmext.reasons.narration import Narration
from pgmext.reasons.pictures import EdgeShare, draw_beliefs, draw_waterfall
from pgmext.reasons.wording import Summarised
from pgmext.report import Report
from pgmext.report.jsonable import jsonable

if TYPE_CHECKING:
    import matplotlib.figure


@dataclass(frozen=True, eq=False)
class Explanation(Summarised):
    """A target's posterior, and how the evidence brought it about.

    Attributes
    ----------
    target : hashable
    state : hashable
        The state of the target that the findings' numbers follow.
    evidence, do : dict
    prior, posterior : dict
        Probabilities by state. Both are after any intervention.
    findings : list of FindingEffect
        In the order given.
    conflict : float
        log(∏ P(finding) / P(evidence)). Positive when the findings are rarer together than they
        would be if they were independent.
    log_probability : float
        log P(evidence).
    model : str
        The network's name, if it has one.
    """

    target: Hashable
    state: Hashable
    evidence: dict[Hashable, Any]
    do: Assignment
    prior: Distribution
    posterior: Distribution
    findings: list[FindingEffect]
    conflict: float
    log_probability: float
    model: str
    _attribution: Attribution

    @cached_property
    def strongest(self) -> list[FindingEffect]:
        """The findings, largest share first."""

        def rank(f: FindingEffect) -> tuple[Any, ...]:
            return -float(f"{abs(f.share):.9g}"), -abs(f.weight), f.separated, str(f.variable)

        return sorted(self.findings, key=rank)

    @property
    def leading(self) -> list[FindingEffect]:
        """The findings that the report shows: all of a few, or the ten strongest that matter."""
        if len(self.findings) <= FEW:
            return self.strongest
        return [f for f in self.strongest if abs(f.share) > f.share_error][:FEW]

    @property
    def share_error(self) -> float:
        """The largest error in a share. Zero if they are exact."""
        return max((finding.share_error for finding in self.findings), default=0.0)

    @property
    def least_expected(self) -> FindingEffect | None:
        """The finding that is least probable given the others."""

        def rank(f: FindingEffect) -> tuple[float, str]:
            return float(f"{f.probability:.9g}"), str(f.variable)

        return min(self.findings, key=rank, default=None)

    @cached_property
    def pairs(self) -> list[ExplainingAway]:
        """The findings that explain away or reinforce others, strongest first."""
        return self._attribution.pairs(self.strongest)

    @cached_property
    def edges(self) -> list[EdgeShare]:
        """What each edge carries of the `leading` findings' shares, for and against apart."""
        totals: dict[tuple[Hashable, Hashable, bool], float] = defaultdict(float)
        for finding in self.leading:
            for carrier in finding.paths:
                path, share = carrier.path, finding.share * carrier.lost
                for (a, b), forward in zip(pairwise(path.nodes), path.forward, strict=True):
                    totals[(a, b, share > 0) if forward else (b, a, share > 0)] += share
        return [EdgeShare(parent, child, x) for (parent, child, _), x in totals.items() if x]

    def report(self) -> Report:
        return Report(Narration(self, brief=False).blocks())

    def summary(self) -> Report:
        return Report(Narration(self, brief=True).blocks())

    def to_dict(self) -> dict[str, Any]:
        derived = {name: getattr(self, name) for name in ("share_error", "pairs", "edges")}
        return super().to_dict() | jsonable(derived)

    def plot(self) -> matplotlib.figure.Figure:
        """The network with posterior bars and the carrying paths; of a large one, those paths."""
        paths = [carrier.path for finding in self.leading for carrier in finding.paths]
        paths += [f.route for f in self.leading if f.route and not f.paths]
        engine, query = self._attribution.engine, self._attribution.query
        shares = {finding.variable: finding.share for finding in self.leading}
        title = Narration(self, brief=False).title
        return draw_beliefs(engine, query, paths, "target", title, self.edges, shares)

    def plot_waterfall(self) -> matplotlib.figure.Figure:
        """The way from prior to posterior, a bar for each finding's share."""
        narration = Narration(self, brief=False)
        steps = [(label, share) for label, share, _ in narration.steps]
        ends = self.prior[self.state], self.posterior[self.state]
        return draw_waterfall(*ends, steps, narration.event)


def explain(
    model: ModelOrEngine,
    target: Any,
    evidence: Mapping[Any, Any] | None = None,
    max_memory: float | None = None,
    *,
    do: Mapping[Any, Any] | None = None,
    tolerance: float | None = None,
) -> Explanation:
    """Give the posterior of `target`, and say how each finding brought it about.

    Parameters
    ----------
    model : DiscreteBayesianNetwork or ExactInference
        Or a Markov or dynamic network.
    target : hashable or mapping
        A variable. The findings' effects are given for the state whose probability rose most;
        pass ``{variable: state}`` to follow another.
    evidence : mapping, optional
        By variable: a state, a set of states, `Not`, or a likelihood by state.
    max_memory : float
        The most bytes that a query may need.
    do : mapping, optional
        States that are set by an intervention. The prior is then the one after it.
    tolerance : float, optional
        The error to allow in a share, where more than 14 findings matter and shares are sampled.
        By default 0.005, or what a bounded amount of work reaches; the report says which.

    Returns
    -------
    Explanation

    Raises
    ------
    ImpossibleEvidenceError
        Its ``conflict`` holds the fewest findings that clash.

    See Also
    --------
    explaining_away : One rival cause, in detail.
    trace_dseparation : Every path between a finding and the target.
    derive : The same posterior, worked by hand.

    Examples
    --------
    >>> import pgmext as px
    >>> result = explain(px.example_network("gene"), "A", {"C": "active", "B": "active"})
    >>> [(finding.variable, round(finding.share, 3)) for finding in result.findings]
    [('C', 0.134), ('B', -0.079)]
    >>> result.pairs[0].verdict
    'explains away'
    """
    if tolerance is not None and not (isinstance(tolerance, int | float) and tolerance >= 1e-4):
        raise PgmextError(f"tolerance must be a number of at least 0.0001, not {tolerance!r}.")
    engine, query = prepare(model, target, evidence, do, max_memory, markov=True)
    network, attribution = engine.network, Attribution(engine, query)
    return Explanation(
        target=network.variables[query.target],
        state=network.states[query.target][attribution.state],
        evidence=query.findings,
        do=query.settings,
        prior=attribution.by_state(attribution.prior),
        posterior=attribution.by_state(attribution.posterior),
        findings=attribution.findings(tolerance),
        conflict=attribution.conflict,
        log_probability=attribution.log_probability,
        model=network.name,
        _attribution=attribution,
    )
