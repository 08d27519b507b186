"""The judge: the textbook definitions, on numpy alone, short enough to read in one sitting.

Read `factors`, `elimination` and `inference` in that order. Each other module stands alone, and
holds the definitions of one topic.

Examples
--------
>>> import pgmext as px
>>> network = px.as_network(px.example_network("gene"))
>>> px.reference.probability(network, {"A": "active"}, {"C": "active"}, exact=True)
Fraction(207, 403)
"""

from pgmext.reference.counting import (
    aic,
    bdeu,
    bic,
    chi_square,
    counts,
    g_statistic,
    k2,
    log_likelihood,
)
from pgmext.reference.elimination import eliminate, elimination_order
from pgmext.reference.factors import Factor, fraction, product, table_factor
from pgmext.reference.inference import (
    joint_table,
    log_partition,
    log_probability,
    max_marginal,
    most_probable,
    posterior,
    probability,
)
from pgmext.reference.separation import d_separated

__all__ = [
    "Factor",
    "aic",
    "bdeu",
    "bic",
    "chi_square",
    "counts",
    "d_separated",
    "eliminate",
    "elimination_order",
    "fraction",
    "g_statistic",
    "joint_table",
    "k2",
    "log_likelihood",
    "log_partition",
    "log_probability",
    "max_marginal",
    "most_probable",
    "posterior",
    "probability",
    "product",
    "table_factor",
]
