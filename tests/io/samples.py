"""What the tests of the network formats share."""

from pathlib import Path

import numpy as np

from pgmext.core import Network

INPUTS = Path(__file__).parents[1] / "inputs"
LABELLED = ["bif", "net", "xmlbif", "xdsl"]
FORMATS = [*LABELLED, "uai"]


def edited(file, name, old, new):
    text = (INPUTS / name).read_text("utf-8")
    assert old in text
    return file(name.removeprefix("written/"), text.replace(old, new, 1))


def hard_labels():
    """The network in ``inputs/written``: a child before its parents, and awkward labels."""
    states = [["<5", "(0.5, 1.0]", "very low"], [-1, None, ("a", 2.5)], ["é", 'say "%;"'], "tT"]
    child = np.arange(1, 19).reshape(2, 3, 3) / 7
    child /= child.sum(axis=-1, keepdims=True)
    tables = [child, [0.33, 0.33, 0.33], [1e-10, 1 - 1e-10], [[0.1, 0.9], [1.0, 5e-324]]]
    return Network(["Dose (mg)", 7, "t", "T"], states, [(2, 1), (), (), (2,)], tables, "a trial")


def numbers(network):
    """The graph, and every bit of the tables."""
    return network.parents, [(table.shape, table.tobytes()) for table in network.given_cpds]


def everything(network):
    """The same with the labels, whose repr tells 1 from '1' and from True."""
    return numbers(network), repr((network.name, network.variables, network.states))
