"""The page's questions, each put to the library and answered in plain data.

Words go as a report's blocks. Variables go by code, which is their place in the `outline`.
"""

from collections.abc import Iterable
from copy import copy
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from pgmext.core import (
    ImpossibleEvidenceError,
    Labels,
    Network,
    PgmextError,
    Query,
    TooLargeError,
    conditional,
    encode_query,
    observed_states,
    printable,
    spell,
)
from pgmext.core.dynamic import Timed
from pgmext.engine import Engine, LabelledInference, marginals_by_parts, prepare
from pgmext.explorer.scenario import Scenario
from pgmext.reasons.conflicts import narrow_conflict
from pgmext.reasons.differential import differential
from pgmext.reasons.dseparation import DSeparation, trace_dseparation
from pgmext.reasons.explanation import Explanation, explain
from pgmext.reasons.narration import Narration
from pgmext.reasons.wording import Captions
from pgmext.report import (
    Block,
    Edge,
    Heading,
    Report,
    Reportable,
    Sentence,
    Table,
    format_probability,
    join,
)
from pgmext.report.graphs import MOST_EDGES, MOST_NODES, lay_out, points_of

Json = dict[str, Any]
_MOST_CHANGES, _MOST_PATHS, _MOST_CHECKED = 10, 8, 100


