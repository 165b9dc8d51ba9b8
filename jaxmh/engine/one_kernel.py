"""A small program as one CPU kernel.

XLA gives each of a step's hundred or so kernels a fixed cost, and hands them to other threads.
For a few short arrays that is most of the time. It merges tiny loops by itself, and this asks
for the same on a whole program.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any

import jax
import jaxlib
from jax.extend.core import jaxprs_in_params

from jaxmh.engine.packing import pack, stored_as

LARGEST_ARRAY = 40_000  # numbers

# The request is undocumented, and XLA ends the process if it cannot comply. So it is made only of
# releases, and for operations, that it was tried on.
TRIED_RELEASES = ("0.10.2", "0.12.2")  # of jaxlib; 0.11.2 fails on a scatter
_OPERATIONS = """
    abs acos add and argmax argmin asin atan atan2 atanh bitcast_convert_type broadcast_in_dim ceil
    clamp concatenate cond convert_element_type copy cos cummax cummin cumprod cumsum
    custom_jvp_call custom_vmap_call div dot_general dynamic_slice dynamic_update_slice eq erf
    erf_inv exp exp2 expm1 floor gather ge gt integer_pow iota is_finite jit le log log1p logistic
    lt max min mul ne neg not optimization_barrier or pad platform_index pow random_bits
    random_fold_in random_split random_unwrap random_wrap reduce_and reduce_max reduce_min reduce_or
    reduce_prod reduce_sum rem reshape rev round rsqrt scan scatter scatter-add scatter-max
    scatter-min select_n shift_left shift_right_arithmetic shift_right_logical sign sin slice split
    sqrt square squeeze stack sub tan tanh tile transpose unstack while xor
"""
# Such a kernel can hold no library call and no barrier.
OPTIONS = {
    "xla_cpu_experimental_ynn_fusion_type": "",
    "xla_cpu_multi_thread_eigen": False,
    "xla_disable_hlo_passes": "tree_reduction_rewriter",
}


def suits(function: Callable[..., Any], arguments: Any) -> bool:
    """Say whether `function` can be one kernel, and holds no array that deserves better."""
    if jaxlib.__version__ not in TRIED_RELEASES:
        return False
    program, tried = jax.jit(function).trace(*arguments).jaxpr.jaxpr, set(_OPERATIONS.split())
    kinds = {stored_as(given.aval.dtype).name for given in program.invars}
    return kinds <= {"float64", "int64"} and all(
        operation.primitive.name in tried
        and all(value.aval.size <= LARGEST_ARRAY for value in operation.invars)
        for operation in operations(program)
    )


def merged(function: Callable[..., Any]) -> Callable[..., Any]:
    """Return `function` as one kernel. Compile it with `OPTIONS`."""
    from jax.experimental.scheduling_groups import xla_metadata_call  # other releases may lack it

    @xla_metadata_call(xla_cpu_small_call="true", inlineable="false")
    def kernel(packed: Any) -> Any:
        return jax.jit(function)(*packed.unpack())

    def call(*arguments: Any) -> Any:
        if jax.config.values["jax_disable_jit"]:
            return function(*arguments)
        # XLA fails on an argument that it finds unused, so there are just two: reals and integers.
        return kernel(pack(arguments, most_to_join=math.inf))

    return call


def operations(program: Any) -> Iterator[Any]:
    """Yield the operations of a jaxpr, with those inside its loops and calls."""
    for operation in program.eqns:
        yield operation
        for inner in jaxprs_in_params(operation.params):
            yield from operations(inner)
