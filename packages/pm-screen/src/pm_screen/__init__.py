"""Auditable evidence screening for agents and people. Names are imported when first used."""

from typing import Any

import lazy_loader

_exported, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    """Any request or result also goes by its name with `Schema` added."""
    model = name.removesuffix("Schema")
    return _exported(model if name not in __all__ and model in __all__ else name)
