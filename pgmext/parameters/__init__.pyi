from .complete_data import add_counts as add_counts
from .complete_data import fit_counts as fit_counts
from .em import fit_em as fit_em
from .fit import Fit as Fit
from .intervals import CredibleInterval as CredibleInterval
from .intervals import credible_interval as credible_interval
from .priors import Prior as Prior
