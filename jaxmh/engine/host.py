"""The device of the host loop: a CPU, since a GPU would add two transfers to each small step."""

import contextlib
from collections.abc import Iterator
from typing import Any

import jax

from jaxmh.engine.parallel import current_device


@contextlib.contextmanager
def on_host_device() -> Iterator[None]:
    """Trace and run the host loop in here, but not the objective, which keeps the user's device."""
    with jax.enable_x64(True), jax.default_device(_device()):
        yield


def _device() -> Any:
    if current_device().platform != "cpu":
        with contextlib.suppress(RuntimeError):  # JAX_PLATFORMS may leave the CPU out
            return jax.local_devices(backend="cpu")[0]
    return jax.default_device.value
