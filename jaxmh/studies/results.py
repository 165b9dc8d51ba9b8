"""The results of a study, and the questions that a paper asks of them."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from jaxmh.studies import statistics
from jaxmh.studies.blocks import Cell, Key
from jaxmh.studies.files import write_atomically
from jaxmh.studies.runs_table import COLUMNS, runs_csv, runs_table
from jaxmh.studies.store import Store

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TESTS = ("rank-sum", "signed-rank")


def higher_is_better(metric: str) -> bool:
    return metric.endswith("score")


class Results:
    """What a study found. Made by `Study.run` or `Results.load`.

    Methods that take a `metric` accept any measured column of `runs`. Lower is better, except
    for names that end in "score". The default is "held_out_score" where every run has one, else
    "error", for which `best` stands in on problems without a known optimum.

    Attributes
    ----------
    runs : pandas.DataFrame
        A row per run: algorithm, problem, dim, run, best, error, evaluations, and whatever else
        the problems measure. An error smaller than 1e-8 is 0.
    algorithms : list of str
    problems : dict
        The name and dimension of each problem, by its label in tables and figures. The label is
        the name, followed by the dimension if the name occurs with several.
    """

    def __init__(self, store: Store, cells: Mapping[Key, Cell]) -> None:
        self._store = store
        self._index = cells  # `runs` and `_cells` are read from it when they are first needed
        ran: dict[str, bool] = defaultdict(bool)
        saved: dict[tuple[str, int], bool] = defaultdict(bool)
        for key, cell in cells.items():
            ran[key.algorithm] = ran[key.algorithm] or cell.lacking < cell.runs
            saved[key[1:]] |= bool(cell.blocks)
        self.algorithms: list[str] = [name for name in ran if ran[name]]
        problems = [problem for problem in saved if saved[problem]]
        count = Counter(name for name, _ in problems)
        self.problems: dict[str, tuple[str, int]] = {
            name if count[name] == 1 else f"{name} (D={dim})": (name, dim) for name, dim in problems
        }

    @classmethod
    def load(cls, path: str | Path) -> "Results":
        """Everything in a study's folder, even while the study runs."""
        store = Store(path)
        store.load()
        return cls(store, store.cells)

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row per run. It is built at the first use, and needs nothing from the folder."""
        return runs_table(self._index)

    @property
    def path(self) -> Path | None:
        """The study's folder, if it was given one."""
        return None if self._store.temporary else self._store.path

    @cached_property
    def missing(self) -> pd.DataFrame:
        """The cells that lack runs: how many, and the error if one stopped them."""
        rows = [
            (*key, cell.lacking, cell.failure or "not run yet")
            for key, cell in self._index.items()
            if cell.lacking
        ]
        return pd.DataFrame(rows, columns=[*Key._fields, "runs", "reason"])

    @property
    def metrics(self) -> list[str]:
        """The columns that can be compared, the default first."""
        names = ["error", "best", *(name for name in self.runs if name not in COLUMNS)]
        if "held_out_score" in names and self.runs["held_out_score"].notna().all():
            names.sort(key=lambda name: name != "held_out_score")
        return names

    def select(
        self, algorithms: Iterable[str] | None = None, problems: Iterable[str] | None = None
    ) -> "Results":
        """The results of some algorithms on some problems, in the order given."""
        names = [
            find(n, self.algorithms, "algorithm") for n in _listed(algorithms, self.algorithms)
        ]
        chosen, every_dim = [], defaultdict(list)
        for pair in self.problems.values():
            every_dim[pair[0]].append(pair)
        for problem in _listed(problems, self.problems):
            chosen += every_dim[problem] or [self.problems[find(problem, self.problems, "problem")]]
        keys = (Key(name, *problem) for name in names for problem in chosen)
        return Results(self._store, {key: self._cells[key] for key in keys if key in self._cells})

    def cells(self, problem: str) -> dict[str, Cell]:
        """The saved cells of one problem, by algorithm."""
        pair = self.problems[find(problem, self.problems, "problem")]
        cells = {name: self._cells.get(Key(name, *pair)) for name in self.algorithms}
        return {name: cell for name, cell in cells.items() if cell and cell.blocks}

    def history(self, algorithm: str, problem: str) -> pd.DataFrame:
        """The best value so far: a row per count of evaluations and a column per run."""
        cell = self._own_cell(algorithm, problem)
        arrays = cell.read(["run", "history"])
        evaluations, rows = np.unique(cell.constant("checkpoints"), return_index=True)
        table = pd.DataFrame(arrays["history"].T[rows], evaluations, arrays["run"])
        return table.rename_axis(index="evaluations", columns="run")

    def solutions(self, algorithm: str, problem: str) -> pd.DataFrame:
        """The best point, or mask of features, of each run."""
        cell = self._own_cell(algorithm, problem)
        arrays = cell.read(["run", "x"])
        runs = pd.Index(arrays["run"], name="run")
        named = cell.first.record["problem"]["selects_features"]
        return pd.DataFrame(arrays["x"], runs, cell.constant("feature_names") if named else None)

    def samples(self, metric: str | None = None) -> dict[str, dict[str, pd.Series]]:
        """The metric by problem, then by algorithm, indexed by run. A failed run is infinite."""
        metric = find(metric or self.metrics[0], self.metrics, "metric")
        values = self.runs[metric].to_numpy(float)
        if metric == "error":
            # Errors that were added from a file do not make an optimum known.
            unknown = self.runs["error"].isna() & self.runs["best"].notna()
            unknown = unknown.groupby([self.runs["problem"], self.runs["dim"]]).transform("any")
            values = np.where(unknown, self.runs["best"], values)
        elif metric == "best":  # Solved runs tie, whatever rounding left of their errors.
            solved = self.runs["best"].where(self.runs["error"] == 0)
            lowest = solved.groupby([self.runs["problem"], self.runs["dim"]]).transform("min")
            values = np.where(solved.notna(), lowest, values)
        rows, run = self.runs.groupby(list(Key._fields)).indices, self.runs["run"].to_numpy()
        worst = -np.inf if higher_is_better(metric) else np.inf
        samples: dict[str, dict[str, pd.Series]] = {}
        for label, pair in self.problems.items():
            for name in self.algorithms:
                at = rows.get((name, *pair), [])
                if not np.isnan(values[at]).all():
                    sample = np.where(np.isnan(values[at]), worst, values[at])
                    samples.setdefault(label, {})[name] = pd.Series(sample, run[at])
        return samples

    def means(self, metric: str | None = None) -> pd.DataFrame:
        """The mean of each cell: a row per problem and a column per algorithm."""
        rows = {
            label: {name: _mean(sample.to_numpy()) for name, sample in samples.items()}
            for label, samples in self.samples(metric).items()
        }
        table = pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="problem"))
        return table[[name for name in self.algorithms if name in table]]

    def seconds(self) -> pd.DataFrame:
        """Wall time per run: a row per problem and a column per algorithm.

        It is a record rather than a benchmark: it includes compiling, and caches that runs share.
        """
        rows = [
            {
                name: np.mean(
                    [b.record["seconds"] / b.record["width"] for b in cell.blocks.values()]
                )
                for name, cell in self.cells(problem).items()
                if not cell.first.imported
            }
            for problem in self.problems
        ]
        return pd.DataFrame(rows, pd.Index(list(self.problems), name="problem"))

    def ranks(self, metric: str | None = None) -> pd.DataFrame:
        """Mid-ranks of the means, on the problems that every algorithm has results for."""
        return statistics.mid_ranks(self._sign(metric) * self.means(metric).dropna())

    def summary(self, metric: str | None = None) -> pd.DataFrame:
        """A row per cell: runs, mean, std, median, best, worst, and the rank of the mean."""
        sign, rows = self._sign(metric), []
        for label, samples in self.samples(metric).items():
            values = [sample.to_numpy() for sample in samples.values()]
            means = pd.Series([_mean(sample) for sample in values])
            for name, v, mean, rank in zip(
                samples, values, means, (sign * means).rank(), strict=True
            ):
                spread = math.hypot(*(v - mean)) if np.isfinite(mean) else math.nan
                std = spread / math.sqrt(len(v) - 1) if len(v) > 1 else math.nan
                best, worst = (v.min(), v.max())[::sign]
                rows.append((label, name, len(v), mean, std, np.median(v), best, worst, rank))
        columns = ["problem", "algorithm", "runs", "mean", "std", "median", "best", "worst", "rank"]
        return pd.DataFrame(rows, columns=columns).set_index(columns[:2])

    def compare(
        self,
        control: str | None = None,
        *,
        metric: str | None = None,
        test: str = "rank-sum",
        alpha: float = 0.05,
        holm: bool = False,
    ) -> pd.DataFrame:
        """Test one algorithm against each of the others, problem by problem.

        Parameters
        ----------
        control : str, optional
            The algorithm under study. By default the first.
        metric : str, optional
        test : {"rank-sum", "signed-rank"}
            Wilcoxon's test for independent runs, or for runs paired by their number.
        alpha : float
            The significance level.
        holm : bool
            Judge by `p_holm`, which is adjusted for the number of rivals, instead of `p_value`.

        Returns
        -------
        pandas.DataFrame
            A row per problem and rival. The `verdict` is "+" where the control is significantly
            better, "-" where it is worse, else "=". `a12` is the chance that a run of the
            control beats a run of the rival.
        """
        control, sign = self.control(control), self._sign(metric)
        paired, rows = find(test, TESTS, "test") == "signed-rank", []
        for label, samples in self.samples(metric).items():
            for rival, sample in samples.items() if control in samples else ():
                if rival != control:
                    pair = sign * samples[control], sign * sample
                    outcome = _paired(*pair, rival) if paired else statistics.rank_sum(*pair)
                    rows.append((label, rival, statistics.a12(*pair), *outcome))
        table = pd.DataFrame(rows, columns=["problem", "rival", "a12", "p_value", "better"])
        table["p_holm"] = table.groupby("problem")["p_value"].transform(statistics.holm)
        p_values = table["p_holm" if holm else "p_value"]
        table["verdict"] = statistics.verdicts(p_values, table.pop("better"), alpha)
        return table.set_index(["problem", "rival"])

    def control(self, name: str | None = None) -> str:
        """The study's spelling of an algorithm's name; by default the first algorithm."""
        if not self.algorithms:
            raise ValueError("The study has no finished runs yet.")
        return find(name or self.algorithms[0], self.algorithms, "algorithm")

    def friedman(self, metric: str | None = None) -> statistics.Friedman:
        """Friedman's and Iman and Davenport's tests on `ranks`; its `holm` gives the verdicts."""
        return statistics.friedman(self.ranks(metric))

    def cec2017_score(self) -> pd.DataFrame:
        """The competition's score, on the CEC2017 functions that every algorithm has run."""
        errors = self.means("error").dropna()
        errors = errors.loc[[p for p in errors.index if self.definition(p)["suite"] == "cec2017"]]
        if errors.empty:
            raise ValueError("No CEC2017 function has results from every algorithm.")
        return statistics.cec2017_score(errors, [self.problems[p][1] for p in errors.index])

    def definition(self, problem: str) -> dict[str, Any]:
        """What is on record about a problem: its name, dim, optimum, suite and number."""
        blocks = (cell.first for cell in self.cells(problem).values())
        return min(blocks, key=lambda block: block.imported).record["problem"]

    def plot(self, kind: str = "convergence", metric: str | None = None) -> "Figure":
        """Draw one figure. Use `select` first for fewer problems or algorithms.

        Parameters
        ----------
        kind : str
            "convergence", "boxes", "critical-difference" or "ecdf"; for feature selection also
            "subset-sizes", "feature-frequencies" or "radar".
        metric : str, optional
            For "boxes" and "critical-difference".
        """
        from jaxmh.studies.figures import draw

        return draw(self, kind, metric)

    def report(
        self, path: str | Path | None = None, formats: Iterable[str] | None = None, **options: Any
    ) -> Path:
        """Write every table and figure, and return the folder that holds them.

        Parameters
        ----------
        path : path, optional
            By default `report` in the study's folder.
        formats : list of str, optional
            Some of "csv", "markdown", "latex", "excel", "html", "png", "pdf" and "cec".
        **options
            As for `compare`.
        """
        from jaxmh.studies.analysis import Analysis
        from jaxmh.studies.report import write_report

        return write_report(Analysis(self, **options), path, formats)

    def __repr__(self) -> str:
        from jaxmh.studies.overview import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from jaxmh.studies.overview import as_html

        return as_html(self)

    def __getstate__(self) -> dict[str, Any]:
        """Copies share the table, and a pickle holds it."""
        return vars(self) | {"runs": self.runs}

    @cached_property
    def _cells(self) -> dict[Key, Cell]:
        return dict(self._index.items())  # tables and figures look each cell up many times

    def _sign(self, metric: str | None) -> int:
        metric = find(metric or self.metrics[0], self.metrics, "metric")
        return -1 if higher_is_better(metric) else 1

    def _own_cell(self, algorithm: str, problem: str) -> Cell:
        cells = self.cells(problem)
        cell = cells[find(algorithm, cells, "algorithm")]
        if cell.first.imported:
            raise ValueError(f"{algorithm} was added from a file, which gives final values only.")
        return cell


