"""The wall time of each command on a small and a large input, start-up included.

    python -m tests.benchmarks.commands [COMMAND ...]

`explore` runs until it is stopped, and has a benchmark of its own.
"""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from pgmext.engine import LabelledInference
from pgmext.io import find_network
from tests.benchmarks.timing import print_table

# The small and the large arguments. FINDINGS are 40 of munin's, and the data is drawn from alarm.
COMMANDS = {
    "adjust": ("asia lung dysp", "munin DIFFN_TYPE R_MEDD2_AMP_WD"),
    "check": ("asia", "alarm"),
    "convert": ("asia asia.xdsl", "munin munin.xdsl"),
    "course": ("inference", "--report course.html"),
    "decide": ("asia --on lung", "munin --on DIFFN_TYPE --given FINDINGS"),
    "derive": ("gene A=active --given C=active", "alarm HYPOVOLEMIA=TRUE --given CVP=LOW"),
    "diff": ("asia asia", "munin munin"),
    "doctor": ("",),
    "dsep": ("asia tub smoke --given dysp", "munin DIFFN_TYPE DIFFN_SEV --given R_MEDD2_AMP_WD"),
    "evaluate": ("alarm 2000.csv --target BP", "alarm 20000.csv --target BP"),
    "explain": ("gene A --given C=active", "munin DIFFN_TYPE --given FINDINGS"),
    "fit": ("alarm 2000-incomplete.csv", "alarm 20000-incomplete.csv"),
    "learn": ("2000.csv", "20000.csv"),
    "marginals": ("asia --given xray=yes", "munin --given FINDINGS"),
    "mpe": ("gene --given C=active", "munin --given FINDINGS"),
    "polyfit": ("20000-points.csv --x x --y y", "200000-points.csv --x x --y y"),
    "predict": ("alarm 2000-incomplete.csv --impute", "alarm 20000-incomplete.csv --impute"),
    "reconstruct": ("--size 32 --budget 5", "--size 96 --budget 13"),
    "sample": ("alarm --rows 10000", "alarm --rows 100000"),
    "sheet": ("gene A=active --given C=active", "alarm HYPOVOLEMIA=TRUE --given CVP=LOW"),
}


def write_data(folder):
    """The files that `COMMANDS` names. Incomplete ones lack a tenth of their cells."""
    rng, alarm = np.random.default_rng(0), LabelledInference(find_network("alarm"))
    for rows in (2000, 20_000):
        data = alarm.sample(rows)
        data.to_csv(folder / f"{rows}.csv", index=False)
        incomplete = data.mask(rng.random(data.shape) < 0.1)
        incomplete.to_csv(folder / f"{rows}-incomplete.csv", index=False)
        x = rng.uniform(-2, 2, 10 * rows)
        points = pd.DataFrame({"x": x, "y": rng.normal(x**3 - x)})
        points.to_csv(folder / f"{len(x)}-points.csv", index=False)


def munin_findings():
    network = find_network("munin")
    case = LabelledInference(network).sample(1).iloc[0]
    leaves = [name for v, name in enumerate(network.variables) if not network.children[v]]
    return " ".join(f"{name}={case[name]}" for name in leaves[::4][:40])


def seconds(line, folder):
    start = time.perf_counter()
    command = [sys.executable, "-m", "pgmext", *line.split()]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode > 1 or "Traceback" in done.stderr:  # 1 is a check that disagrees
        sys.exit(f"pgmext {line} failed: {done.stderr}")
    return time.perf_counter() - start


def row(name, findings, folder):
    cells = [f"`{name}`"]
    for arguments in COMMANDS[name]:
        line = f"{name} {arguments}".replace("FINDINGS", findings)
        cells += [arguments and f"`{arguments}`", seconds(line, folder)]
    return cells + [""] * (5 - len(cells))


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        write_data(Path(folder))
        findings = munin_findings()
        rows = (row(name, findings, folder) for name in sys.argv[1:] or COMMANDS)
        print_table(["command", "small", "s", "large", "s"], rows)
