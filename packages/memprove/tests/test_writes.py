import sqlite3
from contextlib import closing

import pytest

from memprove import Problem
from pm_core import Refusal


def test_completion_needs_a_fresh_pass_and_no_stale_fact(project):
    def refused():
        assert "Cannot: complete the Task (evidence_stale)" in project.pack()
        with pytest.raises(Problem, match="evidence_stale"):
            project.complete()

    project.run("true")
    refused()
    project.run()
    project.fact()
    project.sh("echo >> header.py")
    refused()
    project.run()
    refused()
    assert "No rerun needed: r3" in project.pack()
    assert project.checkpoint(reaffirm_all=True, next="Finish.").reaffirmed == "#1"

    assert "Can: complete the Task" in project.pack()
    assert project.complete().state == "completed"
    with pytest.raises(Problem, match="invalid_transition"):
        project.begin(takeover=True)


@pytest.mark.parametrize(
    "request_",
    [
        {"open_items": [{"text": "x", "supersedes": [1]}]},
        {"facts": [{"text": "x", "supersedes": [9]}]},
        {"facts": [{"text": "x", "supersedes": [1]}], "withdraw": [1], "withdraw_reason": "y"},
        {"facts": [{"text": "x", "evidence": ["r0"]}]},
        {"facts": [{"text": "x", "watch": ["hedaer.py"]}]},
        {"facts": [{"text": "x" * 4097}]},
        {"withdraw": [1]},
        {"reaffirm": [2]},
        {"evidence": ["r1"]},
    ],
)
def test_one_bad_part_refuses_the_whole_checkpoint(proved, request_):
    before = proved.resume()

    with pytest.raises(Refusal):
        proved.checkpoint(next="Next.", **request_)

    assert proved.resume() == before


def test_a_write_repeated_under_its_key_is_applied_once(proved):
    answers = [proved.decide(text="Keep it.", op="k") for _ in range(2)]

    assert [(a.claims, a.replayed) for a in answers] == [("#3", False), ("#3", True)]


def test_a_takeover_abandons_the_dead_session_and_declares_the_pack(proved):
    heir = proved.seen_from(client="heir")
    pack = heir.pack()
    assert "memprove session end 1 --abandoned" in pack and "session end" not in proved.pack()
    with pytest.raises(Problem, match="has not ended"):
        proved.begin(new_task="Another")

    heir.begin(takeover=True, agent_name="heir")

    assert "Session 1: ended abandoned" in heir.pack()
    assert f"(self-reported, digest sha256:{pack[-65:-53]})" in heir.pack()
    with pytest.raises(Problem, match="no open Session"):
        proved.fact()


def test_a_sub_agent_may_not_decide_complete_or_undo_anothers_work(proved):
    helper = proved.seen_from(client="helper")
    helper.begin(agent_name="helper", agent_role="sub_agent", parent_session="1")
    helper.fact()

    assert "「helper」(sub_agent, dispatched by Session 1)" in helper.pack()
    for write in (
        helper.complete,
        lambda: helper.decide(text="x"),
        lambda: helper.fact(supersedes=[1]),
    ):
        with pytest.raises(Problem, match="role_forbidden"):
            write()
    helper.checkpoint(withdraw=[3], withdraw_reason="Wrong.", next="Go on.")
    assert "#3 fact withdrawn: 「It holds.」 (reason 「Wrong.」" in helper.read_text(all=True).text


