"""However a valid input is damaged, the answer is a result or a refusal, and the ledger sound."""

import csv
import io
import json
import os
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

from pm_core import Refusal, create_directory_host, create_memory_host
from pm_core.text import fault
from pm_core.tracker.verification import verify_ledger
from pm_screen import read_screening
from pm_screen.commands.create import read_plan
from pm_screen.exchange.votes import read_votes
from pm_screen.operations.import_votes import ImportVotesRequest, import_votes
from support.data import CORPUS
from support.screenings import CRITERIA, Review, call, plan, records

FUZZ = settings(
    derandomize=True,
    deadline=None,
    max_examples=int(os.environ.get("PM_FUZZ_EXAMPLES", 25)),
    suppress_health_check=list(HealthCheck),
)
TWO = {"reviewer_slots": ["a", "b"]}
ODD = ["", " ", "\0", "\x1b[2J", "\ud800", "٣", "9" * 30, "-1", "j", ".", "a@example.org", "\n"]
WORDS = ["include", "exclude", "not_retrieved", "topic", "a", "b", "x" * 401, *ODD]
VALUES = st.recursive(
    st.sampled_from([None, True, 0, -1, 2**70, 1.5, *WORDS]),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(WORDS), inner, max_size=2)
    ),
    max_leaves=3,
)


def damaged_text(data, text):
    for _ in range(data.draw(st.integers(1, 2))):
        start = data.draw(st.integers(0, len(text)))
        end = start + data.draw(st.sampled_from([0, 1, 1, 5, 40]))
        new = data.draw(st.sampled_from([*ODD, *"[]{}\"'=,0", text[start:end] * 2]))
        text = text[:start] + new + text[end:]
    return text


def damaged_value(data, value):
    """The value with one member, at any depth, replaced, removed or repeated."""
    if not value or not isinstance(value, dict | list):
        return data.draw(VALUES)
    value = value.copy()
    key = data.draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    match data.draw(st.sampled_from(["deeper", "deeper", "deeper", "replace", "remove", "repeat"])):
        case "replace":
            value[key] = data.draw(VALUES)
        case "remove":
            del value[key]
        case "repeat" if isinstance(value, list):
            value.append(value[key])
        case _:
            value[key] = damaged_value(data, value[key])
    return value


def require_sound(review):
    assert review.check_screening().valid
    assert verify_ledger(review.host).revision
    for vote in read_screening(review.host, "review").assessments:
        assert not any(fault(finding.reason, "credentials") for finding in vote.vector)


@FUZZ
@given(st.data())
def test_only_the_ticket_that_was_issued_records_a_vote(data):
    with create_memory_host("tester") as host:
        review = Review(host).begin(**TWO)
        issued = review.ticket("r2", "b")
        ticket = damaged_text(data, issued)
        with suppress(Refusal):
            review.decide_candidates(ticket=ticket, decision="include")
            assert ticket.strip() == issued


@FUZZ
@given(st.data())
def test_a_damaged_batch_is_written_whole_or_not_at_all(data):
    with create_memory_host("tester") as host:
        review = Review(host).begin()
        calls = [call("topic"), call("include") | {"quotation": "Made up"}, call("maybe")]
        batch = [{"ticket": review.ticket(f"r{n}")} | each for n, each in enumerate(calls, 1)]
        batch, recorded = damaged_value(data, batch), 0
        with suppress(Refusal):
            recorded = review.decide_candidates(decisions=batch).recorded
            assert recorded == len(batch)
        assert review.screening_report().pending == 3 - recorded
        require_sound(review)


@FUZZ
@given(st.data(), st.booleans())
def test_a_damaged_protocol_file_is_used_or_refused(tmp_path, data, as_toml):
    whole = plan(**TWO, votes_required=1, primary_reason_order=["trial", "topic", "animals"])
    toml = (CORPUS / "review/protocol.toml").read_text(encoding="utf-8")
    text = damaged_text(data, toml) if as_toml else json.dumps(damaged_value(data, whole))
    (path := tmp_path / "protocol").write_bytes(text.encode(errors="surrogatepass"))
    with create_memory_host("tester") as host:
        with suppress(Refusal):
            Review(host, "new").import_screening(protocol=read_plan(path), records=records(1))
        review = Review(host).begin(1).votes(r1="topic")
        with suppress(Refusal):
            review.revise_screening(protocol=read_plan(path, whole=False))
        require_sound(review)


