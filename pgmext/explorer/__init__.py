"""A network in the browser: click a finding, and see the answer and the reason.

`server` hands out the files in ``page`` and passes the page's questions to `workers`, where
`answers` puts them to the library. The page computes no probability and words no result.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
