"""How programs are compiled."""

import os
from collections.abc import Callable
from typing import Any

import jax
import platformdirs

_OPTIONS: dict[str, Any] = eval(
    os.environ.get(
        "OPTS", '{"xla_cpu_experimental_ynn_fusion_type": "LIBRARY_FUSION_TYPE_INDIVIDUAL_DOT"}'
    )
)


def compiled(function: Callable[..., Any], **settings: Any) -> Any:
    """Like ``jax.jit``, with the compiler options that suit many small arrays."""
    return jax.jit(function, compiler_options=_OPTIONS, **settings)


def enable_persistent_cache() -> None:
    """Keep compiled programs on disk, where ``JAX_COMPILATION_CACHE_DIR`` says if it is set."""
    if jax.config.jax_compilation_cache_dir is None:
        folder = platformdirs.user_cache_path("jaxmh") / "compiled"
        jax.config.update("jax_compilation_cache_dir", str(folder))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
