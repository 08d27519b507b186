"""What to do: the best action, the measurement to make first, and policies for many decisions."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
