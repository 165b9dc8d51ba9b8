"""The figure of ``jaxmh select``."""

import warnings
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from jaxmh.cli._selection_report import printable, score_rows
from jaxmh.studies.figures.canvas import STYLE, WIDTH

_MOST_BARS, _LONGEST_NAME = 30, 32
_SELECTED, _OTHER = "#0072B2", "#BBBBBB"


def plot(path: Path, summary: dict[str, Any]) -> None:
    """Draw how often each column was chosen, beside the held-out scores."""
    selected = set(summary["selected"])
    names = sorted(summary["frequency"], key=lambda name: name not in selected)
    height = max(2.4, 1.1 + 0.15 * min(len(names), _MOST_BARS))
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # a script that the font lacks
        figure = Figure((WIDTH, height), layout="constrained")
        left, right = figure.subplots(1, 2)
        _frequencies(left, summary, names)
        _scores(right, summary)
        keys = [Patch(color=_SELECTED, label="selected"), Patch(color=_OTHER, label="not selected")]
        figure.legend(handles=keys, loc="outside lower left", ncols=2, frameon=False)
        figure.savefig(path, dpi=200)


def _frequencies(axes: Axes, summary: dict[str, Any], names: list[str]) -> None:
    shown, folds = names[:_MOST_BARS], len(summary["fold_sizes"])
    counts = [summary["frequency"][name] * folds for name in shown]
    colours = [_SELECTED if name in summary["selected"] else _OTHER for name in shown]
    # The edge keeps a selected column visible when no fold chose it.
    axes.barh(range(len(shown)), counts, 0.7, color=colours, edgecolor=colours, clip_on=False)
    axes.set_yticks(range(len(shown)), [_short(name) for name in shown])
    axes.set(xlim=(0, folds), ylim=(len(shown) - 0.5, -0.5), xlabel="folds that chose it")
    axes.locator_params("x", integer=True)
    cut = f" (first {len(shown)} shown)" if len(summary["selected"]) > len(shown) else ""
    axes.set_title(f"{len(summary['selected'])} of {summary['features']:,} features selected{cut}")


def _scores(axes: Axes, summary: dict[str, Any]) -> None:
    rows = score_rows(summary)
    for place, (_, mean, values) in enumerate(rows):
        colour = "#555555" if place else _SELECTED
        axes.plot([place] * len(values), values, "o", color=colour, alpha=0.45)
        if mean is not None:
            axes.hlines(mean, place - 0.15, place + 0.15, color=colour, linewidth=1.5)
            axes.text(place + 0.18, mean, f"{mean:.3f}", va="center")
    axes.set_xticks(range(len(rows)), [label for label, _, _ in rows])
    axes.set(xlim=(-0.4, len(rows) - 0.4), ylabel=summary["scoring"].replace("_", " "))
    axes.set_title(f"Held-out score for {_short(summary['target'])}: folds and mean")


def _short(name: str) -> str:
    name = printable(name)
    half = _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[:half]}…{name[-half + 1 :]}"
