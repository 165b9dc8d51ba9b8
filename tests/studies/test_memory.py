"""A study keeps its cells on disk, and its results behave as if they were in memory."""

import copy
import gc
import json
import pickle
import shutil
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from jaxmh.studies import Results, Study, grid, jobs, runs_table, study
from jaxmh.studies.files import to_csv
from jaxmh.studies.results import publish
from jaxmh.studies.scratch import Scratch
from jaxmh.studies.store import Store
from tests.studies.synthetic import HOSTILE, add_cell, cec, of_errors
from tests.studies.tiny import Wander, bowl


def test_memory_does_not_grow_with_the_cells(tmp_path, monkeypatch):
    def execute(batch):
        run = np.arange(30)
        return [jobs.Done(batch[0].record, {"run": run, "best": run + 7.5})]

    def memory(side):
        """What the results hold on to, and the peak."""
        algorithms = grid(Wander, reach=range(side))
        declared = Study(algorithms, [bowl(str(i)) for i in range(side)], path=tmp_path / str(side))
        gc.collect()
        tracemalloc.start()
        try:
            _results = declared.run()
            gc.collect()
            return np.array(tracemalloc.get_traced_memory())
        finally:
            tracemalloc.stop()

    monkeypatch.setattr(jobs, "execute", execute)
    monkeypatch.setattr(jobs, "in_parallel", map)  # what threads hold at once is down to chance
    monkeypatch.setattr(study, "block_width", lambda *_, memory: 30)
    monkeypatch.setattr(study, "fingerprint", lambda _: "0")
    monkeypatch.setattr(study, "excuse", lambda *_: None)
    monkeypatch.setattr("os.fsync", lambda _: None)
    monkeypatch.setattr(runs_table, "_ROWS_AT_ONCE", 300)
    memory(1)
    for most in (400, 900):  # bytes per cell, fresh and resumed; at these sizes caches still fill
        held, peak = (memory(20) - memory(6)) / (20**2 - 6**2)
        assert held < 300
        assert peak < most


def test_runs_csv_is_the_table_whichever_cell_brings_a_column(tmp_path, monkeypatch):
    monkeypatch.setattr(runs_table, "_ROWS_AT_ONCE", 2)
    store = Store(tmp_path)
    more = [
        {"measure.early": [1, 2], "measure.all": np.float32([0.1, 0.2])},
        {"measure.all": [0.1, 0.2], "evaluations": [9.0, 9.0]},
        {"measure.all": [1, 2], "measure.late": [True, False]},
    ]
    with store.writing():
        for name, arrays in zip(HOSTILE, more, strict=False):
            add_cell(store, name, cec(1), [1, 2], **arrays)
        runs = publish(store).runs
    assert list(runs)[-3:] == ["early", "all", "late"]
    assert (tmp_path / "runs.csv").read_text() == to_csv(runs)


@pytest.mark.parametrize("layout", [{"indent": 1}, {"indent": 1, "sort_keys": True}, {}])
def test_study_json_is_ordinary_json_and_is_read_in_any_layout(tmp_path, layout):
    of_errors({"c": [[1]], "b": [[2]], "a": [[3]]}, tmp_path)
    text = (tmp_path / "study.json").read_text()
    assert text == json.dumps(json.loads(text), indent=1) + "\n"
    (tmp_path / "study.json").write_text(json.dumps(json.loads(text), **layout))
    assert Results.load(tmp_path).algorithms == ["c", "b", "a"]


@pytest.mark.parametrize(
    "handle", [lambda r: r, copy.copy, copy.deepcopy, lambda r: pickle.loads(pickle.dumps(r))]
)
def test_results_and_their_copies_outlive_the_folder(tmp_path, handle):
    results = of_errors({"a": [[1, 3]], "b": [[5, 7]]}, tmp_path / "study")
    shutil.rmtree(tmp_path / "study")
    of_errors({"a": [[9, 9]]}, tmp_path / "study")
    with ThreadPoolExecutor() as another_thread:
        results = another_thread.submit(handle, results).result()
    assert results.means().to_numpy().tolist() == [[2, 6]]
    assert results.select("b").runs["error"].tolist() == [5, 7]
    results.runs = results.runs.query("run == 0")
    pd.testing.assert_frame_equal(handle(results).runs, results.runs)
    assert results.means().to_numpy().tolist() == [[1, 5]]


def test_a_full_temporary_folder_is_named():
    scratch = Scratch("CREATE TABLE t (x); PRAGMA max_page_count = 3")
    with pytest.raises(OSError, match=r"disk is full.*TMPDIR.*run again"):
        scratch.do("INSERT INTO t VALUES (?)", bytes(100_000))
