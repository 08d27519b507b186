"""Reading networks against pgmpy and pyAgrum, and reading tables against pandas."""

import gzip
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import pgmext as px
from pgmext.core import Network
from pgmext.io import find_network, save_network
from pgmext.io.networks.examples import standard_files
from tests.benchmarks.timing import geometric_mean, print_table, race
from tests.networks import forward_sample

ROWS = 1_000_000


def pgmpy_read(format, path):
    from pgmpy import readwrite

    return getattr(readwrite, f"{format.upper()}Reader")(str(path)).get_model()


def against_peers(format, path):
    """Our seconds, pgmpy model included, and how many times longer each peer takes."""
    import pyagrum

    ours = race({"ours": partial(px.read_network, path)})["ours"]
    peers = {
        "pgmpy": partial(pgmpy_read, format, path),
        "agrum": partial(pyagrum.loadBN, str(path)),
    }
    ratios = []
    for name, read in peers.items():
        try:
            ratios.append(race({name: read}, rounds=3 if "x" in format else 1)[name] / ours)
        except Exception:
            ratios.append("refuses it")
    return ours, *ratios


def standard_networks(folder):
    ratios = []
    for name, packed in standard_files().items():
        path = folder / f"{name}.bif"
        path.write_bytes(gzip.decompress(packed.read_bytes()))
        row = against_peers("bif", path)
        ratios.append(row[1])
        yield name, *row
    yield "geometric mean", "", geometric_mean(ratios), ""
    yield "least", "", min(ratios), ""


def other_formats(folder):
    for format, suffix in ("net", "net"), ("xmlbif", "bifxml"), ("xdsl", "xdsl"), ("uai", "uai"):
        # pgmpy's NET and UAI readers take minutes on the larger networks.
        for name in ("asia", "alarm") if format in ("net", "uai") else ("alarm", "munin1"):
            path = folder / f"{name}.{suffix}"
            save_network(find_network(name), path)
            yield format, name, *against_peers(format, path)


def chain(size):
    table = np.random.default_rng(0).dirichlet(np.ones(3), (size, 3))
    parents = [(), *((v,) for v in range(size - 1))]
    names = [f"v{v}" for v in range(size)]
    return Network(names, ["abc"] * size, parents, [table[0, 0], *table[1:]])


def growth(folder):
    networks = chain(2_000), chain(20_000)
    for format in "bif", "net", "xmlbif", "xdsl", "uai":
        paths = [folder / f"chain{len(network)}.{format}" for network in networks]
        for network, path in zip(networks, paths, strict=True):
            save_network(network, path)
        small, large = race({p: partial(px.read_network, p) for p in paths}, rounds=1).values()
        yield format, small, large, large / small


def tables(folder):
    rng, alarm, path = np.random.default_rng(0), find_network("alarm"), folder / "alarm.csv"
    codes = forward_sample(rng, alarm, ROWS // 20)
    for kind, share, model in (
        ("complete", 0, None),
        ("a tenth missing, with the model", 0.1, alarm),
    ):
        codes[rng.random(codes.shape) < share] = -1
        columns = map(pd.Categorical.from_codes, codes, map(list, alarm.states))
        text = pd.DataFrame(dict(zip(alarm.variables, columns, strict=True))).to_csv(index=False)
        header, _, body = text.partition("\n")
        path.write_text(f"{header}\n{body * 20}")
        rivals = {
            "ours": partial(px.read_data, path, model),
            "pandas": partial(pd.read_csv, path, dtype="category"),
        }
        ours, pandas = race(rivals, rounds=2).values()
        yield kind, ours, pandas, ours / pandas


def main():
    warnings.simplefilter("ignore")
    px.example_network("gene")  # importing pgmpy is not what is measured
    peers = ["read_network, s", "pgmpy ÷ ours (target 20)", "pyAgrum ÷ ours"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        print_table(["BIF file", *peers], standard_networks(folder))
        print_table(["format", "network", *peers], other_formats(folder))
        print_table(["format", "2,000 nodes, s", "20,000 nodes, s", "ratio"], growth(folder))
        header = [f"{ROWS:,} rows of alarm", "read_data, s", "read_csv, s", "ratio (target 1.5)"]
        print_table(header, tables(folder))


if __name__ == "__main__":
    main()
