import json
import pickle

import pytest
import toon_format
from hypothesis import given, settings, strategies as st

from pm_core import Refusal, envelope, fit_envelope
from pm_core.envelopes import fit_receipt
from pm_core.ledger import Draft, fields
from pm_core.model import Request
from pm_core.result import Committed, Result
from pm_core.tracker.details import get_item
from pm_core.tracker.editing import create_item
from pm_core.tracker.lists import list_items


class Echo(Result):
    rows: list[dict[str, str | int | None]]


def size(text):
    return -(-len(text.encode()) // 4)


cells = st.none() | st.integers(-(2**53) + 1, 2**53 - 1) | st.text()


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.fixed_dictionaries({"a": cells, "b c": cells}), max_size=4))
def test_both_spellings_mean_the_same_and_state_their_own_size(rows):
    wrapped = envelope(Echo(rows=rows))
    toon, compact = wrapped.render("toon"), wrapped.render("json")
    from_toon, from_json = toon_format.decode(toon), json.loads(compact)

    assert from_toon.pop("receipt")["estimate"] == size(toon)
    assert from_json.pop("receipt")["estimate"] == size(compact)
    assert from_toon == from_json


def test_text_cannot_steer_a_terminal():
    wrapped = envelope(Echo(rows=[{"a": "\x1b[2J\u202e\x9b\rx", "b": "é\n\u200f"}]))
    assert wrapped.document()["data"]["rows"] == [
        {"a": "<U+001B>[2J<U+202E><U+009B><U+000D>x", "b": "é\n\u200f"}
    ]


def test_a_budget_drops_whole_rows_and_paging_loses_none(pm):
    for n in range(40):
        pm.create("😀" * (5 * n + 1), id=f"i{n}")
    seen, cursor = [], None
    for budget in (400, 700, 1600) * 20:
        page = fit_envelope(pm.host, envelope(pm.list(cursor=cursor)), budget)
        document = page.document()
        assert max(size(page.render("toon")), size(page.render("json"))) <= budget
        assert document["returned"] + document["omitted"] == 40
        assert not document["output_complete"]
        seen += [(row["id"], len(row["title"])) for row in document["data"]["rows"]]
        if not (cursor := document["next_cursor"]):
            break
    assert seen == [(f"i{n}", 5 * n + 1) for n in range(40)]


def test_the_minimum_usable_budget_is_exact(pm, refused):
    for _ in range(3):
        pm.create("x" * 400)

    refusal = refused(list_items, pm.host, budget=50)

    least = refusal.details["minimum_usable_budget"]
    assert refusal.details["required_estimated_tokens"] == least
    assert f"--budget {least}." in refusal.remedy
    assert len(list_items(pm.host, budget=least).rows) == 1
    assert refused(list_items, pm.host, budget=least - 1).code == "output_budget"
    assert refused(list_items, pm.host, budget=0).details == {"field": "budget"}


def test_what_no_budget_can_hold_says_so(pm):
    too_big = fit_envelope(pm.host, envelope(Echo(rows=[{"a": "x" * 40_000}])), 10**6)
    assert too_big.document()["refusal"]["details"]["minimum_usable_budget"] is None
    assert "--budget" not in too_big.body.remedy
    assert fit_envelope(pm.host, too_big).exit_code == 2


def test_a_write_whose_answer_would_not_fit_writes_nothing(pm, refused):
    assert refused(create_item, pm.host, title="A", op="k", budget=20).code == "output_budget"
    assert pm.list().total == 0
    assert not create_item(pm.host, title="A", op="k", budget=200).replayed


@pytest.mark.parametrize("read", ["get", "context", "history", "list"])
def test_default_reads_fit_the_default_budget_at_any_size(pm, read):
    prose = "😀 " * 20_000
    own = {f"field_{n}": prose[:900] for n in range(200)}
    tags = [f"{n}{'😀' * 90}" for n in range(250)]
    pm.create("😀" * 500, id="a", body=prose, description=prose, fields=own, tags=tags)
    for n in range(60):
        pm.comment("a", prose[:3000])
        made = pm.create("😀" * 500, id=f"{n}{'x' * 90}", blocked_by=["a"] * (n % 2))
        if n % 4 == 0:
            pm.claim(made.owner_id)

    result = getattr(pm, read)(*["a"] * (read in ("get", "history")))
    document = fit_envelope(pm.host, envelope(result)).document()

    assert (document["ok"], document["output_complete"]) == (True, False)
    assert document["receipt"]["estimate"] <= 1600
    if read == "get":
        assert "`pm export a`" in document["warnings"][0]


