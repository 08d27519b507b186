"""Trying pgmpy, or any other engine, on the user's own network."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from typing import Any

from pgmext import core
from pgmext.bridge import Model, as_network, decode_frame, encode_frame, to_model
from pgmext.core import Network, PgmextError, TooLargeError, as_generator, listing, progress
from pgmext.crosscheck.audited_calls.files import round_trip
from pgmext.crosscheck.calls import Call, RoundTrip
from pgmext.crosscheck.copies import ModelCopy, copy_of
from pgmext.crosscheck.coverage import Judge
from pgmext.crosscheck.diagnosis import examine
from pgmext.crosscheck.guard import Budget, guarded
from pgmext.crosscheck.known_faults import fault_names, faults
from pgmext.crosscheck.log import Log, Outcome
from pgmext.crosscheck.sweep_calls import CallGenerator

MAX_MEMORY = 2**29
WORK = 1e8  # entries of arithmetic for one call: about a second

# The largest file that pgmpy reads in a few seconds, as the most entries or, where its reader
# parses the whole file again for each CPD, the most entries times variables.
MOST_ENTRIES = {"bif": 50_000, "xmlbif": 1_000_000, "xdsl": 1_000_000}
MOST_REREAD = {"net": 100_000, "uai": 30_000}


def cross_check(
    model: Model,
    data: Any = None,
    seed: int = 0,
    engine: type | None = None,
    allow: str | Iterable[str] = (),
    *,
    max_memory: float | None = None,
) -> Log:
    """Put a sweep of questions about a network to pgmpy, and check each answer.

    Calls that pgmpy gets wrong whatever the network are left to `doctor`. One that would take more
    than about a second, or `max_memory`, is skipped before it starts on that.

    Parameters
    ----------
    model : DiscreteBayesianNetwork
    data : DataFrame, optional
        Rows on which to try pgmpy's estimators, scores and tests of independence too.
    seed : int
    engine : type, optional
        An inference class to check in place of pgmpy. It is built as ``engine(model)``, and its
        ``query`` and, if it has one, ``map_query`` are called as pgmpy's are. An error
        that it raises makes ``ok`` false.
    allow : str or iterable of str
        Names of known faults that leave ``ok`` true.
    max_memory : float, optional
        Bytes for one call, in pgmpy and in the reference engine; 512 MiB by default.

    Returns
    -------
    Log
        With ``ok``, ``disagreements``, ``checked`` and ``unchecked``.

    See Also
    --------
    audit : Checks the calls that your own code makes.
    pgmext.testing.assert_agrees : The same as an assertion.

    Examples
    --------
    >>> import pgmext as px
    >>> px.cross_check(px.example_network("asia"), engine=px.ExactInference).ok
    True
    """
    network, allowed = as_network(model), fault_names(allow)
    if not len(network):
        raise PgmextError("The network has no variables.")
    latents = list(getattr(model, "latents", ()))
    copy = replace(copy_of(to_model(network)), roles={"latents": latents} if latents else {})
    generator, notes = CallGenerator(copy, as_generator(seed)), []
    if engine is None:
        calls = [*generator.for_pgmpy(), *_files(copy)]
        if data is None:
            notes.append("With data, fitting, scores and tests of independence are checked too.")
        else:
            rows, notes = _rows(network, data)
            calls += _learning(generator, rows)
    elif not (isinstance(engine, type) and hasattr(engine, "query")):
        raise PgmextError(f"The engine must be a class with a query method, not {engine!r}.")
    elif data is not None:
        raise PgmextError("An engine is checked without data: give one or the other.")
    else:
        calls = [*generator.for_engine(engine, 32), generator.with_every_leaf(engine)]
    limit = MAX_MEMORY if max_memory is None else core.memory_limit(max_memory)
    outcomes = [_outcome(call, limit, engine is not None) for call in progress(calls, "Checking")]
    if engine is not None and all(outcome.note for outcome in outcomes):
        raise PgmextError(f"No answer of {engine.__name__} could be checked. {outcomes[0].note}")
    title = f"Cross-check of {network.name or 'the network'}"
    return Log(title, allowed, notes, outcomes, _unchecked="skipped")


def _outcome(call: Call | Outcome, max_memory: float, must_answer: bool) -> Outcome:
    if isinstance(call, Outcome):
        return call
    try:
        with guarded(Budget(max_memory, WORK)):
            answer = call.run()
    except TooLargeError as refusal:
        return Outcome(call.name, "unchecked", str(refusal))
    except Exception as error:
        return Outcome.raised(call.name, error)._replace(missed=must_answer)
    return Outcome.of(replace(call, max_memory=max_memory), lambda: answer)


def _files(model: ModelCopy) -> Iterator[Call | Outcome]:
    network = model.network
    entries = sum(cpd.size for cpd in network.cpds)
    limits = MOST_ENTRIES | {name: most // len(network) for name, most in MOST_REREAD.items()}
    for filetype, most in limits.items():
        arguments = {"filename": f"reproduction.{filetype}", "filetype": filetype}
        call = RoundTrip(model, "save", arguments, Judge(round_trip))
        if entries > most:
            yield Outcome(call.name, "unchecked", "It would take too long.")
        elif filetype == "uai" and max(map(len, network.parents)) > 1 and _shuffles_parents():
            why = "pgmpy shuffles the parents of any CPD that has several (uai-parent-order)."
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
    rows = decode_frame(coded).dropna(axis=1, how="all")  # an empty column is as good as none
    if rows.empty:
        raise PgmextError(f"The data has no rows for any of {listing(network.variables)}.")
    notes = [f"Columns that are no variable were left out: {listing(others)}."] if others else []
    return rows.astype(object).infer_objects(), notes


def _learning(generator: CallGenerator, data: Any) -> Iterator[Call | Outcome]:
    absent = [name for name in generator.network.variables if name not in data.columns]
    why = f"The data has no values for {listing(absent, 4)}." if absent else "No row is complete."
    for call in generator.fits(data):
        yield Outcome(call.name, "unchecked", why) if absent or data.dropna().empty else call
    yield from generator.statistics(data, 12)
