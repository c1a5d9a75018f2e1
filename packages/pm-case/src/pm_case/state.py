"""A whole suite as one value, and the pure functions of models and such values."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from pm_case import engine
from pm_case.model import CaseModel, normalize_model
from pm_case.operations.coverage import Coverage, TupleRow, report
from pm_case.operations.proposals import SearchOptions
from pm_case.operations.recording import Outcome
from pm_case.planning import Case, CasePlan, Planned, describe, make_plan
from pm_case.rules.layout import Layout, case_id
from pm_case.rules.standing import CASE, MODEL, OUTCOME, PLAN, Evidence, Standing
from pm_case.rules.tuples import Strip, places
from pm_case.storage import load
from pm_case.survey import census_of, cover_of, layout_of, model_digest, survey
from pm_core.host import Host
from pm_core.model import Digest, Frozen, Key, parse
from pm_core.refusal import Refusal

Model = CaseModel | Mapping[str, Any]


class StoredOutcome(Outcome):
    """An outcome with its defaults filled in, and its place in the order of recording."""

    execution_id: Key
    subject_digest: Digest
    oracle_digest: Digest
    sequence: int


class CaseState(Frozen):
    """All that coverage depends on. `oracle_digest` is that of the first outcome."""

    schema_version: Literal[1] = 1
    model: CaseModel
    model_digest: Digest
    selected_plan: CasePlan | None = None
    oracle_digest: Digest | None = None
    outcomes: list[StoredOutcome] = []


class CaseSnapshot(Frozen):
    id: str
    revision: str
    title: str
    predecessor: dict[str, str] | None
    state: CaseState


class Enumeration(Frozen):
    """Every tuple that a model asks for. A count of rows is as in a coverage summary."""

    model_digest: str
    cartesian_assignments: int | str
    feasible_assignments: int | str
    feasible: list[TupleRow]
    excluded: list[TupleRow]


def read_case_model(host: Host, id: str) -> CaseSnapshot:
    """Read a whole suite, with every case and outcome, at one revision."""
    with host.read() as view:
        item, suite = load(view, id)
        plan = Planned(dict(suite.plan), suite.rows(suite.plan["case_ids"]))
        outcomes = [parse(StoredOutcome, part.value) for part in view.parts(item, OUTCOME)]
        state = CaseState(
            model=suite.single(MODEL),
            model_digest=suite.model_digest,
            selected_plan=CasePlan(**describe(plan, suite.layout, suite.census))
            if plan.rows
            else None,
            oracle_digest=suite.oracle_digest,
            outcomes=sorted(outcomes, key=lambda outcome: outcome.sequence),
        )
    return CaseSnapshot(
        id=item.id,
        revision=item.revision,
        title=item.fields["title"],
        predecessor=item.fields.get("predecessor"),
        state=state,
    )


def read_state(state: CaseState | Mapping[str, Any]) -> CaseState:
    """Check that a state agrees with itself: digests, valid cases, and outcomes that belong."""
    checked = parse(CaseState, state)
    model = normalize_model(checked.model, stored=True)
    _require(model_digest(model) == checked.model_digest, "model_digest", "is not the model's")
    space, cases = engine.Space(model), _cases(checked)
    for at, case in enumerate(cases):
        field = f"selected_plan.cases.{at}"
        _require(
            case.case_id == case_id(checked.model_digest, case.assignment),
            field,
            "has another's id",
        )
        _require(_is_valid(space, case.assignment), field, "is not a valid case")
    selected, executions = {case.case_id for case in cases}, set()
    _require(len(selected) == len(cases), "selected_plan.cases", "repeats a case")
    for at, outcome in enumerate(checked.outcomes):
        field = f"outcomes.{at}"
        _require(outcome.subject_digest == model.subject_digest, field, "has another subject")
        _require(outcome.case_id in selected, field, "is not of a selected case")
        _require(outcome.execution_id not in executions, field, "repeats an execution id")
        executions.add(outcome.execution_id)
    return checked.model_copy(update={"model": model})


def enumerate_feasible_tuples(model: Model, stored: bool = False) -> Enumeration:
    """List every feasible and every excluded tuple of a model."""
    suite = _standing(engine.compile_model(normalize_model(model, stored)))

    def rows(strips: Iterable[Strip]) -> list[TupleRow]:
        return [
            TupleRow(
                tuple_id=suite.layout.tuple_id(each), assignment=suite.layout.named(each.cells)
            )
            for each in places(strips)
        ]

    return Enumeration(
        model_digest=suite.model_digest,
        cartesian_assignments=suite.census["cartesian"],
        feasible_assignments=suite.census["feasible"],
        feasible=rows(suite.gaps()),
        excluded=rows(suite.exclusions()),
    )


def generate_cover(model: Model, stored: bool = False, **options: Any) -> CasePlan:
    """The plan that a new suite would be proposed. Options: `max_cases`, `effort` and `seed`."""
    search = parse(SearchOptions, options).search
    space = engine.compile_model(normalize_model(model, stored))
    layout = Layout(layout_of(space), model_digest(space.model))
    return CasePlan(**describe(make_plan(space, layout, search), layout, census_of(space)))


def evaluate_case_coverage(state: CaseState | Mapping[str, Any]) -> Coverage:
    """The coverage of a state with every list whole, worked out afresh from its model."""
    state = read_state(state)
    oracle = state.oracle_digest or next((each.oracle_digest for each in state.outcomes), None)
    suite = _standing(engine.compile_model(state.model), _cases(state), state.outcomes, oracle)
    incomparable = [each.execution_id for each in state.outcomes if each.oracle_digest != oracle]
    return Coverage(**report(suite, incomparable, engine.MAX_TUPLES))


def _standing(
    space: engine.Space,
    cases: Sequence[Case] = (),
    outcomes: Sequence[StoredOutcome] = (),
    oracle_digest: str | None = None,
) -> Standing:
    parts = {(kind, key): value for kind, key, value in survey(space)}
    rows = {case.case_id: space.row(case.assignment) for case in cases}
    parts |= {(CASE, name): row for name, row in rows.items()}
    gains = cover_of(space, rows.values()).gains()
    parts[PLAN, ""] = {"case_ids": list(rows), "gains": gains}
    fields = {
        "model_digest": model_digest(space.model),
        "subject_digest": space.model.subject_digest,
        "oracle_digest": oracle_digest,
    }
    return Standing(
        fields,
        lambda kind, keys: {key: parts[kind, key] for key in keys if (kind, key) in parts},
        Counter(Evidence(each.oracle_digest, each.case_id, each.result) for each in outcomes),
    )


def _cases(state: CaseState) -> list[Case]:
    return state.selected_plan.cases if state.selected_plan else []


def _is_valid(space: engine.Space, assignment: Mapping[str, str]) -> bool:
    try:
        return len(assignment) == len(space.names) and space.is_valid(space.row(assignment))
    except KeyError:
        return False


def _require(holds: bool, field: str, problem: str) -> None:
    if not holds:
        raise Refusal(
            "invalid_record",
            f"{field}: {problem}.",
            "Use a state as `read_case_model` returned it.",
            {"field": field},
        )
