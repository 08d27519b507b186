"""Structure learning: graphs from data, in three ways.

* `score_search` runs `local_search` or `exact_search`, inside `structural_em` if values are
  missing. `scores` has the formulas, and `family_scores` applies them to data.
* `constraint_search` runs `pc` on the tests of `independence`, and `cpdag` directs the edges.
* `averaging` sums with `dag_posterior`, or samples with `mcmc`, inside `data_augmentation` if
  values are missing.

Each is a `search` of a `search_space`, by `counting` its `search_data`. A graph is a list of
`bitsets`, and a matrix of edges has a row for the parent.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
