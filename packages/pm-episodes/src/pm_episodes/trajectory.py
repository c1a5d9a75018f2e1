"""The record of an episode: enough to run it again, and a digest of all that happened in it."""

import os
from pathlib import Path
from typing import Any, Literal

import orjson
from pydantic import Field

from pm_core.envelopes import tokens
from pm_core.files import decode, parse_json, read_bytes, write_file
from pm_core.model import Digest
from pm_digest import canonical
from pm_episodes.contracts.document import Document, Many, define
from pm_episodes.contracts.specification import EpisodeSpecification
from pm_episodes.contracts.verdict import Verdict

Kind = Literal["reset", "observation", "action", "verdict", "close"]
Ending = Literal["finished", "truncated", "stopped"]
"""The agent called `finish`, went past its limit, or did neither before the episode was closed."""


class Entry(Document):
    """One step: what was asked, what was answered, and the workspace's state afterwards."""

    sequence: int
    kind: Kind
    state_id: str
    action: Any
    ok: bool
    output: Any


class PolicyError(Document):
    """A fault of the policy's own, as opposed to a wrong answer."""

    kind: Literal["exception", "crash", "timeout"]
    message: str


class Run(Document):
    """Who played. It is provenance, and no part of the digest."""

    policy: str
    policy_digest: str | None = None
    trial: int = 1
    error: PolicyError | None = None


class EpisodeRecord(Document):
    """A closed episode. It holds the specification, so keep it from the agents it grades."""

    format: Literal["pm.agent-trajectory/v1"] = Field("pm.agent-trajectory/v1", alias="schema")
    trajectory_digest: Digest
    ending: Ending
    run: Run | None = None
    verdict: Verdict
    trajectory: Many[Entry]
    specification: EpisodeSpecification

    @property
    def steps(self) -> list[Entry]:
        """The agent's own entries: its observations and actions."""
        return [entry for entry in self.trajectory if entry.kind in ("observation", "action")]

    @property
    def tokens(self) -> int:
        """The tokens of all the answers that the agent was given."""
        return sum(tokens(len(canonical(entry.output))) for entry in self.steps)

    def encoded(self) -> bytes:
        return orjson.dumps(self.document(), option=orjson.OPT_APPEND_NEWLINE)

    def save(self, path: str | os.PathLike[str]) -> None:
        write_file(Path(path), self.encoded())


def load_record(path: str | os.PathLike[str]) -> EpisodeRecord:
    return parse_record(read_bytes(Path(path)), path)


def parse_record(data: bytes, file: object) -> EpisodeRecord:
    return define(EpisodeRecord, parse_json(decode(data, file), file), file)
