"""A use of each judged call, on a world of models: a tame one, or awkward random ones."""

from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd
from pgmpy import causal_discovery, ci_tests, estimators, metrics, models, prediction, readwrite
from pgmpy import structure_score as scores
from pgmpy.base import ADMG, DAG, MAG, PDAG
from pgmpy.estimators import CITests
from pgmpy.factors import FactorDict, factor_divide, factor_product, factor_sum_product
from pgmpy.factors.continuous import LinearGaussianCPD
from pgmpy.factors.discrete import DiscreteFactor, JointProbabilityDistribution, TabularCPD
from pgmpy.identification import Adjustment, Frontdoor
from pgmpy.independencies import Independencies
from pgmpy.inference import (
    ApproxInference,
    BeliefPropagation,
    BeliefPropagationWithMessagePassing,
    CausalInference,
    DBNInference,
    VariableElimination,
)
from pgmpy.sampling import BayesianModelSampling, GibbsSampling
from sklearn.linear_model import LinearRegression, Ridge

import pgmext as px
from pgmext.bridge import decode_frame, to_model
from pgmext.core import Dataset, Network
from tests.networks import awkward_network, forward_sample

QUIET = {"show_progress": False}


class World:
    """Models over x, y, z and perhaps more. With no seed, they are ones that pgmpy gets right."""

    def __init__(self, folder, seed=None):
        self.folder, self.tame, self.rng = folder, seed is None, np.random.default_rng(seed or 0)
        parents = [(2,), (3, 2), (), (0,)]  # z confounds x and y, and the fourth mediates
        cpds = [self.rng.dirichlet([2, 2], [2] * len(given)) for given in parents]
        cpds[0], cpds[3] = [[0.8, 0.2], [0.3, 0.7]], [[0.9, 0.1], [0.2, 0.8]]
        self.network = Network(["vx", "vy", "vz", "vm"], [[0, 1]] * 4, parents, cpds)
        while not self.tame and len(network := awkward_network(self.rng, 6)) < 3:
            pass
        self.network = self.network if self.tame else network
        self.names = list(self.network.variables)
        self.x, self.y, self.z = self.names[:3]

    def findings(self):
        """On a dynamic network: each sensor reading or, in a wild world, any few variables."""
        if self.tame:
            return {("S", 0): 1, ("S", 1): 0, ("S", 2): 1}
        named = [(name, t) for name in "HS" for t in range(4) if (name, t) != ("H", 1)]
        return {name: 1 for name in named if name != ("H", 2) and self.rng.random() < 0.4}

    def statements(self):
        orders = (
            [list("abcd")]
            if self.tame
            else [self.rng.permutation(list("abcd")).tolist() for _ in range(4)]
        )
        return [
            [[a], [b, c][: self.pick(2, 1)], [d, c][: self.pick(0, 1)]] for a, b, c, d in orders
        ]

    def subset(self, tame=()):
        return list(tame) if self.tame else [v for v in self.names[2:] if self.rng.random() < 0.4]

    @property
    def model(self):
        return to_model(self.network)

    @property
    def dag(self):
        latents = [] if self.tame else [v for v in self.names[3:] if self.rng.random() < 0.3]
        dag = DAG(self.model.edges)
        dag.add_nodes_from(self.names)
        dag.latents = latents
        return dag

    @property
    def other_dag(self):
        pairs = combinations(self.rng.permutation(self.names).tolist(), 2)
        dag = DAG([pair for pair in pairs if self.rng.random() < 0.6])
        dag.add_nodes_from(self.names)
        return dag

    def roles(self, **roles):
        dag = self.dag
        for role, names in {"exposures": [self.x], "outcomes": [self.y], **roles}.items():
            dag.with_role(role, names, inplace=True)
        return dag

    @cached_property
    def data(self):
        network, rows = self.network, 2000 if self.tame else self.rng.choice([30, 300])
        codes = forward_sample(self.rng, network, rows)
        return decode_frame(Dataset(network.variables, network.states, codes)).astype(object)

    @property
    def evidence(self):
        return {self.z: self.data[self.z].mode()[0]}

    @property
    def soft(self):
        states = self.model.states[self.y]
        weights = np.linspace(0.9, 0.3, len(states))[:, None]
        return [TabularCPD(self.y, len(states), weights, state_names={self.y: states})]

    def factor(self, *scope, shuffled=False):
        states = {name: list(self.network.states_by_label[name]) for name in scope}
        if shuffled and not self.tame:
            states = {name: self.rng.permutation(states[name]).tolist() for name in scope}
        shape = [len(states[name]) for name in scope]
        values = self.rng.random(shape) + 0.1 if self.tame else self.rng.integers(1, 3, shape)
        return DiscreteFactor(list(scope), shape, values, states)

    @property
    def cpd(self):
        return max(self.model.cpds, key=lambda cpd: len(cpd.variables))

    @property
    def markov(self):
        pairs = list(zip(self.names, [*self.names[1:], self.x], strict=True))
        pairs += [] if self.tame else [pairs[0]]
        model = models.DiscreteMarkovNetwork(pairs)
        model.add_factors(*(self.factor(*pair) for pair in pairs))
        return model

    @property
    def factor_graph(self):
        factors = [self.factor(self.x, self.y), self.factor(self.y, self.z), self.factor(self.z)]
        model = models.FactorGraph([(name, phi) for phi in factors for name in phi.variables])
        model.add_factors(*factors)
        return model

    @property
    def joint(self):
        return JointProbabilityDistribution(list("abc"), [2] * 3, self.rng.dirichlet([1] * 8))

    def dynamic(self, whole=True):
        """A hidden chain H with a sensor S. A wild one's sensor may also see a second chain."""
        parents = {("H", 0): [], ("H", 1): [("H", 0)], ("S", 0): [("H", 0)], ("S", 1): [("H", 1)]}
        if not self.tame and self.rng.random() < 0.5:
            parents |= {("G", 0): [], ("G", 1): [("G", 0)]}
            parents |= {("S", t): [("G", t), ("H", t)] for t in (0, 1)}
        edges = [(u, v) for v in parents for u in self.rng.permutation(len(parents[v]))]
        model = models.DynamicBayesianNetwork([(parents[v][u], v) for u, v in edges])
        for v, given in parents.items():
            values = self.rng.dirichlet([2, 2], 2 ** len(given)).T
            if whole or v != ("S", 1):
                model.add_cpds(TabularCPD(v, 2, values, given or None, [2] * len(given) or None))
        return model

    def sequences(self, model):
        columns = [(name, t) for t in range(2 if self.tame else 4) for name, _ in model if not _]
        return pd.DataFrame(self.rng.integers(2, size=(200, len(columns))), columns=columns)

    @cached_property
    def gaussian(self):
        model = models.LinearGaussianBayesianNetwork(self.model.edges)
        model.add_nodes_from(self.names)
        unit = 1 if self.tame else self.rng.choice([1e-3, 1, 1e3])
        for name in self.names:
            given = self.rng.permutation(list(model.predecessors(name))).tolist()
            beta = [unit * self.rng.normal(3), *self.rng.normal(size=len(given))]
            model.add_cpds(LinearGaussianCPD(name, beta, unit * self.rng.uniform(0.5, 2), given))
        return model

    @cached_property
    def numbers(self):
        values = self.rng.normal(size=(100, len(self.names)))
        return pd.DataFrame(values.cumsum(axis=1) + 2, columns=self.names)

    @property
    def knowledge(self):
        return causal_discovery.ExpertKnowledge([(self.x, self.z)], [(self.z, self.x)])

    def path(self, suffix):
        return str(self.folder / f"network.{suffix}")

    def saved(self, suffix):
        network = self.network
        states = [[f"s{state}" for state in labels] for labels in network.states]
        px.write_network(
            Network(self.names, states, network.parents, network.cpds), self.path(suffix)
        )
        return self.path(suffix)

    def pick(self, *options):
        return options[0 if self.tame else self.rng.integers(len(options))]


