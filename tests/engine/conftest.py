import pytest

from pgmext.engine import costs, engine, vectorized
from pgmext.engine.rowwise import Rowwise


@pytest.fixture(params=["as it comes", "in logs", "in lanes", "annealed", "small blocks"])
def any_arithmetic(request, monkeypatch):
    """Send small networks down the paths that only large ones take by themselves."""
    if request.param != "as it comes":
        monkeypatch.setattr(costs, "BLOCK_ENTRIES", 24 if request.param == "small blocks" else 6)
    if request.param == "in logs":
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
        monkeypatch.setattr(Rowwise, "cost", lambda *_: 1e9)
    monkeypatch.setattr(costs, "FEW_ROWS", 1 if request.param == "vectorized" else 10**6)
