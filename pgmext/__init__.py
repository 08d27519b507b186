"""Why a Bayesian network answers as it does, whether it is right, and learning from every cell.

The public names are listed in ``__init__.pyi``. Each loads on first use, because importing pgmpy
takes seconds and most commands never need it.
"""

import lazy_loader

__version__ = "0.2.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
