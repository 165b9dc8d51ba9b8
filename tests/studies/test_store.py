import errno
import json
import os
import random
import subprocess
import sys
import time
from contextlib import nullcontext

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jaxmh import algorithms
from jaxmh.problems import classical
from jaxmh.studies import Results, Study, grid
from jaxmh.studies.blocks import Block, DamagedFileError
from jaxmh.studies.fingerprint import fingerprint
from jaxmh.studies.store import Store
from tests.studies.synthetic import of_errors
from tests.studies.tiny import Wander, bowl, stamps


def study(path):
    problems = [bowl("a"), bowl("b", 0.5)]
    return Study(grid(Wander, reach=[0.5, 0.1]), problems, runs=4, budget=60, path=path)


@pytest.mark.parametrize("pattern", ["blocks/*.npz", "study.json"])
def test_a_truncated_file_is_named_kept_and_made_again(tmp_path, pattern):
    study(tmp_path).run()
    table, saved = (tmp_path / "runs.csv").read_text(), stamps(tmp_path)
    victim = min(tmp_path.glob(pattern))
    victim.write_bytes(victim.read_bytes()[:200])
    with pytest.warns(UserWarning, match=f"{victim.name} is cut short"):
        partial = Results.load(tmp_path)
    assert len(partial.runs) + partial.missing["runs"].sum() == 16
    with pytest.warns(UserWarning, match=f"{victim.name} is cut short"):
        study(tmp_path).run()
    assert (tmp_path / "runs.csv").read_text() == table
    assert {name for name, _ in saved.items() - stamps(tmp_path).items()} <= {victim.name}
    assert [path.name for path in tmp_path.glob("set-aside/*/*")] == [victim.name]


@pytest.fixture(scope="module")
def one_block(tmp_path_factory):
    folder = tmp_path_factory.mktemp("one")
    table = of_errors({"a": [[1.0, 2.0]]}, folder).runs
    (path,) = folder.glob("blocks/*")
    return path, path.read_bytes(), table


@settings(max_examples=150)
@given(st.integers(1, 700) | st.integers(0, 10**4), st.integers(1, 255))
def test_an_altered_byte_never_alters_results(one_block, position, mask):
    path, content, table = one_block
    altered = bytearray(content)
    altered[-position % len(content)] ^= mask
    path.write_bytes(altered)
    try:
        Block.open(path)
    except DamagedFileError:
        return
    pd.testing.assert_frame_equal(Results.load(path.parents[1]).runs, table)


def test_a_full_disk_is_named_and_loses_nothing(tmp_path, monkeypatch):
    def fill_up(_):
        if len(stamps(tmp_path)) >= 3:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fill_up)
        with pytest.raises(OSError, match=r"No space left on device.*run again"):
            study(tmp_path).run()
    saved = stamps(tmp_path)
    assert len(saved) == len(list(tmp_path.glob("blocks/*"))) == 3
    pd.testing.assert_frame_equal(study(tmp_path).run().runs, study(None).run().runs)
    assert saved.items() <= stamps(tmp_path).items()


def test_files_of_others_are_not_overwritten(tmp_path):
    (tmp_path / "runs.csv").write_text("mine")
    with pytest.raises(ValueError, match="no study's"):
        study(tmp_path).run()
    (tmp_path / "study.json").write_text('{"title": "mine"}')
    with pytest.raises(ValueError, match="not written by jaxmh"):
        study(tmp_path).run()
    assert (tmp_path / "runs.csv").read_text() == "mine"


def test_a_later_format_is_refused(tmp_path):
    (tmp_path / "study.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(ValueError, match="has format 2"):
        Results.load(tmp_path)


def test_a_temporary_store_ends_with_its_results():
    store = Store(None)
    folder = store.path
    del store
    assert not folder.exists()


SCRIPT = """
import sys, time
import jaxmh.engine, jaxmh.studies.jobs as jobs
from jaxmh.studies import Study
from tests.studies.tiny import Wander, bowl

def slowly(*args, **settings):
    used.add(jaxmh.engine.parallel.current_device())
    time.sleep(0.1)
    return jaxmh.engine.run_block(*args, **settings)

jaxmh.engine.enable_persistent_cache()
jobs.run_block, used = slowly, set()
Study(Wander, [bowl(f"p{i}") for i in range(40)], runs=4, budget=60, path=sys.argv[1]).run()
print(len(used))
"""


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_a_study_killed_twice_then_ended_on_four_devices_matches_an_unbroken_one(tmp_path, request):
    folder, moments, saved = tmp_path / "killed", random.Random(0), {}

    def start(devices):
        environment = {
            "JAX_PLATFORMS": "cpu",
            "JAX_NUM_CPU_DEVICES": str(devices),
            "JAX_COMPILATION_CACHE_DIR": str(tmp_path / "cache"),
            "LOKY_MAX_CPU_COUNT": "1",
        }
        return subprocess.Popen(
            [sys.executable, "-c", SCRIPT, folder],
            cwd=request.config.rootpath,
            env=os.environ | environment,
            stdout=subprocess.PIPE,
        )

    for _ in range(2):
        with start(devices=1) as process:
            while len(stamps(folder)) == len(saved) and process.poll() is None:
                time.sleep(0.05)
            with pytest.raises(OSError, match="Another process"), Store(folder).writing():
                pass
            time.sleep(moments.uniform(0, 0.3))
            process.kill()
        assert saved.items() < stamps(folder).items()
        saved = stamps(folder)
    assert start(devices=4).communicate()[0].split() == [b"4"]
    assert saved.items() < stamps(folder).items()
    problems = [bowl(f"p{i}") for i in range(40)]
    Study(Wander, problems, runs=4, budget=60, path=tmp_path / "unbroken").run()
    assert (folder / "runs.csv").read_bytes() == (tmp_path / "unbroken/runs.csv").read_bytes()


class CMAES(algorithms.CMAES):
    """A user's own, which only has the same name."""


@pytest.mark.parametrize(
    ("algorithm", "version", "dim", "continues"),
    [
        ("cma-es", "0.1.0", 2, True),
        ("cma-es", "0.1.0", 101, False),
        ("cma-es", "0.2.0", 101, True),
        ("cma-es", "0.3.0", 2, False),
        (CMAES(), "0.2.0", 2, False),
        ("auto", "0.3.0", 2, False),
        ("auto", "0.3.0", 3, True),
    ],
)
def test_runs_of_a_champion_that_was_only_rewritten_are_kept(
    tmp_path, algorithm, version, dim, continues
):
    study = Study(algorithm, classical("sphere", dim), runs=1, budget=10, path=tmp_path)
    (record,) = study._records(
        {k: fingerprint(v) for k, v in study._definitions().items()}
    ).values()
    record["algorithm"]["fingerprint"] = "of the older code"
    record |= {"width": 1, "block": 0, "environment": {"jaxmh": version}}
    Store(tmp_path).add(record, {"run": [0], "best": [7.0], "evaluations": [10]})
    with nullcontext() if continues else pytest.raises(ValueError, match=r"code of \S+ changed"):
        assert study.run().runs["best"].tolist() == [7]
