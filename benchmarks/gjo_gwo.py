"""The GJO-GWO paper's experiments: eight functions, centred and shifted, and feature selection.

We do not know the paper's functions or datasets, nor all of its rivals: those here are stand-ins.
"""

import argparse
import dataclasses
import functools
import sys
import time
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import papers
from jaxmh import Algorithm, Problem, classical, load_dataset, minimize
from jaxmh.cli import _specs, _study
from jaxmh.selection.scoring.splits import Split
from jaxmh.studies import Results, Study

BOTH_UPDATES = "gjo-gwo,lagrange=gjo-gwo(combine='lagrange')"
PAPER = {
    "parts": ["functions", "selection", "times"],
    "functions": papers.listed(
        "sphere,schwefel-2.22,schwefel-1.2,schwefel-2.21,rastrigin,ackley,griewank,penalized-1"
    ),
    "function_algorithms": f"{BOTH_UPDATES},gjo,gwo,ao,aoa,boa,ssa,woa,pso,de",
    "function_runs": 30,
    "function_budget": 30_000,
    "algorithms": f"{BOTH_UPDATES},gjo,gwo,mpa,eo,mvo,ba,de,gsa,pso,hho",
    "datasets": papers.listed(
        "Zoo,Vote,Lymphography,Vehicle,SpectEW,Parkinsons,WDBC,Ionosphere,Dermatology,Sonar"
    ),
    "runs": 10,
    "budget": 1_000,
    "folds": 5,
}
QUICK = {
    "functions": ["sphere", "rastrigin"],
    "function_algorithms": f"{BOTH_UPDATES},gwo",
    "function_budget": 6_000,
    "algorithms": f"{BOTH_UPDATES},gwo",
    "datasets": ["Zoo", "Vote"],
    "runs": 5,
    "budget": 200,
    "folds": 3,
}
SELECTION_SETTINGS: dict[str, Any] = {"population_size": 10}


def optimise_functions(settings: argparse.Namespace) -> None:
    algorithms = _specs.algorithms([settings.function_algorithms])
    for part, shifted in {"centred": False, "shifted": True}.items():
        problems = [classical(name, dim=30, shifted=shifted) for name in settings.functions]
        runs, budget = settings.function_runs, settings.function_budget
        study = Study(algorithms, problems, runs, budget, settings.seed)
        results = papers.complete(study, settings.out / f"functions-{budget}" / part, settings)
        results.report(formats=settings.formats)

        papers.show(f"Mean final error, {part}; below 1e-8 is 0", results.means(), "{:.2g}")
        show_wilcoxon(results, "error")
        papers.show_ranks("Ranks over the functions", results.ranks())


def show_wilcoxon(results: Results, metric: str) -> None:
    verdicts = results.compare(metric=metric)["verdict"].reset_index()
    if len(verdicts):
        tally = pd.crosstab(verdicts["verdict"], verdicts["rival"])[results.algorithms[1:]]
        papers.show(f"Wilcoxon's rank-sum test: + where {results.control()} ends lower", tally)


def hold_out_a_fifth(rows: np.ndarray, labels: np.ndarray) -> list[list[Split]]:
    return [papers.folds(rows, labels, 5)[:1]]


def declare_selection(settings: argparse.Namespace) -> papers.Selection:
    selection = papers.Selection(settings, "knn", hold_out_a_fifth)
    selection.algorithms = {
        name: dataclasses.replace(algorithm, **SELECTION_SETTINGS)
        for name, algorithm in selection.algorithms.items()
    }
    for name in settings.datasets:
        # With a cache, the algorithms that run later would seem faster.
        selection.add(name, *load_dataset(name), size_weight=0.01, cache=False)
    return selection


def select_features(settings: argparse.Namespace) -> None:
    selection = declare_selection(settings)
    papers.show_selection(selection.run())
    show_wilcoxon(selection.results["paper"], "best")


def time_selection(settings: argparse.Namespace) -> None:
    selection = declare_selection(settings)

    def milliseconds(problem: Problem, algorithm: Algorithm) -> float:
        search = functools.partial(minimize, problem, algorithm=algorithm, runs=settings.runs)
        search(budget=min(settings.budget, 100))  # compiles
        began = time.perf_counter()
        search(budget=settings.budget, seed=settings.seed)
        return 1000 * (time.perf_counter() - began) / settings.runs

    times = {
        name: {problem.name: milliseconds(problem, algorithm) for problem in selection.paper}
        for name, algorithm in selection.algorithms.items()
    }
    papers.show("Milliseconds per run, without compilation", pd.DataFrame(times), "{:.1f}")


PARTS = {"functions": optimise_functions, "selection": select_features, "times": time_selection}


def main(argv: Sequence[str] | None = None) -> int:
    parser = papers.command("gjo_gwo", __doc__)
    parser.add_argument("--parts", type=papers.listed, help="default: functions,selection,times")
    add = parser.add_argument_group(
        "the functions (the flags above are for selection)"
    ).add_argument
    add("--functions", type=papers.listed, help="names of classical functions")
    add("--function-algorithms", metavar="ALGORITHMS")
    add("--function-runs", type=_study.count, metavar="RUNS", help="default: 30")
    add("--function-budget", type=_study.count, metavar="BUDGET", help="default: 30000")
    return papers.start(papers.run_parts(PARTS), parser.parse_args(argv), PAPER, QUICK)


if __name__ == "__main__":
    sys.exit(main())
