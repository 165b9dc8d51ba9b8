from types import SimpleNamespace

import jax
import pytest

import jaxmh
from jaxmh.engine import host, static


@pytest.fixture
def gpu(monkeypatch):
    monkeypatch.setattr(host, "current_device", lambda: SimpleNamespace(platform="gpu"))


def chosen_devices():
    """Return the default devices that a search's steps and its objective see."""
    searching, evaluating = set(), set()

    class Drift(jaxmh.Algorithm):
        population_size: int = static(4)

        def step(self, key, state, evaluate):
            searching.add(jax.default_device.value)
            return evaluate(state, state.population.position / 2)[0]

    def objective(x):
        evaluating.add(jax.default_device.value)
        return x.sum()

    jaxmh.minimize(objective, [(-5, 5)] * 2, algorithm=Drift(), budget=20)
    return searching, evaluating


def test_beside_a_gpu_the_search_takes_the_cpu_and_the_objective_keeps_its_device(gpu):
    assert chosen_devices() == ({jax.devices("cpu")[0]}, {None})


@pytest.mark.skipif(jax.default_backend() != "cpu", reason="JAX has a GPU")
def test_on_a_cpu_no_device_is_named_so_that_traces_are_shared():
    assert chosen_devices() == ({None}, {None})


def test_the_gpu_serves_if_jax_has_no_cpu(gpu, monkeypatch):
    def local_devices(backend=None, usual=jax.local_devices):
        return usual(backend="absent" if backend == "cpu" else backend)

    monkeypatch.setattr(jax, "local_devices", local_devices)
    assert chosen_devices() == ({None}, {None})
