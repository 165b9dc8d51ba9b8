"""The optimizers. Exporting a class from ``__init__.pyi`` registers it under its name."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
