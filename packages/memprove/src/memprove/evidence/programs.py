"""Finding and starting a program as a shell would, on every platform."""

import os
import re
import shlex
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from subprocess import list2cmdline

WINDOWS = sys.platform == "win32"


def find(program: str, folder: Path, environment: Mapping[str, str]) -> str | None:
    """A path is taken from `folder`, and a bare name from PATH alone.

    Windows itself would not find `npx.cmd`, and `shutil.which` there looks first in the current
    folder, where a cloned repository may have put a `git.exe`.
    """
    on_path = [place.strip('"') for place in os.get_exec_path(environment) if place]
    places = [""] if os.path.dirname(program) else on_path
    endings = [""]
    if WINDOWS:
        known = re.findall(r"\.\w+", environment.get("PATHEXT", ".EXE;.BAT;.CMD").lower())
        endings = [""] if program.lower().endswith(tuple(known)) else known
    files = (os.path.join(folder, place, program + end) for place in places for end in endings)
    return next((file for file in files if os.path.isfile(file) and os.access(file, os.X_OK)), None)


def command(argv: Sequence[str], folder: Path, environment: Mapping[str, str]) -> Sequence[str]:
    """What to give `subprocess`, so that the program gets exactly these arguments."""
    if not WINDOWS:
        return argv
    if not (found := find(argv[0], folder, environment)):
        raise FileNotFoundError(2, "No such file or directory")
    if not found.lower().endswith((".bat", ".cmd")):
        return [found, *argv[1:]]
    return " ".join(map(_for_batch_file, [found, *argv[1:]]))


def _for_batch_file(word: str) -> str:
    """cmd.exe reads a batch file's arguments, and would take `a|b` for a pipe."""
    if re.fullmatch(r"[\w./\\:=@+-]+", word):
        return word
    escaped = re.sub(r'(\\*)("|\Z)', r"\1\1\2\2", word)
    # `%cd:~,%` expands to nothing, and so keeps `%NAME%` from being expanded.
    return '"{}"'.format(escaped.replace("%", "%%cd:~,%"))


def shell_line(argv: Sequence[str]) -> str:
    """A line for an agent client's shell. On Windows that may be cmd.exe, PowerShell or bash."""
    return list2cmdline(word.replace("\\", "/") for word in argv) if WINDOWS else shlex.join(argv)
