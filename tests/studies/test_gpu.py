"""What a study does on a GPU, with a CPU that claims to be one."""

import logging
import os
import types

import jax
import jax.numpy as jnp
import pandas as pd
import pytest

from jaxmh import algorithms, cec2017
from jaxmh.engine import Problem, block_width, box, gpu, idle_gpu, stack
from jaxmh.engine.blocks import make_rules
from jaxmh.studies import Study, grid, jobs, study
from tests.studies.tiny import Wander, bowl, on_host

GIB = 2**30


def pretend(monkeypatch, memory):
    """Returns the batches that studies plan from now on."""

    def planning(*arguments):
        planned.extend(found := batches(*arguments))
        return found

    planned, batches = [], study.Batches
    monkeypatch.setattr(jobs.ThisMachine, "gpu_memory", lambda _: memory)
    monkeypatch.setattr(study, "Batches", planning)
    return planned


@pytest.mark.parametrize(("stats", "memory"), [({"bytes_limit": 7}, 7), (None, 4 * GIB)])
def test_memory_is_the_devices_limit(monkeypatch, stats, memory):
    device = types.SimpleNamespace(platform="gpu", memory_stats=lambda: stats)
    monkeypatch.setattr(gpu, "current_device", lambda: device)
    assert gpu.gpu_memory() == memory


def test_blocks_are_wide_but_follow_the_memory_that_the_objective_needs():
    light = Problem(jnp.sum, [(-1, 1)] * 2)
    heavy = Problem(lambda x: jnp.sin(x[0] * jnp.arange(100_000)).sum(), [(-1, 1)] * 2)
    assert block_width(Wander(), light, 10_000, memory=0) < 2000
    assert block_width(Wander(), light, 10_000, memory=16 * GIB) == 10_000
    small, large = (block_width(Wander(), heavy, 10_000, memory=n * GIB) for n in (4, 16))
    assert large == pytest.approx(4 * small, rel=0.05)
    assert 1 < small * 5 * 100_000 * 8 < GIB
    assert block_width(Wander(), heavy, 10_000, memory=1) == 1


@pytest.mark.parametrize(("memory", "sizes"), [(16 * GIB, {10, 9}), (2**20, {1})])
def test_the_papers_protocol_takes_few_programs_if_they_fit(monkeypatch, memory, sizes):
    planned = pretend(monkeypatch, memory)
    monkeypatch.setattr(jobs, "execute", lambda batch: [])
    problems = [cec2017(1, 10) for _ in range(29)]
    for number, problem in enumerate(problems):
        problem.name = str(number)
    with pytest.raises(ValueError, match="not run yet"):
        Study(Wander(population_size=30), problems).run()
    assert {len(batch) for batch in planned} == sizes


def noisy(solutions, key):
    return jnp.abs(solutions).sum(axis=1) + jax.random.uniform(key, (len(solutions),))


class Staged(Wander):
    """Evaluates inside a scan, and halves its population midway."""

    def stages(self, space, *, narrowing):
        return self, Wander(population_size=2, reach=self.reach / 2)

    def step(self, key, state, evaluate):
        keys = jax.random.split(key)
        return jax.lax.scan(lambda s, k: (Wander.step(self, k, s, evaluate), None), state, keys)[0]

    def hands_over(self, state):
        return state.progress > self.reach


def test_stacked_runs_are_those_of_separate_programs(monkeypatch):
    other = Problem.of(jax.tree_util.Partial(noisy), box([(-3, 2)] * 2), "noisy")
    declared = Study(grid(Staged, reach=[0.2, 0.5]), [bowl(), other], runs=4, budget=60)
    separate = declared.run()
    planned = pretend(monkeypatch, GIB)
    monkeypatch.setattr(jobs, "run_block", None)
    stacked = declared.run()
    assert [len(batch) for batch in planned] == [4]
    pd.testing.assert_frame_equal(stacked.runs, separate.runs, rtol=1e-12)
    cell = separate.algorithms[1], "noisy"
    pd.testing.assert_frame_equal(stacked.history(*cell), separate.history(*cell), rtol=1e-12)


def test_a_stack_that_runs_out_of_memory_is_split_and_python_is_never_stacked(monkeypatch):
    def exhausted(*_):
        raise jax.errors.JaxRuntimeError("RESOURCE_EXHAUSTED")

    planned = pretend(monkeypatch, GIB)
    monkeypatch.setattr(jobs, "run_stack", exhausted)
    problems = [bowl("a"), bowl("b"), bowl("c"), on_host("d"), on_host("e")]
    assert len(Study(Wander, problems, runs=4, budget=60).run().runs) == 20
    assert sorted(map(len, planned)) == [1, 1, 3]


def test_only_equal_code_and_shapes_stack():
    def key(algorithm, budget=60):
        return stack.stack_key(make_rules(algorithm, bowl(), budget))

    assert key(Wander()) == key(Wander(reach=2))
    others = key(Wander(population_size=6)), key(algorithms.DE()), key(Wander(), 70)
    assert key(Wander()) not in others


@pytest.fixture
def card(tmp_path, monkeypatch):
    if jax.default_backend() != "cpu" or os.name != "posix":
        pytest.skip("needs a CPU and a POSIX shell")
    tool = tmp_path / "nvidia-smi"
    tool.write_text("#!/bin/sh\necho 'Tesla T4'\n")
    tool.chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(idle_gpu, "entry_points", lambda group: [])
    platforms = jax.config.jax_platforms
    jax.config.update("jax_platforms", None)
    yield tool
    jax.config.update("jax_platforms", platforms)


def test_an_idle_card_is_mentioned_once_with_the_fix(card, caplog):
    idle_gpu.mention_idle_gpu.cache_clear()
    for _ in range(2):
        block_width(Wander(), bowl(), 4)
    ((_, level, text),) = caplog.record_tuples
    assert level == logging.WARNING
    assert "Tesla T4" in text
    assert 'pip install -U "jax[cuda13]"' in text


def test_the_advice_follows_the_cause(card, monkeypatch):
    plugin = types.SimpleNamespace(name="xla_cuda13")
    monkeypatch.setattr(idle_gpu, "entry_points", lambda group: [plugin])
    assert "JAX_PLATFORMS=cuda" in idle_gpu.idle_gpu_advice()
    jax.config.update("jax_platforms", "cpu")
    assert idle_gpu.idle_gpu_advice() is None
    jax.config.update("jax_platforms", None)
    card.write_text("#!/bin/sh\necho 'No devices were found'\nexit 6\n")
    assert idle_gpu.idle_gpu_advice() is None
