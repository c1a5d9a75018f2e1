"""Play a story in one warm process, and print the milliseconds of each step.

Usage: story_calls.py sdk|mcp STORY SIZE...

The real command line parser makes each request. Its operation is then called directly, or as a
tool through the official client. A command that is not an operation runs in this process.
"""

import contextlib
import io
import json
import resource
import sys
import time
from pathlib import Path
from unittest.mock import patch

import psutil
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

import memprove
from memprove.agents.server import TOOLS
from memprove.cli import main as memprove_cli
from pm_core import plugins
from pm_core.cli import main as pm_cli
from pm_core.operation import Operation
from pm_core.tracker.catalog import OPERATIONS

sys.path.insert(0, str(Path(__file__).parents[2]))
from support import stories

PROGRAMS = {"pm": pm_cli.run, "memprove": memprove_cli.run}
SERVERS = {"pm": ["-m", "pm_core", "mcp"], "memprove": ["-m", "memprove", "mcp", "serve"]}
PLUGINS = plugins.load_all()[0]
call_directly = Operation.__call__


class Answered(BaseException):
    """Carries a tool's answer out past the command that would have made the call itself."""


def tool_of(step, operation):
    """The tool that does what this step does, if this operation is it."""
    program, *words = step.command.split()
    if program == "memprove":
        named = (name for name in TOOLS if getattr(memprove, TOOLS[name]) is operation)
        return None if words[0] == "rerun" else next(named, None)
    catalog = PLUGINS[words[0]].operations if words[0] in PLUGINS else OPERATIONS
    ours = words[-1] in catalog and plugins.resolve(catalog[words[-1]]) is operation
    return "_".join(words).replace("-", "_") if ours and "--pm-path" not in step.argv else None


def in_process(step):
    out = io.TextIOWrapper(io.BytesIO(), encoding="utf-8")
    given = io.TextIOWrapper(io.BytesIO((step.input or "").encode()), encoding="utf-8")
    with contextlib.redirect_stdout(out), patch.object(sys, "stdin", given):
        status = PROGRAMS[step.argv[0]](step.argv[1:])
    out.seek(0)
    printed = out.read()
    assert status == 0, (step.line[:200], printed)
    return printed


class Player:
    def __init__(self, interface, portal, stack):
        self.interface, self.portal, self.stack = interface, portal, stack
        self.clients, self.times = {}, []

    def client(self, program):
        if program not in self.clients:
            server = StdioServerParameters(command=sys.executable, args=SERVERS[program])
            self.clients[program] = self.stack.enter_context(
                self.portal.wrap_async_context_manager(Client(server))
            )
        return self.clients[program]

    def run(self, step):
        # The hook ends its process, and a restore refuses while a server has the ledger open.
        if "hook" in step.command or (self.clients and step.command == "pm restore"):
            return self.times.append(None)
        spent = []

        def call(operation, host, request=None, /, *, budget=None, **fields):
            if not (tool := tool_of(step, operation)):
                return call_directly(operation, host, request, budget=budget, **fields)
            if self.interface == "sdk":
                started = time.perf_counter()
                result = call_directly(operation, host, request, budget=budget, **fields)
                spent.append(time.perf_counter() - started)
                return result
            given = request if isinstance(request, dict | None) else request.submitted()
            arguments = json.loads(json.dumps((given or {}) | fields, default=_plain))
            client = self.client(step.argv[0])
            started = time.perf_counter()
            answer = self.portal.call(client.call_tool, tool, arguments)
            spent.append(time.perf_counter() - started)
            assert not answer.is_error, (tool, answer.content)
            raise Answered(json.dumps(answer.structured_content))

        started = time.perf_counter()
        try:
            with patch.object(Operation, "__call__", call):
                printed = in_process(step)
        except Answered as answered:
            printed = answered.args[0]
        whole = None if self.interface == "mcp" else (time.perf_counter() - started) * 1000
        self.times.append(sum(spent) * 1000 if spent else whole)
        return printed


def _plain(model):
    return model.model_dump(mode="json", exclude_unset=True)


def peak_mb(interface):
    if interface == "sdk":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    statuses = (
        Path(f"/proc/{child.pid}/status").read_text() for child in psutil.Process().children()
    )
    return max((int(text.split("VmHWM:")[1].split()[0]) / 1024 for text in statuses), default=None)


def main(interface, name, *numbers):
    story = getattr(stories, name)
    with start_blocking_portal() as portal, contextlib.ExitStack() as stack:
        player = Player(interface, portal, stack)
        stories.tell(story(Path.cwd(), stories.TINY, "warm"), player.run)
        player.times.clear()
        stories.tell(story(Path.cwd(), stories.Sizes(*map(int, numbers)), "a"), player.run)
        print(json.dumps({"ms": player.times, "mb": peak_mb(interface)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
