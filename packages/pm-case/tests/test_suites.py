import csv
import json
from pathlib import Path

import pytest

import pm_case as sdk
from pm_core.tracker.context import tracker_context
from pm_core.tracker.details import get_item
from pm_core.tracker.editing import create_item
from support.suites import LEVELS, BruteForce, frozen, model_of

REFERENCE = {
    "item_id": "public-contract",
    "item_hash": "b" * 64,
    "field_pointer": "/description",
    "content_digest": "c" * 64,
}


def record(host, cases, result, op="run", name="suite", **more):
    judge = result if callable(result) else lambda _: result
    outcomes = [{"case_id": case.case_id, "result": judge(case.assignment)} for case in cases]
    return sdk.record_case_outcome(host, id=name, op=op, outcomes=outcomes, **more)


def test_a_fully_stated_suite_goes_from_model_to_recovery(host):
    factors = [
        {"factor_id": name, "values": values, "label": name.title(), "source_refs": [REFERENCE]}
        for name, values in (("runtime", ["node", "bun"]), ("format", ["json", "toon"]))
    ]
    model = {"model_key": "output", "subject_digest": "a" * 64, "strength": 2, "factors": factors}
    birth = sdk.create_case_model(host, id="suite", op="birth", title="Output", model=model)
    proposal = sdk.propose_cases(host, id=birth.owner_id, max_cases=32)
    chosen = {"revision": proposal.revision, "proposal": proposal.proposal, "max_cases": 32}
    sdk.select_cases(host, id="suite", op="plan", **chosen)
    snapshot = sdk.read_case_model(host, "suite")
    outcome = {
        "execution_id": "e1",
        "case_id": proposal.cases[0].case_id,
        "subject_digest": "a" * 64,
        "oracle_digest": "d" * 64,
        "result": "pass",
        "reason": "The harness passed",
        "source_refs": [REFERENCE],
        "observed_at": "2026-01-31T09:30:00.000Z",
        "recorder": "agent",
        "evidence_grade": "reported",
    }

    done = sdk.record_case_outcome(
        host, id="suite", op="run-1", revision=snapshot.revision, outcome=outcome
    )

    page = sdk.case_packet(host, id="suite", limit=5)
    recovery = sdk.recover_case_operation(host, id="suite", op="run-1")
    assert snapshot.state.selected_plan.proposal_digest == proposal.proposal_digest
    assert sdk.generate_cover(model, max_cases=32).cases == proposal.cases
    assert (
        sdk.read_case_model(host, "suite").state.outcomes[0].model_dump().items() >= outcome.items()
    )
    assert page.summary.recorded_execution_tuple_coverage == {"covered": 1, "total": 4}
    assert sdk.fit_envelope(host, sdk.envelope(page), 1600).document()["omitted"] == 2
    assert (recovery.outcome, recovery.receipt["result_digest"]) == (
        "committed",
        done.result_digest,
    )
    for name, key in (("suite", "run-2"), ("absent", "birth")):
        assert sdk.recover_case_operation(host, id=name, op=key).outcome == "not_committed"


def test_recovery_says_unknown_when_the_ledger_cannot_be_trusted(host, selected):
    selected()
    with host.ledger.provider.write() as session:
        session.rows("UPDATE events SET header = x'00' WHERE op = 'plan'")

    assert sdk.recover_case_operation(host, id="suite", op="plan").outcome == "outcome_unknown"


def test_a_reordered_model_replays_and_a_changed_one_conflicts(host, refused):
    first = sdk.create_case_model(host, id="suite", op="birth", model=model_of())
    reordered = model_of({name: LEVELS[name][::-1] for name in reversed(LEVELS)})

    again = sdk.create_case_model(host, id="suite", op="birth", model=reordered)

    assert (again.replayed, again.result_digest) == (True, first.result_digest)
    for key, model in (("birth", model_of(strength=3)), ("other", model_of())):
        refusal = refused(sdk.create_case_model, host, id="suite", op=key, model=model)
        assert (refusal.code, refusal.exit_code) == ("operation_conflict", 4)


