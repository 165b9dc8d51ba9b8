"""Algorithms x problems x runs: run and store them, then test, tabulate and plot the results."""

import lazy_loader

# Names load on first use, so that start-up stays quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
