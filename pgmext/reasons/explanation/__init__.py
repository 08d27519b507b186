"""A posterior with its reasons: what each finding did to a target, and along which path.

In the order in which to read them:

- `result`: `explain`, and the `Explanation` that it returns.
- `case`: the question in codes, with its prior and posterior.
- `subsets`: the posterior given any subset of the findings, from which every number comes.
- `findings`: each finding's effect.
- `shapley`: its share of the way from prior to posterior.
- `carrying_paths`: the paths that carry it.
- `rivals`: the findings that explain others away.
- `report`, `waterfall`: all that in words, tables and pictures.
"""

from pgmext.reasons.explanation.result import explain as explain
