"""Structure scores."""

from collections.abc import Collection, Hashable, Sequence
from functools import cached_property
from math import comb, log, pi, prod
from typing import Any

import numpy as np

from pgmext import reference
from pgmext.bridge import encode_frame
from pgmext.core import Dataset, Floats, check_memory
from pgmext.crosscheck.calls import Call
from pgmext.crosscheck.comparisons import TOLERANCE, Comparison, Comparisons, close, phrase
from pgmext.crosscheck.copies import ModelCopy, Recipe
from pgmext.crosscheck.coverage import NotCovered, judges
from pgmext.crosscheck.patching import load
from pgmext.reference.counting import bds, free_parameters
from pgmext.reference.gaussian import residuals

INSTEAD = "Use pgmext.BIC, pgmext.BDeu or pgmext.K2."
CLASSES = {
    "ll-d": "LogLikelihood", "aic-d": "AIC", "bic-d": "BIC",
    "k2": "K2", "bdeu": "BDeu", "bds": "BDs",
    "ll-g": "LogLikelihoodGauss", "aic-g": "AICGauss", "bic-g": "BICGauss",
}  # fmt: skip
NAMES = " ".join(CLASSES.values())
OLDER_NAMES = NAMES.replace("Likelihood ", "LikeliHood ")


class ScoreFormula:
    """The definition of one of pgmpy's scores, on its data."""

    def __init__(self, score: Any, call: Call) -> None:
        """`score` is a score object's copy, its name, or None for pgmpy's default."""
        score = score or by_default(call.data, "bic-d", "bic-g")
        if isinstance(score, str) and score.lower() in CLASSES:
            kind = load(f"structure_score.{CLASSES[score.lower()]}")
            score = Recipe(kind, (), {"data": call.data})
        kind = getattr(score, "kind", object)
        self.name = kind.__name__.replace("LikeliHood", "Likelihood")
        if self.name not in CLASSES.values() or not kind.__module__.startswith("pgmpy."):
            raise NotCovered("Only pgmpy's own discrete and Gaussian scores are covered.")
        self.score, self.data, self.max_memory = score, score.settings["data"], call.max_memory
        self.known: dict[Any, float] = {}

    def family(self, child: Hashable, parents: Collection[Hashable]) -> float:
        if (key := (child, frozenset(parents))) not in self.known:
            self.known[key] = self._family(child, parents)
        return self.known[key]

    def graph(self, nodes: Collection[Hashable], edges: Collection[tuple[Any, Any]]) -> float:
        families = sum(self.family(v, [a for a, b in edges if b == v]) for v in nodes)
        return families + self.edge_prior * (len(edges) + comb(len(nodes), 2))

    @property
    def edge_prior(self) -> float:
        """BDs alone has a prior over graphs."""
        return -log(2) * (self.name == "BDs")

    def rounding(self, score: float) -> float:
        """A score adds terms that grow with the rows, and so does its rounding."""
        relative = 1e-9 if "Gauss" in self.name else 1e-13
        return TOLERANCE + 1e-13 * self.data.size + relative * abs(score)

    def call(self, child: Hashable, parents: Collection[Hashable]) -> Call:
        return Call.of(self.score, "local_score", variable=child, parents=tuple(parents))

    def counts(self, child: Hashable, parents: Collection[Hashable]) -> Floats:
        family = [self._coded.variables.index(name) for name in (*parents, child)]
        check_memory(8 * prod(self._coded.cards[v] for v in family), "Counting", self.max_memory)
        return reference.counts(self._coded, family)

    @cached_property
    def _coded(self) -> Dataset:
        declared = self.score.settings.get("state_names") or {}
        states = {x: declared.get(x) or self.data[x].dropna().unique().tolist() for x in self.data}
        return encode_frame(self.data, states=states)

    def _family(self, child: Hashable, parents: Collection[Hashable]) -> float:
        rows, size = len(self.data), self.score.settings.get("equivalent_sample_size", 10)
        if "Gauss" in self.name:
            values = numbers(self.data, [child, *parents])
            variance = np.mean(residuals(values[:, 0], values[:, 1:]) ** 2)
            if variance <= 1e-20 * np.mean(values[:, 0] ** 2):
                raise NotCovered("A variable is a linear function of its parents.")
            fit, parameters = -rows * (log(2 * pi * variance) + 1) / 2, len(parents) + 2
        else:
            counts = self.counts(child, parents)
            match self.name:
                case "K2":
                    return reference.k2(counts)
                case "BDeu":
                    return reference.bdeu(counts, size)
                case "BDs":
                    return bds(counts, size)
            fit, parameters = reference.log_likelihood(counts), free_parameters(counts)
        return fit - parameters * {"AIC": 1, "BIC": log(rows) / 2}.get(self.name[:3], 0)


@judges("structure_score", NAMES, "local_score", deferred=True)
@judges("estimators.StructureScore", OLDER_NAMES, "local_score", deferred=True)
def local_score(call: Call, answer: Any) -> Comparisons:
    """the score's formula"""
    child, parents = call["variable"], list(call["parents"])
    formula = ScoreFormula(call.receiver, call)
    right = formula.family(child, parents)
    yield close(phrase("the score of", [child], parents), answer, right, formula.rounding(right))


@judges("structure_score", NAMES, "score")
@judges("estimators.StructureScore", OLDER_NAMES, "score")
def score(call: Call, answer: Any) -> Comparisons:
    """the sum over the graph's families, and BDs's prior over graphs"""
    yield graph_score(ScoreFormula(call.receiver, call), call.model, answer)


def graph_score(formula: ScoreFormula, graph: ModelCopy, answer: float) -> Comparison:
    right = formula.graph(graph.nodes, graph.edges)
    comparison = close("the score of the graph", answer, right, formula.rounding(right))
    families = () if comparison.agrees else graph.nodes
    return comparison._replace(suspects=[formula.call(v, graph.parents[v]) for v in families])


def by_default(data: Any, discrete: str, continuous: str) -> str:
    """pgmpy's choice of score or test, which takes every column of numbers to be continuous."""
    numeric = [dtype.kind in "biuf" for dtype in data.dtypes]
    return continuous if all(numeric) else "mixed" if any(numeric) else discrete


def numbers(data: Any, names: Sequence[Hashable]) -> Floats:
    """Continuous columns, as an array."""
    columns = [data[name] for name in names]
    if not all(column.dtype.kind in "biuf" and column.notna().all() for column in columns):
        raise NotCovered("A Gaussian formula is covered on numbers, with no missing values.")
    return np.array(columns, float).reshape(len(names), len(data)).T
