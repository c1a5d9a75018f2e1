"""The wording of each line. Whatever an agent or a file system supplied goes through `quote`."""

import shlex
from collections import Counter
from collections.abc import Iterator

from memprove.quoting import counted, numbers, quote, quoted_list
from memprove.rules.capsule import Base, Capsule
from memprove.rules.task import SELF_REPORTED, Claim, Run, Session, Task
from memprove.rules.verdicts import VERIFIED

MOST_RERUNS = 8


def short(commit: str | None) -> str:
    """A commit id comes from the ledger too, so only its hex digits are shown."""
    return "".join(filter(str.isalnum, commit[:7])) if commit else "none"


def _place(commit: str | None) -> str:
    return f"commit {short(commit)}" if commit else "uncommitted content"


def task_line(capsule: Capsule) -> str:
    task, (word, reasons) = capsule.task, capsule.verdict
    counts = Counter(claim.standing for claim in task.claims.values())
    why = f" ({', '.join(reasons)})" if reasons else ""
    return (
        f"Task{quote(task.title)} ({task.state}): {word}{why}; {counts['active']} active, "
        f"{counts['superseded']} superseded, {counts['withdrawn']} withdrawn"
    )


def integrity_line(task: Task) -> str:
    if task.damage:
        return f"Integrity: {task.damage}; claim numbers may differ from before"
    return "Integrity: every record recomputes"


def session_lines(task: Task, own: Session | None) -> Iterator[str]:
    sessions = list(task.sessions.values())
    endings = Counter(session.ended for session in sessions)
    yield (
        f"Sessions: {len(sessions)}; {endings['normally']} ended, "
        f"{endings['abandoned']} abandoned, {endings[None]} not ended; "
        f"{sum(bool(session.resumed_from) for session in sessions)} from a Pack"
    )
    ended = sorted((s for s in sessions if s.ended), key=lambda session: session.end_order)
    shown = {*ended[-1:], *[session for session in ended if session.ended == "abandoned"][-3:]}
    for session in sessions:
        if not session.ended or session in shown:
            yield _session_line(task, session, own)


def _session_line(task: Task, session: Session, own: Session | None) -> str:
    endings = {"normally": "ended", "abandoned": "ended abandoned", None: "not ended"}
    same_day = session.started[:10] == session.last_write[:10]
    line = (
        f"Session {session.number}: {endings[session.ended]}; started {session.started[:16]}Z, "
        f"last write {session.last_write[11 * same_day : 16]}Z"
    )
    if session.name:
        parent = task.sessions.get(session.parent or "")
        dispatched = f", dispatched by Session {parent.number}" if parent else ""
        line += f"; agent{quote(session.name)}({session.role}{dispatched})"
    if pack := session.resumed_from:
        line += (
            f"; continues from the Pack at ledger sequence {pack['sequence']} "
            f"(self-reported, digest sha256:{pack['digest'][:12]})"
        )
    if not session.ended and session is not own:
        line += f"; if its agent is gone: memprove session end {session.number} --abandoned"
    return line


def command(run: Run) -> str:
    """The command line that records it again."""
    where = f" in {quote(run.cwd)}" if run.cwd != "." else ""
    return f"{quote(shlex.join(['memprove', 'run', *run.flags, '--', *run.argv]))}{where}"


def last_passed_lines(capsule: Capsule) -> Iterator[str]:
    if capsule.task.damage or any(not rerun.already for rerun in capsule.reruns):
        return
    if run := next((r for r in reversed(capsule.task.runs.values()) if r.passed_tests), None):
        tests = counted(run.tests, "test") + f" ({SELF_REPORTED})" * (run.counted == SELF_REPORTED)
        yield f"Last passed: {run.label}, {tests}, {_place(run.commit)}; {command(run)}"


def action_lines(capsule: Capsule) -> Iterator[str]:
    for name, refusal in capsule.actions():
        yield f"Cannot: {name} ({refusal})" if refusal else f"Can: {name}"


def base_line(base: Base, *, names: bool = True) -> str:
    if base.changed is None:
        changed = "cannot be listed"
    elif base.changed and not names:
        changed = f"{len(base.changed)} (not listed one by one)"
    else:
        changed = quoted_list(base.changed) or "none"
    runs = numbers((run.number for run in base.runs), "r")
    return f"Base: {_place(base.commit)} ({runs}); changed since: {changed}"


def body(claim: Claim) -> str:
    return quote(claim.text) + (f" because {quote(claim.rationale)}" if claim.rationale else "")


class Frames:
    """What stands before and after each claim's body."""

    def __init__(self, capsule: Capsule, *, for_person: bool = False) -> None:
        self._capsule, self._for_person = capsule, for_person
        self._notes: dict[object, str] = {}

    def of(self, claim: Claim) -> tuple[str, str]:
        label, notes = claim.kind.replace("_", " "), ""
        if ruling := self._capsule.rulings.get(claim.number):
            word = ruling.verdict.word
            label = word if word == "verified" else f"fact {word}"
            key = (id(ruling), claim.watch, claim.cases)  # thousands of facts share a ruling
            notes = self._notes.get(key) or self._notes.setdefault(key, self._evidence(claim))
        elif claim.standing == "withdrawn":
            label += " withdrawn"
            notes = f"reason {quote(claim.withdrawal)}" if claim.withdrawal else ""
        elif claim.successor:
            label += f" superseded by #{claim.successor.number}"
        if claim.session and (notes or self._for_person):
            notes += f"{'; ' * bool(notes)}from Session {claim.session.number}"
        return f"#{claim.number} {label}: ", f" ({notes})" if notes else ""

    def line(self, claim: Claim) -> str:
        before, after = self.of(claim)
        return before + body(claim) + after

    def _evidence(self, fact: Claim) -> str:
        verdict, runs = self._capsule.rulings[fact.number]
        places = ", ".join(dict.fromkeys(_place(run.commit) for run in runs)) or "nothing readable"
        notes = [f"evidence bound to {places}"]
        if self._for_person:
            present = self._capsule.judge.present
            notes[0] += f", current HEAD {short(present.commit if present else None)}"
            notes.append(f"verdict: {verdict.word}")
        if verdict != VERIFIED:
            notes.append(", ".join([*(run.label for run in runs), *verdict.reasons]))
        if fact.watch:
            notes.append(f"watches only {quoted_list(fact.watch)}")
        if fact.cases:
            notes.append(f"cases {quoted_list(fact.cases)}")
        if any(run.counted == SELF_REPORTED for run in runs):
            notes.append(f"test count {SELF_REPORTED}")
        return "; ".join(notes)


def rerun_lines(capsule: Capsule) -> Iterator[str]:
    for run, facts, already in capsule.reruns[:MOST_RERUNS]:
        if already:
            yield f"No rerun needed: {already.label} passed; reaffirm {numbers(facts)}"
        else:
            yield f"Rerun: {command(run)} would confirm {numbers(facts)}; or: memprove rerun"
    if rest := capsule.reruns[MOST_RERUNS:]:
        others = numbers(sorted({number for rerun in rest for number in rerun.facts}))
        yield f"Rerun: {counted(len(rest), 'more command')} for {others}: memprove rerun"


def retired_lines(task: Task) -> Iterator[str]:
    kinds: dict[str, list[int]] = {}
    for claim in task.claims.values():
        if claim.standing != "active":
            kinds.setdefault(claim.kind.replace("_", " "), []).append(claim.number)
    if kinds:
        groups = (f"{counted(len(each), kind)} ({numbers(each)})" for kind, each in kinds.items())
        yield f"Superseded and withdrawn: {', '.join(groups)}"
