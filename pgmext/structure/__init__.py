"""Structure learning: graphs from data. `estimators` has the three public classes.

* By score: `score_search` runs `hill_climbing`, `order_search` or `exact_search`, inside
  `structural_em` if values are missing. `scores` has the formulas; `family_scores` applies them.
* By tests: `pc` runs the tests of `independence` and `missing_at_random`, and `cpdag` directs
  the edges.
* By averaging: `averaging` sums with `dag_posterior`, or samples with `mcmc`, inside
  `data_augmentation` if values are missing.

All three count with `counting`, and keep to the `search_space`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