def test_a_proposal_is_bound_to_its_options_and_revision(host, selected, refused):
    cases = selected(max_cases=2)
    proposal = sdk.propose_cases(host, id="suite", max_cases=4)
    request = {"id": "suite", "op": "again", "proposal": proposal.proposal}

    assert refused(sdk.select_cases, host, request, max_cases=5).code == "operation_conflict"
    record(host, cases, "pass")
    stale = refused(sdk.select_cases, host, request, max_cases=4, revision=proposal.revision)
    assert (stale.code, stale.retryable) == ("revision_conflict", True)
    assert refused(sdk.select_cases, host, request, max_cases=4).code == "operation_conflict"


def test_a_new_proposal_keeps_what_was_observed_and_adds_what_is_missing(host, selected, refused):
    mandatory = {"browser": "safari", "db": "pg", "os": "mac"}
    cases = selected(model_of(mandatory=[mandatory]), max_cases=3)
    record(host, cases[1:], "unresolved")

    proposal = sdk.propose_cases(host, id="suite", seed=7)

    assert cases[0].assignment == mandatory
    assert (proposal.cases[:3], proposal.complete) == (cases, True)
    assert refused(sdk.propose_cases, host, id="suite", max_cases=2).details["minimum"] == 3


def test_seed_rows_are_completed_in_every_proposal(host, refused):
    seeds = [{"browser": "firefox", "db": "pg", "os": "mac"}, {"browser": "safari", "db": "mysql"}]
    request = {"id": "suite", "op": "birth", "model": model_of(strength=1)}
    for bad in ({"browser": "safari", "os": "linux"}, {"browser": "lynx"}):
        refusal = refused(sdk.create_case_model, host, request, seed_rows=[{}, bad])
        assert refusal.details["field"] == "seed_rows.1"
    sdk.create_case_model(host, request, seed_rows=seeds)

    rows = [frozen(case.assignment) for case in sdk.propose_cases(host, id="suite").cases]

    assert all(any(frozen(seed) <= row for row in rows) for seed in seeds)


def test_a_pict_model_and_its_seed_file_make_a_suite(host, pm):
    text = 'OS: linux, mac\nSize: 1, 2, ~-1\nIF [OS] = "mac" THEN [Size] <> 1;\n'
    Path("m.pict").write_text(text)
    Path("bad.pict").write_text(f'{text}[OS] = "mac" AND [OS] = "linux";\n')
    Path("seeds.tsv").write_text("OS\tSize\nmac\t2\n")
    create = ["case", "create", "suite", "--op", "birth", "--seed-rows", "seeds.tsv", "--model"]

    refusal = pm(*create, "bad.pict", exit=2)["refusal"]
    pm(*create, "m.pict")

    assert "line 4" in refusal["message"]
    assert sdk.propose_cases(host, id="suite").cases[0].assignment == {"OS": "mac", "Size": "2"}
    found = pm("case", "explain", "suite", "--value", "OS=mac", "--value", "Size=1")["data"]
    assert [cause["rationale"] for cause in found["constraints"]] == ["line 3"]


def test_two_values_of_one_factor_are_not_explained_as_the_last(selected, pm):
    selected(model_of({"size": ["1", "2"]}, []))
    answer = pm("case", "explain", "suite", "--value", "size=1", "--value", "size=2", exit=2)
    assert "two values" in answer["refusal"]["message"]


def test_a_stored_plan_is_read_without_its_algorithm(host, selected, monkeypatch):
    cases = selected()
    monkeypatch.setattr("pm_case.engine.suites.generate", None)
    record(host, cases, "pass")

    assert sdk.case_coverage(host, id="suite").passed
    assert sdk.evaluate_case_coverage(sdk.read_case_model(host, "suite").state).passed


