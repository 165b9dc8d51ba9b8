"""Feature selection: scoring subsets of columns, and searching for the best one."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
