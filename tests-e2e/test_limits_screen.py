"""One step past each limit in docs/screen.md is refused quickly, by the installed command."""

import json

import pytest

from support.limits import refuses, sparse_file
from support.screenings import artifact, definition, entry, plan

BIRTH = ("--id", "new", "--op", "birth")
TICKET = f"0.0.{'0' * 16}"
WITNESS = {"entry_id": "b", "canonical_entry_id": "a", "reason": "A mirror"}


def imported(listed=({"title": "One"},), **protocol):
    return ("import", *BIRTH), {"protocol": plan(**protocol), "records": list(listed)}


def created(entries, witnesses=()):
    return ("create", *BIRTH), definition(entries, witnesses)


def decided(**members):
    return ("decide", "review"), members


def names(count):
    return [f"n{number}" for number in range(count)]


# What is sent, and the words of the refusal that name the limit.
PAST = {
    "records": (lambda: imported([{}] * 1_000_001), "1,000,000 entries"),
    "entries": (lambda: created([{}] * 1_000_001), "1,000,000 entries"),
    "criteria": (lambda: imported(criteria=names(65)), "at most 64"),
    "reviewer slots": (lambda: imported(reviewer_slots=names(257)), "at most 256"),
    "name": (lambda: imported(reviewer_slots=["n" * 97]), "1 to 96"),
    "question": (lambda: imported(question="q" * 401), "at most 400"),
    "year": (lambda: imported([{"title": "One", "year": 10_000}]), "9999"),
    "entry id": (lambda: created([entry("a") | {"entry_id": "e" * 257}]), "1 to 256"),
    "label": (lambda: created([entry("a") | {"label": "l" * 161}]), "at most 160"),
    "references": (
        lambda: created([entry("a")], [WITNESS | {"evidence_refs": [*map(artifact, "abcde")]}]),
        "at most 4",
    ),
    "reason": (lambda: decided(ticket=TICKET, decision="maybe", reason="r" * 401), "at most 400"),
    "batch": (
        lambda: decided(decisions=[{"ticket": TICKET, "decision": "maybe"}] * 10_001),
        "at most 10000",
    ),
}


@pytest.fixture
def user(shell):
    opened = shell("pm-screen")
    opened.pm("init")
    return opened


@pytest.mark.parametrize("limit", PAST)
def test_a_request_past_a_limit_is_refused(user, limit):
    make, naming = PAST[limit]
    command, request = make()
    line = ("pm", "screen", *command, "--input", "-")
    refuses(user, *line, input=json.dumps(request), code="invalid_input", naming=naming)


@pytest.mark.parametrize(
    ("command", "naming"),
    [
        (("next", "review", "--limit", 101), "100"),
        (("next", "review", "--shard", "1/1000000"), "999,999"),
        (("union", *BIRTH, *(f"--from={name}" for name in names(33))), "at most 32"),
        (("create", *BIRTH, "--protocol", "huge.toml", "--records", "a.csv"), "1,048,576"),
    ],
)
def test_an_option_past_a_limit_is_refused(user, command, naming):
    sparse_file(user.folder / "huge.toml", 2**20 + 1)
    refuses(user, "pm", "screen", *command, code="invalid_input", naming=naming)


def test_a_million_faulty_entries_are_refused_at_the_first(user):
    command, request = created([{}] * 1_000_000)
    line = ("pm", "screen", *command, "--input", "-")
    refuses(user, *line, input=json.dumps(request), code="invalid_input", naming="entries.0")
