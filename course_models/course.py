"""Runs the solutions, and sets their values beside the lectures'."""

import inspect
from collections.abc import Iterable
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any

from threadpoolctl import threadpool_limits

from course_models.checks import Check, Value
from course_models.expected import EXPECTED
from course_models.material import MATERIAL
from course_models.topics import TOPICS
from pgmext.core import PgmextError, listing, progress, unknown
from pgmext.report import Block, Blocks, Heading, Report, Reportable, Table

_CREDIT = (
    "The topics, the example networks and their numbers come from two decks of slides: "
    "A. Passerini, Probabilistic Graphical Models (University of Trento), and V. Cevher and "
    "M. Seeger, Probabilistic Graphical Models: Introduction. Basic Probability and Bayes "
    "(EPFL, 2011). The questions and the solutions are pgmext's own. Whatever is called synthetic "
    "was made up or drawn with a fixed seed, because the slides give no numbers there."
)
_LEGEND = (
    "Each value of the solutions stands beside pgmpy's, the reference engine's, and the one that "
    "the lecture states or that follows exactly from it. A dash means that the source has no such "
    "value or feature. Where the reference engine lacks it, as for continuous variables, its "
    "column holds a second calculation, such as the textbook formula evaluated directly."
)


@dataclass(frozen=True)
class Solution:
    """One topic, worked. `blocks` starts with those of `question`."""

    topic: str
    title: str
    blocks: tuple[Block, ...]
    checks: tuple[Check, ...]
    question: tuple[Block, ...]


@dataclass(frozen=True)
class Course(Reportable):
    """Worked solutions, and a closing table of checks.

    Attributes
    ----------
    solutions : tuple of Solution
        Each has ``topic``, ``title``, ``blocks``, ``checks`` and ``question``.
    replaced : tuple of str
        The material that is not the lectures' own.

    Examples
    --------
    >>> course = solve("d-separation")
    >>> course.ok, [check.solution for check in course.solutions[0].checks]
    (True, ['open', 'blocked'])
    """

    solutions: tuple[Solution, ...]
    replaced: tuple[str, ...]

    @property
    def disagreements(self) -> list[Check]:
        """The checks whose sources do not all agree."""
        return [check for solution in self.solutions for check in solution.checks if not check.ok]

    @property
    def ok(self) -> bool:
        """Whether something was checked, and every check agrees."""
        return any(solution.checks for solution in self.solutions) and not self.disagreements

    def __bool__(self) -> bool:
        return self.ok

    def questions(self) -> Report:
        """The questions with all that they give, and nothing of the solutions."""
        blocks: list[Block | str] = [Heading("Probabilistic graphical models: questions"), _CREDIT]
        for number, solution in enumerate(self.solutions, start=1):
            blocks += [Heading(f"{number}. {solution.title}", 2), *solution.question]
        return Report(blocks)

    def _blocks(self) -> Blocks:
        yield Heading("Probabilistic graphical models, worked")
        yield _CREDIT
        if self.replaced:
            note = "Where a solution uses that, the lecture's values do not apply."
            yield f"This copy has its own {listing(self.replaced)}. {note}"
        rows = []
        for number, solution in enumerate(self.solutions, start=1):
            yield from [Heading(f"{number}. {solution.title}", 2), *solution.blocks]
            for check in solution.checks:
                values = map(_cell, (check.lecture, check.solution, check.pgmpy, check.reference))
                rows.append([number, check.name, *values, "yes" if check.ok else "NO"])
        header = ["§", "quantity", "lecture", "solution", "pgmpy", "reference", "agree"]
        yield Heading("Do they agree?", 2)
        yield _LEGEND
        yield Table(header, rows)
        wrong = [check.name for check in self.disagreements]
        verdict = f"{len(wrong)} of {len(rows)} disagree: {listing(wrong)}."
        yield verdict if wrong else f"All {len(rows)} agree."

    def to_dict(self) -> dict[str, Any]:
        """Each topic's blocks and checks. Numbers have ten decimals, which every run shares."""
        topics = []
        for solution in self.solutions:
            checks = [
                {name: _rounded(value) for name, value in vars(check).items()} | {"ok": check.ok}
                for check in solution.checks
            ]
            names = {"topic": solution.topic, "title": solution.title}
            topics.append(names | Report(solution.blocks).to_dict() | {"checks": checks})
        return {"ok": self.ok, "replaced": list(self.replaced), "topics": topics}


