"""A Task in one snapshot of the ledger, joined to the workspace as it is now."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

from memprove.evidence import group_write
from memprove.evidence.installed import fingerprint
from memprove.problems import Problem, problem
from memprove.rules.content import Comparison, Tree, is_cache, unpack
from memprove.rules.task import Claim, Run, Session, Task
from memprove.rules.verdicts import Judge, Present
from memprove.store.items import BUCKET, CAPTURE, TREE, outputs_of
from pm_core.ledger import Change, Item, View
from pm_core.refusal import invalid

if TYPE_CHECKING:
    from memprove.store.visit import Visit


class Memory:
    """A Task in one snapshot of the ledger, as the visiting agent sees it."""

    def __init__(self, visit: "Visit", view: View, task: Task) -> None:
        self.visit, self.view, self.task = visit, view, task
        session = task.sessions.get(visit.context.get("session", ""))
        self.own = session if session and not session.ended else None
        self._files: dict[str, list[str]] = {}

    @cached_property
    def judge(self) -> Judge:
        """Rules on the workspace as it is, or refuses if it cannot be read."""
        now, root = self.visit.probe, self.visit.workspace.root
        comparison = Comparison(now.tree, self._bucket)
        installed = cache(fingerprint)
        flipped = group_write.comparer(self.visit.workspace, now.group_writable)

        def group_changed(run: Run) -> frozenset[str]:
            paths = flipped(run.id)
            # A cache is content only if it was tracked when the run was made.
            caches = {p for p in paths if is_cache(p) or p.startswith(comparison.tagged)}
            return paths - caches.difference(self.files(run)) if caches else paths

        present = Present(
            now.commit,
            now.tree.digest,
            lambda tree: comparison.changed(self._index(tree)),
            lambda python: installed(tuple(python["sites"]), python["root"], root),
            group_changed,
            lambda run: self.captured(run).get("passed", ()),
        )
        return Judge(self.task, present)

    def lenient_judge(self) -> Judge:
        """A judge for a reader, to whom an unreadable workspace confirms nothing."""
        with suppress(Problem, OSError):
            return self.judge
        return Judge(self.task, None)

    def files(self, run: Run) -> list[str]:
        """The paths that a run was made on."""
        if run.tree not in self._files:
            buckets = map(self._bucket, self._index(run.tree).values())
            self._files[run.tree] = [path for bucket in buckets for path in unpack(bucket)]
        return self._files[run.tree]

    def lacking(self, tree: Tree) -> list[Change]:
        """The parts to add so that the Task holds this tree."""
        item = _named(self.task.id)
        if self.view.part(item, TREE, tree.digest):
            return []
        held = self.view.parts_at(item, BUCKET, list(tree.index.values()))
        new = {key: tree.buckets[name] for name, key in tree.index.items() if key not in held}
        return [Change(TREE, tree.digest, tree.index), *(Change(BUCKET, *b) for b in new.items())]

    def captured(self, run: Run) -> Mapping[str, Any]:
        """What this clone kept of a run; empty if another clone made it."""
        part = self.view.part(_named(outputs_of(self.task.id)), CAPTURE, run.id)
        return part.value if part else {}

    def run(self, label: str) -> Run:
        """The run that `rN`, `last` or an id names."""
        if label == "last" and self.task.latest_run:
            return self.task.latest_run
        for run in self.task.runs.values():
            if label in (run.label, run.id):
                return run
        known = f"r1 to r{len(self.task.runs)}, or `last`" if self.task.runs else "none so far"
        raise invalid("evidence", "names no run of the Task.", f"Its runs are {known}.")

    def session(self, name: str, field: str = "session") -> Session:
        """The Session that a number or an id names."""
        for session in self.task.sessions.values():
            if name in (str(session.number), session.id):
                return session
        raise problem(
            "invalid_request",
            f"{field}: the Task has no such Session.",
            "Take its number from `memprove resume --pack`.",
        )

    @cached_property
    def numbered(self) -> Mapping[int, Claim]:
        return {claim.number: claim for claim in self.task.claims.values()}

    def _index(self, tree: str) -> Mapping[str, str]:
        index: Mapping[str, str] = self._part(TREE, tree)
        return index

    def _bucket(self, key: str) -> str:
        return str(self._part(BUCKET, key))

    def _part(self, kind: str, key: str) -> Any:
        if part := self.view.part(_named(self.task.id), kind, key):
            return part.value
        raise problem(
            "evidence_stale",
            "The list of files that a run was made on is missing from the ledger.",
            "Start again with `memprove begin --new-task TITLE`.",
        )


def _named(item_id: str) -> Item:
    """An item to read from even if its own row is damaged."""
    return Item(item_id, (), 0, "", "", {})
