"""Beginning a suite: from a model, or as the successor of another suite."""

from collections.abc import Iterator
from functools import cache
from typing import Annotated, Any

from pydantic import Field

from pm_case import engine
from pm_case.fingerprints import digest_name
from pm_case.model import MAX_ENTRIES, Assignment, CaseModel, normalize_model
from pm_case.operations.receipts import CaseReceipt, CaseWrite, written
from pm_case.rules.doubts import doubt_warnings
from pm_case.rules.layout import case_id
from pm_case.rules.standing import CASE, CENSUS, EXCLUDED, LAYOUT, MODEL, PLAN, SEEDS, Standing
from pm_case.storage import ITEM_TYPE, PACKAGE, load, runnable_model
from pm_case.survey import check_seeds, stored_model, survey
from pm_core.host import Host
from pm_core.ledger import Change, Draft, View
from pm_core.model import Argument, Digest, Name, OpKey, Revision, trimmed
from pm_core.operation import operation
from pm_core.references import NativeRef, Predecessor
from pm_core.refusal import NotFound, Refusal, invalid
from pm_core.tracker.owned import begin_owned, link_change, require_unused
from pm_digest import digest

Title = Annotated[str, trimmed(256)]


class CreateRequest(CaseWrite):
    title: Title | None = Field(None, description="By default the model's key.")
    model: CaseModel
    seed_rows: list[Assignment] = Field(
        [], max_length=MAX_ENTRIES, description="Whole or partial rows to include."
    )
    related: list[Name] = Field([], max_length=1000, description="An item to link to.")
    predecessor: Predecessor | NativeRef | None = Field(
        None, description="The revision of the suite whose model this one replaces."
    )

    def identity(self) -> dict[str, Any]:
        stated = self.model_dump(mode="json", exclude_defaults=True, exclude={"model", "related"})
        model = stored_model(normalize_model(self.model, stored=True))
        return stated | {"model": model, "related": sorted({*self.related})}


class SuccessorRequest(CaseWrite):
    predecessor: Annotated[Name, Argument()] = Field(description="The suite to continue.")
    id: Name = Field(description="The new suite's id.")
    op: OpKey
    subject_digest: Digest | None = Field(None, description="By default, that of the new id.")
    title: Title | None = Field(None, description="By default the predecessor's.")
    revision: Revision | None = None


class Created(CaseReceipt):
    feasible_tuples: int
    excluded_tuples: int
    impossible_values: int
    selected: int


@operation
def create_case_model(host: Host, request: CreateRequest) -> Created:
    """Freeze a model as a new suite. It never changes; an edited model makes another suite.

    Example: pm case create --id suite --op birth --model model.toml
    """

    @cache
    def parts() -> list[Change]:
        model = normalize_model(request.model, stored=True)
        try:
            space = engine.compile_model(model)
        except Refusal:
            # The normal form reorders lists, and the refusal must count as the caller does.
            engine.compile_model(request.model)
            raise
        check_seeds(space, request.seed_rows)
        seeds = [Change(SEEDS, "", request.seed_rows)] if request.seed_rows else []
        return [Change(MODEL, "", stored_model(model)), *survey(space), *seeds]

    def decide(view: View) -> Draft:
        require_unused(view, request.id)
        if earlier := request.predecessor:
            _require_revision_of(view, earlier)
        return _birth(
            view,
            request.id,
            request.title or request.model.model_key,
            request.model.subject_digest,
            parts(),
            related=request.related,
            predecessor=earlier,
        )

    created = host.commit("case.create", request, decide, Created, item=request.id)
    with host.read() as view:  # a receipt holds only counts, so the names are read afterwards
        return created.warned(doubt_warnings(load(view, request.id)[1].census), host)


@operation
def create_successor(host: Host, request: SuccessorRequest) -> Created:
    """Begin the next release's suite: the same model and cases, a new subject, and no outcomes.

    Example: pm case successor v1 --id v2 --op birth --subject-name 2.0.0
    """
    subject = request.subject_digest or digest_name(request.id)

    def decide(view: View) -> Draft:
        item, earlier = load(view, request.predecessor, "predecessor")
        item.require_revision(request.revision)
        if subject == earlier.subject_digest:
            raise invalid(
                "subject_digest",
                "is the predecessor's, so nothing new would be tested.",
                "Name what changed with --subject or --subject-name, or record in the predecessor.",
            )
        model = runnable_model(earlier) | {"subject_digest": subject}
        kept = (p for kind in (LAYOUT, CENSUS, EXCLUDED, SEEDS) for p in view.parts(item, kind))
        parts = [
            Change(MODEL, "", model),
            *(Change(part.kind, part.key, part.value) for part in kept),
            *_same_rows(earlier, digest(model)),
        ]
        return _birth(
            view,
            request.id,
            request.title or item.fields["title"],
            subject,
            parts,
            related=[],
            predecessor=Predecessor(item_id=item.id, item_hash=item.revision),
        )

    return host.commit("case.successor", request, decide, Created, item=request.id)


def _same_rows(earlier: Standing, model_digest: str) -> Iterator[Change]:
    """The predecessor's plan, with each case under the id that the new subject gives it."""
    if rows := earlier.rows(earlier.plan["case_ids"]):
        ids = [case_id(model_digest, earlier.layout.assignment(row)) for row in rows]
        yield Change(PLAN, "", {**earlier.plan, "model_digest": model_digest, "case_ids": ids})
        yield from (Change(CASE, name, row) for name, row in zip(ids, rows, strict=True))


def _birth(
    view: View,
    item_id: str,
    title: str,
    subject_digest: str,
    parts: list[Change],
    *,
    related: list[str],
    predecessor: Predecessor | NativeRef | None,
) -> Draft:
    single = {kind: value for kind, key, value in parts if not key}
    model_digest, census = digest(single[MODEL]), single[CENSUS]
    more: dict[str, Any] = {"model_digest": model_digest, "subject_digest": subject_digest}
    if predecessor:
        more["predecessor"] = predecessor.model_dump(mode="json")
        parts = [link_change("supersedes", predecessor.item_id), *parts]
    own = begin_owned(
        view, item_id, package=PACKAGE, item_type=ITEM_TYPE, title=title, related=related, **more
    )
    counts = {n: census[n] for n in ("feasible_tuples", "excluded_tuples", "impossible_values")}
    counts["selected"] = len(single[PLAN]["case_ids"]) if PLAN in single else 0
    return Draft(item_id, [*own, *parts], written("create", item_id, 1, model_digest) | counts)


def _require_revision_of(view: View, earlier: Predecessor | NativeRef) -> None:
    item, _ = load(view, earlier.item_id, "predecessor.item_id")
    try:
        view.at(item, earlier.item_hash, ())
    except NotFound:
        raise invalid(
            "predecessor.item_hash",
            "is not a revision of that suite.",
            f"Copy one from `pm history {item.id}`.",
        ) from None
