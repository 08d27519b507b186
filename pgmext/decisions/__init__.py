"""What to do: the best action, the measurement to make first, and policies for many decisions."""

from pgmext.decisions.actions import Decision, decide
from pgmext.decisions.diagrams import InfluenceDiagram, read_diagram
from pgmext.decisions.measurements import Ranking, next_measurement
from pgmext.decisions.policies import Policy, Rule
from pgmext.decisions.solutions import DiagramSolution, InformationValues

__all__ = [
    "Decision",
    "DiagramSolution",
    "InfluenceDiagram",
    "InformationValues",
    "Policy",
    "Ranking",
    "Rule",
    "decide",
    "next_measurement",
    "read_diagram",
]
