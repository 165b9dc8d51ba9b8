"""Write the tables and figures of a saved study."""

import argparse

from jaxmh.cli import _study


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", metavar="DIR", help="the study's folder")
    add("--out", metavar="FOLDER", help="where to write (default: DIR/report)")
    add("--algorithms", nargs="+", metavar="NAME", help="only these, in this order")
    add("--problems", nargs="+", metavar="NAME", help="only these, in this order")
    add(
        "--add",
        action="append",
        default=[],
        metavar="CSV",
        help="first add results made elsewhere: a row per run, with the columns algorithm, "
        "problem, and best or error",
    )
    _study.add_report_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    from jaxmh import studies

    with _study.plain_warnings():
        for file in arguments.add:
            studies.add_csv(arguments.folder, file)
        results = studies.Results.load(arguments.folder)
        if arguments.algorithms or arguments.problems:
            algorithms = _names(arguments.algorithms, results.algorithms)
            results = results.select(algorithms, _names(arguments.problems, list(results.problems)))
        _study.report(results, arguments, arguments.out)
    return 0


def _names(texts: list[str] | None, known: list[str]) -> list[str]:
    """Commas separate names, unless they are part of one."""
    return [
        name for text in texts or known for name in ([text] if text in known else text.split(","))
    ]
