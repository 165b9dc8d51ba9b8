"""What the four feature-selection experiments share.

Each runs two studies at one budget. In "paper", a search is scored on the very rows that it
optimises, as the papers do. In "held-out", the same search sees all but one fold of the rows,
and its subset is scored on that fold.
"""

import argparse
import sys
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from jaxmh.cli import _specs, _study
from jaxmh.cli.main import launch
from jaxmh.engine.blocks import MAX_RUNS
from jaxmh.engine.messages import whole_number
from jaxmh.selection.problem import SelectionProblem
from jaxmh.selection.scoring.splits import Split
from jaxmh.studies import Results, Study, statistics, variants
from jaxmh.studies.report import FORMATS
from jaxmh.studies.results import find

ALL_FEATURES = "all features"
TITLES = {
    "optimised": "Accuracy that the search optimised, % (the paper's protocol; it flatters)",
    "held_out": "Accuracy on held-out rows, %",
    "features": "Selected features (the paper's protocol)",
}

# Given shuffled row numbers and their labels, the splits of each search that a paper makes.
Searches = Callable[[np.ndarray, np.ndarray], list[list[Split]]]
Run = Callable[[argparse.Namespace], int]


def command(name: str, description: str | None) -> argparse.ArgumentParser:
    """Return a parser of the shared flags. One that is not given takes the protocol's value."""
    parser = argparse.ArgumentParser(
        f"python -m benchmarks.{name}", description=description, argument_default=argparse.SUPPRESS
    )
    add = parser.add_argument
    add("--quick", action="store_true", default=False, help="a small part, to try it out")
    add("--algorithms", help="as for `jaxmh compare`; the first is tested against the others")
    add("--datasets", type=listed, help="names, separated by commas")
    add("--runs", type=_study.count, help="per algorithm and split")
    add("--budget", type=_study.count, help="evaluations per run, the same for every algorithm")
    add("--folds", type=int, help="how many parts of the rows are held out in turn; 0 for none")
    add("--held-out-runs", type=_study.count, default=None, help="per fold (default: as --runs)")
    add("--seed", type=int, default=0, help="default: 0")
    add(
        "--out",
        type=Path,
        metavar="DIR",
        default=Path("results", name),
        help="default: %(default)s",
    )
    add("--formats", type=listed, default=None, help="of the reports, as for `jaxmh report`")
    _study.add_on_change(parser)
    return parser


