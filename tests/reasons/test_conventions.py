"""What holds for every result and command that explains or decides."""

import contextlib
import io

import networkx as nx
import pytest

import pgmext as px
from pgmext.reasons import most_probable
from tests.decisions.cases import treatment
from tests.networks import gene

A, B, C = ({name: "active"} for name in "ABC")


@pytest.mark.parametrize(
    ("make", "attribute"),
    [
        (lambda: px.trace_dseparation(gene(), "A", "B"), "separated"),
        (lambda: px.explaining_away(gene(), A, C, B), "verdict"),
        (lambda: px.next_measurement(gene(), "A"), "best"),
        (lambda: px.explain(gene(), "A", C), None),
        (lambda: px.derive(gene(), A, C), None),
        (lambda: px.sensitivity(gene(), A, C), None),
        (lambda: px.moments(gene(), lambda A: A == "active"), None),
        (lambda: px.decide(gene(), treatment()), None),
        (lambda: most_probable(gene()), None),
    ],
)
def test_a_result_without_one_verdict_is_neither_true_nor_false(make, attribute):
    result = make()
    with pytest.raises(TypeError, match=attribute):
        bool(result)


@pytest.mark.parametrize(("edges", "holds"), [(["AC", "BC"], True), (["AC", "CB"], False)])
def test_an_imap_check_and_its_claims_are_as_true_as_their_verdicts(edges, holds):
    a, b, c = (cpd.to_factor() for cpd in px.example_network("gene").cpds)
    check = px.check_imap(nx.DiGraph(map(tuple, edges)), a * b * c)
    assert (bool(check), bool(check.independencies[0])) == (holds, holds)


@pytest.mark.parametrize(
    "command", ["explain alarm BP", "derive alarm BP=LOW", "mpe alarm", "decide alarm --on BP"]
)
def test_a_command_keeps_to_its_memory_limit(cli, command):
    outcome = cli(*command.split(), "--max-memory", "20B")
    assert outcome.status == 2
    assert "the limit is 20 bytes" in outcome.err


def test_a_path_prints_where_the_output_has_no_arrows():
    with contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO(), "cp1252")) as output:
        print(px.trace_dseparation(gene(), "A", "B", "C").open_path, end="", flush=True)
    assert output.buffer.getvalue() == b"A -> C <- B"