def test_another_oracle_is_kept_visible_and_counts_for_nothing(host, selected):
    cases = selected()
    record(host, cases[:1], "unresolved", oracle_digest="a" * 64)

    other = record(host, cases, "pass", op="other", oracle_digest="b" * 64)

    report = sdk.case_coverage(host, id="suite")
    assert (other.incomparable, len(other.warnings)) == (len(cases), 1)
    assert (report.incomparable_count, report.incomparable[0]) == (len(cases), "other/1")
    assert report.recorded_execution_tuple_coverage["covered"] == 0
    assert sdk.case_outcomes(host, id="suite", incomparable=True).total == len(cases)
    assert sdk.case_outcomes(host, id="suite", case_id=cases[0].case_id).total == 2


def test_a_failure_under_another_oracle_still_closes_the_gate(host, selected):
    cases = selected()
    record(host, cases, "pass")

    record(host, cases[:1], "fail", op="stricter", oracle_digest="b" * 64)

    report = sdk.case_coverage(host, id="suite")
    assert (report.case_counts["fail"], report.passed) == (0, False)
    assert tracker_context(host).unfinished[0].command == "pm case outcomes suite"


def test_two_clones_add_up_their_outcomes_and_lose_none_to_a_new_plan(host, selected, pm):
    cases = selected()
    record(host, cases[:1], "pass")
    pm("sync", "shared")
    pm("join", "shared", "--pm-path", "other")
    with sdk.create_directory_host("other") as other:
        record(other, cases[-1:], "fail", op="there")
    sdk.select_cases(host, id="suite", op="fewer", max_cases=2)
    record(host, cases[:1], "pass", op="here")

    pm("sync", "shared", "--pm-path", "other")
    pm("sync", "shared")

    assert "1 observed cases are not selected" in sdk.case_coverage(host, id="suite").warnings[0]
    sdk.select_cases(host, id="suite", op="again")
    assert sdk.case_coverage(host, id="suite").case_counts["fail"] == 1
    assert sdk.case_outcomes(host, id="suite").total == 3
    assert pm("verify")["data"]["valid"]


def test_clones_that_disagree_on_the_oracle_do_not_pass(host, selected, pm):
    cases = selected()
    pm("sync", "shared")
    pm("join", "shared", "--pm-path", "other")
    with sdk.create_directory_host("other") as other:
        record(other, cases, "pass", op="there", oracle_digest="a" * 64)
    record(host, cases, "pass")

    pm("sync", "shared", "--pm-path", "other")
    pm("sync", "shared")

    assert (
        "pm conflicts"
        in pm("case", "coverage", "suite", "--require-passed", exit=1)["warnings"][-1]
    )


def test_a_suite_still_reports_after_a_redaction(host, selected, pm):
    outcome = {"case_id": selected()[0].case_id, "result": "fail", "reason": "On host hush-hush"}
    sdk.record_case_outcome(host, id="suite", op="run", outcome=outcome)

    pm("redact", "hush-hush")

    assert "hush" not in sdk.case_outcomes(host, id="suite").rows[0].reason
    assert sdk.evaluate_case_coverage(sdk.read_case_model(host, "suite").state).suspects


@pytest.mark.parametrize("secret", ["hush-factor", "hush-value", "hush-text"])
def test_a_redacted_model_still_reports_but_is_never_used_again(
    host, selected, pm, refused, secret
):
    factors = {"hush-factor": ["a", "b"], "size": ["1", "hush-value"]}
    rule = {"expression": '[hush-factor] IN {"a", "hush-text"} OR [size] = "1"'}
    record(host, selected(model_of(factors, [], constraints=[rule]))[:1], "pass")

    pm("redact", secret)

    report = pm("case", "coverage", "suite", "--html", "page.html")["data"]
    assert (report["gap_count"], secret in Path("page.html").read_text("utf-8")) == (2, False)
    for operation, request in (
        (sdk.propose_cases, {"id": "suite"}),
        (sdk.explain_case_tuple, {"id": "suite", "tuple": report["excluded"][0]["tuple_id"]}),
        (sdk.create_successor, {"predecessor": "suite", "id": "next", "op": "birth"}),
    ):
        assert refused(operation, host, request).code == "invalid_record"


