"""What the cross-check's tests share: small models, and ways to make pgmpy go wrong."""

from functools import cache, wraps

import pandas as pd
import pytest

from pgmext.crosscheck.diagnosis import examine
from pgmext.crosscheck.known_faults import faults, prelude
from pgmext.crosscheck.patching import silenced

_names = {}
with silenced():
    exec(prelude(), _names)
network, AB = _names["network"], _names["AB"]
COLLIDER = {"A": ("", [0.2]), "B": ("", [0.4]), "C": ("AB", [0.1, 0.3, 0.6, 0.95])}
TWIN = ("XE", [0.1, 0.2, 0.6, 0.8])
TWINS = {"X": ("", [0.1]), "E": ("", [0.5]), "S": TWIN, "T": TWIN}


def rows():
    """Rows for COLLIDER that show every configuration, unevenly."""
    times = [5, 1, 4, 2, 1, 3, 2, 7]
    cells = [[int(bit) for bit in f"{at:03b}"] for at, n in enumerate(times) for _ in range(n)]
    return pd.DataFrame(cells, columns=list("ABC"))


def plant(monkeypatch, owner, method, spoil):
    """Make a method give `spoil(its answer)`."""
    original = getattr(owner, method)

    @wraps(original)
    def spoiled(*args, **options):
        return spoil(original(*args, **options))

    monkeypatch.setattr(owner, method, spoiled)


def nudged(factor):
    """The factor with two cells of one column off by a millionth."""
    factor.values[(0,) * factor.values.ndim] += 1e-6
    factor.values[(-1,) + (0,) * (factor.values.ndim - 1)] -= 1e-6
    return factor


@cache
def has_fault(name):
    return examine(faults()[name]).present


def require_fault(name):
    if not has_fault(name):
        pytest.skip(f"This pgmpy has mended {name}.")
