"""pgmpy's objects as plain data, which no later call can change.

Judges read these copies. Each also has a `Recipe`, from which `rebuild` makes a fresh object and
a script writes its source, so that any call can be made again.
"""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache
from inspect import signature
from typing import Any, NamedTuple, cast
from weakref import WeakKeyDictionary

import networkx as nx
import numpy as np
import pandas as pd

from pgmext.core import Dag, Floats, Labels, Network, PgmextError, conditional, listing
from pgmext.core.undirected import UndirectedNetwork, are_weights
from pgmext.crosscheck.coverage import NotCovered
from pgmext.crosscheck.patching import load
from pgmext.reference.equivalence import Edges, skeleton
from pgmext.reference.factors import Factor
from pgmext.reference.separation import d_separated

States = Mapping[Hashable, Labels]


@dataclass(frozen=True, eq=False)
class Recipe:
    """``kind(*args, **settings)``, and then `steps`: each a method, its args and its options."""

    kind: Any
    args: Sequence[Any] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)
    steps: Sequence[tuple[str, Sequence[Any], Mapping[str, Any]]] = ()


class _Origin(NamedTuple):
    recipe: Callable[[], Recipe]  # which copies the user's model and data as they then are
    model: Any  # the contents of the object's own model
    fit: Any


_origins: WeakKeyDictionary[Any, _Origin] = WeakKeyDictionary()
_given_models: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()


def remember(value: Any, recipe: Callable[[], Recipe]) -> None:
    """Keep how an object came about, until its own model is edited or it is fitted again."""
    _origins[value] = _Origin(recipe, _model_contents(value), fit_of(value))


def remember_swap(engine: Any, replaced: Any, recipe: Recipe) -> None:
    """An engine has put a copy in place of its model, but still stands for the user's."""
    given = _given_models.setdefault(engine, replaced)
    remember(engine, lambda: replace(recipe, settings={**recipe.settings, "model": copy_of(given)}))


def forget(value: Any) -> None:
    _origins.pop(value, None)
    _given_models.pop(value, None)


def fit_of(value: Any) -> Any:
    """An object that each `fit` of a causal regressor makes anew."""
    return getattr(value, "feature_columns_fit_", None)


@dataclass(frozen=True, eq=False)
class FactorCopy:
    """A factor or CPD: the states of each variable, and an axis of `values` for each, in order."""

    kind: type
    states: dict[Hashable, Labels]
    values: Floats

    @property
    def variables(self) -> list[Hashable]:
        return list(self.states)

    @property
    def state_sets(self) -> dict[Hashable, set[Hashable]]:
        return {name: set(labels) for name, labels in self.states.items()}

    @property
    def is_cpd(self) -> bool:
        return issubclass(self.kind, load("factors.discrete.TabularCPD"))

    def entry(self, index: Sequence[int]) -> str:
        """The name of the entry at `index`."""
        findings = [f"{x}={self.states[x][s]}" for x, s in zip(self.states, index, strict=True)]
        return conditional(*findings) if self.is_cpd else f"({', '.join(findings)})"

    def matched(self, states: States) -> Floats:
        """The values, with each axis in the order of its variable's `states`.

        They are matched by label or, where this factor only numbers them, by position.
        """
        values = self.values
        for axis, (name, labels) in enumerate(self.states.items()):
            if labels == (wanted := states[name]):
                continue
            if len(labels) != len(wanted):
                raise PgmextError(f"The factors give {name!r} different numbers of states.")
            if set(labels) == set(wanted) or not _is_numbered(labels):
                values = values.take([labels.code(state, "state") for state in wanted], axis)
        return values

    def over(self, states: States) -> Floats:
        """`matched`, with an axis for each of `states` in turn: of length one if it has none."""
        return Factor(cast(Any, tuple(self.states)), self.matched(states)).over(cast(Any, states))

    @property
    def recipe(self) -> Recipe:
        names, cards = self.variables, list(self.values.shape)
        numbered = all(map(_is_numbered, self.states.values()))
        named = {} if numbered else {"state_names": {x: list(self.states[x]) for x in names}}
        if not self.is_cpd:
            return Recipe(self.kind, [names, cards, self.values.ravel()], named)
        parents = [names[1:], cards[1:]] if names[1:] else []
        args = [names[0], cards[0], self.values.reshape(cards[0], -1), *parents]
        return Recipe(load("factors.discrete.TabularCPD"), args, named)


