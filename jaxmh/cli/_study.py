"""Flags and printing shared by every command that runs or reports a study."""

import argparse
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jaxmh.studies import Results, Study


def count(text: str) -> int:
    """A whole number, also as 3e5 or 300_000."""
    if float(text) % 1:
        raise ValueError(text)
    return int(text) if text.isdigit() else int(float(text))


def add_run_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--runs", type=count, default=30, help="per algorithm and problem (default: 30)")
    add("--seed", type=int, default=0, help="default: 0")
    add("--out", metavar="DIR", help="the study's folder (default: one per setting in results/)")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    add_on_change(parser)


def add_on_change(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--on-change",
        choices=("error", "rerun", "keep"),
        default="error",
        help="if DIR has results of other settings, code or data: stop (default), set them aside "
        "and run again, or keep them because the edit does not alter results",
    )


def add_report_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("report").add_argument
    add("--control", metavar="NAME", help="tested against the others (default: the first)")
    add("--metric", metavar="COLUMN", help="of runs.csv, such as error, best or held_out_score")
    add("--test", choices=("rank-sum", "signed-rank"), default="rank-sum", help="Wilcoxon's")
    add("--alpha", type=float, default=0.05, help="significance level (default: 0.05)")
    add("--holm", action="store_true", help="correct each problem's p-values for the rivals")
    add(
        "--formats",
        type=lambda text: text.split(","),
        help="some of csv,markdown,latex,excel,html,png,pdf,cec (default: all)",
    )


@contextmanager
def plain_warnings() -> Iterator[None]:
    """Print warnings as sentences, without a file name and line of source."""
    with warnings.catch_warnings():
        warnings.filterwarnings("default", category=UserWarning, module=r"jaxmh\.")
        warnings.showwarning = lambda message, *_, **__: print("Warning:", message, file=sys.stderr)
        yield


def run_and_report(study: "Study", arguments: argparse.Namespace, prefix: str) -> int:
    """Run a study with a progress bar, then print its tables and write its report."""
    from jaxmh.studies.files import digest
    from jaxmh.studies.report import FORMATS
    from jaxmh.studies.results import find
    from jaxmh.studies.statistics import check_alpha

    # A mistyped option should not wait until the runs are done.
    check_alpha(arguments.alpha)
    for name in arguments.formats or ():
        find(name, FORMATS, "format")
    if arguments.control:
        find(arguments.control, study.algorithms, "algorithm")

    setting = sorted(study.algorithms), sorted(study.budgets.items()), study.runs, study.seed
    study.path = arguments.out or Path("results", f"{prefix}-{digest(repr(setting))[:8]}")
    if arguments.metric:
        _check_metric(arguments.metric, study)
    sizes = len(study.algorithms), len(study.problems), study.runs
    print("{} algorithms x {} problems x {} runs".format(*sizes), "in", study.path, file=sys.stderr)
    with plain_warnings():
        try:
            results = study.run(arguments.scheduler, progress=True, on_change=arguments.on_change)
        except KeyboardInterrupt:
            print("Stopped. Finished runs are saved; the same command continues.", file=sys.stderr)
            return 130
        report(results, arguments)
        print(f"Runs:   {results.path}/runs.csv")
        with Path(study.path, "runs.csv").expanduser().open("rb") as lines:
            more = sum(1 for _ in lines) - 1 - len(results.runs)
        if more:
            print(f"runs.csv has {more:,} more runs; `jaxmh report {study.path}` covers them too.")
    return 0 if results.missing.empty else 1


def _check_metric(metric: str, study: "Study") -> None:
    from jaxmh.studies.importing import MEASURES
    from jaxmh.studies.results import find

    problems = study.problems.values()
    # What a user's own problem measures is not known until it has run.
    if all(str(getattr(p.measure, "__module__", "")).startswith("jaxmh.") for p in problems):
        may_have_added = Path(study.path or "").expanduser().exists()
        selects = any(problem.space.binary for problem in problems)
        find(metric, ["error", "best", *(MEASURES if selects or may_have_added else ())], "metric")


def report(results: "Results", arguments: argparse.Namespace, folder: str | None = None) -> None:
    from jaxmh.studies import markup
    from jaxmh.studies.analysis import Analysis
    from jaxmh.studies.report import write_report
    from jaxmh.studies.tables import tables

    options = {
        name: vars(arguments)[name] for name in ("control", "metric", "test", "alpha", "holm")
    }
    analysis = Analysis(results, **options)
    print(markup.text(tables(analysis)), end="\n\n", flush=True)
    written = write_report(analysis, folder, arguments.formats)
    print(f"Report: {written}")
