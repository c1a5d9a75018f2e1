"""Making a tracker, and copying its ledger out and back. These act on files, not on a host."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
