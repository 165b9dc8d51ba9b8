"""How long a first call of `minimize` takes. Each gets a new process, and no cache on disk."""

import argparse
import os
import subprocess
import sys
from collections.abc import Sequence

import joblib
import pandas as pd

import jaxmh
from benchmarks.speed import RUNS, cores, show

SIZES = [(2, 20_000), (10, 2000), (10, 10_000), (10, 100_000), (30, 30_000)]

# Scripts, since this process has imported what a first call must wait for.
_NUMPY = """
import numpy as np
rastrigin = lambda x: (x * x - 10 * np.cos(2 * np.pi * x) + 10).sum()
call = lambda: jaxmh.minimize(rastrigin, [(-4, 6)] * {dim}, budget={budget})
"""
_CEC = """
problem = jaxmh.cec2017({function})
call = lambda: jaxmh.minimize(problem, algorithm={algorithm!r}, budget=30_000, runs={runs})
"""
_SUBSETS = """
from sklearn.datasets import load_wine
problem = jaxmh.SelectionProblem(*load_wine(return_X_y=True))
call = lambda: jaxmh.minimize(problem, algorithm={algorithm!r}, budget=300, runs={runs})
"""
_TIMED = """
import timeit, jaxmh
{script}
print(*timeit.repeat(call, "gc.enable()", number=1, repeat=2))
"""


def two_calls(script: str) -> tuple[float, float]:
    """Return the seconds of a first and a second ``call()``."""
    command = [sys.executable, "-c", _TIMED.format(script=script)]
    environment = os.environ | {"JAX_ENABLE_COMPILATION_CACHE": "false"}
    first, second = map(float, subprocess.check_output(command, env=environment).split())
    return first, second


def numpy_table() -> pd.DataFrame:
    rows = [two_calls(_NUMPY.format(dim=dim, budget=budget)) for dim, budget in SIZES]
    index = pd.MultiIndex.from_tuples(SIZES, names=["dim", "budget"])
    return pd.DataFrame(rows, index, ["first", "second"])


def compile_seconds(algorithm: str, function: int, runs: int) -> float:
    script = _SUBSETS if jaxmh.algorithms.resolve(algorithm).binary else _CEC
    first, second = two_calls(script.format(algorithm=algorithm, function=function, runs=runs))
    return first - second


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.first_call", description=__doc__)
    add = parser.add_argument
    add("--algorithms", nargs="+", default=jaxmh.algorithms.names())
    add("--function", type=int, default=30, help="of CEC2017 (default: 30, the largest)")
    add("--cores", type=int, default=joblib.cpu_count())
    given = parser.parse_args(argv)
    with cores(given.cores):
        show("Seconds for auto on a NumPy function, JAX's import included", numpy_table())
        rows = {
            name: {runs: compile_seconds(name, given.function, runs) for runs in (1, RUNS)}
            for name in given.algorithms
        }
    title = f"Seconds of compiling for F{given.function}, or for 5-NN if binary, by number of runs"
    show(title, pd.DataFrame(rows).T)


if __name__ == "__main__":
    main()
