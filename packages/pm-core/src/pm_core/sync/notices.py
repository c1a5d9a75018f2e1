"""What any read should add: that there is something to take in, or something in dispute."""

from contextlib import suppress
from typing import TYPE_CHECKING, TypeVar

from pm_core.location import SETTINGS_FORMAT, SYNC
from pm_core.result import Committed, Result
from pm_core.sync.folders import joined_folder
from pm_core.sync.holdings import listing, unread

if TYPE_CHECKING:
    from pm_core.host import Host

R = TypeVar("R", bound=Result)


def notices(host: "Host", item_id: str | None = None) -> list[str]:
    """Warnings about one item or the whole tracker. Other kinds of ledger have none."""
    if host.root is None or host.settings.get("format") != SETTINGS_FORMAT:
        return []
    found = []
    with host.ledger.provider.read() as session:
        folder = joined_folder(session, host.root) or host.root / SYNC
        with suppress(OSError):  # `pm sync` says what is wrong with the folder
            if new := unread(session, listing(folder)):
                found.append(f"There is something to take in (bundles: {len(new)}). Run `pm sync`.")
        scope = (item_id,) if item_id else ()
        if session.rows(f"SELECT 1 FROM disputes{' WHERE item = ?' * len(scope)} LIMIT 1", scope):
            command = " ".join(["pm conflicts", *scope])
            found.append(f"Opposed changes are in dispute, and one side is shown. See `{command}`.")
    return found


def noted(host: "Host", result: R) -> R:
    """A read's result with the notices among its warnings."""
    if isinstance(result, Committed) or not (found := notices(host, result.owner_id)):
        return result
    return result.model_copy(update={"warnings": list(dict.fromkeys([*result.warnings, *found]))})
