"""From raw data to a validated model: bins, a classifier that is a network, and its evaluation."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
