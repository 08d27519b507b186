"""NetworkClassifier against tuned logistic regression and pyAgrum's TAN classifier.

    python -m tests.benchmarks.prediction speed [ROWS]
    python -m tests.benchmarks.prediction loss [TABLE ...]

It needs PGMEXT_REFERENCE_DATA, pyAgrum and statsmodels. The rivals' losses take minutes, so they
are kept in the temporary folder: delete the file that `CACHE` names to compute them again.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegressionCV
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import pgmext as px
from tests.benchmarks.timing import geometric_mean, print_table, race

DATA = Path(os.environ.get("PGMEXT_REFERENCE_DATA", "")) / "data"
CACHE = Path(tempfile.gettempdir()) / "pgmext-prediction-rivals.json"


def from_file(name, target=None, dtype=None):
    data = pd.read_csv(DATA / f"{name}.csv", dtype=dtype)
    target = target or data.columns[-1]
    data = data[data.groupby(target)[target].transform("size") >= 5]  # a row for every fold
    return data.drop(columns=target), data[target]


def from_sklearn(name):
    return getattr(datasets, f"load_{name}")(return_X_y=True, as_frame=True)


def diabetes():
    X, y = datasets.load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    return X.astype({"sex": str}), y > y.median()


def from_statsmodels(name, target, nominal=(), drop=()):
    import statsmodels.datasets

    data = getattr(statsmodels.datasets, name).load_pandas().data
    return data.drop(columns=[target, *drop]).astype(dict.fromkeys(nominal, str)), data[target] > 0


DEVELOPMENT = {
    "heart": lambda: from_file("heart"),
    "titanic": lambda: from_file("titanic"),
    "breast-cancer": lambda: from_file("breast-cancer"),
    "house-votes-84": lambda: from_file("house-votes-84"),
    "mushroom": lambda: from_file("mushroom"),
    "sachs": lambda: from_file("sachs", "pka", str),
    "wine": lambda: from_sklearn("wine"),
    "wdbc": lambda: from_sklearn("breast_cancer"),
    "digits": lambda: from_sklearn("digits"),
    "diabetes": diabetes,
    "fair": lambda: from_statsmodels("fair", "affairs", ["occupation", "occupation_husb"]),
}
HELD_BACK = {  # not looked at until the classifier's settings were fixed
    "primary-tumor": lambda: from_file("primary-tumor"),
    "iris": lambda: from_sklearn("iris"),
    "anes96": lambda: from_statsmodels("anes96", "vote", ["PID"], ["popul"]),
    "randhie": lambda: from_statsmodels("randhie", "mdvis", ["idp", "hlthg", "hlthf", "hlthp"]),
    "modechoice": lambda: from_statsmodels("modechoice", "choice", ["mode"], ["individual"]),
    "ccard": lambda: from_statsmodels("ccard", "OWNRENT"),
}
TABLES = DEVELOPMENT | HELD_BACK


def network(X, y, test):
    return px.NetworkClassifier().fit(X, y).predict_proba(test)


def logistic(X, y, test):
    """The ridge is tuned by log loss on inner folds. It is also told which values are missing."""
    numeric = list(X.select_dtypes("number"))
    texts = dict.fromkeys(X.columns.drop(numeric), str)
    columns = make_column_transformer(
        (
            make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler()),
            numeric,
        ),
        (OneHotEncoder(handle_unknown="ignore"), list(texts)),
    )
    tuned = LogisticRegressionCV(Cs=np.logspace(-3, 4, 15), scoring="neg_log_loss", max_iter=1000)
    fitted = make_pipeline(columns, tuned).fit(X.astype(texts), y)
    return fitted.predict_proba(test.astype(texts))


def tan(X, y, test):
    """pyAgrum, with Laplace smoothing and no threshold to distort its probabilities.

    It stops at a missing or unseen value, so those are filled in for it.
    """
    from pyagrum.skbn import createBNClassifier

    X, test = X.copy(), test.copy()
    for name in X:
        if X[name].dtype.kind in "iuf" and X[name].nunique() > 25:
            median, low, high = X[name].quantile([0.5, 0, 1])
            X[name], test[name] = X[name].fillna(median), test[name].fillna(median).clip(low, high)
        else:
            X[name], seen = ("s" + part[name].astype(str).fillna("missing") for part in (X, test))
            test[name] = seen.where(seen.isin(X[name]), X[name].mode()[0])
    classifier = createBNClassifier(learningMethod="TAN", prior="Smoothing", priorWeight=1)
    classifier.fit(X, pd.Series([f"c{code:02}" for code in y], X.index, name="class"))
    classifier.threshold_ = 0.5
    return classifier.predict_proba(test)


def loss(predict, table):
    X, y = TABLES[table]()
    classes, y = np.unique(y, return_inverse=True)
    probabilities = np.empty((len(y), len(classes)))
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(X, y):
        probabilities[test] = predict(X.iloc[train], y[train], X.iloc[test])
    return log_loss(y, probabilities)


def rivals(table):
    known = json.loads(CACHE.read_text()) if CACHE.exists() else {}
    if table not in known:
        with warnings.catch_warnings(action="ignore"):
            known[table] = [loss(logistic, table), loss(tan, table)]
        CACHE.write_text(json.dumps(known))
    return known[table]


def compare_losses(*tables):
    losses = {table: [loss(network, table), *rivals(table)] for table in tables or TABLES}
    rows = [[table, "yes" * (table in HELD_BACK), *row] for table, row in losses.items()]
    print_table(["table", "held back", "pgmext", "logistic regression", "pyAgrum's TAN"], rows)
    groups = {
        "all": list(losses),
        "held back": [table for table in losses if table in HELD_BACK],
        "all but mushroom": [table for table in losses if table != "mushroom"],
    }
    rows = [
        [
            name,
            *(geometric_mean(losses[t][0] / losses[t][rival] for t in group) for rival in (1, 2)),
        ]
        for name, group in groups.items()
        if group
    ]
    print_table(["geometric mean of the ratios", "to logistic regression", "to TAN"], rows)


def compare_speed(rows="100000"):
    X, y = datasets.make_classification(int(rows), 20, n_informative=10, random_state=0)
    X = pd.DataFrame(X).add_prefix("x")
    X[X.columns[:8]] = X[X.columns[:8]].round().clip(-2, 2).astype(str)
    seconds = race({run: lambda run=run: run(X, y, X) for run in (network, tan)}, rounds=1)
    row = [seconds[network], seconds[tan], seconds[tan] / seconds[network]]
    print_table([f"fit and predict {len(X):,} rows: pgmext, s", "pyAgrum, s", "ratio"], [row])

    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        for words in ("learn --output heart.bif", "evaluate --report heart.html"):
            command = [*words.split(), DATA / "heart.csv", "--target", "disease"]
            subprocess.run(
                [sys.executable, "-m", "pgmext", *command],
                cwd=folder,
                check=True,
                capture_output=True,
            )
        print_table(
            ["heart.csv to a model and its evaluation page, s"], [[time.perf_counter() - start]]
        )


if __name__ == "__main__":
    job, *arguments = sys.argv[1:] or ["speed", "20000"]
    {"speed": compare_speed, "loss": compare_losses}[job](*arguments)
