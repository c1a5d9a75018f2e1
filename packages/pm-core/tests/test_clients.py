import json
import os
import subprocess
import sys
import sysconfig
import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given, strategies as st

from pm_core.clients import (
    CLIENTS,
    Server,
    allow_codex_writes,
    edit_settings,
    launcher,
    register_server,
    table,
)
from pm_core.extras import install_hint, require_extra
from pm_core.provision import init_tracker
from pm_core.refusal import Refusal
from support.fuzzing import fuzz, splices

SERVER = Server("pm", "pm", ["mcp"], ["PM_AUTHOR"], "PM_PATH")


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex-home"))
    monkeypatch.delenv("PM_PATH", raising=False)
    (folder := tmp_path / "project").mkdir()
    monkeypatch.chdir(folder)
    return folder


def put(path, data):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(data)
    return path


def codex(project):
    return tomllib.loads((project / ".codex/config.toml").read_text())


def test_init_registers_the_server_where_each_client_looks_and_a_repeat_changes_nothing(project):
    subprocess.run(["git", "init", "-q"], check=True)

    first = init_tracker(clients=CLIENTS)
    second = init_tracker(clients=CLIENTS)

    assert [edit.outcome for edit in first.clients] == ["created"] * 4
    assert [edit.outcome for edit in second.clients] == ["unchanged"] * 4
    for file in (".mcp.json", ".gemini/settings.json", ".cursor/mcp.json"):
        assert json.loads((project / file).read_text())["mcpServers"]["pm"]["args"] == ["mcp"]
    assert "${workspaceFolder}" in (project / ".cursor/mcp.json").read_text()
    assert "PM_AUTHOR" in codex(project)["mcp_servers"]["pm"]["env_vars"]
    roots = codex(project)["sandbox_workspace_write"]["writable_roots"]
    assert roots == [str(Path(first.ledger).parent), first.path]


def test_a_tracker_kept_elsewhere_is_named_to_the_server(project):
    made = init_tracker(path=project / "records", clients=["claude"])

    server = json.loads((project / ".mcp.json").read_text())["mcpServers"]["pm"]
    assert server["args"] == ["mcp", "--pm-path", made.path]


def test_one_refused_file_leaves_every_client_unchanged(project):
    put(project / ".cursor/mcp.json", b"{")

    with pytest.raises(Refusal, match=r"mcp\.json"):
        init_tracker(clients=["claude", "cursor"])

    assert not (project / ".mcp.json").exists()


def test_json_keeps_its_other_members_layout_and_permissions(project):
    text = '\ufeff{\r\n\t"z": "é",\r\n\t"a": 1.5\r\n}\r\n'
    path = put(project / ".mcp.json", text.encode())
    path.chmod(0o600)
    mode = path.stat().st_mode

    register_server("claude", project, SERVER)

    assert path.read_bytes().startswith(text.removesuffix("\r\n}\r\n").encode() + b",\r\n\t")
    assert path.stat().st_mode == mode


def test_toml_keeps_comments_and_what_the_user_added_to_the_server(project):
    text = (
        '# mine\nmodel = "x"\n\n[mcp_servers.pm]\ncommand = "old"\nargs = ["mcp", "--read-only"]\n'
    )
    path = put(project / ".codex/config.toml", text.encode())

    register_server("codex", project, SERVER)

    assert path.read_text().startswith(text.replace('"old"', '"pm"'))


def test_a_projects_writable_roots_do_not_hide_the_users(project, tmp_path):
    own = f"[sandbox_workspace_write]\nwritable_roots = ['~/cache', '{tmp_path}']"
    put(tmp_path / "codex-home/config.toml", own.encode())

    allow_codex_writes(project, project / "ledger")

    roots = codex(project)["sandbox_workspace_write"]["writable_roots"]
    assert roots == ["~/cache", str(tmp_path), str(project / "ledger")]


def test_a_dry_run_says_what_would_happen_and_writes_nothing(project):
    assert register_server("gemini", project, SERVER, dry_run=True).outcome == "created"
    assert not list(project.iterdir())


