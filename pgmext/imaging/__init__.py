"""Images from too few measurements: the estimate, its uncertainty, and what to measure next.

Many images fit the same few measurements. A prior that expects sparse gradients picks among them:
`reconstruct` gives its most probable image and a whole posterior, and `design_scan` lets that
posterior choose the next Fourier line, after Seeger and Nickisch's work on MRI.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
