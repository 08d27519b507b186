"""The scores of a set of predictions, and their report."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import entr
from sklearn import metrics

from pgmext.core import Floats, Integers, count_of, listing, printable, shortened
from pgmext.report import Blocks, Figure, Heading, Picture, Reportable, Table, new_figure
from pgmext.report.pictures import BLUE, GREY, PALETTE

_GROUPS = 10  # of a calibration plot


@dataclass(eq=False)
class Evaluation(Reportable):
    """How well a target was predicted.

    Attributes
    ----------
    log_loss : float
        The mean of minus the natural logarithm of the true class's probability.
    auc : float
        The area under the ROC curve: with over two classes, that of each against the rest,
        weighted by their frequencies. NaN if the rows show only one.
    accuracy : float
    base_log_loss, base_accuracy : float
        Of giving every row the classes' frequencies among the scored rows.
    confusion : DataFrame
        Rows counted by true class (down) and most probable class (across).
    folds : int or None
        None where the model was not learned here.
    probabilities : DataFrame
        Each scored row's prediction.
    """

    target: Hashable = field(init=False)
    rows: float = field(init=False)
    folds: int | None
    log_loss: float = field(init=False)
    auc: float = field(init=False)
    accuracy: float = field(init=False)
    base_log_loss: float = field(init=False)
    base_accuracy: float = field(init=False)
    confusion: pd.DataFrame = field(init=False)
    notes: list[str]
    probabilities: pd.DataFrame = field(repr=False)
    _truth: Integers  # each row's class, by its position among the columns of `probabilities`
    _weights: Floats
    _captions: pd.Index  # those columns and their name, as a reader should see them

    def __post_init__(self) -> None:
        p, classes = self.probabilities.to_numpy().clip(0, 1), self.probabilities.columns
        truth, weights, labels = self._truth, self._weights, np.arange(len(classes))
        counts = metrics.confusion_matrix(truth, p.argmax(1), labels=labels, sample_weight=weights)
        self.confusion = pd.DataFrame(counts, classes.rename("true"), classes.rename("predicted"))
        self.target, self.rows = classes.name, float(weights.sum())
        self.log_loss = float(metrics.log_loss(truth, p, labels=labels, sample_weight=weights))
        self.accuracy = float(counts.trace() / counts.sum())
        rates = counts.sum(axis=1) / counts.sum()
        self.base_log_loss, self.base_accuracy = float(entr(rates).sum()), float(rates.max())
        shown = np.flatnonzero((rates > 0) & (np.count_nonzero(rates) > 1))
        areas = [metrics.roc_auc_score(truth == c, p[:, c], sample_weight=weights) for c in shown]
        self.auc = float(np.average(areas, weights=rates[shown])) if areas else np.nan
        if len(ruled_out := truth[p[np.arange(len(p)), truth] == 0]):
            self.notes.append(
                f"The true class ({listing(self._captions[np.unique(ruled_out)])}) had probability "
                f"zero in {count_of(len(ruled_out), 'row')}. The log loss of such a row is "
                "infinite, and is counted as 36."
            )

    def _blocks(self) -> Blocks:
        rows, classes = count_of(round(self.rows), "row"), self._captions
        yield Heading(f"Predictions of {classes.name}")
        if self.folds:
            yield f"Scored {rows} in {count_of(self.folds, 'fold')}, by models that never saw them."
        else:
            caveat = "If it learned from any of them, these figures flatter it."
            yield f"Scored {rows} with the model as given. {caveat}"
        areas = ["–", "–"] if np.isnan(self.auc) else [f"{self.auc:.3f}", "0.500"]
        scores = [
            ["log loss", f"{self.log_loss:.3f}", f"{self.base_log_loss:.3f}", "lower"],
            ["AUC", *areas, "higher"],
            ["accuracy", f"{self.accuracy:.3f}", f"{self.base_accuracy:.3f}", "higher"],
        ]
        yield Table(["", "model", "base rate", "better is"], scores)
        if self.log_loss >= self.base_log_loss:
            yield "By log loss the model is no better than the base rate."
        yield from self.notes
        counts = self.confusion.set_axis(classes).map(lambda n: f"{n:,.1f}".removesuffix(".0"))
        yield Table(["true \\ predicted", *classes], counts.itertuples())
        caption = "ROC and calibration. The dashed lines are chance, and perfect calibration."
        yield Figure(caption, self.plot)

    def plot(self) -> Picture:
        """ROC curves of the six commonest classes, and how often predictions came true."""
        figure = new_figure(8, 4)
        roc, calibration = figure.subplots(1, 2)
        p, classes, weights = self.probabilities.to_numpy(), self._captions, self._weights
        hits = self._truth[:, None] == np.arange(len(classes))
        chosen = [1] if len(classes) == 2 else np.argsort(-(weights @ hits), kind="stable").tolist()
        names = [shortened(printable(f"{classes.name}={name}"), 30) for name in classes]
        for c, colour in zip(chosen, PALETTE, strict=False):
            if 0 < hits[:, c].sum() < len(hits):
                x, y, _ = metrics.roc_curve(hits[:, c], p[:, c], sample_weight=weights)
                roc.plot(x, y, color=colour, label=f" {names[c]} (AUC {metrics.auc(x, y):.2f})")
        if roc.lines:
            roc.legend(loc="lower right", frameon=False, fontsize=9)
        roc.set(title="ROC", xlabel="false positive rate", ylabel="true positive rate")
        said, happened, margins = _calibration(p[:, chosen], hits[:, chosen], weights)
        calibration.errorbar(said, happened, margins, fmt="o", ms=4, lw=1, color=BLUE)
        calibration.set(
            title="Calibration, with 95% intervals",
            xlabel=f"predicted probability of {names[1] if len(classes) == 2 else 'each class'}",
            ylabel="observed frequency",
        )
        for axes in (roc, calibration):
            axes.plot([0, 1], [0, 1], "--", color=GREY, lw=1, zorder=0)
            axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
            axes.spines[["top", "right"]].set_visible(False)
        return figure


def _calibration(p: Floats, hits: Any, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """For each tenth of the scale: the mean prediction, the frequency, and Wilson's margins of it.

    scikit-learn's `calibration_curve` takes no weights, and gives no counts.
    """
    groups = np.minimum(p * _GROUPS, _GROUPS - 1).astype(int).ravel()
    terms = (weights[:, None] * x for x in (np.ones_like(p), p, hits))
    sums = np.array([np.bincount(groups, x.ravel()) for x in terms])
    rows, predicted, observed = sums[:, sums[0] > 0]
    frequency, z = observed / rows, 1.96
    centre = (observed + z**2 / 2) / (rows + z**2)
    half = z * np.sqrt(observed * (1 - frequency) + z**2 / 4) / (rows + z**2)
    margins = np.abs([centre - half - frequency, centre + half - frequency])
    return predicted / rows, frequency, margins
