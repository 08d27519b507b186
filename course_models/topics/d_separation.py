"""D-separation along a longer path."""

import pgmext as px
from course_models.checks import check_path
from course_models.displays import Working, question
from course_models.networks import dseparation_graph


def work() -> Working:
    yield question(
        "In the graph a → e ← f → b, where e also has a child c, are a and b independent "
        "given c? Are they given f?"
    )
    yield (
        "Follow each path from a to b, and judge every node on it as in the three connections. One "
        "node that blocks is enough to block a path. If all paths are blocked, a and b are "
        "d-separated."
    )
    graph = dseparation_graph()
    for given in "cf":
        yield px.trace_dseparation(graph, "a", "b", [given])
        yield check_path(f"a to b, given {given}", graph, [given])
