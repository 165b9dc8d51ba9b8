"""Time per evaluation of jaxmh and its peers: float64, D = 30, 30 runs of 30 individuals."""

import argparse
import contextlib
import importlib.util
import multiprocessing
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import jax
import joblib
import numpy as np
import pandas as pd
from tqdm import tqdm

import jaxmh
from benchmarks import peers
from benchmarks.cec2017 import PAPER
from benchmarks.suites import suite
from jaxmh.engine import in_parallel
from jaxmh.problems import cec2017_numbers

RUNS = 30
RASTRIGIN = 5
# These pace themselves to far longer runs: time them with --algorithms and --budget.
_LONG = ("auto", "cma-es", "jso", "l-shade", "l-srtde", "rdex")
CELLS_AT_ONCE = 12  # compiled on every core, then timed on one
MINIONPY_NAMES = {
    "de": "Differential_Evolution",
    "l-shade": "LSHADE",
    "jso": "jSO",
    "l-srtde": "LSRTDE",
}

Problems = Mapping[int, jaxmh.Problem]


def ours(algorithm: str, problem: jaxmh.Problem, budget: int, runs: int = RUNS) -> peers.Job:
    def job() -> int:
        result = jaxmh.minimize(problem, algorithm=algorithm, budget=budget, runs=runs)
        return int(result.runs.nfev.sum())

    return job


def seconds(job: peers.Job) -> float:
    """Time one call, per evaluation."""
    began = time.perf_counter()
    evaluations = job()
    return (time.perf_counter() - began) / evaluations


def microseconds(job: peers.Job, repeats: int = 2) -> float:
    return 1e6 * min(seconds(job) for _ in range(repeats))


@contextlib.contextmanager
def cores(count: int) -> Iterator[None]:
    """Confine every thread of this process to `count` cores. Only Linux can."""
    if not hasattr(os, "sched_setaffinity"):
        yield
        return

    def confine(allowed: Sequence[int]) -> None:
        for thread in os.listdir("/proc/self/task"):
            with contextlib.suppress(ProcessLookupError):
                os.sched_setaffinity(int(thread), allowed)

    given = sorted(os.sched_getaffinity(0))
    confine(given[:count])
    try:
        yield
    finally:
        confine(given)


def installed(peer: str) -> bool:
    return importlib.util.find_spec(peer) is not None


def compile_seconds(job: peers.Job) -> float:
    times = []
    for _ in range(2):
        began = time.perf_counter()
        job()
        times.append(time.perf_counter() - began)
    return times[0] - times[1]


def suite_table(
    cells: list[tuple[str, int]], problems: Problems, budget: int, runs: int = RUNS
) -> pd.DataFrame:
    """A row per algorithm. Each is compared on the functions that it ran."""

    def first_call(cell: tuple[str, int]) -> tuple[tuple[str, int], float]:
        least = budget if cell[0] == "auto" else 1  # which phases it compiles depends on that
        return cell, compile_seconds(ours(cell[0], problems[cell[1]], least, runs))

    compiled: dict[tuple[str, int], float] = {}
    timed, rivals = {}, {}
    for first in tqdm(range(0, len(cells), CELLS_AT_ONCE), leave=False, disable=None):
        group = cells[first : first + CELLS_AT_ONCE]
        compiled.update(in_parallel(first_call, group))
        with cores(1):
            for algorithm, number in group:
                timed[algorithm, number] = microseconds(
                    ours(algorithm, problems[number], budget, runs)
                )
                if algorithm in MINIONPY_NAMES and installed("minionpy"):
                    job = peers.minionpy(MINIONPY_NAMES[algorithm], number, budget)
                    rivals[algorithm, number] = microseconds(job)

    compiling = pd.Series(compiled)
    rows = {}
    for algorithm, times in pd.Series(timed).groupby(level=0, sort=False):
        numbers = times.index.get_level_values(1)
        rival = algorithm if algorithm in MINIONPY_NAMES else "de"
        theirs = np.mean([rivals.get((rival, number), np.nan) for number in numbers])
        rows[algorithm] = {
            "functions": len(numbers),
            "µs": times.mean(),
            "over our DE": times.sum() / sum(timed["de", number] for number in numbers),
            "minionpy": rival,
            "its µs": theirs,
            "speed-up": theirs / times.mean(),
            "compile s": compiling[algorithm].mean(),
            "longest": compiling[algorithm].max(),
        }
    return pd.DataFrame.from_dict(rows, orient="index")


