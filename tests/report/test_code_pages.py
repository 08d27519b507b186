"""The manual's examples run where output is redirected on Western Windows."""

import doctest
import io
from contextlib import redirect_stdout

import pytest

from tests.test_docs import FENCE, PAGES


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_print_in_cp1252(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    with redirect_stdout(io.TextIOWrapper(io.BytesIO(), "cp1252")):  # raises on what it lacks
        for language, code in FENCE.findall(page.read_text("utf-8")):
            if language == "python":
                exec(code, names)
            elif language == "pycon":
                for example in doctest.DocTestParser().get_examples(code):
                    if not example.exc_msg:
                        exec(compile(example.source, page.name, "single"), names)
