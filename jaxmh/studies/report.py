"""Writes a folder with every table and figure of a study."""

import base64
import json
from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd

from jaxmh.datasets.writing import workbook
from jaxmh.studies import markup
from jaxmh.studies.analysis import Analysis
from jaxmh.studies.files import slug, to_csv, write_atomically
from jaxmh.studies.manifest import provenance
from jaxmh.studies.results import Results, find
from jaxmh.studies.submission import submission_files
from jaxmh.studies.tables import tables

FORMATS = ("csv", "markdown", "latex", "excel", "html", "png", "pdf", "cec")
_EXCEL_ROWS = 60_000  # a workbook is built in memory, and slowly
_CONTENTS = ".contents.json"


def write_report(
    analysis: Analysis, path: str | Path | None, formats: Iterable[str] | None
) -> Path:
    results = analysis.results
    formats = [formats] if isinstance(formats, str) else formats or FORMATS
    chosen = {find(name, FORMATS, "format") for name in formats}
    if path is not None:
        folder = Path(path).expanduser()
    elif results.path is not None:
        folder = results.path / "report"
    else:
        raise ValueError("This study has no folder, so say where to write: report('my-report').")
    if (folder / "study.json").exists():  # Its runs.csv is the study's, which may hold more.
        folder /= "report"

    written: dict[str, list[str]] = {form: [] for form in chosen}
    for form, name, content in _files(analysis, chosen):
        write_atomically(folder / name, content)
        written[form].append(name)
    _remove_outdated(folder, written)
    return folder


def _files(analysis: Analysis, formats: set[str]) -> Iterator[tuple[str, str, bytes | str]]:
    found, frames = tables(analysis), _frames(analysis)
    if "csv" in formats:
        yield from (("csv", f"{name}.csv", to_csv(frame)) for name, frame in frames.items())
    if "markdown" in formats:
        yield "markdown", "tables.md", markup.markdown(found)
    if "latex" in formats:
        yield "latex", "tables.tex", markup.latex(found)
    if "excel" in formats:
        yield "excel", "tables.xlsx", _workbook(frames)
    if "cec" in formats:
        yield from (("cec", *file) for file in submission_files(analysis.results))
    if not formats & {"html", "png", "pdf"}:
        return

    from jaxmh.studies.figures import pages, render  # matplotlib is slow to import

    pictures = []
    for name, caption, figure in pages(analysis):
        if "pdf" in formats:
            yield "pdf", f"figures/{name}.pdf", render(figure, "pdf")
        if formats & {"html", "png"}:
            png = render(figure, "png")
            pictures.append(
                (caption, round(150 * figure.get_figwidth()), base64.b64encode(png).decode())
            )
        if "png" in formats:
            yield "png", f"figures/{name}.png", png
    if "html" in formats:
        results = analysis.results
        counts = {"algorithm": len(results.algorithms), "problem": len(results.problems)}
        title = " on ".join(f"{n} {noun}{'s' * (n != 1)}" for noun, n in counts.items())
        page = {"title": title, "tables": found, "figures": pictures, "record": _record(results)}
        yield "html", "report.html", markup.html("report.html", **page)


def _frames(analysis: Analysis) -> dict[str, pd.DataFrame]:
    """The figures behind the tables, unrounded."""
    frames = {"summary": analysis.summary}
    for number, metric in enumerate(analysis.other_metrics, start=1):
        name = f"summary-{slug(metric)[:20]}"
        is_taken = name.lower() in map(str.lower, frames)
        frames[f"{name}{number}" if is_taken else name] = analysis.results.summary(metric)
    frames |= {"comparison": analysis.comparison, "standings": analysis.standings}
    frames = {name: frame.reset_index() for name, frame in frames.items() if not frame.empty}
    if analysis.friedman:
        frames["friedman"] = pd.DataFrame([analysis.friedman]).drop(columns="mean_ranks")
    return {**frames, "runs": analysis.results.runs}


def _workbook(frames: dict[str, pd.DataFrame]) -> bytes:
    def sheet(name: str, frame: pd.DataFrame) -> pd.DataFrame:
        too_long = pd.DataFrame({f"Too many rows for a sheet: see {name}.csv.": []})
        return too_long if len(frame) > _EXCEL_ROWS else frame

    return workbook({name: sheet(name, frame) for name, frame in frames.items()})


def _record(results: Results) -> dict[str, list[str]]:
    cells = (cell for problem in results.problems for cell in results.cells(problem).values())
    found = provenance(block for cell in cells for block in cell.blocks.values())

    def listed(values: dict[str, object]) -> str:
        return ", ".join(f"{name} = {value}" for name, value in values.items())

    ran = (algorithm for algorithm in found["algorithm"] if "settings" in algorithm)
    return {
        "Seed": list(found["seed"]),
        "Evaluations per run": list(found["budget"]),
        "Problems": [", ".join(f"{name} (D={dim})" for name, dim in results.problems.values())],
        "Algorithms": [f"{a['name']}: {a['class']}({listed(a['settings'])})" for a in ran],
        "Run on": [listed(environment) for environment in found["environment"]],
        "Added from files": list(found["imported_from"]),
    }


def _remove_outdated(folder: Path, written: dict[str, list[str]]) -> None:
    """Delete what an earlier report wrote in the same formats and this one did not."""
    try:
        earlier = json.loads((folder / _CONTENTS).read_bytes())
    except (FileNotFoundError, ValueError):
        earlier = {}
    outdated = {
        name for form in written for name in earlier.get(form, ()) if name not in written[form]
    }
    for path in (*folder.glob("*"), *folder.glob("*/*")):
        if path.relative_to(folder).as_posix() in outdated:
            path.unlink()
    write_atomically(folder / _CONTENTS, json.dumps(earlier | written))
