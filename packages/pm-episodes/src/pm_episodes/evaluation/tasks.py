"""The tasks in a folder."""

import os
from pathlib import Path

from pm_core.refusal import invalid_file
from pm_episodes.contracts.specification import EpisodeSpecification, load_specification


def task_files(folder: str | os.PathLike[str]) -> dict[str, Path]:
    """Every `.json` and `.toml` file in a folder, by its name. A file stands for itself."""
    path = Path(folder)
    files = sorted(filter(_is_task, path.iterdir())) if path.is_dir() else [path]
    if not files:
        raise invalid_file(path, "holds no specification.", "Run `pm episode generate` first.")
    seen: dict[str, Path] = {}
    for file in files:
        # Episodes are saved under these names, and not every disk tells letter case apart.
        if seen.setdefault(file.stem.casefold(), file) != file:
            raise invalid_file(file, "has the name of another task.", "Rename one of them.")
    return {file.stem: file for file in files}


def load_tasks(folder: str | os.PathLike[str]) -> dict[str, EpisodeSpecification]:
    """Every specification in a folder, by its file's name."""
    return {name: load_specification(file) for name, file in task_files(folder).items()}


def _is_task(file: Path) -> bool:
    return file.suffix.lower() in (".json", ".toml") and not file.name.startswith(".")
