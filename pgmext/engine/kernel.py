"""The loop that runs a circuit. Importing this module imports numba and compiles the loop.

It holds no lock and shares no scratch space, so any threads may call it at once. Several rows go
through side by side, as the lanes of one vector instruction. numba's cache notices changes to
this file only: touch it after changing a constant that it imports.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from pgmext.core import MISSING
from pgmext.engine.costs import LANES
from pgmext.engine.semirings import FLOOR

if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
    raise ImportError("The kernel is of no use uncompiled.")

THREADS: int = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]


def _in_lanes(_: Any, x: Any, i: Any, y: Any, j: Any, z: Any, k: Any) -> Any:
    """``x[i] += y[j] * z[k]`` in every lane. LLVM will not vectorise rows that might overlap."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector, pointers = ir.VectorType(ir.DoubleType(), LANES), []
        for array, slot in zip(arguments[::2], arguments[1::2], strict=True):
            data = context.make_array(x)(context, builder, array).data
            pointers.append(builder.gep(builder.bitcast(data, vector.as_pointer()), [slot]))
        total, a, b = (builder.load(pointer, align=8) for pointer in pointers)
        builder.store(builder.fadd(total, builder.fmul(a, b)), pointers[0], align=8)

    return numba.void(x, numba.intp, y, numba.intp, z, numba.intp), generate


_multiply_add: Any = intrinsic(_in_lanes)


def _compiled(function: Callable[..., None]) -> Callable[..., None]:
    signature = (
        "void(u4[:, ::1], i8[::1], i8, i8, f8[::1],"
        " i4[:, ::1], i8[::1], i8[:, ::1], b1, f8[::1], f8[:, ::1], f8[::1])"
    )
    try:
        return numba.njit(signature, nogil=True, error_model="numpy", cache=True)(function)
    except (RuntimeError, OSError):  # there is nowhere to write the cache
        return numba.njit(signature, nogil=True, error_model="numpy")(function)


@_compiled
def run(
    products: Any,
    starts: Any,
    slots: int,
    root: int,
    leaves: Any,
    codes: Any,
    asked: Any,
    way_back: Any,
    leave_out: bool,
    weights: Any,
    results: Any,
    gradient: Any,
) -> None:
    """Fill each column of `results` with P(row), and then the posteriors of the `asked` variables.

    `leaves` fill the first slots. At an indicator they hold a likelihood, or minus one
    where a code means that state. With `leave_out`, no variable's own finding counts for it.
    If there are `weights`, the derivatives of the weighted sum of log P(row) by the entries are
    added to `gradient`. A row at or under `FLOOR` adds nothing, and its posteriors mean nothing.
    """
    rows, first_entry, first_sum = codes.shape[1], starts[-1], len(leaves)
    lanes = 1 if rows == 1 else LANES
    cells = np.zeros(lanes, np.int64)
    scratch = np.empty(2 * slots * lanes + 8)
    aligned = scratch[-np.intp(scratch.ctypes.data) % 64 // 8 :]  # to the processor's cache lines
    value, slope = aligned[: slots * lanes], aligned[slots * lanes :]
    for slot in range(first_sum):
        for lane in range(lanes):
            value[slot * lanes + lane], slope[slot * lanes + lane] = leaves[slot], 0.0

    for first in range(0, rows, lanes):
        used = min(lanes, rows - first)
        for v in range(len(starts) - 1):
            for lane in range(used):
                cells[lane] = codes[v, first + lane]
            for slot in range(starts[v], starts[v + 1]):
                state, seen = slot - starts[v], abs(leaves[slot])
                other = max(leaves[slot], 0.0)
                for lane in range(lanes):
                    weight = seen if cells[lane] == state else other
                    # An unsigned index cannot count from the end, so this loop is vectorised.
                    value[np.uintp(slot * lanes + lane)] = 1.0 if cells[lane] == MISSING else weight
        value[first_sum * lanes :].fill(0.0)
        for p in range(len(products)):
            out, a, b = products[p, 0], products[p, 1], products[p, 2]
            if lanes == 1:
                value[out] += value[a] * value[b]
            else:
                _multiply_add(value, out, value, a, value, b)
        for lane in range(used):
            results[0, first + lane] = value[root * lanes + lane]
        if not (len(asked) or len(weights)):
            continue

        slope[: first_entry * lanes].fill(0.0)  # those by the entries add up over the rows
        slope[first_sum * lanes :].fill(0.0)
        for lane in range(used):
            total = results[0, first + lane]
            if total > FLOOR:
                slope[root * lanes + lane] = weights[first + lane] / total if len(weights) else 1.0
        for span in range(len(way_back)):
            for p in range(way_back[span, 1] - 1, way_back[span, 0] - 1, -1):
                row = np.uintp(p)
                out, a, b = products[row, 0], products[row, 1], products[row, 2]
                if lanes == 1:
                    above = slope[out]
                    slope[a] += above * value[b]
                    slope[b] += above * value[a]
                else:
                    _multiply_add(slope, a, slope, out, value, b)
                    _multiply_add(slope, b, slope, out, value, a)

        place = 1
        for v in asked:
            card = starts[v + 1] - starts[v]
            for lane in range(used):
                total = 0.0
                for state in range(card):
                    index = (starts[v] + state) * lanes + lane
                    term = slope[index] if leave_out else slope[index] * value[index]
                    results[place + state, first + lane] = term
                    total += term
                for state in range(card):
                    results[place + state, first + lane] /= total
            place += card

    for entry in range(len(gradient)):
        for lane in range(lanes):
            gradient[entry] += slope[(first_entry + entry) * lanes + lane]
