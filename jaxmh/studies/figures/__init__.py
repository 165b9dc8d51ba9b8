"""Every kind of figure, and which of them some results allow."""

import io
from collections.abc import Callable, Iterator
from typing import NamedTuple

import matplotlib as mpl
from matplotlib.figure import Figure

from jaxmh.studies.analysis import Analysis
from jaxmh.studies.figures import outcomes, progress, selection
from jaxmh.studies.figures.canvas import STYLE
from jaxmh.studies.results import Results, find


class Kind(NamedTuple):
    draw: Callable[[Analysis, list[str]], Figure]
    problems: Callable[[Analysis], list[str]]  # that it can show
    per_page: int | None
    caption: str


def _searched(analysis: Analysis) -> list[str]:
    return [p for p in analysis.results.problems if progress.with_history(analysis.results, p)]


def _measured(analysis: Analysis) -> list[str]:
    return list(analysis.summary.index.unique("problem"))


def _ranked(analysis: Analysis) -> list[str]:
    return list(analysis.ranks.index) if analysis.friedman else []


def _shared(analysis: Analysis) -> list[str]:
    ran = {p: progress.with_history(analysis.results, p) for p in analysis.results.problems}
    everyone = {name for names in ran.values() for name in names}
    return [p for p, names in ran.items() if names and len(names) == len(everyone)]


def _selections(analysis: Analysis) -> list[str]:
    return [p for p in _searched(analysis) if analysis.results.definition(p)["selects_features"]]


def _shared_selections(analysis: Analysis) -> list[str]:
    shared = _shared(analysis) if len(analysis.results.algorithms) > 1 else []
    return [problem for problem in _selections(analysis) if problem in shared]


KINDS = {
    "convergence": Kind(
        progress.convergence,
        _searched,
        12,
        "Best result so far: the median over runs, with a band from the lower to the upper "
        "quartile. An error below 1e-8 is drawn at 1e-8.",
    ),
    "boxes": Kind(
        outcomes.boxes,
        _measured,
        12,
        "Final results. Boxes span the quartiles, and whiskers reach up to 1.5 times that range.",
    ),
    "critical-difference": Kind(
        outcomes.critical_difference,
        _ranked,
        None,
        "Mean ranks; lower is better. Bars join algorithms that Nemenyi's test cannot tell apart.",
    ),
    "ecdf": Kind(
        progress.ecdf,
        _shared,
        None,
        "Targets reached, over all runs. Each problem has 51 targets, from the worst median at 1% "
        "of the budget to the best final result in this study.",
    ),
    "subset-sizes": Kind(outcomes.subset_sizes, _selections, 12, "Number of selected features."),
    "feature-frequencies": Kind(
        selection.feature_frequencies, _selections, 3, "How often each feature was selected."
    ),
    "radar": Kind(
        selection.radar,
        _shared_selections,
        None,
        "Mean rank over the datasets; nearer the centre is better. Spread is the standard "
        "deviation of the fitness over runs.",
    ),
}


def draw(results: Results, kind: str, metric: str | None) -> Figure:
    """One figure with every problem."""
    analysis, chosen = Analysis(results, metric=metric or ""), KINDS[find(kind, KINDS, "figure")]
    if not (problems := chosen.problems(analysis)):
        raise ValueError(f"These results have nothing to show in a {kind} figure.")
    with mpl.rc_context(STYLE):
        figure = chosen.draw(analysis, problems)
    # A notebook shows a figure made without pyplot only if it can give a picture of itself.
    figure._repr_png_ = lambda: render(figure, "png", dpi=130)  # type: ignore[attr-defined]
    return figure


def pages(analysis: Analysis) -> Iterator[tuple[str, str, Figure]]:
    """The file name, caption and figure of each page of a report, one at a time."""
    for name, kind in KINDS.items():
        problems = kind.problems(analysis)
        size = kind.per_page or max(1, len(problems))
        for start in range(0, len(problems), size):
            with mpl.rc_context(STYLE):
                figure = kind.draw(analysis, problems[start : start + size])
            yield name + f"-{start // size + 1}" * (len(problems) > size), kind.caption, figure


def render(figure: Figure, suffix: str, dpi: int = 300) -> bytes:
    content = io.BytesIO()
    with mpl.rc_context(STYLE):
        figure.savefig(content, format=suffix, dpi=dpi)
    return content.getvalue()
