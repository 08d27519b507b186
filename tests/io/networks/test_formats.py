"""What each format allows, beyond what pgmext itself writes."""

import gzip
from itertools import product

import numpy as np
import pytest

import pgmext as px
from pgmext.core import Network
from pgmext.io import load_network, read_evidence, save_network, write_evidence
from tests.io.samples import INPUTS, everything
from tests.networks import gene

WET = [[0.9, 0.1], [0.2, 0.8]]
BIF = """variable Rain { type discrete [ 2 ] { no, yes }; }
variable Wet { type discrete [ 2 ] { no, yes }; }
probability ( Rain ) { table 0.8, 0.2; }
"""
NET = """node Rain { states = ("no" "yes"); }
node Wet { states = ("no" "yes"); }
potential (Rain) { data = (0.8 0.2); }
"""


@pytest.mark.parametrize(
    "block",
    [
        "probability ( Wet | Rain ) { table 0.9, 0.2, 0.1, 0.8; }",
        'probability ( "Wet" "Rain" ) { table .9 2e-1 0.1 +0.8 ; }',
        "probability(Wet|Rain){(yes)0.2,0.8;(no)0.9,0.1;}",
        "probability ( Wet | Rain ) { (yes) 0.2 0.8; default 0.9 0.1; }",
        'probability ( Wet | Rain ) { ("no") 0.9 /* ; } */ 0.1; // (no) 1 0;\n (yes) 0.2 0.8; }',
        "probability ( Wet | Rain ) { property from http://a.b/c ; table 0.9 0.2 0.1 0.8; }",
        'probability ( Wet | Rain ) { table 0.9 0.2 0.1 0.8; property "a; }" ; }',
        "A note about this network.\nprobability ( Wet | Rain )\n{ table 0.9 0.2 0.1 0.8; } End",
    ],
)
def test_each_bif_form_gives_the_same_table(block, file):
    assert load_network(file("a.bif", BIF + block)).cpds[1].tolist() == WET


def test_a_bif_table_may_come_before_its_variables(file):
    text = "probability ( Wet | Rain ) { table 0.9 0.2 0.1 0.8; }\n" + BIF
    assert load_network(file("a.bif", text)).cpds[1].tolist() == WET


@pytest.mark.parametrize("quote", ['"', ""])
def test_bif_names_may_hold_spaces(quote, file):
    text = """variable 'Rain today' { type discrete [ 2 ] { 'very low', 'a/b' }; }
        variable 'Wet grass' { type discrete [ 2 ] { <5, >=5 }; }
        probability ( 'Rain today' ) { table 0.8, 0.2; }
        probability ( 'Wet grass' | 'Rain today' ) { ('very low') 0.9, 0.1; ('a/b') 0.2, 0.8; }"""
    network = load_network(file("a.bif", text.replace("'", quote)))
    assert network.variables == ("Rain today", "Wet grass")
    assert network.states == (("very low", "a/b"), ("<5", ">=5"))
    assert network.cpds[1].tolist() == WET


def test_quoted_bif_states_may_hold_punctuation(file):
    text = 'variable A { type discrete[2] { "(0.5, 1.0]" "a//b;}" }; } probability(A) {table 1 0;}'
    assert load_network(file("a.bif", text)).states == (("(0.5, 1.0]", "a//b;}"),)


@pytest.mark.parametrize(
    "text",
    [
        NET + "potential (Wet | Rain) { data = (0.9 0.1 0.2 0.8); }",
        NET + "potential (Wet | Rain) { experience = (3 4); data\n= ((0.9 0.1) % ;\n(0.2 0.8)); }",
        NET + 'potential (Wet|Rain) { model_data = (if (Rain == "no", 1, 2)); data=(.9 .1 .2 .8);}',
        "class G { inputs = (); " + NET + "potential (Wet | Rain) { data = (.9 .1 .2 .8); } } % G",
        r'net { HR_Desc = "5% \"wet\"; }"; } discrete '
        + NET
        + "potential (Wet | Rain) { data = (0.9 0.1 0.2 0.8); }",
    ],
)
def test_each_net_form_gives_the_same_table(text, file):
    assert load_network(file("a.net", text)).cpds[1].tolist() == WET


