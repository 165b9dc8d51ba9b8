"""How programs are compiled."""

import functools
from collections.abc import Callable
from typing import Any

import jax
import platformdirs

from jaxmh.engine.parallel import current_device

_CPU_OPTIONS: dict[str, Any] = {
    # The kernel library's matrix products are fast, but its small reductions are slow.
    "xla_cpu_experimental_ynn_fusion_type": "LIBRARY_FUSION_TYPE_INDIVIDUAL_DOT",
    # Less unrolling suits our short loops: it compiles and runs faster.
    "xla_backend_optimization_level": 1,
}


def compiled(function: Callable[..., Any], **settings: Any) -> Any:
    """Like ``jax.jit``, with the compiler options that suit many small arrays on a CPU."""
    on_cpu = jax.jit(function, compiler_options=_CPU_OPTIONS, **settings)
    elsewhere = jax.jit(function, **settings)

    @functools.wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        return (on_cpu if current_device().platform == "cpu" else elsewhere)(*arguments, **keywords)

    return call


def enable_persistent_cache() -> None:
    """Keep compiled programs on disk, where ``JAX_COMPILATION_CACHE_DIR`` says if it is set."""
    if jax.config.jax_compilation_cache_dir is None:
        folder = platformdirs.user_cache_path("jaxmh") / "compiled"
        jax.config.update("jax_compilation_cache_dir", str(folder))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
