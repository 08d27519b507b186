"""The Bayesian linear model, and polynomials compared by their evidence.

Responses are ``y = X w + noise``. Integrating the weights out gives the evidence P(y | X), which
charges a model for every data set that it could have fitted and did not. So it prefers the
simplest polynomial that explains the data, with no rows held out and nothing to tune.

`inputs` turns users' columns into floats, and `design` reduces those to one QR factor, with the row
weights of `ties`. From the factor, `default_prior` or `gaussian_prior` makes a `posterior`.
`polynomials` does so for each degree. `comparison` and `regressors` are what users call.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
