"""pgmpy's answers held against the reference engine.

A `Call` (calls.py) is one use of pgmpy, on copies of its objects (copies.py). Its judge, in its
family's file under audited_calls/, recomputes the answer and yields comparisons. The first that
fails is a `Disagreement`, which is matched to a known fault (fault_matching.py), shrunk
(shrinking.py) and written out (scripts.py). `audit` takes its calls from the user's code,
`cross_check` makes them up (sweep_calls.py), and `doctor` reads them from faults.toml.

Two modules stand apart: second_opinions.py checks pgmext's own answers for ``--check``, and
network_comparison.py holds one network against another.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
