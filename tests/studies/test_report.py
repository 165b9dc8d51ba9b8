import html.parser
import re
import shutil
import subprocess

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jaxmh.datasets.writing import unguard
from jaxmh.studies import add_csv
from jaxmh.studies.files import to_csv
from tests.studies.synthetic import HOSTILE, cec, of_errors, problem, random_study

NAMES = [*HOSTILE, "[\N{GREEK SMALL LETTER ALPHA}]-é--~^#"]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    problems = [problem(name, 7, None, selects_features=True) for name in HOSTILE[:2]]
    return random_study(NAMES, problems).report(tmp_path_factory.mktemp("report"))


def test_every_kind_of_figure_is_written_for_print(report):
    kinds = {
        "convergence",
        "boxes",
        "critical-difference",
        "ecdf",
        "subset-sizes",
        "feature-frequencies",
        "radar",
    }
    for suffix, magic in {"png": b"\x89PNG", "pdf": b"%PDF"}.items():
        files = {path.stem: path.read_bytes() for path in report.glob(f"figures/*.{suffix}")}
        assert files.keys() == kinds
        assert all(data.startswith(magic) and b"/Type3" not in data for data in files.values())


def test_the_page_is_self_contained_and_names_stay_text(report):
    class Page(html.parser.HTMLParser):
        def handle_starttag(self, tag, attributes):
            tags.add(tag)
            links.extend(value for name, value in attributes if name in ("src", "href"))

        def handle_data(self, data):
            texts.add(data)

    tags, links, texts = set(), [], set()
    Page().feed((report / "report.html").read_text("utf-8"))
    assert {*NAMES} <= texts
    assert not tags & {"b", "script"}
    assert all(link.startswith(("data:", "#")) for link in links)
    assert sum(link.startswith("data:image/png") for link in links) == 7
    assert any("no estimate of accuracy" in text for text in texts)


def test_spreadsheets_get_numbers_and_no_formulas(report):
    book = openpyxl.load_workbook(report / "tables.xlsx")
    assert all(cell.data_type != "f" for sheet in book for row in sheet for cell in row)
    assert [cell.value for cell in book["summary"]["B"][1:7]] == NAMES
    assert isinstance(book["summary"]["D2"].value, float)
    for path in report.glob("*.csv"):
        assert not re.search(r'(^|,)"?=1', path.read_text("utf-8"), re.MULTILINE)


@given(st.text("=+-@' 1a", min_size=1))
def test_guarded_text_reads_back(name):
    cell = to_csv(pd.DataFrame({"a": [name], "b": [-1.5]})).splitlines()[1].removesuffix(",-1.5")
    assert unguard(cell) == name
    assert not re.match(r"\s*[=+\-@].", cell)


@pytest.mark.parametrize("rows", [0, 5_000, 12_345])
def test_a_long_table_has_one_header_and_every_row(rows):
    text = to_csv(pd.DataFrame({"name": ["=x"] * rows, "run": range(rows)}))
    assert text.splitlines() == ["name,run", *(f"'=x,{run}" for run in range(rows))]


def test_markdown_escapes_names(report):
    text = (report / "tables.md").read_text("utf-8")
    assert r"| =1+1 | \<b\> | a\_b\&c% | ../x | \_\$x^2\$\|\[y\]\\ |" in text


