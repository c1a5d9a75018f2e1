"""Playing one episode, and playing it again."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import click
import orjson

from pm_core.cli.session import Invocation, command
from pm_core.refusal import Conflict, invalid
from pm_episodes.agent import MAX_ACTION_BYTES
from pm_episodes.cli.common import FILE, EpisodeResult, blaming, prepare_output
from pm_episodes.contracts.specification import load_specification
from pm_episodes.contracts.verdict import Verdict
from pm_episodes.replay import replay_episode
from pm_episodes.running import DEFAULT_TIMEOUT, run_episode
from pm_episodes.session import EpisodeSession, open_pm_episode
from pm_episodes.trajectory import Ending, EpisodeRecord, PolicyError, load_record

_LONGEST_LINE = MAX_ACTION_BYTES + len("\ufeff\r\n".encode())


class Played(EpisodeResult):
    verdict: Verdict
    trajectory_digest: str
    ending: Ending
    steps: int
    refused_steps: int
    tokens: int
    policy_error: PolicyError | None

    @classmethod
    def of(cls, record: EpisodeRecord) -> Self:
        return cls(
            owner_id=record.specification.id,
            verdict=record.verdict,
            trajectory_digest=record.trajectory_digest,
            ending=record.ending,
            steps=len(record.steps),
            refused_steps=sum(not step.ok for step in record.steps),
            tokens=record.tokens,
            policy_error=record.run.error if record.run else None,
        )

    def cuts(self) -> int:
        return len(self.verdict.predicates)

    def cut(self, steps: int) -> Self:
        """Keep the evidence of what was violated longest."""
        rows = sorted(self.verdict.predicates, key=lambda row: row.outcome != "violated")
        verdict = self.verdict.model_copy(update={"predicates": tuple(rows[:-steps])})
        return self.cut_to("Not all evidence is shown; the --out file has it.", verdict=verdict)


@command()
@click.argument("spec", type=FILE)
@click.option("--policy", help="reference, noop or module:function.")
@click.option("--stdio", is_flag=True, help="Be driven over JSON Lines on stdin and stdout.")
@click.option("--out", type=FILE, help="Save the trajectory in this file.")
@click.option("--timeout", default=DEFAULT_TIMEOUT, help="Seconds for --policy [default: 600].")
def run(
    pm: Invocation, spec: Path, policy: str | None, stdio: bool, out: Path | None, timeout: float
) -> None:
    """Play one episode with a policy or, without one, over JSON Lines on stdin and stdout.

    Example: pm episode run tasks/triage-7-0000.json --policy reference --out run.json
    """
    if policy is None:
        pm.streaming = True
    if (policy is None and not stdio and sys.stdin.isatty()) or (policy is not None and stdio):
        raise invalid("policy", "give either this or --stdio.", "Try --policy reference.")
    specification = load_specification(spec)
    if out:
        prepare_output(out, spec)
    if policy is not None:
        with blaming(spec):
            record = run_episode(specification, policy, timeout=timeout)
        if out:
            record.save(out)
        pm.report(Played.of(record))
        return
    with blaming(spec):
        session = open_pm_episode(specification)
    try:
        _converse(pm, session)
    finally:
        record = session.close()
        if out:
            record.save(out)
    _say(pm, "closed", Played.of(record).model_dump(mode="json", exclude=_ENVELOPE))


_ENVELOPE = {*EpisodeResult.model_fields, "policy_error"}


def _converse(pm: Invocation, session: EpisodeSession) -> None:
    _say(pm, "start", dict(session.briefing()))
    for action in _actions():
        reply = session.reply(action)
        _say(pm, "reply", reply._asdict())
        if reply.done:
            return


def _actions() -> Iterator[str | None]:
    """Each line that is not blank; None for one that is too long or is not UTF-8."""
    stream = sys.stdin.buffer
    while line := stream.readline(_LONGEST_LINE + 1):
        if len(line) > _LONGEST_LINE:
            while line and not line.endswith(b"\n"):
                line = stream.readline(MAX_ACTION_BYTES)
            yield None
        elif line.strip():
            try:
                yield line.decode("utf-8-sig").strip()
            except UnicodeDecodeError:
                yield None


def _say(pm: Invocation, kind: str, members: dict[str, Any]) -> None:
    pm.write([orjson.dumps({"type": kind, **members}), b"\n"])


class Replayed(Played):
    identical: bool = True


@command()
@click.argument("file", type=FILE)
def replay(pm: Invocation, file: Path) -> None:
    """Run a saved trajectory again, and name the first step that differs.

    Example: pm episode replay run.json
    """
    record = load_record(file)
    with blaming(file):
        divergence = replay_episode(record)
    if divergence:
        sequence, kind, place = divergence
        what = "the summary" if sequence is None else f"step {sequence} ({kind})"
        raise Conflict(
            "replay_diverged",
            f"{file}: {what} is the first that differs{f', at {place[:200]}' if place else ''}.",
            "Replay an unedited file, with the package versions that recorded it.",
            {"file": str(file), "sequence": sequence, "kind": kind, "pointer": place[:200]},
        )
    pm.show(Replayed.of(record))
