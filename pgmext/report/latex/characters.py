"""Any text in the characters and commands that every TeX engine knows."""

import re
import unicodedata
from functools import cache

from pgmext.core import printable

_TEXT = str.maketrans(
    {mark: "\\" + mark for mark in "#$%&_{}"}
    | {mark: f"{{{mark}}}" for mark in "[]*"}  # a line break would take them as its options
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}"}
    | {"|": r"\textup{\textbar}"}  # in italics it would pass for a slash
    | {"`": r"\textasciigrave{}", '"': r"\textquotedbl{}", "\N{ZERO WIDTH SPACE}": r"\wordbreak{}"}
)
_MATH = (
    {mark: "\\" + mark for mark in "#%&_{}"}
    | {mark: f"{{{mark}}}" for mark in "<>[]"}
    | {"$": r"{\$}", "\\": r"{\backslash}", "~": r"{\sim}", "^": r"{\wedge}"}
    | {"|": r"{\vert}", "*": r"{\ast}", "`": r"\grave{\;}", '"': "{''}"}
)
_MATH_SPECIAL = re.compile(f"([{re.escape(''.join(_MATH))}])")

# What all three engines read as it is, given the preamble's fonts.
_NATIVE = re.compile(r"[¡-¬®-ĥĨ-ķĹ-ľŁ-ňŊ-ťŨ-ž–—‘’“”„†‡•…‰€™]")
_LIGATURE = re.compile(r"([-',])(?=\1)")
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307", "`'^~=u.", strict=True))
_ACCENTS |= dict(zip("\u0308\u030a\u030b\u030c\u0323\u0331", '"rHvdb', strict=True))
_SYMBOLS = {
    pair[0]: "\\" + pair[1:]
    for pair in """
    αalpha βbeta γgamma δdelta εvarepsilon ϵepsilon ζzeta ηeta θtheta ιiota κkappa λlambda μmu
    νnu ξxi πpi ρrho σsigma ςvarsigma τtau υupsilon φvarphi ϕphi χchi ψpsi ωomega ΓGamma ΔDelta
    ΘTheta ΛLambda ΞXi ΠPi ΣSigma ΥUpsilon ΦPhi ΨPsi ΩOmega →rightarrow ←leftarrow ↑uparrow
    ↓downarrow ↔leftrightarrow ⇒Rightarrow ⇐Leftarrow ⇔Leftrightarrow ↦mapsto ≤leq ≥geq ≠neq
    ≈approx ≡equiv ∼sim ∝propto ≪ll ≫gg ∈in ∉notin ⊂subset ⊆subseteq ∪cup ∩cap ∅emptyset
    ∧wedge ∨vee ∀forall ∃exists ∑Sigma ∏Pi ∫smallint √surd ∂partial ∇nabla ∞infty ⊥perp ∣mid
    ‖Vert ⋅cdot ∗ast ∘circ ⋯cdots ⟨langle ⟩rangle ℓell ✓checkmark ✗times ★bigstar █blacksquare
    """.split()  # noqa: SIM905
}
_SYMBOLS |= {"−": "-", "′": "'", "⫫": r"\perp\!\!\!\perp", "ο": "o"}
_SYMBOLS |= {
    greek: rf"\mathrm{{{latin}}}"
    for greek, latin in zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧ", "ABEZHIKMNOPTX", strict=True)
}


def escape(text: str) -> str:
    r"""Text-mode LaTeX that shows `text` as it is, once `spell` has been over it.

    >>> print(escape("5% of [a_b]"))
    5\% of {[}a\_b{]}
    """
    return printable(text).translate(_TEXT)


def escape_math(text: str) -> str:
    r"""The same for math mode. MathJax reads no commands inside ``\text``, so none go there.

    >>> print(escape_math("dose_1 <5"))
    \text{dose}\_\text{1 }{<}\text{5}
    """
    parts = filter(None, _MATH_SPECIAL.split(printable(text)))
    return "".join(_MATH.get(part) or rf"\text{{{part}}}" for part in parts)


def spell(source: str) -> str:
    r"""Replace what pdflatex cannot read, and keep two hyphens from becoming a dash.

    >>> print(spell("é → ş₂"))
    é \ensuremath{{\rightarrow}} ş\textsubscript{2}
    """
    source = _LIGATURE.sub(r"\1{\\kern0pt}", unicodedata.normalize("NFC", source))
    return re.sub(r"[^\x00-\x7f]", lambda match: _character(match[0]), source)


def breakable(text: str, longest: int = 40) -> str:
    r"""Escape `text`. TeX breaks no word, so offer it a last resort every `longest` characters.

    >>> print(breakable("50% abcdefg", 3))
    50\% abc\wordbreak{}def\wordbreak{}g
    """
    run = rf"(\S{{{longest}}})(?=\S)"
    return escape(re.sub(run, "\\1\N{ZERO WIDTH SPACE}", unicodedata.normalize("NFC", text)))


@cache
def _character(character: str) -> str:
    if character.isascii():
        return escape(character)
    if _NATIVE.match(character):
        return character
    if character in _SYMBOLS:
        return rf"\ensuremath{{{{{_SYMBOLS[character]}}}}}"
    if character.isspace():
        return "~"
    kind = unicodedata.decomposition(character).partition(" ")[0]
    if kind in ("<super>", "<sub>"):
        plain = "".join(map(_character, unicodedata.normalize("NFKC", character)))
        return rf"\text{kind.strip('<>')}script{{{plain}}}"
    base, *marks = list(unicodedata.normalize("NFD", character))
    if marks and (base.isascii() or base in _SYMBOLS) and set(marks) <= _ACCENTS.keys():
        source = _character(base)
        # TeX cannot put an accent above a letter that already has one below.
        for mark in sorted(marks, key=unicodedata.combining, reverse=True):
            source = rf"\{_ACCENTS[mark]}{{{source}}}"
        return source
    return rf"\anychar{{{ord(character):04X}}}"
