"""Links between items.

A link is stored once. `A blocks B` is kept on B as `blocked_by A`, `A child B` as B's parent, and
`related` on whichever end named it first. So the answer names the item that was written.
"""

from contextlib import suppress
from typing import Annotated, NamedTuple

from pydantic import Field

from pm_core.host import Host
from pm_core.ledger import Draft, View, fields
from pm_core.model import Argument, Name
from pm_core.operation import operation
from pm_core.refusal import Conflict, NotFound, invalid
from pm_core.result import Committed
from pm_core.tracker.graph import require_no_blocking_cycle, require_no_parent_cycle
from pm_core.tracker.listing import LINK
from pm_core.tracker.owned import link_change
from pm_core.tracker.vocabulary import INVERSE_LINKS, ItemWrite, LinkKind


class LinkRequest(ItemWrite):
    kind: Annotated[LinkKind, Argument()] = Field(
        description="Read as `ID blocks TARGET`; `ID parent TARGET` gives ID that parent."
    )
    target: Annotated[Name, Argument()] = Field(description="The other item's id.")


class _Link(NamedTuple):
    """A link as it is stored: on its holder."""

    holder: str
    kind: str
    target: str

    def removal(self, view: View) -> Draft | None:
        """What would remove it, if it exists."""
        if not (item := view.find(self.holder)):
            return None
        if self.kind == "parent" and item.fields.get("parent") == self.target:
            return Draft(item.id, fields(parent=None))
        change = link_change(self.kind, self.target, present=False)
        return Draft(item.id, [change]) if view.part(item, LINK, change.key) else None


@operation
def link_items(host: Host, request: LinkRequest) -> Committed:
    """Link an item to another. A cycle of blockers or of parents refuses.

    Example: pm link release blocked_by tests
    """
    source, kind, target = _stored(host, request, "link")

    def decide(view: View) -> Draft:
        request.guarded(view)
        view.item(request.target, "target")
        if kind == "parent":
            require_no_parent_cycle(view, source, view.item(target))
            return Draft(source, fields(parent=target))
        if kind == "blocked_by":
            require_no_blocking_cycle(view, source, view.item(target))
        if source == target:
            raise invalid("target", "an item cannot be linked to itself.")
        return Draft(source, [link_change(kind, target)])

    return host.commit("link", request, decide, Committed, item=source)


@operation
def unlink_items(host: Host, request: LinkRequest) -> Committed:
    """Remove a link.

    Example: pm unlink release blocked_by tests
    """
    link = _stored(host, request, "unlink")

    def decide(view: View) -> Draft:
        request.guarded(view)
        if draft := link.removal(view):
            return draft
        raise NotFound(
            "not_found",
            "There is no such link. Nothing was written.",
            f"`pm get {request.id}` shows the item's links and their directions.",
        )

    return host.commit("unlink", request, decide, Committed, item=link.holder)


def _stored(host: Host, request: LinkRequest, action: str) -> _Link:
    """Where the link is, or belongs. A repeated request goes where its key was first used."""
    given = _Link(request.id, request.kind, request.target)
    turned = _Link(request.target, INVERSE_LINKS.get(request.kind, request.kind), request.id)
    if request.kind == "related":
        places = [given, turned]
    elif request.kind not in INVERSE_LINKS:
        return given
    elif action == "unlink":  # an import leaves a link to an absent item as it was given
        places = [turned, given]
    else:
        return turned
    with host.read() as view:
        for place in places:
            with suppress(Conflict):
                if request.op and view.replay(place.holder, request.op, action, request.identity()):
                    return place
        return next((place for place in places if place.removal(view)), places[0])