def test_a_successor_does_not_bring_back_a_redacted_rationale(host, selected, pm):
    model = model_of()
    model["forbidden_tuples"][0]["rationale"] = "Not on hush-hush"
    cases = selected(model)
    pm("redact", "hush-hush")

    sdk.create_successor(host, predecessor="suite", id="next", op="birth")

    state = sdk.read_state(sdk.read_case_model(host, "next").state)
    assert [c.assignment for c in state.selected_plan.cases] == [c.assignment for c in cases]
    assert "hush" not in pm("export", "next", raw=True)
    assert sdk.propose_cases(host, id="next").complete
    assert pm("verify")["data"]["valid"]


def test_the_plans_own_digest_selects_it_only_beside_a_revision(host, selected):
    selected()
    plan = sdk.propose_cases(host, id="suite")
    request = {"id": "suite", "op": "again", "proposal": plan.proposal_digest}

    with pytest.raises(sdk.CaseRefusal, match="operation_conflict"):
        sdk.select_cases(host, **request)
    assert sdk.select_cases(host, **request, revision=plan.revision).selected == plan.case_count


def test_a_redaction_spares_the_words_that_a_suite_is_made_of(host, selected, pm):
    case_id = selected()[0].case_id
    outcome = {"case_id": case_id, "result": "unresolved", "reason": f"unresolved in {case_id}"}
    sdk.record_case_outcome(host, id="suite", op="run", outcome=outcome)

    for text in ("unresolved", case_id):
        pm("redact", text)

    [row] = sdk.case_outcomes(host, id="suite").rows
    assert (row.case_id, row.result, "unresolved" in row.reason) == (case_id, "unresolved", False)


def test_the_export_is_whole_and_never_overwrites_a_factor(selected, pm):
    cases = selected(model_of({"case_id": ["a,b", "é"], "size": ['6"']}, []))
    rows = [{"pm_case_id": case.case_id, **case.assignment} for case in cases]

    table = pm("case", "export", "suite", raw=True)

    assert list(csv.DictReader(table.splitlines(), delimiter="\t")) == rows
    assert pm("case", "export", "suite", "--format", "github-matrix") == {"include": rows}


def test_a_later_pass_never_hides_a_failure(host, selected):
    cases = selected()
    record(host, cases[:1], "fail")
    record(host, cases, "pass", op="retry")

    page = sdk.case_packet(host, id="suite", kinds=["conflict", "failing", "pending"])

    assert (page.summary.passed, page.summary.conflicts) == (False, [cases[0].case_id])
    assert [(row.kind, row.status) for row in page.rows] == [
        ("conflict", "conflict"),
        ("failing", "conflict"),
    ]
    assert sdk.case_outcomes(host, id="suite", incomparable=True).rows == []


@pytest.mark.parametrize(
    ("fault", "code", "field"),
    [
        ({"case_id": "e" * 64}, "unknown_case", "case_id"),
        ({"subject_digest": "e" * 64}, "subject_mismatch", "subject_digest"),
        ({"execution_id": "run/1"}, "operation_conflict", "execution_id"),
        ({"result": "flaky"}, "invalid_outcome", "result"),
        ({"observed_at": "2026-01-31T09:30"}, "invalid_outcome", "observed_at"),
        ({"observed_at": "yesterday"}, "invalid_outcome", "observed_at"),
        ({"evidence_grade": "verified"}, "invalid_outcome", "evidence_grade"),
        ({"reason": "see /home/someone/log"}, "invalid_input", "reason"),
        ({"reason": "ask someone@example.org"}, "invalid_input", "reason"),
    ],
)
def test_one_bad_outcome_refuses_its_whole_batch(host, selected, refused, fault, code, field):
    good = {"case_id": selected()[0].case_id, "result": "pass"}

    refusal = refused(
        sdk.record_case_outcome, host, id="suite", op="run", outcomes=[good, good | fault]
    )

    assert (refusal.code, refusal.details["field"]) == (code, f"outcomes.1.{field}")
    assert "someone" not in str(refusal)
    assert not sdk.record_case_outcome(host, id="suite", op="run", outcome=good).replayed


