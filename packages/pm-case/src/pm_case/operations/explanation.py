"""Explaining one tuple: a case that holds it, or the constraints that rule it out."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from pm_case.rules.layout import case_id
from pm_case.rules.standing import Standing
from pm_case.rules.tuples import Cells, Row
from pm_case.storage import SuiteId, executions, load, runnable_model
from pm_core.host import Host
from pm_core.ledger import Item, View
from pm_core.model import Digest, Flags, Frozen, Request
from pm_core.operation import operation
from pm_core.refusal import invalid
from pm_core.result import PROSE_CUTS, Result, prose_limit
from pm_core.text import shorten

_Extent = tuple[int, int]  # inside `Explanation`, `tuple` is a field
_IDS_LISTED = 100
_NEGATIVE_RULE = "A case holds at most one negative value, and tests only the tuples with it."


class ExplainRequest(Request):
    id: SuiteId
    tuple: Digest | None = Field(None, description="A tuple's id, from coverage or a packet.")
    assignment: Annotated[dict[str, str], Flags("--value")] = Field(
        {}, description="In place of an id, FACTOR=VALUE for any number of factors."
    )

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if (self.tuple is None) == (not self.assignment):
            raise ValueError("needs either --tuple or --value")
        return self


class Explained(Frozen):
    """`tuple_id` is null for values that the model's strength does not ask to combine."""

    tuple_id: str | None
    assignment: dict[str, str]


class Witness(Frozen):
    case_id: str
    assignment: dict[str, str] | None


class Cause(Frozen):
    """A constraint under its place in the model's normal form."""

    name: str
    assignment: dict[str, str] | None = None
    expression: str | None = None
    rationale: str | None = None


class Explanation(Result):
    """`constraints` is a smallest set that excludes the tuple. Executions include all results."""

    tuple: Explained
    feasible: bool
    reason: Literal["feasible", "no_valid_completion"]
    witness: Witness | None
    constraint_count: int
    constraints: list[Cause]
    selected_case_count: int
    selected_case_ids: list[str]
    execution_count: int
    observed_execution_ids: list[str]
    evidence_grade: Literal["reported"] = "reported"

    def extent(self) -> _Extent:
        shown = len(self.constraints) + len(self.selected_case_ids + self.observed_execution_ids)
        total = self.constraint_count + self.selected_case_count + self.execution_count
        return 1, total - shown

    def cuts(self) -> int:
        return PROSE_CUTS

    def cut(self, steps: int) -> Self:
        characters = prose_limit(steps)
        rows, witness = characters // 300 + 1, self.witness
        if witness and len(str(witness.assignment)) > max(characters, 1000):
            witness = witness.model_copy(update={"assignment": None})
        return self.cut_to(
            f"Not all is shown; `pm export {self.owner_id}` prints the model, cases and outcomes.",
            witness=witness,
            constraints=[_shortened(each, characters) for each in self.constraints[: 4 * rows]],
            selected_case_ids=self.selected_case_ids[:rows],
            observed_execution_ids=self.observed_execution_ids[:rows],
        )


def _shortened(cause: Cause, characters: int) -> Cause:
    texts = {name: getattr(cause, name) for name in ("expression", "rationale")}
    return cause.model_copy(
        update={n: text and shorten(text, characters) for n, text in texts.items()}
    )


@operation
def explain_case_tuple(host: Host, request: ExplainRequest) -> Explanation:
    """Show a valid case that holds a tuple, or the fewest constraints that exclude it.

    Example: pm case explain suite --value os=mac --value browser=edge
    """
    with host.read() as view:
        item, suite = load(view, request.id)
        layout, cells = suite.layout, _cells(suite, request)
        rows = zip(suite.statuses, suite.rows(list(suite.statuses)), strict=True)
        holding = {name: row for name, row in rows if layout.space.covers(row, cells)}
        row, causes = (next(iter(holding.values())), []) if holding else _solved(suite, cells)
        values = None if row is None else layout.assignment(row)
        observed = {each.case_id for each in suite.evidence}
        return Explanation(
            owner_id=item.id,
            revision=item.revision,
            tuple=Explained(tuple_id=layout.id_of(cells), assignment=layout.named(cells)),
            feasible=row is not None,
            reason="no_valid_completion" if row is None else "feasible",
            witness=Witness(case_id=case_id(suite.model_digest, values), assignment=values)
            if values
            else None,
            constraint_count=len(causes),
            constraints=causes,
            selected_case_count=len(holding),
            selected_case_ids=list(holding)[:_IDS_LISTED],
            execution_count=sum(n for each, n in suite.evidence.items() if each.case_id in holding),
            observed_execution_ids=_execution_ids(
                view, item, [c for c in holding if c in observed]
            ),
        )


def _cells(suite: Standing, request: ExplainRequest) -> Cells:
    if request.tuple is None:
        return suite.layout.cells(request.assignment, "assignment")
    if cells := suite.layout.find(request.tuple):
        return cells
    raise invalid(
        "tuple",
        "is not the id of a tuple of this suite.",
        f"Copy one from `pm case coverage {request.id}`, or use --value FACTOR=VALUE.",
    )


def _execution_ids(view: View, item: Item, case_ids: list[str]) -> list[str]:
    selection = executions(item, case_ids=case_ids[:_IDS_LISTED])
    marks = view.index.select(selection, limit=_IDS_LISTED) if case_ids else []
    return [mark.subject for mark in marks]


def _solved(suite: Standing, cells: Cells) -> tuple[Row | None, list[Cause]]:
    """Ask the solver, which only a tuple that is in no selected case needs."""
    from pm_case import engine
    from pm_case.model import CaseModel

    model = runnable_model(suite)
    space, pairs = engine.Space(CaseModel.model_validate(model)), suite.layout.pairs(cells)
    if (row := engine.witness(space, pairs)) is not None:
        return row, []
    return None, [_cause(model, name) for name in engine.excluding(space, pairs)]


def _cause(model: dict[str, Any], name: str) -> Cause:
    field, _, at = name.partition(".")
    stated: dict[str, Any] = model[field][int(at)] if at else {"rationale": _NEGATIVE_RULE}
    return Cause(
        name=name, **{key: stated[key] for key in stated.keys() & Cause.model_fields.keys()}
    )