@pytest.mark.skipif(not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="no LaTeX")
def test_latex_compiles_and_shows_the_names(tmp_path):
    names = [*NAMES, "\N{CYRILLIC CAPITAL LETTER ZHE}中", *"abcdef"]
    random_study(names, [cec(1), problem("*[p]")]).report(tmp_path, "latex")
    command = ["pdflatex", "-halt-on-error", "-interaction=batchmode", "tables.tex"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    text = subprocess.check_output(["pdftotext", "tables.pdf", "-"], cwd=tmp_path, text=True)
    assert all(name in text for name in [*HOSTILE[:4], "*[p]", "[U+4E2D]"])


def test_the_main_table_holds_means_signs_and_ranks(tmp_path):
    low, high = np.arange(1.0, 9), np.arange(11.0, 19)
    results = of_errors({"a": [low, low, high], "b": [high, low, low]})
    results.report(tmp_path, "markdown", metric="best", test="signed-rank")
    lines = (tmp_path / "tables.md").read_text("utf-8").splitlines()
    assert lines[4:6] == [
        "| cec2017-f3 | mean | **3.0450e+02** | 3.1450e+02 + |",
        "|  | std | 2.4495e+00 | 2.4495e+00 |",
    ]
    assert lines[10:12] == ["| +/=/- |  |  | 1/1/1 |", "| Mean rank |  | 1.50 | 1.50 |"]
    assert "| cec2017-f3 | 7.81e-03 + |" in lines


def test_submission_files_follow_each_competition(tmp_path):
    problems = [cec(5), cec(2, suite="cec2022")]
    results = of_errors({"DE": [[1e-12, 3.0]] * 2, "../x": [[1.0]]}, problems=problems)
    results.report(tmp_path / "report", "cec")
    assert len(list(tmp_path.glob("report/cec2017/*_5_10.txt"))) == 2

    errors = np.loadtxt(tmp_path / "report/cec2017/DE_5_10.txt")
    history = results.history("DE", "cec2017-f5")[1] - 500
    assert errors[:, 1].tolist() == history.loc[[10, 20, 30, 50, *range(100, 1001, 100)]].tolist()
    assert errors[-1].tolist() == [0, 3]

    errors = np.loadtxt(tmp_path / "report/cec2022/DE_2_10.txt")
    history = results.history("DE", "cec2022-f2")[1] - 200
    assert errors[[0, 5, 9, 10], 1].tolist() == history.loc[[1, 10, 63, 100]].tolist()
    assert errors[15:].tolist() == [[1e-8, 3], [500, 1000]]


def test_a_new_report_removes_only_its_own_outdated_files(tmp_path):
    results = of_errors({"a": [[1.0], [2.0]]})
    results.report(tmp_path, ["cec", "markdown"])
    (tmp_path / "cec2017/notes.txt").touch()
    results.select(problems="cec2017-f3").report(tmp_path, "cec")
    assert {p.name for p in tmp_path.rglob("[!.]*.*")} == {"tables.md", "notes.txt", "a_3_10.txt"}


def test_awkward_results_still_give_every_table_and_figure(tmp_path):
    errors = {
        "a": [[np.inf] * 2, [1e-12] * 2, [1e305]],
        "b": [[np.inf] * 2, [1e-12] * 2, [1, np.inf]],
    }
    of_errors(errors, tmp_path)
    (tmp_path / "x.csv").write_text("algorithm,problem,error\nx,3,1\nx,4,1\n")
    results = add_csv(tmp_path, tmp_path / "x.csv")
    folder = results.report(formats=["html", "excel", "latex"])
    page = (folder / "report.html").read_text("utf-8")
    assert page.count("<figure>") == 4
    assert ">nan<" not in page.lower()


def test_curves_are_medians_and_show_in_a_notebook():
    results = of_errors({"<b>": [[1.0, 2.0, 9.0]]})
    figure = results.plot("convergence")
    assert figure.axes[0].lines[0].get_xydata()[-1].tolist() == [1000, 2]
    assert figure._repr_png_().startswith(b"\x89PNG")
    assert "&lt;b&gt;" in results._repr_html_()
    with pytest.raises(ValueError, match="nothing to show"):
        results.plot("radar")


def test_the_ecdf_counts_targets_reached():
    lines = of_errors({"a": [[1.0]], "b": [[100.0]]}).plot("ecdf").axes[0].lines
    assert lines[0].get_ydata()[-1] == 1
    assert lines[1].get_ydata()[-1] == pytest.approx(1 - 2 / 3.8, abs=0.02)
