"""Which paths make up a workspace. git is asked for names only: its hashes can hide a change."""

import os
import subprocess
from contextlib import suppress
from pathlib import Path

from memprove.evidence import programs
from memprove.evidence.stamps import is_folder
from memprove.problems import problem
from memprove.rules.content import CACHE_TAG, is_cache
from memprove.workspace import PLAIN_HOME
from pm_core.gitdir import repository_at

_RECORDS = (b"/.agents/pm/", f"/{PLAIN_HOME}/".encode())
_CACHE_TAG = f"/{CACHE_TAG}".encode()
# A git hook exports these, and they would point git at another repository or index.
_REDIRECTS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")


def list_paths(folder: Path, patience: float) -> list[bytes]:
    """The tracked and the untracked but not ignored paths; without git, all of them."""
    listed = None
    if repository_at(folder):
        listed = _git(folder, patience, "ls-files", "-z", "-t", "-c", "-o", "--exclude-standard")
    if listed is None:
        tracked, untracked = [], _walk(folder)
    elif listed.returncode:
        raise problem(
            "workspace_unavailable",
            f"git could not list the files of {folder}.",
            "Run `git status` there, and fix what it reports.",
        )
    else:
        lines = listed.stdout.split(b"\0")[:-1]
        tracked = [line[2:] for line in lines if line[0] != ord("?")]
        untracked = [line[2:].rstrip(b"/") for line in lines if line[0] == ord("?")]
    caches = tuple(path[: 1 - len(_CACHE_TAG)] for path in untracked if path.endswith(_CACHE_TAG))
    paths = tracked + [
        path for path in untracked if not (path.startswith(caches) or is_cache(os.fsdecode(path)))
    ]
    joined = b"/" + b"\0/".join(paths)
    if any(name in joined for name in (*_RECORDS, b"/__pycache__/")):
        paths = [path for path in paths if not _never_content(b"/" + path)]
    return paths


def _never_content(path: bytes) -> bool:
    is_bytecode = path.endswith(b".pyc") and b"/__pycache__/" in path
    return is_bytecode or any(name in path for name in _RECORDS)


def head(folder: Path, patience: float) -> str | None:
    """The commit that is checked out, if there is one."""
    found = repository_at(folder) and _git(folder, patience, "rev-parse", "-q", "--verify", "HEAD")
    return found.stdout.decode().strip() if found and not found.returncode else None


def paths_of(commit: str, folder: Path, patience: float) -> list[bytes]:
    """The content that a commit holds."""
    listed = _git(folder, patience, "ls-tree", "-rz", "--name-only", commit)
    paths = listed.stdout.split(b"\0")[:-1] if listed else []
    return [path for path in paths if not _never_content(b"/" + path)]


def _git(
    folder: Path, patience: float, *arguments: str
) -> "subprocess.CompletedProcess[bytes] | None":
    """Run git, or return None if it is not installed."""
    argv = ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", *arguments]
    try:
        return subprocess.run(
            programs.command(argv, folder, os.environ),
            cwd=folder,
            env={name: value for name, value in os.environ.items() if name not in _REDIRECTS},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=patience,
        )
    except FileNotFoundError:
        return None
    except subprocess.TimeoutExpired:
        raise problem(
            "workspace_unavailable",
            f"git did not answer within {patience:g} seconds.",
            "Check that `git status` works here, then repeat the command.",
        ) from None


def _walk(folder: Path) -> list[bytes]:
    """Everything but `.git`. A nested repository is listed as one path, as git would list it."""
    top, paths, pending = os.fsencode(folder) + b"/", [], [b""]
    while pending:
        prefix = pending.pop()
        with suppress(FileNotFoundError):  # a folder that another process has just removed
            for entry in list(os.scandir(top + prefix)):
                path = prefix + entry.name
                if entry.name in (b".git", PLAIN_HOME.encode()):
                    continue
                if not _is_plain_folder(entry):
                    paths.append(path)
                elif not is_cache(os.fsdecode(path) + "/"):
                    pending.append(path + b"/")
    return paths


def _is_plain_folder(entry: os.DirEntry[bytes]) -> bool:
    return (
        entry.is_dir(follow_symlinks=False)
        and not os.path.exists(entry.path + b"/.git")
        and is_folder(entry.stat(follow_symlinks=False))
    )
