"""Images from too few measurements: the estimate, its uncertainty, and what to measure next.

Many images fit the same few measurements. A prior that expects sparse gradients picks among them:
`reconstruct` gives its most probable image and a whole posterior, and `design_scan` lets that
posterior choose the next Fourier line, after Seeger and Nickisch's work on MRI.

`measurements` become an `inverse_problem`, whose Gaussian posterior `column_chain` finds exactly
for Fourier lines and `perturb_and_map` estimates for any operator. `priors` are fitted by solving
it again and again. `reconstruction` and `design` are what users call.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