def test_a_write_whose_receipt_would_not_fit_writes_nothing(host, selected, refused):
    cases = selected()

    least = refused(record, host, cases, "pass", budget=50).details["minimum_usable_budget"]

    assert sdk.case_outcomes(host, id="suite").total == 0
    assert not record(host, cases, "pass", budget=least).replayed


def test_a_cursor_ends_with_its_revision_and_its_query(host, selected, refused):
    cases = selected()
    cursor = sdk.case_packet(host, id="suite", limit=2).next_cursor

    assert refused(sdk.case_packet, host, id="suite", limit=3, cursor=cursor).code == "stale_cursor"
    record(host, cases, "pass")
    assert refused(sdk.case_packet, host, id="suite", limit=2, cursor=cursor).code == "stale_cursor"


def test_explain_names_only_the_constraints_that_exclude_a_tuple(host, selected, refused):
    forbidden = [
        {"browser": "safari", "os": "linux"},
        {"db": "pg", "os": "mac"},
        {"browser": "chrome", "db": "pg"},
    ]
    cases = selected(model_of(forbidden=forbidden))
    record(host, cases, "pass")

    implied = sdk.explain_case_tuple(host, id="suite", assignment={"browser": "safari", "db": "pg"})
    run = sdk.explain_case_tuple(host, id="suite", assignment=cases[0].assignment)

    assert (implied.reason, implied.witness) == ("no_valid_completion", None)
    assert [cause.assignment for cause in implied.constraints] == forbidden[:2]
    assert (run.selected_case_ids, run.observed_execution_ids) == ([cases[0].case_id], ["run/1"])
    for query in (
        {"tuple": "0" * 64},
        {"tuple": "f" * 64},
        {"assignment": {"os": "dos"}},
        {"assignment": {"cpu": "x"}},
        {},
    ):
        assert refused(sdk.explain_case_tuple, host, query, id="suite").code == "invalid_input"


def test_a_value_that_can_never_occur_is_named(host):
    model = model_of(forbidden=[{"db": "pg", "os": os} for os in LEVELS["os"]])

    created = sdk.create_case_model(host, id="suite", op="birth", model=model)

    assert "db = pg" in created.warnings[0]
    assert sdk.case_coverage(host, id="suite").warnings == created.warnings


def test_an_unsatisfiable_model_is_refused_in_the_order_that_it_was_written(host, refused):
    model = model_of(forbidden=[{"os": "mac"}, {"os": "linux"}, {"browser": "safari"}])

    refusal = refused(sdk.create_case_model, host, id="suite", op="birth", model=model)

    assert refusal.code == "unsatisfiable_model"
    assert sorted(refusal.details["constraints"]) == ["forbidden_tuples.0", "forbidden_tuples.1"]


def test_a_weaker_group_lowers_what_is_asked(host, selected):
    model = model_of(forbidden=[], groups=[{"factors": ["db", "os"], "strength": 1}])
    record(host, selected(model)[1:], "pass")

    report = sdk.case_coverage(host, id="suite")

    assert report.feasible_tuples == 3 * 2 + 3 * 2 + 2 + 2
    assert len(report.gaps) == report.gap_count > 0


