"""What all figures share: sizes for print, a look per algorithm, panels and a legend."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator

WIDTH = 7.0  # inches: the text of a two-column journal page
_RIGHT = 0.18  # inches after a panel, into which its last tick label reaches
CHARACTER = 0.062  # inches that a character of a label takes, at most on average

STYLE: dict[Any, Any] = {
    "font.size": 7.5,
    "axes.titlesize": 8,
    "axes.titley": 1.0,  # a fixed place spares matplotlib from measuring every tick
    "axes.titlepad": 4,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-4, 5),
    "lines.linewidth": 1.0,
    "lines.markersize": 3,
    "xtick.labelsize": 6.5,
    "ytick.labelsize": 6.5,
    "xtick.major.size": 2.5,
    "ytick.major.size": 2.5,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "text.parse_math": False,  # a name with dollar signs stays text
    "text.usetex": False,
}

# Okabe and Ito's colours and three of Tol's, which readers with colour blindness can tell apart.
_COLOURS = "#D55E00 #0072B2 #009E73 #CC79A7 #E69F00 #56B4E9 #000000 #882255 #999933 #888888".split()  # noqa: SIM905
_MARKERS = "osD^vP<X>"
_DASHES = ("-", "--", ":")
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def looks(names: Sequence[str]) -> dict[str, dict[str, Any]]:
    """A colour and a marker for each algorithm, so that a grey print stays readable."""
    return {
        name: {
            "color": _COLOURS[i % len(_COLOURS)],
            "marker": _MARKERS[i % len(_MARKERS)],
            "linestyle": _DASHES[i // len(_COLOURS) % len(_DASHES)],
        }
        for i, name in enumerate(names)
    }


def room_for(names: Sequence[str]) -> float:
    """Inches that the longest name takes."""
    return CHARACTER * max(map(len, names))


def panels(
    titles: Sequence[str],
    *,
    legend: Sequence[str] = (),
    below: float = 0.38,
    beside: float = 0.56,
    height: float = 1.4,
    columns: int = 3,
    **options: Any,
) -> tuple[Figure, list[Axes]]:
    """A grid of titled panels, with inches `below` and `beside` each for its labels.

    Laid out by arithmetic: matplotlib's layout engines draw everything twice.
    """
    columns = 2 if len(titles) == 4 and columns == 3 else min(columns, len(titles))
    rows, above = math.ceil(len(titles) / columns), 0.26
    width = max(WIDTH / columns - beside - _RIGHT, 1.5) if len(titles) > 1 else 3.6
    height *= max(1, min(width / 1.9, 1.7))
    full_width = max(columns * (beside + width + _RIGHT), room_for([*legend, ""]) + 0.6)
    legend_columns = max(1, min(len(legend), int(full_width // (room_for([*legend, ""]) + 0.5))))
    legend_rows = math.ceil(len(legend) / legend_columns)
    top = 0.16 * legend_rows + 0.08 * bool(legend)
    full_height = top + rows * (above + height + below)

    figure, axes = Figure((full_width, full_height)), []
    for i, title in enumerate(titles):
        row, column = divmod(i, columns)
        left = column * (beside + width + _RIGHT) + beside
        bottom = (rows - 1 - row) * (above + height + below) + below
        box = left / full_width, bottom / full_height, width / full_width, height / full_height
        axes.append(figure.add_axes(box, **options))
        axes[-1].set_title("\n".join(textwrap.wrap(title, int(width / CHARACTER), max_lines=2)))
    if legend:
        handles = [Line2D([], [], **look) for look in looks(legend).values()]
        blank = ["x"] * len(legend)  # matplotlib would drop a label that starts with "_"
        ncols = math.ceil(len(legend) / legend_rows)
        drawn = figure.legend(
            handles, blank, loc="upper center", ncols=ncols, frameon=False, columnspacing=1.2
        )
        for text, name in zip(drawn.get_texts(), legend, strict=True):
            text.set_text(name)
    return figure, axes


def scale_values(axes: Axes, values: np.ndarray) -> None:
    """Use a logarithmic axis for positive values that span more than a factor of 30."""
    values = values[np.isfinite(values)]
    if not len(values) or values.min() <= 0 or values.max() / 30 < values.min():
        whole = bool((values % 1 == 0).all())
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=whole))
        return
    low, high = np.log10([values.min(), values.max()])
    powers = MaxNLocator(5, integer=True).tick_values(low, high)
    margin = 0.04 * (high - low)
    # Limits come first: matplotlib's own margins can overflow.
    axes.set_ylim(10.0 ** np.clip([low - margin, high + margin], -307, 307))
    axes.set_yscale("log")
    axes.yaxis.set_major_locator(FixedLocator([10.0**p for p in powers if abs(p) < 308]))
    axes.yaxis.set_major_formatter(FuncFormatter(power_of_ten))
    axes.minorticks_off()


def power_of_ten(value: float, _position: int | None = None) -> str:
    return "10" + str(round(math.log10(value))).translate(_SUPERSCRIPTS)
