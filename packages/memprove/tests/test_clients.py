"""Getting the Pack to an agent: `init`, the hook and the MCP tools."""

import json
import os
import shlex
import subprocess
import sys
import tomllib

import pytest
from hypothesis import given, settings, strategies as st

from memprove.agents import hook
from pm_core import mcp

EVERY_CLIENT = "init --client claude --client codex --client gemini --client cursor"


@pytest.fixture
def answer(project, monkeypatch):
    """The hook's answer to an event on the real stdin, whose pipe the client leaves open."""
    monkeypatch.chdir(project.folder)
    monkeypatch.delenv("CLAUDE_ENV_FILE", raising=False)
    monkeypatch.setattr(hook, "DEADLINE", 60)

    def ask(client="claude", raw=None, **event):
        kept, (read, write) = os.dup(0), os.pipe()
        with open(write, "wb", buffering=0) as pipe:
            pipe.write(raw or json.dumps(event).encode())
            if raw:
                pipe.close()
            os.dup2(read, 0)
            try:
                return hook.session_start(client).decode()
            finally:
                os.dup2(kept, 0)
                os.close(kept)
                os.close(read)

    return ask


def test_init_keeps_other_settings_and_is_repeatable(cli, project):
    file = project.folder / ".claude/settings.local.json"
    file.parent.mkdir()
    theirs = {"hooks": [{"type": "command", "command": "true"}]}
    file.write_text(json.dumps({"model": "x", "hooks": {"SessionStart": [theirs]}}))

    cli(f"{EVERY_CLIENT} --dry-run")
    assert not (project.folder / ".codex").exists()
    assert "trust the project" in cli(EVERY_CLIENT).err
    assert {file["outcome"] for file in json.loads(cli(EVERY_CLIENT).out)["files"]} == {"unchanged"}

    merged = json.loads(file.read_text())
    kept, ours = merged["hooks"]["SessionStart"]
    assert (merged["model"], kept) == ("x", theirs)
    assert ours["hooks"][0]["command"].endswith("hook session-start --client claude")
    codex = tomllib.loads((project.folder / ".codex/config.toml").read_text())
    home = project.folder / ".git/memprove"
    assert codex["sandbox_workspace_write"]["writable_roots"] == [str(home)]


def test_init_changes_nothing_if_one_clients_settings_are_unreadable(cli, project):
    project.sh("mkdir .gemini; echo '{' > .gemini/settings.json")
    assert "settings.json" in cli(EVERY_CLIENT, exit=2).err
    assert not (project.folder / ".claude").exists()


def test_the_hook_gives_each_client_the_same_pack_in_its_own_form(answer, proved):
    text = answer()

    assert f"```text\n{proved.pack()}```" in text and "pm context" not in text
    assert json.loads(answer("cursor", raw=b"not JSON")) == {"additional_context": text}
    assert json.loads(answer("codex"))["hookSpecificOutput"]["additionalContext"] == text
    assert answer(cursor_version="1") == ""


def test_the_hook_fits_wide_characters_into_its_bytes(answer, project):
    project.checkpoint(open_items=[{"text": "漢" * 100}] * 60, next="Go on.")

    text = answer()

    assert len(text.encode()) <= hook.LIMIT and "\nDigest: " in text


def test_the_hook_points_to_a_tracker_just_where_pm_would_find_one(answer, project, monkeypatch):
    monkeypatch.delenv("PM_PATH", raising=False)
    project.sh("""mkdir -p .agents/pm; echo '{"id_prefix": "x"}' > .agents/pm/settings.json""")
    assert "pm context" not in answer()

    project.sh(f"rm -r .agents; {sys.executable} -m pm_core init; git clean -fdq")
    assert "`pm context`" in answer()


def test_the_hook_says_why_there_is_no_pack(answer, proved, tmp_path):
    assert answer(cwd=7) == answer(raw=b"[]") == answer()
    assert "no Task is current" in answer(cwd=str(tmp_path))
    proved.complete()
    assert "is finished" in answer()
    proved.sh("rm .git/memprove/ledger.db*")
    assert "no Pack (ledger_missing)" in answer()


def test_the_hook_answers_even_if_it_fails(answer, monkeypatch):
    monkeypatch.setattr(hook, "read_pack", None)
    assert "could not read" in answer()


def test_the_hook_exports_only_a_plain_session_id(answer, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_ENV_FILE", str(tmp_path / "exports"))
    answer(session_id="a; b")
    answer(session_id="abc-1")
    assert (tmp_path / "exports").read_text() == "export MEMPROVE_CLIENT_SESSION=abc-1\n"


def test_the_served_tools_drive_a_task(cli, proved, monkeypatch):
    served = {}
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    monkeypatch.setattr(
        mcp, "serve", lambda _, tools, **__: served.update({t.name: t for t in tools})
    )
    cli("mcp serve")

    assert "run" not in served and served["pack"].read_only
    assert served["pack"].call({}).text == proved.pack()
    assert served["complete"].call({}).structured["data"]["state"] == "completed"


members = st.sampled_from(["cwd", "workspace_roots", "session_id", "cursor_version"])
values = st.recursive(st.none() | st.integers() | st.text() | st.just("/"), st.lists, max_leaves=4)


@settings(derandomize=True, deadline=None)
@given(st.dictionaries(members, values), st.integers(0, 200), st.binary(max_size=2))
def test_any_input_gives_a_usable_event_or_none(said, place, noise):
    whole = json.dumps(said).encode()
    assert hook.parse_event(b"\xef\xbb\xbf" + whole) == hook.parse_event(whole) is not None

    for data in (whole, whole[:place], whole[:place] + noise + whole[place:]):
        if event := hook.parse_event(data):
            assert os.path.isdir(event.folder)
            assert not event.session or shlex.quote(event.session) == event.session


def test_the_hook_command_exits_0_with_the_pack(project):
    command = [sys.executable, "-m", "memprove", "hook", "session-start"]
    assert b"\nPack: " in subprocess.check_output(command, input=b"{}", cwd=project.folder)
