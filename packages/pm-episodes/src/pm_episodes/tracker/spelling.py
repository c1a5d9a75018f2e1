"""Advice that was written for the command line, in the words of an episode.

An agent has tools and no shell: `pm claim login --force` is `claim(id=login, force=true)` to it,
and it must not be sent after a tool that it was not given.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from pm_core.model import Argument, Flags
from pm_core.refusal import Refusal
from pm_core.result import Result
from pm_episodes.tracker import catalog

ABSENT = " (not in this episode)"
_MENTION = re.compile(r"`pm ([a-z][^`]*)`|(?<![\w-])(--[a-z][a-z-]*)")


class Speller(NamedTuple):
    """Rewrites what the operation `speaker` says, for an agent that has the tools `offered`."""

    speaker: str
    offered: Sequence[str]

    def text(self, text: str) -> str:
        return _MENTION.sub(lambda found: self._mention(*found.groups()), text)

    def refusal(self, refusal: Refusal) -> Refusal:
        remedy = self.text(refusal.remedy)
        if refusal.code == "output_budget":
            remedy = "This episode limits each answer. Ask for less, or do without it."
        message = self.text(refusal.message)
        return type(refusal)(refusal.code, message, remedy, refusal.details, refusal.retryable)

    def result(self, result: Result) -> Result:
        """Only advice is rewritten, never the workspace's own text."""
        advice: dict[str, Any] = {}
        if result.warnings:
            advice["warnings"] = [self.text(warning) for warning in result.warnings]
        if self.speaker == "context":
            advice["note"] = ""  # it is about git
            for name in ("claims", "unfinished", "ready"):
                advice[name] = [
                    row.model_copy(update={"command": self.text(f"`{row.command}`")})
                    for row in getattr(result, name)
                ]
        return result.model_copy(update=advice) if advice else result

    def schema(self, schema: Any) -> Any:
        """A tool, or any part of one, with its descriptions rewritten."""
        if isinstance(schema, list):
            return [self.schema(member) for member in schema]
        if not isinstance(schema, dict):
            return schema
        return {
            key: self.text(value)
            if key == "description" and isinstance(value, str)
            else self.schema(value)
            for key, value in schema.items()
        }

    def _mention(self, command: str | None, flag: str) -> str:
        if command:
            return self._command(*command.split())
        for name in (self.speaker, *self.offered):
            if field := _fields_by_flag(name).get(flag):
                return f"`{field}`"
        return f"`{_snake(flag[2:])}`{ABSENT}"

    def _command(self, name: str, *words: str) -> str:
        if catalog.is_plugin(name):
            if not words:
                return f"the `{name}` tools"
            name, words = f"{name}_{words[0]}", words[1:]
        if (name := _snake(name)) not in self.offered:
            return f"`{name}`{ABSENT}"
        arguments = ", ".join(_arguments(name, iter(words)))
        return f"`{name}({arguments})`" if arguments else f"`{name}`"


def _snake(name: str) -> str:
    return name.replace("-", "_")


def _fields_by_flag(operation: str) -> dict[str, str]:
    flags: dict[str, str] = {}
    for name, field in catalog.operation_named(operation).request.model_fields.items():
        given = (mark.spellings.split() for mark in field.metadata if isinstance(mark, Flags))
        flags |= dict.fromkeys(next(given, [f"--{name.replace('_', '-')}"]), name)
    return flags


def _arguments(operation: str, words: Iterator[str]) -> Iterator[str]:
    """`field=value` for each word of a command line that stands for a field."""
    fields = catalog.operation_named(operation).request.model_fields
    flags = _fields_by_flag(operation)
    positional = (
        name
        for name, field in fields.items()
        if any(isinstance(mark, Argument) for mark in field.metadata)
    )
    for word in words:
        if word.startswith("--"):
            if name := flags.get(word):
                yield f"{name}={'true' if fields[name].annotation is bool else next(words, '...')}"
        elif name := next(positional, None):
            yield f"{name}={word}"