@dataclass(frozen=True, eq=False)
class ModelCopy:
    """A graph of any kind, with its CPDs or factors and its variables' roles, such as "latents"."""

    kind: type
    nodes: list[Any]
    edges: list[Any]
    factors: list[Any]
    roles: dict[str, list[Any]]

    def is_a(self, *names: str) -> bool:
        return issubclass(self.kind, tuple(map(load, names)))

    @property
    def is_directed(self) -> bool:
        return issubclass(self.kind, nx.DiGraph)

    @property
    def is_dynamic(self) -> bool:
        return self.is_a("models.DynamicBayesianNetwork")

    @cached_property
    def arcs(self) -> Edges:
        """The edges as a set, in which an undirected one stands both ways."""
        return set(self.edges) if self.is_directed else skeleton(set(self.edges))

    @cached_property
    def parents(self) -> dict[Hashable, list[Hashable]]:
        """By variable. In an undirected graph they are its neighbours."""
        parents: dict[Hashable, list[Hashable]] = {name: [] for name in self.nodes}
        for a, b in self.edges if self.is_directed else self.arcs:
            parents[b].append(a)
        return parents

    @cached_property
    def dag(self) -> Dag:
        if not (self.is_a("base.DAG") or self.kind is nx.DiGraph):
            raise NotCovered(f"A {self.kind.__name__} is not covered.")
        codes = Labels(self.nodes).codes
        return Dag(self.nodes, [map(codes.__getitem__, self.parents[name]) for name in self.nodes])

    def select(self, names: Any) -> set[Hashable]:
        """An argument that is None, a variable or several. The variable 0 is not "nothing"."""
        return set() if names is None else set(self.dag.labels(self.dag.select(names)))

    def ancestors(self, names: Any) -> set[Hashable]:
        return set(self.dag.labels(self.dag.ancestors(self.dag.select(names))))

    def descendants(self, names: Any) -> set[Hashable]:
        return set(self.dag.labels(self.dag.descendants(self.dag.select(names))))

    def separated(self, xs: Any, ys: Any, given: Any = ()) -> bool:
        return d_separated(self.dag, *map(self.dag.select, (xs, ys, given)))

    @cached_property
    def states(self) -> States:
        """As a variable's own CPD has them, in a directed model."""
        if not all(isinstance(factor, FactorCopy) for factor in self.factors):
            raise NotCovered(f"A {self.kind.__name__} is not covered.")
        if self.is_directed:
            cpds = by_variable(self.factors)
            return {name: cpds[name].states[name] for name in self.nodes if name in cpds}
        return states_of(self.factors)

    @cached_property
    def network(self) -> Network:
        """The Bayesian network or, for an undirected model, the product of its factors."""
        states = self.states
        if not self.is_directed:
            return markov_network(self.factors, states)
        if absent := [name for name in self.nodes if name not in states]:
            raise PgmextError(f"The model has no CPD for {listing(absent)}.")
        cpds = list(map(by_variable(self.factors).__getitem__, states))
        contents = tuple((tuple(cpd.states), cpd.matched(states).tobytes()) for cpd in cpds)
        return _bayesian_network(tuple(states.items()), contents, repr(states))

    @property
    def recipe(self) -> Recipe:
        nodes, edges, args = self.nodes, self.edges, []
        if self.is_dynamic:
            nodes = list(dict.fromkeys(name for name, _ in nodes))
        if self.is_a("base.PDAG"):
            both_ways = [edge for i, edge in enumerate(edges) if edge[::-1] in edges[i:]]
            args, edges = [[edge for edge in edges if edge[::-1] not in edges], both_ways], []
        if self.is_a("base.ADMG"):
            args, edges = [[(a, b) for a, b, end in edges if end == x] for x in ("->", "<>")], []
        steps: list[Any] = [("add_nodes_from", [nodes], {})]
        steps += [("add_edges_from", [edges], {})] if edges else []
        steps += [("with_role", [*role], {"inplace": True}) for role in self.roles.items()]
        if self.factors:
            steps.append(("add_cpds" if self.is_directed else "add_factors", self.factors, {}))
        return Recipe(self.kind, args, {}, steps)


