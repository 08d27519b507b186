"""d-separation, by the moral-graph criterion of Lauritzen, Dawid, Larsen and Leimer (1990)."""

from collections.abc import Collection

from pgmext.core import Dag


def d_separated(
    dag: Dag, xs: Collection[int], ys: Collection[int], given: Collection[int] = ()
) -> bool:
    """Whether the graph makes the variables `xs` independent of `ys`, given the `given` ones.

    Keep those variables and their ancestors. Join all members of each family, whatever the
    arrows. Remove the given variables. Then `xs` and `ys` are separated if no path is left.

    Examples
    --------
    >>> collider = Dag("ABC", [(), (), (0, 1)])
    >>> d_separated(collider, [0], [1]), d_separated(collider, [0], [1], given=[2])
    (True, False)
    """
    kept = dag.ancestors([*xs, *ys, *given])
    neighbours: dict[int, set[int]] = {v: set() for v in kept}
    for child in kept:
        family = {child, *dag.parents[child]}.difference(given)
        for v in family:
            neighbours[v] |= family
    reached = set(xs).difference(given)
    frontier = list(reached)
    while frontier:
        new = neighbours[frontier.pop()] - reached
        reached |= new
        frontier += new
    return reached.isdisjoint(ys)
