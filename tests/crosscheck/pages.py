"""Writes the manual's pages of faults and coverage: ``python -m tests.crosscheck.pages``."""

from collections import defaultdict
from inspect import getdoc, getmodule
from pathlib import Path

from pgmext.crosscheck.coverage import NO_ANSWER, answering_calls, definer, judged_calls
from pgmext.crosscheck.diagnosis import KINDS
from pgmext.crosscheck.known_faults import faults, prelude
from pgmext.report import Heading, Report, Sentence

DOCS = Path(__file__).parents[2] / "docs"

HEAD = """\
# Known faults of pgmpy

Each of these was reproduced on pgmpy 1.1.2. `pgmext doctor` runs the cases below on the pgmpy that
you have installed, and `--allow` takes their names. [Checking](check.md) also catches faults that
are not listed, because it recomputes every answer.

This page is made from `pgmext/crosscheck/faults.toml` by `python -m tests.crosscheck.pages`.
The cases start with [a few shared definitions](#shared-definitions).
"""


def faults_page():
    parts = [HEAD]
    for kind, title in KINDS.items():
        parts.append(f"## {title}\n")
        for fault in faults().values():
            if fault.kind == kind:
                words = Report(
                    [Heading(fault.name, 3), Sentence(f"{fault.summary} {fault.instead}")]
                )
                right = f"# answer should be {fault.right}\n" if fault.right else ""
                parts.append(f"{words.to_markdown()}\n\n```py\n{fault.code}{right}```\n")
    return "\n".join([*parts, f"## Shared definitions\n\n```py\n{prelude()}```\n"])


COVERAGE = """\
# What the audit covers

Each public call of pgmpy 1.1.2 is judged, counted as [unchecked](#counted-as-unchecked), or
[gives no answer](#calls-that-give-no-answer). A judge may still decline a call, such as a search
with a score that has no formula here; the [audit's report](check.md) then counts it as unchecked
and says why. A method is listed under the class that has it, and subclasses of models inherit it.

This page is made from `pgmext/crosscheck/audited_calls` and `no_answer.toml` by
`python -m tests.crosscheck.pages`.
"""


def ticked(names):
    return ", ".join(f"`{name}`" for name in dict.fromkeys(names))


def short_name(owner):
    """A class with the package that it is in, since the older estimators share their names."""
    path = getattr(owner, "__module__", owner.__name__).split(".")
    return f"{path[1]}.{owner.__name__.rpartition('.')[2]}"


def by_methods(calls):
    """Each set of methods, after the classes that have it."""
    methods, owners = defaultdict(list), defaultdict(list)
    for owner, method in calls:
        methods[short_name(owner)].append(method)
    for owner, names in methods.items():
        owners[ticked(names)].append(owner)
    return [(ticked(classes), names) for names, classes in owners.items()]


def coverage_page():
    families = defaultdict(lambda: defaultdict(list))
    for call, judge in judged_calls().items():
        families[getmodule(judge.compare)][judge.compare].append(call)
    lines = [COVERAGE]
    for family in sorted(families, key=lambda family: family.__name__):
        title = getdoc(family).partition("\n")[0].rstrip(".")
        lines += [f"## {title}\n", "| Calls | Held against |", "|---|---|"]
        for compare, calls in families[family].items():
            listed = "; ".join(f"{names} of {owners}" for owners, names in by_methods(calls))
            lines.append(f"| {listed} | {getdoc(compare).splitlines()[0]} |")
        lines.append("")
    judged = {(definer(kind, method), method) for kind, method in judged_calls()}
    lines += [
        "## Counted as unchecked\n",
        "So are the scores, tests and metrics that are not named above.\n",
        "| Class or module | Calls |",
        "|---|---|",
    ]
    unjudged = [call for call in answering_calls() if call not in judged]
    lines += [f"| {owners} | {names} |" for owners, names in by_methods(unjudged)]
    lines += ["\n## Calls that give no answer\n", "| Reason | Calls |", "|---|---|"]
    lines += [f"| {why} | {ticked(calls.split())} |" for why, calls in NO_ANSWER["calls"].items()]
    lines += [f"| {why} | all of {ticked(names)} |" for why, names in NO_ANSWER["modules"].items()]
    return "\n".join([*lines, ""])


PAGES = {"pgmpy-faults.md": faults_page, "pgmpy-coverage.md": coverage_page}

if __name__ == "__main__":
    for name, page in PAGES.items():
        (DOCS / name).write_text(page(), "utf-8")
