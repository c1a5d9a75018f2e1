"""`pm screen report`, with its `--html` option."""

from pm_core.cli.binding import bind
from pm_screen.operations.report import screening_report

report = bind("report", screening_report, page="pm_screen.views.overview:report_page")
