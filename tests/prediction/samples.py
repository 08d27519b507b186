"""Made-up patients whose true risk is known."""

import numpy as np
import pandas as pd


def patients(rows=400, seed=0, missing=0.0):
    rng = np.random.default_rng(seed)
    age, sex = rng.integers(30, 80, rows), rng.choice(["female", "male"], rows)
    pressure = (90 + 0.7 * age + rng.normal(0, 6, rows)).round(1)
    data = pd.DataFrame({"age": age, "sex": sex, "pressure": pressure})
    ill = np.where(rng.random(rows) < risk(data), "yes", "no")
    return data.mask(rng.random(data.shape) < missing).assign(ill=ill)


def risk(data):
    return 1 / (1 + np.exp(-(0.08 * (data["age"] - 60) + (data["sex"] == "male"))))


def split(data):
    return data.drop(columns="ill"), data["ill"]
