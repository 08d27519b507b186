"""Time compiled-knowledge on a pickled job from standard input. It runs in its own environment.

Its answers stay in its own arrays, with no labels.
"""

import pickle
import sys
import time

import numpy as np
from ck.pgm import PGM
from ck.pgm_circuit.marginals_program import MarginalsProgram
from ck.pgm_compiler import DEFAULT_PGM_COMPILER, NamedPGMCompiler

states, families, cpds, queries = pickle.load(sys.stdin.buffer)
model = PGM()
variables = {name: model.new_rv(name, labels) for name, labels in states.items()}
for family, cpd in zip(families, cpds, strict=True):
    factor = model.new_factor(*(model.rvs[v] for v in family[::-1]))  # the child comes first
    factor.set_dense().set_flat(*np.transpose(cpd).ravel().tolist())


def seconds(program):
    start = time.process_time()
    for evidence in queries:
        program.set_condition(*(variables[name](state) for name, state in evidence.items()))
        program.compute()
    return time.process_time() - start


def run(compiler):
    program = MarginalsProgram(compiler(model))
    best = min(seconds(program) for _ in range(3))
    return best / len(queries), np.concatenate(program.result_marginals).tolist()


# The default compiler's circuit is zero everywhere for some of the networks.
runs = map(run, (DEFAULT_PGM_COMPILER, NamedPGMCompiler.VE_MIN_FILL))
pickle.dump(min(timed for timed in runs if np.isfinite(timed[1]).all()), sys.stdout.buffer)
