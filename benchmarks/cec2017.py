"""The experiment of the ECPO paper: nine algorithms on CEC2017, and its Tables 3 and 4."""

import argparse
import sys
from collections.abc import Sequence
from typing import Any

from jaxmh.cli import _study
from jaxmh.cli.main import launch

# Every algorithm's default population is the paper's, 30.
PAPER = {"algorithms": ["ecpo,po,sma,woa,mfo,ba,sca,pso,de"], "functions": "", "budget": 300_000}
QUICK = {"algorithms": ["ecpo,po,pso,de"], "functions": "1,5,15,21", "budget": 30_000}


def run(arguments: argparse.Namespace) -> int:
    from jaxmh.cli import _specs
    from jaxmh.studies import Study

    given = {name: value for name, value in vars(arguments).items() if value is not None}
    protocol: dict[str, Any] = (QUICK if arguments.quick else PAPER) | given
    study = Study(
        _specs.algorithms(protocol["algorithms"]),
        _specs.suite_problems("cec2017", protocol["functions"], arguments.dim),
        arguments.runs,
        protocol["budget"],
        arguments.seed,
    )
    return _study.run_and_report(
        study, arguments, "cec2017-quick" if arguments.quick else "cec2017"
    )


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.cec2017", description=__doc__)
    add = parser.add_argument
    add("--quick", action="store_true", help="4 algorithms on 4 functions, a tenth of the budget")
    add("--algorithms", nargs="+", help="as for `jaxmh compare` (default: the paper's nine)")
    add("--functions", help="official numbers, such as 1,5,11-20 (default: all 29)")
    add("--dim", type=int, default=30, help="default: 30")
    add("--budget", type=_study.count, help="evaluations per run (default: 300000)")
    _study.add_run_arguments(parser)
    _study.add_report_arguments(parser)
    # The paper tabulates f with its optimum included, and pairs the runs.
    parser.set_defaults(metric="best", test="signed-rank")
    return launch(run, parser.parse_args(argv))


if __name__ == "__main__":
    sys.exit(main())
