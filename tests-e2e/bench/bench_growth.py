"""How the tracker's commands grow with long chains, wide gates and the whole ledger."""

from pathlib import Path

from bench.harness import time_once

FILL = Path(__file__).with_name("scripts") / "fill_blocked.py"
SIZES = (10_000, 100_000)
COMMANDS = {
    "next": "flat",
    "context": "flat",
    "history long": "flat",
    "link lone blocked_by last": "flat",
    "claim gate": "flat",
    "close gate Done": "with what it frees",
    "export long": "with the item",
    "verify long": "with the item",
    "backup copy.db": "with the ledger",
    "verify": "with the ledger",
    "reindex": "with the ledger",
}


def run(bench):
    timings = []
    for size in SIZES:
        shell = bench.shell("pm-core")
        shell.pm("init")
        bench.script(shell, FILL, size)
        timings.append([time_once(shell, ("pm", *line.split())) for line in COMMANDS])
    bench.table(
        "Tracker commands with many blocked items (one run of each)",
        ["Command", "Should grow", "ms at 100,000", "MB", "100,000 over 10,000"],
        [
            (f"`pm {line}`", growth, many.ms, many.mb, many.ms / few.ms)
            for (line, growth), few, many in zip(COMMANDS.items(), *timings, strict=True)
        ],
    )
