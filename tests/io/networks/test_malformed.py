"""A bad network file gives a clear error, and never a wrong network or a crash."""

import gzip
import random
import re
from contextlib import suppress

import pytest

import pgmext as px
from pgmext.io import load_diagram, load_network, read_evidence
from pgmext.io.networks import formats, xml_tree
from tests.io.samples import FORMATS, INPUTS, edited

BIF, NET, XDSL, UAI = "no-final-newline.bif", "comments.net", "deterministic.xdsl", "standard.uai"
XMLBIF, DNE = "written/0.1.xmlbif", "garden.dne"
SAMPLES = [BIF, "default-row.bif", NET, XDSL, UAI, DNE, *(f"written/0.1.{end}" for end in FORMATS)]
SAMPLES += ["annotated.net", *(f"umbrella.{end}" for end in ("dne", "net", "xdsl", "xml"))]


@pytest.mark.parametrize(
    ("name", "old", "new", "line", "problem"),
    [
        (BIF, "0.8, 0.2;", "0.8, 0.2", 14, "expected ';' after the numbers, found '}'"),
        (BIF, "0.4, 0.6", "0.4,\n0.6x", 17, "expected a number, found '0.6x'"),
        (BIF, "0.4, 0.6", "0.4, 0.5, 0.1", 16, "expected 2 numbers for 'Sprinkler', found 3"),
        (BIF, "[ 2 ]", "[ 3 ]", 4, "expected 3 states of 'Rain', found 2"),
        (BIF, "off, on", "on, on", 6, "expected distinct states in 'Sprinkler', found 'on' twice"),
        (BIF, "(no, on)", "(no, up)", 20, "expected a state of 'Sprinkler' (off, on), found 'up'"),
        (BIF, "(no, on)", "(no)", 20, "expected a state for each of [Rain, Sprinkler], found 1"),
        (BIF, "(no, on)", "(no, off)", 20, "expected one row (no, off) for 'Wet', found a second"),
        (BIF, "(no, on) 0.8, 0.2;", "", 18, "P(Wet | Rain=no, Sprinkler=on), found it empty"),
        (BIF, "| Rain", "| rain", 18, "found 'rain'. Did you mean 'Rain'?"),
        (BIF, "( Sprinkler )", "( Rain )", 15, "expected one CPD for 'Rain', found a second"),
        (BIF, "variable Wet", "variable Rain", 9, "expected one declaration of 'Rain'"),
        (BIF, "0.2, 0.8", "0.2, 0.7", 18, "P(Wet | Rain=yes, Sprinkler=off) sums to 0.9"),
        (BIF, "0.4, 0.6", "nan, 1", 15, "P(Sprinkler) holds NaN"),
        (BIF, "discrete", "continuous", 3, "'Rain' is of type continuous"),
        (BIF, "variable Wet", "utility Gain", 9, "'Gain' is a utility node"),
        (NET, "potential (Rain) { data = (0.8 0.2); }", "", 5, "expected a CPD for 'Rain'"),
        (NET, "(Rain) { data = (", "(Rain | Wet) { data = (1 0 ", 8, "The graph has a cycle"),
        (NET, "Rain Sprinkler)", "Rain Rain)", 10, "expected distinct parents of 'Wet'"),
        (NET, "(0.2 0.8)", "(0.2 O.8)", 14, "expected a number, found 'O.8'"),
        (NET, "(0.4 0.6)", "(0.4 0.6", 9, "expected balanced brackets"),
        (NET, "data = (0.4 0.6)", "model_data = (1)", 9, "only an expression (model_data)"),
        (NET, "data = (0.4", "date = (0.4", 9, "expected data for 'Sprinkler', found date"),
        (NET, "node Wet", "decision Wet", 7, "'Wet' is a decision node"),
        (NET, "node Rain", "utility Rain", 8, "expected 1 numbers for 'Rain', found 2"),
        (NET, "node Wet", "continuous node Wet", 7, "'Wet' is a continuous node"),
        (NET, "node Wet", "instance Wet : Lawn ()", 7, "'Wet' is an instance of another class"),
        (XDSL, "now later", "now never", 14, "a state of 'Mow' (now, later), found 'never'"),
        (XDSL, "now later", "now", 14, "expected 2 resulting states for 'Mow', found 1"),
        (XDSL, "</nodes>", '<equation id="X"/></nodes>', 16, "'X' is a continuous (equation)"),
        (XDSL, "</nodes>", '<utility id="U"/></nodes>', 16, "expected one <utilities>"),
        (XDSL, 'id="Wet"', 'id="Wet" dynamic="anchor"', 6, "on the plate or off it"),
        (XDSL, "</parents>", "</parent>", 8, "expected well-formed XML in <parents>"),
        (XMLBIF, '"nature"', '"decision"', 5, "'Dose (mg)' is a decision node"),
        (XMLBIF, "</BIF>", "<NETWORK/></BIF>", 2, "expected one <network> in <bif>, found 2"),
        (XMLBIF, "<NETWORK>", "<NETWORK><NODE/>", 3, "found <node>"),
        ("written/0.1.bif", "'x7': 7", "'x7': f()", 9, "expected labels in the pgmext property"),
        (BIF, "0.4, 0.6", "-0.001, 1.001", 15, "holds the negative number -0.001"),
        (BIF, "0.4, 0.6", "0, 0", 15, "expected P(Sprinkler), found it empty or zero"),
        (NET, "(0.4 0.6)", "(-10 90)", 9, "holds the negative number"),
        (DNE, "(0,    1)", "(0.1, 0.9)", 23, "P(Wet | Rain=2.5 to INFINITY, Cloud=no), found it"),
        (DNE, "(0,    1)", "(O, 1)", 21, "expected a number, found 'O'"),
        (DNE, "(0.8);", "(0.8)", 11, "expected ';' after the value of probs"),
        (DNE, "(now, #1)", "(now, #2)", 33, "a state of 'Mow' (now, later), found '#2'"),
        (DNE, "(now, #1)", "(now)", 33, "expected 2 states in the function table for 'Mow'"),
        (DNE, "functable = (now, #1)", 'equation = "x"', 29, "found only an equation"),
        (DNE, "functable = (now, #1);", "", 29, "expected a CPD for 'Mow'"),
        (DNE, "levels = (0, 2.5, INFINITY);", "", 6, "'Rain' is a continuous node"),
        (DNE, "(Wet);", "(Note);", 29, "'Note' is a constant, and a parent of 'Mow'"),
        (DNE, "0.1, 0.85, 0.15, @imposs, @imposs", "0.1", 23, "expected 8 numbers for 'Wet'"),
        (DNE, "CONSTANT", "DISCONNECTED", 5, "'Note' is a disconnected node"),
        (DNE, "(Wet);", "(Wet); delays = ((1));", 29, "'Mow' is linked over time"),
        (DNE, "node Cloud", "define node Cloud", 16, "expected nodes without inheritance"),
        ("annotated.net", "'latent'", "'patent'", 18, "expected an annotation"),
        (UAI, "BAYES", "MARKOFF", 1, "expected BAYES or MARKOV"),
        (UAI, "3 0 1 2", "3 0 1 3", 7, "expected a variable from 0 to 2, found '3'"),
        (UAI, "3 0 1 2", "3 0 2 1", 4, "expected a CPD that ends in variable 2"),
        (UAI, "\n8\n", "\n6\n", 15, "expected 8, the size of the CPD of var_2, found '6'"),
        (UAI, "0.2 0.8", "0.2 x", 18, "expected a number, found 'x'"),
        (UAI, "9e-01", "0.9 1", 19, "expected the end of the file, found '1'"),
    ],
)
def test_an_error_gives_the_file_the_line_and_the_cause(name, old, new, line, problem, file):
    path = edited(file, name, old, new)
    with pytest.raises(px.ParseError, match=re.escape(problem)) as error:
        load_network(path)
    assert (error.value.file, error.value.line) == (str(path), line)


