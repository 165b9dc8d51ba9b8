import sys

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxmh
from jaxmh.engine import host, static
from jaxmh.engine.parallel import current_device

BOX = [(-5, 5)] * 2


class Drift(jaxmh.Algorithm):
    population_size: int = static(4)
    moves: jax.Array
    note: object = static(lambda x: None)

    def step(self, key, state, evaluate):
        self.note(state.best.fitness)
        return evaluate(state, state.population.position + self.moves[state.iteration])[0]


def search(objective=np.sum, **fields):
    algorithm = Drift(**{"moves": np.full(500, -0.25), **fields})
    return jaxmh.minimize(objective, BOX, algorithm=algorithm, budget=20)


def test_the_search_has_a_cpu_of_its_own_and_the_objective_keeps_the_users_device():
    searching, evaluating = set(), set()

    def objective(x):
        evaluating.update(jnp.asarray(x).devices())
        return x.sum()

    search(objective, note=lambda _: searching.add(current_device()))
    (own,) = searching
    assert own.platform == "cpu"
    assert own not in jax.devices("cpu")
    assert evaluating == {jax.devices()[0]}


@pytest.mark.parametrize("device", [None, jax.devices()[0]])
def test_an_algorithm_may_hold_arrays_of_the_users_device(device):
    moves = jax.device_put(np.full(500, -0.25), device)
    np.testing.assert_array_equal(search(moves=moves).history, search().history)


def test_an_algorithm_may_call_back():
    seen = []
    search(note=lambda best: jax.debug.callback(lambda x: seen.append(float(x)), best))
    assert seen[-1] < seen[0]


def test_jaxs_cpu_serves_if_jaxlib_makes_no_other(monkeypatch):
    usual = search()
    monkeypatch.setitem(sys.modules, "jaxlib.xla_client", None)
    monkeypatch.setattr(host, "_device", host._device.__wrapped__)
    assert host._device() in jax.devices("cpu")
    np.testing.assert_array_equal(search().history, usual.history)