@pytest.mark.parametrize("link", [".cursor", ".cursor/mcp.json"])
def test_a_link_out_of_the_project_is_not_followed(project, tmp_path, link):
    outside = put(tmp_path / "outside/mcp.json", b"{}")
    (project / link).parent.mkdir(exist_ok=True)
    (project / link).symlink_to(outside if link.endswith("json") else outside.parent)

    with pytest.raises(Refusal, match="is a link"):
        register_server("cursor", project, SERVER)

    assert outside.read_bytes() == b"{}"


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.json", b'{\n  // why\n  "a": 1}', "has comments"),
        ("a.json", b"[]", "not a JSON object"),
        ("a.json", b'{"servers": 1}', "servers must be a table"),
        ("a.json", "{}".encode("utf-16"), "not UTF-8"),
        ("a.toml", b"a = 1\nb =\n", "line 2"),
        ("a.toml", b"a = [", "its end"),
        ("a.toml", b"a = " + b"[" * 5000, "too deep"),
        ("a.toml", b"a = " + b"[" * 200 + b"]" * 200, "cannot be added to safely"),
        ("a.json", b" " * (2**20 + 1), "1,048,576 bytes"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_file_that_cannot_be_merged_is_refused_and_left_alone(project, name, data, cause):
    path = put(project / name, data)

    with pytest.raises(Refusal, match=cause):
        edit_settings(path, lambda settings: table(settings, "servers", "pm"), within=project)

    assert path.read_bytes() == data


def test_the_launcher_is_a_bare_name_only_if_path_finds_it_without_a_virtualenv(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("PATH", str(tmp_path))
    own = launcher("pm")
    assert os.path.dirname(own) == sysconfig.get_path("scripts")

    (tmp_path / os.path.basename(own)).symlink_to(own)
    assert launcher("pm") == "pm"


def test_a_missing_extra_is_installed_by_its_libraries_names_and_never_by_ours():
    with pytest.raises(Refusal) as refused:
        require_extra("mcp", "no_such_module")

    command = refused.value.remedy.replace(sys.executable, "")
    assert '"mcp' in command
    assert "pm-" not in command


def test_the_remedy_uses_pip_or_else_uv_and_quotes_a_path_with_a_space(monkeypatch):
    monkeypatch.setattr(sys, "executable", "/my tools/python")
    for pip, start in ((None, "uv pip install --python "), (True, "")):
        monkeypatch.setattr("pm_core.extras.find_spec", lambda _, pip=pip: pip)
        assert install_hint("ui").startswith(f'Run `{start}"/my tools/python" ')


def test_a_program_of_another_installation_keeps_its_bare_name():
    assert launcher("no-such-program") == "no-such-program"


def test_a_file_in_the_place_of_a_clients_folder_changes_no_client(project):
    put(project / ".cursor", b"")

    with pytest.raises(Refusal, match="is a file"):
        init_tracker(clients=["claude", "cursor"])

    assert not (project / ".mcp.json").exists()


def test_arguments_that_are_no_list_are_refused(project):
    put(project / ".mcp.json", b'{"mcpServers": {"pm": {"args": "mcp"}}}')
    with pytest.raises(Refusal, match="args must be a list"):
        register_server("claude", project, SERVER)


TOML_LINES = [
    *("[mcp_servers]", "[mcp_servers.pm]", "[mcp_servers.other]", "[mcp_servers.pm.env]", "[x]"),
    *("[[y]]", "# note", 'args = ["mcp", 1]', 'command = "old"', "z = nan", "when = 2030-01-01"),
    *('mcp_servers = { other = { command = "x" } }', 'mcp_servers.other.command = "x"'),
    *(
        'pm = { command = "old" }',
        'pm.command = "old"',
        "other.args = []",
        'env_vars = [\n"A" # a\n]',
    ),
]
JSON = b'{\n  "keep": [1.5, "\\u00e9"],\n  "mcpServers": {"pm": {"args": ["mcp"], "env": {}}}\n}'


@fuzz(150)
@given(
    st.tuples(st.just("codex"), st.lists(st.sampled_from(TOML_LINES), max_size=5, unique=True))
    | st.tuples(st.just("cursor"), st.just([JSON.decode()])),
    st.none() | splices(b"\r", b"\n", b"//", b"[]", b"null", b'"', b"\\ud800", b"1e999", b"."),
)
def test_odd_settings_are_left_alone_or_keep_all_that_was_not_ours(file, edited):
    client, lines = file
    name, key, parse = {
        "codex": (".codex/config.toml", "mcp_servers", tomllib.loads),
        "cursor": (".cursor/mcp.json", "mcpServers", json.loads),
    }[client]

    def split(data):
        settings = parse(data.decode("utf-8-sig"))
        servers = settings.pop(key, {})
        return servers.pop("pm", None), json.dumps([settings, servers], sort_keys=True, default=str)

    data = (edited or bytes)("\n".join(lines).encode())
    with TemporaryDirectory() as folder:
        path = put(Path(folder, name), data)
        try:
            register_server(client, Path(folder), SERVER)
        except Refusal:
            assert path.read_bytes() == data
            return
        ours, others = split(path.read_bytes())
        assert (ours["command"], ours["args"][0], others) == ("pm", "mcp", split(data)[1])
        assert register_server(client, Path(folder), SERVER).outcome == "unchanged"