@pytest.mark.parametrize("name", [BIF, NET, XDSL, XMLBIF, DNE])
def test_a_file_cut_anywhere_is_refused(name, file):
    text = (INPUTS / name).read_text("utf-8").rstrip().removesuffix("};" if name == DNE else "")
    for end in range(0, len(text), 1 + len(text) // 300):
        with pytest.raises(px.ParseError, match=r"line \d+: expected"):
            load_network(file(name.removeprefix("written/"), text[:end]))


def test_a_cut_gzip_file_is_refused(file):
    with pytest.raises(px.ParseError, match="expected a whole gzip file"):
        load_network(file("a.bif.gz", gzip.compress((INPUTS / BIF).read_bytes())[:-9]))


def mutated(content, rng):
    pieces = re.findall(rb"\w+|\W", content)
    strangers = b'-1 0 1e999 nan 99999999999 " ( } ; | < & % /* \\ \x00 \xff \xc2\xb2'.split()
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(pieces))
        others = [[], [rng.choice(pieces)], [rng.choice(strangers)], pieces[at : at + 9] * 2]
        pieces[at : at + rng.choice([0, 1, 1, 9])] = rng.choice(others)
    return b"".join(pieces)


@pytest.mark.filterwarnings("error", "ignore:.*(has no CPD|leaves aside)")
@pytest.mark.parametrize("trials", [150, pytest.param(5000, marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", SAMPLES)
def test_a_mutated_file_gives_a_network_or_a_located_error(name, trials, file):
    rng, content, read = random.Random(name), (INPUTS / name).read_bytes(), 0
    for _ in range(trials):
        path = file(name.removeprefix("written/"), mutated(content, rng))
        with suppress(px.TooLargeError):
            try:
                network = load_diagram(path).network if "umbrella" in name else load_network(path)
                read += bool(read_evidence(path, network) if name == DNE else network)
            except px.ParseError as error:
                assert error.line >= 1
    assert 0 < read < trials


@pytest.mark.parametrize(
    "doctype",
    [
        '<!DOCTYPE smile [<!ENTITY e "0.8"><!ENTITY f "&e;&e;">]>',
        '<!DOCTYPE smile [<!ENTITY e SYSTEM "{path}">]>',
        '<!DOCTYPE smile SYSTEM "{path}">',
    ],
)
def test_xml_entities_are_neither_expanded_nor_fetched(doctype, file):
    doctype = doctype.format(path=file("outside.dtd", '<!ENTITY e "0.8">'))
    text = (INPUTS / XDSL).read_text().replace("<smile", f"{doctype}<smile").replace("0.8", "&e;")
    with pytest.raises(px.ParseError, match="expected XML without entities, found the entity 'e'"):
        load_network(file("a.xdsl", text))


def test_deep_xml_is_refused(file):
    with pytest.raises(px.TooLargeError, match="100 levels"):
        load_network(file("a.xdsl", "<smile>" * 101))


def test_too_many_xml_elements_are_refused(monkeypatch):
    monkeypatch.setattr(xml_tree, "MAX_ELEMENTS", 10)
    with pytest.raises(px.TooLargeError, match="10 elements"):
        load_network(INPUTS / XDSL)


def test_the_size_limit_counts_after_decompression(file, monkeypatch):
    monkeypatch.setattr(formats, "MAX_SIZE", 2**20)
    with pytest.raises(px.TooLargeError, match="limit of 1 MiB"):
        load_network(file("a.bif.gz", gzip.compress(b" " * 2**21)))


@pytest.mark.parametrize(("states", "parents", "limit"), [(2, 40, "entries"), (1, 70, "parents")])
def test_a_huge_declared_table_is_refused_before_it_is_made(states, parents, limit, file):
    names, listed = [f"v{v}" for v in range(parents + 1)], " ".join("ab"[:states])
    text = "".join(f"variable {v} {{ type discrete [{states}] {{ {listed} }}; }}" for v in names)
    text += f"probability ( {' '.join(names)} ) {{ default 1{' 0' * (states - 1)}; }}"
    with pytest.raises(px.TooLargeError, match=f"line 1: .*{limit}"):
        load_network(file("a.bif", text))


def test_a_huge_declared_uai_variable_is_refused(file):
    with pytest.raises(px.TooLargeError, match="entries"):
        load_network(file("a.uai", "BAYES 1 99999999999 1 1 0 99999999999 1"))


@pytest.mark.parametrize(
    ("name", "text", "format"),
    [
        ("a.dsl", "", "GeNIe's old DSL"),
        ("a.net", "net Garden\n{\n node Rain\n { TYPE = CPT; }; };", "GeNIe's old DSL"),
        ("a.txt", '// saved\nbelief network "a"\nnode A { }', "Microsoft's DSC"),
        ("a.neta", b"\x00\x01\xfe", "Netica's binary"),
        ("a.net", "*Vertices 3", "a Pajek graph"),
        ("a.xml", '<xbifns:XMLBIF xmlns:xbifns="x" version="0.6"/>', "UnBBayes' XML"),
        ("a.xml", '<BIF VERSION="0.4"><HEADER/><NETWORK/></BIF>', "UnBBayes' XML"),
        ("a.xml", '<BIF VERSION="0.2"/>', "XMLBIF 0.2"),
    ],
)
def test_a_format_that_is_not_read_is_refused_by_its_name(name, text, format, file):
    with pytest.raises(px.ParseError, match=f"found {format}"):
        load_network(file(name, text))


def test_a_file_in_no_known_format_is_refused():
    with pytest.raises(
        px.ParseError, match="expected BIF, XMLBIF, NET, XDSL, DNE or UAI, found 'A,B,C"
    ):
        load_network(INPUTS / "genes.csv")
