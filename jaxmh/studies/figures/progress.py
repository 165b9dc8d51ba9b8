"""Figures of how the search went: convergence curves and the ECDF of targets reached."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from jaxmh.engine import SOLVED_ERROR
from jaxmh.studies.analysis import Analysis
from jaxmh.studies.figures.canvas import looks, panels, scale_values
from jaxmh.studies.results import Results
from jaxmh.studies.runs_table import percent_marks

_PERCENTS = np.arange(1, 101)
_TARGETS = 51


def convergence(analysis: Analysis, problems: list[str]) -> Figure:
    results = analysis.results
    figure, grid = panels(problems, legend=results.algorithms)
    look = looks(results.algorithms)
    for axes, problem in zip(grid, problems, strict=True):
        evaluations, curves = _curves(results, problem)
        drawn = []
        for i, (name, runs) in enumerate(curves.items()):
            low, median, high = _quartiles(runs)
            axes.fill_between(evaluations, low, high, color=look[name]["color"], alpha=0.15, lw=0)
            # Markers are staggered, so that curves which coincide can still be told apart.
            marks = 3 + 25 * i // len(curves), 25
            axes.plot(evaluations, median, markevery=marks, zorder=3 + (i == 0), **look[name])
            drawn += [low, high]
        scale_values(axes, np.concatenate(drawn))
        axes.set_xlim(0, evaluations[-1])
        axes.xaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10], integer=True))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.set_xlabel("Evaluations", labelpad=2)
        known = results.definition(problem)["optimum"] is not None
        axes.set_ylabel("Error" if known else "Best value", labelpad=2)
    return figure


def ecdf(analysis: Analysis, problems: list[str]) -> Figure:
    results = analysis.results
    reached: dict[str, list[np.ndarray]] = {}
    for problem in problems:
        curves = _curves(results, problem)[1]
        targets = _targets(list(curves.values()), results.definition(problem)["optimum"])
        for name, runs in curves.items():
            unreached = np.searchsorted(targets, runs, "left")
            reached.setdefault(name, []).append(1 - unreached.mean(axis=1) / len(targets))

    title = problems[0] if len(problems) == 1 else f"{len(problems)} problems"
    figure, (axes,) = panels([title], legend=results.algorithms, height=1.6)
    look = looks(results.algorithms)
    for name, shares in reached.items():
        marks = [1, 4, 11, 29, 69]
        axes.plot(_PERCENTS / 100, np.mean(shares, axis=0), markevery=marks, **look[name])
    axes.set(xscale="log", xlim=(0.01, 1), ylim=(0, 1))
    axes.set(xlabel="Share of the budget", ylabel="Share of targets reached")
    axes.set_xticks([0.01, 0.03, 0.1, 0.3, 1])
    axes.minorticks_off()
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.grid(linewidth=0.3, alpha=0.5)
    return figure


def with_history(results: Results, problem: str) -> list[str]:
    """The algorithms that were run here on `problem`, rather than added from a file."""
    return [name for name, cell in results.cells(problem).items() if not cell.first.imported]


def _curves(results: Results, problem: str) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The error, or else the best value, at each hundredth of the budget: (100, runs) each."""
    optimum, curves = results.definition(problem)["optimum"], {}
    for name in with_history(results, problem):
        history = results.history(name, problem)
        evaluations = percent_marks(_PERCENTS, history.index[-1])
        values = history.loc[evaluations].to_numpy()
        curves[name] = values if optimum is None else floored(values - optimum)
    return evaluations, curves


def floored(errors: np.ndarray) -> np.ndarray:
    """Errors for a logarithmic axis, on which a solved run sits at 1e-8."""
    return np.where(np.abs(errors) < SOLVED_ERROR, SOLVED_ERROR, errors)


def _quartiles(runs: np.ndarray) -> np.ndarray:
    """Those of runs that have no finite value yet are NaN, which is not drawn."""
    huge = 1e300
    quartiles = np.percentile(runs.clip(-huge, huge), [25, 50, 75], axis=1)
    return np.where(np.abs(quartiles) < huge / 8, quartiles, np.nan)


def _targets(curves: list[np.ndarray], optimum: float | None) -> np.ndarray:
    """From the best final value of any run up to the worst median at the first mark."""
    values = np.concatenate(curves, axis=1)
    finite = values[np.isfinite(values)]
    if not len(finite):
        return np.zeros(1)
    starts = np.array([_quartiles(runs[:1])[1, 0] for runs in curves])
    hardest, easiest = finite.min(), starts.max() if np.isfinite(starts).all() else finite.max()
    spaced = np.geomspace if optimum is not None and hardest > 0 else np.linspace
    return spaced(hardest, easiest, _TARGETS)
