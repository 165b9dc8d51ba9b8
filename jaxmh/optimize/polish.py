"""Refining a point with L-BFGS, inside the box and a number of evaluations."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxmh.engine import Runs, Space
from jaxmh.engine.arrays import pick
from jaxmh.engine.compiler import Compiled
from jaxmh.engine.keys import make_key
from jaxmh.optimize.variables import integers

_SMALLEST_STEP = 1e-14


def polish_allowance(budget: int, dim: int) -> int:
    """Return how much of the budget is kept for polishing."""
    return min(budget // 10, 100 + 20 * dim)


def polished(runs: Runs, objective: Any, space: Space, allowance: int, target: float) -> Runs:
    """Return the runs after polishing. A value with its gradient counts as one evaluation."""
    fixed = integers(space)
    lower, upper = np.where(fixed, runs.x, space.lower), np.where(fixed, runs.x, space.upper)
    allowances = np.where(np.isfinite(runs.fun) & (runs.fun > target), allowance, 0)
    with jax.enable_x64(True):
        x, fun, spent = map(
            np.asarray, _descend(objective, runs.x, runs.fun, lower, upper, allowances)
        )
    history = np.column_stack([runs.history[:, :-1], fun])
    return runs._replace(x=x, fun=fun, nfev=runs.nfev + spent, history=history)


@Compiled
def _descend(objective: Any, *runs: jax.Array) -> Any:
    import optax  # slow to import, and only polishing needs it

    curvature = optax.scale_by_lbfgs()

    def one_run(x: Any, value: Any, lower: Any, upper: Any, allowance: Any) -> Any:
        def attempt(carry: Any) -> Any:
            """Try one projected step. Take it and turn if it is better; else shorten it."""
            kept, step, spent = carry
            x, value, direction, memory = kept
            trial = jnp.clip(x - step * direction, lower, upper)
            trial_value, gradient = _value_and_gradient(objective, trial)
            free = ~(((trial <= lower) & (gradient > 0)) | ((trial >= upper) & (gradient < 0)))
            gradient = jnp.where(free, gradient, 0)
            turned, memory = curvature.update(gradient, memory, trial)
            turned = jnp.where(free, turned, 0)
            turned = jnp.where(turned @ gradient > 0, turned, gradient)
            taken = (trial_value < value) | (spent == 0)  # the first attempt is `x` itself
            moved = trial, jnp.fmin(trial_value, value), turned, memory
            return pick(taken, moved, kept), jnp.where(taken, 1.0, step / 4), spent + 1

        start = (x, value, jnp.zeros_like(x), curvature.init(x)), 1.0, 0
        (x, value, *_), _, spent = jax.lax.while_loop(
            lambda carry: (carry[2] < allowance) & (carry[1] > _SMALLEST_STEP), attempt, start
        )
        return x, value, spent

    return jax.lax.map(lambda run: one_run(*run), runs)


def _value_and_gradient(objective: Any, x: jax.Array) -> tuple[jax.Array, jax.Array]:
    def measure(x: jax.Array) -> jax.Array:
        return objective(x[None], make_key(0))[0]

    def slope(index: jax.Array) -> jax.Array:
        return jax.jvp(measure, [x], [jax.nn.one_hot(index, len(x), dtype=x.dtype)])[1]

    def forward() -> jax.Array:
        return jax.lax.map(slope, jnp.arange(len(x)))

    # Reverse mode is far cheaper, but cannot pass a while loop, and takes NaN from unused branches.
    try:
        value, reverse = jax.value_and_grad(measure)(x)
    except (ValueError, NotImplementedError):
        value, reverse = measure(x), jnp.full_like(x, jnp.nan)
    gradient = jax.lax.cond(jnp.isfinite(reverse).all(), lambda: reverse, forward)
    return value, jnp.where(jnp.isfinite(gradient), gradient, 0)