def sampler(w):
    return BayesianModelSampling(w.model)


def causal(w):
    return CausalInference(w.dag)


def score(w):
    return w.pick("bic-d", "k2", "bdeu", "bds", "aic-d")


def partly_directed(w):
    pdag = w.pick(w.dag, w.other_dag).to_pdag()
    edges = sorted(pdag.undirected_edges)
    return PDAG([*pdag.directed_edges, *edges[:1]], edges[1:])


def regressor(w, name, **options):
    """Fitted, with z as both confounder and instrument."""
    graph = w.roles(adjustment=[w.z], instrument=[w.z], pretreatment=w.names[3 : 3 + w.pick(1, 0)])
    weights = w.pick(None, w.rng.random(len(w.numbers)))
    features = w.numbers.drop(columns=w.y)
    return getattr(prediction, name)(graph, **options).fit(features, w.numbers[w.y], weights)


def mixed(w):
    return ADMG(list(w.dag.edges), [(w.x, w.z), (w.y, w.z)][: w.pick(1, 2)])


def residual_test(w, name, **options):
    data = w.numbers.assign(**{w.x: pd.qcut(w.numbers[w.x], w.pick(3, 2, 4), labels=False)})
    data = data.astype({w.x: "category"})
    test = getattr(ci_tests, name)
    if not w.tame:
        return test(data, **options).run_test(w.x, w.y, w.subset())
    return test(w.numbers, LinearRegression(), **options).run_test(w.x, w.y, [w.z])


