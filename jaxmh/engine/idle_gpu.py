"""What to do about an NVIDIA card that JAX leaves idle."""

import functools
import logging
import os
import shutil
import subprocess
from importlib.metadata import entry_points

import jax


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
def mention_idle_gpu() -> None:
    if advice := idle_gpu_advice():
        logging.getLogger("jaxmh").warning(advice)
