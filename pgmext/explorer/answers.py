"""The page's questions, each put to the library and answered in plain data.

Words go as a report's blocks. Variables go by code, which is their place in the `outline`.
"""

from collections import Counter
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import pgmext as px
from pgmext import crosscheck
from pgmext.core import Captions, Network, Query, Timed, conditional, encode_query
from pgmext.core.errors import ImpossibleEvidenceError, PgmextError
from pgmext.engine import Engine, LabelledInference, marginals_by_parts, prepare
from pgmext.engine.conflicts import narrowing
from pgmext.explorer.comparison import Side, compare
from pgmext.explorer.layout import arrange
from pgmext.explorer.scenario import Scenario
from pgmext.reasons.diagnosis import differential
from pgmext.reasons.dseparation import DSeparation
from pgmext.reasons.explanation.report import KEY, overview
from pgmext.reasons.explanation.result import Explanation
from pgmext.report import Blocks, Figure, Heading, Report, Reportable, Table, join
from pgmext.report.numbers import format_probability

Json = dict[str, Any]
_MOST_PATHS, _MOST_CHECKED = 8, 100


class Answers:
    """Each public method is a question. `source` is the file or built-in name, if there is one."""

    def __init__(self, network: Network, source: str, max_memory: float) -> None:
        for labels in (network.variables, *network.states):
            if alike := [text for text, uses in Counter(map(str, labels)).items() if uses > 1]:
                raise PgmextError(f"Two labels read {alike[0]!r}. Rename one, to tell them apart.")
        self._network, self._captions, self._max_memory = network, Captions(network), max_memory
        network.name = Path(source).name or network.name
        model = f"px.{'read' if Path(source).is_file() else 'example'}_network({source!r})"
        if isinstance(last := network.variables[-1], Timed):
            model = f"px.unroll({model}, {last.slice + 1})"
        self._loading = f"model = {model}" if source else "# model is what you gave to px.explore"

    def outline(self, _: Scenario) -> Json:
        """The variables, their states and the edges."""
        network = self._network
        variables = [
            {
                "name": str(name),
                "caption": self._captions.variable(name),
                "states": list(map(str, network.states[v])),
                "captions": list(map(str, self._captions.finding(name, list(network.states[v])))),
                "description": network.annotation(v).description,
                "role": network.annotation(v).role,
                "numeric": network.intervals(v) is not None,
            }
            for v, name in enumerate(network.variables)
        ]
        graph = {"variables": variables, "edges": network.edges, "directed": network.directed}
        return {"name": network.name, **graph}

    def layout(self, scenario: Scenario) -> Json:
        return arrange(self._network, self._network.by_code(scenario.boxes))

    def reading(self, scenario: Scenario) -> Json:
        """The findings as they are understood: a number, for one, as its interval's state."""
        return {"findings": list(map(str, self._query(scenario).findings.values()))}

    def beliefs(self, scenario: Scenario) -> Json:
        """The findings in words, and every posterior or else the findings that clash."""
        query, spell = self._query(scenario), self._captions.spell
        findings = [spell({v: finding}) for v, finding in query.findings.items()]
        findings += [spell({}, do={v: state}) for v, state in query.settings.items()]
        try:
            now = self._side(scenario)
        except ImpossibleEvidenceError as error:
            clash = self._network.select(list(error.conflict or ()))
            return {"findings": findings, "error": str(error), "clash": clash}
        answer: Json = {"findings": findings, "bars": _bars(now)}
        if scenario.pinned:
            try:
                pinned = self._side(scenario.pinned)
                comparison = _data(compare(pinned, now, self._target(scenario)))
            except PgmextError as error:
                return answer | {"comparison": {"error": f"Nothing can be compared. {error}"}}
            answer |= {"pinned": _bars(pinned), "comparison": {"blocks": comparison}}
        return answer

    def explanation(self, scenario: Scenario) -> Json:
        """The report and its key, where each step of its waterfall ends, and what edges carry."""
        result, code = self._explain(scenario), self._network.variable
        return {
            "blocks": _data(overview(result, brief=True)),
            "key": [f"{column.capitalize()}: {KEY[column]}." for column in ("share", "path")],
            "state": str(self._captions.finding(result.target, result.state)),
            "waterfall": result.waterfall.levels,
            "edges": [[code(edge.parent), code(edge.child), edge.share] for edge in result.edges],
        }

    def measurement(self, scenario: Scenario) -> Json:
        return {"blocks": _data(self._measure(scenario).report().blocks[1:])}

    def trace(self, scenario: Scenario) -> Json:
        """The report, the edges of the paths that it lists, and the nodes that block them."""
        result, code = self._trace(scenario), self._network.variable
        paths = result.paths
        return {
            "blocks": _data(result.summary().blocks),
            "edges": [[*map(code, pair), p.open] for p in paths for pair in pairwise(p.nodes)],
            "blockers": [code(step.node) for path in paths for step in path.blockers],
        }

    def check(self, scenario: Scenario) -> Json:
        """The target's posterior or, with no target, every one, held against the other engines."""
        query, posteriors = now = self._side(scenario)
        variables, what = query.unobserved, "Every posterior"
        if (target := self._target(scenario)) in variables:
            caption = self._captions.variable(scenario.target)
            variables, what = [target], conditional(caption, now.spell())
        if not 0 < len(variables) <= _MOST_CHECKED:
            raise PgmextError("Choose a target that is not observed, and its answer is checked.")
        network, evidence, do = self._network, scenario.evidence, scenario.do
        ours = {network.variables[v]: network.by_state(v, posteriors[v]) for v in variables}
        verdict = crosscheck.check_posteriors(network, ours, evidence, do, self._max_memory)
        return {"ok": verdict.ok, "blocks": _data([Heading(what), *verdict.report().blocks])}

    def report(self, scenario: Scenario) -> Json:
        """What the panel's tabs show, as one self-contained page."""
        now, target = self._side(scenario), self._target(scenario)
        scenario = self._open(scenario)
        first: Reportable
        sections: dict[str, Reportable] = {}
        if scenario.target is None:
            first = differential(self._engine(now.query), now.query, [])
        else:
            first = self._explain(scenario)
            if self._network.directed:
                sections["measurement"] = self._measure(scenario)
        if scenario.pinned:
            sections["comparison"] = Report(compare(self._side(scenario.pinned), now, target))
        if scenario.ends:
            sections["trace"] = self._trace(scenario).summary()
        return {"html": join(first, **sections).to_html()}

    def python(self, scenario: Scenario) -> Json:
        lines = self._open(scenario).as_python(self._loading, directed=self._network.directed)
        return {"code": lines}

    @cached_property
    def _inference(self) -> LabelledInference:
        return LabelledInference(self._network, self._max_memory)

    def _query(self, scenario: Scenario) -> Query:
        return encode_query(self._network, None, scenario.evidence, scenario.do)

    def _target(self, scenario: Scenario) -> int | None:
        return None if scenario.target is None else self._network.variable(scenario.target)

    def _engine(self, query: Query) -> Engine:
        return _intervened(self._inference, frozenset(query.settings.items()))

    def _side(self, scenario: Scenario) -> Side:
        engine = self._engine(query := self._query(scenario))
        with narrowing(engine, query):
            posteriors = marginals_by_parts(engine, query.evidence, None)
        return Side(query, [posteriors[v] for v in range(len(self._network))])

    def _open(self, scenario: Scenario) -> Scenario:
        """Without the target or the trace, if a finding has since fixed one of their variables."""
        unobserved = set(self._query(scenario).unobserved)
        ends = unobserved.intersection(map(self._network.find_variable, scenario.ends))
        target = scenario.target if self._target(scenario) in unobserved else None
        return replace(scenario, target=target, ends=scenario.ends if len(ends) == 2 else [])

    def _explain(self, scenario: Scenario) -> Explanation:
        if self._open(scenario).target is None:
            raise PgmextError("The target is observed or set. Retract that, or choose another.")
        return px.explain(self._inference, scenario.followed, scenario.evidence, do=scenario.do)

    def _measure(self, scenario: Scenario) -> Reportable:
        target, evidence = scenario.target, scenario.evidence
        return px.next_measurement(self._inference, target, evidence=evidence, do=scenario.do)

    def _trace(self, scenario: Scenario) -> DSeparation:
        if not self._open(scenario).ends:
            raise PgmextError("Choose two different variables that are neither observed nor set.")
        (x, y), given = scenario.ends, self._query(scenario).findings
        return px.trace_dseparation(self._network, x, y, given, _MOST_PATHS, do=scenario.do)


@lru_cache(maxsize=4)
def _intervened(inference: LabelledInference, do: frozenset[Any]) -> Engine:
    """An engine that keeps its plans from one click to the next."""
    return prepare(inference, None, None, dict(do), markov=True)[0]


def _bars(side: Side) -> list[list[str]]:
    return [list(map(format_probability, posterior.tolist())) for posterior in side.posteriors]


def _data(blocks: Blocks) -> list[Json]:
    """The blocks but the figures, with each table's columns of numbers marked."""
    report = Report(block for block in blocks if not isinstance(block, Figure))
    return [
        data | {"numeric": block.numeric} if isinstance(block, Table) else data
        for block, data in zip(report.blocks, report.to_dict()["blocks"], strict=True)
    ]
