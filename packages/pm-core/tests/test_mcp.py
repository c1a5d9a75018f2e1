import asyncio
import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import nullcontext
from importlib.metadata import EntryPoint
from typing import Annotated, Literal

import pytest
from hypothesis import given, strategies as st
from jsonschema import Draft202012Validator
from mcp import Client, StdioServerParameters
from pydantic import Field

from pm_core import Host, create_memory_host, plugins
from pm_core.cli.main import run
from pm_core.mcp import Tool, command, operation_tool
from pm_core.mcp.schemas import input_schema, output_schema
from pm_core.mcp.server import answer
from pm_core.mcp.wording import Signature, Wording
from pm_core.model import Frozen, Request
from pm_core.operation import operation
from pm_core.provision import init_tracker
from pm_core.result import Result
from pm_core.standing import StandingHost
from pm_core.tracker.catalog import OPERATIONS
from support.fuzzing import fuzz, json_values


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.delenv("PM_PATH", raising=False)
    monkeypatch.chdir(tmp_path)
    init_tracker("demo")
    return tmp_path


@pytest.fixture
def tools(project):
    standing = StandingHost(author="agent")
    yield {
        name: operation_tool(name, plugins.resolve(reference), standing.lend)
        for name, reference in OPERATIONS.items()
    }
    standing.close()


def test_schemas_are_valid_need_no_references_and_fit_answers_and_refusals(tools):
    answer(tools, "create", {"id": "a", "title": "First"})

    for name, tool in tools.items():
        Draft202012Validator.check_schema(tool.input_schema)
        assert "$ref" not in json.dumps(tool.listing())
        for arguments in ({}, {"id": "a"}):
            reply = answer(tools, name, arguments)
            Draft202012Validator(tool.output_schema).validate(reply.structured)
            assert reply.error != reply.structured["ok"]


def test_a_field_named_like_a_schema_keyword_is_kept(tools):
    assert tools["create"].input_schema["properties"]["title"]["type"] == "string"


def test_an_answer_is_what_the_command_prints_within_the_same_budget(tools, capsys):
    for number in range(30):
        answer(tools, "create", {"title": f"Item {number}"})

    reply = answer(tools, "list", {"budget": 300})

    run(["list", "--budget", "300"])
    assert reply.text == capsys.readouterr().out
    assert 0 < reply.structured["returned"] < 20


def test_a_server_may_answer_calls_to_tools_that_it_does_not_list(tools):
    def unlisted(name, arguments):
        return tools["create"].call({"id": name, **arguments})

    reply = answer(tools, "other", {"title": "First"}, unlisted)

    assert reply.structured["owner_id"] == "other"


def test_a_failing_tool_is_an_error_without_a_traceback_or_its_message():
    def fail(_):
        raise ValueError("private")

    reply = answer({"fail": Tool("fail", "Fail.", {}, fail)}, "fail", {})

    assert reply.error
    assert "outcome_unknown" in reply.text
    assert "private" not in reply.text
    assert "tool_not_found" in answer({}, "other", {}).text


def test_a_write_never_goes_to_a_ledger_that_was_deleted_under_the_server(tools, project):
    answer(tools, "create", {"id": "old", "title": "Old"})
    shutil.rmtree(project / ".agents")
    assert "tracker_not_found" in answer(tools, "create", {"title": "Lost"}).text
    init_tracker("again")

    answer(tools, "create", {"id": "new", "title": "New"})

    assert (run(["get", "new"]), run(["get", "old"])) == (0, 3)


def test_the_list_can_be_narrowed_and_says_what_it_costs(project, capsys):
    def size(*options):
        assert run(["mcp", "--size", "--json", *options]) == 0
        return json.loads(capsys.readouterr().out)["data"]

    whole, reads = size("--only", "tracker"), size("--only", "tracker", "--read-only")

    assert whole["tools"] == len(OPERATIONS) > reads["tools"] > 0
    assert whole["tokens"] > reads["tokens"]
    assert run(["mcp", "--only", "nothing"]) == 2


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_the_official_client_lists_calls_and_is_refused(project, mode):
    command = StdioServerParameters(
        command=sys.executable,
        args=["-m", "pm_core", "mcp", "--only", "tracker"],
        cwd=project,
        env=dict(os.environ),
    )

    async def session():
        async with Client(command, mode=mode) as client:
            listed = {tool.name: tool for tool in (await client.list_tools()).tools}
            made = [await client.call_tool("create", {"title": "A", "op": "k"}) for _ in "12"]
            return listed, made, await client.call_tool("get", {"id": "absent"})

    listed, made, refused = asyncio.run(session())

    assert listed["get"].annotations.read_only_hint
    assert not listed["create"].annotations.read_only_hint
    assert [each.structured_content["data"]["replayed"] for each in made] == [False, True]
    assert refused.is_error
    assert refused.structured_content["exit_code"] == 3