def test_the_pair_at_fault_is_the_first_suspect(host, selected):
    factors = {name: ["0", "1", "2"] for name in "abcde"}
    fault = {"b": "1", "d": "2"}
    cases = selected(model_of(factors, [], strength=3))
    record(host, cases, lambda row: "fail" if fault.items() <= row.items() else "pass")

    report = sdk.case_coverage(host, id="suite")

    assert report.suspects[0].assignment == fault
    page = sdk.case_packet(host, id="suite", kinds=["suspect"], limit=1)
    following = sdk.case_packet(
        host, id="suite", kinds=["suspect"], limit=1, cursor=page.next_cursor
    )
    assert (page.total, following.rows[0].assignment) == (
        report.suspect_count,
        report.suspects[1].assignment,
    )


def test_a_successor_has_the_same_rows_no_outcomes_and_shows_what_changed(host, selected, refused):
    old = selected()
    record(
        host, old, lambda row: "fail" if row in (old[0].assignment, old[2].assignment) else "pass"
    )

    sdk.create_successor(host, predecessor="suite", id="next", op="birth")

    state = sdk.read_state(sdk.read_case_model(host, "next").state.model_dump(mode="json"))
    new = state.selected_plan.cases
    assert ([c.assignment for c in new], state.outcomes) == ([c.assignment for c in old], [])
    assert ("supersedes", "suite") in [
        (link.kind, link.id) for link in get_item(host, id="next").links
    ]
    assert refused(record, host, old, "pass", name="next").code == "unknown_case"
    broken = (new[1].assignment, new[2].assignment)
    record(
        host,
        new[:-1],
        lambda row: "fail" if row in broken else "pass",
        name="next",
        oracle_digest="a" * 64,
    )
    report = sdk.case_coverage(host, id="next", against="suite")
    assert report.comparison == {
        "compared": len(new) - 1,
        "regressed": 1,
        "fixed": 1,
        "still_failing": 1,
    }
    assert (report.regressed[0].case_id, report.fixed[0].case_id) == (
        new[1].case_id,
        new[0].case_id,
    )
    assert "different oracles" in report.warnings[0]
    page = sdk.case_packet(host, id="next", against="suite", kinds=["regressed", "fixed"])
    assert [row.id for row in page.rows] == [new[1].case_id, new[0].case_id]
    assert refused(sdk.case_packet, host, id="next", kinds=["fixed"]).details["field"] == "against"
    same = {"predecessor": "next", "id": "same", "op": "birth"}
    assert (
        refused(sdk.create_successor, host, same, subject_digest=sdk.digest_name("next")).exit_code
        == 2
    )


def test_a_predecessor_must_be_a_revision_that_the_suite_had(host, refused):
    born = sdk.create_case_model(host, id="suite", op="birth", model=model_of())
    request = {"id": "wider", "op": "birth", "model": model_of(strength=3)}
    pinned = {"item_id": "suite", "item_hash": born.revision}

    wrong = refused(
        sdk.create_case_model, host, request, predecessor=pinned | {"item_hash": "a" * 64}
    )
    sdk.create_case_model(host, request, predecessor=pinned)

    assert wrong.details["field"] == "predecessor.item_hash"
    assert sdk.read_case_model(host, "wider").predecessor == pinned


def test_only_a_suite_answers_as_one(host, refused):
    create_item(host, id="task", title="A task")

    assert refused(sdk.case_coverage, host, id="task").code == "invalid_record"
    assert refused(sdk.case_coverage, host, id="absent").exit_code == 3


@pytest.mark.parametrize(
    "tamper",
    [
        lambda state: state["model"].update(strength=3),
        lambda state: state["selected_plan"]["cases"][0]["assignment"].update(os="dos"),
        lambda state: state["selected_plan"]["cases"].pop(0),
        lambda state: state["outcomes"].append(state["outcomes"][0]),
        lambda state: state["outcomes"][0].update(subject_digest="a" * 64),
    ],
)
def test_a_state_that_was_tampered_with_is_refused(host, selected, refused, tamper):
    record(host, selected(), "pass")
    state = sdk.read_case_model(host, "suite").state.model_dump(mode="json")
    tamper(state)

    assert refused(sdk.evaluate_case_coverage, state).code == "invalid_record"


