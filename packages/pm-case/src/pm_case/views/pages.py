"""The suites, one suite's coverage, its lists, and the explanation of a tuple."""

from pm_case.operations.charts import case_curve, case_factor_pairs
from pm_case.operations.coverage import Suspect, TupleRow, case_coverage
from pm_case.operations.explanation import Cause, explain_case_tuple
from pm_case.operations.packet import case_packet
from pm_case.storage import ITEM_TYPE
from pm_case.views.heat_map import heat_map
from pm_core.host import Host
from pm_core.refusal import Refusal
from pm_core.tracker.details import get_item
from pm_core.tracker.lists import list_items
from pm_core.ui import Visit, WebPage

ROWS = 100
SHOWN = 10
"""Rows of each list on the served overview, which links to the rest."""
EXPLAINED = 25
"""Infeasible tuples that a report explains, since each takes a run of the solver."""
_ALL = 1_000_000


def home(visit: Visit) -> WebPage:
    page = list_items(visit.host, visit.pick("cursor"), type=ITEM_TYPE, all=True)
    suites = [(row, case_packet(visit.host, id=row.id, limit=1).summary) for row in page.rows]
    return WebPage("pm_case.views:home.html", "Suites", {"page": page, "suites": suites})


def item(visit: Visit) -> WebPage:
    return _overview(visit.host, visit.text("id"), visit.get("against"), rows=SHOWN, explained=0)


def report_page(host: Host, suite: str, against: str | None = None) -> WebPage:
    """The overview with longer lists and some explanations, since a file has no links to follow."""
    return _overview(host, suite, against, rows=ROWS, explained=EXPLAINED)


def _overview(host: Host, suite: str, against: str | None, rows: int, explained: int) -> WebPage:
    coverage = case_coverage(host, id=suite, against=against, limit=rows)
    item = get_item(host, id=suite).item
    curve = case_curve(host, id=suite, limit=_ALL).rows
    failing = case_packet(host, id=suite, kinds=["failing"], limit=rows)
    values = {
        "id": suite,
        "coverage": coverage,
        "predecessor": item.get("predecessor", {}).get("item_id"),
        "map": heat_map(case_factor_pairs(host, id=suite, limit=_ALL).rows),
        "planned_curve": [(0, 0), *((point.cases, point.planned) for point in curve)],
        "executed_curve": [(0, 0), *((point.cases, point.executed) for point in curve)],
        "failing": failing,
        "marks": [_likeliest(row.assignment or {}, coverage.suspects) for row in failing.rows],
        "causes": _causes(host, suite, coverage.excluded[:explained]),
    }
    return WebPage("pm_case.views:item.html", item["title"], values)


def _causes(host: Host, suite: str, excluded: list[TupleRow]) -> dict[str, list[Cause]]:
    try:
        return {
            row.tuple_id: explain_case_tuple(host, id=suite, tuple=row.tuple_id).constraints
            for row in excluded
        }
    except Refusal as refusal:
        if refusal.code != "invalid_record":
            raise
        return {}  # a redacted model explains nothing, but its report stands


def _likeliest(case: dict[str, str], suspects: list[Suspect]) -> dict[str, str]:
    """The values of a case's top suspect, and of all that tie with it."""
    held = [each for each in suspects if each.assignment.items() <= case.items()]
    ranks = [(each.failures, len(each.assignment)) for each in held]
    tied = (each for each, rank in zip(held, ranks, strict=True) if rank == ranks[0])
    return {factor: value for each in tied for factor, value in each.assignment.items()}


def rows(visit: Visit) -> WebPage:
    """A page of cases, suspects, or the gaps and infeasible tuples of some factors."""
    factors = list(dict.fromkeys(visit.fields.get("factor", ())))
    kinds = list(visit.fields.get("kind", ["gap", "excluded"]))
    query = visit.pick("id", "cursor") | {"kinds": kinds, "factors": factors, "limit": ROWS}
    page = case_packet(visit.host, query)
    names = {"gap": "gaps", "excluded": "infeasible tuples", "failing": "failing cases"}
    title = " and ".join(names.get(kind, f"{kind}s") for kind in kinds).capitalize()
    values = {"id": page.owner_id, "page": page, "kinds": kinds, "factors": factors}
    among = f" of {' × '.join(factors)}" if factors else ""
    return WebPage("pm_case.views:rows.html", title + among, values)


def explain(visit: Visit) -> WebPage:
    found = explain_case_tuple(visit.host, visit.pick("id", "tuple"))
    title = "A feasible tuple" if found.feasible else "An infeasible tuple"
    return WebPage("pm_case.views:explain.html", title, {"id": found.owner_id, "found": found})
