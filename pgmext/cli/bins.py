"""``--bins`` and ``--cuts``, for the commands that learn from columns of numbers."""

from itertools import product
from typing import Annotated, Any

import typer

from pgmext.core import Labels, PgmextError

BinsOption = Annotated[
    list[str] | None,
    typer.Option(
        "--bins",
        metavar="[COLUMN=]N ...",
        help="How many bins to discretize numbers into: 4, or 10 for a classifier. "
        "COLUMN=none keeps a column's values as its states.",
    ),
]
CutsOption = Annotated[
    list[str] | None,
    typer.Option("--cuts", metavar="COLUMN=X,Y ...", help="Cut points of your own."),
]
WeightsOption = Annotated[
    str | None,
    typer.Option("--weights", metavar="COLUMN", help="The column of how many rows each counts as."),
]
_FORMS = {"--bins": "N, COLUMN=N or COLUMN=none", "--cuts": "COLUMN=X,Y"}


def parse_bins(columns: Any, bins: list[str] | None, cuts: list[str] | None) -> dict[str, Any]:
    """The two options as keyword arguments of `bin_columns`.

    >>> parse_bins(["age", "hour"], ["3", "hour=none"], ["Age=40,62.5"])
    {'default': 3, 'bins': {'hour': None, 'age': [40.0, 62.5]}}
    """
    chosen: dict[Any, Any] = {}
    for flag, word in [*product(["--bins"], bins or ()), *product(["--cuts"], cuts or ())]:
        name, _, text = word.rpartition("=")
        if (column := column_named(columns, name) if name else None) in chosen:
            raise PgmextError(f"The bins of {name or 'the other columns'} are given twice.")
        try:
            if flag == "--bins":
                chosen[column] = None if name and text == "none" else int(text)
            elif name:
                chosen[column] = list(map(float, text.split(",")))
            else:
                raise ValueError
        except ValueError:
            raise PgmextError(f"Expected {_FORMS[flag]} after {flag}, not {word!r}.") from None
    return ({"default": chosen.pop(None)} if None in chosen else {}) | {"bins": chosen}


def column_named(columns: Any, word: str) -> Any:
    """The column that `word` names, in any letter case that leaves no doubt."""
    names = Labels(columns)
    return names[names.code(names.respell([word])[0], "column")]
