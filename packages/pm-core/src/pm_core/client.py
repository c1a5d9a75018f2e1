"""The tracker as one object, for programs that want no host."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from pm_core import provision
from pm_core.host import Host, create_directory_host
from pm_core.ledger import Part
from pm_core.location import FOLDER
from pm_core.model import parse
from pm_core.result import Committed
from pm_core.sync import erasing, sharing
from pm_core.tracker import comments, details, editing, history, lifecycle, links, lists
from pm_core.tracker.conflicts import Conflicts, Resolved, list_conflicts, resolve_conflict
from pm_core.tracker.context import Context, tracker_context
from pm_core.tracker.verification import Verified, verify_ledger


class PmClient:
    """Each method is the command of the same name, and takes its options as keywords.

    The tracker is `pm_root` (relative to `cwd`), or is found as the command finds it. Give
    `host` instead to work on a ledger that is already open.
    """

    def __init__(
        self,
        pm_root: str | os.PathLike[str] | None = None,
        *,
        cwd: str | os.PathLike[str] | None = None,
        author: str | None = None,
        host: Host | None = None,
    ) -> None:
        self._path = pm_root if cwd is None else Path(cwd, pm_root or FOLDER)
        self._author, self._host = author, host

    @property
    def host(self) -> Host:
        if self._host is None:
            self._host = create_directory_host(self._path, self._author)
        return self._host

    def init(
        self, name: str | None = None, *, agent_guidance: bool = False, merge_fence: bool = True
    ) -> provision.Initialised:
        return provision.init_tracker(
            name, path=self._path, agent_guidance=agent_guidance, merge_fence=merge_fence
        )

    def create(self, title: str, **options: Any) -> Committed:
        return editing.create_item(self.host, title=title, **options)

    def update(self, id: str, **options: Any) -> Committed:
        return editing.update_item(self.host, id=id, **options)

    def claim(self, id: str | None = None, **options: Any) -> lifecycle.Claimed:
        return lifecycle.claim_item(self.host, id=id, **options)

    def release(self, id: str, **options: Any) -> lifecycle.Claimed:
        return lifecycle.release_item(self.host, id=id, **options)

    def close(self, id: str, reason: str, **options: Any) -> lifecycle.Closed:
        return lifecycle.close_item(self.host, id=id, reason=reason, **options)

    def reopen(self, id: str, **options: Any) -> Committed:
        return lifecycle.reopen_item(self.host, id=id, **options)

    def comment(self, id: str, text: str, **options: Any) -> Committed:
        return comments.comment_item(self.host, id=id, text=text, **options)

    def link(self, id: str, kind: str, target: str, **options: Any) -> Committed:
        return links.link_items(self.host, id=id, kind=kind, target=target, **options)

    def unlink(self, id: str, kind: str, target: str, **options: Any) -> Committed:
        return links.unlink_items(self.host, id=id, kind=kind, target=target, **options)

    def get(self, id: str, **options: Any) -> details.ItemDetails:
        return details.get_item(self.host, id=id, **options)

    def export(self, id: str, **options: Any) -> Sequence[Part]:
        request = parse(details.ExportRequest, {"id": id, **options})
        with self.host.read() as view:
            return list(details.whole_parts(view, request))

    def history(self, id: str, **options: Any) -> history.History:
        return history.item_history(self.host, id=id, **options)

    def list(self, **options: Any) -> lists.ItemPage:
        return lists.list_items(self.host, **options)

    def next(self, **options: Any) -> lists.ItemPage:
        return lists.next_items(self.host, **options)

    def search(self, words: str, **options: Any) -> lists.ItemPage:
        return lists.search_items(self.host, words=words, **options)

    def context(self, **options: Any) -> Context:
        return tracker_context(self.host, **options)

    def verify(self, id: str | None = None) -> Verified:
        return verify_ledger(self.host, id=id)

    def sync(self, folder: str | os.PathLike[str] | None = None) -> sharing.Synced:
        return sharing.sync_host(self.host, folder)

    def conflicts(self, id: str | None = None, **options: Any) -> Conflicts:
        return list_conflicts(self.host, id=id, **options)

    def resolve(self, id: str, **options: Any) -> Resolved:
        return resolve_conflict(self.host, id=id, **options)

    def redact(self, value: str, *, dry_run: bool = False) -> erasing.Redacted:
        return erasing.redact(self.host, value, dry_run=dry_run)

    def backup(self, file: str | os.PathLike[str]) -> provision.Copied:
        return provision.backup(self.host, file)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._host:
            self._host.close()
            self._host = None
