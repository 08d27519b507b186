"""The judge of a model that was saved and loaded again."""

from typing import Any

from pgmext.bridge import as_network
from pgmext.core import Network, PgmextError
from pgmext.crosscheck.calls import Call
from pgmext.crosscheck.differences import differences
from pgmext.crosscheck.judges.comparisons import TOLERANCE, Comparison, Comparisons

NET_TOLERANCE = 1e-7  # pgmpy writes eight decimals in this format


def round_trip(call: Call, answer: Any, max_memory: float) -> Comparisons:
    network, filetype = call.network, call.arguments["filetype"]
    try:
        loaded = as_network(answer)
    except PgmextError as error:
        yield Comparison("the loaded model", str(error), "a table for each variable")
        return
    tolerance = NET_TOLERANCE if filetype == "net" else TOLERANCE
    saved = _numbered(network) if filetype == "uai" else [network]
    found = min((list(differences(own, loaded, tolerance)) for own in saved), key=len)
    yield Comparison("the loaded model", "the same", "the same", 0.0, tolerance)
    for difference in found:
        subject, right, value, variables = difference
        yield Comparison(subject, value, right, tolerance=tolerance, variables=variables)


def _numbered(network: Network) -> list[Network]:
    """The network without its labels, which UAI does not keep: in pgmpy's order, and in its own."""
    plain = range(len(network))
    by_size = sorted(plain, key=lambda v: (str(network.cards[v]), str(network.variables[v])))
    return [
        Network(
            [f"var_{order.index(v)}" for v in plain],
            map(range, network.cards),
            network.parents,
            network.given_cpds,
        )
        for order in (by_size, plain)
    ]