def test_context_names_the_next_command_until_nothing_is_left(host):
    def left():
        return [(work.state, work.command) for work in tracker_context(host).unfinished]

    def select(op, **options):
        sdk.select_cases(host, id="suite", op=op, **options)
        return sdk.read_case_model(host, "suite").state.selected_plan.cases

    sdk.create_case_model(host, id="suite", op="birth", model=model_of())
    assert left() == [("no cases selected", "pm case propose suite")]
    cases = select("some", max_cases=2)
    assert left() == [("2 of 2 cases to run", "pm case packet suite --limit 5")]
    record(host, cases, "pass")
    assert left()[0][1] == "pm case propose suite"
    record(host, select("all"), "pass", op="rest")
    assert left() == []
    record(host, cases, "fail", op="again")
    assert left()[0][1] == "pm case coverage suite"


def test_every_default_read_of_a_very_wide_model_fits_the_budget(host, selected, pm):
    factors = {f"factor-{n:04}": ["first", "second", "third"] for n in range(1000)}
    cases = selected(model_of(factors, [], strength=1))
    record(host, cases[:1], "fail")

    reads = [
        ["propose"],
        ["coverage"],
        ["packet"],
        ["pairs"],
        ["explain", "--value", "factor-0001=first"],
    ]
    answers = [pm("case", *read, "--id", "suite") for read in reads]

    assert all(answer["receipt"]["estimate"] <= 1600 for answer in answers)
    assert not any(answer["output_complete"] for answer in answers)
    following = pm("case", "packet", "suite", "--cursor", answers[2]["next_cursor"])
    assert following["data"]["rows"][0]["id"] == cases[1].case_id
    assert sdk.case_coverage(host, id="suite").population["cartesian"] == str(3**1000)


def test_the_commands_take_a_model_file_through_to_a_gate(host, pm):
    Path("model.json").write_text(json.dumps(model_of()))
    Path("app.py").write_text("print(1)\n")
    pm(
        "case",
        "create",
        "v1",
        "--op",
        "birth",
        "--model",
        "model.json",
        "--subject",
        "app.py",
        "--strength",
        "max",
    )
    proposal = pm("case", "propose", "v1")
    guard = ["--proposal", proposal["data"]["proposal"], "--revision", proposal["revision"]]
    pm("case", "select", "v1", "--op", "plan", *guard)
    first, *rest = (case["case_id"] for case in proposal["data"]["cases"])
    batch = {"outcomes": [{"case_id": name, "result": "pass"} for name in rest]}
    pm(
        "case",
        "record",
        "v1",
        "--op",
        "rest",
        "--input",
        json.dumps(batch),
        "--oracle-name",
        "smoke",
    )

    gap = pm("case", "coverage", "v1", "--require-passed", exit=1)["data"]
    pm(
        "case",
        "record",
        "v1",
        "--op",
        "one",
        "--case",
        first,
        "--result",
        "pass",
        "--oracle-name",
        "smoke",
    )

    assert (gap["gap_count"], gap["subject_digest"]) == (1, sdk.digest_files([Path("app.py")]))
    assert len(rest) + 1 == len(BruteForce(model_of()).rows)
    assert pm("case", "coverage", "v1", "--require-passed")["data"]["passed"]
    pm("case", "successor", "v1", "--id", "v2", "--op", "birth", "--subject-name", "2.0")
    assert pm("case", "coverage", "v2", "--against", "v1")["data"]["comparison"]["compared"] == 0