@pytest.mark.parametrize(
    "edit",
    [
        "UPDATE changes SET data = CAST(replace(data, 'holds', 'fails') AS BLOB)",
        "UPDATE changes SET data = CAST(replace(data, 'passed in', 'failed in') AS BLOB)"
        " WHERE kind = 'capture'",
        "UPDATE changes SET data = x'00' WHERE kind = 'bucket'",
        "UPDATE changes SET data = 7 WHERE kind = 'record'",
        "UPDATE events SET header = x'7b7d' WHERE seq = 1",
        "DELETE FROM events WHERE seq = 3",
        "DELETE FROM parts WHERE kind = 'record'",
        "UPDATE items SET events = 9",
        "UPDATE events SET header = CAST(json_set(CAST(header AS TEXT), '$.at', 5) AS BLOB)",
        "DELETE FROM events; DELETE FROM changes; DELETE FROM parts; DELETE FROM items",
    ],
)
@pytest.mark.parametrize("mark_every", [1, 100])
def test_editing_any_record_gives_the_tampered_pack(proved, edit, mark_every, monkeypatch):
    monkeypatch.setattr("memprove.store.integrity.MARK_EVERY", mark_every)
    assert proved.verdicts() == ["verified"]
    with closing(sqlite3.connect(proved.folder / ".git/memprove/ledger.db")) as database:
        database.executescript(edit)

    pack = proved.pack()

    assert "verified" not in pack and "claim numbers may differ from before" in pack
    assert pack.count("(evidence_stale)") == 3
    assert not proved.verify_ledger().valid
    assert proved.begin(new_task="Start again").session == 1


def test_a_ledger_cut_back_to_an_earlier_sound_state_is_noticed(proved):
    ledger = proved.folder / ".git/memprove/ledger.db"
    with closing(sqlite3.connect(ledger)) as live, closing(sqlite3.connect(":memory:")) as earlier:
        live.backup(earlier)
        proved.checkpoint(withdraw=[1], withdraw_reason="It was wrong.", next="Go on.")
        earlier.backup(live)

    assert "cut off the end" in proved.pack() and "verified" not in proved.pack()


def test_sync_merges_two_clones_keeps_each_ones_numbers_and_shares_no_output(proved, monkeypatch):
    monkeypatch.setenv("PRINTED", "private words")
    proved.run("sh", "-c", "echo $PRINTED")
    proved.sh("git clone -q . ../clone")
    clone, folder = proved.seen_from("../clone"), proved.folder / "shared"
    proved.sync(folder)
    clone.sync(folder)
    clone.begin()
    assert proved.verdicts() == clone.verdicts() == ["verified"]

    proved.decide(text="Ours.")
    clone.decide(text="Theirs.")
    clone.sync(folder)
    assert proved.sync(folder).new_claims == "#4"
    clone.sync(folder)
    clone.decide(text="Neither.", supersedes=[3])
    clone.sync(folder)
    proved.sync(folder)

    assert proved.read_claims(claims="3-4").text == (
        "#3 decision: 「Ours.」\n#4 decision superseded by #5: 「Theirs.」\n"
    )
    assert proved.verify_ledger().valid and clone.verify_ledger().valid
    stored = b"".join(p.read_bytes() for p in clone.folder.glob(".git/memprove/ledger.db*"))
    assert b"Ours." in stored and b"private words" not in stored
    clone.sh("echo >> header.py")
    assert clone.rerun().foreign == "#1"


def test_clones_that_test_the_same_content_and_move_the_task_at_once_converge(proved):
    proved.sh("git clone -q . ../clone")
    clone, folder = proved.seen_from("../clone"), proved.folder / "../shared"
    proved.sync(folder)
    clone.sync(folder)
    for each in (proved, clone):
        each.sh("echo >> header.py")
        each.run()
        each.rerun()
    proved.transition(to="blocked")
    clone.complete()

    for each in (proved, clone, proved):
        each.sync(folder)

    for each in (proved, clone):
        each.sh("echo >> header.py")
        assert "(completed): stale" in each.pack() and each.verify_ledger().valid
    proved.end()


