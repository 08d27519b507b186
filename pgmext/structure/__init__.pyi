from .averaging import average_graphs as average_graphs
from .estimators import ConstraintSearch as ConstraintSearch
from .estimators import ScoreSearch as ScoreSearch
from .estimators import StructureAveraging as StructureAveraging
from .pc import search_by_tests as search_by_tests
from .score_search import search_by_score as search_by_score
