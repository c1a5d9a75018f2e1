"""Run `pm` or `memprove`, and send it a signal at a chosen moment of its writing.

Usage: stopping.py SIGNAL N PROGRAM ARGUMENT...

The moments are just before and just after each commit of a change, and just before a file gets
its name. The command runs to its end if it has fewer than N.
"""

import itertools
import os
import signal
import sqlite3
import sys
from functools import partial
from importlib.metadata import entry_points

moments = itertools.count(1)


def moment():
    """Signal the command's process group, as a terminal does, even from one of its workers."""
    group, chosen, last = map(int, os.environ["STOPPING"].split())
    if next(moments) == last:
        os.killpg(group, chosen)


class Connection(sqlite3.Connection):
    committed = 0

    def commit(self):
        changed, self.committed = self.total_changes > self.committed, self.total_changes
        durable = changed and os.path.isabs(self.execute("PRAGMA database_list").fetchone()[2])
        if durable:
            moment()
        super().commit()
        if durable:
            moment()


sqlite3.connect = partial(sqlite3.connect, factory=Connection)
sys.addaudithook(lambda event, _: event in ("os.rename", "os.link") and moment())

if __name__ == "__main__":
    os.setsid()
    os.environ["STOPPING"] = f"{os.getpid()} {sys.argv[1]} {sys.argv[2]}"
    del sys.argv[:3]
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    entry_points(group="console_scripts")[sys.argv[0]].load()()
