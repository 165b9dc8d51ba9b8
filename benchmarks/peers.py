"""Other libraries doing the speed benchmark's work: D = 30, population 30, no early stop.

Each function returns a job that makes some runs and returns how many evaluations they took.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from jaxmh.problems import constants

Job = Callable[[], int]

DIM = POPULATION = 30
_CROSSOVER_RATE, _SCALE = 0.2, 0.5  # jaxmh's rate, and the mean of its scale factor


def minionpy(algorithm: str, number: int, budget: int) -> Job:
    """One run on a CEC2017 function. Both the optimizer and the function are C++."""
    import minionpy as peer

    options: dict[str, Any] = {"x_tol": 0.0, "f_tol": -1.0}
    if algorithm == "Differential_Evolution":
        options |= {
            "population_size": POPULATION,
            "mutation_strategy": "rand1bin",
            "mutation_rate": _SCALE,
            "crossover_rate": _CROSSOVER_RATE,
            "bound_strategy": "clip",
        }
    function, optimizer = peer.CEC2017Functions(number, DIM), getattr(peer, algorithm)
    bounds = [(-100, 100)] * DIM
    return lambda: (
        optimizer(function, bounds, maxevals=budget, seed=1, options=options).optimize().nfev
    )


def pygmo(algorithm: str, budget: int, function: Any = None, size: int = POPULATION) -> Job:
    """One run, by default on CEC2014's F9, the rotated Rastrigin function that pygmo has in C++."""
    import pygmo as peer

    steps = budget // size - 1
    if algorithm == "de":
        method = peer.de(steps, _SCALE, _CROSSOVER_RATE, variant=7, ftol=0, xtol=0, seed=1)
    else:  # with inertia, the global best and a speed limit of 6
        method = peer.pso(steps, 0.55, 2, 2, max_vel=0.03, variant=1, neighb_type=1, seed=1)
    problem = peer.problem(function or peer.cec2014(9, DIM))

    def job() -> int:
        population = peer.population(problem, size, seed=1)
        return peer.algorithm(method).evolve(population).problem.get_fevals()

    return job


def cma(fun: Callable[[Any], float], bounds: Any, budget: int) -> Job:
    """One run of the `cma` package on a Python function."""
    import cma as peer

    lower, upper = np.transpose(bounds)
    options = {"bounds": [lower, upper], "maxfevals": budget, "seed": 1, "verbose": -9}
    step = 0.3 * (upper - lower).max()
    return lambda: peer.fmin2(fun, (lower + upper) / 2, step, options)[1].countevals


def evosax(budget: int, runs: int) -> Job:
    """DE on CEC2017's F5 in float64, as one compiled scan, vmapped over the runs."""
    import jax
    import jax.numpy as jnp
    from evosax.algorithms import DifferentialEvolution

    arrays = constants.load("cec2017", 5, DIM)
    shift, matrix = arrays["shift"][0], arrays["matrix"][0]
    steps = budget // POPULATION - 1

    def rastrigin(x: jax.Array) -> jax.Array:
        z = 0.0512 * (x - shift) @ matrix.T
        return (z**2 - 10 * jnp.cos(2 * jnp.pi * z) + 10).sum(axis=-1)

    def one_run(key: jax.Array) -> jax.Array:
        def step(state: Any, key: jax.Array) -> tuple[Any, None]:
            x, state = de.ask(key, state, settings)
            x = x.clip(-100, 100)
            return de.tell(key, x, rastrigin(x), state, settings)[0], None

        x = jax.random.uniform(key, (POPULATION, DIM), minval=-100, maxval=100)
        state = de.init(key, x, rastrigin(x), settings)
        return jax.lax.scan(step, state, jax.random.split(key, steps))[0].best_fitness

    with jax.enable_x64(True):
        de = DifferentialEvolution(POPULATION, jnp.zeros(DIM))
        settings = de.default_params.replace(
            elitism=False, crossover_rate=_CROSSOVER_RATE, differential_weight=_SCALE
        )
    all_runs = jax.jit(jax.vmap(one_run))

    def job() -> int:
        with jax.enable_x64(True):
            np.asarray(all_runs(jax.random.split(jax.random.key(1), runs)))
        return runs * (steps + 1) * POPULATION

    return job
