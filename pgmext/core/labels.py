"""Users' names for variables and states, and their integer codes."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from difflib import get_close_matches
from functools import cached_property
from typing import Self

from pgmext.core.errors import PgmextError
from pgmext.core.wording import listing

_HALF_WIDTH = {ord("−"): ord("-")} | {code + 0xFEE0: code for code in range(0x21, 0x7F)}


def plain(text: str) -> str:
    """Text with single spaces, composed accents and no full-width letters or typographic minus."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).translate(_HALF_WIDTH)
    return " ".join(text.split())


def fold(label: object) -> str:
    """What is left of a label when letter case, spacing and a closing full stop do not count.

    >>> fold(" Very  LOW.")
    'very low'
    """
    text = plain(str(label)).casefold()
    return text.removesuffix(".") or text


def suggestion(label: object, known: Sequence[Hashable]) -> str:
    """A sentence that offers the known labels nearest to `label`; empty if none is near."""
    spelled = [(str(other).casefold(), other) for other in known]
    near = get_close_matches(str(label).casefold(), {text for text, _ in spelled})
    offers = [repr(other) for match in near for text, other in spelled if text == match]
    return f" Did you mean {' or '.join(offers)}?" if offers else ""


def unknown(label: object, known: Sequence[Hashable], kind: str, where: str = "") -> PgmextError:
    """The error for a `label` that is not among the `known` ones.

    >>> print(unknown("activ", ["on", "active"], "state", " for variable 'C'"))
    Unknown state 'activ' for variable 'C'. Did you mean 'active'? States: on, active.
    >>> print(unknown(3, [0, 1], "class"))
    Unknown class 3. Classes: 0, 1.
    """
    kinds = f"{kind}es" if kind.endswith("s") else f"{kind}s"
    return PgmextError(
        f"Unknown {kind} {label!r}{where}.{suggestion(label, known)} "
        f"{kinds.capitalize()}: {listing(known)}."
    )


class Labels(tuple[Hashable, ...]):
    """Distinct labels in their declared order. A label's code is its position.

    A label is also found by its spelling where that is unambiguous, because files and command
    lines turn the state ``1`` into ``"1"``, and pandas turns ``"1"`` into ``1.0`` and ``"TRUE"``
    into ``True``.

    >>> doses = Labels([10, 20])
    >>> doses.find(20), doses.find("20"), doses.find(1)
    (1, 1, None)
    """

    def __new__(cls, labels: Iterable[Hashable] = ()) -> Self:
        return labels if isinstance(labels, cls) else super().__new__(cls, labels)

    @cached_property
    def codes(self) -> dict[Hashable, int]:
        return {label: code for code, label in enumerate(self)}

    @cached_property
    def _by_spelling(self) -> dict[Hashable, int]:
        return self.codes_by(_spelling)

    @cached_property
    def _by_fold(self) -> dict[Hashable, int]:
        return self.codes_by(fold)

    def codes_by(self, key: Callable[[Hashable], Hashable]) -> dict[Hashable, int]:
        """The codes by each label's `key`, where no other label has the same."""
        keys = list(map(key, self))
        uses = Counter(keys)
        return {value: code for code, value in enumerate(keys) if uses[value] == 1}

    def find(self, label: object) -> int | None:
        """The code of `label`, or None."""
        try:
            return self.codes[label]
        except KeyError:
            return None if label is None else self._by_spelling.get(_spelling(label))
        except TypeError:  # unhashable, so not a label
            return None

    def find_in_any_case(self, label: object) -> int | None:
        """The code of `label`, or of the only label with the same `fold`."""
        code = self.find(label)
        return self._by_fold.get(fold(label)) if code is None else code

    def respell(self, names: Sequence[Hashable]) -> list[Hashable]:
        """Each name as the label that it stands for, in any case, or else as it is.

        A label that one name spells exactly is not given to another.

        >>> Labels(["Age", "T"]).respell(["AGE", "T", "t", "id"])
        ['Age', 'T', 't', 'id']
        """
        exact = list(map(self.find, names))
        taken = set(exact)
        spare = {text: code for text, code in self._by_fold.items() if code not in taken}
        pairs = zip(names, exact, strict=True)
        codes = [(name, spare.get(fold(name)) if code is None else code) for name, code in pairs]
        return [name if code is None else self[code] for name, code in codes]

    def code(self, label: object, kind: str, where: str = "") -> int:
        """The code of `label`, or an error that lists the near matches."""
        code = self.find(label)
        if code is None:
            raise unknown(label, self, kind, where)
        return code

    def require_distinct(self, kind: str, where: str = "") -> None:
        if len(self.codes) < len(self):
            repeated, _ = Counter(self).most_common(1)[0]
            raise PgmextError(f"The {kind} {repeated!r} appears more than once{where}.")


def _spelling(label: object) -> str:
    text = str(int(label) if isinstance(label, float) and label.is_integer() else label)
    if re.fullmatch(r"-?\d+\.0+", text):
        return text.partition(".")[0]
    return text.lower() if text.lower() in ("true", "false") else text
