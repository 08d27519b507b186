"""A query worked step by step, in exact fractions.

`problem` recasts findings and interventions, `relevance` finds the CPDs and findings that matter,
`solver` chooses each rule, `elimination` does the arithmetic, `notation` writes it down, and
`solution` makes the report. `sheet` sets the query as an exercise.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