def test_net_numbers_are_weights_as_in_hugin(file):
    network = load_network(file("a.net", NET + "potential (Wet | Rain) { data = (90 10 1 4); }"))
    assert network.given_cpds[1].tolist() == WET


def test_an_entry_just_below_zero_is_rounding(file):
    text = BIF + "probability ( Wet | Rain ) { (no) 0.9, 0.1; (yes) -1.2e-7, 1.0; }"
    assert load_network(file("a.bif", text)).cpds[1].tolist() == [[0.9, 0.1], [0, 1]]


@pytest.mark.parametrize("row", ["", "(yes) ;", "(yes) 0, 0;", "(yes) NaN, NaN;"])
def test_a_distribution_that_cannot_occur_may_be_left_empty(row, file):
    text = BIF.replace("0.8, 0.2", "1, 0") + f"probability (Wet | Rain) {{ (no) 0.9, 0.1; {row} }}"
    assert load_network(file("a.bif", text)).cpds[1].tolist() == [[0.9, 0.1], [0.5, 0.5]]


def test_wekas_quotes_are_not_part_of_a_state(reference_data):
    network = load_network(reference_data / "networks" / "weka_iris.xml")
    assert network.states[0] == ("(-inf-5.55]", "(5.55-6.15]", "(6.15-inf)")


def test_quotes_in_a_file_of_our_own_are_part_of_a_state(tmp_path):
    save_network(Network("A", [["'a'", "a"]], [()], [[1, 0]]), tmp_path / "a.xml")
    assert load_network(tmp_path / "a.xml").states == (("'a'", "a"),)


def test_an_empty_net_potential_is_uniform(file):
    network = load_network(file("a.net", NET + "potential (Wet | Rain) { }"))
    assert network.cpds[1].tolist() == [[0.5, 0.5]] * 2


@pytest.mark.parametrize(
    ("attributes", "states"),
    [
        ('states = ("<12%" "a \\"b\\"");', ("<12%", 'a "b"')),
        ("states = (x y );", ("x", "y")),
        ('states = ("" ""); subtype = boolean;', ("false", "true")),
        ('states = ("" ""); subtype = number; state_values = (5 7.5);', ("5", "7.5")),
        ('states = ("" ""); subtype = interval; state_values = (0 1 9);', ("0 - 1", "1 - 9")),
        ('states = ("" "");', ("0", "1")),
    ],
)
def test_net_states(attributes, states, file):
    text = f"node A {{ {attributes} }} potential (A |) {{ data = (1 0); }}"
    assert load_network(file("a.net", text)).states == (states,)


def test_xmlbif_in_lower_case_with_padding_is_read_under_any_suffix(file):
    text = """
        <?xml version="1.0"?><bif><network><definition><for> A </for><table>0.4 <!-- b --> 0.6
        </table></definition><variable><name>\nA\n</name><outcome>&lt;5</outcome>
        <outcome><![CDATA[>5]]></outcome></variable></network></bif>"""
    network = load_network(file("weka.bif", text))
    assert (network.states, network.cpds[0].tolist()) == ((("<5", ">5"),), [0.4, 0.6])


def noisy_max(file, cards, strengths, parameters, states):
    def listed(count):
        return "".join(f'<state id="s{code}"/>' for code in range(count))

    parents = "".join(
        f'<cpt id="P{v}">{listed(card)}<probabilities>1{" 0" * (card - 1)}</probabilities></cpt>'
        for v, card in enumerate(cards)
    )
    text = f"""<smile><nodes>{parents}<noisymax id="Y">{listed(states)}
        <parents>{" ".join(f"P{v}" for v in range(len(cards)))}</parents>
        <strengths>{strengths}</strengths><parameters>{parameters}</parameters>
        </noisymax></nodes></smile>"""
    return load_network(file("noisy.xdsl", text)).cpds[-1]


def test_a_noisy_or_fails_only_if_every_present_cause_and_the_leak_fail(file):
    table = noisy_max(file, [2, 2], "0 1 1 0", "0.8 0.2 0 1  0.6 0.4 0 1  0.1 0.9", 2)
    assert table[..., 1] == pytest.approx(0.9 * np.array([[0.2, 0.2 * 0.4], [1, 0.4]]))


