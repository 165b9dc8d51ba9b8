"""BFGS on finite differences, inside the box, as one batch of evaluations at a time.

Gradients and directions are in units of each variable's range.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp

from jaxmh.engine import State
from jaxmh.engine.arrays import pick, rows

LONGEST_DESCENT = 300  # evaluations per variable

# The coarse spacing bears an objective's rounding, and the fine one ends nearer the minimum.
_COARSE, _FINE = 1e-7, 1e-10
_FIRST_STEP = 0.1
_BOLDNESS = 1000  # BFGS mends an inverse Hessian that is too large sooner than one too small
_WALL = 1e100  # a finite value above this marks a point as infeasible
_SLACK, _MOST_TRIES = 0.25, 6  # a line search ends this near the parabola's bottom


class Line(NamedTuple):
    direction: jax.Array
    length: jax.Array  # of the next trial
    tries: jax.Array  # -1 when the gradient is due
    best_length: jax.Array
    best_fitness: jax.Array


class Descent(NamedTuple):
    x: jax.Array
    fitness: jax.Array
    gradient: jax.Array
    inverse: jax.Array  # of the Hessian; zero until the first gradient
    moved: jax.Array  # the last step, and what it gained
    gained: jax.Array
    spacing: jax.Array  # of the differences; zero once the descent is over
    line: Line
    slopes: jax.Array  # the next gradient, of which so many are known
    known: jax.Array
    began: jax.Array  # in evaluations

    def is_over(self, evaluations: jax.Array) -> jax.Array:
        is_late = evaluations - self.began >= LONGEST_DESCENT * len(self.x)
        return (self.spacing == 0) | (is_late & (self.known == 0))


def descent_from(x: jax.Array, began: jax.Array) -> Descent:
    """Begin with a line search that goes nowhere, which evaluates `x`."""
    still, zero, unknown = jnp.zeros_like(x), jnp.float64(0), jnp.float64(jnp.inf)
    line = Line(still, zero, jnp.int32(_MOST_TRIES), zero, unknown)
    flat, spacing = jnp.zeros((len(x), len(x))), jnp.float64(_COARSE)
    return Descent(x, unknown, still, flat, still, zero, spacing, line, still, jnp.int32(0), began)


def next_points(state: State, old: Descent, count: int) -> tuple[jax.Array, jax.Array]:
    """Return `count` rows and those that are wanted: one on the line, or a gradient's."""
    dim, row, searching = len(old.x), jnp.arange(count), old.line.tries >= 0
    differences = jnp.where(jnp.arange(dim) == old.known + row[:, None], _spacing(state, old), 0)
    offsets = jnp.where(searching, old.line.length * old.line.direction, differences)
    wanted = row < jnp.where(searching, 1, dim - old.known)
    return old.x + offsets * (state.upper - state.lower), wanted


def descend(state: State, old: Descent, fitness: jax.Array) -> Descent:
    """Go on, given the fitness of the `next_points`."""
    row, known = jnp.arange(len(old.x)) - old.known, old.known + len(fitness)
    rises = rows(fitness, row.clip(0, len(fitness) - 1)) - old.fitness
    slopes = jnp.where(row < 0, old.slopes, rises / _spacing(state, old))
    after_gradient = _after_gradient(state, old._replace(known=jnp.int32(0)), slopes)
    after_differences = pick(
        known < len(old.x), old._replace(slopes=slopes, known=known), after_gradient
    )
    new = pick(old.line.tries >= 0, _after_trial(state, old, fitness[0]), after_differences)
    # Along a constraint it would only creep.
    meets_wall = (jnp.isfinite(fitness) & (fitness > _WALL)).any()
    return new._replace(spacing=jnp.where(meets_wall, 0, new.spacing))


def _spacing(state: State, old: Descent) -> jax.Array:
    fits = old.x + old.spacing * (state.upper - state.lower) <= state.upper
    return jnp.where(fits, old.spacing, -old.spacing)


def _after_trial(state: State, old: Descent, fitness: jax.Array) -> Descent:
    """Aim the next trial at the bottom of a parabola, or end the line search."""
    direction, length, tries, *best = old.line
    better = fitness < best[1]
    best_length, best_fitness = pick(better, [length, fitness], best)
    fall = -(old.gradient @ direction) * length  # if the line were straight
    bend = fitness - old.fitness + fall
    factor = jnp.where(bend > 0, fall / (2 * bend), 10).clip(1e-3, 1e3)
    line = Line(direction, length * factor, tries + 1, best_length, best_fitness)

    improved = best_fitness < old.fitness
    ends = (tries >= _MOST_TRIES) | (improved & (~better | (jnp.abs(factor - 1) < _SLACK)))
    span = state.upper - state.lower
    x = jnp.clip(old.x + best_length * direction * span, state.lower, state.upper)
    gained = old.fitness - best_fitness
    stalls = ~(gained > 1e-11 * jnp.abs(best_fitness))
    arrived = old._replace(
        x=x,
        fitness=best_fitness,
        moved=jnp.where(stalls | (span == 0), 0, (x - old.x) / span),
        gained=jnp.where(stalls, jnp.inf, gained),
        spacing=jnp.where(stalls, jnp.where(old.spacing > _FINE, _FINE, 0), old.spacing),
        line=line._replace(tries=jnp.int32(-1)),
    )
    return pick(ends, arrived, old._replace(line=line))


def _after_gradient(state: State, old: Descent, gradient: jax.Array) -> Descent:
    """Update the inverse Hessian, and set out along a new line."""
    pinned = ((old.x <= state.lower) & (gradient > 0)) | ((old.x >= state.upper) & (gradient < 0))
    gradient = jnp.where(pinned | ~jnp.isfinite(gradient), 0, gradient)
    s, y = old.moved, gradient - old.gradient
    pulled, curvature = old.inverse @ y, s @ y
    half = jnp.outer(s, (1 + y @ pulled / curvature) / 2 * s - pulled) / curvature
    inverse = jnp.where(curvature > 0, old.inverse + half + half.T, old.inverse)
    first = jnp.eye(len(s)) * _BOLDNESS * _FIRST_STEP / jnp.sqrt(gradient @ gradient)
    is_first = old.inverse[0, 0] == 0
    inverse = jnp.where(is_first, first, inverse)

    direction = jnp.where(pinned, 0, -inverse @ gradient)
    slope = gradient @ direction
    length = jnp.where(is_first, 1 / _BOLDNESS, jnp.minimum(1, 4 * old.gained / -slope))
    line = Line(direction, length, jnp.int32(0), jnp.float64(0), old.fitness)
    spacing = jnp.where(slope < 0, old.spacing, 0)  # flat, or not finite
    return old._replace(gradient=gradient, inverse=inverse, spacing=spacing, line=line)
