"""A loss as a spreadsheet holds it."""

from collections.abc import Hashable, Sequence

import pandas as pd

from pgmext.bridge import label_index
from pgmext.core import Labels, Network, PgmextError, listing


def loss_from_sheet(
    sheet: pd.DataFrame, network: Network, on: Sequence[Hashable], sets: Hashable | None = None
) -> pd.DataFrame:
    """The loss matrix that `decide` takes.

    The actions are in the column named "action", or else in the first. Beside it is either a column
    for each state of the one variable in `on`, or a column for each variable and one more for the
    loss. Names are matched whatever their letter case, where that leaves no doubt.

    >>> coin = Network(["Coin"], [["heads", "tails"]], [[]], [[0.5, 0.5]])
    >>> sheet = pd.DataFrame({"action": "bet", "coin": ["Heads", "Tails"], "loss": [-1, 1]})
    >>> loss_from_sheet(sheet, coin, ["Coin"])
    Coin    heads  tails
    action
    bet        -1      1
    """
    variables = network.select(on)
    names = Labels(network.labels(variables))
    first = sheet.columns[Labels(sheet.columns).find_in_any_case("action") or 0]
    if sheet[first].isna().any():
        raise PgmextError(f"A row of the loss has no action in the column {first!r}.")
    actions = list(sheet[first])
    if sets is not None:
        actions = [_respelled(action, network.states[network.variable(sets)]) for action in actions]
    body = sheet.drop(columns=first)
    headings = names.respell(list(body.columns))
    others = [index for index, heading in enumerate(headings) if heading not in names]

    if len(others) == 1 and set(names) <= set(headings) and len(headings) == len(names) + 1:
        levels = [
            [_respelled(cell, network.states[v]) for cell in body.iloc[:, headings.index(name)]]
            for v, name in zip(variables, names, strict=True)
        ]
        rows = pd.MultiIndex.from_arrays([actions, *levels], names=["action", *names])
        if rows.has_duplicates:
            action, *states = rows[rows.duplicated()][0]
            raise PgmextError(f"The loss has two rows for {action!r} and {listing(states)}.")
        losses = body.iloc[:, others[0]].set_axis(rows)
        return losses.unstack(list(range(1, rows.nlevels))).loc[rows.unique(0)]

    if len(names) > 1:
        raise PgmextError(
            f"A loss on several variables needs the columns action, {listing(names)} and loss. "
            f"This one has {listing(sheet.columns)}."
        )
    columns = label_index(network.states[variables[0]].respell(list(body.columns)), names[0])
    return body.set_axis(label_index(actions, "action")).set_axis(columns, axis=1)


def _respelled(word: Hashable, labels: Labels) -> Hashable:
    """The label that `word` stands for; itself if there is none, or more than one."""
    code = labels.find_in_any_case(word)
    return word if code is None else labels[code]
