"""The data that the solutions learn from, and the loss that they decide by."""

import numpy as np
import pandas as pd


def gene_data() -> pd.DataFrame:
    """Passerini's twelve observations of the genes A, B and C.

    Examples
    --------
    >>> gene_data()["A"].value_counts().to_dict()
    {'inactive': 8, 'active': 4}
    """
    rows = (
        1 * [("active", "active", "active")]
        + 2 * [("active", "inactive", "active")]
        + 1 * [("active", "inactive", "inactive")]
        + 1 * [("inactive", "active", "active")]
        + 1 * [("inactive", "active", "inactive")]
        + 6 * [("inactive", "inactive", "inactive")]
    )
    return pd.DataFrame(rows, columns=["A", "B", "C"])


def incomplete_data() -> pd.DataFrame:
    """Twelve synthetic rows of A and B, in half of which B is missing.

    Examples
    --------
    >>> int(incomplete_data()["B"].isna().sum())
    6
    """
    rows = 4 * [(0, 0)] + 2 * [(1, 1)] + 6 * [(1, None)]
    return pd.DataFrame(rows, columns=["A", "B"], dtype="Int64")


def gene_loss() -> pd.DataFrame:
    """A made-up loss for treating a patient or waiting, by the state of gene A.

    Examples
    --------
    >>> int(gene_loss().loc["wait", "active"])
    10
    """
    loss = pd.DataFrame({"active": [2, 10], "inactive": [4, 0]}, index=["treat", "wait"])
    return loss.rename_axis(columns="A")


def noisy_cubic(points: int = 15, noise: float = 0.2, seed: int = 0) -> pd.DataFrame:
    """Synthetic points on y = 3x³ − 2x + 0.5 from −1 to 1, with Gaussian noise.

    Examples
    --------
    >>> noisy_cubic(3, noise=0)["y"].tolist()
    [-0.5, 0.5, 1.5]
    """
    x = np.linspace(-1, 1, points)
    return pd.DataFrame(
        {"x": x, "y": np.random.default_rng(seed).normal(3 * x**3 - 2 * x + 0.5, noise)}
    )
