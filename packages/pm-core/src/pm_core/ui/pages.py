"""Turning a `WebPage` into HTML that needs nothing else, and can load nothing else."""

import os
import re
from base64 import b64encode
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from pm_core.files import write_file
from pm_core.text import inert
from pm_core.ui.charts import plot
from pm_core.ui.contract import Link, WebPage, link

if TYPE_CHECKING:
    from jinja2 import Environment


class Frame(NamedTuple):
    """What the server puts around a page."""

    tracker: str
    author: str
    menu: Sequence[Link]
    section: str
    notice: str | None
    warning: str | None


def render_page(page: WebPage, frame: Frame | None = None) -> str:
    """A whole HTML document. Without a frame it is a report, with no script and no menu."""
    around = {"title": page.title, "frame": frame, "live": frame is not None}
    return _environment().get_template(page.template).render({**page.values, **around})


def write_page(path: Path, page: WebPage) -> None:
    """Write a page as one self-contained file, whole or not at all."""
    write_file(path, render_page(page).encode())


@cache
def content_policy() -> str:
    """Allow our own style sheet and script, by digest, and nothing from anywhere else."""
    style, script = (
        b64encode(sha256(_source(f"pm_core.ui:{name}").encode()).digest()).decode()
        for name in ("style.css", "script.js")
    )
    return (
        f"default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'; "
        "img-src data:; connect-src 'self'; form-action 'self'; base-uri 'none'"
    )


@cache
def _source(name: str) -> str:
    package, _, file = name.partition(":")
    return files(package).joinpath("templates", file).read_text("utf-8")


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, FunctionLoader, StrictUndefined
    from markupsafe import Markup

    environment = Environment(
        loader=FunctionLoader(_source),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_shown,
    )
    environment.globals |= {
        "asset": lambda name: Markup(_source(f"pm_core.ui:{name}")),
        "content_policy": content_policy,
        "link": link,
        "new_key": lambda: f"ui-{os.urandom(10).hex()}",
        "plot": plot,
    }
    environment.filters |= {
        "number": "{:,}".format,
        "percent": percent,
        "picture": lambda svg: f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}",
        "web_address": web_address,
        "when": when,
        "words": lambda name: str(name).replace("_", " "),
    }
    return environment


def _shown(value: Any) -> Any:
    if value is None:
        return ""
    return inert(value) if type(value) is str else value


def percent(part: int, whole: int) -> str:
    """A share rounded down, so that only the whole is ever 100%."""
    return f"{1000 * part // whole / 10:g}%" if whole else "n/a"


def when(at: str) -> str:
    """A time to the minute, in UTC. What an import brought that is no time is shown as it is."""
    with suppress(ValueError, OverflowError):
        if (time := datetime.fromisoformat(at)).tzinfo:
            return f"{time.astimezone(UTC):%Y-%m-%d %H:%M} UTC"
    return at


def web_address(text: str | None) -> str | None:
    """The text if it is safe to link to, which a `javascript:` or `file:` address is not."""
    return text if text and re.fullmatch(r"(?i)https?://\S+", text) else None
