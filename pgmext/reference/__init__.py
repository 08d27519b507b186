"""The judge: the textbook definitions, on numpy alone, short enough to read in one sitting.

Read `factors`, `elimination` and `inference` in that order. Each other module stands alone, and
holds the definitions of one topic.

Examples
--------
>>> import pgmext as px
>>> network = px.as_network(px.example_network("gene"))
>>> px.reference.probability(network, {"A": "active"}, {"C": "active"}, exact=True)
Fraction(207, 403)
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
