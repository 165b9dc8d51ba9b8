"""Compare algorithms on problems, and write a paper's tables and figures."""

import argparse

from jaxmh.cli import _study

_SELECTION_BUDGET = 3_000
_BUDGET_PER_VARIABLE = 10_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "-a",
        "--algorithms",
        nargs="+",
        required=True,
        metavar="ALGORITHM",
        help="de,pso; all; mine.py or mine.py:Mine; a variant 'fast=de(crossover_rate=0.9)'; "
        "a grid 'de(crossover_rate=[0.1,0.5,0.9])'; a strategy 'crisscross(base=pso)'",
    )
    add(
        "-p",
        "--problems",
        nargs="+",
        required=True,
        metavar="PROBLEM",
        help="cec2017, cec2022, classical or shifted; part of one, as cec2017:1,5,11-20 or "
        "shifted:sphere,ackley; mine.py or mine.py:name; for feature selection, a table or the "
        "name of a dataset",
    )
    add(
        "--dim",
        type=_dims,
        default=[None],
        help="of the test functions; several as 10,30 (default: 30, and 20 for cec2022)",
    )
    add(
        "--budget",
        type=_study.count,
        help=f"evaluations per run (default: {_BUDGET_PER_VARIABLE:,} per variable, "
        f"and {_SELECTION_BUDGET:,} in all for feature selection)",
    )
    add("--target", metavar="COLUMN", help="the class column of the tables")
    _study.add_run_arguments(parser)
    _study.add_report_arguments(parser)


def _dims(text: str) -> list[int]:
    return [int(dim) for dim in text.split(",")]


def run(arguments: argparse.Namespace) -> int:
    from jaxmh.cli import _specs
    from jaxmh.engine import Problem
    from jaxmh.studies import Study

    def usual_budget(problem: Problem) -> int:
        return _SELECTION_BUDGET if problem.space.binary else _BUDGET_PER_VARIABLE * problem.dim

    algorithms = _specs.algorithms(arguments.algorithms)
    problems = [
        problem
        for text in arguments.problems
        for problem in _specs.any_problems(text, arguments.dim, arguments.target)
    ]
    budget = usual_budget if arguments.budget is None else arguments.budget
    study = Study(algorithms, problems, arguments.runs, budget, arguments.seed)
    return _study.run_and_report(study, arguments, "compare")
