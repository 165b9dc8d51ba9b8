"""The device of the host loop: a CPU, since a GPU would add two transfers to each small step."""

import contextlib
from typing import Any

import jax

from jaxmh.engine.parallel import current_device


def host_device() -> Any:
    """Return the loop's ``jax.default_device``. The objective keeps the user's."""
    if current_device().platform != "cpu":
        with contextlib.suppress(RuntimeError):  # JAX_PLATFORMS may leave the CPU out
            return jax.local_devices(backend="cpu")[0]
    return jax.default_device.value