def test_a_refusal_crosses_a_process_boundary(pm, refused):
    refusal = refused(pm.get, "absent")
    copy = pickle.loads(pickle.dumps(refusal))
    assert isinstance(copy, Refusal)
    assert (copy.exit_code, copy.details, str(copy)) == (3, {"field": "id"}, str(refusal))


@pytest.mark.parametrize("key", ["k", "\u202e" * 80, "\x7f" * 256, '"' * 256])
def test_a_receipt_is_let_through_unmeasured_only_if_it_fits(key):
    receipt = Committed(
        owner_id="a",
        revision="0" * 64,
        operation_id=key,
        committed_revision="0" * 64,
        replayed=True,
    )
    least = envelope(receipt).estimate()
    assert fit_receipt(receipt, least) is fit_receipt(receipt, 8192) is receipt
    with pytest.raises(Refusal, match="output_budget"):
        fit_receipt(receipt, least - 1)


def test_a_refusal_that_names_a_malformed_path_can_still_be_printed():
    printed = envelope(Refusal("code", "No \udcff.", "Retry.")).render("json")
    assert json.loads(printed)["refusal"]["message"] == "No <U+DCFF>."


def test_nested_fields_give_way_to_the_budget_too(pm):
    plan = {f"step{n}": ["word " * 500] for n in range(100)}
    pm.host.commit("put", Request(), lambda _: Draft("a", fields(plan=plan)), Committed, item="a")
    shown = get_item(pm.host, id="a", budget=1600)
    assert shown.shortened
    assert shown.item["plan"]["step0"][0].startswith("word word")


def test_a_refusals_envelope_has_every_member():
    document = envelope(Refusal("code", "Wrong.", "Mend.", {"field": "a"})).document()
    assert document.pop("receipt")["hard_ceiling_bytes"] == 32768
    assert document == {
        "schema_version": 1,
        "ok": False,
        "exit_code": 2,
        "owner_id": None,
        "revision": None,
        "scope": "selected_owner",
        "refusal": {
            "code": "code",
            "message": "Wrong.",
            "remedy": "Mend.",
            "retryable": False,
            "details": {"field": "a"},
        },
        "source_completeness": "not_evaluated",
        "output_complete": True,
        "returned": 0,
        "omitted": 0,
        "next_cursor": None,
        "warnings": [],
    }


def test_a_results_envelope_has_every_member():
    result = Echo(rows=[], owner_id="a", revision="r", warnings=["Mind."], shortened=True)
    assert envelope(result).document() | {"receipt": None} == {
        "schema_version": 1,
        "ok": True,
        "owner_id": "a",
        "revision": "r",
        "scope": "selected_owner",
        "data": {"rows": []},
        "source_completeness": "selected_owner",
        "output_complete": False,
        "returned": 1,
        "omitted": 0,
        "next_cursor": None,
        "warnings": ["Mind."],
        "receipt": None,
    }


@pytest.mark.parametrize("character", "\x00\r\b\f")
def test_a_control_that_json_would_escape_is_spelled_out_too(character):
    [row] = envelope(Echo(rows=[{"a": character}])).document()["data"]["rows"]
    assert row == {"a": f"<U+{ord(character):04X}>"}


def test_a_budget_keeps_every_row_that_fits(pm):
    for _ in range(4):
        pm.create("x" * 400)
    whole = pm.list()
    for rows, page in [(4, whole), *((4 - steps, whole.cut(steps)) for steps in (1, 2))]:
        exact = envelope(page).estimate()
        assert len(list_items(pm.host, budget=exact).rows) == rows
        assert len(list_items(pm.host, budget=exact - 1).rows) == rows - 1
    assert len(fit_envelope(pm.host.replace(budget=exact), envelope(whole)).body.rows) == 2
