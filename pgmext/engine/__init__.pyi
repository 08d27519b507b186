from .batch import Batch as Batch
from .engine import Configuration as Configuration
from .engine import Engine as Engine
from .engine import Posteriors as Posteriors
from .queries import Queries as Queries
from .queries import as_engine as as_engine
from .results import Completion as Completion
from .results import Marginals as Marginals
