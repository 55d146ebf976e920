"""Neural codebooks: which spike patterns stand for which stimuli.

The names are listed in `__init__.pyi` and load on first use, so only pictures need matplotlib.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
