"""memprove as installed from its wheel."""

import asyncio
import json
import os
import shutil
import signal
import sqlite3
import subprocess
import tomllib
from contextlib import closing
from pathlib import Path

import pytest

from support.data import CORPUS

UNITTEST = ("memprove", "run", "--", "python", "-m", "unittest", "-v")
CHECKPOINT = ("memprove", "checkpoint", "create", "--next", "Go on.")
CLIENTS = ("claude", "codex", "gemini", "cursor")


def sample(user):
    shutil.copytree(CORPUS / "project", user.folder, dirs_exist_ok=True)
    return user


@pytest.fixture
def user(shell):
    user = sample(shell("memprove", git=True))
    user.run("git", "init", "-q")
    user.run("memprove", "begin", "--new-task", "Harden the header parser")
    return user


def pack(user):
    return user.run("memprove", "resume", "--pack").stdout


def hook(user, client, **options):
    """The context that a client would get, from an answer of exactly that client's shape."""
    options.setdefault("input", json.dumps({"session_id": "abc", "cwd": str(user.folder)}))
    out = user.run("memprove", "hook", "session-start", "--client", client, **options).stdout
    if client == "claude":
        return out
    [(key, value)] = json.loads(out).items()
    assert key == ("additional_context" if client == "cursor" else "hookSpecificOutput")
    if client != "cursor":
        assert value.pop("hookEventName") == "SessionStart" and [*value] == ["additionalContext"]
    return value if client == "cursor" else value["additionalContext"]


def test_a_task_goes_from_begin_to_complete(user):
    assert "recorded PASS, 3 test cases" in user.run(*UNITTEST).stderr
    narrow = "--fact", "Narrow.", "--watch", "test_*.py", "--case", "test_wrong_magic_is_refused"
    user.run(*CHECKPOINT, "--fact", "Wide.", *narrow, "--open", "Unsure.")
    user.run("git", "add", "-A")
    user.run("git", "commit", "-qm", "first")
    assert "#1 verified: 「Wide.」" in pack(user)

    with (user.folder / "header.py").open("a") as file:
        file.write("# edited\n")
    stale = pack(user)
    assert "#1 fact stale" in stale and "#2 verified" in stale and "since: 「header.py」" in stale
    assert "evidence_stale" in user.run("memprove", "task", "complete", exit=1).stderr

    assert "reaffirmed #1" in user.run("memprove", "rerun").stderr
    user.run("memprove", "task", "complete")
    user.run("memprove", "end")
    assert (
        json.loads(user.run("memprove", "task", "list").stdout)["rows"][0]["state"] == "completed"
    )
    assert json.loads(user.run("memprove", "ledger", "verify").stdout)["valid"]
    assert "memprove" not in user.run("git", "status", "--short", "--ignored").stdout


def test_it_works_where_git_is_not_installed(shell):
    user = sample(shell("memprove"))
    user.run("memprove", "resume", exit=1)
    assert not (user.folder / ".memprove").exists()

    user.run("memprove", "begin", "--new-task", "Task")
    user.run(*UNITTEST)
    user.run(*CHECKPOINT, "--fact", "It holds.")

    assert json.loads(user.run("memprove", "resume").stdout)["verdict"] == "verified"


def test_usage_errors_exit_2_and_refusals_1_and_neither_writes(user):
    before = pack(user)
    for status, line in [
        (2, "resume --pack --budget 999"),
        (2, "resume --pack --claims 7"),
        (2, "resume --query x"),
        (2, "checkpoint create --watch x --next n"),
        (2, "checkpoint create"),
        (2, "run"),
        (1, "checkpoint create --fact f --next n"),
        (1, "begin"),
        (1, "session end 9 --abandoned"),
        (1, "task transition --to ready"),
        (1, "run -- no-such-program"),
    ]:
        done = user.run("memprove", *line.split(), exit=status)
        assert not done.stdout and done.stderr.startswith("memprove: invalid_")

    assert pack(user) == before


def test_run_streams_live_forwards_signals_and_exits_as_the_child_did(user):
    user.run("memprove", "run", "--", "python", "-c", "raise SystemExit(7)", exit=7)
    waits = "import time; print('ready'); time.sleep(60)"
    with user.start("memprove", "run", "--", "python", "-c", waits, stdout=subprocess.PIPE) as run:
        assert run.stdout.readline() == "ready\n"
        run.send_signal(signal.SIGTERM)

    assert run.returncode == 128 + signal.SIGTERM


def test_sixteen_writers_lose_nothing(user):
    writers = [
        user.start("memprove", "decide", f"Choice {n}.", stdout=subprocess.PIPE) for n in range(16)
    ]
    numbers = [json.loads(writer.communicate()[0])["claims"] for writer in writers]

    text = pack(user)
    assert all(f"{number} decision: 「Choice {n}.」" in text for n, number in enumerate(numbers))
    user.run("memprove", "ledger", "verify")


