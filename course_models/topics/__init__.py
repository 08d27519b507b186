"""A worked solution for each topic.

A module's ``work`` yields the question first, then the working and the checks. Its parameters name
the material that it uses, which an instructor may replace and which is shown below the question.
"""

TOPICS = {
    "distributions": "Distributions, moments and maximum likelihood",
    "rules": "The sum, product, Bayes and chain rules",
    "factorisation": "Factorisation, local independencies and I-maps",
    "connections": "Three ways to connect two variables",
    "d-separation": "D-separation",
    "inference": "Inference in the gene network",
    "explaining-away": "Explaining away",
    "most-probable": "The most probable explanation (MPE)",
    "propagation": "Propagation",
    "sampling": "Approximate inference by sampling",
    "counts": "Learning CPDs by counting",
    "priors": "Dirichlet pseudo-counts",
    "em": "Missing values and EM",
    "structure": "Learning the graph",
    "decisions": "Decisions and the value of information",
    "sequential-decisions": "Decisions in sequence",
    "polynomials": "Overfitting and the Bayesian linear model",
    "images": "Reconstructing an image",
}
"""The titles by name, in the order in which they are worked."""