@pytest.fixture
def sheets(cli):
    """The rows of an export with votes in it, and of a blind sheet that has been filled in."""
    with create_directory_host(".agents/pm", "tester") as host:
        review = Review(host).begin(**TWO).votes("a", r1="topic", r2="include")
        review.vote("r1", "include", "b")
        review.decide_candidates(
            ticket=review.screening_conflicts().rows[0].ticket, **call("trial")
        )

    def rows(*options):
        return list(csv.DictReader(io.StringIO(cli("export", "review", *options, raw=True)[1:])))

    blind = rows("--blind", "--reviewer", "b", "--format", "csv")
    return [rows("--unblind"), [row | call("topic") for row in blind]]


@FUZZ
@given(st.data())
def test_damaged_votes_are_imported_or_refused(sheets, data):
    rows = [row.copy() for row in data.draw(st.sampled_from(sheets))]
    row = data.draw(st.sampled_from(rows))
    if "judgments" in row and data.draw(st.booleans()):
        row["judgments"] = json.dumps(damaged_value(data, json.loads(row["judgments"])))
    else:
        column = data.draw(st.sampled_from(list(row)[:9]))
        row[column] = data.draw(st.sampled_from([*WORDS, damaged_text(data, row[column])]))
    with Path("votes.csv").open("w", encoding="utf-8", errors="replace", newline="") as file:
        csv.writer(file).writerows([rows[0], *(each.values() for each in rows)])
    options = {name: data.draw(st.booleans()) for name in ("amend", "skip_unmatched")}
    with create_memory_host("tester") as host:
        review = Review(host).begin(**TWO).votes("b", r2="maybe" if options["amend"] else "topic")
        with suppress(Refusal):
            _, voted = read_votes(Path("votes.csv"))
            import_votes(host, ImportVotesRequest(id="review", **options), voted)
        require_sound(review)


def second_thought(data, review):
    ids = st.sampled_from(["r1", "r2", "r3", "r1~2"])
    match data.draw(
        st.sampled_from(["merge", "unmerge", "search", "criteria", "back", "on", "on"])
    ):
        case "merge":
            review.revise_screening(merge={data.draw(ids): data.draw(ids)})
        case "unmerge":
            review.revise_screening(unmerge=[data.draw(ids)])
        case "search":
            found = records(1, data.draw(st.integers(1, 4)))[0]
            found |= data.draw(st.sampled_from([{}, {"abstract": "New"}, {"id": "r1"}]))
            method = data.draw(st.sampled_from([None, "citations"]))
            review.update_screening(records=[found], method=method)
        case "criteria":
            review.revise_screening(protocol={"criteria": CRITERIA[: data.draw(st.integers(1, 3))]})
        case "back":
            review.revise_screening(stage="title_abstract")
        case "on":
            review.advance_screening(leave_unscreened=True)


@FUZZ
@given(st.data())
def test_no_second_thought_puts_a_vote_on_an_unread_record_or_upsets_the_flow(data):
    with create_memory_host("tester") as host:
        review = Review(host).begin()
        for _ in range(7):
            if (offer := review.next_screening()).rows:
                vote = call(data.draw(st.sampled_from(["include", "maybe", "topic"])))
                vote["reason"] = offer.candidate.entry_id
                review.decide_candidates(ticket=offer.rows[0].ticket, **vote)
            with suppress(Refusal):
                second_thought(data, review)
            counted, state = review.prisma_flow(), read_screening(host, "review")
            entries = state.definition.population.entries
            homes = {entry.entry_id: entry.canonical_candidate_id for entry in entries}
            for each in state.assessments:
                read = next(f.reason for f in each.vector if f.criterion_id == "topic")
                assert homes.get(read, each.candidate) == each.candidate
            assert state.stage == "full_text" or counted.identified == len(entries)
        require_sound(review)
