"""Population-based optimizers, test suites and feature selection on JAX."""

import lazy_loader

# Names load on first use, from the list in __init__.pyi, so that start-up stays quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
