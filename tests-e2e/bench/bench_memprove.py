"""How long memprove's reads and writes take, against the start-up floor and `git status`."""

from bench.harness import FLOOR

PACK = ("memprove", "resume", "--pack")
LATER = {
    "large": PACK,
    "decide": ("memprove", "decide", "One more."),
    "fact": ("memprove", "checkpoint", "create", "--fact", "One more.", "--next", "Carry on."),
    "run": ("memprove", "run", "--test-cases", "1", "--", "true"),
}
FILL = """
import sys, memprove
with memprove.open_workspace() as host:
    memprove.begin(host, new_task="Benchmark")
    memprove.run(host, ["python", "-c", "pass"], test_cases=1)
    size = int(sys.argv[2])
    for first in range(0, int(sys.argv[1]), size):
        texts = (f"Record {first + n} survives a round trip unchanged." for n in range(size - 1))
        memprove.checkpoint(host, facts=[{"text": text} for text in texts], next="Carry on.")
"""
# The events that one `decide` after another would write, stored in one transaction to save time.
FILL_SINGLY = """
import sys, memprove
from pm_core.ledger.event import Change, Intent, seal
from pm_core.ledger.merge import absorb
with memprove.open_workspace() as host:
    begun = memprove.begin(host, new_task="One write for each claim")
    memprove.run(host, ["python", "-c", "pass"], test_cases=1)
    done = memprove.checkpoint(host, facts=[{"text": "It holds."}], next="Carry on.")
    task, heads, events = done.owner_id, [done.revision], []
    for n in range(int(sys.argv[1])):
        claim = {"id": host.ids(12), "kind": "decision", "text": f"Record {n} keeps its format."}
        change = Change("record", host.ids(16), {"by": begun.session_id, "claims": [claim]})
        intent, result = Intent("decide", host.author, task, None, claim), {"claims": f"#{n + 3}"}
        events.append(seal(intent, task, heads, [change], result, at=host.now(), ids=host.ids))
        heads = [events[-1].event.digest]
    with host.ledger.provider.write() as session:
        absorb(session, events, lambda *_: ())
    memprove.decide(host, text="The last one.")
"""


def project(bench, files, claims, per_checkpoint):
    user = bench.shell("memprove", git=True)
    for n in range(files):
        path = user.folder / f"src/part{n // 100}/module{n}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{n}\n" * 50)
    for command in ("init -q", "add -A", "-c gc.auto=0 commit -qm first"):
        user.run("git", *command.split())
    user.run("python", "-c", FILL, claims, per_checkpoint)
    assert "(in_progress): verified" in user.run(*PACK).stdout
    return user


def run(bench):
    small, large = project(bench, 100, 100, 10), project(bench, 20_000, 10_000, 100)
    common = {"floor": (small, FLOOR), "status": (large, ("git", "status", "--porcelain"))}
    fresh = bench.compare(common | {"small": (small, PACK), "large": (large, PACK)}, rounds=15)
    (large.folder / "src/part0/module0.txt").write_text("edited\n")
    stale = bench.compare(common | {"large": (large, PACK)}, rounds=15)
    large.run("memprove", "end")
    large.run("python", "-c", FILL_SINGLY, 10_000)
    singly = bench.compare(common | {name: (large, argv) for name, argv in LATER.items()}, rounds=9)

    def row(name, times, key, floors, statuses):
        floor, status = times["floor"].ms, times["status"].ms * statuses
        return name, times[key].ms, floor, status, (times[key].ms - status) / floor, floors

    bench.table(
        "memprove resume --pack, and writes",
        ["Memory", "ms", "Floor, ms", "git status, ms", "× floor, less git status", "Target"],
        [
            row("100 claims", fresh, "small", 1.6, 0),
            row("10,000 claims, 20,000 files", fresh, "large", 4.0, 1),
            row("The same, every fact stale", stale, "large", 4.0, 1),
            row("10,000 claims in 10,000 writes", singly, "large", 4.0, 1),
            row("`decide` on that Task", singly, "decide", "", 0),
            row("`checkpoint create` on it", singly, "fact", "", 1),
            row("`run` on it, which probes twice", singly, "run", "", 2),
        ],
    )
