"""A query worked step by step, in exact fractions.

`problem` recasts findings and interventions, `relevance` finds the CPDs and findings that matter,
`solver` chooses each rule, `elimination` does the arithmetic, `notation` writes it down, and
`solution` makes the report. `sheet` sets the query as an exercise.
"""

from pgmext.reasons.derivation.sheet import question_sheet
from pgmext.reasons.derivation.solution import derive

__all__ = ["derive", "question_sheet"]
