"""Fill the tracker here with N items: half in one chain of blockers, and half behind `gate`.

The item `long` gets a comment for every ten of them.
"""

import sys

from pm_core import Host, PmClient
from pm_core.ledger import Ledger, SqliteFile
from pm_core.location import find_tracker

size = int(sys.argv[1])
ledger = Ledger(SqliteFile(find_tracker().ledger_path(), fsync=False))
with PmClient(host=Host(ledger, "bench")) as pm:
    for name in ("gate", "long", "lone", "i0"):
        pm.create(name, id=name)
    for n in range(1, size // 2):
        pm.create(f"Step {n}", id=f"i{n}", blocked_by=[f"i{n - 1}"])
        pm.create(f"Waiting {n}", blocked_by=["gate"])
    pm.create("The last step", id="last", blocked_by=[f"i{size // 2 - 1}"])
    for n in range(size // 10):
        pm.comment("long", f"Note {n}")
print("null")
