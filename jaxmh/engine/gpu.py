"""How many runs fit on a GPU, and what to do about one that JAX leaves idle."""

import dataclasses
import functools
import logging
import math
import os
import shutil
import subprocess
from importlib.metadata import entry_points
from typing import Any

import jax
import jax.numpy as jnp
from jax.extend.core import jaxprs_in_params
from jax.tree_util import Partial

from jaxmh.engine.keys import make_key
from jaxmh.engine.parallel import THREADS_PER_GPU, current_device
from jaxmh.engine.rules import Rules

_ASSUMED_MEMORY = 4 * 2**30  # some of JAX's allocators do not tell
_ARRAYS_ALIVE = 16  # a generous guess at how many of a step's largest arrays exist at once


def gpu_memory() -> int:
    """Return the bytes that JAX may use on this thread's GPU, or 0 on a CPU.

    It is the limit rather than what is free now, so that a call always gets the same shapes.
    """
    device = current_device()
    if device.platform == "cpu":
        _mention_idle_gpu()
        return 0
    return (device.memory_stats() or {}).get("bytes_limit", _ASSUMED_MEMORY)


def runs_that_fit(rules: Rules, rows: int, memory: int) -> int:
    """Estimate how many runs one thread can hold, if they evaluate up to `rows` points at once."""
    stages = dataclasses.replace(rules, objective=Partial(_zeros)).stages(narrowing=False)
    with jax.enable_x64(True):
        # Traced apart, so that a study traces each algorithm and each problem once.
        traces = _each_stage.trace(stages), _values.trace(rules.objective, rules.space, rows)
    largest = max(_largest_array(trace.jaxpr.jaxpr) for trace in traces)
    return memory // THREADS_PER_GPU // (8 * _ARRAYS_ALIVE * largest)


def _zeros(solutions: jax.Array, key: jax.Array) -> jax.Array:
    return jnp.zeros(len(solutions))


@jax.jit
def _each_stage(stages: list[Rules]) -> Any:
    state = stages[0].step(stages[0].start(jnp.uint64(0)))
    for stage in stages[1:]:
        state = stage.step(stage.take_over(state))
    return state


@functools.partial(jax.jit, static_argnums=2)
def _values(objective: Any, space: Any, rows: int) -> jax.Array:
    return objective(jnp.broadcast_to(space.blank(), (rows, space.dim)), make_key(0))


def _largest_array(jaxpr: Any) -> int:
    sizes = [1]
    for equation in jaxpr.eqns:
        sizes += (math.prod(getattr(out.aval, "shape", ())) for out in equation.outvars)
        sizes += map(_largest_array, jaxprs_in_params(equation.params))
    return max(sizes)


def idle_gpu_advice() -> str | None:
    """Say how to use this machine's NVIDIA card, if JAX runs on the CPU without being told to."""
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    chosen = hidden or jax.config.values["jax_platforms"]
    if chosen or jax.default_backend() != "cpu" or not (card := _nvidia_card()):
        return None
    if any("cuda" in plugin.name for plugin in entry_points(group="jax_plugins")):
        fix = (
            "Its CUDA plugin is installed but did not start: run with JAX_PLATFORMS=cuda to see "
            "why. Usual causes are an old driver, a plugin of another version than jaxlib, and "
            "another CUDA on LD_LIBRARY_PATH."
        )
    else:
        fix = (
            'To use the card: pip install -U "jax[cuda13]", or "jax[cuda12]" if nvidia-smi shows '
            "a CUDA version below 13. That needs Linux or WSL2."
        )
    return (
        f"This machine has a GPU ({card}), but JAX runs on the CPU. {fix} "
        "To stay on the CPU without this message, set JAX_PLATFORMS=cpu."
    )


def _nvidia_card() -> str | None:
    if not (tool := shutil.which("nvidia-smi")):
        return None
    query = [tool, "--query-gpu=name", "--format=csv,noheader"]
    try:
        answer = subprocess.run(query, capture_output=True, text=True, timeout=5, check=True)
    except (OSError, subprocess.SubprocessError):  # as on the login node of a cluster
        return None
    return answer.stdout.strip().partition("\n")[0]


@functools.cache
def _mention_idle_gpu() -> None:
    if advice := idle_gpu_advice():
        logging.getLogger("jaxmh").warning(advice)
