"""The mathematics of covering arrays, on indices of factors and values.

Only `generate` can load numba, only a model with constraints loads the SAT solver, and only one
with written `constraints` loads their parser. Each name is imported on first use.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
