"""What MCP adds to a call, and what the tool list costs a model."""

from pathlib import Path

SCRIPT = Path(__file__).with_name("scripts") / "mcp_calls.py"


def run(bench):
    shell = bench.shell("pm-core[mcp]", "pm-screen", "pm-case")
    bench.table(
        "A warm MCP call with the official client (target: the last column at most 1)",
        ["tool", "SDK ms", "empty ms", "MCP ms", "/ (SDK + empty)", "/ (2 SDK + empty)"],
        [
            (name, sdk, empty, served, served / (sdk + empty), served / (2 * sdk + empty))
            for name, (sdk, empty, served) in bench.script(shell, SCRIPT).items()
        ],
    )
    rows = shell.pm("mcp", "--size")["data"]["rows"]
    bench.table("The tool list", ["package", "tools", "tokens"], [row.values() for row in rows])
