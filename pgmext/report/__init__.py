"""Results as text, Markdown, LaTeX, HTML and JSON.

A result's ``report()`` lists a few kinds of block. Each renderer knows only blocks and owns all
escaping, so a label is shown as it was typed whatever characters it holds.

Inside pgmext, a result yields its blocks from ``_blocks`` and adds to its JSON in ``_facts``.

Examples
--------
>>> from pgmext.report import Report, Sentence
>>> print(Report([Sentence("Dose <5 is safe.")]).to_markdown())
Dose &lt;5 is safe.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
