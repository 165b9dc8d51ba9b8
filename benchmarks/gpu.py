"""Check jaxmh's results on a GPU against the CPU and scikit-learn, then time both."""

import argparse
import functools
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import jax
import numpy as np
import pandas as pd
from sklearn.datasets import make_classification

import jaxmh
from benchmarks import speed
from jaxmh.engine.blocks import block_seeds, make_rules, run_block
from jaxmh.engine.gpu import gpu_memory
from jaxmh.engine.idle_gpu import idle_gpu_advice
from jaxmh.engine.stack import run_stack
from jaxmh.problems import cec2017_numbers
from jaxmh.studies.statistics import rank_sum

Check = tuple[str, Callable[[], None]]


def on_cpu(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    with jax.default_device(jax.devices("cpu")[0]):
        return function(*arguments, **keywords)


def same_values(problem: jaxmh.Problem) -> None:
    points = np.random.default_rng(0).uniform(-100, 100, (256, problem.dim))
    np.testing.assert_allclose(problem(points), on_cpu(problem, points), rtol=1e-9)


def same_quality(algorithm: str, problem: jaxmh.Problem) -> None:
    """Rounding differs between devices and parts the runs, so only their distribution agrees."""
    search = functools.partial(jaxmh.minimize, problem, algorithm=algorithm, budget=6000, runs=30)
    p_value = rank_sum(search().runs.fun, on_cpu(search).runs.fun).p_value
    assert p_value > 1e-3, f"the results differ from the CPU's (p = {p_value:.2g})"


def same_when_stacked(algorithm: str, problems: list[jaxmh.Problem]) -> None:
    chosen, budget, width = jaxmh.algorithms.resolve(algorithm), 300, 30
    rules = [make_rules(chosen, problem, budget) for problem in problems]
    stacked = run_stack(rules, [block_seeds(0, 0, 0, width)] * len(rules))
    for problem, runs in zip(problems, stacked, strict=True):
        alone = run_block(chosen, problem, budget=budget, seed=0, width=width)
        np.testing.assert_allclose(runs.fun, alone.fun, rtol=1e-6)


def same_scores() -> None:
    X, y = make_classification(400, 20, n_informative=6, random_state=0)
    masks = np.random.default_rng(0).random((16, 20)) < 0.5
    ours, theirs = (jaxmh.SubsetScorer(X, y, kernels=use)(masks) for use in (True, False))
    # In float32 a near-tie between two neighbours can change the vote on a row.
    np.testing.assert_allclose(ours, theirs, atol=1.5 / len(y))


def checks(algorithms: list[str], problems: list[jaxmh.Problem]) -> Iterator[Check]:
    partial = functools.partial
    for problem in problems:
        yield f"{problem.name} has the CPU's values", partial(same_values, problem)
    for name in algorithms:
        contract = partial(jaxmh.testing.check_algorithm, name, converges=False)
        yield f"{name} meets the contract", contract
        yield f"{name} searches as well as on the CPU", partial(same_quality, name, problems[0])
    yield "stacked blocks match lone ones", partial(same_when_stacked, "de", problems[:2] * 2)
    yield "5-NN scores match scikit-learn's", same_scores


def failures(listed: Iterator[Check]) -> int:
    count = 0
    for title, check in listed:
        try:
            check()
        except Exception as error:
            count += 1
            print(f"FAILED  {title}: {type(error).__name__}: {error}", flush=True)
        else:
            print(f"ok      {title}", flush=True)
    return count


def study_table(problems: list[jaxmh.Problem], runs: list[int], budget: int) -> pd.DataFrame:
    """The better of two calls, so that compiling is left out; storing is included."""

    def job(count: int) -> int:
        return int(jaxmh.Study("de", problems, count, budget).run().runs["evaluations"].sum())

    here = {count: speed.microseconds(functools.partial(job, count)) for count in runs}
    cpu = on_cpu(speed.microseconds, functools.partial(job, runs[0]))  # a CPU is full already
    table = pd.DataFrame({"ns per evaluation": 1e3 * pd.Series(here)}).rename_axis("runs")
    return table.assign(**{"speed-up over all CPU cores": 1e3 * cpu / table.iloc[:, 0]})


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.gpu", description=__doc__)
    add = parser.add_argument
    add("--algorithms", default="de,pso,ecpo,ba,l-srtde,cma-es,auto", help="to check and time")
    add("--functions", help="official CEC2017 numbers, such as 1,5 (default: all 29)")
    add("--runs", default="30,300,3000", help="sizes of the timed studies (default: 30,300,3000)")
    add("--budget", type=int, default=30_000, help="evaluations per timed run (default: 30000)")
    add("--cpu", action="store_true", help="rehearse without a GPU")
    arguments = parser.parse_args(argv)

    if jax.default_backend() == "cpu" and not arguments.cpu:
        print(idle_gpu_advice() or "JAX finds no GPU. Add --cpu to rehearse.", file=sys.stderr)
        return 2
    devices = ", ".join(device.device_kind for device in jax.local_devices())
    print(f"JAX {jax.__version__} on {devices}; {gpu_memory() / 2**30:.1f} GiB of GPU memory each.")
    numbers = arguments.functions.split(",") if arguments.functions else cec2017_numbers()
    problems = [jaxmh.cec2017(int(number)) for number in numbers]
    if count := failures(checks(arguments.algorithms.split(","), problems)):
        print(f"{count} checks failed, so nothing is timed.", file=sys.stderr)
        return 1

    runs = [int(count) for count in arguments.runs.split(",")]
    speed.show("A study of DE", study_table(problems, runs, arguments.budget))
    cells = [
        (name, speed.RASTRIGIN) for name in dict.fromkeys(["de", *arguments.algorithms.split(",")])
    ]
    rastrigin = {speed.RASTRIGIN: jaxmh.cec2017(speed.RASTRIGIN)}
    table = speed.suite_table(cells, rastrigin, arguments.budget)
    speed.show("30 runs on rotated Rastrigin", table)
    return 0


if __name__ == "__main__":
    sys.exit(main())
