"""The reviews of a tracker, and how one of them stands."""

import re

from pm_core.host import Host
from pm_core.model import parse
from pm_core.tracker.lists import list_items
from pm_core.ui import Redirect, Visit, WebPage, link
from pm_screen.operations.advance import advance_screening
from pm_screen.operations.duplicates import screening_duplicates
from pm_screen.operations.prisma import prisma_flow
from pm_screen.operations.recall import screening_recall
from pm_screen.operations.report import ReportRequest, screening_report
from pm_screen.prisma.diagram import to_svg
from pm_screen.views.common import exclusion_reason, review_page, whole_protocol


def home(visit: Visit) -> WebPage:
    page = list_items(visit.host, visit.pick("cursor"), type="Screening", all=True, limit=100)
    ids = {row.id for row in page.rows}
    # A review's successors are `name:2` and so on, and its name stands for the latest.
    firsts = [row for row in page.rows if re.sub(r":\d+$", "", row.id) not in ids - {row.id}]
    reviews = [(row, screening_report(visit.host, id=row.id)) for row in firsts]
    return WebPage("pm_screen.views:home.html", "Reviews", {"page": page, "reviews": reviews})


def item(visit: Visit) -> WebPage:
    return report_page(visit.host, parse(ReportRequest, visit.pick("id")))


def report_page(host: Host, request: ReportRequest) -> WebPage:
    """Progress, reasons, agreement, the recall curve and the PRISMA diagram."""
    review = request.id
    names = {
        each.criterion_id: exclusion_reason(each) for each in whole_protocol(host, review).rows
    }
    prisma = prisma_flow(host, id=review, label=names)
    return review_page(
        host,
        review,
        "item",
        report=screening_report(host, request),
        recall=screening_recall(host, id=review),
        doubts=screening_duplicates(host, id=review, limit=1).total,
        flow=prisma.flow,
        diagram=to_svg(prisma.flow),
    )


def advance(visit: Visit) -> Redirect:
    leave = bool(visit.get("leave_unscreened"))
    done = advance_screening(visit.host, visit.pick("id", "op"), leave_unscreened=leave)
    notice = f"The review is now at full text, with {done.canonical:,} records."
    return Redirect(link("item", id=visit.get("id")), notice)
