"""What the commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import ClassVar

import click

from pm_core.refusal import Refusal, invalid_file
from pm_core.result import Result
from pm_episodes.folders import make_folder

FILE = click.Path(path_type=Path)


class EpisodeResult(Result):
    scope: ClassVar[str] = "episode"


@contextmanager
def blaming(file: Path) -> Iterator[None]:
    """Name the file in a refusal that names only one of its fields."""
    try:
        yield
    except Refusal as refusal:
        if "file" in refusal.details or refusal.details.get("field") in ("policy", "timeout"):
            raise
        message, details = f"{file}: {refusal.message}", refusal.details | {"file": str(file)}
        raise type(refusal)(refusal.code, message, refusal.remedy, details) from refusal


def prepare_output(out: Path, source: Path) -> None:
    """Refuse before an episode is played, not after, if its result could not be saved."""
    if out.is_dir() or (out.exists() and out.samefile(source)):
        raise invalid_file(out, "is a folder or the input itself.", "Name another file.")
    make_folder(out.parent)
    TemporaryFile(dir=out.parent).close()
