from .averaging import StructureAveraging as StructureAveraging
from .constraint_search import ConstraintSearch as ConstraintSearch
from .score_search import ScoreSearch as ScoreSearch
