"""How programs are compiled, and how many are kept."""

import collections
import functools
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import platformdirs

from jaxmh.engine.parallel import current_device

_CPU_OPTIONS: dict[str, Any] = {
    # The kernel library's matrix products are fast, but its small reductions are slow.
    "xla_cpu_experimental_ynn_fusion_type": "LIBRARY_FUSION_TYPE_INDIVIDUAL_DOT",
    # Less unrolling suits our short loops: it compiles and runs faster.
    "xla_backend_optimization_level": 1,
    # Sums in one kernel each, not in a tree of several.
    "xla_disable_hlo_passes": "tree_reduction_rewriter",
}
# For programs that make one small step per call, where compiling is most of the wait.
_HASTY_CPU_OPTIONS = _CPU_OPTIONS | {"xla_cpu_use_fusion_emitters": False}

# JAX would keep every program, but each holds memory and hundreds of memory mappings, and
# Linux ends a process that asks for more than 65,530 of those.
_MOST_PROGRAMS, _MOST_MAPPINGS = 112, 45_000
_MAPPINGS = Path("/proc/self/maps")

_programs: collections.OrderedDict[Any, Any] = collections.OrderedDict()  # least recent first
_lock = threading.Lock()


def compiled(function: Callable[..., Any]) -> Any:
    """Like ``jax.jit``, with options that suit many small arrays, and a bounded cache."""

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        return program_for(function, arguments)(*arguments)

    return call


def program_for(function: Callable[..., Any], arguments: Any, *, hasty: bool = False) -> Any:
    """Return `function` jitted for arguments like these, on this thread's kind of device."""
    leaves, structure = jax.tree.flatten(arguments)
    shapes, platform = (
        tuple(getattr(leaf, "shape", ()) for leaf in leaves),
        current_device().platform,
    )
    key = function, structure, shapes, platform
    with _lock:
        if key not in _programs:
            _make_room()
            # JAX's caches hang on the function object, so they go when this copy does.
            copy = functools.wraps(function)(lambda *arguments: function(*arguments))
            wanted = {} if platform != "cpu" else _HASTY_CPU_OPTIONS if hasty else _CPU_OPTIONS
            options = dict(option for option in wanted.items() if _is_known(*option))
            _programs[key] = jax.jit(copy, compiler_options=options)
        _programs.move_to_end(key)
        return _programs[key]


@functools.cache
def _is_known(option: str, value: Any) -> bool:
    """XLA retires options from release to release, and refuses those that it does not know."""
    try:
        jax.jit(lambda: None).lower().compile({option: value})
    except jax.errors.JaxRuntimeError:
        return False
    return True


def _make_room() -> None:
    crowded = _MAPPINGS.exists() and _MAPPINGS.read_bytes().count(b"\n") > _MOST_MAPPINGS
    if crowded or len(_programs) >= _MOST_PROGRAMS:
        for _ in range(len(_programs) // 8):
            _programs.popitem(last=False)[1].clear_cache()


def enable_persistent_cache() -> None:
    """Keep compiled programs on disk, where ``JAX_COMPILATION_CACHE_DIR`` says if it is set."""
    if jax.config.values["jax_compilation_cache_dir"] is None:
        folder = platformdirs.user_cache_path("jaxmh") / "compiled"
        jax.config.update("jax_compilation_cache_dir", str(folder))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
