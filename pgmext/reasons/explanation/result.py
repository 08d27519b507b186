"""An answer with its reasons: what each finding did to a target, and along which path."""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from numbers import Real
from typing import Any

from pgmext.core import PgmextError
from pgmext.engine import ModelOrEngine, prepare
from pgmext.reasons.explanation import report
from pgmext.reasons.explanation.case import Case
from pgmext.reasons.explanation.findings import FEW, FindingEffect, finding_effects
from pgmext.reasons.explanation.rivals import rival_pairs
from pgmext.reasons.explanation.waterfall import Waterfall
from pgmext.reasons.intercausal import ExplainingAway
from pgmext.reasons.pictures import EdgeShare, NetworkPicture
from pgmext.reasons.reporting import Distribution, Findings, Summarised, about
from pgmext.report import Blocks, Figure, Picture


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
    evidence: Findings
    do: Findings
    prior: Distribution
    posterior: Distribution
    findings: list[FindingEffect]
    conflict: float
    log_probability: float
    model: str
    _case: Case

    @cached_property
    def strongest(self) -> list[FindingEffect]:
        """The findings, largest share first."""

        def rank(f: FindingEffect) -> tuple[float, float, bool, str]:
            return -_rounded(abs(f.share)), -_rounded(abs(f.weight)), f.separated, str(f.variable)

        return sorted(self.findings, key=rank)

    @property
    def leading(self) -> list[FindingEffect]:
        """The findings that the report shows: all of a few, or the ten strongest that matter."""
        if len(self.findings) <= FEW:
            return self.strongest
        return [f for f in self.strongest if abs(f.share) > f.share_error][:FEW]

    @property
    def trailing(self) -> list[FindingEffect]:
        """The findings that the report only counts, largest share first."""
        shown = {finding.variable for finding in self.leading}
        return [finding for finding in self.strongest if finding.variable not in shown]

    @property
    def share_error(self) -> float:
        """The largest error in a share. Zero if they are exact."""
        return max((finding.share_error for finding in self.findings), default=0.0)

    @property
    def least_expected(self) -> FindingEffect | None:
        """The finding that is least probable given the others."""
        findings = self.findings
        return min(findings, key=lambda f: (_rounded(f.probability), str(f.variable)), default=None)

    @cached_property
    def pairs(self) -> list[ExplainingAway]:
        """The findings that explain away or reinforce others, strongest first."""
        return rival_pairs(self._case, self.strongest[:FEW])

    @cached_property
    def edges(self) -> list[EdgeShare]:
        """What each edge carries of the `leading` findings' shares, for and against apart."""
        totals: dict[tuple[Hashable, Hashable, bool], float] = defaultdict(float)
        for finding in self.leading:
            for carrier, share in zip(finding.paths, finding.path_shares, strict=True):
                path = carrier.path
                for (a, b), forward in zip(pairwise(path.nodes), path.forward, strict=True):
                    totals[(a, b, share > 0) if forward else (b, a, share > 0)] += share
        return [EdgeShare(parent, child, x) for (parent, child, _), x in totals.items() if x]

    @property
    def waterfall(self) -> Waterfall:
        """The way from prior to posterior, by the findings' shares."""
        prior, posterior = self.prior[self.state], self.posterior[self.state]
        return Waterfall.of(prior, posterior, self.leading, self.trailing)

    def plot(self) -> Picture:
        """The network with posterior bars and the carrying paths; of a large one, those paths."""
        case, leading = self._case, self.leading
        paths = [carrier.path for finding in leading for carrier in finding.paths]
        paths += [f.shown_path for f in leading if f.shown_path and not f.paths]
        picture = NetworkPicture(case.graph(case.evidence), [self.target], "target", paths)
        picture.show_beliefs(case.engine, case.evidence, case.query.do)
        picture.show_shares({finding.variable: finding.share for finding in leading}, self.edges)
        return picture.draw(report.title(self))

    def plot_waterfall(self) -> Picture:
        """The way from prior to posterior, a bar for each finding's share."""
        return self.waterfall.plot(report.event(self))

    def _summary(self) -> Blocks:
        yield from report.overview(self, brief=True)
        yield from report.step_by_step(self)

    def _blocks(self) -> Blocks:
        yield from report.overview(self, brief=False)
        yield from report.step_by_step(self)
        caption = "Each variable's posterior. An edge is as wide as the shares that it carries."
        yield Figure(caption, self.plot)
        yield from about(self._case.network, self._case.query, report.key(self))

    def _facts(self) -> dict[str, object]:
        return {"share_error": self.share_error, "pairs": self.pairs, "edges": self.edges}


def _rounded(number: float) -> float:
    """So that rounding errors break no tie."""
    return float(f"{number:.9g}")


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
    if tolerance is not None and not (isinstance(tolerance, Real) and tolerance >= 1e-4):
        raise PgmextError(f"tolerance must be a number of at least 0.0001, not {tolerance!r}.")
    case = Case(*prepare(model, target, evidence, do, max_memory, markov=True))
    network = case.network
    return Explanation(
        target=network.variables[case.target],
        state=network.states[case.target][case.state],
        evidence=case.query.findings,
        do=case.query.settings,
        prior=network.by_state(case.target, case.prior),
        posterior=network.by_state(case.target, case.posterior),
        findings=list(finding_effects(case, tolerance)),
        conflict=case.conflict,
        log_probability=case.log_probability,
        model=network.name,
        _case=case,
    )