def copy_of(value: Any) -> Any:
    """`value`, with copies in place of pgmpy's objects and of all else that could change."""
    match value:
        case str() | int() | float() | None | type():
            return value
        case list() | tuple():
            return (list if isinstance(value, list) else tuple)(map(copy_of, value))
        case set() | frozenset():
            return (set if isinstance(value, set) else frozenset)(map(copy_of, value))
        case _ if isinstance(value, load("factors.discrete.DiscreteFactor")):
            return _factor(value)
        case Mapping() if not isinstance(value, nx.reportviews.NodeView):
            return {copy_of(key): copy_of(part) for key, part in value.items()}
        case pd.DataFrame() | pd.Series():
            return value.copy(deep=False)
        case np.ndarray():
            return value.copy()
        case nx.Graph():
            return _model(copy(value))  # networkx caches its views on the graph
        case _ if any(base.__module__.startswith("pgmpy.") for base in type(value).__mro__):
            return _object(value)
        case Collection():
            return copy_of(list(value))
    return value


def rebuild(value: Any) -> Any:
    """The reverse of `copy_of`."""
    match value:
        case ModelCopy() if value.kind is load("models.DiscreteBayesianNetwork"):
            # pgmpy's own methods take quadratic time to check what it has checked before.
            model = rebuild(replace(value, edges=[], factors=[]).recipe)
            nx.DiGraph.add_edges_from(model, value.edges)
            model.cpds = rebuild(value.factors)
            return model
        case FactorCopy() | ModelCopy():
            return rebuild(value.recipe)
        case Recipe(kind, args, settings, steps):
            args, settings = leading(args, settings)
            made = kind(*rebuild(args), **rebuild(settings))
            for method, args, options in steps:
                getattr(made, method)(*rebuild(args), **rebuild(options))
            return made
        case list() | tuple() | set():
            return type(value)(map(rebuild, value))
        case dict():
            return {key: rebuild(part) for key, part in value.items()}
    return value


def leading(args: Sequence[Any], settings: Mapping[str, Any]) -> tuple[list[Any], dict[str, Any]]:
    """Pass a model that comes first by position, since another's engine may name it otherwise."""
    rest = dict(settings)
    first = [rest.pop("model")] if next(iter(rest), None) == "model" else []
    return [*args, *first], rest


def by_variable(cpds: Sequence[FactorCopy]) -> dict[Any, FactorCopy]:
    """Each variable's CPD. Of several, pgmpy uses the first."""
    return {cpd.variables[0]: cpd for cpd in cpds[::-1]}


def markov_network(factors: Sequence[FactorCopy], states: States) -> UndirectedNetwork:
    """The product of some factors, coded in the order of `states`."""
    if not all(are_weights(factor.values) for factor in factors):
        raise NotCovered("A factor is all zero, or has a negative or infinite entry.")
    scopes = [list(map(Labels(states).index, factor.states)) for factor in factors]
    values = [factor.matched(states) for factor in factors]
    return UndirectedNetwork(list(states), states.values(), zip(scopes, values, strict=True))


@lru_cache(1)  # most calls are about the same model as the one before
def _bayesian_network(variables: tuple[Any, ...], cpds: tuple[Any, ...], _text: str) -> Network:
    """From each variable with its states, and each CPD as its variables and its bytes.

    The labels' `_text` is for the cache, to which 1, 1.0 and True are otherwise the same.
    """
    states, parents, values = dict(variables), [], []
    codes = Labels(states).codes
    for family, numbers in cpds:
        parents.append([codes[name] for name in family[1:]])
        cpd = np.frombuffer(numbers).reshape([len(states[name]) for name in family])
        values.append(cpd.transpose(*range(1, cpd.ndim), 0))
    return Network(states, states.values(), parents, values)