@pytest.mark.parametrize("leave", ["close", "signal"])
def test_on_close_runs_once_however_the_client_leaves(leave):
    script = (
        "import sys; from pm_core.mcp import serve\n"
        "serve('s', [], on_close=lambda: print('closed', file=sys.stderr, flush=True))"
    )
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", script], text=True, **pipes) as server:
        print('{"jsonrpc":"2.0","id":1,"method":"ping"}', file=server.stdin, flush=True)
        server.stdout.readline()

        server.stdin.close() if leave == "close" else server.send_signal(signal.SIGTERM)

        assert server.stderr.read() == "closed\n"


def test_a_budget_refusal_names_an_argument_that_works(tools):
    refusal = answer(tools, "list", {"budget": 5}).structured["refusal"]

    advised = json.loads("{" + refusal["remedy"].partition(" with ")[2].rstrip(".") + "}")

    assert not answer(tools, "list", advised).error


@pytest.fixture
def served(project, monkeypatch):
    """Call a tool of `pm mcp` with these options, and return its structured answer."""

    def call(name, arguments, *options):
        replies = []

        def serve(_, tools, on_close, **__):
            replies.append(answer({tool.name: tool for tool in tools}, name, arguments))
            on_close()

        monkeypatch.setattr(command, "serve", serve)
        assert run(["mcp", *(options or ("--only", "tracker"))]) == 0
        return replies[0].structured

    return call


def test_advice_names_tools_and_arguments_and_a_users_text_is_left_alone(served):
    title = "Try `pm list --all` with --revision"
    served("create", {"id": "a", "title": title, "fields": {"command": "pm get a"}})

    [work] = served("context", {})["data"]["ready"]
    stale = served("claim", {"id": "a", "revision": "0" * 64})["refusal"]

    assert (work["title"], work["command"]) == (title, "claim id=a")
    assert "`revision`" in stale["remedy"] and "--" not in stale["remedy"]
    assert "`list all=true`" in served("get", {"id": "b"})["refusal"]["remedy"]
    assert served("get", {"id": "a"})["data"]["item"]["command"] == "pm get a"


def test_a_command_that_is_not_served_keeps_its_spelling(served):
    served("create", {"id": "a", "title": "First"})
    [work] = served("context", {}, "--only", "tracker", "--read-only")["data"]["ready"]
    assert work["command"] == "pm claim a"


WORDING = Wording(
    {
        "get": Signature({"id", "at", "tags", "budget"}, ["id"]),
        "toy_look_up": Signature({"id", "kind", "max_cases", "force"}, ["id", "kind"]),
    }
)


@pytest.mark.parametrize(
    ("said", "respelled"),
    [
        ("Run `pm get a --at R`.", "Run `get id=a at=R`."),
        (
            "`pm toy look-up a b --force --max-cases 3`",
            "`toy_look_up id=a kind=b force=true max_cases=3`",
        ),
        (
            "--tag, or --max-cases 4 (--force) and `pm get`",
            "`tags`, or `max_cases` 4 (`force`) and `get`",
        ),
        ("`pm export a --at R`, `git get a`, `pm get a b`, `pm get --help`", None),
        ("--pm-path, a--at, --at=1 and --atlas", None),
    ],
)
def test_only_what_a_tool_takes_is_respelled(said, respelled):
    assert WORDING.prose(said) == (respelled or said)


def test_warnings_are_respelled_only_within_the_budget():
    class Warned(Result):
        pass

    @operation
    def warn(host: Host, request: Request) -> Warned:
        return Warned(warnings=["`pm toy look-up a b" + " --force" * 9 + "`"])

    tool = operation_tool("warn", warn, create_memory_host, wording=WORDING)
    least = answer({"warn": tool}, "warn", {"budget": 1}).structured["refusal"]["details"]

    assert "force=true" in tool.call({}).text
    assert "--force" in tool.call({"budget": least["minimum_usable_budget"]}).text


def test_a_broken_plugin_is_left_out_unless_it_is_asked_for(project, monkeypatch, capsys):
    toy = plugins.Plugin("", operations={"go": "no_such_module:go"})
    monkeypatch.setattr(plugins, "TOY", toy, raising=False)
    points = {
        name: EntryPoint(name, f"pm_core.plugins:{name.upper()}", plugins.GROUP)
        for name in ("absent", "toy")
    }
    monkeypatch.setattr(plugins, "entry_points", lambda: points)

    assert run(["mcp", "--size", "--json"]) == 0
    assert len(json.loads(capsys.readouterr().out)["warnings"]) == 2
    assert run(["mcp", "--only", "tracker, toy"]) == 5
    assert "plugin_broken" in capsys.readouterr().err


def test_a_failure_shows_its_traceback_on_stderr_only_for_debugging(monkeypatch, capsys):
    monkeypatch.setenv("PM_DEBUG", "1")
    answer({"fail": Tool("fail", "Fail.", {}, lambda _: 1 / 0)}, "fail", {})
    printed = capsys.readouterr()
    assert (printed.out, "ZeroDivisionError" in printed.err) == ("", True)


class Leaf(Frozen):
    """Not worth its tokens."""

    kind: Literal["leaf"]


