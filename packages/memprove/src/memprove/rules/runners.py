"""Telling a test runner from its command line."""

import re
from collections.abc import Sequence
from pathlib import PureWindowsPath
from typing import Literal

Format = Literal["pytest", "unittest", "cargo", "go", "node", "jest", "vitest", "junit"]

PYTHON = r"(?:python|pypy|py)[\d.]*[tw]?"

_LAUNCHERS = "env|uvx?|poetry|pdm|pipenv|hatch|coverage|run|npx|npm|pnpm|yarn|exec"
_BEFORE_THE_RUNNER = re.compile(rf"{_LAUNCHERS}|{PYTHON}")
_TAKE_A_VALUE = ("-W", "-X", "--with", "--python", "--extra", "--group", "--package", "--project")


def program_name(word: str) -> str:
    """The program that a word starts, however a platform spells its path."""
    return re.sub(r"\.(?:exe|cmd|bat)\Z", "", PureWindowsPath(word).name.lower())


def runner_of(argv: Sequence[str]) -> Format | None:
    """The test runner that a command line plainly starts, if any."""
    words = iter(argv)
    for word in words:
        if word in _TAKE_A_VALUE:
            next(words, None)
        elif not (re.match(r"-|\w+=", word) or _BEFORE_THE_RUNNER.fullmatch(program_name(word))):
            return _runner(program_name(word), list(words))
    return None


def _runner(program: str, arguments: Sequence[str]) -> Format | None:
    match program:
        case "pytest" | "py.test":
            return "pytest"
        case "unittest" | "jest" | "vitest":
            return program
        case "cargo" | "go" if "test" in arguments[:2]:
            return program
        case "node" if "--test" in arguments:
            return program
    return None