def publish(store: Store) -> Results:
    """Bring study.json and runs.csv up to date with a store that is held for writing."""
    store.save_manifest()
    write_atomically(store.path / "runs.csv", runs_csv(store.cells))
    return Results(store, store.cells)


def find(name: str, known: Collection[str], kind: str) -> str:
    """The known spelling of `name`, ignoring letter case unless that tells two apart."""
    if name in known:
        return name
    matches = [spelling for spelling in known if spelling.lower() == str(name).lower()]
    if len(matches) != 1:
        raise ValueError(f"There is no {kind} {name!r}. Choose from: {', '.join(known)}.")
    return matches[0]


def _listed(names: Iterable[str] | None, default: Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(default if names is None else names)


def _mean(values: np.ndarray) -> float:
    # An exact sum does not depend on the order of the runs, so equal samples tie.
    if (values == values[0]).all():
        return float(values[0])
    if np.abs(values).max() > 1e300:  # the sum could overflow
        return float(sum((values / len(values)).tolist()))
    return math.fsum(values) / len(values)


def _paired(control: pd.Series, sample: pd.Series, rival: str) -> statistics.Outcome:
    control, sample = control.align(sample, join="inner")
    if control.empty:
        raise ValueError(f"{rival} shares no run numbers with the control: use the rank-sum test.")
    return statistics.signed_rank(control, sample)
