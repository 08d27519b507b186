"""What every benchmark shares: one thread, rivals timed in turn, a Markdown table."""

import os
import resource
import time
from statistics import geometric_mean

from threadpoolctl import threadpool_limits

__all__ = ["clock", "geometric_mean", "print_table", "race", "with_mean"]

os.environ.setdefault("NUMBA_NUM_THREADS", "1")


def clock():
    """Processor seconds used by this process and the children that it has waited for."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def race(rivals, rounds=3):
    """The best seconds of each callable in `rivals`, run in turn so that noise hits all alike."""
    best = dict.fromkeys(rivals, float("inf"))
    with threadpool_limits(1):
        for _ in range(rounds):
            for name, run in rivals.items():
                start = clock()
                run()
                best[name] = min(best[name], clock() - start)
    return best


def print_table(header, rows):
    """Print rows as they come."""
    print("\n|", " | ".join(header), "|\n|" + "---|" * len(header))
    for row in rows:
        cells = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row)
        print("|", " | ".join(cells), "|", flush=True)


def with_mean(rows):
    """Named rows, and then the geometric mean of each column. A false cell was not measured."""
    measured = []
    for name, *cells in rows:
        measured.append(cells)
        yield [name, *(cell or "–" for cell in cells)]
    columns = [list(filter(None, column)) for column in zip(*measured, strict=True)]
    yield ["geometric mean", *(geometric_mean(cells) if cells else "–" for cells in columns)]
