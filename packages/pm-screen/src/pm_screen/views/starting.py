"""Starting a review from export files and a form."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pm_core.model import parse
from pm_core.refusal import Refusal, invalid
from pm_core.text import check_text
from pm_core.ui import Redirect, Upload, Visit, WebPage, link
from pm_screen.exchange.intake import Intake, from_files
from pm_screen.operations.import_records import ImportRequest, import_records
from pm_screen.records.files import read_files


def new(visit: Visit) -> WebPage:
    return WebPage("pm_screen.views:new.html", "Start a review")


def start(visit: Visit) -> Redirect:
    members = visit.pick("id", "op") | {"protocol": _plan(visit)}
    request = parse(ImportRequest, members | {"dedupe": bool(visit.get("dedupe"))})
    check_text(request.submitted(), "personal")
    read = _read(visit.files.get("records", ()))
    made = import_records(visit.host, request, read)
    counted = ", ".join(f"{file.records:,} from {file.name}" for file in made.files[:10])
    notice = (
        f"Read {made.imported:,} records ({counted}), of which {made.aliases:,} are duplicates."
    )
    return Redirect(link("item", id=made.owner_id), notice)


def _plan(visit: Visit) -> dict[str, Any]:
    lines = [
        (kind, line.strip())
        for kind in ("inclusion", "exclusion")
        for line in (visit.get(kind) or "").splitlines()
        if line.strip()
    ]
    if not lines:
        raise invalid("criteria", "there are none.", "Write at least one, on a line of its own.")
    names = re.split(r"[,;\n]", visit.text("reviewers"))
    return visit.pick("question", "conflict_rule") | {
        "criteria": [
            {"criterion_id": f"c{number}", "kind": kind, "text": text}
            for number, (kind, text) in enumerate(lines, 1)
        ],
        "reviewer_slots": ["-".join(name.split()) for name in names if name.strip()],
        "votes_required": visit.number("votes_required", 0) or None,
    }


def _read(uploads: Sequence[Upload]) -> Intake:
    """Read uploads as the command reads files. A refusal names one as the person knows it."""
    if not uploads:
        raise invalid("records", "no file was chosen.", "Drop the export files on the page.")
    with TemporaryDirectory() as scratch:
        paths = []
        for number, upload in enumerate(uploads):
            name = re.sub(r"[^\w .,()+-]", "_", upload.name)[-60:].strip(". ") or "file"
            paths.append(path := Path(scratch, str(number), name))
            path.parent.mkdir()
            path.write_bytes(upload.data)
        try:
            return from_files(read_files(paths))
        except Refusal as refusal:
            folder = rf"{re.escape(scratch + os.sep)}\d+{re.escape(os.sep)}"
            refusal.message = re.sub(folder, "", refusal.message)
            raise