def _rounded(value: Value) -> Value:
    # pgmpy multiplies in the order of a set, so its last digits vary with the hash seed.
    return value if value is None or isinstance(value, str) else round(float(value), 10) + 0.0


def _cell(value: Value) -> str:
    if value is None:
        return "–"
    return value if isinstance(value, str) else f"{_rounded(value):.6g}"


def solve(topics: str | Iterable[str] | None = None, **material: Any) -> Course:
    """Work the topics of both courses, and check every value.

    Parameters
    ----------
    topics : str or iterable of str, optional
        Names from `TOPICS`; by default all. They are worked in the lectures' order.
    **material
        What to use in place of the lectures' own:

        genes : DiscreteBayesianNetwork
            A → C ← B with the states active and inactive.
        fruit : DiscreteFactor or DiscreteBayesianNetwork
            Over Box (red, blue) and Fruit (apple, orange).
        data : DataFrame
            Complete observations of the genes A, B and C.
        loss : DataFrame
            As for `pgmext.decide`, on the gene A.

    Returns
    -------
    Course

    See Also
    --------
    pgmext.derive : Works one probability in any network.

    Examples
    --------
    >>> from course_models import gene_data
    >>> course = solve("counts", data=gene_data().head(8))
    >>> first = course.solutions[0].checks[0]
    >>> course.ok, first.name, float(first.solution)
    (True, 'P(A=active)', 0.5)
    """
    named = list(TOPICS if topics is None else [topics] if isinstance(topics, str) else topics)
    for topic in named:
        if topic not in TOPICS:
            raise unknown(topic, list(TOPICS), "topic")
    if not named:
        raise PgmextError(f"Name at least one topic: {listing(TOPICS, most=len(TOPICS))}.")
    works = {
        topic: import_module(f"course_models.topics.{topic.replace('-', '_')}").work
        for topic in TOPICS
        if topic in named
    }
    needs = {topic: list(inspect.signature(work).parameters) for topic, work in works.items()}
    for name in material:
        if name not in MATERIAL:
            raise unknown(name, list(MATERIAL), "replacement")
    material = {name: MATERIAL[name].read(material[name]) for name in MATERIAL if name in material}
    if unused := sorted(set(material).difference(*needs.values())):
        raise PgmextError(f"The {listing(unused)} would play no part in {listing(works)}.")

    solutions, sections = [], dict[str, int]()
    with threadpool_limits(1):  # the last digits of a matrix product depend on the threads
        for number, topic in enumerate(progress(works, "Solving"), start=1):
            given = {name: MATERIAL[name].lectures() for name in needs[topic]}
            given |= {name: material[name] for name in given if name in material}
            opening, *working = works[topic](**given)
            question: list[Block | str] = list(opening.blocks)
            for name in given:  # each is shown where it is first needed
                if (first := sections.setdefault(name, number)) == number:
                    question += MATERIAL[name].show(given[name])
                else:
                    question.append(f"Section {first} has the {MATERIAL[name].title}.")
            expected = EXPECTED.get(topic, {}) if material.keys().isdisjoint(given) else {}
            solutions.append(_solution(topic, Report(question), working, expected))
    return Course(tuple(solutions), tuple(material))


def _solution(topic: str, question: Report, work: list[Any], expected: dict[str, str]) -> Solution:
    checks = [replace(c, lecture=expected.get(c.name)) for c in work if isinstance(c, Check)]
    blocks = Report([*question.blocks, Heading("Solution", 3), *_subordinate(work)]).blocks
    return Solution(topic, TOPICS[topic], blocks, tuple(checks), question.blocks)


def _subordinate(working: Iterable[Any]) -> Blocks:
    """A solution's own headings, and those of the results in it, go beneath its title."""
    for item in working:
        if isinstance(item, Reportable):
            yield from _subordinate(item.report().blocks)
        elif isinstance(item, Heading):
            yield replace(item, level=item.level + 3)
        elif not isinstance(item, Check):
            yield item
