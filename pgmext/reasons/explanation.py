"""An answer with its reasons: what each finding did to a target, and along which path."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pgmext.core import PgmextError
from pgmext.engine import ModelOrEngine, prepare
from pgmext.reasons.attribution import Attribution
from pgmext.reasons.effects import Effects
from pgmext.reasons.narration import Narration
from pgmext.reasons.wording import Summarised
from pgmext.report import Report
from pgmext.report.jsonable import jsonable

if TYPE_CHECKING:
    import matplotlib.figure


@dataclass(frozen=True, eq=False)
class Explanation(Effects, Summarised):
    """A target's posterior, and how the evidence brought it about. `Effects` has the attributes."""

    def report(self) -> Report:
        return Report(Narration(self, brief=False).blocks())

    def summary(self) -> Report:
        return Report(Narration(self, brief=True).blocks())

    def to_dict(self) -> dict[str, Any]:
        derived = {name: getattr(self, name) for name in ("share_error", "pairs", "edges")}
        return super().to_dict() | jsonable(derived)

    def plot(self) -> matplotlib.figure.Figure:
        """The network with posterior bars and the carrying paths; of a large one, those paths."""
        return Narration(self, brief=False).plot()

    def plot_waterfall(self) -> matplotlib.figure.Figure:
        """The way from prior to posterior, a bar for each finding's share."""
        return Narration(self, brief=False).plot_waterfall()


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
