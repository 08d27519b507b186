"""The gradients for several sets of evidence, from one pass forward and one back.

Each set is a row, and each row gets a copy of every factor, so that its derivatives stay apart from
the other rows'. That saves the interpreter's time and no arithmetic, so it is for narrow models.
"""

import numpy as np

from pgmext.core import Floats
from pgmext.engine import costs, dense
from pgmext.engine.blocks import spread
from pgmext.engine.engine import Engine
from pgmext.engine.jobs import Likelihoods
from pgmext.engine.plan import ROWS
from pgmext.engine.semirings import FLOOR, SUM


def row_gradients(engine: Engine, likelihoods: Likelihoods) -> tuple[Floats, dense.Factors] | None:
    """`Engine.gradient` of a Bayesian network, with the rows on the last axis of every array.

    The `likelihoods` are at most one, and barren factors are left out.
    None where the rows are better taken one at a time, or one of them underflows.
    """
    model, rows = engine.model, next(iter(likelihoods.values())).shape[1]
    if model.divisors or (tree := engine.planner.tree) is None:
        return None
    scopes = {f: (*model.scopes[f], ROWS) for f in model.relevant(likelihoods)}
    plan, share = engine.planner.follow(tree, scopes, (ROWS,)), rows / costs.WIDTH
    slow = share * plan.cost > costs.STEP * len(plan.steps)
    if slow or share * plan.recorded_bytes > engine.max_memory:
        return None
    weights = dict.fromkeys(scopes, np.ones(rows))
    for v, likelihood in likelihoods.items():
        weights[model.home[v]] = spread(likelihood, (v, ROWS), scopes[model.home[v]])
    tape = dense.forward(plan, SUM, {f: model.values[f][..., None] * weights[f] for f in scopes})
    if tape.value.min() <= FLOOR:
        return None
    slopes = tape.backward(1 / tape.value, scopes)
    return np.log(tape.value), {f: slopes[f] * weights[f] for f in scopes}
