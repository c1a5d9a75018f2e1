"""Respelling advice that was written for the command line, for a client that has only tools.

Only what the suite itself says is respelled: a refusal, warnings, and the command that continues
a piece of work. A command that is not served as a tool stays as it is, to be run in a shell.
"""

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple, Self, TypeVar

from pydantic import BaseModel

from pm_core.model import Argument
from pm_core.result import Result
from pm_core.tracker.context import Context

R = TypeVar("R", bound=Result)

_OPTION = r"--[a-z][a-z-]*"
_ADVICE = re.compile(rf"`([^`]*)`|(?<![^\s(])({_OPTION})(?![^\s.,;:)])")
_ARGUMENT = re.compile(rf" ({_OPTION})(?: (?!--)(\S+))?| (\S+)")


class Signature(NamedTuple):
    """A tool's arguments, and in order those that its command takes without an option."""

    arguments: Collection[str]
    positional: list[str]

    @classmethod
    def of(cls, request: type[BaseModel]) -> Self:
        fields = request.model_fields
        bare = [n for n in fields if any(isinstance(m, Argument) for m in fields[n].metadata)]
        return cls({*fields, "budget"}, bare)


class Wording(NamedTuple):
    tools: Mapping[str, Signature]

    def command(self, line: str) -> str:
        """`pm screen next review --limit 5` as `screen_next id=review limit=5`."""
        program, *words = line.split(" ")
        for length in (2, 1) if program == "pm" else ():
            tool = "_".join(words[:length]).replace("-", "_")
            if signature := self.tools.get(tool):
                rest = "".join(f" {word}" for word in words[length:])
                arguments = _arguments(rest, signature)
                return line if arguments is None else " ".join([tool, *arguments])
        return line

    def prose(self, text: str) -> str:
        """Text with its backquoted commands respelled, and the options that stand alone."""

        def respelled(found: re.Match[str]) -> str:
            if found[1] is not None:
                return f"`{self.command(found[1])}`"
            names = (_argument(found[2], tool.arguments) for tool in self.tools.values())
            return next((f"`{name}`" for name in names if name), found[0])

        return _ADVICE.sub(respelled, text)

    def result(self, result: R) -> R:
        """The result with its advice respelled; the very same one if it has none."""
        advice: dict[str, object] = {"warnings": list(map(self.prose, result.warnings))}
        if isinstance(result, Context):
            for name in ("claims", "unfinished", "ready"):
                advice[name] = [
                    work.model_copy(update={"command": self.command(work.command)})
                    for work in getattr(result, name)
                ]
        same = all(getattr(result, name) == value for name, value in advice.items())
        return result if same else result.model_copy(update=advice)


def _arguments(line: str, signature: Signature) -> list[str] | None:
    """A command's arguments as NAME=VALUE, or None if the tool does not take them all."""
    positional, pairs = iter(signature.positional), []
    for option, value, word in _ARGUMENT.findall(line):
        name = _argument(option, signature.arguments) if option else next(positional, None)
        if name is None:
            return None
        pairs.append(f"{name}={value or word or 'true'}")
    return pairs


def _argument(option: str, arguments: Collection[str]) -> str | None:
    """An option that may be repeated, such as `--tag`, stands for a list, such as `tags`."""
    name = option.removeprefix("--").replace("-", "_")
    return next((each for each in (name, f"{name}s") if each in arguments), None)
