"""The calls that a sweep makes up for a network: seeded, and leaning towards what trips engines."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from inspect import signature
from itertools import product
from typing import Any

import numpy as np

from pgmext.bridge import decode_frame
from pgmext.core import Dataset, Integers, Network
from pgmext.crosscheck.audited_calls import queries
from pgmext.crosscheck.calls import Call
from pgmext.crosscheck.copies import FactorCopy, ModelCopy, Recipe, copy_of
from pgmext.crosscheck.coverage import Judge
from pgmext.crosscheck.patching import load

MOST_FINDINGS = 8
MOST_EM_ROWS = 100  # pgmpy's EM takes milliseconds a row
ESTIMATORS: list[tuple[str, dict[str, Any]]] = [
    ("DiscreteMLE", {}),
    ("DiscreteBayesianEstimator", {"prior_type": "BDeu", "equivalent_sample_size": 5}),
    ("DiscreteBayesianEstimator", {"prior_type": "dirichlet", "pseudo_counts": 0.5}),
    ("DiscreteEM", {"max_iter": 2, "seed": 0}),
]


@dataclass(frozen=True)
class CallGenerator:
    """A source of calls. All evidence is possible, as it is drawn from the network itself."""

    model: ModelCopy
    rng: np.random.Generator

    @property
    def network(self) -> Network:
        return self.model.network

    def for_pgmpy(self) -> Iterator[Call]:
        """Queries to each of its engines, predictions and d-separations."""
        elimination = load("inference.VariableElimination")
        few = 8 if len(self.network) <= 12 else 2  # of the calls that are slow
        yield from self.for_engine(elimination, 16)
        yield from self.for_engine(elimination, 8, elimination_order="MinFill")
        yield self.with_every_leaf(elimination)
        for turn in range(4):
            yield self._call(elimination, "max_marginal", self._arguments(turn))
        yield from self.for_engine(load("inference.BeliefPropagation"), few)
        yield from self._interventions(4)
        if len(self.network) > 1:
            yield from self._predictions(few)
            yield from (self._separation() for _ in range(16))

    def for_engine(self, engine: Any, count: int, **options: Any) -> Iterator[Call]:
        """About `count` calls of `query`, and half as many of `map_query`."""
        for turn in range(count):
            arguments = self._arguments(turn) | options
            if turn % 4 == 1 and _takes(engine.query, "joint"):
                arguments["joint"] = False
            if turn % 4 == 3 and _takes(engine.query, "virtual_evidence"):
                arguments |= self._virtual_evidence(arguments)
            yield self._call(engine, "query", arguments)
        for turn in range(count // 2 if hasattr(engine, "map_query") else 0):
            yield self._call(engine, "map_query", self._arguments(turn))

    def with_every_leaf(self, engine: type) -> Call:
        """The query with the most findings, whose probability may underflow."""
        network, row = self.network, self._rows(1)[:, 0]
        target = max(range(len(network)), key=lambda v: len(network.children[v]))
        leaves = [v for v, children in enumerate(network.children) if not children and v != target]
        evidence = network.decode({v: row[v] for v in leaves})
        arguments = {"variables": self.network.labels([target]), "evidence": evidence}
        return self._call(engine, "query", arguments)

    def fits(self, data: Any) -> Iterator[Call]:
        graph = replace(self.model, factors=[], roles={})
        for name, settings in ESTIMATORS:
            rows = data.head(MOST_EM_ROWS) if name == "DiscreteEM" else data
            estimator = copy_of(load(f"parameter_estimator.{name}")(**settings))
            yield Call.of(estimator, "fit", model=graph, data=rows)
        yield Call.of(replace(self.model, roles={}), "fit_update", data=data, n_prev_samples=10)

    def statistics(self, data: Any, count: int) -> Iterator[Call]:
        """Scores of some families, and tests of a child against one parent given the others."""
        families = [self.network.labels(self.network.family(v)) for v in self._shuffled()]
        families = [family for family in families if set(family) <= set(data.columns)][:count]
        for name, (*parents, child) in product(("BIC", "AIC", "BDeu", "K2"), families):
            score = Recipe(load(f"structure_score.{name}"), (), {"data": data[[*parents, child]]})
            yield Call.of(score, "local_score", variable=child, parents=tuple(parents))
        for name, family in product(("ChiSquare", "GSq"), families):
            if len(family) > 1:
                test = Recipe(load(f"ci_tests.{name}"), (), {"data": data[family]})
                yield Call.of(test, "run_test", X=family[-1], Y=family[0], Z=family[1:-1])

    def _interventions(self, count: int) -> Iterator[Call]:
        """The effect of forcing a variable on a child of it."""
        network, edges = self.network, self.network.edges
        for position in self.rng.permutation(len(edges))[:count]:
            cause, effect = edges[position]
            do = network.decode({cause: self._rows(1)[cause, 0]})
            arguments = {"variables": self.network.labels([effect]), "do": do}
            yield self._call(load("inference.CausalInference"), "query", arguments)

    def _predictions(self, rows: int) -> Iterator[Call]:
        frame = decode_frame(Dataset(self.network.variables, self.network.states, self._rows(rows)))
        for method in ("predict", "predict_probability"):
            known = frame.drop(columns=self.network.labels([self._target()])).astype(object)
            yield Call.of(self.model, method, data=known)

    def _separation(self) -> Call:
        variables = self._near(self._target(), self.rng.integers(2, 6))
        start, end, *given = self.network.labels(variables)
        return Call.of(self.model, "is_dconnected", start=start, end=end, observed=given)

    def _call(self, engine: Any, method: str, arguments: dict[str, Any]) -> Call:
        if _takes(getattr(engine, method), "show_progress"):
            arguments["show_progress"] = False
        judge = Judge(getattr(queries, method))  # whoever's engine it is
        return Call(Recipe(engine, (), {"model": self.model}), method, arguments, judge)

    def _arguments(self, turn: int) -> dict[str, Any]:
        """In turn: a target given its Markov blanket, children first; a few given any findings."""
        network, target, row = self.network, self._target(), self._rows(1)[:, 0]
        if turn % 2 == 0:
            children = self._shuffled(network.children[target])[:MOST_FINDINGS]
            blanket = children + [u for v in (*children, target) for u in network.parents[v]]
            asked, observed = [target], [v for v in blanket if v != target]
        else:
            near = self._near(target, 3 + MOST_FINDINGS)
            asked = near[: self.rng.integers(1, 4)]
            observed = [v for v in near if v not in asked and self.rng.random() < 0.6]
        evidence = network.decode({v: row[v] for v in observed})
        return {"variables": self.network.labels(asked), "evidence": evidence}

    def _virtual_evidence(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """Turn a finding, or else the first target, into weights."""
        evidence = dict(arguments["evidence"])
        name = evidence.popitem()[0] if evidence else arguments["variables"][0]
        states = self.model.states[name]
        weights = self.rng.integers(1, 10, len(states)) / 10
        soft = FactorCopy(load("factors.discrete.TabularCPD"), {name: states}, weights)
        return {"evidence": evidence, "virtual_evidence": [soft]}

    @cached_property
    def _appeal(self) -> Any:
        """The chance of each variable to be a target: more where its children share a CPD."""
        cpds = [cpd.tobytes() for cpd in self.network.cpds]
        twins = [Counter(cpds[child] for child in children) for children in self.network.children]
        weights = np.array([10.0 if len(tally) < tally.total() else 1.0 for tally in twins])
        return weights / weights.sum()

    def _target(self) -> int:
        return int(self.rng.choice(len(self.network), p=self._appeal))

    def _near(self, start: int, count: Any) -> list[int]:
        """Up to `count` variables, shuffled: one from anywhere, and the rest close to `start`."""
        near = [start]
        for v in near:
            if len(near) < count:
                beside = {*self.network.parents[v], *self.network.children[v]}.difference(near)
                near += self._shuffled(sorted(beside))[:3]
        anywhere = [v for v in self._shuffled() if v not in near[: count - 1]][:1]
        return self._shuffled(near[: count - 1] + anywhere)

    def _shuffled(self, variables: Sequence[int] | None = None) -> list[int]:
        pool = range(len(self.network)) if variables is None else variables
        return self.rng.permutation(np.array(pool, int)).tolist()

    def _rows(self, count: int) -> Integers:
        return self._sample[:, self.rng.integers(self._sample.shape[1], size=count)]

    @cached_property
    def _sample(self) -> Integers:
        network = self.network
        codes = np.zeros((len(network), 200), int)
        for v in network.order:
            chances = network.cpds[v][tuple(codes[list(network.parents[v])])]
            codes[v] = (chances / self.rng.exponential(size=(200, network.cards[v]))).argmax(axis=1)
        return codes


def _takes(method: Any, name: str) -> bool:
    parameters = signature(method).parameters.values()
    return any(p.name == name or p.kind is p.VAR_KEYWORD for p in parameters)
