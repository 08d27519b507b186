import pytest

from pgmext.engine import costs, dense, engine, vectorized
from pgmext.engine.batch import Rowwise
from pgmext.engine.slicing import SlicedTape, slice_plan


def run_in_slices(_, plan, semiring, factors, passes):
    """With a limit just under what the plan needs."""
    slicing = slice_plan(plan, passes, 0.8 * plan.memory(passes))
    if not 0 < len(slicing.fixed) < 4:
        return dense.forward(plan, semiring, factors)
    if len(plan.steps) % 2 and slicing.plan.steps:  # and half of them replayed, a step at a time
        slicing = slicing._replace(cuts=list(range(len(slicing.plan.steps) + 1)))
    return SlicedTape(slicing, semiring, factors)


@pytest.fixture
def compiling(monkeypatch):
    """Circuits cost nothing, so the first query compiles one."""
    for name in ("NUMBA", "COMPILE", "COMPILE_FACTOR"):
        monkeypatch.setattr(costs, name, 0)
    for name in ("PRODUCT", "LANE_PRODUCT"):
        monkeypatch.setattr(costs, name, 1e-9)


@pytest.fixture(
    params=[
        "as it comes",
        "in logs",
        "in lanes",
        "annealed",
        "small blocks",
        "compiled",
        "compiled, some in logs",
        "sliced",
        "sliced in logs",
    ]
)
def any_arithmetic(request, monkeypatch):
    """Send small networks down the paths that only large ones take by themselves."""
    if request.param != "as it comes":
        monkeypatch.setattr(costs, "BLOCK_ENTRIES", 24 if request.param == "small blocks" else 6)
    if "compiled" in request.param:
        request.getfixturevalue("compiling")
    if "sliced" in request.param:
        monkeypatch.setattr(engine, "run_within", run_in_slices)
    if request.param == "compiled, some in logs":
        monkeypatch.setattr(engine, "FLOOR", 0.05)
    elif "in logs" in request.param:
        monkeypatch.setattr(engine, "FLOOR", float("inf"))
        monkeypatch.setattr(vectorized, "FLOOR", 0.05)
    elif request.param == "in lanes":
        monkeypatch.setattr(costs, "arithmetic", lambda *sizes: (1.0, True))
    elif request.param == "annealed":
        monkeypatch.setattr(costs, "SEARCH", 1e-9)
        monkeypatch.setattr(costs, "ROTATION", 1e-3)
        monkeypatch.setattr(costs, "MOST_ROTATIONS", 36)


@pytest.fixture(params=["vectorized", "rowwise"])
def either_way(request, monkeypatch):
    if request.param == "vectorized":
        monkeypatch.setattr(Rowwise, "cost", 1e9)
    monkeypatch.setattr(costs, "FEW_ROWS", 1 if request.param == "vectorized" else 10**6)
