"""Every figure by which the engine trades planning against running. None changes an answer.

Costs are rough nanoseconds on one core. They are estimates and never readings of a clock, so the
same queries in the same order get the same plans and the same last digits.
"""

from collections.abc import Callable
from typing import TypeAlias

Price: TypeAlias = Callable[[float, float, float, float], tuple[float, bool]]

# The interpreter's time.
QUERY = 30_000.0  # for one query, apart from its steps
STEP = 15_000.0  # for one step of a plan
PASS = 4000.0  # for one step in one pass, once it is planned
FACTOR = 10_000.0  # at least, for each factor that a query multiplies
SEARCH = 50_000.0  # for each factor, to find one elimination order and its plan
ROTATION = 6000.0  # to try one rotation of a contraction tree

# How long to search.
MOST_ROTATIONS = 40_000
MOST_GAIN = 16  # more effort seldom makes a tree cheaper by more than this
HOPELESS = 2**44  # entries; a search that needs such a factor is given up
HUB = 64  # neighbours; a variable with more must lose some before it is eliminated
SCREENED = 1000  # factors; more are first screened for a hopeless treewidth
FEW_ENTRIES = 3000  # in a model whose own tree every query tries first
QUICK = 20_000  # entries for each factor; under that, one query cannot repay a better order
NARROW = 200  # the same for a tree that is kept, or that a heuristic found

# What a job amounts to, in forward passes.
FORWARD, SAMPLING, BOTH_WAYS, MAX_PRODUCT, BATCH_MAX_PRODUCT, IN_LOGS = 1, 2, 3, 4, 8, 20

# Blocks of factors multiplied in advance.
BLOCK_ENTRIES = 2**13
ALL_BLOCK_ENTRIES = 2**24  # so the blocks of a very large model are smaller
STEP_ENTRIES = 2**15  # the most that a step may span once its neighbour is folded into it

# Batches.
FEW_ROWS = 8  # fewer never repay a plan of their own
WIDTH = 256  # rows that plans are priced for
LEAST_WIDTH, MOST_WIDTH = 4, 8192  # rows in a chunk
CHUNK_BYTES = 2**25  # a larger chunk outgrows the cache
STEP_BYTES = 2**17  # but with less for each step, the time goes to the interpreter
MARGIN = 1.2  # the wide factors of a close call outgrow the cache, and run slower than priced
DENSE = 1.7  # where the model's own tree costs this many single rows, no batch plan wins
FELT = 200  # planning is felt in a job that takes less time than this many searches

# Circuits.
CAUTION = 2.3  # by so much the figures above overstate the dense executor's time, as measured
NUMBA = 1.5e9  # to import numba and compile the kernel; about half that from numba's cache
COMPILE_FACTOR = 400_000.0  # for each factor, to plan a circuit and to write its steps down
COMPILE = 40.0  # for each product of the plan, zero or not
COMPILE_BYTES = 128  # the most that compiling takes for one
MOST_PRODUCTS = 2**24  # a wider plan is better left to matmul
REUSE = 10_000  # passes that a circuit's tree is searched for
PRODUCT, LANE_PRODUCT = 0.9, 0.3  # in one pass of one row, alone and beside others
LANES = 16
CHUNK = 2e6  # the work that a thread takes at a time

# Slices.
LONGEST = 600e9  # a query that would take longer is refused
MAX, LOG_ADD = 1.0, 10.0  # more for each product in logarithms, to maximise and to add


def arithmetic(shared: float, left: float, summed: float, right: float) -> tuple[float, bool]:
    """The cost of a product with these four sizes, and whether it is quicker in lanes."""
    matrix = left * summed * right
    moved = shared * (left * summed + summed * right + left * right)
    stacked = shared * (50 + 0.1 * matrix) + 2 * moved
    lanes = 2000 + matrix * (15 + 0.5 * shared) + moved
    return (lanes, True) if lanes < stacked else (stacked, False)


def products(shared: float, left: float, summed: float, right: float) -> tuple[float, bool]:
    """The same for a circuit, where all that counts is the number of products."""
    return shared * left * summed * right, False