class Tree(Frozen):
    kind: Literal["tree"]
    name: str | None = Field(None, max_length=9, description="Its name.")
    size: int | str | None = 3
    below: list[Annotated["Tree | Leaf", Field(discriminator="kind")]] = []
    counts: dict[str, int] = {}
    parent: int | None


def test_an_input_schema_says_only_what_a_caller_needs():
    kinds = {name: {"const": name, "type": "string"} for name in ("tree", "leaf")}
    leaf = {"properties": {"kind": kinds["leaf"]}, "required": ["kind"], "type": "object"}
    assert input_schema(Tree) == {
        "type": "object",
        "required": ["kind", "parent"],
        "properties": {
            "kind": kinds["tree"],
            "name": {"type": "string", "description": "Its name."},
            "size": {"anyOf": [{"type": "integer"}, {"type": "string"}], "default": 3},
            "below": {"type": "array", "items": {"anyOf": [{}, leaf]}},
            "counts": {"type": "object", "additionalProperties": {"type": "integer"}},
            "parent": {"anyOf": [{"type": "integer"}, {"type": "null"}]},
        },
    }


def test_an_output_schema_describes_a_tables_plain_cells_and_checks_the_rest():
    class Row(Frozen):
        id: str
        rank: int | None
        tags: list[str]

    class Rows(Result):
        revision: str
        total: int | None = Field(5, description="Not worth its tokens.")
        rows: list[Row]
        order: Literal["old", "new"] = "old"
        names: list[str] | None = None

    row = {
        "type": "object",
        "required": ["id", "rank", "tags"],
        "description": "id: string, rank: integer|null",
        "properties": {"tags": {"type": "array", "items": {"type": "string"}}},
    }
    text_or_null = {"type": ["string", "null"]}
    assert output_schema(Rows) == {
        "type": "object",
        "required": ["ok"],
        "properties": {
            "ok": {"type": "boolean"},
            "revision": text_or_null,
            "next_cursor": text_or_null,
            "refusal": {"type": "object"},
            "data": {
                "type": "object",
                "required": ["rows"],
                "properties": {
                    "total": {"type": ["integer", "null"]},
                    "rows": {"type": "array", "items": row},
                    "order": {"enum": ["old", "new"]},
                    "names": {"type": ["array", "null"], "items": {"type": "string"}},
                },
            },
        },
    }


@pytest.fixture(scope="module")
def in_memory():
    host = create_memory_host("agent")
    tools = {
        name: operation_tool(name, plugins.resolve(reference), lambda: nullcontext(host))
        for name, reference in OPERATIONS.items()
    }
    for name in "ab":
        answer(tools, "create", {"id": name, "title": name})
    return tools


ODD = json_values(
    [
        None,
        True,
        0,
        1,
        -1,
        2**70,
        0.5,
        "",
        "a",
        "b",
        "open",
        "related",
        "0" * 64,
        "\0",
        "\ud800",
        '"*',
    ],
    ["a", "title", "", "\ud800"],
)


@fuzz(200)
@given(st.data())
def test_any_arguments_get_an_answer_or_a_refusal_that_fits_the_schema(in_memory, data):
    tool = in_memory[data.draw(st.sampled_from(list(in_memory)))]
    names = st.sampled_from([*tool.input_schema["properties"], "host", "request", "self", "\ud800"])
    plausible = {"kind": "related", "target": "b"}
    required = {name: plausible.get(name, "a") for name in tool.input_schema.get("required", ())}

    reply = answer(
        in_memory, tool.name, required | data.draw(st.dictionaries(names, ODD, max_size=2))
    )

    assert "outcome_unknown" not in reply.text
    assert reply.text.encode() and reply.error != reply.structured["ok"]
    Draft202012Validator(tool.output_schema).validate(reply.structured)


def test_a_schema_keeps_a_true_default_and_drops_the_models_docstring():
    class Flags(Request):
        """Said once, as the tool's description."""

        on: bool = True
        off: bool = False
        blank: str = ""

    assert input_schema(Flags) == {
        "type": "object",
        "properties": {
            "on": {"type": "boolean", "default": True},
            "off": {"type": "boolean"},
            "blank": {"type": "string"},
        },
    }
    assert Wording({"t": Signature.of(Flags)}).prose("Raise --budget.") == "Raise `budget`."


@pytest.mark.parametrize("reads", [True, False])
def test_only_answers_reach_stdout_and_a_client_need_not_read_them(reads):
    script = (
        "from pm_core.mcp import Reply, serve\n"
        "serve('s', [], unlisted=lambda *_: print('stray') or Reply('é' * 10**5))"
    )
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    calls = {"initialize": hello | {"clientInfo": {"name": "c", "version": "1"}}}
    calls["tools/call"] = {"name": "any"}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", script], encoding="utf-8", **pipes) as server:
        for number, (method, params) in enumerate(calls.items()):
            request = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
            print(json.dumps(request), file=server.stdin, flush=True)
            begun = server.stdout.read(1) if number else server.stdout.readline()
        if reads:
            assert json.loads(begun + server.stdout.readline())["result"]["content"][0]["text"]
        server.stdout.close(), server.stdin.close()

        assert (server.stderr.read(), server.wait()) == ("stray\n", 0)
