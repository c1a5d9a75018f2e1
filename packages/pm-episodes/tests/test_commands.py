import asyncio
import io
import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from pm_core.cli.main import run
from pm_episodes import load_record, play_actions
from pm_episodes.agent import MAX_ACTION_BYTES
from support.data import CORPUS

SAMPLE = CORPUS / "episodes/close-the-duplicate.toml"


def test_generating_again_changes_nothing_and_spares_an_edited_task(pm):
    command = ("generate", "--family", "resume", "--seed", 3, "--out", "tasks", "--count")
    first = Path(pm(*command, 1)["data"]["first"])
    written = first.read_text()

    pm(*command, 2)
    assert (first.read_text(), len(list(first.parent.iterdir()))) == (written, 2)
    first.write_text(written + " ")
    assert pm(*command, 2, exit=4)["refusal"]["code"] == "file_exists"


def test_check_states_the_cost_and_the_three_outcomes(pm):
    data = pm("check", SAMPLE)["data"]

    assert data["cost"]["guaranteed_ceiling_tokens"] == 600
    assert data["measured"]["expected_emitted_bytes"] == data["cost"]["expected_emitted_bytes"]
    assert [data["reference"], data["noop"], *data["damaging"]] == ["satisfied", *["violated"] * 2]


def test_the_remedy_for_a_wrong_calibration_works(pm, edited):
    blank = {"samples": [0], "expected_emitted_bytes": 0, "tolerance_bytes": 0}
    Path("task.json").write_text(json.dumps(edited({"observation.calibration": blank})))
    refusal = pm("check", "task.json", exit=2)["refusal"]

    Path("task.json").write_text(
        json.dumps(edited({"observation.calibration": refusal["details"]["calibration"]}))
    )

    assert refusal["message"].startswith("task.json: observation.calibration")
    assert pm("check", "task.json")["ok"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_specification_saved_on_windows_plays_the_same(pm, encoding):
    Path("task.toml").write_text(SAMPLE.read_text(), encoding, newline="\r\n")

    played = [pm("run", file, "--policy", "reference")["data"] for file in (SAMPLE, "task.toml")]

    assert played[0] == played[1]


@pytest.mark.parametrize(
    ("edit", "sequence", "pointer"),
    [
        (lambda r: r["trajectory"][1]["action"]["input"].update(reason="Other"), 2, "/output/"),
        (lambda r: r["trajectory"][2].update(ok=False), 3, "/ok"),
        (lambda r: r["trajectory"].pop(), 5, ""),
        (lambda r: r["specification"]["recipe"].update(seed="other"), 1, "/output/workspace_id"),
        (lambda r: r["verdict"].update(outcome="violated"), None, "/verdict/outcome"),
        (lambda r: r.update(trajectory_digest="0" * 64), None, "/trajectory_digest"),
    ],
)
def test_replay_names_the_first_step_that_differs(pm, edit, sequence, pointer):
    played = pm("run", SAMPLE, "--policy", "reference", "--out", "runs/one.json")["data"]
    assert pm("replay", "runs/one.json")["data"] == played | {"identical": True}
    edit(record := json.loads(Path("runs/one.json").read_text()))
    Path("edited.json").write_text(json.dumps(record))

    details = pm("replay", "edited.json", exit=4)["refusal"]["details"]

    assert details["sequence"] == sequence
    assert details["pointer"].startswith(pointer)


def test_a_long_verdict_keeps_what_was_violated(pm, document):
    fine = {"kind": "field_present", "path": "items"}
    document["verdict"]["predicates"][:0] = [fine | {"id": f"p{n}"} for n in range(200)]
    Path("task.json").write_text(json.dumps(document))

    envelope = pm("run", "task.json", "--policy", "noop")

    assert envelope["data"]["verdict"]["predicates"][0]["id"] == "canceled"
    assert not envelope["output_complete"]


def test_any_program_can_play_over_json_lines(specification, tmp_path, monkeypatch, capsys):
    solve = json.dumps(specification.reference[0]).encode()
    lines = [b"\xff", b"x" * 3 * MAX_ACTION_BYTES, b"", b"{", b"\xef\xbb\xbf" + solve + b"\r"]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"\n".join(lines))))

    assert run(["episode", "run", str(SAMPLE), "--out", str(tmp_path / "run.json")]) == 0

    start, *replies, closed = map(json.loads, capsys.readouterr().out.splitlines())
    assert (start["type"], start["task"]) == ("start", specification.task)
    assert [reply["ok"] for reply in replies] == [False, False, False, True]
    assert (closed["verdict"]["outcome"], closed["ending"]) == ("satisfied", "stopped")
    expected = play_actions(specification, [None, None, "{", *specification.reference])
    assert closed["trajectory_digest"] == expected.trajectory_digest
    assert load_record(tmp_path / "run.json").trajectory == expected.trajectory