def test_init_merges_repeatably_and_gives_codex_a_writable_ledger(user):
    settings = user.folder / ".claude/settings.local.json"
    settings.parent.mkdir()
    theirs = {"hooks": [{"type": "command", "command": "true"}]}
    settings.write_text(json.dumps({"model": "x", "hooks": {"SessionStart": [theirs]}}))
    init = "memprove", "init", *(f"--client={client}" for client in CLIENTS)

    user.run(*init, "--dry-run")
    assert not (user.folder / ".codex").exists()
    user.run(*init)

    assert {file["outcome"] for file in json.loads(user.run(*init).stdout)["files"]} == {
        "unchanged"
    }
    merged = json.loads(settings.read_text())
    kept, ours = merged["hooks"]["SessionStart"]
    assert (merged["model"], kept) == ("x", theirs)
    assert "\nPack: " in user.run("sh", "-c", ours["hooks"][0]["command"], input="{}").stdout
    codex = tomllib.loads((user.folder / ".codex/config.toml").read_text())
    assert codex["sandbox_workspace_write"]["writable_roots"] == [
        str(user.folder / ".git/memprove")
    ]


def test_the_hook_stays_within_each_clients_limit(user):
    items = [word for n in range(1000) for word in ("--open", f"{n} {'😀' * 40}")]
    user.run(*CHECKPOINT, *items)
    user.pm("init")

    for client in CLIENTS:
        text = hook(user, client)
        assert len(text.encode()) <= 10_000 and "\nDigest: " in text and "`pm context`" in text


def test_the_hook_answers_despite_bad_input_a_locked_ledger_or_a_hung_git(user, tmp_path):
    assert "memprove" in hook(user, "codex", input='{"cwd": 7}')
    assert "Pack: " in hook(user, "gemini", input="not JSON")
    with closing(sqlite3.connect(user.folder / ".git/memprove/ledger.db")) as database:
        database.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
        assert "no Pack (contention)" in hook(user, "cursor")

    (tmp_path / "git").write_text("#!/bin/sh\nexec sleep 700\n")
    (tmp_path / "git").chmod(0o755)
    text = hook(user, "claude", env={"PATH": f"{tmp_path}:{user.env['PATH']}"})
    assert "workspace_unavailable" in text or "in time" in text


def test_the_official_mcp_client_drives_a_task(shell):
    from mcp import ClientSession, StdioServerParameters, stdio_client

    user = sample(shell("memprove[mcp]"))
    user.run("memprove", "init")
    entry = json.loads((user.folder / ".mcp.json").read_text())["mcpServers"]["memprove"]
    server = StdioServerParameters(**entry, env=user.env, cwd=user.folder)

    async def drive():
        async with stdio_client(server) as pipes, ClientSession(*pipes) as session:
            await session.initialize()
            tools = {tool.name: tool for tool in (await session.list_tools()).tools}
            assert "run" not in tools and tools["pack"].annotations.read_only_hint
            await session.call_tool("begin", {"new_task": "Over MCP"})
            early = await session.call_tool("complete", {})
            assert early.is_error and "evidence_stale" in early.content[0].text
            user.run(*UNITTEST)
            await session.call_tool("checkpoint", {"facts": [{"text": "Holds."}], "next": "End."})
            assert (await session.call_tool("pack", {})).content[0].text == pack(user)
            return await session.call_tool("complete", {})

    assert asyncio.run(drive()).structured_content["data"]["state"] == "completed"
    assert "(completed): verified" in pack(user)


NODE_TESTS = """const { test } = require("node:test");
test("adds #1", () => {}); test.skip("skips", () => {}); test.todo("later");
"""
CRATE = {
    "Cargo.toml": '[package]\nname = "m"\nedition = "2021"\n',
    ".gitignore": "Cargo.lock\n",
    "src/lib.rs": "#[test] fn adds() {} #[test] #[ignore] fn skips() {}",
}


@pytest.mark.parametrize(
    ("command", "files", "case"),
    [
        ("node --test", {"a.test.js": NODE_TESTS, "empty.test.js": ""}, "adds #1"),
        ("cargo test --offline --lib", CRATE, "adds"),
    ],
)
def test_a_real_runners_one_pass_is_counted_and_named(user, command, files, case):
    if not shutil.which(command.split()[0]):
        pytest.skip("That runner is not installed.")
    for name, text in files.items():
        (user.folder / name).parent.mkdir(exist_ok=True)
        (user.folder / name).write_text(text)
    toolchains = {"RUSTUP_HOME": os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))}

    ran = user.run("memprove", "run", "--", *command.split(), env=toolchains)

    assert "recorded PASS, 1 test case " in ran.stderr
    user.run(*CHECKPOINT, "--fact", "It adds.", "--case", case)
