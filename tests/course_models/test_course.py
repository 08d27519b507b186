import json
import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import course_models
import pgmext as px
from course_models import TOPICS, gene_data, gene_loss, solve
from course_models.expected import EXPECTED
from pgmext.core import Network
from tests.networks import gene

ON, OFF = "active", "inactive"
ON_GENES = ["inference", "explaining-away", "most-probable", "decisions"]
ON_DATA = ["counts", "priors", "structure"]


@pytest.fixture(scope="module")
def course():
    return solve()


def values(course):
    return {check.name: check for solution in course.solutions for check in solution.checks}


def test_every_value_agrees(course):
    assert [solution.topic for solution in course.solutions] == list(TOPICS)
    assert course.disagreements == []


def test_every_lecture_value_is_checked(course):
    checked = {
        solution.topic: {c.name: c.lecture for c in solution.checks if c.lecture is not None}
        for solution in course.solutions
    }
    assert checked == {topic: EXPECTED.get(topic, {}) for topic in TOPICS}


def test_every_check_has_a_second_source(course):
    checks = [check for solution in course.solutions for check in solution.checks]
    assert [c.name for c in checks if c.lecture is c.pgmpy is c.reference is None] == []


def test_every_check_of_replaced_material_has_a_second_source():
    material = {"genes": course_models.gene_network(), "fruit": course_models.fruit_joint()}
    for solution in solve(["distributions", "explaining-away"], **material).solutions:
        assert solution.checks
        assert [c.name for c in solution.checks if c.pgmpy is c.reference is None] == []


def test_every_solution_opens_with_its_question(course):
    assert all(solution.blocks[0].text.startswith("Question. ") for solution in course.solutions)


def test_the_questions_give_away_no_value(course):
    questions = str(course.questions())
    answers = ["11/20", "2/11", "207/403", "0.514", "27/76", "441", "5/14", "cubic", "blocked"]
    assert [answer for answer in [*answers, "17.2"] if answer not in str(course)] == []
    assert [answer for answer in [*answers, "17.2"] if answer in questions] == []


@pytest.mark.parametrize(
    ("topic", "given"),
    [
        ("explaining-away", "P(C=active | A, B)"),
        ("priors", "times"),
        ("rules", "9/20"),
        ("em", "?  "),
    ],
)
def test_a_question_asked_alone_comes_with_its_numbers(cli, topic, given):
    printed = cli("course", topic, "--questions").out
    assert given in printed
    assert "Solution" not in printed


def test_a_cpd_is_not_headed_like_the_marginal_that_is_asked_for():
    assert "P(C=active)" not in str(solve("inference").questions())


def test_the_price_is_the_sellers(course):
    assert "a seller adds the margin: -2.000" in str(course)  # a risk of 10 × 0.3, a margin of 1


def test_propagation_gives_the_value_worked_by_hand(course):
    b = 0.2 * 0.9 + 0.8 * 0.3
    joint = b * (0.8 * 0.7 + 0.2 * 0.2), (1 - b) * (0.1 * 0.7 + 0.9 * 0.2)
    assert values(course)["P(b=on | d=on)"].solution == pytest.approx(joint[0] / sum(joint))


def test_the_best_plan_costs_what_the_decision_tree_gives(course):
    by_hand = 5 + (0.2 * 0.9 + 0.8 * 0.2) * 30 + 0.2 * 0.1 * 100
    assert values(course)["cost of the best plan"].solution == pytest.approx(by_hand)


def test_the_decks_are_credited_and_never_blamed(course):
    text = str(course)
    assert "A. Passerini" in text
    assert "V. Cevher and M. Seeger" in text
    assert text.count("Passerini") == text.count("Seeger") == 1


def test_a_course_is_as_true_as_its_checks(course):
    assert course
    assert not course_models.Course((), ())


def test_the_page_needs_no_other_file(course):
    pytest.importorskip("matplotlib")
    page = course.to_html()
    assert page.count("<img") >= 15
    assert "<mfrac" in page
    assert len(re.findall('<a class="level2"', page)) == len(TOPICS) + 1
    assert all(link.startswith(("#", "data:")) for link in re.findall('(?:src|href)="(.*?)"', page))


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="no LaTeX compiler")
def test_the_latex_compiles_with_nothing_over_the_margin(course, tmp_path):
    course.save(tmp_path / "course.tex")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "course.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert run.returncode == 0, run.stdout
    assert "Overfull" not in run.stdout


def test_text_and_json_do_not_depend_on_the_hash_seed_or_the_threads(course):
    script = "import course_models; c = course_models.solve(); print(c, c.render('json'))"
    settings = {"PYTHONHASHSEED": "7", "OMP_NUM_THREADS": "3", "OPENBLAS_NUM_THREADS": "3"}
    run = subprocess.run(
        [sys.executable, "-X", "utf8", "-c", script], env=os.environ | settings, capture_output=True
    )
    assert run.stdout.decode().splitlines() == f"{course} {course.render('json')}".splitlines()
    assert run.stderr == b""


