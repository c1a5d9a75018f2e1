"""Mangled input ends in an answer or a refusal. `PM_FUZZ` multiplies the examples."""

import json
import os
from base64 import urlsafe_b64decode, urlsafe_b64encode
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

from pm_core import Refusal
from pm_core.cli.inputs import merge_input
from pm_core.cli.main import run
from pm_core.tracker.editing import create_item

characters = st.characters(exclude_characters="\0") | st.sampled_from('"\\{}[],:=-_* \udcff')


def fuzz(examples):
    return settings(
        derandomize=True,
        deadline=None,
        max_examples=examples * int(os.environ.get("PM_FUZZ", 1)),
        suppress_health_check=[HealthCheck.function_scoped_fixture],
    )


edits = st.lists(
    st.tuples(st.integers(0, 200), st.integers(0, 3), st.text(characters, max_size=3)), max_size=3
)


def mangled(text, edits):
    for place, dropped, added in edits:
        at = place % (len(text) + 1)
        text = text[:at] + added + text[at + dropped :]
    return text


@pytest.fixture
def filled(pm):
    for name in "abc":
        pm.create("Café login 日本語", id=name)
    return pm


@fuzz(100)
@given(edits, st.booleans())
def test_only_the_very_cursor_continues_a_list(filled, edits, inside):
    cursor = filled.list(limit=1).next_cursor
    if inside:
        position = mangled(urlsafe_b64decode(cursor + "==").decode("latin-1"), edits)
        given = urlsafe_b64encode(position.encode("latin-1", "replace")).decode().rstrip("=")
    else:
        given = mangled(cursor, edits)
    try:
        assert (filled.list(limit=1, cursor=given).rows[0].id, given) == ("b", cursor)
    except Refusal as refusal:
        assert given != cursor
        assert refusal.code in ("stale_cursor", "invalid_input")


words = st.sampled_from(
    ["login", "NEAR(", "OR", "NOT", '"', "*", "^", "title:", "日", "ⅷ", "ﾞ", "'"]
)


@fuzz(100)
@given(st.lists(words | st.text(characters, max_size=4), max_size=5).map("".join))
def test_search_words_are_never_syntax(filled, text):
    try:
        assert filled.search(text).total in (0, 3)
        assert filled.search(f"absent {text}").total == 0
    except Refusal as refusal:
        assert refusal.details == {"field": "words"}


@fuzz(100)
@given(edits)
def test_mangled_json_input_is_a_request_or_a_refusal(pm, edits):
    request = {"title": "A", "priority": 1, "tags": ["x", "y"], "fields": {"risk": "low"}}
    text = mangled(json.dumps(request), edits)
    with suppress(Refusal):
        made = create_item(pm.host, merge_input({"id": None}, text))
        assert pm.get(made.owner_id).item["title"] == json.loads(text)["title"].strip()


LINES = [
    "create Fix it --type Issue --priority 1 --tags x,y --field risk=low --blocked-by a --op k",
    "update a --add-tags x --unset body --status in_progress --revision " + "0" * 64,
    "list --status open,closed --limit 5 --budget 300 --all --tag x --cursor AAAA",
    "export a --kind field --key title --author second",
    "comment a -1 -- --text --op=k",
    "link a related b --op k",
    "history a --op k --limit 1",
]


@fuzz(100)
@given(st.sampled_from(LINES), edits)
def test_a_mangled_command_line_is_answered_or_refused_as_the_callers_fault(
    cli, capfd, line, edits
):
    if not os.path.exists(".agents"):
        cli("init")
        for name in "ab":
            cli("create", name, "--id", name)
    name, _, rest = line.partition(" ")
    status = run([name, *mangled(rest, edits).split(" ")])
    printed = capfd.readouterr()
    assert status in (0, 2, 3, 4), printed
