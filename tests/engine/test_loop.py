import functools
import re
import subprocess
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxmh
from jaxmh.algorithms import DE
from jaxmh.engine import in_parallel, loop, run_block, static
from jaxmh.engine.blocks import block_seeds, make_rules

BOWL = jaxmh.Problem(lambda x: ((x - 1) ** 2).sum(), [(-5, 5)] * 3)


@pytest.mark.usefixtures("x64")
@pytest.mark.parametrize(("name", "dim"), [("ecpo", 10), ("ba", 10), ("auto", 10), ("auto", 2)])
def test_the_loop_lowers_for_cuda_without_a_host_callback(name, dim):
    rules = make_rules(jaxmh.algorithms.resolve(name), jaxmh.cec2017(21, dim), 1000)
    first, *later = rules.stages(narrowing=False)

    def whole_search(seeds):
        states = loop.repeat(first, jax.vmap(first.start)(seeds), 100, stride=32)[0]
        for stage in later:
            states = loop.repeat(stage, jax.vmap(stage.take_over)(states), 100, stride=32)[0]
        return states.best

    exported = jax.export.export(jax.jit(whole_search), platforms=["cuda"])(block_seeds(0, 0, 0, 4))
    assert "stablehlo.while" in exported.mlir_module()
    calls = set(re.findall(r"custom_call @(\w+)", exported.mlir_module()))
    assert all(call.startswith("cusolver") for call in calls)


def test_a_new_seed_budget_or_hyperparameter_compiles_nothing():
    compilations = []

    def listen(event, duration, **details):
        compilations.extend([event] * ("backend_compile" in event))

    problem = jaxmh.Problem(lambda x: jnp.abs(x).sum(), [(-5, 5)] * 3)
    jax.monitoring.register_event_duration_secs_listener(listen)
    try:
        jaxmh.minimize(problem, algorithm=DE(), budget=100)
        assert compilations
        compilations.clear()
        jaxmh.minimize(problem, algorithm=DE(crossover_rate=1), budget=5000, seed=2**40)
    finally:
        jax.monitoring.unregister_event_duration_listener(listen)
    assert not compilations


def test_threads_keep_the_bits_and_width_keeps_the_random_numbers():
    block = functools.partial(run_block, DE(), BOWL, budget=300, seed=4, width=2)
    in_turn = [block(block=number).x for number in range(3)]
    threaded = dict(in_parallel(lambda number: (number, block(block=number).x), range(3)))
    assert all((threaded[number] == in_turn[number]).all() for number in range(3))
    np.testing.assert_allclose(block(width=6).x, np.concatenate(in_turn), rtol=1e-9)
    assert len(np.unique(np.concatenate(in_turn), axis=0)) == 6


def test_jaxmh_leaves_jaxs_settings_alone():
    script = """
import jax
before = dict(jax.config.values)
import jaxmh
result = jaxmh.minimize(jaxmh.classical("sphere", dim=2), algorithm="random", budget=30)
assert result.x.dtype == "float64"
assert {name: jax.config.values[name] for name in before} == before
"""
    subprocess.run([sys.executable, "-c", script], check=True)


class _Tiniest(jaxmh.Algorithm):
    """Its inner loop does nothing but evaluate, in both of the programs that may hold one."""

    population_size = 1

    def step(self, key, state, evaluate):
        return jax.lax.fori_loop(0, 3, lambda _, s: evaluate(s, -s.best.position[None])[0], state)

    init = step


@pytest.mark.parametrize("algorithm", [_Tiniest(), "cma-es"])
@pytest.mark.parametrize("wrap", [jax.jit, lambda fun: fun])
def test_inner_loops_compile_when_they_are_tiny(algorithm, wrap):
    assert jaxmh.minimize(wrap(lambda x: 1.0), [(-5, 5)], algorithm=algorithm, budget=30).nfev == 30


class _Downhill(jaxmh.Algorithm):
    def step(self, key, state, evaluate):
        x = state.population.position
        slope = jax.grad(lambda x: evaluate(state, x)[1].fitness.sum())(x)
        return evaluate(state, x - slope / 2)[0]


def test_a_step_may_differentiate_through_evaluate():
    assert jaxmh.minimize(BOWL, algorithm=_Downhill(), budget=60).fun < 1e-20


class _Widening(jaxmh.Algorithm):
    population_size = 2

    rows: int = static()
    later_rows: int = static(0)

    def stages(self, space, *, narrowing):
        return self, _Widening(rows=self.later_rows)

    def hands_over(self, state):
        return (state.evaluations >= 10) & (self.later_rows > 0)

    def step(self, key, state, evaluate):
        return evaluate(state, state.best.position + jax.random.normal(key, (self.rows, 3)))[0]


def test_a_later_stage_may_be_wider_than_the_first_up_to_the_limit():
    def search(wrap, later_rows):
        algorithm = _Widening(rows=2, later_rows=later_rows)
        return jaxmh.minimize(wrap(lambda x: x @ x), [(-5, 5)] * 3, algorithm=algorithm, budget=200)

    host, device = (search(wrap, 50).runs.history for wrap in (functools.partial, jax.jit))
    np.testing.assert_allclose(host, device, rtol=1e-9)
    with pytest.raises(ValueError, match="100,000,000 points of 3 variables are more than"):
        search(functools.partial, 10**8)


def test_a_stage_may_hand_over_with_a_plain_true():
    class Skipped(jaxmh.algorithms.DE):
        def stages(self, space, *, narrowing):
            return self, jaxmh.algorithms.DE()

        def hands_over(self, state):
            return True

    result = jaxmh.minimize(jaxmh.cec2017(1, 10), algorithm=Skipped(), budget=90, runs=6)
    assert (result.runs.nfev == 90).all()
