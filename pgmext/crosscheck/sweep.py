"""Trying pgmpy, or any other engine, on the user's own network."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from pgmext.bridge import Model, as_network, decode_frame, encode_frame
from pgmext.core import Network, PgmextError, TooLargeError, as_generator, listing, progress
from pgmext.crosscheck.calls import Call, FileCall
from pgmext.crosscheck.catalogue import fault_names, faults
from pgmext.crosscheck.diagnosis import examine
from pgmext.crosscheck.guard import Budget, guarded, load
from pgmext.crosscheck.log import Log, Outcome
from pgmext.crosscheck.questions import Questions

MAX_MEMORY = 2**29
WORK = 1e8  # cells of arithmetic for one call: about a second

# The largest file that pgmpy reads in a few seconds, as the most cells or, where its reader parses
# the whole file again for each table, the most cells times variables.
MOST_CELLS = {"bif": 50_000, "xmlbif": 1_000_000, "xdsl": 1_000_000}
MOST_REREAD = {"net": 100_000, "uai": 30_000}


def cross_check(
    model: Model,
    data: Any = None,
    seed: int = 0,
    engine: type | None = None,
    allow: str | Iterable[str] = (),
) -> Log:
    """Put a sweep of questions about a network to pgmpy, and check each answer.

    Calls that pgmpy gets wrong whatever the network are left to `doctor`. One that would take more
    than about a second or half a gigabyte is skipped before it starts on that.

    Parameters
    ----------
    model : DiscreteBayesianNetwork
    data : DataFrame, optional
        Rows on which to try pgmpy's estimators, scores and tests of independence too.
    seed : int
    engine : type, optional
        An inference class to check in place of pgmpy. It is built as ``engine(model)``, and its
        ``query`` and, if it has one, ``map_query`` are called as pgmpy's are.
    allow : str or iterable of str
        Names of known faults that leave ``ok`` true.

    Returns
    -------
    Log
        With ``ok``, ``disagreements``, ``checked`` and ``unchecked``.

    Examples
    --------
    >>> import pgmext as px
    >>> px.cross_check(px.example_network("asia"), engine=px.ExactInference).ok
    True
    """
    network, allowed = as_network(model), fault_names(allow)
    if not len(network):
        raise PgmextError("The network has no variables.")
    questions, notes = Questions(network, as_generator(seed)), []
    if engine is None:
        calls = list(_inference(questions, frozenset(getattr(model, "latents", ()))))
        calls += _files(network)
        if data is None:
            notes.append("With data, fitting, scores and tests of independence are checked too.")
        else:
            rows, notes = _rows(network, data)
            calls += _learning(questions, rows)
    elif not (isinstance(engine, type) and hasattr(engine, "query")):
        raise PgmextError(f"The engine must be a class with a query method, not {engine!r}.")
    elif data is not None:
        raise PgmextError("An engine is checked without data: give one or the other.")
    else:
        calls = [*questions.for_engine(engine, 32), questions.with_every_leaf(engine)]
    outcomes = [_outcome(call) for call in progress(calls, "Checking")]
    if engine is not None and all(outcome.note for outcome in outcomes):
        raise PgmextError(f"No answer of {engine.__name__} could be checked. {outcomes[0].note}")
    title = f"Cross-check of {network.name or 'the network'}"
    return Log(title, allowed, notes, outcomes, "skipped")


def _outcome(call: Call | Outcome) -> Outcome:
    if isinstance(call, Outcome):
        return call
    try:
        with guarded(Budget(MAX_MEMORY, WORK)):
            answer = call.run()
    except TooLargeError as refusal:
        return Outcome(call.name, "unchecked", str(refusal))
    except Exception as error:
        return Outcome.raised(call.name, error)
    return Outcome.of(call, answer, MAX_MEMORY)


def _inference(questions: Questions, latents: frozenset[Any]) -> Iterator[Call | Outcome]:
    elimination, small = load("inference.VariableElimination"), len(questions.network) <= 12
    yield from questions.for_engine(elimination, 16)
    yield from questions.for_engine(elimination, 8, elimination_order="MinFill")
    yield questions.with_every_leaf(elimination)
    yield from questions.max_marginals(4)
    yield from questions.for_engine(load("inference.BeliefPropagation"), 8 if small else 2)
    yield from questions.interventions(4)
    yield from questions.predictions(8 if small else 2)
    yield from questions.separations(16, latents)


def _files(network: Network) -> Iterator[Call | Outcome]:
    cells = sum(table.size for table in network.cpds)
    limits = MOST_CELLS | {name: most // len(network) for name, most in MOST_REREAD.items()}
    for filetype, most in limits.items():
        call = FileCall("save", {"filetype": filetype}, network)
        if cells > most:
            yield Outcome(call.name, "unchecked", "It would take too long.")
        elif filetype == "uai" and any(own[1:] for own in network.parents) and _shuffles_parents():
            why = "pgmpy shuffles the parents of any table that has several (uai-parent-order)."
            yield Outcome(call.name, "unchecked", why)
        else:
            yield call


@cache
def _shuffles_parents() -> bool:
    """Whether reading UAI is a matter of luck, which would say nothing about the network."""
    return examine(faults()["uai-parent-order"]).present


def _rows(network: Network, data: Any) -> tuple[Any, list[str]]:
    """The data in the network's labels, and a note of the columns that it does not have."""
    columns = getattr(data, "columns", ())
    others = [name for name in columns if network.variables.find(name) is None]
    names = [network.variables[network.variable(name)] for name in columns if name not in others]
    states = network.states_by_label
    coded = encode_frame(data.drop(columns=others) if others else data, names, states)
    if not (names and coded.rows):
        raise PgmextError(f"The data has no rows for any of {listing(network.variables)}.")
    notes = [f"Columns that are no variable were left out: {listing(others)}."] if others else []
    return decode_frame(coded).astype(object).infer_objects(), notes


def _learning(questions: Questions, data: Any) -> Iterator[Call | Outcome]:
    absent = [name for name in questions.network.variables if name not in data.columns]
    for call in questions.fits(data):
        why = f"The data has no column for {listing(absent, 4)}."
        yield Outcome(call.name, "unchecked", why) if absent else call
    yield from questions.statistics(data, 12)
