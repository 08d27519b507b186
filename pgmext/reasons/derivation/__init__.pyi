from .sheet import question_sheet as question_sheet
from .solution import derive as derive
