"""Estimates with standard errors, for Bayesian networks too large for exact inference."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
