"""The manual's examples run, its links lead somewhere, and the API page is complete."""

import importlib
import re
import socket
from pathlib import Path

import pytest

import jaxmh

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
PYTHON_BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)


def each_page(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda p: p.relative_to(ROOT).as_posix())


@each_page([page for page in PAGES if PYTHON_BLOCK.search(page.read_text("utf-8"))])
def test_examples_run_offline_in_an_empty_folder(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("JAXMH_DATA", raising=False)
    monkeypatch.setattr(socket, "create_connection", lambda *_, **__: pytest.fail("went online"))
    text, namespace = page.read_text("utf-8"), {"__name__": "__main__"}
    for block in PYTHON_BLOCK.finditer(text):
        lines_before = "\n" * text.count("\n", 0, block.start(1))  # so that tracebacks point right
        exec(compile(lines_before + block[1], page, "exec"), namespace)


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.MULTILINE | re.DOTALL)


@each_page(PAGES)
def test_links_within_the_project_lead_somewhere(page):
    links = re.findall(r"\]\((?!\w+:)([^)#\s]*)(?:#([^)\s]+))?\)", re.sub("`.*?`", "", prose(page)))
    for file, anchor in links:
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.+)", prose(target).lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


@pytest.mark.parametrize(
    "module", ["", ".algorithms", ".datasets", ".engine", ".problems", ".selection", ".studies"]
)
def test_the_api_page_names_every_public_object(module):
    package = importlib.import_module("jaxmh" + module)
    # The algorithms have a page of their own, which is generated.
    names = {name for name in package.__all__ if module != ".algorithms" or name.islower()}
    if module == ".studies":
        names |= {name for name in vars(jaxmh.Results) if not name.startswith("_")}
    code = " ".join(re.findall("`(.+?)`", prose(ROOT / "docs/api.md")))
    assert not names - set(re.findall(r"\w+", code))
