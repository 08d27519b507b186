from .comparison import PolynomialComparison as PolynomialComparison
from .comparison import compare_polynomials as compare_polynomials
from .gaussian_prior import GaussianPrior as GaussianPrior
from .regressors import BayesianLinearModel as BayesianLinearModel
from .regressors import BayesianPolynomialRegressor as BayesianPolynomialRegressor
