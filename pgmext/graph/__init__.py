"""D-separation: which variables can inform which, along which paths, and what blocks the rest."""

from pgmext.graph.paths import Conditioned, Path, Step, d_connected, requisite
from pgmext.graph.walks import BayesBall

__all__ = ["BayesBall", "Conditioned", "Path", "Step", "d_connected", "requisite"]