def rastrigin_table(budget: int) -> pd.DataFrame:
    contests: list[tuple[str, str, Any]] = [
        ("de", "pygmo", lambda: peers.pygmo("de", budget)),
        ("pso", "pygmo", lambda: peers.pygmo("pso", budget)),
        ("de", "evosax", lambda: peers.evosax(budget // 3, RUNS)),
        ("de", "minionpy", lambda: peers.minionpy(MINIONPY_NAMES["de"], RASTRIGIN, budget)),
    ]
    rows = []
    for algorithm, peer, make_job in contests:
        own = microseconds(ours(algorithm, jaxmh.cec2017(RASTRIGIN), budget), 5)
        theirs = compiling = np.nan
        if installed(peer):
            job = make_job()
            compiling = compile_seconds(job) if peer == "evosax" else 0
            theirs = microseconds(job, 1 if peer == "evosax" else 4)
        rows.append((algorithm, own, peer, theirs, theirs / own, compiling))
    columns = ["algorithm", "µs", "peer", "its µs", "speed-up", "its compile s"]
    return pd.DataFrame(rows, columns=columns).set_index("algorithm")


def _de_microseconds(numbers: list[int], budget: int) -> float:
    return float(np.mean([microseconds(ours("de", jaxmh.cec2017(n), budget), 4) for n in numbers]))


def scaling_table(numbers: list[int], budget: int) -> pd.DataFrame:
    """Each count gets a new process, since XLA sizes its thread pools once."""
    times = {}
    for count in sorted({1, 2, joblib.cpu_count()}):
        with cores(count), multiprocessing.get_context("spawn").Pool(1) as process:
            times[count] = process.apply(_de_microseconds, (numbers, budget))
    mean = pd.Series(times).rename_axis("cores")
    return pd.DataFrame({"µs": mean, "speed-up": mean[1] / mean})


def show(title: str, table: pd.DataFrame) -> None:
    print(f"\n{title}\n{table.to_string(float_format='{:.2f}'.format, na_rep='-')}", flush=True)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.speed", description=__doc__)
    add = parser.add_argument
    add("--algorithms", help="time these on every function (default: the ECPO paper's nine)")
    add("--functions", help="official numbers, such as 1,5 (default: all 29)")
    add("--budget", type=int, default=9000, help="evaluations per timed run (default: 9000)")
    add("--runs", type=int, default=RUNS, help="in the first table (default: 30)")
    add("--one-program", action="store_true", help="compile the suite once per algorithm")
    arguments = parser.parse_args(argv)
    with cores(1):  # XLA then makes the thread pools of a one-core machine
        device = jax.devices()[0]

    numbers = (
        [*map(int, arguments.functions.split(","))] if arguments.functions else cec2017_numbers()
    )
    names = (arguments.algorithms or PAPER["algorithms"][0]).split(",")  # type: ignore[index]
    cells = [(name, number) for number in numbers for name in dict.fromkeys(["de", *names])]
    if arguments.one_program:
        problems = suite("cec2017", 30)
        cells.sort(key=lambda cell: ["de", *names].index(cell[0]))
    else:
        problems = {number: jaxmh.cec2017(number) for number in numbers}
    if not arguments.algorithms:
        others = [jaxmh.algorithms.resolve(name) for name in jaxmh.algorithms.names()]
        cells += [
            (a.name, numbers[0]) for a in others if not a.binary and a.name not in {*names, *_LONG}
        ]

    print(f"JAX {jax.__version__} on {device.device_kind}; {joblib.cpu_count()} CPU cores.")
    if missing := [peer for peer in ("minionpy", "pygmo", "evosax") if not installed(peer)]:
        print(f"Not installed: {', '.join(missing)}. Add them with: pip install '.[peers]'")
    if not hasattr(os, "sched_setaffinity"):
        print("This system cannot confine a process to one core, so jaxmh uses them all.")
    show("CEC2017, one CPU core", suite_table(cells, problems, arguments.budget, arguments.runs))
    if arguments.algorithms:
        return
    with cores(1):
        show("Rotated Rastrigin, one CPU core", rastrigin_table(3 * arguments.budget))
    if device.platform == "cpu" and joblib.cpu_count() > 1 and hasattr(os, "sched_setaffinity"):
        show(
            "DE on several cores", scaling_table(numbers[3::9] or numbers[:1], 8 * arguments.budget)
        )


if __name__ == "__main__":
    main()
