from fractions import Fraction

import numpy as np
import pytest

import pgmext as px
from tests.networks import gene

BURGLARY = """\
# Pearl's alarm, with the numbers of Russell and Norvig
P(Burglary): yes = 0.001; no
Earthquake: yes = 2e-03; no;
Alarm | Burglary, Earthquake:
    on = 95%, 94%, 29%, 0.1%;  # the earthquake changes fastest
    off
John calls | Alarm: yes = .9 .05; no = .1 .95
Mary calls | Alarm: no; yes = 7/10 1/100
"""
CALLS = {"John calls": "yes", "Mary calls": "yes"}


def test_every_spelling_gives_the_textbooks_answer():
    solution = px.derive(px.parse_network(BURGLARY), {"Burglary": "yes"}, CALLS)
    assert float(solution.value) == pytest.approx(0.00059224 / (0.00059224 + 0.0014919), rel=1e-4)


def test_the_last_parent_changes_fastest_and_may_come_later():
    typed = px.parse_network("C | A, B: x = 0.9 0.6 0.7 0.1; y\nA: x = 0.3; y\nB: x = 0.3; y")
    assert np.array_equal(px.as_network(typed).cpds[0], gene().cpds[2])


def test_states_may_be_bounds_and_a_comment_needs_no_space():
    assert px.parse_network("Pay: <=50K = 0.7; >=51K# the rest").states["Pay"] == ["<=50K", ">=51K"]


def test_thirds_are_exact_in_a_derivation():
    doors = px.parse_network("""
        Car: 1 = 1/3; 2 = 1/3; 3
        Opened | Car: 2 = 1/2 0 1; 3""")
    third = Fraction(1, 3)
    assert px.derive(doors, "Car", {"Opened": "3"}).value == {"1": third, "2": 2 * third, "3": 0}


@pytest.mark.parametrize("name", ["alarm.cpds", "alarm.txt"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_command_reads_the_file_as_notepad_saves_it(cli, tmp_path, name, encoding):
    (tmp_path / name).write_text(BURGLARY, encoding, newline="\r\n")
    outcome = cli("derive", tmp_path / name, "Alarm=on", "--given", "Burglary=yes")
    assert "The answer is 47001/50000" in outcome.out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("B | A x = 1 0; y", "expected 'Child | Parents"),
        ("B, C: x = 1; y", "expected 'Child | Parents"),
        ("B |: x = 1; y", "expected 'Child | Parents"),
        ("B: x = 1", "two or more states of 'B'"),
        ("B: x = 0.5, y = 0.5", "';' before the next state, found 'y'"),
        ("B: x = 0,5; y", "found '0,5'"),
        ("B: x = 1/0; y", "found '1/0'"),
        ("B: x = -0.5; y", "found '-0.5'"),
        ("B: x = 1-0.5; y", "found '1-0.5'"),
        ("B: x = 0.5; y 0.5", "expected 'state = numbers', found 'y 0.5'"),
        ("B: x = 50%; y 50%", "expected 'state = numbers', found 'y 50%'"),
        ("B: x = 0.5; y, z", "expected 'state = numbers'"),
        ("B: x = 0.5; y; z", "found none for y, z"),
        ("B: x = 0.5; x", "found 'x' twice"),
        ("B | A: x = 0.5; y", "expected 2 numbers, one for each case of its parents, for B=x"),
        ("B | A: x = 0.5 1.5; y", "expected P(B | A=off) to sum to 1, found 1.5"),
        ("B: x = 0.33; y = 0.33; z = 0.33", "found 0.99. Write a third as 1/3"),
        ("B | a: x = 1 0; y", "expected a declared variable, found 'a'"),
        ("B | B: x = 1 0; y", "cycle: B → B"),
        ("A: x = 1; y", "one declaration of 'A'"),
    ],
)
def test_a_mistake_is_named_with_its_line(line, message):
    with pytest.raises(px.ParseError) as caught:
        px.parse_network(f"A: on = 1/2; off\n\n{line}")
    assert (caught.value.line, message in str(caught.value)) == (3, True), str(caught.value)
