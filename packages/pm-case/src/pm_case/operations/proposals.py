"""Proposing cases, and selecting exactly what was proposed."""

from typing import Self

from pydantic import Field

from pm_case import engine
from pm_case.model import CaseModel, Effort
from pm_case.operations.receipts import CaseReceipt, CaseWrite, written
from pm_case.operations.summary import brief_count
from pm_case.planning import CasePlan, Planned, Search, describe, make_plan
from pm_case.rules.doubts import doubt_warnings
from pm_case.rules.standing import CASE, PLAN, SEEDS, Standing
from pm_case.storage import SuiteId, load, runnable_model
from pm_core.host import Host
from pm_core.ledger import Change, Draft, Item, View
from pm_core.model import Digest, Request, Revision
from pm_core.operation import operation
from pm_core.refusal import Conflict
from pm_core.result import Result
from pm_digest import digest


class SearchOptions(Request):
    max_cases: int | None = Field(
        None, ge=1, le=2**31, description="Keep only this many of the most useful cases."
    )
    effort: Effort = Field("default", description="How long to search for a smaller suite.")
    seed: int = Field(0, ge=0, lt=2**32, description="Another seed gives another suite.")

    @property
    def search(self) -> Search:
        return Search(self.max_cases, self.effort, self.seed)


class ProposeRequest(SearchOptions):
    id: SuiteId


class SelectRequest(CaseWrite, SearchOptions):
    proposal: Digest | None = Field(
        None, description="From `propose`. Without it, whatever it would propose now is selected."
    )
    revision: Revision | None = None


class Proposal(CasePlan, Result):
    """`proposal` binds the plan to this revision, and is what `select` takes."""

    owner_id: str
    revision: str
    proposal: str

    def extent(self) -> tuple[int, int]:
        return len(self.cases), self.case_count - len(self.cases)

    def cuts(self) -> int:
        return len(self.cases) + 1

    def cut(self, steps: int) -> Self:
        counts = ("cartesian_assignments", "feasible_assignments") if steps == self.cuts() else ()
        return self.cut_to(
            f"Not all is shown. Once selected, `pm case export {self.owner_id}` prints every case.",
            cases=self.cases[:-steps],
            **{name: brief_count(getattr(self, name)) for name in counts},
        )


class Selected(CaseReceipt):
    selected: int
    covered_tuples: int
    uncovered_tuples: int


@operation
def propose_cases(host: Host, request: ProposeRequest) -> Proposal:
    """Propose the fewest cases that cover the model, keeping those already observed.

    Nothing is written, and the same request at the same revision gives the same cases.

    Example: pm case propose suite --max-cases 32
    """
    with host.read() as view:
        item, suite = load(view, request.id)
        plan = _plan(suite, request.search)
        return Proposal(
            owner_id=item.id,
            revision=item.revision,
            proposal=_bound(item, plan),
            warnings=doubt_warnings(suite.census),
            **describe(plan, suite.layout, suite.census),
        )


@operation
def select_cases(host: Host, request: SelectRequest) -> Selected:
    """Recompute a proposal and store it. Give the options that `propose` was given.

    Example: pm case select suite --proposal DIGEST --max-cases 32 --revision HASH --op plan
    """
    plans: dict[tuple[str, ...], Planned] = {}

    def decide(view: View) -> Draft:
        item, suite = load(view, request.id)
        item.require_revision(request.revision)
        # If this runs again under the lock, it searches again only if it must keep other cases.
        if (observed := tuple(suite.observed)) not in plans:
            plans[observed] = _plan(suite, request.search)
        plan = plans[observed]
        plan_digest = digest(plan.stored)
        # The plan's own digest is bound to no revision, so it serves only beside one.
        if request.proposal not in (None, _bound(item, plan), request.revision and plan_digest):
            raise Conflict(
                "operation_conflict",
                "proposal: it is not what these options propose at this revision. "
                "Nothing was written.",
                "Run `pm case propose` again, then select with its proposal, its revision and "
                "the same --max-cases, --effort and --seed.",
                {"field": "proposal"},
            )
        ids, covered = plan.stored["case_ids"], sum(plan.stored["gains"])
        stored = suite.parts(CASE, ids)
        new = [
            Change(CASE, n, row) for n, row in zip(ids, plan.rows, strict=True) if n not in stored
        ]
        result = written("select", plan_digest, item.events + 1, plan_digest) | {
            "selected": len(ids),
            "covered_tuples": covered,
            "uncovered_tuples": suite.census["feasible_tuples"] - covered,
        }
        return Draft(item.id, [Change(PLAN, "", plan.stored), *new], result)

    return host.commit("case.select", request, decide, Selected, item=request.id)


def _plan(suite: Standing, search: Search) -> Planned:
    space = engine.Space(CaseModel.model_validate(runnable_model(suite)))
    observed = suite.rows(suite.observed)
    return make_plan(space, suite.layout, search, observed, suite.single(SEEDS) or ())


def _bound(item: Item, plan: Planned) -> str:
    return digest({"owner_id": item.id, "revision": item.revision, "plan": digest(plan.stored)})
