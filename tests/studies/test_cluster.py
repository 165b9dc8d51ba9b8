import os
import signal
import sys

import pandas as pd
import pytest

from jaxmh.cli import _specs
from jaxmh.studies import Study
from jaxmh.studies.store import Store
from tests.studies.tiny import on_host

distributed = pytest.importorskip("distributed")

MINE = """
from typing import NamedTuple
import jax, numpy as np
import cluster_neighbour
from jaxmh.engine import Algorithm, Problem, static

class Memory(NamedTuple):
    reach: jax.Array

class Mine(Algorithm):
    population_size: int = static(4)
    decay: float = 0.9

    def init(self, key, state, evaluate):
        return state._replace(memory=Memory(jax.numpy.float64(1)))

    def step(self, key, state, evaluate):
        noise = cluster_neighbour.noise(key, state.population.position.shape)
        state, _ = evaluate(state, state.best.position + state.memory.reach * noise)
        return state._replace(memory=Memory(state.memory.reach * self.decay))

CENTRE = np.array([0.3, -0.2])
problem = Problem(lambda x: ((x - CENTRE) ** 2).sum(), [(-1, 1)] * 2, "mine")
"""
NEIGHBOUR = "import jax\ndef noise(key, shape): return jax.random.uniform(key, shape) - 0.5"


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_a_cluster_that_loses_a_worker_and_lacks_the_files_matches_a_local_run(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(sys, "path", [*sys.path])
    files = {tmp_path / "mine.py": MINE, tmp_path / "cluster_neighbour.py": NEIGHBOUR}
    for path, source in files.items():
        path.write_text(source)
    algorithms = _specs.algorithms([f"{tmp_path}/mine.py(decay=[0.5, 0.6, 0.7, 0.8, 0.9, 1])"])
    problems = [*_specs.any_problems(f"{tmp_path}/mine.py", [None], None), on_host()]
    for path in files:
        path.unlink()
    study = Study(algorithms, problems, runs=4, budget=80)

    def add_then_kill(*arguments):
        add(*arguments)
        if len(pids) == 2:
            os.kill(pids.pop(), signal.SIGKILL)

    add = Store.add
    options = {"n_workers": 2, "threads_per_worker": 1, "local_directory": tmp_path / "dask"}
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with distributed.LocalCluster(**options, **loopback) as cluster:
        with distributed.Client(cluster, set_as_default=False) as client:
            pids = list(client.run(os.getpid).values())
        monkeypatch.setattr(Store, "add", add_then_kill)
        remote = study.run(cluster.scheduler_address)
    assert len(pids) == 1
    assert problems[1].objective.calls == 0
    pd.testing.assert_frame_equal(remote.runs, study.run().runs, check_exact=True)