# The last call of each is the one in question.
USES = {
    "markov query": lambda w: VariableElimination(w.markov).query([w.x], w.evidence),
    "markov order": lambda w: VariableElimination(w.markov).query(
        [w.x], w.evidence, None, None, **QUIET
    ),
    "markov soft": lambda w: VariableElimination(w.markov).query([w.x], {}, w.pick(None, w.soft)),
    "markov map": lambda w: VariableElimination(w.markov).map_query(
        [w.x, w.y], w.evidence, **QUIET
    ),
    "markov peak": lambda w: VariableElimination(w.markov).max_marginal([w.x], **QUIET),
    "junction tree": lambda w: BeliefPropagation(w.markov.to_junction_tree()).query([w.x]),
    "calibrate": lambda w: BeliefPropagation(w.markov).calibrate(),
    "max calibrate": lambda w: BeliefPropagation(w.model).max_calibrate(),
    "messages": lambda w: BeliefPropagationWithMessagePassing(w.factor_graph).query([w.x]),
    "partition": lambda w: w.markov.get_partition_function(),
    "factor graph": lambda w: w.markov.to_factor_graph(),
    "from factor graph": lambda w: w.factor_graph.to_markov_model(),
    "to markov": lambda w: w.model.to_markov_model(),
    "to tree": lambda w: w.model.to_junction_tree(),
    "triangulate": lambda w: w.markov.triangulate(),
    "to bayesian": lambda w: w.markov.to_bayesian_model(),
    "smoothing": lambda w: DBNInference(w.dynamic()).query(
        [("H", 1), *w.pick([], [("H", 2)])], w.findings()
    ),
    "filtering": lambda w: DBNInference(w.dynamic()).forward_inference(
        [*w.pick([], [("H", 1)]), ("H", 2)], w.findings()
    ),
    "dynamic fit": lambda w: (m := w.dynamic()).remove_cpds(*m.cpds) or m.fit(w.sequences(m)),
    "dynamic start": lambda w: w.dynamic(whole=False).initialize_initial_state(),
    "dynamic sample": lambda w: w.dynamic().simulate(
        2000, w.pick(2, 4), seed=w.pick(1, None), **QUIET
    ),
    "forward": lambda w: sampler(w).forward_sample(1000, **QUIET),
    "rejection": lambda w: sampler(w).rejection_sample(list(w.evidence.items()), 1000, **QUIET),
    "weighted": lambda w: sampler(w).likelihood_weighted_sample(
        list(w.evidence.items()), 500, **QUIET
    ),
    "simulate": lambda w: w.model.simulate(1000, do=w.evidence, virtual_evidence=w.soft, **QUIET),
    "soft intervention": lambda w: w.model.simulate(
        500, **{w.pick("virtual_evidence", "virtual_intervention"): w.soft}, **QUIET
    ),
    "gibbs": lambda w: GibbsSampling(w.pick(w.model, w.markov)).sample(size=200),
    "factor sample": lambda w: w.factor(w.x, w.y).sample(300),
    "approximate": lambda w: ApproxInference(w.model).query(
        [w.x, w.y], 1000, None, w.evidence, **QUIET
    ),
    "given samples": lambda w: ApproxInference(w.model).query([w.x], samples=w.data),
    "approximate map": lambda w: ApproxInference(w.model).map_query(
        [w.x], 1000, None, w.evidence, **QUIET
    ),
    "random prediction": lambda w: w.model.predict(w.data[[w.x, w.y]], stochastic=True, n_jobs=1),
    "older counts": lambda w: estimators.MaximumLikelihoodEstimator(
        w.model, w.data
    ).get_parameters(),
    "older prior": lambda w: estimators.BayesianEstimator(w.model, w.data).estimate_cpd(
        w.y, w.pick("BDeu", "K2")
    ),
    "older em": lambda w: estimators.ExpectationMaximization(w.model, w.data).get_parameters(
        **QUIET
    ),
    "state counts": lambda w: estimators.BIC(w.data).state_counts(w.x, w.subset([w.z])),
    "naive bayes": lambda w: models.NaiveBayes().fit(w.data, w.y),
    "older score": lambda w: getattr(estimators, w.pick("BIC", "K2", "BDeu", "BDs", "AIC"))(
        w.data
    ).score(w.dag),
    "gaussian score": lambda w: w.pick(scores.BICGauss, scores.AICGauss)(w.numbers).score(w.dag),
    "older test": lambda w: w.pick(CITests.chi_square, CITests.g_sq)(
        w.x, w.y, w.subset([w.z]), w.data, False
    ),
    "power": lambda w: ci_tests.PowerDivergence(
        w.data, w.pick("cressie-read", "neyman", -0.5)
    ).run_test(w.x, w.y, w.subset()),
    "pearson": lambda w: w.pick(ci_tests.Pearsonr, ci_tests.FisherZ)(w.numbers).run_test(
        w.x, w.y, w.subset([w.z])
    ),
    "older pearson": lambda w: CITests.pearsonr(w.x, w.y, w.subset(), w.numbers, boolean=False),
    "shd": lambda w: metrics.SHD(w.pick(1, 2))(w.dag, w.other_dag),
    "adjacencies": lambda w: metrics.AdjacencyConfusionMatrix()(w.dag, w.other_dag),
    "arrows": lambda w: metrics.OrientationConfusionMatrix()(w.dag, w.other_dag),
    "metric score": lambda w: metrics.StructureScore(score(w))(w.data, w.dag),
    "correlation": lambda w: metrics.CorrelationScore()(w.data, w.dag),
    "implied": lambda w: metrics.ImpliedCIs(**QUIET)(w.data, w.model),
    "fisher": lambda w: metrics.FisherC(**QUIET)(w.data, w.model),
    "trails": lambda w: w.dag.active_trail_nodes(w.x, w.subset([w.z])),
    "naive trails": lambda w: models.NaiveBayes([w.x, w.y], w.z).active_trail_nodes(
        w.x, w.pick([], [w.z])
    ),
    "separator": lambda w: w.dag.minimal_dseparator(w.x, w.y),
    "independencies": lambda w: w.dag.get_independencies(),
    "local": lambda w: w.pick(w.dag, models.NaiveBayes([w.x, w.y], w.z)).local_independencies(w.y),
    "markov local": lambda w: w.markov.get_local_independencies(),
    "blanket": lambda w: w.model.get_markov_blanket(w.x),
    "markov blanket": lambda w: w.markov.markov_blanket(w.x),
    "closure": lambda w: Independencies(*w.statements()).closure(),
    "entails": lambda w: Independencies(*w.statements()).entails(Independencies(["a", "b"])),
    "moral": lambda w: w.dag.moralize(),
    "ancestors": lambda w: w.dag.get_ancestors(w.x),
    "ancestral": lambda w: w.dag.get_ancestral_graph([w.x]),
    "immoralities": lambda w: w.dag.get_immoralities(),
    "equivalent": lambda w: w.dag.is_iequivalent(w.pick(w.other_dag, w.dag.to_pdag().to_dag())),
    "cpdag": lambda w: w.other_dag.to_pdag(),
    "extension": lambda w: partly_directed(w).to_dag(),
    "meek": lambda w: partly_directed(w).apply_meeks_rules(apply_r4=True),
    "back door": lambda w: causal(w).is_valid_backdoor_adjustment_set(w.x, w.y, w.subset([w.z])),
    "back doors": lambda w: causal(w).get_all_backdoor_adjustment_sets(w.x, w.y),
    "adjustment": lambda w: causal(w).is_valid_adjustment_set([w.x], [w.y], w.subset([w.z])),
    "minimal adjustment": lambda w: causal(w).get_minimal_adjustment_set(w.x, w.y),
    "validate": lambda w: Adjustment().validate(w.roles(adjustment=w.subset([w.z]))),
    "identify": lambda w: Adjustment(w.pick("minimal", "all")).identify(w.roles()),
    "front door": lambda w: causal(w).is_valid_frontdoor_adjustment_set(w.x, w.y, w.subset(["vm"])),
    "front doors": lambda w: causal(w).get_all_frontdoor_adjustment_sets(w.x, w.y),
    "identify front door": lambda w: Frontdoor(w.pick(None, "all")).identify(w.roles()),
    "do": lambda w: w.model.do([w.x], inplace=w.pick(False, True)),
    "product": lambda w: w.factor(w.x, w.y) * w.factor(w.z, w.y, shuffled=True),
    "sum": lambda w: w.factor(w.x, w.y).sum(w.pick(w.factor(w.y, shuffled=True), 2)),
    "quotient": lambda w: factor_divide(w.factor(w.x, w.y), w.factor(w.y, shuffled=True)),
    "products": lambda w: factor_product(*w.markov.factors),
    "sum product": lambda w: factor_sum_product([w.x], w.markov.factors),
    "contingency": lambda w: FactorDict.from_dataframe(w.data, [(w.x, w.y)]),
    "marginalize": lambda w: w.cpd.marginalize(w.cpd.variables[1:2], inplace=w.pick(False, True)),
    "maximize": lambda w: w.factor(w.x, w.y).maximize([w.x]),
    "reduce": lambda w: w.factor(w.x, w.z).reduce(list(w.evidence.items())),
    "entry": lambda w: w.factor(w.z).get_value(**w.evidence),
    "assignment": lambda w: w.factor(w.x, w.y).assignment([0]),
    "reorder": lambda w: w.cpd.reorder_parents(w.cpd.variables[:0:-1], w.pick(False, True)),
    "equal": lambda w: w.factor(w.x, w.y) == w.factor(w.y, w.x, shuffled=True),
    "unequal": lambda w: w.factor(w.x) != w.factor(w.x),
    "conditional": lambda w: w.joint.conditional_distribution([("a", 1)]),
    "independent": lambda w: w.joint.check_independence(["a"], ["b"], ["c"], True),
    "normal": lambda w: w.gaussian.to_joint_gaussian(),
    "normal prediction": lambda w: w.gaussian.predict_probability(w.numbers[[w.x, w.z]]),
    "normal density": lambda w: w.gaussian.log_likelihood(w.numbers),
    "normal fit": lambda w: w.gaussian.copy().fit(w.numbers),
    "normal sample": lambda w: w.gaussian.simulate(500, {w.x: 1.0}, w.pick({}, {w.y: 0.0})),
    "hill climb": lambda w: causal_discovery.HillClimbSearch(score(w), max_indegree=2, **QUIET).fit(
        w.data
    ),
    "older hill climb": lambda w: estimators.HillClimbSearch(w.data).estimate(
        score(w), expert_knowledge=w.knowledge, **QUIET
    ),
    "ges": lambda w: causal_discovery.GES("bic-d").fit(w.data),
    "exhaustive": lambda w: estimators.ExhaustiveSearch(w.data[w.names[:3]], "bic-d").estimate(),
    "tree": lambda w: estimators.TreeSearch(w.data, w.x, n_jobs=1).estimate(
        w.pick("chow-liu", "tan"), w.y, **QUIET
    ),
    "pc": lambda w: causal_discovery.PC("stable", return_type=w.pick("pdag", "dag"), **QUIET).fit(
        w.data
    ),
    "older pc": lambda w: estimators.PC(w.data).estimate("stable", **QUIET),
    "weighted tree": lambda w: estimators.TreeSearch(w.data, w.x, n_jobs=1).estimate(
        w.pick("chow-liu", "tan"), w.y, "normalized_mutual_info", **QUIET
    ),
    "given independencies": lambda w: estimators.PC(
        independencies=DAG([("a", "c"), ("c", "b")]).get_independencies()
    ).estimate("stable", "independence_match", **QUIET),
    "search score": lambda w: (
        causal_discovery.HillClimbSearch("bic-d", return_type="dag", **QUIET)
        .fit(w.data)
        .score(true_graph=w.dag)
    ),
    "panel": lambda w: w.dynamic().simulate(
        500, return_format=w.pick("pd-multiindex", "pd-list", "numpy3d", "sorted"), **QUIET
    ),
    "adjusted": lambda w: regressor(
        w, "NaiveAdjustmentRegressor", estimator=w.pick(Ridge(random_state=0), None)
    ),
    "features": lambda w: regressor(w, "NaiveAdjustmentRegressor").get_feature_names_out().tolist(),
    "two stages": lambda w: regressor(w, "NaiveIVRegressor").predict(w.numbers.drop(columns=w.y)),
    "double ml": lambda w: regressor(w, "DoubleMLRegressor", seed=0, n_folds=w.pick(3, 1)),
    "canonical": lambda w: residual_test(
        w, w.pick("WilksLambda", "PillaiTrace", "HotellingLawley", "RoysLargestRoot")
    ),
    "gcm": lambda w: ci_tests.GCM(w.numbers).run_test(w.x, w.y, w.subset([w.z])),
    "permutations": lambda w: residual_test(w, "GeneralizedCov", n_permutations=20, random_state=0),
    "district": lambda w: w.pick(ADMG.get_district, ADMG.get_ancestors)(mixed(w), w.x),
    "marked": lambda w: MAG([(a, b, "-", ">") for a, b in w.model.edges]).get_ancestors([w.y]),
    "m-connected": lambda w: mixed(w).mconnected_nodes(w.x, None, w.subset([w.z])),
    "chain component": lambda w: w.dag.to_pdag().chain_component(w.x),
    "semidirected": lambda w: partly_directed(w).has_semidirected_path(w.x, w.y, w.subset()),
    "has extension": lambda w: w.dag.to_pdag().has_acyclic_extension(),
    "clique": lambda w: w.markov.is_clique([w.x, w.y, *w.subset()]),
    "chordal": lambda w: w.pick(w.markov, w.dag.moralize()).is_triangulated(),
    "induced": lambda w: VariableElimination(w.pick(w.model, w.markov)).induced_width(w.names),
    "older write": lambda w: readwrite.XDSLWriter(w.model).write_xdsl(w.path("xdsl")),
    "save": lambda w: w.model.save(w.path(w.pick("xmlbif", "bif", "net", "xdsl", "uai"))),
    "write": lambda w: readwrite.XDSLWriter(w.model).write(w.path("xdsl")),
    "load": lambda w: models.DiscreteBayesianNetwork.load(w.saved(w.pick("xmlbif", "xdsl"))),
    "read": lambda w: readwrite.XMLBIFReader(w.saved("xmlbif")).get_model(),
}
