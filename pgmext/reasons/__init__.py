"""Why an answer holds: the paths that carry evidence, and the working behind a number.

There is a module or a folder for each question, and three that they share: `log_odds` measures how
far a belief moved, `pictures` draws a network with its paths, and `reporting` has common phrases.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
