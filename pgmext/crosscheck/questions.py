"""The calls that a sweep makes up for a network: seeded, and leaning towards what trips engines."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from inspect import signature
from typing import Any

import numpy as np

from pgmext.bridge import decode_frame
from pgmext.core import Dag, Dataset, Integers, Network
from pgmext.crosscheck.calls import Call, DataCall, EngineCall, FitCall
from pgmext.crosscheck.guard import load

MOST_FINDINGS = 8
MOST_EM_ROWS = 100  # pgmpy's EM takes milliseconds a row


@dataclass(frozen=True)
class Questions:
    """A source of calls. All evidence is possible, as it is drawn from the network itself."""

    network: Network
    rng: np.random.Generator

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
        leaves = [v for v, own in enumerate(network.children) if not own and v != target]
        evidence = network.decode({v: row[v] for v in leaves})
        return self._call(
            engine, "query", {"variables": self._names([target]), "evidence": evidence}
        )

    def max_marginals(self, count: int) -> Iterator[Call]:
        for turn in range(count):
            yield self._call(
                load("inference.VariableElimination"), "max_marginal", self._arguments(turn)
            )

    def interventions(self, count: int) -> Iterator[Call]:
        """The effect of forcing a variable on a child of it."""
        network, edges = self.network, self.network.edges
        for at in self.rng.permutation(len(edges))[:count]:
            cause, effect = edges[at]
            do = network.decode({cause: self._rows(1)[cause, 0]})
            arguments = {"variables": self._names([effect]), "do": do}
            yield self._call(load("inference.CausalInference"), "query", arguments)

    def predictions(self, rows: int) -> Iterator[Call]:
        network = self.network
        if len(network) > 1:
            frame = decode_frame(Dataset(network.variables, network.states, self._rows(rows)))
            for method in ("predict", "predict_probability"):
                known = frame.drop(columns=self._names([self._target()])).astype(object)
                yield Call(method, {}, network, known)

    def separations(self, count: int, latents: frozenset[Any]) -> Iterator[Call]:
        for _ in range(count if len(self.network) > 1 else 0):
            start, end, *given = self._names(self._near(self._target(), self.rng.integers(2, 6)))
            arguments = {"start": start, "end": end, "observed": given}
            yield Call("is_dconnected", arguments, self.network, latents=latents)

    def fits(self, data: Any) -> Iterator[Call]:
        estimators: list[tuple[str, dict[str, Any], Any]] = [
            ("DiscreteMLE", {}, data),
            (
                "DiscreteBayesianEstimator",
                {"prior_type": "BDeu", "equivalent_sample_size": 5},
                data,
            ),
            ("DiscreteBayesianEstimator", {"prior_type": "dirichlet", "pseudo_counts": 0.5}, data),
            ("DiscreteEM", {"max_iter": 2, "seed": 0}, data.head(MOST_EM_ROWS)),
        ]
        graph = Dag(self.network.variables, self.network.parents)
        for name, settings, rows in estimators:
            yield FitCall("fit", {}, graph, rows, load(f"parameter_estimator.{name}"), settings)
        yield Call("fit_update", {"n_prev_samples": 10}, self.network, data)

    def statistics(self, data: Any, count: int) -> Iterator[Call]:
        """Scores of some families, and tests of a child against one parent given the others."""
        families = [self._names(self.network.family(v)) for v in self._shuffled()]
        families = [family for family in families if set(family) <= set(data.columns)][:count]
        for name in ("BIC", "AIC", "BDeu", "K2"):
            for *parents, child in families:
                arguments = {"variable": child, "parents": tuple(parents)}
                owner = load(f"structure_score.{name}")
                yield DataCall("local_score", arguments, None, data[[*parents, child]], owner)
        for name in ("ChiSquare", "GSq"):
            for family in families:
                if family[1:]:
                    arguments = {"X": family[-1], "Y": family[0], "Z": family[1:-1]}
                    yield DataCall(
                        "run_test", arguments, None, data[family], load(f"ci_tests.{name}")
                    )

    def _call(self, engine: Any, method: str, arguments: dict[str, Any]) -> Call:
        if _takes(getattr(engine, method), "show_progress"):
            arguments["show_progress"] = False
        return EngineCall(method, arguments, self.network, owner=engine)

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
        return {"variables": self._names(asked), "evidence": evidence}

    def _virtual_evidence(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """Turn a finding, or else the first target, into weights."""
        evidence = dict(arguments["evidence"])
        name = evidence.popitem()[0] if evidence else arguments["variables"][0]
        states = list(self.network.states[self.network.variable(name)])
        weights = self.rng.integers(1, 10, (len(states), 1)) / 10
        table = load("factors.discrete.TabularCPD")
        soft = table(name, len(states), weights, state_names={name: states})
        return {"evidence": evidence, "virtual_evidence": [soft]}

    @cached_property
    def _appeal(self) -> Any:
        """The chance of each variable to be a target: more where its children share a table."""
        tables = [table.tobytes() for table in self.network.cpds]
        twins = [Counter(tables[child] for child in own) for own in self.network.children]
        weights = np.array([10.0 if len(own) < own.total() else 1.0 for own in twins])
        return weights / weights.sum()

    def _target(self) -> int:
        return int(self.rng.choice(len(self.network), p=self._appeal))

    def _near(self, start: int, count: Any) -> list[int]:
        """Up to `count` variables, shuffled: one from anywhere, and the rest close to `start`."""
        found = [start]
        for v in found:
            if len(found) < count:
                beside = {*self.network.parents[v], *self.network.children[v]}.difference(found)
                found += self._shuffled(sorted(beside))[:3]
        anywhere = [v for v in self._shuffled() if v not in found[: count - 1]][:1]
        return self._shuffled(found[: count - 1] + anywhere)

    def _shuffled(self, variables: list[int] | None = None) -> list[int]:
        pool = range(len(self.network)) if variables is None else variables
        return self.rng.permutation(np.array(pool, int)).tolist()

    def _names(self, variables: Any) -> list[Any]:
        return [self.network.variables[v] for v in variables]

    def _rows(self, count: int) -> Integers:
        return self._sample[:, self.rng.integers(self._sample.shape[1], size=count)]

    @cached_property
    def _sample(self) -> Integers:
        network = self.network
        codes = np.zeros((len(network), 200), int)
        for v in network.order:
            columns = network.cpds[v][tuple(codes[list(network.parents[v])])]
            codes[v] = (columns / self.rng.exponential(size=(200, network.cards[v]))).argmax(axis=1)
        return codes


def _takes(method: Any, name: str) -> bool:
    parameters = signature(method).parameters.values()
    return any(own.name == name or own.kind is own.VAR_KEYWORD for own in parameters)