def test_a_noisy_max_takes_the_strongest_of_independent_draws(file):
    columns = np.random.default_rng(0).dirichlet(np.ones(3), 6)
    table = noisy_max(file, [3, 2], "1 2 0 1 0", " ".join(map(str, columns.ravel())), 3)
    expected = np.zeros((3, 2, 3))
    for (i, a), (j, b) in product(enumerate([1, 2, 0]), enumerate([1, 0])):
        for x, y, leak in product(range(3), repeat=3):
            expected[a, b, min(x, y, leak)] += columns[i, x] * columns[3 + j, y] * columns[5, leak]
    assert table == pytest.approx(expected, abs=1e-15)


def test_a_noisy_max_keeps_tiny_probabilities(file):
    assert noisy_max(file, [2], "0 1", "1e-20 1 0 1 0 1", 2)[0, 0] == 1e-20


@pytest.mark.parametrize(
    ("strengths", "parameters", "problem"),
    [
        ("0 0", "0.8 0.2 0 1 0 1", "each parent's states once"),
        ("0 1", "0.8 0.2 0 1", "expected 6 numbers"),
        ("0 1", "0.8 0.8 0 1 0 1", "sum to one"),
    ],
)
def test_a_malformed_noisy_max_is_refused(strengths, parameters, problem, file):
    with pytest.raises(px.ParseError, match=problem):
        noisy_max(file, [2], strengths, parameters, 2)


def test_uai_tables_may_come_in_any_order_among_comments(file):
    text = "c a garden\nBAYES 2 2 2 2\n2 0 1 # Wet\n1 0\n4 0.9 0.1 0.2 0.8\n2 0.8 0.2"
    assert load_network(file("a.uai", text)).cpds[1].tolist() == WET


@pytest.mark.parametrize("opening", ["# a grid\nMARKOV", "\nMARKOV", "markov"])
def test_a_markov_file_is_known_whatever_comes_before_its_keyword(opening, file):
    assert not load_network(file("a.uai", f"{opening} 1 2 1 1 0 2 0.5 0.5")).directed


@pytest.mark.parametrize(
    ("text", "evidence"),
    [
        ("2 2 0 0 1", {"C": "active", "A": "inactive"}),
        ("1\n2 2 0 0 1\n", {"C": "active", "A": "inactive"}),
        ("1 1 0", {"B": "active"}),
        ("1\n0", {}),
        ("0", {}),
    ],
)
def test_both_forms_of_uai_evidence(text, evidence, file):
    assert read_evidence(file("a.evid", text), gene()) == evidence


@pytest.mark.parametrize("text", ["", "1 3 0", "1 0 2", "2 0 0", "2 0 0 0 1", "2\n1 0 0\n1 0 1"])
def test_malformed_uai_evidence_is_refused(text, file):
    with pytest.raises(px.ParseError, match=r"a\.evid, line \d: expected"):
        read_evidence(file("a.evid", text), gene())


def test_evidence_is_written_by_position(tmp_path):
    write_evidence({"C": "inactive", "A": "active"}, tmp_path / "a.evid", gene())
    assert (tmp_path / "a.evid").read_text() == "2 2 1 0 0\n"


@pytest.mark.parametrize("name", ["default-row.bif", "comments.net", "deterministic.xdsl"])
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.encode("cp1252"),
        lambda text: text.encode("utf-16"),
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_the_way_a_file_is_saved_or_named_changes_nothing(name, save, file):
    text = (INPUTS / name).read_text().replace("yes", "sí")
    clean = load_network(file(name, text))
    assert clean.states[0] == ("no", "sí")
    assert everything(load_network(file("saved.txt", save(text)))) == everything(clean)


def test_xml_is_decoded_as_it_declares(file):
    text = (INPUTS / "deterministic.xdsl").read_text().replace("yes", "да")
    path = file("a.xdsl", text.replace("UTF-8", "windows-1251").encode("cp1251"))
    assert load_network(path).states[0] == ("no", "да")
