"""The three ways in which the CEC suites build a function from base functions."""

import dataclasses
import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from jaxmh.engine import Pytree, static
from jaxmh.engine.fastmath import exp
from jaxmh.problems import basic
from jaxmh.problems.columns import in_columns, total
from jaxmh.problems.rotation import Rotation


class Frame(NamedTuple):
    """One component's shift and matrix. A hybrid's permutation is folded into the matrix."""

    shift: Any
    rotate: Rotation

    def centre(self, x: jax.Array) -> jax.Array:
        return x - self.shift[:, None]

    def mirror(self, y: jax.Array) -> jax.Array:
        """Lunacek's input. In a hybrid too, the signs come from the start of the shift."""
        return jnp.where(self.shift[: len(y), None] < 0, -0.2, 0.2) * y


@dataclasses.dataclass(frozen=True)
class Simple:
    """One base function, shifted and usually rotated."""

    base: Callable[..., jax.Array]
    rotated: bool = True

    def __call__(self, frame: Frame, y: jax.Array) -> jax.Array:
        if self.base is basic.lunacek:
            t = frame.mirror(y)
            return basic.lunacek(t, frame.rotate(t))
        return self.base(frame.rotate(y) if self.rotated else y)


@dataclasses.dataclass(frozen=True)
class Hybrid:
    """Base functions on consecutive groups of the rotated and permuted variables."""

    bases: tuple[Callable[..., jax.Array], ...]
    tenths: tuple[int, ...]

    def __call__(self, frame: Frame, y: jax.Array) -> jax.Array:
        v, first, parts = frame.rotate(y), 0, []
        for base, tenths in zip(self.bases, self.tenths, strict=True):
            size = tenths * len(v) // 10
            group = v[first : first + size]
            first += size
            if base is basic.lunacek:
                parts.append(base(frame.mirror(group), frame.mirror(group)))
            elif base is basic.schaffer7:
                parts.append(base(v[:size]))  # the C code reads from the start, not the group
            else:
                parts.append(base(group))
        return sum(parts[1:], parts[0])


class Component(NamedTuple):
    form: Simple | Hybrid
    sigma: float
    scale: float  # λ
    bias: float


@dataclasses.dataclass(frozen=True)
class Composition:
    """Components blended by the distance to their centres."""

    components: tuple[Component, ...]

    def __call__(self, frames: tuple[Frame, ...], x: jax.Array) -> jax.Array:
        weights, values = [], []
        for frame, (form, sigma, scale, bias) in zip(frames, self.components, strict=True):
            y = frame.centre(x)
            distance = total(y**2)
            weight = exp(distance * (-0.5 / (len(x) * sigma**2))) / jnp.sqrt(distance)
            weights.append(jnp.where(distance == 0, 1e99, weight))
            values.append(scale * form(frame, y) + bias)
        weight_sum = sum(weights)
        blend = sum(map(operator.mul, weights, values)) / weight_sum
        return jnp.where(weight_sum == 0, sum(values) / len(values), blend)


def compose(
    parts: Sequence[Any],
    sigmas: Sequence[float],
    scales: Sequence[float],
    biases: Sequence[float] | None = None,
) -> Composition:
    """Build a composition from forms or bare base functions. Biases default to 0, 100, ..."""
    forms = [part if isinstance(part, Simple | Hybrid) else Simple(part) for part in parts]
    rows = zip(forms, sigmas, scales, biases or range(0, 100 * len(parts), 100), strict=True)
    return Composition(tuple(Component(*row) for row in rows))


Form = Simple | Hybrid | Composition


class CecFunction(Pytree):
    """A device objective: a form, its constants and its minimum."""

    form: Form = static()
    frames: tuple[Frame, ...]
    optimum: float

    def __call__(self, solutions: jax.Array, key: jax.Array) -> jax.Array:
        return in_columns(self._error, self.frames, solutions) + self.optimum

    def _error(self, frames: tuple[Frame, ...], x: jax.Array) -> jax.Array:
        if isinstance(self.form, Composition):
            return self.form(frames, x)
        return self.form(frames[0], frames[0].centre(x))
