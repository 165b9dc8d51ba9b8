"""Test whether algorithms do well only when the optimum lies at the centre of the box."""

import argparse

from jaxmh.cli import _study

_KEY = """\
diagonal, random_signs: the error with the optimum shifted so, over the error with it centred.
same_path: whether a run stays the same when the box moves with the function.
verdict: biased if a ratio exceeds {limit}, else origin-dependent if the path changes."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("algorithms", nargs="+", metavar="ALGORITHM", help="as for compare: gwo,de; mine.py; all")
    add("--dim", type=int, default=30, help="default: 30")
    add("--runs", type=_study.count, default=20, help="per function and shift (default: 20)")
    add("--budget", type=_study.count, default=50_000, help="evaluations per run (default: 50000)")
    add("--seed", type=int, default=0, help="default: 0")
    add("--out", metavar="DIR", help="save the runs here, so that the audit can be continued")
    _study.add_on_change(parser)
    add("--csv", action="store_true", help="print CSV instead of a table")


def run(arguments: argparse.Namespace) -> int:
    from jaxmh.cli import _specs
    from jaxmh.studies.files import to_csv
    from jaxmh.studies.origin_bias import BIASED_ABOVE, audit_origin_bias

    names = "dim", "runs", "budget", "seed", "on_change"
    options = {name: vars(arguments)[name] for name in names}
    algorithms = _specs.algorithms(arguments.algorithms)
    with _study.plain_warnings():
        table = audit_origin_bias(algorithms, path=arguments.out, progress=True, **options)
    if arguments.csv:
        print(to_csv(table.round(2).reset_index()), end="")
    else:
        print(table.to_string(float_format="{:.3g}".format, index_names=False), end="\n\n")
        print(_KEY.format(limit=BIASED_ABOVE))
    return 0
