"""Every example in `pm screen COMMAND --help` works, once its capitals are filled in."""

import io
import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

from pm_core import create_directory_host
from pm_screen.plugin import plugin
from support.data import CORPUS
from support.screenings import Review, definition, entry, plan, vector

VAGUE = "Notes on reminder systems in hospitals\nMoisture sensors that alert growers\n"
RAYYAN = """TY  - JOUR
TI  - A trial
N1  - RAYYAN-INCLUSION: {"Reviewer A"=>"Excluded"}
ER  -
"""


@pytest.fixture
def review(cli):
    """The files that the examples name, and a review with doubts, aliases and two reviewers."""
    shutil.copytree(CORPUS / "exports", ".", dirs_exist_ok=True)
    for copy in ("a.ris", "pubmed-june.nbib", "references.ris"):
        shutil.copy("embase.ris", copy)
    files = {
        "protocol.toml": (CORPUS / "review/protocol.toml").read_text(encoding="utf-8"),
        "team.json": json.dumps(plan(reviewer_slots=["first", "second"], votes_required=1)),
        "b.csv": "title\n" + VAGUE * 2,
        "rayyan.ris": RAYYAN,
        "finished.csv": "title,included\n" + "Text reminders,1\nSoil sensors,0\n" * 3,
        "definition.json": json.dumps(definition([entry("a")])),
    }
    for name, text in files.items():
        Path(name).write_text(text, encoding="utf-8")
    with create_directory_host(".agents/pm", "tester") as host:
        yield Review(host)


def examples(cli, command):
    text = cli(command, "--help", raw=True).partition("Example:")[2]
    return [" ".join(each.split()) for each in text.split("pm screen ")[1:]]


def prepare(cli, review, command):
    """Bring the tracker to where a command's examples make sense."""
    if command == "create":
        return
    protocol = "protocol.toml" if command in ("next", "advance", "rank") else "team.json"
    sources = ("pubmed.nbib", "embase.ris", "rayyan.ris", "b.csv")
    for name in ["trials", "registries"] if command == "union" else ["review"]:
        birth = ("--id", name, "--op", "birth", "--protocol", protocol, "--dedupe")
        cli("create", *birth, "--records", *sources)
    if command in ("advance", "resolve"):
        for candidate in review.queue("first"):
            review.vote(candidate, "include", "first")
    if command == "import-votes":
        Path("second.xlsx").write_text("title,decision,reviewer\nA trial,maybe,second\n")
    if make := {"assess": review.assessment, "resolve": review.resolution}.get(command):
        name = "assessment.json" if command == "assess" else "ruling.json"
        Path(name).write_text(json.dumps(make("99000001", vector())))


def filled(review, line):
    pairs = iter(review.screening_duplicates().rows) if "PAIR" in line else None
    values = {
        "TICKET": lambda: review.next_screening(reviewer="first").rows[0].ticket,
        "HASH": lambda: review.screening_report().revision,
        "PAIR": lambda: next(pairs).pair,
        "ENTRY": lambda: review.screening_packet().aliases[0]["entry_id"],
    }
    return re.sub("|".join(values), lambda found: values[found[0]](), line)


@pytest.mark.parametrize("command", {**plugin.operations, **plugin.commands})
def test_every_example_works(cli, review, monkeypatch, command):
    prepare(cli, review, command)
    lines = examples(cli, command)
    assert lines
    for line in lines:
        arguments, _, stdin = filled(review, line).partition(" < ")
        if stdin:
            monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(Path(stdin).read_bytes())))
        assert cli(*shlex.split(arguments), raw=True)
