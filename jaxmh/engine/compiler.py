"""How programs are compiled, and how many are kept."""

import collections
import functools
import itertools
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

import jax
import joblib
import platformdirs

from jaxmh.engine import one_kernel
from jaxmh.engine.parallel import current_device

_CPU_OPTIONS: dict[str, Any] = {
    # The kernel library's matrix products are fast, but its small reductions are slow.
    "xla_cpu_experimental_ynn_fusion_type": "LIBRARY_FUSION_TYPE_INDIVIDUAL_DOT",
    # Less unrolling suits our short loops: it compiles and runs faster.
    "xla_backend_optimization_level": 1,
    # Sums in one kernel each, not in a tree of several; and `arrays.once` is obeyed.
    "xla_disable_hlo_passes": "tree_reduction_rewriter,cse_barrier_expander",
}
_HASTY = {"xla_cpu_use_fusion_emitters": False, "xla_cpu_parallel_codegen_split_count": 2}
_EFFORTS: dict[str, dict[str, Any]] = {
    "full": {},
    "hasty": _HASTY,  # compiles in 60% of the time, and runs up to a fifth slower
    "least": _HASTY | {"xla_backend_optimization_level": 0},  # 35%, and four times slower
}

# JAX would keep every program, but each holds memory and hundreds of memory mappings, and
# Linux ends a process that asks for more than 65,530 of those.
_MOST_PROGRAMS, _MOST_MAPPINGS = 112, 45_000
_MAPPINGS = Path("/proc/self/maps")

_programs: collections.OrderedDict[Any, Any] = collections.OrderedDict()  # least recent first
_lock = threading.Lock()


class Program:
    """A function for one kind of arguments. It is jitted when it first sees them."""

    def __init__(self, jit: Callable[[Any], Any]) -> None:
        self._jit = jit
        self.jitted: Any = None
        self.compiling: Future[Any] | None = None
        self._lock = threading.Lock()

    def __call__(self, *arguments: Any) -> Any:
        with self._lock:
            if self.compiling is not None and not self.compiling.cancel():
                wait([self.compiling])
            self.jitted, self.compiling = self.jitted or self._jit(arguments), None
        return self.jitted(*arguments)

    def prepare(self, *arguments: Any) -> Any:
        """Start compiling on another core, and return the shapes of the outcome."""
        with self._lock:
            is_new, self.jitted = self.jitted is None, self.jitted or self._jit(arguments)
            traced = self.jitted.trace(*arguments)
            if is_new:
                self.compiling = _compilers().submit(traced.lower().compile)
        return traced.out_info


class Compiled:
    """Like ``jax.jit``, with options that suit many small arrays, and a bounded cache.

    Less `effort` is for programs whose compiling is most of the wait. A `small` one becomes a
    single CPU kernel, if it can.
    """

    def __init__(
        self, function: Callable[..., Any], effort: str = "full", *, small: bool = False
    ) -> None:
        self._function, self._effort, self._small = function, effort, small

    def __call__(self, *arguments: Any) -> Any:
        return self.program(*arguments)(*arguments)

    def prepare(self, *arguments: Any) -> Any:
        return self.program(*arguments).prepare(*arguments)

    def program(self, *arguments: Any) -> Program:
        """Return the program for arguments like these, on this thread's kind of device."""
        platform = current_device().platform
        key = self, _kind(arguments), platform
        with _lock:
            if key not in _programs:
                _make_room()
                _programs[key] = Program(functools.partial(self._jit, platform))
            _programs.move_to_end(key)
            return _programs[key]

    def _jit(self, platform: str, arguments: Any) -> Any:
        # JAX's caches hang on the function object, so they go when this copy does.
        copy = functools.wraps(self._function)(lambda *arguments: self._function(*arguments))
        if platform != "cpu":
            return jax.jit(copy)
        function: Callable[..., Any] = copy
        wanted = _CPU_OPTIONS | _EFFORTS[self._effort]
        if self._small and one_kernel.suits(copy, arguments):
            function, wanted = one_kernel.merged(copy), wanted | _HASTY | one_kernel.OPTIONS
        known = {name: value for name, value in wanted.items() if name in _known_options()}
        return jax.jit(function, compiler_options=known)


def stop_preparing() -> None:
    """Leave the programs that wait for a core to be compiled when they are called."""
    with _lock:
        for compiling in filter(None, (program.compiling for program in _programs.values())):
            compiling.cancel()


def is_new_kind(*arguments: Any) -> bool:
    """Say whether arguments like these are seen for the first time, at least lately."""
    return next(_sightings(_kind(arguments))) == 0


@functools.lru_cache(_MOST_PROGRAMS)
def _sightings(kind: Any) -> Iterator[int]:
    return itertools.count()


def _kind(arguments: Any) -> Any:
    leaves, structure = jax.tree.flatten(arguments)
    return structure, *(
        (getattr(leaf, "shape", ()), getattr(leaf, "dtype", None)) for leaf in leaves
    )


@functools.cache
def _compilers() -> ThreadPoolExecutor:
    """There are spare ones, since a compiler mostly waits for XLA's own threads."""
    return ThreadPoolExecutor(joblib.cpu_count() + 2, "jaxmh-compiler")


@functools.cache
def _known_options() -> set[str]:
    """XLA retires options from release to release, and refuses those that it does not know.

    All are tried before the first program, since a trial would have to wait for that.
    """
    options = _CPU_OPTIONS | _HASTY | one_kernel.OPTIONS
    if _is_accepted(options):
        return set(options)
    return {name for name, value in options.items() if _is_accepted({name: value})}


def _is_accepted(options: dict[str, Any]) -> bool:
    try:
        jax.jit(lambda: None).lower().compile(options)
    except jax.errors.JaxRuntimeError:
        return False
    return True


def _make_room() -> None:
    if (oldest := len(_programs) // 8) and (len(_programs) >= _MOST_PROGRAMS or _is_crowded()):
        for _ in range(oldest):
            if jitted := _programs.popitem(last=False)[1].jitted:
                jitted.clear_cache()


def _is_crowded() -> bool:
    return _MAPPINGS.exists() and _MAPPINGS.read_bytes().count(b"\n") > _MOST_MAPPINGS


def enable_persistent_cache() -> None:
    """Keep compiled programs on disk, where ``JAX_COMPILATION_CACHE_DIR`` says if it is set."""
    if jax.config.values["jax_compilation_cache_dir"] is None:
        folder = platformdirs.user_cache_path("jaxmh") / "compiled"
        jax.config.update("jax_compilation_cache_dir", str(folder))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