class Answers:
    """Each public method is a question. `source` is the file or built-in name, if there is one."""

    def __init__(self, network: Network, source: str, max_memory: float) -> None:
        self._network, self._max_memory = network, max_memory
        self._captions = Captions(network)
        self._name = Path(source).name or network.name
        read = "read_network" if Path(source).is_file() else "example_network"
        self._loading = source and f"px.{read}({source!r})"

    def outline(self, _: Scenario) -> Json:
        """The variables, their states and the edges."""
        network, variables = self._network, []
        for v, name in enumerate(network.variables):
            note, states = network.annotation(v), network.states[v]
            variables.append(
                {
                    "name": str(name),
                    "caption": printable(self._captions.variable(name)),
                    "states": list(map(str, states)),
                    "captions": [printable(str(self._captions.finding(name, s))) for s in states],
                    "description": note.description,
                    "role": note.role,
                    "numeric": network.intervals(v) is not None,
                }
            )
        name, edges = printable(self._name), network.edges
        return {"name": name, "directed": network.directed, "variables": variables, "edges": edges}

    def layout(self, scenario: Scenario) -> Json:
        """The centre of each box, and each edge's Bézier points and then its tip. y runs down."""
        network, boxes = self._network, self._network.by_code(scenario.boxes)
        place = {v: index for index, v in enumerate(boxes)}
        pairs = [(a, b) for a, b in network.edges if a in place and b in place]
        if len(boxes) > MOST_NODES or len(pairs) > MOST_EDGES:
            raise TooLargeError(f"At most {MOST_NODES:,} variables and {MOST_EDGES:,} edges show.")
        edges = [Edge(place[a], place[b], width=2, directed=network.directed) for a, b in pairs]
        graph = lay_out([*boxes.values()], [network.annotation(v).position for v in boxes], edges)

        def points(item: Any) -> Any:
            text = item.attr["pos"]
            tip_last = np.roll(points_of(text.removeprefix("e,")), -text.startswith("e,"), axis=0)
            return (tip_last * (1, -1)).tolist()

        routes = (points(graph.get_edge(e.tail, e.head, str(i))) for i, e in enumerate(edges))
        return {
            "centres": [points(graph.get_node(index))[0] for index in place.values()],
            "edges": [[*pair, route] for pair, route in zip(pairs, routes, strict=True)],
        }

    def beliefs(self, scenario: Scenario) -> Json:
        """The findings in words, and every posterior or else the findings that clash."""
        query, captioned = self._query(scenario), self._captions.findings
        findings = [spell({v: f}) for v, f in captioned(query.findings).items()]
        findings += [spell({}, do={v: s}) for v, s in captioned(query.settings).items()]
        answer: Json = {
            "findings": list(map(printable, findings)),
            "states": [*observed_states(query.evidence).items()],
        }
        try:
            posteriors = self._posteriors(scenario)
        except ImpossibleEvidenceError as error:
            clash = self._network.select(list(error.conflict or ()))
            return answer | {"impossible": printable(str(error)), "clash": clash}
        answer["bars"] = [[round(p, 4) for p in row] for row in posteriors]
        answer["numbers"] = [list(map(format_probability, row)) for row in posteriors]
        if scenario.pinned:
            try:
                pinned = self._posteriors(scenario.pinned)
                answer["pinned"] = [[round(p, 4) for p in row] for row in pinned]
                answer["comparison"] = _blocks(self._comparison(scenario, pinned, posteriors))
            except PgmextError as error:
                answer["comparison"] = _blocks(
                    Report([Sentence(f"In the pinned scenario: {error}")])
                )
        return answer

    def explanation(self, scenario: Scenario) -> Json:
        """The report, where each step of its waterfall ends, and what the edges carry."""
        result, code = self._explain(scenario), self._network.variable
        narration = Narration(result, brief=True)
        narration.stepwise = False
        shares = [share for _, share, _ in narration.steps]
        return {
            "blocks": _blocks(Report(narration.blocks())),
            "waterfall": list(accumulate([result.prior[result.state], *shares])),
            "edges": [[code(edge.parent), code(edge.child), edge.share] for edge in result.edges],
        }

    def measurement(self, scenario: Scenario) -> Json:
        return {"blocks": _blocks(self._measure(scenario))[1:]}

    def trace(self, scenario: Scenario) -> Json:
        """The report, the edges of the listed paths with the open ones last, and the blockers."""
        result, code = self._trace(scenario), self._captioned.variable
        paths = result.paths[::-1]
        return {
            "blocks": _blocks(result),
            "edges": [[*map(code, pair), p.open] for p in paths for pair in pairwise(p.nodes)],
            "blockers": [code(step.node) for path in paths for step in path.blockers],
        }

    def check(self, scenario: Scenario) -> Json:
        """The target's posterior or, with no target, every one, held against the other engines."""
        from pgmext.crosscheck import check_marginals

        query, posteriors = self._query(scenario), self._posteriors(scenario)
        variables, what = query.unobserved, "Every posterior"
        if (target := self._open(scenario).target) is not None:
            variables = self._network.select(target)
            what = conditional(self._captions.variable(target), self._spell(scenario))
        if not 0 < len(variables) <= _MOST_CHECKED:
            raise PgmextError("Choose a target that is not observed, and its answer is checked.")
        ours = {v: posteriors[v] for v in variables}
        verdict = check_marginals(
            self._network, query.evidence, ours, self._max_memory, do=query.do
        )
        return {
            "ok": verdict.ok,
            "blocks": _blocks(Report([Heading(what), *verdict.report().blocks])),
        }

    def report(self, scenario: Scenario) -> Json:
        """All that the panel shows, as one self-contained page."""
        scenario, posteriors = self._open(scenario), self._posteriors(scenario)
        first: Reportable
        sections: dict[str, Reportable] = {}
        if scenario.target is None:
            first = differential(self._name, self._engine(scenario), self._query(scenario), [])
        else:
            first = replace(self._explain(scenario), model=self._name)
            if self._network.directed:
                sections["next"] = self._measure(scenario)
        if scenario.pinned:
            pinned = self._posteriors(scenario.pinned)
            sections["comparison"] = self._comparison(scenario, pinned, posteriors)
        if scenario.ends:
            sections["trace"] = self._trace(scenario)
        return {"html": join(first, **sections).to_html()}

    def python(self, scenario: Scenario) -> Json:
        self._query(scenario)
        model = self._loading
        if isinstance(last := self._network.variables[-1], Timed):
            model = f"px.unroll({model}, {last.slice + 1})"
        loading = f"model = {model}" if self._loading else "# model is what you gave to px.explore"
        return {"code": self._open(scenario).as_python(loading, directed=self._network.directed)}

    @cached_property
    def _inference(self) -> LabelledInference:
        return LabelledInference(self._network, self._max_memory)

    @cached_property
    def _captioned(self) -> Network:
        """The network with captions for names, since a trace is told in names."""
        network = copy(self._network)
        network.variables = Labels(map(self._captions.variable, network.variables))
        return network

    def _query(self, scenario: Scenario) -> Query:
        return encode_query(self._network, None, scenario.evidence, scenario.do)

    def _engine(self, scenario: Scenario) -> Engine:
        return _intervened(
            self._inference, tuple(sorted(self._network.encode(scenario.do).items()))
        )

    def _posteriors(self, scenario: Scenario) -> list[list[float]]:
        query, engine = self._query(scenario), self._engine(scenario)
        try:
            by_code = marginals_by_parts(engine, query.evidence, None).distributions
        except ImpossibleEvidenceError:
            raise narrow_conflict(engine, query.evidence, query.settings) from None
        return [by_code[v] for v in range(len(self._network))]

    def _open(self, scenario: Scenario) -> Scenario:
        """Without the target or the trace, if a finding has since fixed one of their variables."""
        unobserved = set(self._query(scenario).unobserved)
        if not unobserved.issuperset(self._network.select(scenario.ends)):
            scenario = replace(scenario, ends=[])
        if scenario.target is None or self._network.variable(scenario.target) in unobserved:
            return scenario
        return replace(scenario, target=None)

    def _explain(self, scenario: Scenario) -> Explanation:
        if self._open(scenario).target is None:
            raise PgmextError("The target is observed or set. Retract that, or choose another.")
        return explain(self._inference, scenario.followed, scenario.evidence, do=scenario.do)

    def _measure(self, scenario: Scenario) -> Reportable:
        from pgmext.decisions import next_measurement  # which imports pandas

        target, evidence = scenario.target, scenario.evidence
        return next_measurement(self._inference, target, evidence=evidence, do=scenario.do)

    def _trace(self, scenario: Scenario) -> DSeparation:
        if len(set(self._open(scenario).ends)) < 2:
            raise PgmextError("Choose two different variables that are neither observed nor set.")
        query, caption = self._query(scenario), self._captions.variable
        x, y = map(caption, scenario.ends)
        given, do = {caption(v): f for v, f in query.findings.items()}, map(caption, query.settings)
        return trace_dseparation(self._captioned, x, y, given, _MOST_PATHS, do=list(do))

    def _spell(self, scenario: Scenario, most: int = 3) -> str:
        query, captioned = self._query(scenario), self._captions.findings
        return spell(captioned(query.findings), most, captioned(query.settings))

    def _comparison(self, scenario: Scenario, pinned: Any, posteriors: Any) -> Report:
        """The target's states, and the state that differs most of each other open variable."""
        assert scenario.pinned
        network, sides = self._network, {"Pinned": scenario.pinned, "Now": scenario}
        changes = [
            np.subtract(now, then).round(12) for now, then in zip(posteriors, pinned, strict=True)
        ]

        def table(first: str, entries: Iterable[tuple[int, int]]) -> Table:
            rows = [
                [
                    spell(self._captions.findings(network.decode({v: s}))),
                    *(format_probability(side[v][s]) for side in (pinned, posteriors)),
                    format_probability(changes[v][s], signed=True),
                ]
                for v, s in entries
            ]
            return Table([first, "pinned", "now", "change"], rows)

        blocks: list[Block] = [Heading("Compared with the pinned scenario")]
        blocks += [
            Sentence(f"{k}: {self._spell(s, 30) or 'no findings'}.") for k, s in sides.items()
        ]
        others = set(self._query(scenario).unobserved) & set(
            self._query(scenario.pinned).unobserved
        )
        if scenario.target is not None:
            others.discard(target := network.variable(scenario.target))
            blocks.append(table("target", ((target, s) for s in range(network.cards[target]))))
        moved = sorted(
            (v for v in others if changes[v].any()), key=lambda v: -abs(changes[v]).max()
        )
        if not moved:
            return Report([*blocks, Sentence("No other unobserved variable differs.")])
        # Of a rise and an equal fall, the rise.
        largest = [(v, int(np.lexsort((changes[v], abs(changes[v])))[-1])) for v in moved]
        blocks.append(table("largest changes", largest[:_MOST_CHANGES]))
        if (more := len(moved) - _MOST_CHANGES) > 0:
            blocks.append(Sentence(f"Not shown: {more:,} more, with no larger change."))
        return Report(blocks)


@lru_cache(maxsize=4)
def _intervened(inference: LabelledInference, do: tuple[tuple[int, int], ...]) -> Engine:
    """An engine that keeps its plans from one click to the next."""
    return prepare(inference, None, None, inference.coded_network.decode(dict(do)), markov=True)[0]


def _blocks(result: Reportable) -> list[Json]:
    """The blocks but the figures, with each table's columns of numbers marked."""
    report = result.report()
    return [
        data | {"numeric": block.numeric} if isinstance(block, Table) else data
        for block, data in zip(report.blocks, report.to_dict()["blocks"], strict=True)
        if data["kind"] != "figure"
    ]
