import json
import shlex
import sys
from io import BytesIO, TextIOWrapper
from pathlib import Path
from textwrap import dedent

import click
import pytest
import toon_format

from pm_core.cli.main import root
from pm_core.cli.session import Invocation

PLUGIN = '''
    from pm_core.host import Host
    from pm_core.ledger import Draft
    from pm_core.model import Frozen, ItemId, Request
    from pm_core.operation import operation
    from pm_core.plugins import Plugin, Todo
    from pm_core.result import Committed
    from pm_core.tracker.owned import begin_owned, load_owned

    class Point(Frozen):
        x: int

    class Draw(Request):
        id: ItemId
        points: list[Point]

    class Drawn(Committed):
        total: int

    @operation
    def draw(host: Host, request: Draw) -> Drawn:
        """Draw."""
        def decide(view):
            if view.find(request.id):
                load_owned(view, request.id, "plot")
            changes = begin_owned(view, request.id, package="plot", item_type="Plot", title="P")
            return Draft(request.id, changes, {"total": 1 // sum(p.x for p in request.points)})
        return host.commit("draw", request, decide, Drawn, item=request.id)

    plugin = Plugin(
        "Plots.",
        {"draw": draw, "lost": "no_such_module:x"},
        unfinished=lambda view, item: Todo("wet", f"pm plot dry {item.id}"),
    )
'''


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Lay out a distribution as an installer would, in a folder on the import path."""
    site = tmp_path / "site"
    site.mkdir()
    monkeypatch.syspath_prepend(site)

    def add(name, source):
        info = site / f"{name}_plugin-1.0.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Name: {name}-plugin\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[pm.plugins]\n{name} = {name}_plugin:plugin\n")
        (site / f"{name}_plugin.py").write_text(dedent(source))
        monkeypatch.delitem(sys.modules, f"{name}_plugin", raising=False)
        return info

    return add


def test_toon_is_the_default_and_means_what_json_does(cli):
    cli("init")
    cli("create", "Two", "words", "--tag", "a,b", "--tag", "c", "--field", "risk=a=b", "--id", "a")

    as_json, as_toon = cli("get", "a"), toon_format.decode(cli("get", "a", raw=True).out)

    assert as_json | {"receipt": None} == as_toon | {"receipt": None}
    item = as_json["data"]["item"]
    assert (item["title"], item["tags"], item["risk"]) == ("Two words", ["a", "b", "c"], "a=b")


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["create"], "title"),
        (["create", "private", "--title", "private"], "title"),
        (["create", "A", "--field", "private"], "fields"),
        (["create", "A", "--priority", "private"], "--priority"),
        (["create", "A", "--priorty", "1"], "--priority"),
        (["create", "A", "--status", "closed"], "pm close"),
        (["create", "A", "--author", " "], "author"),
        (["create", "A", "--id", "private id"], "id"),
        (["list", "--status", "private"], "status"),
        (["list", "--budget", "-1"], "budget"),
        (["list", "--type", "private", "--type", "Task"], "--type: may be given only once"),
        (["create", "A", "--field", "Risk=private"], "fields.Risk: must be 1 to 64 lower-case"),
        (["create", "A", "--field", "a=private", "--field", "a=b"], "two values"),
        (["create", "A", "--priority 1"], "not an option"),
        (["create", "private\udcff"], "title: is not valid Unicode"),
        (["list", "--all=private"], "--all"),
        (["get", "a", "private"], "arguments"),
        (["init", "--agent-guidance", "private"], "add, skip"),
        (["backup"], "file"),
        (["private"], "no such command"),
        (["serch"], "pm search"),
    ],
)
def test_a_usage_error_names_the_field_and_not_the_value(cli, arguments, named):
    cli("init")
    refusal = json.dumps(cli(*arguments, exit=2)["refusal"])
    assert named in refusal
    assert "private" not in refusal


@pytest.mark.parametrize("text", ["- one\n- two", "-1", "--verbose is ignored", "-5 °C"])
def test_text_that_starts_with_a_dash_is_text(cli, text):
    cli("init")
    cli("create", text, "--id", "a", "--body", text)
    cli("comment", "a", text, "too")
    shown = cli("get", "a")["data"]
    assert shown["item"]["title"] == shown["item"]["body"] == text
    assert shown["comments"][0]["text"] == f"{text} too"


def test_a_small_budget_never_refuses_what_has_been_done(cli):
    cli("init", "--budget", 0, exit=2)
    assert not Path(".agents").exists()
    assert cli("init", "--budget", 10)["data"]["created"]
    assert cli("backup", "copy.db", "--budget", 10)["ok"]
    assert "Nothing was written" in cli("create", "A", "--budget", 10, exit=2)["refusal"]["message"]


def test_the_trackers_examples_work(cli):
    def example(name):
        line = cli(name, "--help", raw=True).out.partition("Example: pm ")[2]
        return shlex.split(line)

    cli(*example("init"))
    for name in ("login", "release", "tests"):
        cli("create", name, "--id", name)
    writes = "create update claim release comment link unlink close reopen backup restore reindex"
    for name in [*writes.split(), "context", "next", "list", "search", "get", "history", "verify"]:
        assert cli(*example(name))["ok"]
    assert "two places" in cli(*example("export"), raw=True).out


def test_help_describes_arguments_and_cuts_no_summary(cli):
    assert "supersedes" in cli("link", "--help", raw=True).out
    assert "...\n" not in cli("--help", raw=True).out.partition("Commands:")[2]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_input_is_read_as_a_shell_or_an_editor_saved_it(cli, install, monkeypatch, encoding):
    install("plot", PLUGIN)
    cli("init")
    Path("request.json").write_text('{"id": "p",\r\n"points": [{"x": 1}]}', encoding)
    with open("request.json") as saved:
        monkeypatch.setattr(sys, "stdin", saved)
        assert cli("plot", "draw", "--input", "-")["owner_id"] == "p"


@pytest.mark.parametrize(("data", "named"), [(b'{"\xff": 1}', "UTF-8"), (b" " * 65, "64 bytes")])
def test_a_pipe_that_is_not_text_or_too_long_refuses(cli, install, monkeypatch, data, named):
    install("plot", PLUGIN)
    monkeypatch.setattr("pm_core.cli.inputs.MAX_INPUT_BYTES", 64)
    monkeypatch.setattr(sys, "stdin", TextIOWrapper(BytesIO(data)))
    assert named in cli("plot", "draw", "--input", "-", exit=2)["refusal"]["message"]


def test_export_prints_whole_values_and_keeps_refusals_off_stdout(cli):
    cli("init")
    old = cli("create", "A", "--id", "a", "--body", "x" * 50_000)["revision"]
    cli("update", "a", "--body", "short")

    def bodies(*options):
        lines = cli("export", "a", "--key", "body", *options, raw=True).out.splitlines()
        return [json.loads(line)["value"] for line in lines]

    assert bodies() == bodies("--kind", "field") == ["short"]
    assert bodies("--at", old) == ["x" * 50_000]
    printed = cli("export", "absent", exit=3, raw=True)
    assert (printed.out, "not_found" in printed.err) == ("", True)


def test_every_command_has_an_example_in_its_help(cli):
    def walk(command, path):
        if not isinstance(command, click.Group):
            yield path
            return
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from walk(command.get_command(context, name), [*path, name])

    for path in walk(root(), []):
        assert "Example:" in cli(*path, "--help", raw=True).out, path
    assert "context" in cli(raw=True).out


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("pm cla", "claim"), ("pm get lo", "login"), ("pm list --status in", "in_progress")],
)
def test_the_shell_completes_commands_ids_and_choices(cli, capfd, monkeypatch, typed, offered):
    cli("init")
    cli("create", "A", "--id", "login")
    assert "_PM_COMPLETE" in cli("completion", "zsh", raw=True).out
    monkeypatch.setenv("_PM_COMPLETE", "bash_complete")
    monkeypatch.setenv("COMP_WORDS", typed)
    monkeypatch.setenv("COMP_CWORD", str(typed.count(" ")))

    with pytest.raises(SystemExit):
        cli(raw=True)

    assert capfd.readouterr().out == f"plain,{offered}\n"


def test_a_plugin_takes_nested_input_and_shows_in_the_context(cli, install, monkeypatch):
    info = install("plot", PLUGIN)
    cli("init")
    monkeypatch.setattr(sys, "stdin", TextIOWrapper(BytesIO(b'{"points": [{"x": 1}]}')))

    assert cli("plot", "draw", "p", "--input", "-")["data"]["total"] == 1

    context = cli("context")["data"]
    assert ([w["command"] for w in context["unfinished"]], context["ready"]) == (
        ["pm plot dry p"],
        [],
    )
    assert cli("update", "p", "--type", "Task", exit=2)["refusal"]["details"] == {"field": "type"}
    (info / "entry_points.txt").unlink()
    assert "not installed" in cli("context")["warnings"][0]
    assert cli("verify")["ok"]
    assert cli("reindex", exit=5)["refusal"]["code"] == "plugin_missing"


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ('{"points": [{"x": "1"}]}', "points.0.x"),
        ('{"points": [], "points": []}', "twice at /points"),
        ('{"points":\n[}', "line 2"),
        ('{"id": "other", "points": []}', "id: has one value"),
        ("[]", "object"),
        ("request.json", "--input - < FILE"),
    ],
)
def test_bad_input_says_where(cli, install, text, named):
    install("plot", PLUGIN)
    cli("init")
    Path("request.json").write_text('{"points": [{"x": 1}]}')
    assert named in json.dumps(cli("plot", "draw", "p", "--input", text, exit=2)["refusal"])


@pytest.mark.parametrize(("hook", "warnings"), [("None", 0), ("lambda *_: None", 0), ("abs", 1)])
def test_context_goes_on_without_a_plugins_next_command(cli, install, hook, warnings):
    install("plot", f"{dedent(PLUGIN)}plugin = plugin._replace(unfinished={hook})")
    cli("init")
    cli("plot", "draw", "p", "--input", '{"points": [{"x": 1}]}')
    context = cli("context")
    assert (context["data"]["unfinished"], len(context["warnings"])) == ([], warnings)


def test_a_plugin_is_listed_as_broken_if_any_part_cannot_be_imported(cli, install):
    install("plot", PLUGIN)
    rows = {row["name"]: row["status"] for row in cli("package", "list")["data"]["rows"]}
    assert rows["plot"] == "broken"


def test_a_stream_cannot_steer_a_terminal(capfd, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    Invocation().write(["\x1b[2J"])
    assert capfd.readouterr().out == "<U+001B>[2J"


def test_a_plugins_bug_or_wrong_item_writes_nothing_and_shows_no_traceback(cli, install):
    install("plot", PLUGIN)
    cli("init")
    cli("create", "A", "--id", "a")
    empty = ("--input", '{"points": []}')

    assert "ZeroDivisionError" in cli("plot", "draw", "p", *empty, exit=5)["refusal"]["message"]
    assert cli("plot", "draw", "a", *empty, exit=2)["refusal"]["code"] == "invalid_record"
    assert cli("plot", "lost", exit=5)["refusal"]["code"] == "plugin_broken"
    assert cli("verify")["data"]["events"] == 1


@pytest.mark.parametrize("source", ["1 / 0", "raise SystemExit(1)", "plugin = 1", "def ("])
def test_a_broken_plugin_is_reported_and_takes_nothing_down(cli, install, source):
    install("bad", source)
    cli("init", "--agent-guidance", "add")

    assert "Broken" in cli("--help", raw=True).out
    assert cli("bad", "anything", "--at-all", exit=5)["refusal"]["code"] == "plugin_broken"
    assert "bad plugin" in cli("context")["warnings"][0]
    rows = {row["name"]: row for row in cli("package", "list")["data"]["rows"]}
    assert (rows["bad"]["status"], rows["bad"]["distribution"]) == ("broken", "bad-plugin")
