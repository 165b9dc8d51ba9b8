"""The GJO-GWO paper's experiments: eight functions, centred and shifted, and feature selection.

We do not know the paper's functions or datasets, nor all of its rivals: those here are stand-ins.
"""

import argparse
import dataclasses
import sys
from collections.abc import Sequence

import numpy as np
import pandas as pd

from benchmarks import papers
from jaxmh import classical, load_dataset
from jaxmh.cli import _specs, _study
from jaxmh.selection.scoring.splits import Split
from jaxmh.studies import Study

BOTH_UPDATES = "gjo-gwo,lagrange=gjo-gwo(combine='lagrange')"
PAPER = {
    "parts": ["functions", "selection"],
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
SELECTION_POPULATION = 10


def optimise_functions(settings: argparse.Namespace) -> None:
    algorithms = _specs.algorithms([settings.function_algorithms])
    for part, shifted in {"centred": False, "shifted": True}.items():
        problems = [classical(name, dim=30, shifted=shifted) for name in settings.functions]
        runs, budget = settings.function_runs, settings.function_budget
        study = Study(algorithms, problems, runs, budget, settings.seed)
        results = papers.complete(study, settings.out / f"functions-{budget}" / part, settings)
        results.report(formats=settings.formats)

        papers.show(f"Mean final error, {part}; below 1e-8 is 0", results.means(), "{:.2g}")
        verdicts = results.compare()["verdict"].reset_index()
        tally = pd.crosstab(verdicts["verdict"], verdicts["rival"])
        papers.show(f"Wilcoxon's rank-sum test: + where {results.control()} is better", tally)
        papers.show_ranks("Ranks over the functions", results.ranks())


def hold_out_a_fifth(rows: np.ndarray, labels: np.ndarray) -> list[list[Split]]:
    return [papers.folds(rows, labels, 5)[:1]]


def select_features(settings: argparse.Namespace) -> None:
    selection = papers.Selection(settings, "knn", hold_out_a_fifth)
    selection.algorithms = [
        {name: dataclasses.replace(algorithm, population_size=SELECTION_POPULATION)}
        for variants in selection.algorithms
        for name, algorithm in variants.items()
    ]
    for name in settings.datasets:
        # With a cache, the algorithms that run later would seem faster.
        selection.add(name, *load_dataset(name), size_weight=0.01, cache=False)
    papers.show_selection(selection.run())


PARTS = {"functions": optimise_functions, "selection": select_features}


def run(settings: argparse.Namespace) -> int:
    for part in papers.chosen(settings.parts, PARTS, "part"):
        PARTS[part](settings)
    return 0


def main(argv: Sequence[str] | None = None) -> int:
    parser = papers.command("gjo_gwo", __doc__)
    parser.add_argument("--parts", type=papers.listed, help="default: functions,selection")
    add = parser.add_argument_group(
        "the functions (the flags above are for selection)"
    ).add_argument
    add("--functions", type=papers.listed, help="names of classical functions")
    add("--function-algorithms", metavar="ALGORITHMS")
    add("--function-runs", type=_study.count, metavar="RUNS", help="default: 30")
    add("--function-budget", type=_study.count, metavar="BUDGET", help="default: 30000")
    return papers.start(run, parser.parse_args(argv), PAPER, QUICK)


if __name__ == "__main__":
    sys.exit(main())
