import pytest

from pgmext.engine import blocks, engine, layout, planner, routes, vectorized


@pytest.fixture(params=["as it comes", "in logs", "in lanes", "annealed", "small blocks"])
def any_arithmetic(request, monkeypatch):
    """Send small networks down the paths that only large ones take by themselves."""
    if request.param != "as it comes":
        monkeypatch.setattr(blocks, "BLOCK_CELLS", 24 if request.param == "small blocks" else 6)
    if request.param == "in logs":
        monkeypatch.setattr(engine, "FLOOR", float("inf"))
        monkeypatch.setattr(vectorized, "FLOOR", 0.05)
    elif request.param == "in lanes":
        monkeypatch.setattr(layout, "arithmetic_cost", lambda *sizes: (1.0, True))
    elif request.param == "annealed":
        monkeypatch.setattr(routes, "SEARCH_COST", 0)
        monkeypatch.setattr(planner, "SEARCH_COST", 0)
        monkeypatch.setattr(planner, "MOVE_COST", 1e-3)
        monkeypatch.setattr(planner, "_MOST_MOVES", 36)