def states_of(factors: Sequence[FactorCopy]) -> dict[Hashable, Labels]:
    """Each variable's states, from the first factor that names them, or else that numbers them."""
    states: dict[Hashable, Labels] = {}
    for factor in factors:
        for name, labels in factor.states.items():
            if name not in states or (_is_numbered(states[name]) and not _is_numbered(labels)):
                states[name] = labels
    return states


def _is_numbered(labels: Labels) -> bool:
    return labels == tuple(range(len(labels)))


def _model(model: Any) -> ModelCopy:
    roles: dict[str, list[Any]] = {}
    for node, attributes in model.nodes(data=True):
        for role in attributes.get("roles", ()):
            roles.setdefault(role, []).append(copy_of(node))
    factors = getattr(model, "cpds", None) or getattr(model, "factors", [])
    nodes, edges = list(model), _edges(model)
    if not all(isinstance(node, str | int) for node in nodes):
        nodes, edges = copy_of(nodes), copy_of(edges)
    kind = next(base for base in type(model).__mro__ if not base.__module__.startswith("pgmext."))
    return ModelCopy(kind, nodes, edges, copy_of(factors), roles)


def _model_contents(holder: Any) -> Any:
    """What any edit of ``holder.model`` changes: its graph, roles, states or numbers."""
    if not isinstance(model := getattr(holder, "model", None), nx.Graph):
        return None
    copied = copy_of(model)
    graph = [(node, list(neighbours)) for node, neighbours in model.adjacency()]
    return graph, copied.roles, [(repr(f.states), f.values.tobytes()) for f in copied.factors]


def _edges(model: Any) -> list[Any]:
    """Pairs of nodes. In a mixed graph the marks at their ends follow, as pgmpy writes them."""
    if isinstance(model, load("base.ADMG")):
        marks = {"directed": "->", "bidirected": "<>"}
        return [(a, b, marks[kind]) for a, b, kind in model.edges(data="type")]
    if isinstance(model, load("base.AncestralBase")):
        return [(a, b, marks[a], marks[b]) for a, b, marks in model.edges(data="marks")]
    is_mixed = isinstance(model, load("base._base._CoreGraph"))
    return model.get_edges(data=True) if is_mixed else list(model.edges())


def _factor(factor: Any) -> FactorCopy:
    values, names = np.array(factor.values, float), factor.state_names
    axes = zip(factor.variables, values.shape, strict=True)
    states = {copy_of(name): Labels(names.get(name, range(card))) for name, card in axes}
    return FactorCopy(type(factor), states, values)


def _object(value: Any) -> Any:
    if hasattr(value, "to_tuple"):  # a dynamic network's node
        return value.to_tuple()
    if hasattr(value, "get_assertions"):
        assertions = [assertion.get_assertion() for assertion in value.get_assertions()]
        return Recipe(type(value), [tuple(map(list, map(copy_of, sets))) for sets in assertions])
    if isinstance(value, Hashable) and value in _origins:
        origin = _origins[value]
        if origin.model == _model_contents(value) and origin.fit is fit_of(value):
            return origin.recipe()
        forget(value)
    kind: Any = type(value)
    names = [name for name in _settings(kind) if hasattr(value, name)]
    settings = {name: getattr(value, name) for name in names}
    if isinstance(settings.get("model"), load("models.JunctionTree")):
        # BeliefPropagation works on its own copy, which pgmpy's estimators edit.
        settings["model"] = getattr(value, "junction_tree", value.model)
    elif isinstance(settings.get("model"), load("models.SEMGraph")):
        settings["model"] = getattr(value, "dag", value.model)  # with a node for each error
    learned = {"causal_graph_"}.intersection(vars(value))  # which a search's `score` is about
    steps: Any = [("__setattr__", [name, copy_of(vars(value)[name])], {}) for name in learned]
    return Recipe(kind, (), copy_of(settings), steps)


@cache
def _settings(kind: type) -> list[str]:
    """The constructor's parameters. The older estimators take `state_names` as a further option."""
    return ["state_names" if name == "kwargs" else name for name in signature(kind).parameters]
