"""The device of the host loop: a CPU that computes in the calling thread.

The host waits for each reply anyway. JAX's own CPU would hand each call to another thread, and a
GPU would add two transfers.
"""

import contextlib
import functools
from collections.abc import Iterator
from typing import Any

import jax


@contextlib.contextmanager
def on_host_device() -> Iterator[None]:
    """Trace and run the host loop in here, but not the objective, which keeps the user's device."""
    with jax.enable_x64(True), jax.default_device(_device()):
        yield


@functools.cache
def _device() -> Any:
    try:
        from jaxlib.xla_client import make_cpu_client
    except ImportError:  # it is undocumented, so a later release may lack it
        return jax.local_devices(backend="cpu")[0]
    client: Any = make_cpu_client(asynchronous=False)
    return client.local_devices()[0]
