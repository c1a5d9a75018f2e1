"""Optional features, and how to install what one needs without naming this suite to an index."""

import sys
from importlib.util import find_spec

from pm_core.refusal import Unavailable


def install_hint(extra: str, distribution: str = "pm-core") -> str:
    """The command that installs the outside libraries of an extra."""
    from importlib import metadata

    from packaging.requirements import Requirement

    needed = " ".join(
        f'"{each.name}{"".join(f"[{name}]" for name in each.extras)}{each.specifier}"'
        for each in map(Requirement, metadata.requires(distribution) or ())
        if each.marker and each.marker.evaluate({"extra": extra})
        if not each.marker.evaluate({"extra": ""})
    )
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    if find_spec("pip"):
        return f"Run `{python} -m pip install {needed}`."
    return f"Run `uv pip install --python {python} {needed}`."


def require_extra(extra: str, *modules: str, distribution: str = "pm-core") -> None:
    """Refuse unless these top-level modules, which an extra brings, can be imported."""
    if not all(map(find_spec, modules)):
        raise Unavailable(
            "extra_missing",
            f"This needs the {extra} extra of {distribution}, which is not installed.",
            install_hint(extra, distribution),
            {"extra": extra},
        )
