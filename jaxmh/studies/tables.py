"""The tables of a paper, as plain text cells that `markup` dresses for each format."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from jaxmh.studies.analysis import Analysis, describe, direction
from jaxmh.studies.results import Results, higher_is_better


class Entry(NamedTuple):
    text: str
    bold: bool = False
    sign: str = ""  # a verdict, set after the text


@dataclass(frozen=True)
class Table:
    """The first `labels` columns say what a row is; the rest hold figures."""

    title: str
    note: str
    labels: int
    header: list[str]
    groups: list[list[list[Entry]]]  # rows, in groups that belong together

    @property
    def rows(self) -> list[list[Entry]]:
        return [row for group in self.groups for row in group]

    @property
    def signed(self) -> bool:
        return any(entry.sign for row in self.rows for entry in row)

    def split(self, most: int) -> Iterator["Table"]:
        """Tables of at most `most` columns of figures, each with the labels."""
        figures = np.arange(self.labels, len(self.header))
        for i, part in enumerate(np.array_split(figures, max(1, -(-len(figures) // most)))):
            keep = [*range(self.labels), *part]
            yield replace(
                self,
                title=self._title_of_part(i),
                header=[self.header[c] for c in keep],
                groups=[[[row[c] for c in keep] for row in group] for group in self.groups],
            )

    def pages(self, most: int) -> Iterator["Table"]:
        """Tables of at most `most` rows, which keep groups whole where they can."""
        pages: list[list[list[list[Entry]]]] = [[]]
        for group in (g[i : i + most] for g in self.groups for i in range(0, len(g), most)):
            if sum(map(len, pages[-1])) + len(group) > most:
                pages.append([])
            pages[-1].append(group)
        for i, groups in enumerate(pages):
            yield replace(self, title=self._title_of_part(i), groups=groups)

    def _title_of_part(self, part: int) -> str:
        return self.title.removesuffix(", continued") + ", continued" if part else self.title


def tables(analysis: Analysis) -> list[Table]:
    """Every table that the results allow, the verdict last."""
    results = analysis.results
    found = [means_table(analysis)]
    found += [_means(results, metric, results.summary(metric)) for metric in analysis.other_metrics]
    if not analysis.comparison.empty:
        found.append(_p_values(analysis))
    if len(analysis.standings) > 1 and len(analysis.ranks):
        found.append(standings_table(analysis))
    if not results.missing.empty:
        found.append(missing_table(results))
    return found


def means_table(analysis: Analysis) -> Table:
    """Mean and deviation per problem, then +/=/- and ranks: the usual main table."""
    verdicts = analysis.comparison["verdict"].to_dict()
    table = _means(analysis.results, analysis.metric, analysis.summary, verdicts)
    if not verdicts:
        return table
    standings = analysis.standings.reindex(table.header[table.labels :])
    footer = {
        "+/=/-": _tallies(standings),
        "Mean rank": [_number(rank, ".2f") for rank in standings["mean_rank"]],
        "Rank": [_number(rank, "g") for rank in standings["rank"]],
    }
    rows = [[Entry(name), Entry(""), *map(Entry, texts)] for name, texts in footer.items()]
    note = f"{table.note} {_signs(analysis)}"
    return replace(table, note=note, groups=[*table.groups, rows])


def standings_table(analysis: Analysis) -> Table:
    standings, count = analysis.standings, len(analysis.ranks)
    columns = {
        "Rank": [_number(rank, "g") for rank in standings["rank"]],
        "Mean rank": [_number(rank, ".2f") for rank in standings["mean_rank"]],
        "+/=/-": _tallies(standings),
    }
    note = f"+/=/- counts the problems on which {analysis.control} is better, no different, worse."
    if (test := analysis.friedman) and "z" in standings:
        columns["z"] = [_number(z, ".2f") for z in standings["z"]]
        columns["Holm p"] = [_number(p, ".3g") for p in standings["p_holm"]]
        columns["Overall"] = list(standings["verdict"].fillna(""))
        note += (
            f" Overall is Holm's two-sided test of the mean ranks at {analysis.alpha:g}."
            f" Friedman chi-square {test.chi_square:.2f}, p = {test.p_value:.3g}"
            f" ({test.tied_chi_square:.2f}, p = {test.tied_p_value:.3g}, corrected for ties);"
            f" Iman-Davenport F {test.iman_davenport:.2f}, p = {test.iman_davenport_p_value:.3g}."
        )
    if "cec2017_score" in standings:
        columns["CEC2017 score"] = [_number(score, ".2f") for score in standings["cec2017_score"]]
    rows = [list(map(Entry, row)) for row in zip(standings.index, *columns.values(), strict=True)]
    title = f"Ranks over the {count} problem{'s' * (count != 1)} that every algorithm has run"
    return Table(title, note, 1, ["Algorithm", *columns], [rows])


def missing_table(results: Results) -> Table:
    rows = [
        [Entry(str(text)) for text in (*row[:3], row.reason.strip().splitlines()[0], row.runs)]
        for row in results.missing.itertuples(index=False)
    ]
    header = ["Algorithm", "Problem", "D", "Reason", "Runs"]
    return Table("Missing runs", "The other tables leave these out.", 4, header, [rows])


def _means(
    results: Results, metric: str, summary: pd.DataFrame, verdicts: dict | None = None
) -> Table:
    cells = summary.to_dict("index")
    present = set(summary.index.unique("algorithm"))
    names = [name for name in results.algorithms if name in present]
    form = ".4f" if higher_is_better(metric) else ".2f" if metric == "features" else ".4e"
    groups = []
    for problem, lowest in summary["rank"].groupby("problem", sort=False).min().items():
        means, deviations = [Entry(str(problem)), Entry("mean")], [Entry(""), Entry("std")]
        for name in names:
            cell = cells.get((problem, name), {})
            sign = (verdicts or {}).get((problem, name), "")
            means.append(Entry(_number(cell.get("mean"), form), cell.get("rank") == lowest, sign))
            deviations.append(Entry(_number(cell.get("std"), form)))
        groups.append([means, deviations])
    runs = " to ".join(map(str, sorted({summary["runs"].min(), summary["runs"].max()})))
    title = f"Mean and standard deviation of the {describe(results, metric)} over {runs} runs"
    if runs == "1":
        title = f"The {describe(results, metric)} of a single run"
        groups = [[means] for means, _ in groups]
    return Table(title, f"{direction(metric).capitalize()}.", 2, ["Problem", "", *names], groups)


def _p_values(analysis: Analysis) -> Table:
    cells = analysis.comparison.to_dict("index")
    present = set(analysis.comparison.index.unique("rival"))
    rivals = [name for name in analysis.results.algorithms if name in present]
    column, rows = "p_holm" if analysis.holm else "p_value", []
    for problem in analysis.comparison.index.unique("problem"):
        row = [cells.get((problem, rival), {}) for rival in rivals]
        entries = (Entry(_number(c.get(column), ".2e"), sign=c.get("verdict", "")) for c in row)
        rows.append([Entry(problem), *entries])
    title = f"Wilcoxon {analysis.test} p-values of {analysis.control} against each rival"
    return Table(title, _signs(analysis), 1, ["Problem", *rivals], [rows])


def _signs(analysis: Analysis) -> str:
    adjusted = ", with Holm's correction over the rivals" * analysis.holm
    return (
        f"The signs +, = and - say that {analysis.control} is better, no different or worse "
        f"(Wilcoxon {analysis.test} test at {analysis.alpha:g}{adjusted})."
    )


def _tallies(standings: pd.DataFrame) -> list[str]:
    counts = standings[["wins", "ties", "losses"]].itertuples(index=False)
    return ["" if pd.isna(row.wins) else "/".join(map(str, row)) for row in counts]


def _number(value: float | None, form: str) -> str:
    return "" if pd.isna(value) else format(value, form)
