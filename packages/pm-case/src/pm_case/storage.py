"""A suite in the ledger: loading it, indexing its outcomes, and saying what is left to do."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Annotated, Any

from pydantic import Field

from pm_case.rules.standing import MODEL, OUTCOME, Evidence, Standing
from pm_core.ledger import Change, Entry, Item, Selection, View
from pm_core.ledger.event import REDACTED
from pm_core.model import Argument, Flags, Name
from pm_core.plugins import Todo
from pm_core.refusal import Refusal
from pm_core.tracker.owned import load_owned
from pm_digest import digest

PACKAGE = "case"
ITEM_TYPE = "CaseModel"
_ALL = "all"

SuiteId = Annotated[Name, Argument(), Flags("--id"), Field(description="The suite's id.")]


def load(view: View, item_id: str, field: str = "id") -> tuple[Item, Standing]:
    item = load_owned(view, item_id, PACKAGE, field)

    def parts(kind: str, keys: Sequence[str]) -> dict[str, Any]:
        return {key: part.value for key, part in view.parts_at(item, kind, keys).items()}

    counts = view.index.counts(_evidence_scope(item))
    evidence = Counter({Evidence(*tag.split()): count for tag, count in counts.items()})
    return item, Standing(item.fields, parts, evidence)


def runnable_model(suite: Standing) -> dict[str, Any]:
    """The stored model, unless a redaction has changed what it means."""
    model: dict[str, Any] = suite.single(MODEL)
    meaning = [
        [(factor["factor_id"], factor["values"]) for factor in model["factors"]],
        [constraint["expression"] for constraint in model.get("constraints", ())],
    ]
    if REDACTED in repr(meaning) and digest(model) != suite.model_digest:
        raise Refusal(
            "invalid_record",
            "A redaction changed a factor, value or constraint, so the model cannot be used again.",
            "Correct the model, and `pm case create` a new suite from it.",
        )
    return model


def executions(
    item: Item, *, case_ids: Sequence[str] | None = None, oracles: Sequence[str] | None = None
) -> Selection:
    """A suite's outcomes in the order of recording: all, or those of some cases or oracles."""
    wanted = (("case", case_ids), ("oracle", oracles))
    groups = [[f"{tag} {each}" for each in values] for tag, values in wanted if values is not None]
    return Selection(item.id, groups or [[_ALL]])


def index_outcomes(view: View, item: Item, changes: Sequence[Change]) -> Iterator[Entry]:
    """Each outcome is listed by itself alone, so the index holds after any merge."""
    for kind, execution_id, outcome in changes:
        if kind == OUTCOME:
            evidence = Evidence(*(outcome[name] for name in Evidence._fields))
            tags = [_ALL, f"case {evidence.case_id}", f"oracle {evidence.oracle_digest}"]
            yield Entry(item.id, execution_id, outcome["sequence"], tags)
            yield Entry(_evidence_scope(item), execution_id, 0, [" ".join(evidence)])


def unfinished(view: View, item: Item) -> Todo | None:
    _, suite = load(view, item.id)
    selected = len(suite.statuses)
    if not selected:
        return Todo("no cases selected", f"pm case propose {item.id}")
    if waiting := selected - len(suite.executed):
        return Todo(f"{waiting} of {selected} cases to run", f"pm case packet {item.id} --limit 5")
    if suite.failing:
        return Todo(f"{len(suite.failing)} of {selected} cases fail", f"pm case coverage {item.id}")
    if suite.gap_count:
        return Todo(f"{suite.gap_count} tuples are in no case", f"pm case propose {item.id}")
    return None if suite.passed else Todo("a failure is not counted", f"pm case outcomes {item.id}")


def _evidence_scope(item: Item) -> str:
    return f"{item.id} evidence"
