"""A Task's memory, folded from its records.

Each write appends one record and nothing is ever overwritten, so two clones' records always
merge. Records name one another by random ids. The small numbers that people type (claim 7,
Session 2, run r3) are positions in this ledger: they never change in it, and whatever a sync
brings is numbered after what was already here.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

State = Literal["proposed", "ready", "in_progress", "blocked", "completed", "cancelled"]
Role = Literal["orchestrator", "sub_agent", "human"]
Kind = Literal["fact", "open_item", "decision", "next_action"]
Standing = Literal["active", "superseded", "withdrawn"]
Status = Literal["PASS", "FAIL", "NOT_RUN", "DISTURBED"]

MOVES: Mapping[State, Sequence[State]] = {
    "proposed": ("ready", "cancelled"),
    "ready": ("in_progress", "cancelled"),
    "in_progress": ("blocked", "completed"),
    "blocked": ("in_progress", "cancelled"),
    "completed": (),
    "cancelled": (),
}
SELF_REPORTED = "self-reported"


class Session:
    """One agent's turn on a Task."""

    def __init__(self, number: int, at: str, stored: Mapping[str, Any]) -> None:
        self.number, self.started, self.last_write = number, at, at
        self.id: str = stored["id"]
        self.name: str | None = stored["name"]
        self.role: Role | None = stored["role"]
        self.parent: str | None = stored["parent"]
        self.resumed_from: Mapping[str, Any] | None = stored["resumed_from"]
        self.ended: Literal["normally", "abandoned"] | None = None
        self.end_reason: str | None = None
        self.end_order = 0


class Run(NamedTuple):
    """One command's result, bound to the content that it ran on."""

    number: int
    id: str
    argv: Sequence[str]
    cwd: str
    flags: Sequence[str]
    """The options of `memprove run` that record it again."""
    status: Status
    exit: int
    counted: str | None
    """Where the count of tests came from. None for a command that is not a test."""
    tests: int
    tree: str
    commit: str | None
    python: Mapping[str, Any] | None
    reports: Sequence[str]
    touched: Sequence[str]

    @property
    def label(self) -> str:
        return f"r{self.number}"

    @property
    def command(self) -> tuple[str, ...]:
        """What makes two runs the same command."""
        return self.cwd, *self.argv

    @property
    def passed_tests(self) -> bool:
        return self.status == "PASS" and self.counted is not None


class Claim:
    """One statement. A fact gains a binding, a set of runs, each time it is affirmed."""

    __slots__ = (
        "bindings",
        "cases",
        "id",
        "kind",
        "number",
        "rationale",
        "session",
        "standing",
        "successor",
        "text",
        "watch",
        "withdrawal",
    )

    def __init__(self, number: int, session: Session | None, stored: Mapping[str, Any]) -> None:
        self.number, self.session = number, session
        self.id: str = stored["id"]
        self.kind: Kind = stored["kind"]
        self.text: str = stored["text"]
        self.rationale: str | None = stored.get("rationale")
        self.watch: tuple[str, ...] = tuple(stored.get("watch", ()))
        self.cases: tuple[str, ...] = tuple(stored.get("cases", ()))
        self.bindings: list[tuple[str, ...]] = [tuple(stored.get("evidence", ()))]
        self.standing: Standing = "active"
        self.successor: Claim | None = None
        self.withdrawal: str | None = None


class Task:
    def __init__(self, task_id: str) -> None:
        self.id = task_id
        self.title = ""
        self.description: str | None = None
        self.state: State = "proposed"
        self.step = 0
        """How many times the state has moved."""
        self.sequence = 0
        """The number, in this ledger, of the Task's latest event."""
        self.sessions: dict[str, Session] = {}
        self.runs: dict[str, Run] = {}
        self.claims: dict[str, Claim] = {}
        self.damage: str | None = None
        """The first thing found wrong with the Task's records."""

    @property
    def is_final(self) -> bool:
        return not MOVES[self.state]

    @property
    def latest_run(self) -> Run | None:
        return next(reversed(self.runs.values()), None)

    def active(self, kind: Kind) -> Iterator[Claim]:
        return (c for c in self.claims.values() if c.kind == kind and c.standing == "active")

    def open_sessions(self) -> list[Session]:
        return [session for session in self.sessions.values() if not session.ended]

    def apply(self, record: Mapping[str, Any], at: str) -> None:
        """Take in one record. What it names may be missing only if the ledger is damaged."""
        if created := record.get("task"):
            self.title, self.description = created["title"], created["description"]
        if move := record.get("move"):
            self._move(move["to"], move["step"])
        if begun := record.get("session"):
            self.sessions.setdefault(begun["id"], Session(len(self.sessions) + 1, at, begun))
        if writer := self.sessions.get(record.get("by", "")):
            writer.last_write = max(writer.last_write, at)
        if end := record.get("end"):
            self._end(end)
        if run := record.get("run"):
            self.runs.setdefault(run["id"], Run(len(self.runs) + 1, **run))
        for stored in record.get("claims", ()):
            claim = self.claims.setdefault(
                stored["id"], Claim(len(self.claims) + 1, writer, stored)
            )
            for old in self._known(stored["supersedes"]) if "supersedes" in stored else ():
                old.successor = claim
                old.standing = "superseded" if old.standing == "active" else old.standing
        for affirmed in record.get("reaffirm", ()):
            binding = tuple(affirmed["evidence"])
            for claim in self._known(affirmed["claims"]):
                claim.bindings.append(binding)
        if withdrawn := record.get("withdraw"):
            for claim in self._known(withdrawn["claims"]):
                claim.standing, claim.withdrawal = "withdrawn", withdrawn["reason"]

    def _known(self, ids: Sequence[str]) -> list[Claim]:
        return [self.claims[name] for name in ids if name in self.claims]

    def _end(self, end: Mapping[str, Any]) -> None:
        """The agent's own word outranks another clone's guess that it died."""
        if (session := self.sessions.get(end["session"])) and session.ended != "normally":
            session.ended, session.end_reason = end["how"], end["reason"]
            session.end_order = self.sequence

    def _move(self, state: State, step: int) -> None:
        """Moves made in two clones settle alike in both: a final state stands, then the later."""
        if (not MOVES[state], step, state) > (self.is_final, self.step, self.state):
            self.state = state
        self.step = max(self.step, step)