@pytest.mark.parametrize(
    ("arguments", "field"),
    [
        (["create", "a", "--id", "b", "--op", "k"], "id"),
        (["create", "a", "--op", "k"], "model"),
        (["create", "a", "--op", "k", "--seed-rows", "seeds.tsv"], "seed_rows"),
        (["create", "a", "--op", "k", "--model", "m.json", "--input", '{"model": {}}'], "model"),
        (
            [
                "successor",
                "suite",
                "--id",
                "b",
                "--op",
                "k",
                "--subject",
                "x",
                "--subject-name",
                "y",
            ],
            "subject",
        ),
        (["successor", "suite", "--id", "b", "--op", "k", "--subject-name", " "], "subject-name"),
        (["record", "suite", "--op", "k"], "input"),
        (["record", "suite", "--op", "k", "--result", "pass"], "outcome.case_id"),
        (["record", "suite", "--junit", "r.xml", "--result", "pass"], "junit"),
        (["record", "--junit", "r.xml"], "id"),
        (["packet", "suite", "--factor", "cpu"], "factors"),
    ],
)
def test_a_misused_command_names_the_field(selected, pm, arguments, field):
    selected()

    assert pm("case", *arguments, exit=2)["refusal"]["details"]["field"] == field


def test_a_folders_digest_follows_its_content_and_not_its_place_or_caches(tmp_path, refused):
    for name in ("one", "two"):
        (tmp_path / name / "__pycache__").mkdir(parents=True)
        (tmp_path / name / "__pycache__/a.pyc").write_text(name)
        (tmp_path / name / "a.py").write_text("same")
    before = sdk.digest_files([tmp_path / "one"])

    assert sdk.digest_files([Path("two")]) == before
    Path("two/a.py").write_text("other")
    assert sdk.digest_files([Path("two")]) != before
    assert refused(sdk.digest_files, [Path("one"), Path("absent")]).details["file"] == "absent"
    Path("empty").mkdir()
    assert "holds no file" in refused(sdk.digest_files, [Path("empty")]).message


def test_every_exported_name_exists():
    assert all(getattr(sdk, name) for name in sdk.__all__)


def factor(**fields):
    return {"factors": [{"factor_id": "a", "values": ["1", "2"], **fields}]}


@pytest.mark.parametrize(
    ("model", "code", "field"),
    [
        ({"factors": factor()["factors"] * 2}, "model_limit", "factors.1.factor_id"),
        (factor(negative=["3"]), "invalid_constraint", "factors.0.negative"),
        (
            factor() | {"groups": [{"factors": ["a", "a"], "strength": 1}]},
            "model_limit",
            "groups.0.factors",
        ),
        (model_of(forbidden=[{}]), "invalid_constraint", "forbidden_tuples.0"),
        (model_of(mandatory=[{"db": "pg"}]), "invalid_constraint", "mandatory_cases.0"),
        (
            model_of(mandatory=[{"browser": "safari", "db": "pg", "os": "linux"}]),
            "invalid_constraint",
            "mandatory_cases.0",
        ),
        (factor(label="someone@example.org"), "invalid_input", "model.factors.0.label"),
    ],
)
def test_a_model_that_disagrees_with_itself_names_the_field(refused, model, code, field):
    refusal = refused(sdk.generate_cover, model)

    assert (refusal.code, refusal.details["field"]) == (code, field)


def test_options_apply_to_a_model_that_is_given_as_input(host, pm):
    model = factor(values=["x", "X"]) | {"constraints": [{"expression": '[a] = "x"'}]}

    stated = json.dumps({"model": model})
    created = pm("case", "create", "s", "--op", "k", "--input", stated, "--case-sensitive")

    assert created["data"]["feasible_tuples"] == 1


def test_a_successor_of_a_suite_with_no_plan_has_none(host):
    sdk.create_case_model(host, id="suite", op="birth", model=model_of())

    assert sdk.create_successor(host, predecessor="suite", id="next", op="birth").selected == 0
    assert sdk.select_cases(host, id="next", op="plan").uncovered_tuples == 0


def test_a_long_constraint_gives_way_to_the_budget(selected, pm):
    rule = {"expression": " AND ".join(['[os] = "mac"'] * 1000)}
    selected(model_of(constraints=[rule]))

    answer = pm("case", "explain", "suite", "--value", "os=linux")

    assert answer["data"]["constraints"][0]["expression"].endswith(" characters)")