def test_a_changed_table_gives_a_new_solution_without_the_lectures_values():
    network = gene()
    changed = solve(
        ["inference", "d-separation"], genes=network.with_cpds([[0.5, 0.5], *network.cpds[1:]])
    )
    found = values(changed)
    assert found["P(A=active | C=active)"].solution == pytest.approx(69 / 97)
    assert (found["P(C=active)"].lecture, found["a to b, given c"].lecture) == (None, "open")
    assert "The answer is 69/97" in str(changed)
    assert changed.ok


def test_the_lectures_genes_in_another_order_give_the_same_values():
    a, b, c = gene().cpds
    tables = [c.transpose(1, 0, 2)[::-1, ::-1, ::-1], b[::-1], a[::-1]]
    turned = Network("CBA", [[OFF, ON]] * 3, [(1, 2), (), ()], tables)
    ours, lectures = values(solve(ON_GENES, genes=turned)), values(solve(ON_GENES))
    assert {name: check.solution for name, check in ours.items()} == pytest.approx(
        {name: check.solution for name, check in lectures.items()}
    )


@pytest.mark.parametrize(
    "seed", [*range(2), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 40))]
)
def test_the_sources_agree_on_other_material_with_ties_zeros_and_unseen_columns(seed):
    rng = np.random.default_rng(seed)
    a, b, c = rng.choice([0.25, 0.5]), rng.choice([0.5, 0.9]), rng.choice([0, 0.5, 1], (2, 2))
    c[0] = rng.choice([0.5, 1], 2)
    fruit = rng.choice([0.25, 0.5], 3)
    tables = [np.stack([p, 1 - p], axis=-1) for p in (a, b, c, fruit[0], fruit[1:])]
    solved = solve(
        ["distributions", "rules", *ON_GENES, *ON_DATA],
        genes=gene().with_cpds(tables[:3]),
        fruit=px.as_network(course_models.fruit_network()).with_cpds(tables[3:]),
        data=pd.DataFrame(rng.choice([ON, OFF], (rng.integers(1, 9), 3)), columns=list("CAB")),
        loss=pd.DataFrame(rng.integers(-3, 4, (3, 2)), list("xyz"), pd.Index([OFF, ON], name="A")),
    )
    assert solved.disagreements == []


@pytest.mark.parametrize(
    ("topics", "material", "message"),
    [
        ("count", {}, "Did you mean 'counts'"),
        ([], {}, "at least one topic"),
        ("counts", {"gene": gene()}, "Did you mean 'genes'"),
        ("counts", {"genes": gene()}, "genes would play no part in counts"),
        ("inference", {"genes": course_models.fruit_network()}, "must be A → C ← B"),
        ("rules", {"fruit": gene()}, "must be over Box"),
        ("counts", {"data": gene_data()[["A", "B"]]}, "A, B and C in each"),
        ("counts", {"data": gene_data().assign(D=1)}, "Unknown variable 'D'"),
        ("decisions", {"loss": gene_loss().rename_axis(columns="B")}, "must be on the gene A"),
    ],
)
def test_bad_material_is_named(topics, material, message):
    with pytest.raises(px.PgmextError, match=message):
        solve(topics, **material)


def test_the_command_works_the_named_topics_in_lecture_order(cli):
    outcome = cli("course", "priors", "rules", "--format", "json")
    assert (outcome.status, outcome.err) == (0, "")
    assert [topic["topic"] for topic in json.loads(outcome.out)["topics"]] == ["rules", "priors"]


def test_the_command_exits_with_one_on_a_mismatch(cli, monkeypatch):
    monkeypatch.setitem(EXPECTED["inference"], "P(C=active)", "404/1000")
    outcome = cli("course", "inference")
    assert outcome.status == 1
    assert outcome.out.endswith("1 of 3 disagree: P(C=active).\n")


def test_the_command_takes_an_instructors_files(cli, tmp_path):
    (tmp_path / "rows.csv").write_text("C;B;A\nActive;active;active\ninactive;active;inactive\n")
    (tmp_path / "loss.csv").write_text("action,active,inactive\nrun,1,1\n")
    files = "--data", tmp_path / "rows.csv", "--loss", tmp_path / "loss.csv", "--genes", "gene"
    outcome = cli("course", "counts", "decisions", *files, "--format", "json")
    checks = [check for topic in json.loads(outcome.out)["topics"] for check in topic["checks"]]
    found = {check["name"]: check["solution"] for check in checks}
    assert (outcome.status, found["P(A=active)"], found["risk of run"]) == (0, 0.5, 1)


def test_the_command_names_the_columns_that_it_does_not_use(cli, tmp_path):
    (tmp_path / "rows.csv").write_text("Sample,A,B,C\ns1,active,active,active\n")
    outcome = cli("course", "counts", "--data", tmp_path / "rows.csv")
    assert outcome.status == 0
    assert outcome.err == f"{tmp_path / 'rows.csv'}: did not use 'Sample'.\n"


def test_the_command_lists_the_topics(cli):
    assert [line.split()[0] for line in cli("course", "--list").out.splitlines()[1:]] == list(
        TOPICS
    )
