"""Exchanging events with other ledgers through a folder of bundles.

`exchange(host, folder, index=..., items=...)` is all that a program with its own ledger needs.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
