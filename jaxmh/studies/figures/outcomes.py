"""Figures of how the runs ended: box plots and the critical-difference diagram."""

from typing import Any

import numpy as np
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from jaxmh.studies.analysis import Analysis
from jaxmh.studies.figures.canvas import WIDTH, looks, panels, room_for, scale_values
from jaxmh.studies.figures.progress import floored

_AXIS_LABELS = {
    "error": "Error",
    "best": "Best value",
    "held_out_score": "Held-out score",
    "search_score": "Search score",
    "features": "Selected features",
}


def boxes(analysis: Analysis, problems: list[str], column: str | None = None) -> Figure:
    results, names = analysis.results, analysis.results.algorithms
    figure, grid = panels(problems, below=0.16 + room_for(names), columns=3 - (len(names) > 12))
    look, samples = looks(names), analysis.samples(column or analysis.metric)
    for axes, problem in zip(grid, problems, strict=True):
        metric = column or analysis.metric
        if metric in ("error", "best"):  # Adding the optimum would hide the differences.
            metric = "best" if results.definition(problem)["optimum"] is None else "error"
        shown = {}
        for name, sample in samples.get(problem, {}).items():
            values = sample.to_numpy()[np.isfinite(sample)]
            if metric == "error" and analysis.metric == "best":
                values = values - results.definition(problem)["optimum"]
            if len(values):
                shown[name] = floored(values) if metric == "error" else values
        if shown:
            thin = {"linewidth": 0.6}
            drawn = axes.boxplot(
                list(shown.values()),
                positions=[names.index(name) for name in shown],
                widths=0.6,
                patch_artist=True,
                manage_ticks=False,
                showcaps=False,
                boxprops=thin,
                whiskerprops=thin,
                medianprops={"color": "black", "linewidth": 1},
                flierprops={"markersize": 1.8, "markeredgewidth": 0.4},
            )
            for box, name in zip(drawn["boxes"], shown, strict=True):
                box.set_facecolor(to_rgba(look[name]["color"], 0.55))
            scale_values(axes, np.concatenate(list(shown.values())))
        axes.set_xticks(range(len(names)), names, rotation=90)
        axes.set_xlim(-0.6, len(names) - 0.4)
        axes.set_ylabel(_AXIS_LABELS.get(metric, metric), labelpad=2)
    return figure


def subset_sizes(analysis: Analysis, problems: list[str]) -> Figure:
    return boxes(analysis, problems, "features")


def critical_difference(analysis: Analysis, problems: list[str]) -> Figure:
    """Demšar's (2006) diagram."""
    test = analysis.results.friedman(analysis.metric)
    ranks, gap = (
        test.mean_ranks.sort_values(kind="stable"),
        test.critical_difference(analysis.alpha),
    )
    count, half, groups = len(ranks), (len(ranks) + 1) // 2, _groups(ranks.to_numpy(), gap)
    labels = [f"{name} ({rank:.2f})" for name, rank in ranks.items()]

    # Heights are in inches, with the axis of ranks at 0.
    first_label = -0.16 - 0.07 * len(groups)
    top, bottom = 0.58, first_label - 0.17 * half
    margin = room_for(labels) + 0.35
    width = max(WIDTH * 0.75, 2 * margin + 3)
    figure = Figure((width, top - bottom))
    axes = figure.add_axes((margin / width, 0, 1 - 2 * margin / width, 1), ylim=(bottom, top))
    axes.set_xlim(1, count)
    axes.set_axis_off()
    line: dict[str, Any] = {"color": "black", "linewidth": 0.7, "clip_on": False}

    axes.plot([1, count], [0, 0], **line)
    for tick in range(1, count + 1, 1 + count // 20):
        axes.plot([tick, tick], [0, 0.05], **line)
        axes.text(tick, 0.08, str(tick), ha="center")
    axes.plot([1, min(1 + gap, count)], [0.32, 0.32], marker="|" * (1 + gap <= count), **line)
    axes.text(1, 0.39, f"Critical difference {gap:.2f}")

    overhang = 0.04 * (count - 1)
    for i, (label, rank) in enumerate(zip(labels, ranks, strict=True)):
        left = i < half
        x, y = (
            1 - overhang if left else count + overhang,
            first_label - 0.17 * min(i, count - 1 - i),
        )
        axes.plot([rank, rank, x], [0, y, y], **line)
        axes.text(x, y, f" {label} ", ha="right" if left else "left", va="center")
    for i, (low, high) in enumerate(groups):
        ends, y = [low - overhang / 6, high + overhang / 6], -0.09 - 0.07 * i
        axes.plot(ends, [y, y], **{**line, "linewidth": 2.5})
    return figure


def _groups(ranks: np.ndarray, gap: float) -> list[tuple[float, float]]:
    """The longest stretches of sorted ranks that lie within `gap` of each other."""
    ends = np.searchsorted(ranks, ranks + gap, "left") - 1
    return [
        (ranks[start], ranks[end])
        for start, end in enumerate(ends)
        if end > start and (start == 0 or end > ends[start - 1])
    ]
