"""When adjusting for some variables gives the effect of `xs` on `ys`.

The back-door and front-door criteria are Pearl's (1995). The adjustment criterion, which is both
necessary and sufficient, is that of Shpitser, VanderWeele and Robins (2010).
"""

from collections.abc import Callable

from pgmext.core import Dag
from pgmext.reference.separation import d_separated


def meets_back_door(dag: Dag, xs: set[int], ys: set[int], given: set[int]) -> bool:
    """Whether `given` holds no descendant of `xs`, and blocks each path into them from `ys`.

    Examples
    --------
    >>> meets_back_door(Dag("XMY", [(), (0,), (1,)]), {0}, {2}, given={1})
    False
    """
    return not given & dag.descendants(xs) and _back_doors_closed(dag, xs, ys, given)


def meets_adjustment(dag: Dag, xs: set[int], ys: set[int], given: set[int]) -> bool:
    """Whether `given` blocks each path that is not causal, and is not downstream of one that is."""
    cut = _without(dag, lambda _, child: child in xs)
    causal = (cut.descendants(xs) & cut.ancestors(ys)) - xs
    rest = _without(dag, lambda parent, child: parent in xs and child in causal)
    return not given & (cut.descendants(causal) | xs) and d_separated(rest, xs, ys, given)


def meets_front_door(dag: Dag, xs: set[int], ys: set[int], mediators: set[int]) -> bool:
    """Whether the mediators carry all of the effect, and nothing else confounds their two links."""
    bypass = _without(dag, lambda parent, _: parent in mediators)
    return (
        not ys & bypass.descendants(xs)
        and _back_doors_closed(dag, xs, mediators, set())
        and _back_doors_closed(dag, mediators, ys, xs)
    )


def _back_doors_closed(dag: Dag, xs: set[int], ys: set[int], given: set[int]) -> bool:
    return d_separated(_without(dag, lambda parent, _: parent in xs), xs, ys, given)


def _without(dag: Dag, is_cut: Callable[[int, int], bool]) -> Dag:
    kept = ([u for u in parents if not is_cut(u, v)] for v, parents in enumerate(dag.parents))
    return Dag(dag.variables, kept)
