"""What `pm context` says is left to do in a screening."""

from pm_core.ledger import Item, View
from pm_core.plugins import Todo
from pm_screen.rules import tags
from pm_screen.store.reviews import generations, latest
from pm_screen.store.screening import Screening


def unfinished(view: View, item: Item) -> Todo | None:
    screening = Screening(view, item)
    name = screening.review
    if generations(view, name)[-1].id != item.id:
        return None
    counts = view.index.counts(item.id)
    waiting = {
        slot: sum(counts[tag] for tag in [*tags.first_looks(slot), *tags.second_looks(slot)])
        for slot in screening.head["protocol"]["reviewer_slots"]
    }
    canonical = screening.head["canonical"]
    if waiting[slot := max(waiting, key=waiting.__getitem__)]:
        state = f"{waiting[slot]} of {canonical} to screen for {slot}"
        return Todo(state, f"pm screen next {name} --reviewer {slot}")
    if conflicts := counts["conflict"]:
        return Todo(f"{conflicts} of {canonical} in conflict", f"pm screen conflicts {name}")
    staged = "review" in item.fields and screening.head["stage"] == "title_abstract"
    if staged and latest(screening, "full_text") and screening.count(tags.ADVANCING):
        return Todo("screened again; full text is next", f"pm screen advance {name} --op {item.id}")
    if uncertain := counts["uncertain"] - counts[tags.NOT_RETRIEVED]:
        command = f"pm screen packet {name} --disposition uncertain"
        return Todo(f"{uncertain} of {canonical} uncertain", command)
    return None
