"""The distributions that a Python command could import.

The interpreter is asked once, when the command runs, for the folders that it installs into.
After that a look at those folders is enough, so reading a Pack starts no Python.
"""

import os
import re
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from memprove.evidence import programs
from memprove.rules.runners import PYTHON, program_name
from pm_digest import digest

# In ASCII, whatever its locale, and with no import that a file of the workspace could answer.
_PRINT_PATH = "import sys; print(); print(ascii(sys.path))"
_PROJECT_RUNNERS = ("uv", "poetry", "pdm")
_METADATA = (".dist-info", ".egg-info", ".egg-link", ".egg")


def site_folders(argv: Sequence[str], folder: Path, root: Path, *, python_tests: bool) -> list[str]:
    """Where the command's Python finds distributions; nowhere if it is not a Python command."""
    from ast import literal_eval

    argv, environment = without_env(argv)
    if not (python := _interpreter(argv[0], folder, root, environment, python_tests)):
        return []
    try:
        printed = subprocess.run(
            [python, "-B", "-c", _PRINT_PATH],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=60,
        ).stdout
        entries = literal_eval(re.findall(rb"(?m)^\['.*\]", printed)[-1].decode())
    except (OSError, subprocess.TimeoutExpired, IndexError, SyntaxError, ValueError):
        return []
    places = [folder / entry for entry in entries if entry]
    return [
        str(place)
        for place in places
        if place.name.endswith("-packages") or not place.is_relative_to(root)
    ]


def fingerprint(sites: Sequence[str], recorded_root: str, root: Path) -> str:
    """A digest of the names and versions installed there.

    For a virtualenv inside the workspace, this workspace's own counts if it has one.
    """
    names: list[str] = []
    for site in map(Path, sites):
        if site.is_relative_to(recorded_root):
            own = root / site.relative_to(recorded_root)
            site = own if own.is_dir() else site
        names += (name.lower() for name in _metadata(site))
    return digest(sorted(map(ascii, names)))


def stamps(sites: Sequence[str]) -> dict[Path, int]:
    """When each distribution was installed, which an upgrade changes even if it is undone.

    One that was built from a folder has no time: `uv run` rebuilds the project as it sees fit.
    """
    found = dict.fromkeys((Path(site, name) for site in sites for name in _metadata(site)), 0)
    for path in found:
        if not (path / "direct_url.json").exists():
            with suppress(OSError):
                found[path] = (path / "RECORD").stat().st_mtime_ns
    return found


def _metadata(site: str | Path) -> list[str]:
    with suppress(OSError):
        return [name for name in os.listdir(site) if name.endswith(_METADATA)]
    return []


def without_env(argv: Sequence[str]) -> tuple[Sequence[str], dict[str, str]]:
    """Apply a leading `env NAME=value ...`."""
    environment = dict(os.environ)
    if program_name(argv[0]) == "env":
        for place, word in enumerate(argv[1:], 1):
            name, assigns, value = word.partition("=")
            if not assigns:
                return argv[place:], environment
            environment[name] = value
    return argv, environment


def _interpreter(
    program: str, folder: Path, root: Path, environment: Mapping[str, str], python_tests: bool
) -> str | None:
    def find(name: str | Path) -> str | None:
        return programs.find(str(name), folder, environment)

    if not (found := find(program)) or re.fullmatch(PYTHON, program_name(found)):
        return found
    if program_name(found) in _PROJECT_RUNNERS:
        python = Path(".venv", "Scripts" if programs.WINDOWS else "bin", "python")
        if own := find(python) or find(root / python):
            return own
    with suppress(OSError), open(found, "rb") as file:
        first = file.readline(1024).decode(errors="replace")
        if named := re.match(rf"#!(?:\S*/env +(?:-S +)?| *)((?:\S*/)?{PYTHON})\s", first):
            return find(named[1])
    if not python_tests:
        return None
    return find(Path(found).with_name("python")) or find("python") or find("python3")
