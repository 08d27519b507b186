"""Which findings and which CPDs a conditional probability needs.

A finding that is d-separated from the event can go. So can a *barren* variable, with nothing
queried or observed at or below it, since its CPD sums to one. What stays is *requisite*.

References
----------
R. Shachter (1998), Bayes-Ball: the rational pastime.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from pgmext.core import Dag
from pgmext.graph import d_connected


@dataclass(frozen=True)
class Requisites:
    """What P(event | given) is made of.

    P(event, effects | context) is the product of `cpds`, summed over `hidden`. That holds because
    every parent of one of them is among them or in the context, and no variable of the context
    descends from one.

    Attributes
    ----------
    separated : list of int
        The given variables that can go, being d-separated from the event.
    effects : list of int
        The given variables that the graph cannot simply condition on: Bayes' rule turns them round.
    context : list of int
        The other given variables. Their own CPDs play no part.
    cpds : list of int
        Children before parents.
    hidden : list of int
        The variables of `cpds` that are neither in the event nor given.
    """

    separated: list[int]
    effects: list[int]
    context: list[int]
    cpds: list[int]
    hidden: list[int]


def requisites(dag: Dag, event: Sequence[int], given: Sequence[int]) -> Requisites:
    """Sort the variables by their part in P(event | given), in linear time.

    >>> requisites(Dag("ABC", [(), (), (0, 1)]), [0], [1, 2])
    Requisites(separated=[], effects=[2], context=[1], cpds=[2, 0], hidden=[])
    """
    connected = d_connected(dag, event, given)
    observed = set(given)
    kept = observed & connected
    cpds: set[int] = set()
    below: set[int] = set()
    rising: list[int] = list(event)
    falling: list[int] = []
    while rising or falling:
        if rising:
            if (v := rising.pop()) not in cpds:
                cpds.add(v)
                # A CPD needs its observed parents, even those d-separated from the event.
                kept.update(observed.intersection(dag.parents[v]))
                rising += [u for u in dag.parents[v] if u not in observed or u in below]
                falling += dag.children[v]
        elif (v := falling.pop()) not in below:
            below.add(v)
            falling += dag.children[v]
            if v in kept:
                rising.append(v)
    return Requisites(
        separated=[v for v in given if v not in kept],
        effects=[v for v in given if v in kept and v in cpds],
        context=[v for v in given if v in kept and v not in cpds],
        cpds=[v for v in reversed(dag.order) if v in cpds],
        hidden=sorted(cpds.difference(event, kept)),
    )
