import json
from pathlib import Path

import pytest

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))


def test_all_four_start_with_the_same_installation_and_store_no_outputs():
    books = [json.loads(path.read_bytes())["cells"] for path in NOTEBOOKS]
    (first,) = {"".join(cells[0]["source"]) for cells in books}
    assert len(books) == 4
    assert '\nREPO = ""' in first
    assert not any(cell.get("outputs") for cells in books for cell in cells)


@pytest.mark.slow
@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_it_runs_and_shows_its_figures(path, tmp_path):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    book = nbformat.read(path, as_version=4)
    nbclient.execute(book, cwd=tmp_path, timeout=None)
    for cell in book.cells:
        if cell.source.startswith("results.plot"):
            assert "image/png" in cell.outputs[0]["data"]
