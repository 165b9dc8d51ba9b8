import jax
import jax.numpy as jnp
import jaxlib
import numpy as np
import pytest
from jax import lax

from jaxmh.engine import one_kernel
from jaxmh.engine.compiler import Compiled
from jaxmh.engine.keys import make_key
from jaxmh.problems.columns import in_columns

pytestmark = [
    pytest.mark.usefixtures("x64"),
    pytest.mark.skipif(jaxlib.__version__ not in one_kernel.TRIED_RELEASES, reason="not asked for"),
]

X, N = np.random.default_rng(0).uniform(0.1, 0.9, (24, 24)), np.array([3, 1, 2, 1])
ON_REALS = """
    abs acos asin atan atanh ceil cos cummax cummin cumprod cumsum erf erf_inv exp exp2 expm1 floor
    is_finite log log1p logistic neg optimization_barrier round rsqrt sign sin sqrt square tan tanh
"""


def every_operation(x, n):
    v, key = x[0], jax.random.fold_in(make_key(n[0]), 1)
    key = jax.random.wrap_key_data(jax.random.key_data(key), impl=jax.random.key_impl(key))
    return [
        *(getattr(lax, name)(v) for name in ON_REALS.split()),
        *(f(v) for f in (jnp.argmax, jnp.argmin, jnp.max, jnp.min, jnp.prod, jnp.sum, jnp.flip)),
        *(f(v > 0.5) for f in (jnp.all, jnp.any, jnp.logical_not)),
        *(f(v, x[1]) for f in (lax.atan2, lax.pow, lax.div, lax.max, lax.min, lax.sub, lax.ge)),
        *(f(n, n[::-1]) for f in (lax.rem, lax.shift_left, lax.shift_right_arithmetic, lax.le)),
        *(f(n, n + 1) for f in (lax.bitwise_and, lax.bitwise_or, lax.bitwise_xor, lax.ne, lax.eq)),
        *(getattr(v.at[n], name)(0.5) for name in ("set", "add", "min", "max")),
        *(x @ x.T, x @ v, x**3, x[n], jnp.copy(v), jnp.pad(v, 1), jnp.diagonal(x)),
        *(jnp.stack(jnp.split(v, 2)), jnp.append(v, jnp.arange(2.0)), *jnp.unstack(x[:2])),
        *(x.ravel(), jnp.tile(x, (2, 1))),
        lax.clamp(0.2, v, 0.7),
        lax.dynamic_update_slice(v, lax.dynamic_slice(v, n[:1], (2,)), n[1:2]),
        lax.cond(n[0] > 2, jnp.sin, jnp.cos, v),
        lax.scan(lambda total, row: (total + row, total), v, x)[1],
        lax.while_loop(lambda v: v[0] < 9, lambda v: 2 * v, v),
        jax.nn.relu(v - 0.5),
        in_columns(lambda scale, x: scale * x.sum(axis=0), 2, x),
        jax.random.uniform(jax.random.split(key)[0], (3,)),
    ]


def is_one_kernel(compiled, *arguments):
    compiled(*arguments)
    return "xla_cpu_small_call" in compiled.program(*arguments).jitted.lower(*arguments).as_text()


def test_every_listed_operation_gives_the_usual_result():
    program = jax.make_jaxpr(every_operation)(X, N).jaxpr
    used = {operation.primitive.name for operation in one_kernel.operations(program)}
    assert {*one_kernel._OPERATIONS.split()} - used <= {
        "stack",
        "unstack",
    }  # primitives in some releases
    small = Compiled(every_operation, small=True)
    assert is_one_kernel(small, X, N)
    for found, usual in zip(small(X, N), jax.jit(every_operation)(X, N), strict=True):
        np.testing.assert_allclose(found, usual, rtol=1e-12)


def test_an_argument_that_only_the_compiler_finds_unused_does_no_harm():
    def fun(x, n, m):
        return lax.while_loop(lambda x: x[0, 0] < 9, lambda x: x + n[0] + 0 * m[0], x)

    small = Compiled(fun, small=True)
    assert is_one_kernel(small, X, N, N)
    np.testing.assert_allclose(small(X, N, N), X + 9)


def test_the_choice_is_made_anew_for_another_dtype_and_without_jit():
    small = Compiled(lambda x, n, m: x.at[n].add(len(m)), small=True)
    assert is_one_kernel(small, X, N, X)
    assert not is_one_kernel(small, X, N, X.astype(np.float32))
    usual = small(X, N, X)
    with jax.disable_jit():
        np.testing.assert_array_equal(small(jnp.asarray(X), N, X), usual)


@pytest.mark.parametrize(
    ("fun", "x"),
    [
        (lambda x, n: jnp.sort(x) + n[0], X),
        (lambda x, n: jnp.linalg.inv(x) + n[0], X),
        (lambda x, n: x + n[0], X.astype(np.float32)),
        (lambda x, n: jnp.outer(x, x).sum() + n[0], X),
    ],
)
def test_other_programs_are_compiled_as_usual(fun, x):
    small = Compiled(fun, small=True)
    assert not is_one_kernel(small, x, N)
    np.testing.assert_allclose(small(x, N), fun(x, N))
