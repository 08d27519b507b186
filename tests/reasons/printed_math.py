"""Reads a derivation's printed text, and evaluates it on the exact joint table."""

import re
from fractions import Fraction
from itertools import product
from math import isnan, nan

import numpy as np

from pgmext import reference

_TOKEN = re.compile(
    r"(?P<call>[Pf][₀-₉]*)(?:\((?P<inside>(?:[^()]|\([^()]*\))*)\))?"
    r"|Σ_\{?(?P<over>[\w,]+)\}?"
    r"|(?P<number>[\d.]+…?(?:e-\d+)?)"
    r"|(?P<sign>[-+·×/()])"
)


class Reader:
    """Evaluates expressions on a network whose labels are plain words.

    A probability whose condition is impossible is NaN, and zero times that is zero.
    """

    def __init__(self, network, do=None):
        self.network, self.do = network, network.encode(do)
        certain = {v: np.eye(network.cards[v])[state] for v, state in self.do.items()}
        self.joint = reference.joint_table(network.intervene(certain), exact=True)
        self.factors = {}  # by name, the text that defines it
        self.shorthand = {}
        self.known = {}

    def value(self, text, states=None):
        for symbol, findings in self.shorthand.items():
            text = text.replace(symbol, findings)
        assert not _TOKEN.sub("", text).strip(), text
        tokens = list(_TOKEN.finditer(text))
        value, end = self._sum(tokens, 0, states or {})
        assert end == len(tokens), text
        return value

    def bare_variables(self, text):
        """The variables that `text`, a single call, leaves without a state."""
        words = re.split(r", | \| ", _TOKEN.fullmatch(text)["inside"] or "")
        return [self.network.variable(w) for w in words if w in self.network.variables]

    def settings(self, variables):
        for states in product(*map(range, self.network.shape(variables))):
            yield dict(zip(variables, states, strict=True))

    def _sum(self, tokens, at, states):
        total, at = self._product(tokens, at, states)
        while at < len(tokens) and tokens[at][0] == "+":
            term, at = self._product(tokens, at + 1, states)
            total += term
        return total, at

    def _product(self, tokens, at, states):
        value, at = self._atom(tokens, at, states)
        while at < len(tokens) and (sign := tokens[at][0]) in "·×/":
            other, at = self._atom(tokens, at + 1, states)
            value = value / other if sign == "/" else value * other if value and other else 0
        return value, at

    def _atom(self, tokens, at, states):
        token = tokens[at]
        if token["number"]:
            cut = "…" in token[0]
            return float(token[0].replace("…", "")) if cut else Fraction(token[0]), at + 1
        if token["over"]:
            over = self.network.select(token["over"].split(","))
            terms = [self._product(tokens, at + 1, states | own) for own in self.settings(over)]
            return sum(value for value, _ in terms), terms[0][1]
        if token["call"] == "P":
            event, _, given = token["inside"].partition(" | ")
            given, intervened = re.subn(r"do\(.*\)", "", given)
            condition = self._assignment(given, states)
            if self.do and not intervened:  # only a CPD is the same with and without the do
                (v,) = self._assignment(event, states)
                assert v not in self.do
                assert set(condition) == set(self.network.parents[v])
                assert all(condition.get(u, state) == state for u, state in self.do.items())
            below = self._mass(condition)
            above = self._mass(condition | self._assignment(event, states))
            return above / below if below else nan, at + 1
        if token["call"]:
            own = self._assignment(token["inside"] or "", states)
            key = token["call"], *own.items()
            if key not in self.known:
                self.known[key] = self.value(self.factors[token["call"]], own)
            return self.known[key], at + 1
        value, at = self._sum(tokens, at + 1, states)
        assert tokens[at][0] == ")"
        return value, at + 1

    def _assignment(self, text, states):
        assignment = {}
        for word in filter(None, text.split(", ")):
            name, _, state = word.partition("=")
            v = self.network.variable(name)
            assignment[v] = self.network.state(v, state) if state else states[v]
        return assignment

    def _mass(self, assignment):
        key = tuple(assignment.get(v) for v in range(len(self.network)))
        if key not in self.known:
            cells = self.joint[*(slice(None) if state is None else state for state in key), ...]
            self.known[key] = cells.sum()
        return self.known[key]


def agree(expected, found):
    """Exactly, unless digits were cut. Anything agrees with what is undefined."""
    if isinstance(expected, float) and isnan(expected):
        return True
    if isinstance(expected, float) or isinstance(found, float):
        return abs(expected - found) <= 2e-4 * expected
    return expected == found
