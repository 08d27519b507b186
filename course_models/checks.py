"""One quantity, found in several independent ways."""

import warnings
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, product
from typing import Any, TypeAlias

import pandas as pd
from pgmpy.base import DAG
from pgmpy.models import DiscreteBayesianNetwork

import pgmext as px
from pgmext import reference
from pgmext.bridge import as_dag, encode_frame
from pgmext.core import Floats, conditional, spell

Value: TypeAlias = float | str | None


@dataclass(frozen=True)
class Check:
    """A number or a word, as each source gives it; None where a source has no such feature.

    Attributes
    ----------
    name : str
    solution : float or str
        What the worked solution found.
    pgmpy, reference : float, str or None
    lecture : str or None
        See `course_models.expected`.
    tolerance : float
        How far two numbers may be apart.

    Examples
    --------
    >>> Check("P(A)", 27 / 76, lecture="≈0.355").ok, Check("P(A)", 0.5, pgmpy=0.4).ok
    (True, False)
    """

    name: str
    solution: float | str
    pgmpy: Value = None
    reference: Value = None
    lecture: str | None = None
    tolerance: float = 1e-9

    @property
    def ok(self) -> bool:
        """Whether every two sources agree."""
        values = [x for x in (self.solution, self.pgmpy, self.reference) if x is not None]
        if not all(_agree(a, b, self.tolerance) for a, b in combinations(values, 2)):
            return False
        if self.lecture is None or isinstance(self.solution, str):
            return self.lecture in (None, self.solution)
        rounding = 0.5 * 0.1 ** len(self.lecture.partition(".")[2]) * self.lecture.startswith("≈")
        printed = float(Fraction(self.lecture.removeprefix("≈")))
        return all(_agree(printed, value, self.tolerance + rounding) for value in values)


def _agree(a: float | str, b: float | str, tolerance: float) -> bool:
    return a == b if isinstance(a, str) or isinstance(b, str) else abs(a - b) <= tolerance


def yes_or_no(claim: object) -> str:
    return "yes" if claim else "no"


def _name(event: Mapping[Any, Any], given: Mapping[Any, Any]) -> str:
    return conditional(spell(event), spell(given))


def _elimination(model: DiscreteBayesianNetwork) -> Any:
    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # about pgmpy's insides
        from pgmpy.inference import VariableElimination

    return VariableElimination(model)


def check_probability(
    model: DiscreteBayesianNetwork,
    event: dict[Any, Any],
    given: dict[Any, Any] | None = None,
    name: str | None = None,
) -> Check:
    """P(event | given) by the worked derivation, by pgmpy and by the reference engine."""
    return Check(
        name or _name(event, given or {}),
        float(px.derive(model, event, given).value),
        _elimination(model).query(list(event), given, show_progress=False).get_value(**event),
        float(reference.probability(px.as_network(model), event, given)),
    )


def check_best(
    name: str,
    model: DiscreteBayesianNetwork,
    ours: Mapping[Any, Any],
    given: dict[Any, Any],
    groups: Sequence[str],
) -> Check:
    """Which genes are active when each of `groups` takes its own best configuration."""
    network = px.as_network(model)
    pgmpys: dict[Any, Any] = {}
    references: dict[Any, Any] = {}
    for group in map(list, groups):
        pgmpys |= _elimination(model).map_query(group, given, show_progress=False)
        best = reference.most_probable(network, network.encode(given), None, network.select(group))
        references |= network.decode(best)

    def chances(states: Mapping[Any, Any]) -> list[object]:
        events = ({gene: states[gene] for gene in group} for group in groups)
        return [reference.probability(network, event, given, exact=True) for event in events]

    def active(states: Mapping[Any, Any]) -> str:
        states = ours if chances(states) == chances(ours) else states  # a tie is no disagreement
        return ", ".join(gene for gene in sorted(states) if states[gene] == "active") or "none"

    return Check(name, active(ours), active(pgmpys), active(references))


def check_path(name: str, graph: DAG, given: Sequence[str]) -> Check:
    """Whether any path from a to b is open."""
    dag = as_dag(graph)
    separated = (
        px.trace_dseparation(graph, "a", "b", given).separated,
        not graph.is_dconnected("a", "b", observed=list(given)),
        reference.d_separated(dag, dag.select("a"), dag.select("b"), dag.select(given)),
    )
    ours, pgmpys, references = ("blocked" if verdict else "open" for verdict in separated)
    return Check(name, ours, pgmpys, references)


def reference_counts(
    data: pd.DataFrame, variables: Sequence[Hashable], states: Sequence[Hashable]
) -> Floats:
    """The reference engine's counts, with an axis for each variable over the same `states`."""
    coded = encode_frame(data[list(variables)], states=dict.fromkeys(variables, states))
    return reference.counts(coded, range(len(variables)))


def check_learned_cpds(
    ours: DiscreteBayesianNetwork,
    pgmpys: DiscreteBayesianNetwork,
    data: pd.DataFrame,
    prior_counts: float,
) -> Iterator[Check]:
    """The first entry of each distribution with a count, in two fitted models and from counts."""
    for variable in ours:
        parents, states = sorted(ours.get_parents(variable)), ours.states[variable]
        counts = reference_counts(data, [*parents, variable], states) + prior_counts
        settings = product(states, repeat=len(parents))
        for setting, tally in zip(settings, counts.reshape(-1, len(states)), strict=True):
            event, given = {variable: states[0]}, dict(zip(parents, setting, strict=True))
            fitted = [m.get_cpds(variable).get_value(**event, **given) for m in (ours, pgmpys)]
            if tally.any():
                yield Check(_name(event, given), fitted[0], fitted[1], tally[0] / tally.sum())
