"""Every command through the CLI, the SDK and MCP, at the usual size and at ten times that.

This is for finding the worst gap, so each step is timed once. The other benchmarks repeat theirs.
"""

from pathlib import Path

from bench.harness import FLOOR, time_once
from support import stories

CALLS = Path(__file__).with_name("scripts") / "story_calls.py"
USUAL = stories.Sizes(items=1000, records=2000, factors=15, tasks=20, files=1000, claims=100)
TENFOLD = stories.Sizes(*(10 * size for size in USUAL))
SUITE = ("pm-core[mcp]", "pm-screen[rank]", "pm-case", "pm-episodes", "memprove", "psutil")


def through_the_cli(shell, story, sizes):
    """Each step with its timing."""
    timed = []

    def run(step):
        output = shell.folder.with_name("printed")
        with output.open("w") as file:
            timed.append((step, time_once(shell, step.argv, stdout=file, input=step.input)))
        return output.read_text(encoding="utf-8")

    stories.tell(story(shell.folder, sizes, "a"), run)
    return timed


def measure(bench, story, sizes):
    """By command, its slowest step through each interface; and each warm process's peak."""
    cli = through_the_cli(bench.shell(*SUITE), story, sizes)
    sdk, mcp = (
        bench.script(bench.shell(*SUITE), CALLS, interface, story.__name__, *sizes)
        for interface in ("sdk", "mcp")
    )
    steps = sorted(zip(cli, sdk["ms"], mcp["ms"], strict=True), key=lambda timed: timed[0][1].ms)
    slowest = dict.fromkeys(step.command for step, _ in cli)
    slowest |= {step.command: (*whole, *calls) for (step, whole), *calls in steps}
    return slowest, (sdk["mb"], mcp["mb"])


def run(bench):
    shell = bench.shell(*SUITE)
    through_the_cli(shell, stories.suites, USUAL)  # compiles the generator, as a first use does
    floor = bench.compare({"floor": (shell, FLOOR)})["floor"].ms
    for story in stories.STORIES.values():
        (usual, _), (tenfold, peaks) = (measure(bench, story, sizes) for sizes in (USUAL, TENFOLD))
        columns = ("CLI × floor", "MB", "SDK ms", "MCP ms")
        bench.table(
            f"{story.__name__.title()} (the floor: {floor:.0f} ms)",
            ["Command", *columns, *(f"{column}, tenfold" for column in columns)],
            [
                [f"`{command}`", *cells(usual[command], floor), *cells(tenfold[command], floor)]
                for command in usual
            ],
        )
        print("\nTenfold peak MB of the SDK's process and the MCP server:", *map(shown, peaks))


def cells(measured, floor):
    ms, mb, sdk, mcp = measured
    return ms / floor, round(mb), shown(sdk), shown(mcp)


def shown(figure):
    return "-" if figure is None else f"{figure:,.{1 if figure < 100 else 0}f}"