def listed(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def start(
    run: Run,
    arguments: argparse.Namespace,
    paper: dict[str, Any],
    quick: dict[str, Any],
) -> int:
    """Call `run` with the paper's settings, overridden by the quick ones and by the flags."""

    def checked(settings: argparse.Namespace) -> int:
        if settings.folds == 1 or settings.folds < 0:
            raise ValueError(f"--folds must be 0 or at least 2, not {settings.folds}")
        if settings.held_out_runs is None:
            settings.held_out_runs = settings.runs
        whole_number("--held-out-runs", settings.held_out_runs, 1, MAX_RUNS)
        for name in settings.formats or ():
            find(name, FORMATS, "format")
        with _study.plain_warnings():
            return run(settings)

    settings = paper | (quick if arguments.quick else {}) | vars(arguments)
    return launch(checked, argparse.Namespace(**settings))


def run_parts(parts: Mapping[str, Callable[[argparse.Namespace], None]]) -> Run:
    """Return the `run` of an experiment whose parts are chosen with --parts."""

    def run(settings: argparse.Namespace) -> int:
        for part in chosen(settings.parts, parts, "part"):
            parts[part](settings)
        return 0

    return run


def chosen(names: Iterable[str], known: Collection[str], kind: str) -> list[str]:
    return [find(name, known, kind) for name in names]


def folds(rows: np.ndarray, labels: np.ndarray, count: int) -> list[Split]:
    """Deal the rows of each class in turn to `count` folds. A class may have fewer rows."""
    fold = np.argsort(np.argsort(labels, kind="stable")) % count
    return [(rows[fold != k], rows[fold == k]) for k in range(count)]


class Selection:
    """The two studies of one classifier. `add` the datasets, then `run`."""

    def __init__(self, settings: argparse.Namespace, part: str, searches: Searches) -> None:
        self.settings, self.searches = settings, searches
        self.algorithms = variants.named(_specs.algorithms([settings.algorithms]))
        self.folder = settings.out / f"{part}-{settings.budget}"
        self.paper: dict[SelectionProblem, str] = {}  # the dataset of each problem
        self.held_out: dict[SelectionProblem, str] = {}
        self.results: dict[str, Results] = {}  # of "paper" and "held-out"

    def add(self, name: str, X: Any, y: Any, *, paper_X: Any = None, **options: Any) -> None:
        """Add a dataset. `paper_X` replaces `X` under the paper's protocol alone."""
        y, options = np.asarray(y), {"scoring": "accuracy", **options}
        rows = np.random.default_rng(self.settings.seed).permutation(len(y))
        searches = self.searches(rows, y[rows])
        for k, cv in enumerate(searches, start=1):
            label = f"{name} {k}" if len(searches) > 1 else name
            table = X if paper_X is None else paper_X
            self.paper[SelectionProblem(table, y, label, cv=cv, held_out=None, **options)] = name

        count = self.settings.folds
        if count > len(y):
            raise ValueError(f"{name} has {len(y)} rows, too few for {count} folds.")
        for k, (rest, fold) in enumerate(folds(rows, y[rows], count) if count else (), start=1):
            cv, label = self.searches(rest, y[rest])[0], f"{name} {k} of {count}"
            self.held_out[SelectionProblem(X, y, label, cv=cv, held_out=fold, **options)] = name

    def run(self) -> pd.DataFrame:
        """Return the mean figures by dataset and algorithm, which figures.csv also holds."""
        paper = self._means(self.paper, "paper", "search_score")
        figures = {"optimised": 100 * paper["search_score"], "features": paper["features"]}
        if self.held_out:
            held_out = self._means(self.held_out, "held-out", "held_out_score")
            figures["held_out"] = 100 * held_out["held_out_score"]
        table = pd.DataFrame(figures).round(9)  # so that equal means tie
        table.to_csv(self.folder / "figures.csv")
        return table

    def _means(self, datasets: dict[SelectionProblem, str], part: str, score: str) -> pd.DataFrame:
        settings = self.settings
        runs = settings.held_out_runs if part == "held-out" else settings.runs
        study = Study(self.algorithms, datasets, runs, settings.budget, settings.seed)
        results = self.results[part] = complete(study, self.folder / part, settings)
        results.report(formats=settings.formats, metric=score if part == "held-out" else "best")
        parts = [results.runs]
        for problem in datasets:
            whole = problem.measure(np.ones((1, problem.dim), bool))
            parts.append(
                pd.DataFrame({"problem": problem.name, "algorithm": ALL_FEATURES, **whole})
            )
        table = pd.concat(parts)
        table["dataset"] = table["problem"].map({p.name: name for p, name in datasets.items()})
        means = table.groupby(["dataset", "algorithm"])[[score, "features"]].mean()
        order = [dict.fromkeys(datasets.values()), [*study.algorithms, ALL_FEATURES]]
        return means.reindex(pd.MultiIndex.from_product(map(list, order), names=means.index.names))


def complete(study: Study, folder: Path, settings: argparse.Namespace) -> Results:
    """Make the runs that `folder` lacks. No table is drawn from a study with failed cells."""
    print(f"Runs and report: {folder}", file=sys.stderr)
    study.path = folder
    results = study.run(progress=True, on_change=settings.on_change)
    if not results.missing.empty:
        raise ValueError(f"Some runs in {folder} failed. The same command tries them again.")
    return results


def wide(figures: pd.Series) -> pd.DataFrame:
    """Turn the innermost level, the algorithm, into columns, keeping every order."""
    columns = figures.index.unique(-1)
    return figures.unstack().reindex(figures.index.droplevel(-1).unique(), columns=columns)


def show(title: str, table: pd.DataFrame, form: str = "{:.2f}") -> None:
    print(f"{title}\n\n{table.to_string(float_format=form.format, na_rep='')}\n")


def show_ranks(title: str, ranks: pd.DataFrame) -> None:
    """Print Friedman's test, and Holm's of the first algorithm against the others."""
    if min(ranks.shape) < 2:
        return
    test, control = statistics.friedman(ranks), ranks.columns[0]
    outcome = f"{control} has the mean rank {test.mean_ranks[control]:.2f}"
    outcome += f"; Friedman's chi-square is {test.chi_square:.2f}, p = {test.p_value:.2g}"
    show(f"{title}: {outcome}", test.holm(control), "{:.3g}")


def show_selection(figures: pd.DataFrame, paper: pd.DataFrame | None = None) -> None:
    """Print each figure with its ranks over the datasets, and the `paper`'s where it has one."""
    for column in (name for name in TITLES if name in figures):
        table = wide(figures[column])
        show(TITLES[column], _with_mean(table))
        if paper is not None and column in paper:
            printed = wide(paper[column]).reindex_like(table).dropna(axis=1, how="all")
            show("The same, as published", _with_mean(printed))
        sign = 1 if column == "features" else -1
        show_ranks("Ranks over the datasets", statistics.mid_ranks(sign * table))


def _with_mean(table: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([table, table.mean(skipna=False).to_frame("mean").T])