def test_only_an_explicit_abandonment_ends_another_agents_session(proved):
    second, third = proved.seen_from(client="second"), proved.seen_from(client="third")
    second.begin()
    with pytest.raises(Problem, match="Several Sessions are open: 1–2"):
        third.begin(takeover=True)
    with pytest.raises(Problem, match="another agent's"):
        third.end(session="1")

    third.end(session="1", abandoned=True)

    with pytest.raises(Problem, match="already ended"):
        third.end(session="1", abandoned=True)
    assert second.begin(takeover=True).session == 3


def test_a_failing_command_blocks_completion_unless_other_runs_are_cited(proved):
    argv = "sh", "-c", "echo '1 passed in 0.01s'; test ! -e ../broken"
    proved.run(*argv, test=True)
    proved.sh("touch ../broken")
    proved.run(*argv, test=True)

    with pytest.raises(Problem, match="r2 is overruled"):
        proved.fact(evidence=["r2"])
    with pytest.raises(Problem, match="r3 is not a passing test run"):
        proved.complete()
    with pytest.raises(Problem, match="cannot become cancelled"):
        proved.transition(to="cancelled")
    assert proved.complete(evidence=["r1"]).state == "completed"


def test_a_fact_is_reaffirmed_only_on_a_run_of_the_present_content(proved):
    proved.sh("echo >> header.py")
    with pytest.raises(Problem, match="evidence_stale"):
        proved.checkpoint(reaffirm=[1], next="Go on.")

    proved.run("true", test_cases=1)
    proved.checkpoint(reaffirm=[1], evidence=["last"], next="Go on.")

    assert "\n#1 verified: " in proved.pack()


def test_a_deleted_ledger_is_reported_and_never_begun_again(proved):
    proved.host.close()
    proved.sh("rm .git/memprove/ledger.db*")

    with pytest.raises(Problem, match="ledger_missing"):
        proved.seen_from()


def test_a_pass_that_was_overruled_supports_no_new_fact(project):
    flaky = "sh", "-c", "test ! -e ../broken"
    project.run(*flaky, test_cases=1)
    project.sh("touch ../broken")
    project.run(*flaky, test_cases=1)

    with pytest.raises(Problem, match="overruled"):
        project.fact(evidence=["r1"])


def test_reaffirming_all_leaves_a_fact_whose_command_has_not_passed(proved):
    proved.checkpoint(open_items=[{"text": "Why?"}], next="Go on.")
    proved.sh("echo >> header.py")
    done = proved.checkpoint(
        open_items=[{"text": "How?", "supersedes": [3]}], reaffirm_all=True, next="Go on."
    )
    assert (done.reaffirmed, done.unverified) == ("", "#1")

    proved.run()
    assert "No rerun needed: r2 passed; reaffirm #1" in proved.pack()
    assert proved.checkpoint(reaffirm_all=True, next="Go on.").reaffirmed == "#1"


def test_an_agents_own_ending_outranks_another_clones_guess(project):
    project.sh("git clone -q . ../clone")
    clone, folder = project.seen_from("../clone"), project.folder / "../shared"
    project.sync(folder)
    clone.sync(folder)
    project.end()
    clone.end(session="1", abandoned=True)
    for each in (clone, project, clone):
        each.sync(folder)

    assert all("1 ended, 0 abandoned" in each.pack() for each in (project, clone))


def test_a_pack_shows_only_the_latest_ended_session_and_eight_reruns(project):
    for n in range(9):
        project.run("true", str(n), test_cases=1)
        project.fact()
    project.end()
    project.begin()
    project.end()
    project.sh("echo >> header.py")

    pack = project.pack()

    assert "\nSession 1:" not in pack and "\nSession 2: ended" in pack
    assert "Rerun: 1 more command for #17: memprove rerun" in pack


def test_text_for_a_person_gives_each_facts_verdict(proved):
    assert "; verdict: verified; from Session 1)" in proved.read_text().text


def test_a_takeover_will_not_guess_among_several_open_sessions(project):
    project.seen_from(client="second").begin()
    with pytest.raises(Problem, match="invalid_request"):
        project.seen_from(client="third").begin(takeover=True)
