from .binning import bin_columns as bin_columns
from .classifier import NetworkClassifier as NetworkClassifier
from .evaluation import evaluate as evaluate
from .learning import learn_classifier as learn_classifier
from .learning import learn_network as learn_network