@pytest.mark.parametrize(
    ("arguments", "start"),
    [
        (("check", "absent.json"), "absent.json"),
        (("replay", "tasks/a.toml"), "tasks/a.toml"),
        (("run", "tasks/a.toml", "--policy", "noop", "--out", "tasks/a.toml"), "tasks/a.toml"),
        (("run", "tasks/a.toml", "--policy", "noop", "--stdio"), "policy"),
        (("run", "tasks/a.toml", "--policy", "noop", "--timeout", "nan"), "timeout"),
        (("generate", "--family", "triage", "--count", 0, "--out", "x"), "count"),
        (("eval", ".", "--policy", "noop"), "."),
        (("eval", "tasks", "--policy", "noop", "--trials", 0), "trials"),
        (("eval", "tasks", "--policy", "noop", "--jobs", 0), "jobs"),
        (("eval", "tasks", "--policy", "noop", "--out", "tasks"), "out"),
        (("serve", "tasks/a.toml", "--out", "tasks"), "tasks"),
        (("generate", "--family", "triage", "--out", "tasks/a.toml"), "tasks/a.toml"),
        (("generate", "--family", "triage", "--out", "tasks/a.toml/more"), "tasks/a.toml"),
        (("run", "tasks/a.toml", "--policy", "noop", "--out", "tasks/a.toml/run"), "tasks/a.toml"),
        (("eval", "tasks", "--policy", "noop", "--out", "tasks/a.toml"), "tasks/a.toml"),
    ],
)
def test_bad_input_refuses_and_names_its_cause(pm, arguments, start):
    Path("tasks").mkdir()
    shutil.copy(SAMPLE, "tasks/a.toml")

    assert pm(*arguments, exit=2)["refusal"]["message"].startswith(start)


def test_a_task_without_a_reference_is_checked_with_a_warning_and_cannot_be_played_by_one(
    pm, edited
):
    Path("tasks").mkdir()
    Path("tasks/a.json").write_text(json.dumps(edited({"reference": ..., "damaging": ...})))

    checked = pm("check", "tasks/a.json")
    refusal = pm("eval", "tasks", "--policy", "reference", "--jobs", 1, exit=2)["refusal"]

    assert (checked["data"]["reference"], len(checked["warnings"])) == (None, 1)
    assert refusal["message"].startswith("a: reference")


def test_two_tasks_cannot_share_the_name_under_which_they_are_saved(pm, document):
    Path("a.json").write_text(json.dumps(document))
    shutil.copy(SAMPLE, "a.toml")

    assert "another task" in pm("eval", ".", "--policy", "noop", exit=2)["refusal"]["message"]


def test_a_trajectory_and_a_specification_are_not_taken_for_each_other(pm, specification):
    Path("task.json").write_text(specification.model_dump_json())
    pm("run", "task.json", "--policy", "noop", "--out", "run.json")

    refusals = pm("check", "run.json", exit=2), pm("replay", "task.json", exit=2)

    assert [each["refusal"]["message"] for each in refusals] == [
        "run.json: schema: must be pm.agent-episode/v1.",
        "task.json: schema: must be pm.agent-trajectory/v1.",
    ]


def test_a_refusal_on_opening_names_the_file_and_the_field(pm, edited):
    Path("task.json").write_text(json.dumps(edited({"task_item_ids": ["ghost"]})))

    refusal = pm("run", "task.json", "--policy", "noop", exit=2)["refusal"]

    assert refusal["details"] == {"field": "task_item_ids.0", "file": "task.json"}


def test_the_longest_action_is_taken_whatever_ends_its_line(monkeypatch, capsys):
    line = b'{"action": "finish"'.ljust(MAX_ACTION_BYTES - 1) + b"}\r\n"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(line + b"unread\n")))

    assert run(["episode", "run", str(SAMPLE)]) == 0

    assert json.loads(capsys.readouterr().out.splitlines()[-1])["ending"] == "finished"


def served(talk):
    """What a function of the official client returns, from a server that writes `run.json`."""
    arguments = ["-m", "pm_core", "episode", "serve", str(SAMPLE), "--out", "run.json"]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))

    async def session():
        async with Client(server) as client:
            return await talk(client)

    return asyncio.run(session())


def test_a_server_saves_its_episode_and_never_writes_over_a_played_one(pm, specification):
    async def play(client):
        calls = [("task", {}), ("close", specification.reference[0]["input"]), ("finish", {})]
        return [await client.call_tool(*call) for call in calls]

    told, *_ = served(play)

    assert json.loads(told.content[0].text)["task"] == specification.task
    assert load_record("run.json").verdict.outcome == "satisfied"
    Path("notes.txt").write_text("Mine")
    for file in ("run.json", "notes.txt"):
        assert pm("serve", SAMPLE, "--out", file, exit=4)["refusal"]["code"] == "file_exists"
