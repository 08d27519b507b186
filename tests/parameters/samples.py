"""Data for the learning tests and benchmarks."""

from pathlib import Path

import numpy as np
import pandas as pd

from pgmext.bridge import decode_frame
from pgmext.core import MISSING, Dataset
from tests.networks import forward_sample

GENES = Path(__file__).parents[1] / "inputs" / "genes.csv"


def gene_rows():
    """The lecture's twelve rows."""
    return pd.read_csv(GENES)


def as_frame(network, codes):
    return decode_frame(Dataset(network.variables, network.states, codes))


def sample_frame(rng, network, rows, missing=0.0):
    """Rows drawn from the network, with a share of the cells removed at random."""
    codes = forward_sample(rng, network, rows)
    return as_frame(network, np.where(rng.random(codes.shape) < missing, MISSING, codes))


def in_chunks(frame, size):
    return [frame.iloc[start : start + size] for start in range(0, len(frame), size)]


def flat(cpds):
    return np.concatenate(list(cpds), axis=None)
