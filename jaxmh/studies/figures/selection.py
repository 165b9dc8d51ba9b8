"""Figures for feature selection: how often each feature is chosen, and a radar of ranks."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.projections import PolarAxes
from matplotlib.ticker import PercentFormatter

from jaxmh.studies.analysis import Analysis
from jaxmh.studies.figures.canvas import WIDTH, looks, panels, room_for
from jaxmh.studies.figures.progress import with_history
from jaxmh.studies.statistics import mid_ranks

MOST_FEATURES = 40
_LONGEST_LABEL = 28
# Time is no spoke: the first algorithm compiles the scorer, and later ones find scores cached.
_SPOKES = {"held_out_score": "Held-out score", "features": "Subset size", "best": "Fitness"}


def feature_frequencies(analysis: Analysis, problems: list[str]) -> Figure:
    results, shares = analysis.results, {}
    for problem in problems:
        names = with_history(results, problem)
        masks = [results.solutions(name, problem) for name in names]
        table = pd.DataFrame([m.to_numpy().mean(axis=0) for m in masks], names, masks[0].columns)
        order = np.argsort(-table.mean().to_numpy(), kind="stable")[:MOST_FEATURES]
        cut = f", the {len(order)} most chosen of {table.shape[1]}" * (len(order) < table.shape[1])
        shares[problem + cut] = table.iloc[:, order].rename(columns=_shortened)

    beside = room_for(results.algorithms) + 0.15
    heights = [(0.15 * len(t), room_for(list(t.columns)) + 0.15) for t in shares.values()]
    top = full_height = sum(0.3 + rows + below for rows, below in heights) + 0.45
    width = max(WIDTH, beside + 5)
    figure = Figure((width, full_height))
    for (title, table), (rows, below) in zip(shares.items(), heights, strict=True):
        top -= 0.3 + rows
        across = min(width - beside - 0.15, 0.3 * table.shape[1])
        axes = figure.add_axes(
            (beside / width, top / full_height, across / width, rows / full_height)
        )
        cells = axes.pcolormesh(table.to_numpy(), cmap="Blues", vmin=0, vmax=1, ec="white", lw=0.3)
        axes.set_xticks(np.arange(table.shape[1]) + 0.5, table.columns, rotation=90)
        axes.set_yticks(np.arange(len(table)) + 0.5, table.index)
        axes.invert_yaxis()
        axes.spines[:].set_visible(False)
        axes.set_title(title, loc="left")
        top -= below
    bar = figure.add_axes((beside / width, 0.35 / full_height, 2 / width, 0.07 / full_height))
    figure.colorbar(cells, bar, orientation="horizontal", format=PercentFormatter(1))
    bar.set_xlabel("Runs that selected the feature", labelpad=2)
    return figure


def radar(analysis: Analysis, problems: list[str]) -> Figure:
    results = analysis.results.select(problems=problems)
    ranks = {_SPOKES[m]: results.ranks(m).mean() for m in _SPOKES if m in results.metrics}
    spread = results.summary("best")["std"].unstack().fillna(0)[results.algorithms]
    ranks["Spread"] = mid_ranks(spread).mean()
    table = pd.DataFrame(ranks).dropna()

    names = analysis.results.algorithms
    figure, (axes,) = panels([""], legend=names, beside=0.18, below=0.2, height=1.7, polar=True)
    assert isinstance(axes, PolarAxes)
    angles = np.linspace(0, 2 * np.pi, table.shape[1] + 1)
    axes.set_theta_offset(np.pi / 2 - (angles[1] / 2 if table.shape[1] % 2 == 0 else 0))
    for name, look in looks(names).items():
        if name in table.index:
            axes.plot(angles, np.append(table.loc[name], table.loc[name].iloc[0]), **look)
    axes.set_xticks(angles[:-1], table.columns, fontsize=7.5)
    axes.tick_params(axis="x", pad=16)
    axes.set_yticks(range(1, len(table) + 1, 1 + len(table) // 10))
    axes.set_ylim(0, len(table) + 0.3)
    axes.set_rlabel_position(np.degrees(angles[1]) / 2)
    axes.grid(linewidth=0.4)
    axes.spines[:].set_visible(False)
    return figure


def _shortened(name: str) -> str:
    name = " ".join(name.split())
    return name if len(name) <= _LONGEST_LABEL else name[: _LONGEST_LABEL - 1] + "…"
