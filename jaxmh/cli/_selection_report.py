"""What ``jaxmh select`` prints."""

import math
import textwrap
from typing import Any

from sklearn.base import is_regressor

from jaxmh.cli._selection_files import Input
from jaxmh.selection import Assessment
from jaxmh.selection.task import default_scoring

_NEAR_MISSES = 10  # columns shown that folds chose but the final search did not
_VERDICTS = {
    "better": "Selection helps: it scores higher than all features.",
    "no better": "Selection does not help the score: it is within noise of all features.",
    "worse": "Selection does not help: all features score higher.",
    "no signal": "Selection does not help: it does not clearly beat the {baseline}. "
    "Do not rely on this subset.",
}


def figures(assessment: Assessment, table: Input, model: str) -> dict[str, Any]:
    """Return everything that is reported, as plain JSON values."""
    selector, scores = assessment.selector, assessment.scores
    regression = is_regressor(selector.estimator)
    frequency = assessment.masks.mean()
    shown = frequency[(frequency > 0) | selector.support_].sort_values(
        ascending=False, kind="stable"
    )
    return {
        "selected": list(table.X.columns[selector.support_]),
        "target": table.y.name,
        "target_was_guessed": table.target_was_guessed,
        "classes": None if regression else int(table.y.nunique()),
        "rows": len(table.X),
        "rows_without_target": len(table.frame) - len(table.X),
        "rows_searched": selector.n_rows_searched_,
        "copied_rows": assessment.copies,
        "features": table.X.shape[1] - len(selector.identifiers_),
        "identifiers": selector.identifiers_,
        "groups": None if table.groups is None else table.groups.name,
        "model": model,
        "scoring": selector.scoring or default_scoring(regression),
        "algorithm": selector.algorithm_,
        "evaluations": selector.n_evaluations_,
        "held_out_score": _number(scores["selected"].mean()),
        "all_features_score": _number(scores["all_features"].mean()),
        "baseline": "mean" if regression else "majority class",
        "baseline_score": _number(scores["baseline"].mean()),
        "search_score": _number(selector.search_score_),
        "verdict": assessment.verdict,
        "fold_scores": {name: list(map(_number, column)) for name, column in scores.items()},
        "fold_sizes": assessment.masks.sum(axis=1).tolist(),
        "frequency": shown.to_dict(),
    }


def _number(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def score_rows(summary: dict[str, Any]) -> list[tuple[str, float | None, list[float]]]:
    """Return the label, the mean and the folds' values of each held-out score."""
    rows = [
        ("selected features", "held_out_score", "selected"),
        ("all features", "all_features_score", "all_features"),
        (summary["baseline"], "baseline_score", "baseline"),
    ]
    return [
        (label, summary[mean], [s for s in summary["fold_scores"][folds] if s is not None])
        for label, mean, folds in rows
    ]


def printable(name: str) -> str:
    """Keep a name on one line, and its control characters away from the terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in name)


def describe(summary: dict[str, Any]) -> str:
    selected, folds = summary["selected"], len(summary["fold_sizes"])
    members = set(selected)
    chosen = [name for name in summary["frequency"] if name in members]
    missed = [name for name in summary["frequency"] if name not in members]
    width = max(len(printable(name)) for name in chosen + missed[:_NEAR_MISSES])

    def listed(names: list[str]) -> list[str]:
        times = (round(summary["frequency"][name] * folds) for name in names)
        return [f"  {printable(n):{width}}  {t}/{folds}" for n, t in zip(names, times, strict=True)]

    lines = [*_about_the_table(summary), ""]
    lines += [
        f"Selected {len(selected)} of {summary['features']:,} features (folds that chose each):"
    ]
    lines += listed(chosen)
    if missed:
        lines += ["Chosen in some folds, but not from all rows:", *listed(missed[:_NEAR_MISSES])]
    if len(missed) > _NEAR_MISSES:
        lines += [f"  and {len(missed) - _NEAR_MISSES} more"]

    lines += [
        "",
        f"Held-out {summary['scoring']} of {summary['model']}, selecting anew in {folds} folds:",
    ]
    for label, mean, values in score_rows(summary):
        figure = "could not be fitted"
        if mean is not None:
            figure = f"{mean:.3f}  (folds: {min(values):.3f} to {max(values):.3f})"
        lines += [f"  {label:17}  {figure}"]
    verdict = _VERDICTS[summary["verdict"]].format(baseline=summary["baseline"])
    search = (
        f"The search ({summary['algorithm']}, {summary['evaluations']:,} subsets) scored its own "
        f"subset {summary['search_score']:.3f}, which is optimistic."
    )
    return "\n".join([*lines, "", *textwrap.wrap(verdict, 100), search])


def _about_the_table(summary: dict[str, Any]) -> list[str]:
    kind = f"{summary['classes']} classes" if summary["classes"] else "a quantity"
    guessed = "; guessed, --target names another" if summary["target_was_guessed"] else ""
    lines = [f"Target: {printable(summary['target'])} ({kind}{guessed})"]
    lines += [f"Rows: {summary['rows']:,}"]
    if summary["rows_without_target"]:
        lines[-1] += f" ({summary['rows_without_target']:,} more have no target)"
    if summary["rows_searched"] < summary["rows"]:
        lines += [f"The search used a sample of {summary['rows_searched']:,} rows (--max-rows)."]
    if summary["identifiers"]:
        names = ", ".join(map(printable, summary["identifiers"]))
        lines += [f"Left out as row IDs: {names} (--keep uses one)"]
    if summary["groups"]:
        lines += [f"Rows with the same {printable(summary['groups'])} stay in one fold."]
    if summary["copied_rows"]:
        lines += [f"{summary['copied_rows']:,} rows copy another, and stay in its fold."]
    return lines
