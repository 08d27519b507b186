"""What the lectures state, or what follows exactly from their CPDs and definitions.

A fraction or a plain decimal is exact. A number after ≈ is right to the digits shown. The keys are
the names of the checks, by topic.
"""

EXPECTED = {
    "distributions": {
        "area under the Gaussian density": "1",
        "mean after standardising": "0",
        "variance after standardising": "1",
    },
    "rules": {
        "P(Fruit=apple)": "11/20",
        "P(Box=red)": "2/5",
        "P(Fruit=orange | Box=red)": "3/4",
        "P(Box=red | Fruit=orange)": "2/3",
        "P(Box=red | Fruit=apple)": "2/11",
        "P(Box=red, Fruit=orange), Box first": "3/10",
        "P(Box=red, Fruit=orange), Fruit first": "3/10",
    },
    "factorisation": {
        "parents of x4": "x1, x2, x3",
        "parents of x5": "x1, x3",
        "parents of x6": "x4",
        "parents of x7": "x4, x5",
        "the graph is an I-map": "yes",
    },
    "connections": {
        "tail-to-tail": "open",
        "tail-to-tail, given c": "blocked",
        "tail-to-tail, given c: effect of a on b": "0",
        "head-to-tail": "open",
        "head-to-tail, given c": "blocked",
        "head-to-tail, given c: effect of a on b": "0",
        "head-to-head": "blocked",
        "head-to-head: effect of a on b": "0",
        "head-to-head, given c": "open",
        "with a descendant, given d": "open",
    },
    "d-separation": {
        "a to b, given c": "open",
        "a to b, given f": "blocked",
    },
    "inference": {
        "P(C=active)": "403/1000",
        "P(C=active | A=active)": "69/100",
        "P(A=active | C=active)": "207/403",
    },
    "explaining-away": {
        "P(A=active)": "0.3",
        "P(A=active | C=active)": "≈0.514",
        "P(A=active | C=active, B=active)": "27/76",
        "P(A=active | C=active, B=inactive)": "18/25",
        "P(C=active | B=active)": "0.76",
        "product synergy": "-0.33",
        "B's effect on A": "explains away",
    },
    "most-probable": {
        "active in the best": "none",
        "P(the best)": "441/1000",
        "active in the best, given C": "B",
        "P(the best | C=active)": "147/403",
        "active if picked one by one": "A, B",
        "P(those picks | C=active)": "81/403",
    },
    "counts": {
        "P(A=active)": "4/12",
        "P(B=active)": "3/12",
        "P(C=active | A=active, B=active)": "1/1",
        "P(C=active | A=active, B=inactive)": "2/3",
        "P(C=active | A=inactive, B=active)": "1/2",
        "P(C=active | A=inactive, B=inactive)": "0/6",
    },
    "priors": {
        "P(A=active)": "5/14",
        "P(C=active | A=active, B=active)": "2/3",
        "P(C=active | A=active, B=inactive)": "3/5",
        "P(C=active | A=inactive, B=active)": "2/4",
        "P(C=active | A=inactive, B=inactive)": "1/8",
        "P(A=active), a count a joint configuration": "2/5",
    },
    "em": {"P(A=1)": "2/3"},
    "structure": {"number of DAGs": "25"},
    "polynomials": {
        "a higher degree always fits better": "yes",
        "the evidence stops short of the top degree": "yes",
    },
    "images": {
        "two images give the same values": "yes",
        "gradients have heavier tails than a Gaussian": "yes",
        "the sparse prior beats the Gaussian": "yes",
        "chosen lines beat the lowest lines": "yes",
    },
}
